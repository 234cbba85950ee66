//! What the prices tell the search: each job's few cheapest pools, and what each costs.

use allotment_core::{Meter, Ticks};

use super::quote::{Blur, Entry, Quote};
use crate::instance::{Instance, first_time};
use crate::plan::OUT;
use crate::pricing::{Aim, Prices, Task};
use crate::random::Random;

/// The pools kept for each job; fewer above so many jobs, where memory counts and choice is plenty.
const SHORTLIST: usize = 12;
const SHORTLIST_WHEN_LARGE: (usize, usize) = (50_000, 4);
/// If this much of the budget is gone, there will be no search to make use of more pools.
const HURRY_SHARE: f64 = 0.6;
/// No tick is cheaper than this share of the pool's dearest, so that overload always costs.
const LEAST_RATE_SHARE: f32 = 1e-3;

/// Costs are in units of what the average job pays. A job is named by its position in the task.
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
    /// The least that each job pays.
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
        let mut guide = Self {
            instance,
            demand: 0,
            floor: 0,
            unit: 1.0,
            weight_cost: 1.0,
            least: Vec::with_capacity(task.jobs.len()),
            entries: Vec::new(),
            first_entry: vec![0],
            task,
            prices,
        };
        guide.list_cheapest(random, meter)?;
        guide.reduce_costs();
        if guide.task.aim == Aim::Makespan {
            let enough = |time| guide.prices.tariff.supply(instance, time) >= guide.demand;
            guide.floor = first_time(0, guide.prices.horizon + 1, enough);
        }
        Some(guide)
    }

    fn list_cheapest(&mut self, random: &mut Random, meter: &mut Meter) -> Option<()> {
        let (large, short) = SHORTLIST_WHEN_LARGE;
        let is_hurried = self.task.aim == Aim::Makespan && meter.share_used() > HURRY_SHARE;
        let is_brief = self.task.jobs.len() > large || is_hurried;
        let length = if is_brief { short } else { SHORTLIST };
        let (instance, jobs) = (self.instance, &self.task.jobs);
        let blur = Blur::new(instance.pool_count(), jobs.len(), random);
        let mut quote = Quote::new(instance, &self.task, &self.prices);
        self.entries.reserve(jobs.len() * length.min(instance.pool_count()));
        for &job in jobs {
            let bill = quote.price(job, meter);
            let cheapest = quote.cheapest(length, &blur, random);
            meter.spend(40 + 12 * cheapest.len() as u64).then_some(())?;
            self.entries.extend(cheapest);
            self.first_entry.push(self.entries.len() as u32);
            self.least.push(bill.map_or(0.0, |bill| bill as f32));
            self.demand = self.demand.saturating_add(bill.unwrap_or(u128::MAX));
        }
        Some(())
    }

    fn reduce_costs(&mut self) {
        let (problem, jobs) = (self.instance.problem, &self.task.jobs);
        let mean = self.least.iter().map(|&bill| f64::from(bill)).sum::<f64>() / jobs.len() as f64;
        self.unit = if mean > 0.0 { (1.0 / mean) as f32 } else { 1.0 };
        let weight: u64 = jobs.iter().map(|&job| problem.weight(job)).sum();
        self.weight_cost = match self.prices.weight_rate {
            Some(rate) => rate as f32 * self.unit,
            None => jobs.len().max(1) as f32 / weight.max(1) as f32,
        };
        for (at, &job) in jobs.iter().enumerate() {
            let least = &mut self.least[at];
            *least *= self.unit;
            if self.task.aim == Aim::Weight {
                *least = least.min(self.weight_cost * problem.weight(job) as f32);
            }
            let entries = self.first_entry[at] as usize..self.first_entry[at + 1] as usize;
            reduce(&mut self.entries[entries], self.unit, *least);
        }
    }

    /// Whether pricing again for a plan of this makespan would give other prices.
    pub(crate) fn is_outdated_at(&self, makespan: Ticks) -> bool {
        let (task, prices) = (&self.task, &self.prices);
        let is_plain = prices.horizon == task.horizon && prices.tariff.class_ends.len() == 1;
        let has_fallen = (makespan as f64) < 0.99 * task.horizon as f64;
        let was_cut_short = prices.horizon < self.floor && self.floor < makespan;
        task.aim == Aim::Makespan && ((has_fallen && !is_plain) || was_cut_short)
    }

    /// The job's cheapest pools, roughly cheapest first.
    #[inline]
    pub(super) fn shortlist(&self, at: usize) -> &[Entry] {
        &self.entries[self.first_entry[at] as usize..self.first_entry[at + 1] as usize]
    }

    /// Whether a shortlist can lack pools.
    pub(super) fn has_more_pools(&self, at: usize) -> bool {
        (SHORTLIST_WHEN_LARGE.1..self.instance.pool_count()).contains(&self.shortlist(at).len())
    }

    /// Lists every pool in which the job's reduced cost is below the limit.
    pub(super) fn full_list(
        &self,
        (at, limit): (usize, f32),
        quote: &mut Quote,
        row: &mut Vec<Entry>,
        meter: &mut Meter,
    ) {
        row.clear();
        quote.price(self.task.jobs[at], meter);
        quote.for_each_below((limit + self.least[at]) / self.unit, |entry| row.push(entry));
        meter.spend(4 * row.len() as u64);
        reduce(row, self.unit, self.least[at]);
    }

    /// The job's reduced cost in a lane, or left out.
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
}

fn reduce(entries: &mut [Entry], unit: f32, least: f32) {
    entries.iter_mut().for_each(|entry| entry.cost = (entry.cost * unit - least).max(0.0));
}
