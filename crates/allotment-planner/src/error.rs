//! Calls that a planner refuses.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Problem;

use crate::{JobState, MachineSpec};

/// A call that a [`Planner`](crate::Planner) refuses. The planner is as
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
    /// A report names an attempt that is over.
    #[error("attempt {attempt} of job {job} is not running; ignore this late or repeated report")]
    #[non_exhaustive]
    StaleAttempt { job: String, attempt: u64 },
    /// The job cannot start before its predecessor has finished.
    #[error("job {job} waits for job {predecessor}; finish that first")]
    #[non_exhaustive]
    Blocked { job: String, predecessor: String },
    /// The job cannot be forgotten while another waits for it.
    #[error("job {dependent} waits for job {job}; remove that dependency first, or cancel the job")]
    #[non_exhaustive]
    HasDependents { job: String, dependent: String },
    /// A job was to wait for one that ended without finishing.
    #[error(
        "job {job} cannot wait for job {predecessor}, which ended as {state}; add that again first"
    )]
    #[non_exhaustive]
    PredecessorUnfinished { job: String, predecessor: String, state: JobState },
    /// With this dependency each of these jobs would wait for the next, and the last for the first.
    #[error("the dependencies would form a cycle: {}", describe_cycle(jobs))]
    #[non_exhaustive]
    Cycle { jobs: Vec<String> },
    /// The job is pinned to another machine, or has no run time or a missing tag on this one.
    #[error(
        "job {job} may not run on machine {machine}; it is pinned elsewhere, requires a tag that \
         the machine lacks, or has no run time there"
    )]
    #[non_exhaustive]
    NotAllowed { job: String, machine: String },
    /// Every slot of the machine runs a job.
    #[error("machine {machine} has no free slot; finish one of its jobs first")]
    #[non_exhaustive]
    MachineFull { machine: String },
    /// Too little of a resource is free.
    #[error("job {job} needs more {resource} than is free on machine {machine}")]
    #[non_exhaustive]
    ResourceInUse { job: String, machine: String, resource: String },
    /// A resource would be both shared and a machine's own.
    #[error("{resource} cannot be both shared and a machine's own; rename one of the two")]
    #[non_exhaustive]
    SharedAndOwned { resource: String },
    /// A capacity is above [`Problem::MAX_AMOUNT`].
    #[error("a capacity of {resource} is above {}; use a coarser unit", Problem::MAX_AMOUNT)]
    #[non_exhaustive]
    CapacityOverflow { resource: String },
    /// There would be more than [`Problem::MAX_RESOURCES`] kinds of resource.
    #[error("the limit is {} kinds of resource", Problem::MAX_RESOURCES)]
    TooManyResources,
    /// There would be more than [`Problem::MAX_LINKS`] dependencies.
    #[error("the limit is {} dependencies", Problem::MAX_LINKS)]
    TooManyLinks,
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
    /// A machine has more than [`MachineSpec::MAX_DEVICES`] devices of one kind.
    #[error(
        "machine {machine} has over {} devices {resource}; make that a plain resource",
        MachineSpec::MAX_DEVICES
    )]
    #[non_exhaustive]
    TooManyDevices { machine: String, resource: String },
    /// A set-up holds a slot, so the slots must be counted.
    #[error("machine {machine} has set-up times but no limit on its slots; give it one")]
    #[non_exhaustive]
    SetupsWithoutSlots { machine: String },
    /// A job has no mode, or more than [`Problem::MAX_MODES`].
    #[error("job {job} has {count} modes; expected 1 to {}", Problem::MAX_MODES)]
    #[non_exhaustive]
    BadModeCount { job: String, count: usize },
    /// A job was to start in a mode that it lacks.
    #[error("job {job} has no mode {mode}; modes count from 0")]
    #[non_exhaustive]
    UnknownMode { job: String, mode: usize },
    /// A job is to run on no machine.
    #[error("job {job} has 0 nodes; expected at least 1")]
    #[non_exhaustive]
    NoNodes { job: String },
    /// A job was to start on more or fewer machines than it has nodes.
    #[error("job {job} starts on {nodes} different machines at once; name each of them once")]
    #[non_exhaustive]
    WrongNodes { job: String, nodes: usize },
    /// A fraction of a device is out of range, or not a number.
    #[error("the fraction of {resource} that job {job} needs must be from 0.000001 to 1")]
    #[non_exhaustive]
    BadFraction { job: String, resource: String },
    /// A job was to start on devices that it cannot have.
    #[error(
        "job {job} cannot have those devices {resource} of machine {machine}; name as many as it \
         needs, each with room for it"
    )]
    #[non_exhaustive]
    WrongDevices { job: String, machine: String, resource: String },
    /// A [`Problem`] has a rule that a planner cannot keep.
    #[error("{reason}")]
    #[non_exhaustive]
    Refused { reason: String },
}

fn describe_cycle(jobs: &[String]) -> String {
    const NAMED: usize = 20;
    let mut names = Vec::from_iter(jobs.iter().take(NAMED).map(|job| format!("job {job}")));
    if jobs.len() > NAMED {
        names.push(format!("a chain of {} more", jobs.len() - NAMED));
    }
    names.extend(names.first().cloned());
    names.join(" waits for ")
}

/// An id as errors carry it.
pub(crate) fn name(id: &(impl Debug + ?Sized)) -> String {
    format!("{id:?}")
}

pub(crate) fn unknown_job(job: &(impl Debug + ?Sized)) -> PlannerError {
    PlannerError::UnknownJob { job: name(job) }
}

pub(crate) fn unknown_machine(machine: &(impl Debug + ?Sized)) -> PlannerError {
    PlannerError::UnknownMachine { machine: name(machine) }
}
