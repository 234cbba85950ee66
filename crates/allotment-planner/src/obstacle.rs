//! Why a job is left out.

use std::fmt::{self, Debug, Display};
use std::time::Duration;

use allotment_core::Reason;

/// A job that has no place in a [`Plan`](crate::Plan), or that cannot start as things are.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LeftOut<J> {
    /// The job.
    pub job: J,
    /// Why.
    pub reason: Obstacle,
    /// The resource or the tag that the reason speaks of.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub lacking: Option<String>,
    /// The predecessor that the reason speaks of.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub predecessor: Option<J>,
}

impl<J: Debug> Display for LeftOut<J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {:?} is left out", self.job)?;
        self.lacking.iter().try_for_each(|name| write!(f, " for lack of {name:?}"))?;
        self.predecessor.iter().try_for_each(|job| write!(f, " with job {job:?}"))?;
        write!(f, ": {}", self.reason)
    }
}

/// Why a job is left out. It prints with a remedy.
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
    /// Its run time, or the wait for its release or an input, is over a hundred years.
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
    /// A job that it waits for is left out.
    PredecessorLeftOut,
    /// It requires a tag that no machine has.
    MissingTag,
    /// It needs more of a resource than any machine that may run it has.
    #[non_exhaustive]
    NeedsTooMuch {
        /// What it needs.
        need: u64,
        /// The most that it could have.
        most: u64,
    },
    /// Each of its needs is met on some machine, but on none are they all.
    NeedsFitNoMachine,
    /// It would miss its deadline even if only its predecessors ran before it.
    #[non_exhaustive]
    ChainTooLongForDeadline {
        /// It cannot end before this.
        earliest_end: Duration,
    },
    /// By the time that its release and its predecessors let it start, no window has room for it.
    #[non_exhaustive]
    NoWindowLeft {
        /// It cannot start before this.
        ready: Duration,
    },
    /// It has more nodes than there are machines that could run it at the same time.
    #[non_exhaustive]
    TooFewMachines {
        /// Its nodes.
        nodes: usize,
    },
    /// It needs more of a resource than its tenant may hold.
    #[non_exhaustive]
    BeyondLimit {
        /// The tenant's limit.
        limit: u64,
    },
    /// Plans do not place jobs of several nodes. It stays in the queue of `dispatch`.
    SeveralNodes,
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoEligibleMachine => Display::fmt(&Reason::NoEligibleMachine, f),
            Self::NoAvailableMachine => Display::fmt(&Reason::NoAvailableMachine, f),
            Self::PinnedToAbsentMachine => {
                f.write_str("pinned to a machine that was removed; unpin it or add that machine")
            }
            Self::TooLongToPlan => f.write_str("takes or waits over 100 years; correct its times"),
            Self::TooLongForAnyWindow { shortest } => write!(
                f,
                "too long for any window: it needs at least {shortest:?}; split it or widen a window"
            ),
            Self::TooLongForDeadline { earliest_end } => write!(
                f,
                "too long for its deadline: it cannot end before {earliest_end:?}; move the deadline"
            ),
            Self::CrowdedOut => Display::fmt(&Reason::CrowdedOut, f),
            Self::PredecessorLeftOut => {
                f.write_str("a job that it waits for is left out; make room for that one")
            }
            Self::MissingTag => {
                f.write_str("no machine has a tag that it requires; add one that has")
            }
            Self::NeedsTooMuch { need, most } => {
                write!(
                    f,
                    "it needs {need} and can have at most {most}; lower the need or add capacity"
                )
            }
            Self::NeedsFitNoMachine => {
                f.write_str("no one machine meets all its needs; lower one or add a machine")
            }
            Self::ChainTooLongForDeadline { earliest_end } => write!(
                f,
                "after its predecessors it cannot end before {earliest_end:?}; move the deadline"
            ),
            Self::TooFewMachines { nodes } => {
                write!(f, "no {nodes} machines can run it together; add some or lower its nodes")
            }
            Self::BeyondLimit { limit } => {
                write!(f, "its tenant may hold at most {limit}; lower the need or raise the limit")
            }
            Self::SeveralNodes => {
                f.write_str("plans place no job of several nodes; dispatch starts it")
            }
            Self::NoWindowLeft { ready } => {
                write!(f, "it is ready at {ready:?}, and no later window has room; widen a window")
            }
        }
    }
}

impl<J: Clone> LeftOut<J> {
    pub(crate) fn new(job: &J, reason: Obstacle) -> Self {
        Self { job: job.clone(), reason, lacking: None, predecessor: None }
    }
}
