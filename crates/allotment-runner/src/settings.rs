//! What the caller chooses about a run.

use std::fmt;
use std::sync::Arc;

use allotment::JobId;

/// Which run a command line is about: the last one of its state, or a new one.
///
/// By default an unfinished run goes on, and a finished one is followed by a new one. A new run
/// skips only the jobs that have outputs and are up to date.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reuse {
    /// The run's name. The run of that name goes on even if it has finished, and any other is
    /// followed by a new one.
    pub label: Option<String>,
    /// Whether a finished run goes on, so that its done jobs stay done.
    pub resume: bool,
    /// Whether to begin anew and run every job.
    pub fresh: bool,
}

/// What the caller may ask of a run that goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// End the jobs, and then the run.
    Stop,
    /// End the run, and leave its jobs for the next to adopt.
    Detach,
    /// Pause the jobs for as long as the observer takes over [`Update::Paused`](crate::Update).
    Pause,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) reuse: Reuse,
    pub(crate) only: Vec<JobId>,
    pub(crate) retries: usize,
    /// The program and its options, without `-c`.
    pub(crate) shell: Vec<String>,
    /// The ids of the GPUs that may be handed out; `None` to number them from 0.
    pub(crate) gpus: Option<Vec<String>>,
    pub(crate) confidence: f64,
    pub(crate) requests: Arc<dyn Fn() -> Option<Request> + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            reuse: Reuse::default(),
            only: Vec::new(),
            retries: 0,
            shell: ["bash", "-e", "-o", "pipefail"].map(str::to_owned).into(),
            gpus: None,
            confidence: 0.95,
            requests: Arc::new(|| None),
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("reuse", &self.reuse).finish_non_exhaustive()
    }
}
