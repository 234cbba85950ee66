//! Pipelines of many shapes, each said in several ways, and simple rules to compare the solver with.

pub(crate) mod rules;
pub(crate) mod shapes;
pub(crate) mod wordings;

use allotment_core::{Problem, Schedule};

/// How good a schedule is, in the units of the plain wording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quality {
    weight: f64,
    value: f64,
}

impl Quality {
    /// For a wording in which each time is `scale` times as large.
    pub(crate) fn of(problem: &Problem, schedule: &Schedule, scale: u64) -> Self {
        let placed = schedule.placed().iter().map(|entry| problem.weight(entry.job));
        let value = problem.objective().value(problem, schedule) as f64 / scale as f64;
        Self { weight: placed.sum::<u64>() as f64, value }
    }

    /// As a multiple of another: of the weight placed, inverted, or else of the objective's value.
    /// Above 1, it is behind.
    pub(crate) fn over(self, other: Self) -> f64 {
        match self.weight == other.weight {
            true => (self.value + 1.0) / (other.value + 1.0),
            false => other.weight / self.weight,
        }
    }
}
