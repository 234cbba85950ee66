//! The prices and their motion equation.

use super::{Instructions, Sweep, Table};

/// The share of a price's velocity that lasts into the next round. More evens out the jumps of
/// single jobs between machines, but overshoots.
const MOMENTUM: f64 = 0.7;
/// The most that overload pushes a price, where an idle machine pulls it by 1.
const MAX_PUSH: f64 = 2.0;
/// What all earlier classes together start at, against the last class.
const EARLY_SHARE: f64 = 0.3;
/// Keeps rates inside the normal range of `f32`.
const RATE_RANGE: (f64, f64) = (1e-30, 1e15);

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

/// A price for each deadline class and machine. A job pays those of its class and all later ones.
///
/// Every slice is laid out class by class, with one entry for each machine.
#[derive(Clone, Debug)]
pub struct PricedNetwork<'a> {
    table: &'a Table,
    sweep: Sweep,
    goal: Goal,
    capacities: Vec<f64>,
    prices: Vec<f64>,
    velocities: Vec<f64>,
    rates: Vec<f32>,
    loads: Vec<f64>,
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
            let totals = table.column_totals.iter();
            prices.extend(totals.map(|&(sum, jobs)| share * f64::from(jobs.max(1)) / sum.max(1.0)));
        }
        let zeros = vec![0.0; prices.len()];
        let mut network = Self {
            table,
            sweep: Sweep::new(Instructions::best()),
            goal,
            capacities: zeros.clone(),
            velocities: zeros.clone(),
            rates: vec![0.0; prices.len()],
            loads: zeros,
            level_step: 0.5,
            best_prices: prices.clone(),
            best_demand: 0.0,
            best_value: 0.0,
            prices,
        };
        network.set_capacities(capacities);
        let supply = network.supply(&network.prices);
        if goal == Goal::Weight && supply > 0.0 {
            network.prices.iter_mut().for_each(|price| *price *= 0.2 * table.total_weight / supply);
        }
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
        self.best_value = self.value(self.best_demand, self.supply(&self.best_prices));
    }

    /// Fires the neurons and moves each price by one Euler step of this size on its logarithm.
    pub fn round(&mut self, step: f64) {
        let (for_machines, for_staying_out) = self.fire();
        let (demand, supply) = (for_machines + for_staying_out, self.supply(&self.prices));
        let value = self.value(demand, supply);
        if value > self.best_value {
            (self.best_value, self.best_demand) = (value, demand);
            self.best_prices.copy_from_slice(&self.prices);
        }
        let (stretch, level) = match self.goal {
            Goal::Fit => (value, 0.0),
            Goal::Weight => (1.0, self.next_level_step(for_machines > supply)),
        };
        for at in 0..self.prices.len() {
            let (load, room) = (self.loads[at], self.capacities[at] * stretch);
            let push = if load > 0.0 { (load / room - 1.0).min(MAX_PUSH) } else { -1.0 };
            let velocity = MOMENTUM * self.velocities[at] + (1.0 - MOMENTUM) * push;
            self.velocities[at] = velocity;
            let price = self.prices[at] * libm::exp(step * velocity + level);
            self.prices[at] = price.clamp(RATE_RANGE.0, RATE_RANGE.1);
        }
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

    /// What the jobs pay at the best prices.
    pub fn best_demand(&self) -> f64 {
        self.best_demand
    }

    /// Sets the loads. Returns what the jobs pay for machines, and for staying out.
    fn fire(&mut self) -> (f64, f64) {
        let machines = self.table.machines;
        for at in (0..self.prices.len()).rev() {
            let later = self.rates.get(at + machines).copied().unwrap_or(0.0);
            self.rates[at] = later + self.prices[at].clamp(RATE_RANGE.0, RATE_RANGE.1) as f32;
        }
        let (mut for_machines, mut for_staying_out) = (0.0, 0.0);
        for class in 0..self.table.classes.len() {
            let first = class * machines;
            let rates = &self.rates[first..first + machines];
            let paid = self.sweep.run(self.table, class, rates);
            for_staying_out += paid[machines];
            for (at, (&paid, &rate)) in (first..).zip(paid.iter().zip(rates)) {
                let earlier = at.checked_sub(machines).map_or(0.0, |above| self.loads[above]);
                self.loads[at] = earlier + paid / f64::from(rate);
                for_machines += paid;
            }
        }
        (for_machines, for_staying_out)
    }

    fn supply(&self, prices: &[f64]) -> f64 {
        prices.iter().zip(&self.capacities).map(|(price, capacity)| price * capacity).sum()
    }

    fn value(&self, demand: f64, supply: f64) -> f64 {
        match self.goal {
            Goal::Fit if demand > 0.0 => demand / supply,
            Goal::Fit => 0.0,
            Goal::Weight => demand - supply,
        }
    }

    /// Speeds up while the direction holds and halves when it turns, like a bisection.
    fn next_level_step(&mut self, raise: bool) -> f64 {
        let turned = raise != (self.level_step > 0.0);
        self.level_step = (self.level_step * if turned { -0.5 } else { 1.1 }).clamp(-1.0, 1.0);
        self.level_step
    }
}
