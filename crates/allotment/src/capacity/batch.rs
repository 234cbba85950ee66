//! The fewest machines that finish a batch by a time.

use std::collections::BTreeMap;

use super::supply::Supply;
use super::trial::{Limit, Trial};
use super::{CapacityOptions, fewest};
use crate::io::Batch;
use crate::{Budget, Error, MachineId, Problem, Ticks};

/// How many machines a batch needs. Times are in the file's unit.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Capacity {
    /// A verified schedule on this many ends in time. `None` if none was found.
    pub machines: Option<usize>,
    /// Whether it is proved that one fewer cannot do it; with no answer, that no number can. A
    /// promise rests on samples, so nothing is proved with a risk model.
    pub proved: bool,
    /// When the batch must be done.
    pub finish_by: f64,
    /// Each number of machines that was tried.
    pub curve: Vec<Point>,
    /// Whether the machines are the batch's own, fastest first, rather than copies of one.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub takes_fastest: bool,
}

/// What one number of machines gave.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Point {
    /// The number.
    pub machines: usize,
    /// The end of the schedule that settled it, which may not be the shortest. `None` where jobs
    /// were left out.
    pub makespan: Option<f64>,
    /// With a risk model, the end that it promises for a schedule that is planned to be in time.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub promise: Option<f64>,
}

/// Finds the fewest machines like the batch's own that finish it by a time in the file's unit.
///
/// # Errors
/// If the time is negative, or the machines differ in more than speed.
pub fn fewest_machines(
    batch: &Batch,
    finish_by: f64,
    options: &CapacityOptions,
) -> Result<Capacity, Error> {
    let (limit, supply) = (Limit::new(batch, finish_by)?, Supply::of(batch)?);
    let (problem, mut trials) = (batch.problem(), BTreeMap::new());
    let (most, is_most_enough) = supply.most(problem);
    let end = |count| {
        let trial = settle(problem, &supply.cluster(count), limit.last, options)?;
        Ok::<_, Error>(trials.entry(count).or_insert(trial).end)
    };
    let machines = fewest(1..=most, 1, limit.last, options, end)?.size;
    let proved = match (machines.map_or(most, |count| count - 1), batch.relaxation()) {
        (0, _) => problem.job_count() > 0,
        _ if options.has_risk_model() || machines.is_none() && !is_most_enough => false,
        // Rounded times prove nothing, unless they are rounded in favour of the jobs.
        (fewer, Some(relaxed)) => {
            let last = limit.rounded_up;
            settle(&relaxed, &supply.cluster(fewer), last, options)?.bound > last
        }
        (fewer, None) => {
            !batch.is_rounded() && trials.get(&fewer).is_some_and(|it| it.bound > limit.last)
        }
    };
    let time = |ticks| batch.time_scale().to_f64(ticks);
    let curve = trials.into_iter().map(|(machines, trial)| Point {
        machines,
        makespan: trial.makespan.map(time),
        promise: trial.end.filter(|_| options.has_risk_model()).map(time),
    });
    let takes_fastest = matches!(supply, Supply::Fastest(_));
    Ok(Capacity { machines, proved, finish_by, curve: curve.collect(), takes_fastest })
}

/// The first schedule that shows whether these machines are done by `limit`, or else the best.
fn settle(
    problem: &Problem,
    machines: &[MachineId],
    limit: Ticks,
    options: &CapacityOptions,
) -> Result<Trial, Error> {
    let (quick, usual, mut trial) = (Budget::work(0), Budget::default(), Trial::default());
    for (due, budget) in [(None, &quick), (None, &usual), (Some(limit), &usual)] {
        // Deadlines help only to find a plan that is in time, not one that promises more.
        if trial.ends_by(limit)
            || trial.bound > limit
            || due.is_some() && trial.makespan.is_some_and(|end| end <= limit)
        {
            break;
        }
        trial = trial.and(Trial::run(problem, machines, (limit, due), budget, options)?);
    }
    Ok(trial)
}
