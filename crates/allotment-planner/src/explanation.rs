//! Why a job waits, and when it should start.

use std::fmt::{self, Debug, Display};
use std::time::Duration;

use crate::LeftOut;

/// What [`Planner::explain`](crate::Planner::explain) says of a job. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation<J> {
    /// What it waits for first.
    pub reason: WaitReason<J>,
    /// When it should start if no other job comes, or when it started. `None` if it is not
    /// expected to.
    pub expected_start: Option<Duration>,
    /// About how many ready jobs go before it on its machines.
    pub jobs_ahead: usize,
}

/// What a job waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum WaitReason<J> {
    /// Nothing: it runs.
    Running,
    /// This predecessor, which is expected to be the last to finish.
    Predecessor(J),
    /// Its release, a lag, a transfer, or the delay of a retry.
    Release,
    /// It cannot start as things are.
    LeftOut(LeftOut<J>),
    /// Its tenant is at its limit of this resource, or of running jobs if that is `None`.
    TenantLimit(Option<String>),
    /// A window that is long enough for it.
    Window,
    /// This resource, which is in use.
    Resource(String),
    /// A slot.
    Slot,
    /// Room on more machines at once.
    #[non_exhaustive]
    Nodes {
        /// How many it needs.
        needed: usize,
        /// How many have room for it.
        free: usize,
    },
    /// There is room. It is kept for a job ahead, or another machine is worth the wait, or the
    /// next `dispatch` starts the job.
    Turn,
}

impl<J: Debug> Display for Explanation<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            WaitReason::Running => return f.write_str("runs"),
            WaitReason::LeftOut(left_out) => return write!(f, "{left_out}"),
            WaitReason::Predecessor(job) => write!(f, "waits for job {job:?}"),
            WaitReason::Release => f.write_str("waits for its release or an input"),
            WaitReason::TenantLimit(Some(name)) => {
                write!(f, "waits at its tenant's limit of {name:?}")
            }
            WaitReason::TenantLimit(None) => {
                f.write_str("waits at its tenant's limit of running jobs")
            }
            WaitReason::Window => f.write_str("waits for a window"),
            WaitReason::Resource(name) => write!(f, "waits for {name:?}"),
            WaitReason::Slot => f.write_str("waits for a slot"),
            WaitReason::Nodes { needed, free } => {
                write!(f, "waits for {needed} machines, with room on {free}")
            }
            WaitReason::Turn => f.write_str("waits for its turn"),
        }?;
        match self.jobs_ahead {
            0 => {}
            1 => f.write_str(", behind 1 job")?,
            count => write!(f, ", behind {count} jobs")?,
        }
        self.expected_start.map_or(Ok(()), |start| write!(f, "; should start at {start:.0?}"))
    }
}
