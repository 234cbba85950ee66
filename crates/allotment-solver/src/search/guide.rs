//! What the prices tell the search: each job's few cheapest pools, and what each costs.

use allotment_core::{JobId, Meter, Ticks};

use crate::instance::{Instance, first_time};
use crate::plan::OUT;
use crate::pricing::{Aim, Prices, Task};
use crate::random::Random;

/// The pools kept for each job; fewer above so many jobs, where memory counts and choice is plenty.
const SHORTLIST: usize = 12;
const SHORTLIST_WHEN_LARGE: (usize, usize) = (50_000, 4);
/// Costs this close count as equal. Otherwise, where a job costs about the same everywhere, a small
/// error in the prices would give all jobs the same pools.
pub(super) const TIE_BAND: f32 = 0.02;
/// What a job pays on top, in its own least costs, for each horizon by which it passes the priced one.
const OVERRUN_COST: f32 = 3.0;
/// No tick is cheaper than this share of the pool's dearest, so that overload always costs.
const LEAST_RATE_SHARE: f32 = 1e-3;

/// A pool, the job's duration there, and how much more it pays than it must: its reduced cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) pool: u32,
    pub(super) cost: f32,
    pub(super) ticks: Ticks,
}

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
        let length = if self.task.jobs.len() > large { short } else { SHORTLIST };
        let (mut keys, mut row) = (Vec::<u64>::new(), Vec::new());
        for &job in &self.task.jobs {
            let bill = self.price_row(job, &mut row, meter);
            let mut noise = random.bits();
            keys.clear();
            keys.extend(row.iter().zip(0..).map(|(entry, at)| {
                noise = noise.rotate_left(7);
                let blurred = entry.cost * (1.0 + f32::from(noise as u8) * (TIE_BAND / 256.0));
                u64::from(blurred.to_bits()) << 32 | at
            }));
            if keys.len() > length {
                keys.select_nth_unstable(length);
                keys.truncate(length);
            }
            keys.sort_unstable();
            meter.spend(3 * row.len() as u64 + 12 * keys.len() as u64).then_some(())?;
            self.entries.extend(keys.iter().map(|&key| row[key as u32 as usize]));
            self.first_entry.push(self.entries.len() as u32);
            self.least.push(bill.map_or(0.0, |bill| bill as f32));
            self.demand = self.demand.saturating_add(bill.unwrap_or(u128::MAX));
        }
        Some(())
    }

    /// Lists every pool in which the job fits, at its cost in the tariff. Returns the least that it
    /// pays to end by the priced horizon.
    fn price_row(&self, job: JobId, row: &mut Vec<Entry>, meter: &mut Meter) -> Option<u128> {
        let (instance, horizon) = (self.instance, self.prices.horizon);
        let rates = self.prices.tariff.rates(instance.latest_end(job, self.task.horizon));
        row.clear();
        let work = instance.for_each_fit(job, self.task.horizon, |pool, ticks| {
            let cost = rates[pool] as i64 as f32 * ticks as i64 as f32;
            row.push(Entry { pool: pool as u32, cost, ticks });
        });
        meter.spend(2 * work);
        let overrun = |entry: &Entry| {
            let pool = &instance.pools.all[entry.pool as usize];
            pool.earliest_end(entry.ticks).map_or(0, |end| end.saturating_sub(horizon))
        };
        let is_cut = horizon < self.task.horizon;
        let priced = row.iter().filter(|entry| !is_cut || overrun(entry) == 0);
        let bill = priced
            .map(|entry| u128::from(rates[entry.pool as usize]) * u128::from(entry.ticks))
            .min();
        if let Some(least) = bill.filter(|_| is_cut).map(|bill| bill as f32) {
            // The prices did not count on these pools, so they may look far too cheap.
            for entry in row {
                let share = overrun(entry) as i64 as f32 / horizon.max(1) as f32;
                if share > 0.0 {
                    entry.cost = entry.cost.max(least) + OVERRUN_COST * least * share;
                }
            }
        }
        bill
    }

    fn reduce_costs(&mut self) {
        let (problem, jobs) = (self.instance.problem, &self.task.jobs);
        let mean = self.least.iter().map(|&bill| f64::from(bill)).sum::<f64>() / jobs.len() as f64;
        self.unit = if mean > 0.0 { (1.0 / mean) as f32 } else { 1.0 };
        let lightest =
            jobs.iter().map(|&job| problem.weight(job)).filter(|&weight| weight > 0).min();
        self.weight_cost = match self.prices.weight_rate {
            Some(rate) => rate as f32 * self.unit,
            None => 1.0 / lightest.unwrap_or(1) as f32,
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

    /// Lists every pool in which the job fits.
    pub(super) fn full_list(&self, at: usize, row: &mut Vec<Entry>, meter: &mut Meter) {
        self.price_row(self.task.jobs[at], row, meter);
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
