//! Finds prices with the priced network.

use allotment_core::{JobId, Meter, Ticks};
use allotment_neural::priced::{Goal, PricedNetwork, Sweep, Table};

use crate::instance::{Instance, first_time};
use crate::knob;
use crate::proofs::Tariff;

/// With this many rounds the bound is within about 0.005% of that of linear programming.
const ROUNDS: f64 = 400.0;
/// A long budget may use up to this many, while they take less than `SPARE_SHARE` of it.
const MOST_ROUNDS: f64 = 2000.0;
const SPARE_SHARE: f64 = 0.02;
/// The step on a price's logarithm falls geometrically from the first to the last.
const STEPS: (f64, f64) = (0.1, 0.0003);
/// Rounds between moves of the horizon to the current bound.
const HORIZON_ROUNDS: u64 = 16;
/// Work units to move one price.
const PRICE_WORK: u64 = 14;
/// The dearest whole-number price. Sums of such prices times ticks fit in 128 bits.
const PRICE_SCALE: f64 = (1_u64 << 36) as f64;

/// What a search is after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    /// To place every job.
    Complete,
    /// To leave out less weight.
    Weight,
    /// To end the same jobs earlier.
    Makespan,
}

/// The jobs that a search may move, and when they must end.
#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) aim: Aim,
    pub(crate) jobs: Vec<JobId>,
    pub(crate) horizon: Ticks,
}

#[derive(Debug)]
pub(crate) struct Prices {
    pub(crate) tariff: Tariff,
    /// What a unit of weight is worth in the tariff, if jobs were priced against their weights.
    pub(crate) weight_rate: Option<u64>,
    /// Whether the jobs seem to pay more than the machines are worth.
    pub(crate) look_overloaded: bool,
}

impl Prices {
    /// Prices the task in at most `share` of the budget. `None` if the budget ends first.
    pub(crate) fn find(
        instance: &Instance,
        task: &Task,
        sweep: &Sweep,
        share: f64,
        meter: &mut Meter,
    ) -> Option<Self> {
        if task.aim == Aim::Weight {
            let prices = Self::for_goal(instance, task, Goal::Weight, sweep, share, meter)?;
            // If the jobs fit in fractions, weights drive every price to zero, which guides nothing.
            if prices.look_overloaded {
                return Some(prices);
            }
        }
        Self::for_goal(instance, task, Goal::Fit, sweep, share, meter)
    }

    fn for_goal(
        instance: &Instance,
        task: &Task,
        goal: Goal,
        sweep: &Sweep,
        share: f64,
        meter: &mut Meter,
    ) -> Option<Self> {
        let pools = instance.pool_count();
        let class_ends = class_ends(instance, task);
        let table = table(instance, task, goal, &class_ends, meter)?;
        let capacities = |horizon: Ticks| -> Vec<f64> {
            let ends = class_ends.iter().map(|&end| end.min(horizon));
            ends.flat_map(|end| (0..pools).map(move |pool| instance.pool_room(pool, end) as f64))
                .collect()
        };
        let mut network =
            PricedNetwork::new(&table, goal, &capacities(task.horizon)).with_sweep(sweep.clone());
        let round_work = table.sweep_work() + PRICE_WORK * (pools * class_ends.len()) as u64;
        let capacity_work = 2 * (instance.lanes.len() * class_ends.len()) as u64;
        // Otherwise all capacities grow in proportion with the horizon, which changes no price.
        let horizon_matters = task.aim == Aim::Makespan
            && (class_ends.len() > 1
                || instance.lanes.iter().any(|lane| lane.opens > 0 || lane.closes < task.horizon));
        let most_rounds =
            if pools * class_ends.len() == 1 && goal == Goal::Fit { 1.0 } else { MOST_ROUNDS };
        let (start, mut rounds, mut progress) = (meter.share_used(), 0_u64, 0.0);
        let first_step = f64::from(knob("STEP0", STEPS.0 as f32));
        let last_step = f64::from(knob("STEP1", STEPS.1 as f32));
        let (least_rounds, spare) = (f64::from(knob("ROUNDS", 110.0)), f64::from(knob("SPARE", 0.04)));
        while progress < 1.0 {
            network.round(first_step * libm::pow(last_step / first_step, progress));
            rounds += 1;
            if horizon_matters && rounds.is_multiple_of(HORIZON_ROUNDS) {
                let worth = |horizon| -> f64 {
                    meter.spend(capacity_work);
                    capacities(horizon).iter().zip(network.best_prices()).map(|(c, p)| c * p).sum()
                };
                let horizon = roughly_first(task.horizon, network.best_demand(), worth);
                network.set_capacities(&capacities(horizon));
            }
            if !meter.spend(round_work) {
                return None;
            }
            let (used, rounds) = (meter.share_used() - start, rounds as f64);
            let wanted = (rounds / least_rounds).min(used / spare);
            progress = wanted.max(rounds / most_rounds).max(used / share);
        }

        let dearest = network.best_prices().iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weight_rate = (goal == Goal::Weight)
            .then(|| (PRICE_SCALE / dearest).clamp(1.0, (1_u64 << 62) as f64) as u64);
        let scale = weight_rate.map_or(PRICE_SCALE / dearest, |rate| rate as f64);
        let whole = |price: &f64| (price * scale).min(PRICE_SCALE * 1e6) as u64;
        let prices = network.best_prices().iter().map(whole).collect();
        let look_overloaded = match goal {
            Goal::Weight => network.best_value() > 0.0,
            _ => network.best_value() > 0.9999,
        };
        Some(Self { tariff: Tariff::new(class_ends, pools, prices), weight_rate, look_overloaded })
    }
}

/// The first time, to a few parts in a million, at which `worth` reaches `demand`.
fn roughly_first(until: Ticks, demand: f64, mut worth: impl FnMut(Ticks) -> f64) -> Ticks {
    let stride = (until >> 18).max(1);
    stride * first_time(1, until.div_ceil(stride), |steps| worth(steps * stride) >= demand)
}

/// Groups the deadlines into classes of about equally many jobs. More classes bound more tightly,
/// but their prices settle more slowly when each has few jobs.
fn class_ends(instance: &Instance, task: &Task) -> Vec<Ticks> {
    let most = (task.jobs.len() / (4 * instance.pool_count()).max(1))
        .clamp(knob("CLASSES", 8.0) as usize, 32);
    let mut dues: Vec<Ticks> =
        task.jobs.iter().map(|&job| instance.latest_end(job, task.horizon)).collect();
    dues.sort_unstable();
    let mut ends = dues.clone();
    ends.dedup();
    if ends.len() > most {
        ends = (1..=most).map(|class| dues[class * dues.len() / most - 1]).collect();
        ends.dedup();
    }
    ends
}

fn table(
    instance: &Instance,
    task: &Task,
    goal: Goal,
    class_ends: &[Ticks],
    meter: &mut Meter,
) -> Option<Table> {
    let (mut table, mut row) = (Table::new(instance.pool_count(), class_ends.len()), Vec::new());
    for &job in &task.jobs {
        row.clear();
        let work = instance.for_each_fit(job, task.horizon, |pool, ticks| {
            row.push((pool as u32, ticks as i64 as f32));
        });
        if !meter.spend(2 * work) {
            return None;
        }
        let due = instance.latest_end(job, task.horizon);
        let weight = (goal == Goal::Weight).then(|| instance.problem.weight(job) as f32);
        if !row.is_empty() {
            table.push(class_ends.partition_point(|&end| end < due), &row, weight);
        }
    }
    Some(table)
}
