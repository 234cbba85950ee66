//! The cheapest mix of kinds of machine that finishes a batch by a time.

mod bound;
mod candidates;
mod kinds;
mod search;

use std::collections::BTreeMap;

use self::kinds::Kinds;
use self::search::{Effort, Search};
use super::CapacityOptions;
use super::trial::{Limit, Trial};
use crate::Error;
use crate::io::Batch;

/// A plot shows the cheapest mixes for these multiples of the limit too.
const OTHER_LIMITS: [f64; 7] = [0.4, 0.55, 0.7, 0.85, 1.25, 1.5, 2.0];

/// Which machines to rent for a batch. Times are in the file's unit.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct CheapestMix {
    /// The cheapest that was found to be done in time. `None` if none was.
    #[cfg_attr(feature = "serde", serde(flatten, serialize_with = "keys_of"))]
    pub best: Option<Mix>,
    /// No mix that is done in time costs less. `None` without an answer, or with a risk model.
    pub cost_bound: Option<f64>,
    /// Whether it is proved that no mix is cheaper; with no answer, that none is in time.
    pub proved: bool,
    /// When the batch must be done.
    pub finish_by: f64,
    /// Of the mixes that were tried, those that no other beats in both time and cost, fastest first.
    pub curve: Vec<Mix>,
}

/// Some machines, with a verified schedule on them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Mix {
    /// How many machines there are of each kind that is used.
    pub mix: BTreeMap<String, usize>,
    /// The sum of their prices.
    pub price_per_hour: f64,
    /// The end of the schedule.
    pub makespan: f64,
    /// With a risk model, the end that it promises.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub promise: Option<f64>,
    /// The price of all the machines until the promise, or else until the makespan.
    pub cost: f64,
}

/// Without an answer, `mix` and `cost` are null.
#[cfg(feature = "serde")]
fn keys_of<S: serde::Serializer>(best: &Option<Mix>, serializer: S) -> Result<S::Ok, S::Error> {
    match best {
        Some(best) => serde::Serialize::serialize(best, serializer),
        None => serializer.collect_map([("mix", None::<()>), ("cost", None)]),
    }
}

/// Finds the cheapest mix of the batch's machines that finishes it by a time in the file's unit.
///
/// Each machine is a kind, of which any number can be had at its price per hour. A machine whose
/// price is 0 is there only once. All of a mix is paid for until the batch is done.
///
/// ```
/// use allotment::capacity::{CapacityOptions, cheapest_mix};
/// use allotment::io::{Batch, Cluster, ReadOptions};
///
/// let kinds = r#"{"machines": [{"name": "small", "price": 1},
///                              {"name": "large", "price": 3, "slots": 4}]}"#;
/// let kinds = Cluster::read(kinds.as_bytes())?;
/// let jobs = "job,hours\na,1\nb,1\nc,1\nd,1\ne,1\n";
/// let batch = Batch::read(jobs.as_bytes(), &ReadOptions::new().with_cluster(kinds))?;
/// let found = cheapest_mix(&batch, 1.0, &CapacityOptions::new())?;
/// let best = found.best.unwrap();
/// assert_eq!((best.mix["small"], best.mix["large"], best.cost, found.proved), (1, 1, 4.0, true));
/// # Ok::<(), allotment::Error>(())
/// ```
///
/// # Errors
/// If the time is negative, a machine has no price, or there are more than 64 kinds.
pub fn cheapest_mix(
    batch: &Batch,
    finish_by: f64,
    options: &CapacityOptions,
) -> Result<CheapestMix, Error> {
    let (limit, kinds) = (Limit::new(batch, finish_by)?, Kinds::of(batch)?);
    let relaxation = batch.relaxation();
    // Rounded times prove nothing, unless they are rounded in favour of the jobs.
    let can_prove = !options.has_risk_model() && (relaxation.is_some() || !batch.is_rounded());
    let mut search = Search::new(batch.problem(), relaxation.as_ref(), &kinds, options);
    search.run(limit.last, Effort::Full)?;
    let proof_limit = if relaxation.is_some() { limit.rounded_up } else { limit.last };
    let bound = can_prove.then(|| search.least_cost(proof_limit)).transpose()?;
    for factor in OTHER_LIMITS.into_iter().filter(|_| options.explores) {
        search.run((factor * limit.last as f64) as u64, Effort::Sketch)?;
    }

    let scale = batch.time_scale();
    let hours_per_tick = scale.to_f64(1) * batch.seconds_per_unit().unwrap_or(1.0) / 3600.0;
    let describe = |counts: &[usize], trial: &Trial| {
        let used = kinds.all().iter().zip(counts).filter(|(_, count)| **count > 0);
        let used = used.map(|(kind, &count)| (batch.machine_name(kind.machine).to_owned(), count));
        Some(Mix {
            mix: used.collect(),
            price_per_hour: tidy(kinds.rate(counts)),
            makespan: scale.to_f64(trial.makespan?),
            promise: trial.end.filter(|_| options.has_risk_model()).map(|end| scale.to_f64(end)),
            cost: tidy(kinds.rate(counts) * trial.end? as f64 * hours_per_tick),
        })
    };
    let best = search.best(limit.last).and_then(|(counts, trial)| describe(counts, trial));
    let bound = bound.map(|bound| tidy(bound * hours_per_tick));
    let tried = search.trials().filter_map(|(counts, trial)| describe(counts, trial));
    Ok(CheapestMix {
        cost_bound: bound.zip(best.as_ref()).map(|(bound, best)| bound.min(best.cost)),
        proved: bound >= Some(best.as_ref().map_or(f64::INFINITY, |best| best.cost)),
        best,
        finish_by,
        curve: frontier(tried.collect()),
    })
}

impl Mix {
    /// When the batch is done: as promised, or else as planned.
    pub fn end(&self) -> f64 {
        self.promise.unwrap_or(self.makespan)
    }
}

fn frontier(mut mixes: Vec<Mix>) -> Vec<Mix> {
    mixes.sort_by(|a, b| a.end().total_cmp(&b.end()).then(a.cost.total_cmp(&b.cost)));
    let mut least = f64::INFINITY;
    mixes.retain(|mix| {
        least = least.min(mix.cost);
        mix.cost == least
    });
    mixes.dedup_by(|later, first| later.end() == first.end());
    mixes
}

/// To twelve digits, so that sums of prices print as they were written.
fn tidy(amount: f64) -> f64 {
    format!("{amount:.11e}").parse().unwrap_or(amount)
}
