//! The one trait that every way of scheduling implements.

use crate::{Budget, Outcome, Problem};

/// A way to schedule a batch. The trait is object safe.
pub trait Scheduler: Send + Sync {
    /// A short name, such as `min-min`.
    fn name(&self) -> &str;

    /// Schedules the problem within the budget. A batch that does not fit is an [`Outcome`] too.
    ///
    /// # Errors
    /// If the problem is beyond this scheduler, for example too large for it.
    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal>;
}

/// A scheduler's answer to a problem that it cannot take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    message: String,
}

impl Refusal {
    /// A refusal. The message should name the limit and the remedy.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}
