//! A plan, in the caller's ids and times.

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::time::Duration;

use allotment_core::{Conflict, JobId, Labels, Reason, Status, StopReason, Ticks};

use super::job::Seat;

/// Where and when each job of a [`Planner`](crate::Planner) runs, and why the others do not.
///
/// It is a snapshot that borrows nothing from the planner. It prints as one line for each job.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Plan<J, M> {
    pub(super) now: Duration,
    pub(super) status: Status,
    pub(super) makespan: Duration,
    pub(super) lower_bound: Option<Duration>,
    pub(super) stop_reason: StopReason,
    pub(super) assignments: Vec<Assignment<J, M>>,
    pub(super) left_out: Vec<LeftOut<J>>,
    pub(super) conflict: Option<PlanConflict<J>>,
    /// Positions in `assignments`, by job.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) by_job: Vec<usize>,
}

impl<J, M> Plan<J, M> {
    /// The running and the planned jobs, by machine, then start.
    pub fn assignments(&self) -> &[Assignment<J, M>] {
        &self.assignments
    }

    /// Where and when this job runs; `None` if it is left out or unknown.
    pub fn assignment<Q: Ord + ?Sized>(&self, job: &Q) -> Option<&Assignment<J, M>>
    where
        J: Borrow<Q>,
    {
        let found = self.by_job.binary_search_by_key(&job, |&at| self.assignments[at].job.borrow());
        found.ok().map(|at| &self.assignments[self.by_job[at]])
    }

    /// The jobs of this machine, by start.
    pub fn on_machine<Q: Ord + ?Sized>(&self, machine: &Q) -> &[Assignment<J, M>]
    where
        M: Borrow<Q>,
    {
        let first = self.assignments.partition_point(|entry| entry.machine.borrow() < machine);
        let end = self.assignments.partition_point(|entry| entry.machine.borrow() <= machine);
        &self.assignments[first..end]
    }

    /// The jobs that have no place, by id. They stay in the planner until you remove them.
    pub fn left_out(&self) -> &[LeftOut<J>] {
        &self.left_out
    }

    /// Jobs that are proved not to fit together, when the status is infeasible.
    pub fn conflict(&self) -> Option<&PlanConflict<J>> {
        self.conflict.as_ref()
    }

    /// What is known about the plan. A running job that will be late does not change it.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The time for which the plan was made.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// How long after [`now`](Self::now) the last job ends.
    pub fn makespan(&self) -> Duration {
        self.makespan
    }

    /// No plan with every waiting job on time has a shorter makespan. `None` if this plan has one
    /// late or left out.
    pub fn lower_bound(&self) -> Option<Duration> {
        self.lower_bound
    }

    /// What ended the search.
    pub fn stop_reason(&self) -> StopReason {
        self.stop_reason
    }
}

impl<J: Debug, M: Debug> Display for Plan<J, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} plan, makespan {:?}", self.status, self.makespan)?;
        self.assignments.iter().try_for_each(|assignment| write!(f, "\n{assignment}"))?;
        self.left_out.iter().try_for_each(|left_out| write!(f, "\n{left_out}"))?;
        self.conflict.iter().try_for_each(|conflict| write!(f, "\n{conflict}"))
    }
}

/// A job's place in a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Assignment<J, M> {
    /// The job.
    pub job: J,
    /// Its machine.
    pub machine: M,
    /// The slot of that machine, from 0.
    pub slot: usize,
    /// When it starts, or started.
    pub start: Duration,
    /// When it is expected to end.
    pub end: Duration,
    /// Whether it has started.
    pub running: bool,
    /// Whether it is expected to miss its deadline.
    pub late: bool,
}

impl<J, M: Clone> Assignment<J, M> {
    pub(super) fn of_running(job: J, seat: &Seat<M>, end: Duration, deadline: Duration) -> Self {
        let Seat { machine, slot, time: start } = seat.clone();
        Self { job, machine, slot, start, end, running: true, late: end > deadline }
    }
}

impl<J: Debug, M: Debug> Display for Assignment<J, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { job, machine, start, end, .. } = self;
        let running = if self.running { ", running" } else { "" };
        let late = if self.late { ", late" } else { "" };
        write!(f, "job {job:?} on machine {machine:?} from {start:?} to {end:?}{running}{late}")
    }
}

/// A job that has no place in a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LeftOut<J> {
    /// The job.
    pub job: J,
    /// Why.
    pub reason: Obstacle,
}

impl<J: Debug> Display for LeftOut<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {:?} is left out: {}", self.job, self.reason)
    }
}

/// Why a [`Plan`] leaves a job out. It prints with a remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Obstacle {
    /// It may run on no machine.
    NoEligibleMachine,
    /// The machines that may run it have no window left.
    NoAvailableMachine,
    /// It is pinned to a machine that was removed.
    PinnedToAbsentMachine,
    /// Its run time is over a hundred years.
    TooLongToPlan,
    /// It is longer than what remains of every window of the machines that may run it.
    #[non_exhaustive]
    TooLongForAnyWindow {
        /// Its shortest run time.
        shortest: Duration,
    },
    /// It would miss its deadline even if no other job waited.
    #[non_exhaustive]
    TooLongForDeadline {
        /// The earliest that it could end.
        earliest_end: Duration,
    },
    /// It fits alone, but other jobs took the room.
    CrowdedOut,
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEligibleMachine => Display::fmt(&Reason::NoEligibleMachine, f),
            Self::NoAvailableMachine => Display::fmt(&Reason::NoAvailableMachine, f),
            Self::PinnedToAbsentMachine => {
                f.write_str("pinned to a machine that was removed; unpin it or add that machine")
            }
            Self::TooLongToPlan => f.write_str("takes over 100 years; correct its run time"),
            Self::TooLongForAnyWindow { shortest } => write!(
                f,
                "too long for any window: it needs at least {shortest:?}; split it or widen a window"
            ),
            Self::TooLongForDeadline { earliest_end } => write!(
                f,
                "too long for its deadline: it cannot end before {earliest_end:?}; move the deadline"
            ),
            Self::CrowdedOut => Display::fmt(&Reason::CrowdedOut, f),
        }
    }
}

/// Waiting jobs that cannot all be on time, and the span that they compete for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct PlanConflict<J> {
    /// The jobs, by id. A smaller set may conflict too.
    pub jobs: Vec<J>,
    /// The start of the span.
    pub from: Duration,
    /// Its end; `None` if it has none.
    pub until: Option<Duration>,
}

impl<J: Debug> Display for PlanConflict<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let jobs = (0..self.jobs.len()).map(JobId::new).collect();
        f.write_str(&Conflict::new(jobs, 0, self.until.map(|_| 1)).describe(&ConflictLabels(self)))
    }
}

/// Lends a conflict's ids to the model's wording. Time 0 is its start and time 1 its end.
struct ConflictLabels<'a, J>(&'a PlanConflict<J>);

impl<J: Debug> Labels for ConflictLabels<'_, J> {
    fn job(&self, job: JobId) -> String {
        format!("job {:?}", self.0.jobs[job.index()])
    }

    fn time(&self, ticks: Ticks) -> String {
        format!("{:?}", self.0.until.filter(|_| ticks > 0).unwrap_or(self.0.from))
    }
}
