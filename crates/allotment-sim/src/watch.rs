//! Following a comparison while it runs.

use std::{fmt, io};

use allotment_core::CancelFlag;

use crate::Event;

/// How far a comparison has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The policy that is running.
    pub policy: &'a str,
    /// Its replication, from 0.
    pub replication: u32,
    /// The jobs dealt with so far, over all policies and replications.
    pub done: u64,
    /// What `done` reaches at the end.
    pub total: u64,
}

type OnProgress<'a> = Box<dyn FnMut(Progress<'_>) + 'a>;
type OnEvent<'a> = Box<dyn FnMut(&Event<'_>) -> io::Result<()> + 'a>;

/// Callbacks and a cancel flag for [`Simulation::compare_watched`](crate::Simulation::compare_watched).
/// Watching changes no result.
#[derive(Default)]
pub struct Watch<'a> {
    pub(crate) progress: Option<OnProgress<'a>>,
    pub(crate) events: Option<OnEvent<'a>>,
    pub(crate) cancel: CancelFlag,
}

impl<'a> Watch<'a> {
    /// Watches nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `callback` every thousand or so steps, and at the end of each run.
    #[must_use]
    pub fn on_progress(self, callback: impl FnMut(Progress<'_>) + 'a) -> Self {
        Self { progress: Some(Box::new(callback)), ..self }
    }

    /// Calls `callback` with every event, in order. An error ends the comparison.
    #[must_use]
    pub fn on_event(self, callback: impl FnMut(&Event<'_>) -> io::Result<()> + 'a) -> Self {
        Self { events: Some(Box::new(callback)), ..self }
    }

    /// Ends the comparison with [`SimError::Cancelled`](crate::SimError::Cancelled) once this flag
    /// is set.
    #[must_use]
    pub fn with_cancel(self, flag: CancelFlag) -> Self {
        Self { cancel: flag, ..self }
    }
}

impl fmt::Debug for Watch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").field("cancel", &self.cancel).finish_non_exhaustive()
    }
}
