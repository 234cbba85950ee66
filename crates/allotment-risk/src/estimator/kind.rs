//! What is remembered of one kind, and what its fit says of a job.

use std::collections::VecDeque;
use std::sync::OnceLock;

use super::Estimate;
use super::line::Line;
use super::regression::Regression;

/// Once a kind's memory is full, one run of a batch adds at most this share of it. The memory then
/// spans enough runs to show how they differ.
const RUNS_IN_MEMORY: usize = 20;

/// One job that ran.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    pub(super) machine: usize,
    pub(super) size: Option<f64>,
    pub(super) duration: f64,
    /// How many jobs, of any kind, were learned before it.
    pub(super) order: u64,
    pub(super) run: Option<u64>,
    pub(super) is_changed: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Kind {
    /// Oldest first, but in any order within a run.
    pub(super) observations: VecDeque<Observation>,
    /// Of the latest run, how many jobs were seen and how many of them are remembered.
    pub(super) latest: (usize, usize),
    line: OnceLock<Line>,
}

impl Kind {
    pub(super) fn line(&self) -> &Line {
        self.line.get_or_init(|| Line::fit(&self.observations))
    }

    pub(super) fn add(&mut self, new: Observation, memory: usize) {
        let all = &mut self.observations;
        let goes_on = new.run.is_some() && all.back().is_some_and(|last| last.run == new.run);
        let (seen, kept) = if goes_on { self.latest } else { (0, 0) };
        self.line.take();
        if all.len() == memory && kept >= memory.div_ceil(RUNS_IN_MEMORY) {
            // Reservoir sampling (Vitter 1985), with the golden ratio for chance.
            let chance = (new.order.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
            let at = chance % (seen + 1);
            if at < kept {
                all[memory - 1 - at] = new;
            }
            self.latest = (seen + 1, kept);
            return;
        }
        if all.len() == memory {
            all.pop_front();
        }
        all.push_back(new);
        self.latest = (seen + 1, kept + 1);
    }
}

/// An estimate, with what a simulation needs beside it.
pub(crate) struct Prediction<'a> {
    pub(crate) estimate: Estimate,
    /// The variance of the logarithm of the estimated median.
    pub(crate) doubt: f64,
    pub(super) log_size: f64,
    /// `None` for a guess.
    pub(super) fit: Option<(&'a Kind, &'a Regression)>,
}

/// How far a job that ran was from its estimate, in log time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PastError {
    pub(crate) error: f64,
    pub(crate) order: u64,
    pub(crate) run: Option<u64>,
}

impl Prediction<'_> {
    /// The kind's errors, oldest first, as they would have been at this job's size.
    pub(crate) fn errors(&self) -> Vec<PastError> {
        let Some((kind, regression)) = self.fit else { return Vec::new() };
        let errors = regression.errors_at(self.log_size).map(|(at, error)| {
            let Observation { order, run, .. } = kind.observations[at];
            PastError { error, order, run }
        });
        errors.collect()
    }

    /// What a recent change adds to the doubt about the level, as a standard error.
    pub(crate) fn drift(&self) -> f64 {
        self.fit.map(|(_, regression)| regression.drift).unwrap_or_default()
    }

    pub(crate) fn uses_size(&self) -> bool {
        self.fit.is_some_and(|(_, regression)| regression.uses_sizes)
    }
}
