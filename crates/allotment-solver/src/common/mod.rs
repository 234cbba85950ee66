//! What the engines share: settings, random numbers, the worker pool and vector dispatch.

mod bisection;
mod disjoint_sets;
mod random;
pub(crate) mod vectors;
mod workers;

pub(crate) use bisection::first_time;
pub(crate) use disjoint_sets::DisjointSets;
pub(crate) use random::Random;
pub(crate) use workers::WorkerPool;

/// How a solver was configured.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) seed: u64,
    /// Threads beyond the first.
    pub(crate) helpers: usize,
    /// Whether most of the budget goes to branch and bound.
    pub(crate) is_exact: bool,
}
