//! Calls that a planner refuses.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Problem;

/// A call that a [`Planner`](crate::Planner) or [`shard`](crate::shard) refuses. The planner is as
/// it was before the call.
///
/// Ids appear as their `Debug` text, so the error borrows nothing and fits in any error type.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum PlannerError {
    /// No job has this id.
    #[error("there is no job {job}; it was never added, or it finished or was removed")]
    #[non_exhaustive]
    UnknownJob { job: String },
    /// No machine has this id.
    #[error("there is no machine {machine}; it was never added, or it was removed")]
    #[non_exhaustive]
    UnknownMachine { machine: String },
    /// A job has this id already.
    #[error("there is a job {job} already; give each job an id of its own")]
    #[non_exhaustive]
    RepeatedJob { job: String },
    /// A machine has this id already.
    #[error("there is a machine {machine} already; give each machine an id of its own")]
    #[non_exhaustive]
    RepeatedMachine { machine: String },
    /// The call needs a waiting job.
    #[error("job {job} is running on machine {machine}; finish or requeue it first")]
    #[non_exhaustive]
    AlreadyRunning { job: String, machine: String },
    /// The call needs a running job.
    #[error("job {job} is not running; it never started, or it went back to waiting")]
    #[non_exhaustive]
    NotRunning { job: String },
    /// The job is pinned to another machine, or has no run time on this one.
    #[error(
        "job {job} may not run on machine {machine}; it is pinned elsewhere or has no run time there"
    )]
    #[non_exhaustive]
    NotAllowed { job: String, machine: String },
    /// Every slot of the machine runs a job.
    #[error("machine {machine} has no free slot; finish one of its jobs first")]
    #[non_exhaustive]
    MachineFull { machine: String },
    /// An update would take away a slot that runs a job.
    #[error("slot {slot} of machine {machine} runs job {job}; keep the slot until that finishes")]
    #[non_exhaustive]
    SlotInUse { machine: String, slot: usize, job: String },
    /// A machine has no slots.
    #[error("machine {machine} has 0 slots; expected at least 1")]
    #[non_exhaustive]
    NoSlots { machine: String },
    /// A machine's speed is out of range, or not a number.
    #[error("machine {machine} has speed {speed}; expected 0.000001 to 1000000")]
    #[non_exhaustive]
    BadSpeed { machine: String, speed: f64 },
    /// A window closes before it opens.
    #[error("machine {machine} has a window from {from:?} that ends earlier, at {until:?}")]
    #[non_exhaustive]
    BackwardWindow { machine: String, from: Duration, until: Duration },
    /// With this machine, there are more than [`Problem::MAX_LANES`] slots times windows.
    #[error(
        "with machine {machine} the slots times windows of all machines pass the limit of {}",
        Problem::MAX_LANES
    )]
    #[non_exhaustive]
    TooManyLanes { machine: String },
    /// There would be more than [`Problem::MAX_JOBS`] jobs.
    #[error("the limit is {} jobs", Problem::MAX_JOBS)]
    TooManyJobs,
    /// The number of shards is 0, or above [`Problem::MAX_LANES`].
    #[error("cannot split into {count} shards; expected 1 to {}", Problem::MAX_LANES)]
    #[non_exhaustive]
    BadShardCount { count: usize },
}

/// An id as errors carry it.
pub(super) fn name(id: &(impl Debug + ?Sized)) -> String {
    format!("{id:?}")
}

pub(super) fn unknown_job(job: &(impl Debug + ?Sized)) -> PlannerError {
    PlannerError::UnknownJob { job: name(job) }
}

pub(super) fn unknown_machine(machine: &(impl Debug + ?Sized)) -> PlannerError {
    PlannerError::UnknownMachine { machine: name(machine) }
}
