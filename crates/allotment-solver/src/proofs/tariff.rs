//! Whole-number prices, and the exact sums that make them a proof.

use allotment_core::{JobId, Meter, Price, Ticks};

use crate::instance::Instance;

/// A price for a tick of each pool in each deadline class. A job pays those of its class and all
/// later ones.
#[derive(Clone, Debug)]
pub(crate) struct Tariff {
    /// When each class ends, in order. A job that is due later pays nothing.
    pub(crate) class_ends: Vec<Ticks>,
    pools: usize,
    /// Class by class.
    prices: Vec<u64>,
    /// The sums that a class pays, and a last row of zeros.
    rates: Vec<u64>,
    rough_rates: Vec<f32>,
}

impl Tariff {
    /// A pool's prices must add up to less than 2^64.
    pub(crate) fn new(class_ends: Vec<Ticks>, pools: usize, prices: Vec<u64>) -> Self {
        let mut rates = vec![0; prices.len() + pools];
        for at in (0..prices.len()).rev() {
            rates[at] = rates[at + pools] + prices[at];
        }
        let rough_rates = rates.iter().map(|&rate| rate as f32).collect();
        Self { class_ends, pools, prices, rates, rough_rates }
    }

    /// One price for each pool, for jobs that are due by `until`.
    pub(crate) fn flat(until: Ticks, prices: Vec<u64>) -> Self {
        Self::new(vec![until], prices.len(), prices)
    }

    /// The same without the prices that are worth less than `1 / parts` of the dearest.
    pub(crate) fn without_small(&self, instance: &Instance, parts: u128) -> Self {
        let worths: Vec<u128> = self.worths(instance, Ticks::MAX).collect();
        let least = worths.iter().max().map_or(0, |most| most / parts);
        // A price on no time is free to keep, and keeps jobs from hiding there.
        let kept = self.prices.iter().zip(worths).map(|(&price, worth)| match worth {
            1.. if worth < least => 0,
            _ => price,
        });
        Self::new(self.class_ends.clone(), self.pools, kept.collect())
    }

    /// What a job that is due then pays for a tick of each pool.
    #[inline]
    pub(crate) fn rates(&self, due: Ticks) -> &[u64] {
        &self.rates[self.class_of(due) * self.pools..][..self.pools]
    }

    /// The same in single precision.
    #[inline]
    pub(crate) fn rough_rates(&self, due: Ticks) -> &[f32] {
        &self.rough_rates[self.class_of(due) * self.pools..][..self.pools]
    }

    #[inline]
    fn class_of(&self, due: Ticks) -> usize {
        self.class_ends.partition_point(|&end| end < due)
    }

    /// The pool's prices, each with the end of its class.
    #[inline]
    pub(crate) fn prices_of(&self, pool: usize) -> impl Iterator<Item = (Ticks, u64)> {
        self.class_ends.iter().copied().zip(self.prices[pool..].iter().copied().step_by(self.pools))
    }

    /// The least that the job pays to end by the horizon; `u128::MAX` if it cannot.
    #[inline]
    pub(crate) fn cheapest(
        &self,
        instance: &Instance,
        job: JobId,
        horizon: Ticks,
        meter: &mut Meter,
    ) -> u128 {
        let (rates, mut least) = (self.rates(instance.latest_end(job, horizon)), u128::MAX);
        meter.spend(instance.for_each_fit(job, horizon, |pool, ticks| {
            least = least.min(u128::from(rates[pool]) * u128::from(ticks));
        }));
        least
    }

    /// What each job pays at least. `None` if the budget ends first.
    pub(crate) fn bills(
        &self,
        instance: &Instance,
        jobs: &[JobId],
        horizon: Ticks,
        meter: &mut Meter,
    ) -> Option<Vec<u128>> {
        let bills = jobs.iter().map(|&job| {
            meter.stop_reason().is_none().then(|| self.cheapest(instance, job, horizon, meter))
        });
        bills.collect()
    }

    /// What all time before the horizon is worth; `u128::MAX` if that overflows.
    pub(crate) fn supply(&self, instance: &Instance, horizon: Ticks) -> u128 {
        self.worths(instance, horizon).fold(0, u128::saturating_add)
    }

    fn worths(&self, instance: &Instance, horizon: Ticks) -> impl Iterator<Item = u128> {
        self.prices.iter().enumerate().map(move |(at, &price)| {
            let until = self.class_ends[at / self.pools].min(horizon);
            let room = if price == 0 { 0 } else { instance.pool_room(at % self.pools, until) };
            room.saturating_mul(price.into())
        })
    }

    /// The prices above zero, machine by machine, as a certificate lists them.
    pub(crate) fn by_machine(&self, instance: &Instance) -> Vec<Price> {
        let machines = instance.problem.machine_ids().zip(&instance.pools.of_machine);
        let prices = machines.flat_map(|(machine, &pool)| {
            let prices = self.prices_of(pool as usize).filter(|price| price.1 > 0);
            prices.map(move |(until, price)| Price::new(machine, until, price))
        });
        prices.collect()
    }
}
