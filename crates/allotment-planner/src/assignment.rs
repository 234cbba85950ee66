//! Where and when a job runs.

use std::fmt::{self, Debug, Display};
use std::time::Duration;

use crate::Node;
use crate::jobs::JobEntry;

/// A job's place in a [`Plan`](crate::Plan), or one of its starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Assignment<J, M> {
    /// The job.
    pub job: J,
    /// Its machine; the first, if it has several nodes.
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
    /// The number of this attempt, for [`Planner::finish_attempt`](crate::Planner::finish_attempt)
    /// and its like. A planner counts the attempts of all its jobs from 1, so no two share a
    /// number. It is 0 if the job has not started.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub attempt: u64,
    /// Which of its [modes](crate::JobSpec::from_modes) it runs in, from 0.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub mode: usize,
    /// The time that its slot needs to change [family](crate::JobSpec::with_family). A job that has
    /// started spends it between its start and its end. For a planned job it lies before the start.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default"))]
    pub setup: Duration,
    /// Each of its machines, with its devices there. An ordinary job has one.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "says_nothing_new"))]
    pub nodes: Vec<Node<M>>,
}

#[cfg(feature = "serde")]
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(feature = "serde")]
fn says_nothing_new<M>(nodes: &[Node<M>]) -> bool {
    matches!(nodes, [only] if only.devices.is_empty())
}

impl<J: Clone, M: Clone> Assignment<J, M> {
    /// `None` unless the job runs.
    pub(crate) fn of_running(job: &J, entry: &JobEntry<J, M>) -> Option<Self> {
        let attempt = entry.attempt()?;
        Some(Self {
            job: job.clone(),
            machine: attempt.nodes[0].machine.clone(),
            slot: attempt.nodes[0].slot,
            start: attempt.start,
            end: attempt.end,
            running: true,
            late: attempt.end > entry.request.deadline,
            attempt: attempt.number,
            mode: attempt.mode,
            setup: attempt.setup,
            nodes: attempt.nodes.clone(),
        })
    }
}

impl<J: Debug, M: Debug> Display for Assignment<J, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { job, machine, start, end, .. } = self;
        let running = if self.running { ", running" } else { "" };
        let late = if self.late { ", late" } else { "" };
        write!(f, "job {job:?} on machine {machine:?}")?;
        self.nodes.iter().skip(1).try_for_each(|node| write!(f, ", {:?}", node.machine))?;
        write!(f, " from {start:?} to {end:?}{running}{late}")
    }
}
