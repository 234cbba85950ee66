//! What the planner learns of the work as it goes.

mod arrivals;
mod patience;
mod predictor;

use std::time::Duration;

pub(crate) use arrivals::Arrivals;
pub(crate) use patience::Patience;
pub(crate) use predictor::{Cohort, Predictor};

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Learning {
    pub(crate) patience: Patience,
    pub(crate) predictor: Predictor,
    pub(crate) arrivals: Arrivals,
    /// What has happened since the planner was last told the time.
    pub(crate) ended: Vec<Ended>,
    pub(crate) added: usize,
}

/// Work that costs time for each of many jobs is put off until an eighth as many things have
/// changed, so an event costs the same however many jobs wait.
pub(crate) fn is_worth_refreshing(changes: usize, jobs: usize) -> bool {
    changes.saturating_mul(8) >= jobs
}

/// An attempt that has ended. Its length is known at the next call that gives the time.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Ended {
    pub(crate) tenant: String,
    /// The share of the cluster that it held.
    pub(crate) share: f32,
    pub(crate) start: Duration,
    pub(crate) setup: Duration,
    /// Its estimate, if it finished and the caller had given that.
    pub(crate) stated: Option<Duration>,
    /// The jobs that learn from it, and the speed at which it ran.
    pub(crate) teaches: Option<(Cohort, f32)>,
}
