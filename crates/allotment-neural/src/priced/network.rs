//! The prices and their motion equation.

use super::sweep::Sample;
use super::{Instructions, Sweep, Table};
use crate::engine::{Inputs, MotionEquation};

/// The share of a price's velocity that lasts into the next round. More evens out the jumps of
/// single jobs between machines, but overshoots.
const MOMENTUM: f64 = 0.7;
/// The most that overload pushes a price, where an idle machine pulls it by 1.
const MAX_PUSH: f64 = 2.0;
/// What all earlier classes together start at, against the last class.
const EARLY_SHARE: f64 = 0.3;
/// Keeps a price's logarithm where rates stay inside the normal range of `f32`.
const LOG_RANGE: (f64, f64) = (-69.0, 34.0);

/// What the prices are to bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Every job must run. The value is what the jobs pay over what the capacities are worth: no
    /// schedule fits unless the capacities grow by that factor. Higher is tighter.
    Fit,
    /// A job may stay out by paying its weight. The value is the weight that every schedule loses.
    /// Higher is tighter.
    Weight,
}

/// Overload pushes a price up, and idle time pulls it down.
struct Overload<'a> {
    loads: &'a [f64],
    capacities: &'a [f64],
    stretch: f64,
}

impl MotionEquation for Overload<'_> {
    fn motion(&self, price: usize) -> f64 {
        let (load, room) = (self.loads[price], self.capacities[price] * self.stretch);
        if load > 0.0 { (load / room - 1.0).min(MAX_PUSH) } else { -1.0 }
    }
}

/// A price for each deadline class and machine. A job pays those of its class and all later ones.
///
/// Every slice is laid out class by class, with one entry for each machine.
#[derive(Clone, Debug)]
pub struct PricedNetwork<'a> {
    table: &'a Table,
    sweep: Sweep,
    goal: Goal,
    capacities: Vec<f64>,
    /// The longest duration that each machine takes; empty without limits.
    limits: Vec<f32>,
    /// The logarithms of the prices.
    inputs: Inputs,
    /// The prices of the last round, and what the jobs paid at them.
    prices: Vec<f64>,
    demand: f64,
    rates: Vec<f32>,
    loads: Vec<f64>,
    rounds: usize,
    /// The last step of all prices together. Weights fix their level, which may start far off.
    level_step: f64,
    best_prices: Vec<f64>,
    best_demand: f64,
    best_value: f64,
}

impl<'a> PricedNetwork<'a> {
    /// A network whose prices start inversely to each machine's mean duration. A capacity is the
    /// machine's time for that class and all earlier ones together; missing ones are 0.
    pub fn new(table: &'a Table, goal: Goal, capacities: &[f64]) -> Self {
        let classes = table.classes.len();
        let mut prices = Vec::with_capacity(classes * table.machines);
        for class in 1..=classes {
            let share = if class == classes { 1.0 } else { EARLY_SHARE / (classes - 1) as f64 };
            let totals = table.column_sums.iter().zip(&table.column_counts);
            prices.extend(totals.map(|(sum, jobs)| share * jobs.max(1.0) / sum.max(1.0)));
        }
        let supply = worth(&prices, capacities);
        if goal == Goal::Weight && supply > 0.0 && table.total_weight > 0.0 {
            prices.iter_mut().for_each(|price| *price *= 0.2 * table.total_weight / supply);
        }
        let logarithms = prices.iter().map(|&price| libm::log(price)).collect();
        let mut network = Self {
            table,
            sweep: Sweep::new(Instructions::best()),
            goal,
            capacities: vec![0.0; prices.len()],
            limits: Vec::new(),
            inputs: Inputs::new(logarithms).with_momentum(MOMENTUM),
            demand: 0.0,
            rates: vec![0.0; prices.len()],
            loads: vec![0.0; prices.len()],
            rounds: 0,
            level_step: 0.5,
            best_prices: prices.clone(),
            best_demand: 0.0,
            best_value: 0.0,
            prices,
        };
        network.set_capacities(capacities);
        network
    }

    /// Replaces the sweep, to choose its instructions or threads.
    #[must_use]
    pub fn with_sweep(self, sweep: Sweep) -> Self {
        Self { sweep, ..self }
    }

    /// Changes the capacities and keeps the prices.
    pub fn set_capacities(&mut self, capacities: &[f64]) {
        let given = capacities.iter().chain(std::iter::repeat(&0.0));
        self.capacities.iter_mut().zip(given).for_each(|(own, given)| *own = given.max(0.0));
        self.best_value = self.value(self.best_demand, &self.best_prices);
    }

    /// Keeps jobs off the machines on which they take longer than these limits, one for each machine;
    /// missing ones are infinite. Every job must keep an option. Values under other limits do not
    /// compare, so this forgets the best.
    pub fn set_limits(&mut self, limits: &[f32]) {
        let given = limits.iter().copied().chain(std::iter::repeat(f32::INFINITY));
        self.limits = given.take(self.table.machines).collect();
        (self.best_value, self.best_demand) = (0.0, 0.0);
    }

    /// Fires the neurons and moves each price by one Euler step of this size on its logarithm.
    pub fn round(&mut self, step: f64) {
        self.sampled_round(step, 1);
    }

    /// A round in which only one job in `every` fires, by turns, and counts for the others. Many such
    /// rounds settle a large table sooner than few whole ones, but their values are estimates, and
    /// never count as the best.
    pub fn sampled_round(&mut self, step: f64, every: usize) {
        let every = every.max(1);
        let (for_machines, for_staying_out) =
            self.fire(Sample { first: self.rounds % every, every });
        self.rounds += 1;
        self.demand = for_machines + for_staying_out;
        let value = self.value(self.demand, &self.prices);
        if every == 1 && value > self.best_value {
            (self.best_value, self.best_demand) = (value, self.demand);
            self.best_prices.copy_from_slice(&self.prices);
        }
        let stretch = if self.goal == Goal::Fit { value } else { 1.0 };
        let overload = Overload { loads: &self.loads, capacities: &self.capacities, stretch };
        self.inputs.step_all(&overload, step);
        if self.goal == Goal::Weight {
            let level = self.next_level_step(for_machines > worth(&self.prices, &self.capacities));
            self.inputs.values_mut().iter_mut().for_each(|input| *input += level);
        }
    }

    /// The prices of the last round, and what the jobs paid at them.
    pub fn last_round(&self) -> (&[f64], f64) {
        (&self.prices, self.demand)
    }

    /// The prices that gave the tightest value.
    pub fn best_prices(&self) -> &[f64] {
        &self.best_prices
    }

    /// The tightest value so far, as the [`Goal`] defines it. It comes from single precision:
    /// recompute it exactly from the prices before calling it a bound.
    pub fn best_value(&self) -> f64 {
        self.best_value
    }

    /// Sets the prices and the loads. Returns what the jobs pay for machines, and for staying out.
    fn fire(&mut self, sample: Sample) -> (f64, f64) {
        let machines = self.table.machines;
        for (at, input) in self.inputs.values_mut().iter_mut().enumerate().rev() {
            *input = input.clamp(LOG_RANGE.0, LOG_RANGE.1);
            self.prices[at] = libm::exp(*input);
            let later = self.rates.get(at + machines).copied().unwrap_or(0.0);
            self.rates[at] = later + self.prices[at] as f32;
        }
        let (mut for_machines, mut for_staying_out) = (0.0, 0.0);
        for (class, jobs) in self.table.classes.iter().enumerate() {
            let first = class * machines;
            let rates = &self.rates[first..first + machines];
            let paid = self.sweep.run_on(jobs, rates, &self.limits, sample);
            for_staying_out += paid[machines];
            for (at, (&paid, &rate)) in (first..).zip(paid.iter().zip(rates)) {
                let earlier = at.checked_sub(machines).map_or(0.0, |above| self.loads[above]);
                self.loads[at] = earlier + paid / f64::from(rate);
                for_machines += paid;
            }
        }
        (for_machines, for_staying_out)
    }

    fn value(&self, demand: f64, prices: &[f64]) -> f64 {
        match self.goal {
            Goal::Fit if demand > 0.0 => demand / worth(prices, &self.capacities),
            Goal::Fit => 0.0,
            Goal::Weight => demand - worth(prices, &self.capacities),
        }
    }

    /// Speeds up while the direction holds and halves when it turns, like a bisection.
    fn next_level_step(&mut self, raise: bool) -> f64 {
        let turned = raise != (self.level_step > 0.0);
        self.level_step = (self.level_step * if turned { -0.5 } else { 1.1 }).clamp(-1.0, 1.0);
        self.level_step
    }
}

fn worth(prices: &[f64], capacities: &[f64]) -> f64 {
    prices.iter().zip(capacities).map(|(price, capacity)| price * capacity).sum()
}
