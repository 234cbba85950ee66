//! The state and the backend, kept in step.

use std::collections::BTreeSet;
use std::time::Duration;

use allotment::io::Batch;
use allotment::{JobId, MachineId, ModeId, RunHistory};

use super::gpus::Gpus;
use crate::backend::{Backend, Event, Queue};
use crate::digest::Digest;
use crate::error::Result;
use crate::files::Files;
use crate::report::Update;
use crate::settings::Settings;
use crate::state::{AttemptEntry, JobEntry, Record, State};
use crate::time::seconds;
use crate::workload::duration;

/// The longest wait between two looks at the caller's requests.
pub(super) const TICK: Duration = Duration::from_millis(100);

/// The jobs of the state are in the order of the batch, and those that it no longer has come last.
pub(super) struct Session<'a> {
    pub(super) batch: &'a Batch,
    pub(super) settings: &'a Settings,
    pub(super) history: RunHistory,
    pub(super) state: &'a mut State,
    pub(super) backend: &'a mut dyn Backend,
    pub(super) observer: &'a mut dyn FnMut(Update<'_>),
    pub(super) files: Files<'a>,
    pub(super) queue: Option<Queue>,
    pub(super) gpus: Option<Gpus>,
    pub(super) unavailable: BTreeSet<MachineId>,
    /// Events that are still to be taken in.
    pub(super) events: Vec<Event>,
    pub(super) done: usize,
    pub(super) given_up: usize,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        settings: &'a Settings,
        history: RunHistory,
        state: &'a mut State,
        backend: &'a mut dyn Backend,
        observer: &'a mut dyn FnMut(Update<'_>),
    ) -> Result<Self> {
        let (files, queue) = (Files::new(batch, state.folder(), state.file())?, backend.queue());
        let gpus = match queue.is_some() || state.is_read_only() {
            true => None,
            false => Gpus::share_out(batch, settings.gpus.as_deref())?,
        };
        let (unavailable, events, done, given_up) = Default::default();
        Ok(Self {
            batch,
            settings,
            history,
            state,
            backend,
            observer,
            files,
            queue,
            gpus,
            unavailable,
            events,
            done,
            given_up,
        })
    }

    /// The batch's time.
    pub(super) fn now(&self) -> Duration {
        self.time(self.backend.now())
    }

    /// The batch's time at so many seconds since 1970.
    pub(super) fn time(&self, unix: f64) -> Duration {
        seconds(unix - self.state.replay.run.origin)
    }

    /// How many attempts the backend takes at once, if it takes them before they are ready.
    pub(super) fn ahead(&self) -> Option<usize> {
        self.queue.as_ref()?.ahead
    }

    pub(super) fn entry(&self, job: JobId) -> &JobEntry {
        &self.state.replay.jobs[job.index()]
    }

    /// The job at this position of the state, unless the batch no longer has it.
    pub(super) fn job_at(&self, at: usize) -> Option<JobId> {
        (at < self.batch.problem().job_count()).then(|| JobId::new(at))
    }

    /// The positions of the jobs that have an open attempt, in the order in which those were made.
    pub(super) fn open(&self) -> Vec<usize> {
        let replay = &self.state.replay;
        let mut open = Vec::from_iter(replay.open.values().copied());
        open.sort_by_key(|&at| replay.jobs[at].last().map(|it| it.number));
        open
    }

    pub(super) fn is_over(&self) -> bool {
        self.done + self.given_up == self.batch.problem().job_count()
            && self.state.replay.open.is_empty()
    }

    /// Whether no job, no time and no machine is left to wait for.
    pub(super) fn is_stuck(&self, next_call: Option<Duration>) -> bool {
        self.state.replay.open.is_empty() && next_call.is_none() && self.unavailable.is_empty()
    }

    /// Whether an attempt's failure uses up one of the present retries.
    pub(super) fn counts(&self, attempt: &AttemptEntry) -> bool {
        attempt.number > self.state.replay.run.excused
    }

    /// Stands for the last attempts of the job's predecessors.
    pub(super) fn after_digest(&self, job: JobId) -> u64 {
        let links = self.batch.problem().predecessors(job).iter();
        let numbers = links.map(|it| self.entry(it.job).last().map_or(0, |it| it.number));
        Digest::of(BTreeSet::from_iter(numbers).iter().map(|it| it.to_le_bytes()))
    }

    pub(super) fn is_ready(&self, job: JobId) -> bool {
        self.batch.problem().predecessors(job).iter().all(|it| self.entry(it.job).is_done())
    }

    /// How long the job should take, by the history or the file; `None` if neither tells.
    pub(super) fn expected(
        &self,
        job: JobId,
        mode: ModeId,
        machine: MachineId,
    ) -> Option<Duration> {
        let (batch, problem) = (self.batch, self.batch.problem());
        if problem.has_modes(job) {
            return Some(duration(batch, problem.mode(job, mode)?.duration(machine)?));
        }
        let has_run =
            || self.history.estimator().knows_kind(batch.kind(job).unwrap_or(batch.job_name(job)));
        (!batch.is_estimated(job) || has_run())
            .then(|| self.history.expected(batch, job, machine))?
    }

    /// What the history calls this run.
    pub(super) fn run_id(&self) -> String {
        format!("{:x}", seconds(self.state.replay.run.began).as_micros())
    }

    /// Begins to stop the open attempt of the job at this position, even if nothing can be recorded.
    pub(super) fn stop(&mut self, at: usize) -> Result<()> {
        let Some(attempt) = self.state.replay.jobs[at].open() else { return Ok(()) };
        let (id, time) = (attempt.start.id.clone(), self.backend.now());
        let recorded = self.state.record(Record::Stop { id: id.clone(), time });
        self.backend.stop(&id);
        recorded
    }
}
