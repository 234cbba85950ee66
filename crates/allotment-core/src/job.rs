//! A job, as it is handed to the builder.

use crate::{MachineId, Ticks};

#[derive(Clone, Debug)]
pub(crate) enum Demand {
    Duration(Ticks),
    Work(u64),
    Row(Vec<Option<Ticks>>),
    Only(Vec<(MachineId, Ticks)>),
}

/// A piece of work that runs on one slot without interruption. It has no deadline and weight 1
/// unless you set them. For durations from a closure see
/// [`ProblemBuilder::add_job_with`](crate::ProblemBuilder::add_job_with).
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) demand: Demand,
    pub(crate) deadline: Option<Ticks>,
    pub(crate) weight: u64,
}

impl Job {
    fn new(demand: Demand) -> Self {
        Self { demand, deadline: None, weight: 1 }
    }

    /// Takes this long on every machine, whatever its speed.
    pub fn with_duration(duration: Ticks) -> Self {
        Self::new(Demand::Duration(duration))
    }

    /// Takes `work / speed`, rounded up, on every machine.
    pub fn with_work(work: u64) -> Self {
        Self::new(Demand::Work(work))
    }

    /// Has one duration for each machine, in order; `None` where it may not run.
    pub fn with_durations<D: Into<Option<Ticks>>>(row: impl IntoIterator<Item = D>) -> Self {
        Self::new(Demand::Row(row.into_iter().map(Into::into).collect()))
    }

    /// May run only on these machines, with these durations.
    pub fn only_on(options: impl IntoIterator<Item = (MachineId, Ticks)>) -> Self {
        Self::new(Demand::Only(options.into_iter().collect()))
    }

    /// Sets the time by which it must end.
    #[must_use]
    pub fn with_deadline(self, deadline: impl Into<Option<Ticks>>) -> Self {
        Self { deadline: deadline.into(), ..self }
    }

    /// Sets what finishing it on time is worth when not every job fits. A job of weight 0 is
    /// placed when that costs no other job's weight.
    #[must_use]
    pub fn with_weight(self, weight: u64) -> Self {
        Self { weight, ..self }
    }
}
