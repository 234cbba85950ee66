//! What the prices tell the search: each job's few cheapest pools, and a plan to start from.

use std::cmp::Reverse;

use allotment_core::{JobId, Meter, Ticks};

use crate::greedy::{APPEND_WORK, Clocks};
use crate::instance::{Instance, first_time};
use crate::knob;
use crate::plan::{OUT, Plan};
use crate::pricing::{Aim, Prices, Task};
use crate::random::Random;

/// The pools kept for each job, and for each job of a batch so large that memory counts.
const SHORTLIST: usize = 12;
const SHORTLIST_WHEN_LARGE: (usize, usize) = (200_000, 4);
/// Costs this close count as equal when the shortlist is cut. Otherwise, where a job costs about the
/// same everywhere, a small error in the prices would give all jobs the same pools.
const TIE_BAND: f32 = 0.02;
/// No tick is cheaper than this share of the dearest class's rate, so that overload always costs.
const LEAST_RATE_SHARE: f32 = 1e-3;

/// A pool, and how much more a job pays there than it must: its reduced cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) pool: u32,
    pub(super) cost: f32,
}

/// Costs are in units of what the average job pays.
#[derive(Debug)]
pub(crate) struct Guide<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(crate) task: Task,
    pub(crate) prices: Prices,
    /// What the jobs pay, in the tariff's units.
    pub(crate) demand: u128,
    /// No plan with all the task's jobs ends earlier.
    pub(crate) floor: Ticks,
    /// Turns the tariff's units into costs.
    unit: f32,
    /// What leaving out a unit of weight costs.
    pub(super) weight_cost: f32,
    /// The least that each job of the task pays.
    pub(super) least: Vec<f32>,
    entries: Vec<Entry>,
    first_entry: Vec<u32>,
}

impl<'a> Guide<'a> {
    /// `None` if the budget ends first.
    pub(crate) fn new(
        instance: &'a Instance<'a>,
        task: Task,
        prices: Prices,
        random: &mut Random,
        meter: &mut Meter,
    ) -> Option<Self> {
        let (large, short) = SHORTLIST_WHEN_LARGE;
        let length = if task.jobs.len() > large { short } else { SHORTLIST };
        let (mut demand, mut least) = (0_u128, Vec::with_capacity(task.jobs.len()));
        let (mut entries, mut first_entry) = (Vec::new(), vec![0]);
        let (mut keys, mut costs) = (Vec::<u64>::new(), vec![0.0; instance.pool_count()]);
        for &job in &task.jobs {
            let rates = prices.tariff.rates(instance.latest_end(job, task.horizon));
            let (mut bill, mut noise) = (u128::MAX, random.bits());
            keys.clear();
            let work = instance.for_each_fit(job, task.horizon, |pool, ticks| {
                bill = bill.min(u128::from(rates[pool]) * u128::from(ticks));
                costs[pool] = rates[pool] as i64 as f32 * ticks as i64 as f32;
                noise = noise.rotate_left(7);
                let blurred = costs[pool] * (1.0 + f32::from(noise as u8) * (TIE_BAND / 256.0));
                keys.push(u64::from(blurred.to_bits()) << 32 | pool as u64);
            });
            if keys.len() > length {
                keys.select_nth_unstable(length);
                keys.truncate(length);
            }
            keys.sort_unstable();
            if !meter.spend(2 * work + 8 * keys.len() as u64) {
                return None;
            }
            let pools = keys.iter().map(|&key| key as u32);
            entries.extend(pools.map(|pool| Entry { pool, cost: costs[pool as usize] }));
            first_entry.push(entries.len() as u32);
            least.push(if keys.is_empty() { 0.0 } else { bill as f32 });
            demand = demand.saturating_add(bill);
        }
        let enough = |time| prices.tariff.supply(instance, time) >= demand;
        let floor = match task.aim {
            Aim::Makespan => first_time(0, task.horizon + 1, enough),
            Aim::Complete | Aim::Weight => 0,
        };
        let mean = least.iter().map(|&bill| f64::from(bill)).sum::<f64>() / least.len() as f64;
        let unit = if mean > 0.0 { (1.0 / mean) as f32 } else { 1.0 };
        let weights = task.jobs.iter().map(|&job| instance.problem.weight(job));
        let lightest = weights.filter(|&weight| weight > 0).min().unwrap_or(1);
        let weight_cost =
            prices.weight_rate.map_or(1.0 / lightest as f32, |rate| rate as f32 * unit);
        let mut guide = Self {
            instance,
            task,
            prices,
            demand,
            floor,
            unit,
            weight_cost,
            least,
            entries,
            first_entry,
        };
        guide.reduce_costs();
        Some(guide)
    }

    fn reduce_costs(&mut self) {
        for (at, &job) in self.task.jobs.iter().enumerate() {
            let mut least = self.least[at] * self.unit;
            if self.task.aim == Aim::Weight {
                least = least.min(self.weight_cost * self.instance.problem.weight(job) as f32);
            }
            self.least[at] = least;
            let entries = self.first_entry[at] as usize..self.first_entry[at + 1] as usize;
            for entry in &mut self.entries[entries] {
                entry.cost = (entry.cost * self.unit - least).max(0.0);
            }
        }
    }

    /// The cheapest pools of the task's job at this position, roughly cheapest first.
    #[inline]
    pub(super) fn shortlist(&self, at: usize) -> &[Entry] {
        &self.entries[self.first_entry[at] as usize..self.first_entry[at + 1] as usize]
    }

    /// The reduced cost of the task's job at this position in a lane, or left out.
    pub(super) fn cost(&self, at: usize, lane: u32) -> f32 {
        let (instance, job) = (self.instance, self.task.jobs[at]);
        let bill = if lane == OUT {
            self.weight_cost * instance.problem.weight(job) as f32
        } else {
            let rates = self.prices.tariff.rates(instance.latest_end(job, self.task.horizon));
            rates[instance.pool_of(lane)] as f32 * instance.ticks(job, lane) as f32 * self.unit
        };
        (bill - self.least[at]).max(0.0)
    }

    /// What a tick of the pool costs a job that is due then; always above zero.
    pub(super) fn rate(&self, pool: usize, due: Ticks) -> f32 {
        let tariff = &self.prices.tariff;
        let least = (tariff.rates(0)[pool] as f32 * LEAST_RATE_SHARE).max(1.0);
        (tariff.rates(due.min(self.task.horizon))[pool] as f32).max(least) * self.unit
    }

    /// What a plan may waste, in reduced costs and idle time, and still end by the horizon.
    pub(super) fn allowance(&self, horizon: Ticks) -> f32 {
        let supply = self.prices.tariff.supply(self.instance, horizon);
        supply.saturating_sub(self.demand) as f32 * self.unit
    }

    /// Puts each job, dearest first within a deadline, where it costs least while that has room.
    /// Some jobs may be late.
    pub(crate) fn first_plan(&self, meter: &mut Meter) -> Plan {
        let (instance, jobs) = (self.instance, &self.task.jobs);
        let horizon = if self.task.aim == Aim::Makespan { self.floor } else { Ticks::MAX };
        let due = |job: JobId| instance.due(job).min(horizon);
        let mut order: Vec<usize> = (0..jobs.len()).collect();
        order.sort_by_cached_key(|&at| (due(jobs[at]), Reverse(self.least[at].to_bits())));
        let (mut clocks, mut plan) = (Clocks::new(instance), Plan::empty(instance.problem));
        let lateness = knob("START_LATE", 0.2);
        for at in order {
            let (job, mut best) = (jobs[at], None);
            let mut least =
                if self.task.aim == Aim::Weight { self.cost(at, OUT) } else { f32::MAX };
            meter.spend(4 * APPEND_WORK);
            for entry in self.shortlist(at) {
                if entry.cost > least + TIE_BAND * self.least[at] {
                    break;
                }
                meter.spend(15 * clocks.banks_per_pool());
                let pool = entry.pool as usize;
                let Some(ticks) = instance.problem.duration(job, instance.pools.all[pool].machine)
                else {
                    continue;
                };
                let Some(offer) = clocks.offer(pool, ticks, due(job)) else { continue };
                // Among equal costs the emptier lane wins.
                let fullness = offer.end as f32 / instance.latest_end(job, horizon).max(1) as f32;
                let cost = entry.cost
                    + TIE_BAND * self.least[at] * fullness.min(1.0)
                    + lateness * self.rate(pool, due(job)) * offer.overshoot as f32;
                if cost < least || (best.is_none() && self.task.aim != Aim::Weight) {
                    (least, best) = (cost, Some(offer));
                }
            }
            if let Some(offer) = best {
                clocks.take(offer);
                plan[job] = offer.lane;
            }
        }
        plan
    }
}
