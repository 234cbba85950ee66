//! How inputs move.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The force on each neuron's input, given the outputs as they are now (Eq. 4).
///
/// A closure from a neuron's position to its `dU/dt` is one.
pub trait MotionEquation {
    /// `dU/dt` of the neuron at this position.
    fn motion(&self, neuron: usize) -> f64;
}

impl<F: Fn(usize) -> f64> MotionEquation for F {
    #[inline]
    fn motion(&self, neuron: usize) -> f64 {
        self(neuron)
    }
}

/// The inputs `U` of a network, moved by first-order Euler steps (Eq. 6): `U += dU/dt * dt`.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    values: Vec<f64>,
    /// Empty without momentum.
    velocities: Vec<f64>,
    momentum: f64,
    limit: f64,
}

impl Inputs {
    /// Inputs that start at these values.
    pub fn new(values: Vec<f64>) -> Self {
        Self { values, velocities: Vec::new(), momentum: 0.0, limit: f64::INFINITY }
    }

    /// Steps along a running mean of the motion, `v = momentum v + (1 - momentum) dU/dt`, which
    /// starts at rest. Useful values are from 0 up to, but not including, 1.
    #[must_use]
    pub fn with_momentum(self, momentum: f64) -> Self {
        Self { velocities: vec![0.0; self.values.len()], momentum, ..self }
    }

    /// Ends every step within this distance of zero, so that a neuron that was pushed one way for
    /// long can still turn quickly.
    #[must_use]
    pub fn with_limit(self, limit: f64) -> Self {
        Self { limit: limit.abs(), ..self }
    }

    /// Starts afresh, at rest, with every input drawn evenly from the range.
    pub fn randomize(&mut self, range: RangeInclusive<f64>, seed: u64) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (lower, upper) = range.into_inner();
        self.values.fill_with(|| {
            let share: f64 = random.random();
            lower * (1.0 - share) + upper * share
        });
        self.velocities.fill(0.0);
    }

    /// Steps one neuron and returns its new input; NaN if there is no such neuron. Setting its
    /// output before the next one steps gives an update in place.
    #[inline]
    pub fn step(&mut self, neuron: usize, equation: &impl MotionEquation, dt: f64) -> f64 {
        let Some(input) = self.values.get_mut(neuron) else { return f64::NAN };
        let mut motion = equation.motion(neuron);
        if let Some(velocity) = self.velocities.get_mut(neuron) {
            *velocity = self.momentum * *velocity + (1.0 - self.momentum) * motion;
            motion = *velocity;
        }
        *input += motion * dt;
        if input.abs() > self.limit {
            *input = self.limit.copysign(*input);
        }
        *input
    }

    /// Steps every neuron from the same outputs: a synchronous update.
    pub fn step_all(&mut self, equation: &impl MotionEquation, dt: f64) {
        for neuron in 0..self.values.len() {
            self.step(neuron, equation, dt);
        }
    }

    /// The inputs.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The inputs, to set or normalise them.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }
}
