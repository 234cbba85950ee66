//! A batch, and how to run it.

use std::path::Path;
use std::sync::Arc;

use allotment::io::Batch;
use allotment::{CancelFlag, JobId, RunHistory};

use crate::backend::Backend;
use crate::error::Result;
use crate::report::{Report, Update};
use crate::settings::{Request, Reuse, Settings};
use crate::state::State;
use crate::{engine, workload};

/// Runs the jobs of a batch.
///
/// Times without a unit are seconds. Deadlines steer the plan, but a job that will be late still
/// runs.
#[derive(Clone, Debug)]
pub struct Runner {
    batch: Arc<Batch>,
    history: RunHistory,
    settings: Settings,
}

impl Runner {
    /// A runner with no retries and no history.
    ///
    /// # Errors
    /// If a job has no command or one that no program can take, or the batch has a rule that a run
    /// cannot keep.
    pub fn new(batch: &Batch) -> Result<Self> {
        workload::check(batch)?;
        let batch = Arc::new(batch.clone());
        Ok(Self { batch, history: RunHistory::new(), settings: Settings::default() })
    }

    /// Tries a job that fails up to this many times more.
    #[must_use]
    pub fn with_retries(mut self, retries: usize) -> Self {
        self.settings.retries = retries;
        self
    }

    /// Plans and promises with these past runs, and with those that it measures.
    #[must_use]
    pub fn with_history(self, history: RunHistory) -> Self {
        Self { history, ..self }
    }

    /// Sets the chance with which a promise holds. The default is 0.95.
    #[must_use]
    pub fn with_confidence(mut self, confidence: f64) -> Self {
        self.settings.confidence = confidence;
        self
    }

    /// Sets whether the state's last run goes on.
    #[must_use]
    pub fn with_reuse(mut self, reuse: Reuse) -> Self {
        self.settings.reuse = reuse;
        self
    }

    /// Runs these jobs again, with those that depend on them. Any other job runs only if one of
    /// these needs it and it is not done. It usually goes with [`Reuse::resume`].
    #[must_use]
    pub fn with_only(mut self, jobs: impl IntoIterator<Item = JobId>) -> Self {
        let count = self.batch.problem().job_count();
        self.settings.only = jobs.into_iter().filter(|job| job.index() < count).collect();
        self
    }

    /// Sets the program and options that get `-c` and a command that is a string. The default is
    /// `bash -e -o pipefail`.
    #[must_use]
    pub fn with_shell(mut self, shell: Vec<String>) -> Self {
        self.settings.shell = shell;
        self
    }

    /// Sets the ids of the GPUs to hand out. By default they count from 0.
    #[must_use]
    pub fn with_gpus(mut self, ids: impl Into<Option<Vec<String>>>) -> Self {
        self.settings.gpus = ids.into();
        self
    }

    /// Stops the jobs and ends the run when this flag is set.
    #[must_use]
    pub fn with_cancel(self, cancel: CancelFlag) -> Self {
        self.with_requests(move || cancel.is_cancelled().then_some(Request::Stop))
    }

    /// Asks this at least ten times a second whether to stop, detach or pause.
    #[must_use]
    pub fn with_requests(
        mut self,
        ask: impl Fn() -> Option<Request> + Send + Sync + 'static,
    ) -> Self {
        self.settings.requests = Arc::new(ask);
        self
    }

    /// Runs the jobs that the state leaves to do, and blocks until they are over.
    ///
    /// # Errors
    /// If the state is another's, is removed or cannot be written, or the backend breaks. It stops
    /// the jobs first.
    pub fn run(
        &self,
        state: &mut State,
        backend: &mut dyn Backend,
        mut observer: impl FnMut(Update<'_>),
    ) -> Result<Report> {
        state.check_owner(self.settings.reuse.fresh)?;
        engine::run(
            &self.batch,
            &self.settings,
            self.history.clone(),
            state,
            backend,
            &mut observer,
        )
    }

    /// Plans what a run with the state in this folder would do. It runs and writes nothing.
    ///
    /// # Errors
    /// If there is a state, and it is another's or cannot be read.
    pub fn dry_run(&self, folder: &Path) -> Result<Report> {
        self.dry_run_for(folder, None)
    }

    /// As [`dry_run`](Self::dry_run), for the state of the batch in this file.
    ///
    /// # Errors
    /// If there is a state, and it is another's or cannot be read.
    pub fn dry_run_for(&self, folder: &Path, file: Option<&Path>) -> Result<Report> {
        let mut state = State::peek(folder, file)?;
        state.check_owner(self.settings.reuse.fresh)?;
        engine::dry_run(&self.batch, &self.settings, self.history.clone(), &mut state)
    }
}
