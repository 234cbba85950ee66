//! A plan, in the caller's ids and times.

mod batch;
mod clock;
mod machines;
mod short_waits;
mod solve;
mod timetable;
mod translate;

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::time::Duration;

use allotment_core::{Conflict, JobId, Labels, Status, StopReason, Ticks};

pub(crate) use batch::Batch;
pub(crate) use timetable::{Terms, Timetable};

use crate::{Assignment, LeftOut};

/// Where and when each job of a [`Planner`](crate::Planner) runs, and why the others do not.
///
/// It is a snapshot that borrows nothing from the planner. It prints as one line for each job.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Plan<J, M> {
    pub(crate) now: Duration,
    pub(crate) status: Status,
    pub(crate) makespan: Duration,
    pub(crate) lower_bound: Option<Duration>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    sum: Option<Duration>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    sum_bound: Option<Duration>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) is_followed: bool,
    pub(crate) stop_reason: StopReason,
    pub(crate) assignments: Vec<Assignment<J, M>>,
    pub(crate) left_out: Vec<LeftOut<J>>,
    pub(crate) conflict: Option<PlanConflict<J>>,
    /// Positions in `assignments`, by job.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) by_job: Vec<usize>,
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

    /// What is known about the plan; optimal means for the planner's objective. A running job that
    /// will be late does not change it.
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

    /// Under the objectives response and tardiness, their value over the planned jobs: each one's
    /// weight times the time by which it ends after it is ready, or after its deadline.
    pub fn sum(&self) -> Option<Duration> {
        self.sum
    }

    /// No plan of all waiting jobs has a lower [`sum`](Self::sum). `None` if no bound is known.
    pub fn sum_bound(&self) -> Option<Duration> {
        self.sum_bound
    }

    /// Whether [`dispatch`](crate::Planner::dispatch) follows all of the plan. It does not where the
    /// queue does better: while jobs keep arriving, and among several tenants, priorities or groups.
    pub fn is_followed(&self) -> bool {
        self.is_followed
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
        if let ([job], true) = (&self.jobs[..], self.until == Some(self.from)) {
            return write!(f, "job {job:?} can no longer meet its deadline");
        }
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
