//! Prices that fold all slots and resources into one.
//!
//! A job's energy is the least that it pays on any machine. Whatever the prices, the jobs cannot
//! pay faster than all the capacity earns. Each set of prices shows another bottleneck.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use allotment_core::{Meter, ResourceId};

use super::capacities::{Capacities, Capacity, Energies};
use super::loads::{Load, Loads};
use crate::sequencing::model::NEVER;
use crate::sequencing::tuning::bounds::*;
use crate::sequencing::tuning::work;

/// The highest price is scaled to this.
const PRICE_SCALE: f64 = (1 << 24) as f64;

impl Capacities<'_> {
    /// Calls `visit` for prices on the busiest resource, whatever the budget. Then for prices on each
    /// resource, for the Lagrangian prices, for prices on the fastest machines, and for prices on each
    /// set of machines to which jobs are confined. `limits` are the shares of the budget at which it
    /// stops the first of those kinds, and the others.
    pub(super) fn for_each_pricing(
        &self,
        meter: &mut Meter,
        limits: (f64, f64),
        mut visit: impl FnMut(Energies, &mut Meter),
    ) {
        let (instance, until) = (self.instance, limits.1);
        let mut try_prices = |prices: Vec<f64>, meter: &mut Meter| {
            self.energies_at(&prices, meter)
                .into_iter()
                .for_each(|energies| visit(energies, meter));
        };
        let busiest = Loads::new(instance, meter).busiest();
        if let Some(Load { resource, confined, .. }) = busiest {
            let has =
                |machine| confined.is_none_or(|job| instance.duration_on(job, machine).is_some());
            try_prices(self.by_speed(resource, has), meter);
        }
        let is_new = |&resource: &_| {
            busiest.is_none_or(|load| load.confined.is_some() || load.resource != resource)
        };
        for resource in self.resources().filter(is_new) {
            if meter.share_used() < limits.0 {
                try_prices(self.by_speed(resource, |_| true), meter);
            }
        }
        if meter.share_used() < until
            && instance.live_jobs().any(|job| instance.modes(job).len() > 1)
        {
            try_prices(self.lagrangian_prices(meter, meter.share_used().midpoint(until)), meter);
        }
        for machines in self.machine_sets(meter, until) {
            for resource in self
                .resources()
                .filter(|it| it.is_none_or(|it| instance.problem.shared_capacity(it).is_none()))
            {
                if meter.share_used() < until {
                    try_prices(
                        self.by_speed(resource, |machine| machines.binary_search(&machine).is_ok()),
                        meter,
                    );
                }
            }
        }
    }

    /// `None` if nothing has a price.
    fn energies_at(&self, prices: &[f64], meter: &mut Meter) -> Option<Energies> {
        let highest = prices.iter().copied().fold(0.0, f64::max);
        let whole = prices.iter().map(|price| (price / highest * PRICE_SCALE).round() as u64);
        (highest > 0.0).then(|| self.energies(whole.collect(), NEVER, meter))
    }

    /// In one pass, energies that are good enough for a priority rule. Each resource has the same
    /// worth in all.
    pub(super) fn rough_energies(&self, meter: &mut Meter) -> Energies {
        let mut prices = vec![0.0; self.all.len()];
        for resource in self.resources() {
            let own = self.by_speed(resource, |_| true);
            let worth: f64 =
                own.iter().zip(&self.all).map(|(price, it)| price * it.total() as f64).sum();
            prices
                .iter_mut()
                .zip(own)
                .for_each(|(price, own)| *price += own / worth.max(f64::MIN_POSITIVE));
        }
        self.energies_at(&prices, meter).unwrap_or_else(|| Energies::none(self.instance))
    }

    fn speed(&self, machine: usize) -> f64 {
        let (work, ticks) = self.instance.problem.machines()[machine].speed().as_ratio();
        work as f64 / ticks as f64
    }

    /// Prices on one resource of some machines, at which work costs the same on each.
    fn by_speed(
        &self,
        resource: Option<ResourceId>,
        has_price: impl Fn(usize) -> bool,
    ) -> Vec<f64> {
        let price = |capacity: &Capacity| match capacity.machines.first() {
            _ if capacity.resource != resource => 0.0,
            Some(&machine) if has_price(machine) => self.speed(machine),
            Some(_) => 0.0,
            None => 1.0,
        };
        self.all.iter().map(price).collect()
    }

    /// The machines of at least each of the highest speeds, then the sets to which jobs are
    /// confined, the busiest first.
    fn machine_sets(&self, meter: &mut Meter, until: f64) -> Vec<Vec<usize>> {
        let (instance, machines) = (self.instance, 0..self.instance.machine_count());
        let mut speeds: Vec<f64> = machines.clone().map(|machine| self.speed(machine)).collect();
        speeds.sort_by(|a, b| b.total_cmp(a));
        speeds.dedup();
        speeds.pop();
        let fastest = speeds.iter().take(PRICED_SPEEDS).map(|&least| {
            machines.clone().filter(|&machine| self.speed(machine) >= least).collect()
        });

        let (mut lists, mut loads) = (BTreeSet::new(), BTreeMap::<Vec<usize>, u128>::new());
        for job in instance.live_jobs().filter(|&job| instance.modes(job).len() < machines.len()) {
            if meter.share_used() < until && lists.insert(instance.jobs[job].modes.list_id()) {
                let mut set: Vec<usize> = instance.modes(job).map(|mode| mode.0).collect();
                set.sort_unstable();
                meter.spend(work::SORTED_JOB + work::JOB * set.len() as u64);
                let load = u128::from(instance.shortest(job)) / set.len() as u128;
                *loads.entry(set).or_default() += load;
            }
        }
        let mut confined: Vec<_> = loads.into_iter().collect();
        confined.sort_by_key(|set| Reverse(set.1));
        fastest.chain(confined.into_iter().take(PRICED_SETS).map(|set| set.0)).collect()
    }

    /// Lagrangian relaxation by multiplicative weights: each round raises the prices of what the
    /// cheapest modes overuse.
    fn lagrangian_prices(&self, meter: &mut Meter, until: f64) -> Vec<f64> {
        let totals: Vec<f64> = self.all.iter().map(|capacity| capacity.total() as f64).collect();
        let mut prices: Vec<f64> = totals.iter().map(|total| 1.0 / total).collect();
        let (mut best, mut most) = (Vec::new(), 0.0);
        for round in 0..PRICE_ROUNDS {
            if meter.share_used() >= until {
                break;
            }
            let used = self.cheapest_use(&prices, meter);
            let worth = |amounts: &[f64]| {
                prices.iter().zip(amounts).map(|(price, amount)| price * amount).sum::<f64>()
            };
            let bound = worth(&used) / worth(&totals);
            if !bound.is_normal() {
                break;
            } else if bound > most {
                (best, most) = (prices.clone(), bound);
            }
            let (first, last) = PRICE_STEPS;
            let step = first * libm::pow(last / first, round as f64 / PRICE_ROUNDS as f64);
            for ((price, used), total) in prices.iter_mut().zip(used).zip(&totals) {
                *price *= 1.0 + step * (used / total / bound - 1.0).min(1.0);
            }
        }
        best
    }

    /// By capacity, amount times ticks if each job takes its cheapest mode.
    fn cheapest_use(&self, prices: &[f64], meter: &mut Meter) -> Vec<f64> {
        let (mut used, mut cheapest, mut least) =
            (vec![0.0; prices.len()], Vec::new(), (usize::MAX, 0.0));
        self.for_each_mode(meter, |job, duration, uses| {
            let energies = uses.iter().map(|&(at, amount)| (at, amount as f64 * duration as f64));
            let cost: f64 = energies.clone().map(|(at, energy)| prices[at] * energy).sum();
            if job != least.0 {
                cheapest.drain(..).for_each(|(at, energy): (usize, f64)| used[at] += energy);
            }
            if job != least.0 || cost < least.1 {
                least = (job, cost);
                cheapest.clear();
                cheapest.extend(energies);
            }
        });
        cheapest.into_iter().for_each(|(at, energy)| used[at] += energy);
        used
    }
}
