//! The one trait that every way of scheduling implements.

use crate::{Budget, Feature, Features, Outcome, Problem};

/// A way to schedule a batch. The trait is object safe.
pub trait Scheduler: Send + Sync {
    /// A short name, such as `min-min`.
    fn name(&self) -> &str;

    /// Schedules the problem within the budget. A batch that does not fit is an [`Outcome`] too.
    ///
    /// # Errors
    /// If the problem is beyond this scheduler, for example too large for it.
    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal>;

    /// Whether it takes this part of the model into account. The default is that it does not.
    /// Nobody asks about the [basic](Features::BASIC) features, which every scheduler must take.
    fn supports(&self, feature: Feature) -> bool {
        let _ = feature;
        false
    }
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

    /// Passes if the scheduler [supports](Scheduler::supports) every feature of the problem.
    ///
    /// # Errors
    /// A refusal that names the features that it does not support.
    pub fn unless_supported(scheduler: &dyn Scheduler, problem: &Problem) -> Result<(), Self> {
        let supported = Feature::ALL.iter().copied().filter(|&feature| scheduler.supports(feature));
        let taken = Features::BASIC.iter().chain(supported).collect();
        let advise = |refusal| Self::new(format!("{refusal}; use the default solver, auto"));
        problem.refuse_beyond(taken, scheduler.name()).map_err(advise)
    }
}
