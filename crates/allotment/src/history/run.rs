//! The promise for a run that is about to begin, or under way.

use std::time::Duration;

use super::{RunHistory, kind_of, seconds_per_tick};
use crate::io::Batch;
use crate::risk::{Backlog, JobProfile, Pending, RiskError, RiskModel, UncertainJob};
use crate::{JobId, Labels, MachineId, ModeId};

/// The jobs of a run that have not ended. Times count from when the run began.
#[derive(Clone, Debug)]
#[must_use]
pub struct RunSnapshot {
    run: String,
    now: Duration,
    has_queue: bool,
    jobs: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    job: JobId,
    machine: Option<MachineId>,
    mode: ModeId,
    since: Option<Duration>,
}

impl RunSnapshot {
    /// The run of this [name](crate::io::PastRun::with_run), with no job left.
    pub fn new(run: &str, now: Duration) -> Self {
        Self { run: run.to_owned(), now, has_queue: false, jobs: Vec::new() }
    }

    /// Says whether its jobs wait in a cluster's queue, as they did in the history.
    pub fn with_queue(self, has_queue: bool) -> Self {
        Self { has_queue, ..self }
    }

    /// Adds a job that runs.
    pub fn running(&mut self, job: JobId, machine: MachineId, since: Duration) -> &mut Self {
        let (machine, since) = (Some(machine), Some(since));
        self.jobs.push(Entry { job, machine, mode: ModeId::default(), since });
        self
    }

    /// Adds the plan's next job, with its machine in the plan.
    pub fn waiting(&mut self, job: JobId, machine: Option<MachineId>) -> &mut Self {
        self.jobs.push(Entry { job, machine, mode: ModeId::default(), since: None });
        self
    }

    /// Sets the mode of the job that was added last.
    pub fn in_mode(&mut self, mode: ModeId) {
        self.jobs.last_mut().into_iter().for_each(|entry| entry.mode = mode);
    }
}

/// Why nothing can be promised about a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NoPromise {
    /// Nothing says how this job's run time varies.
    #[error("{0} has not run before")]
    NeverRan(String),
    /// The past runs of this kind were of another command.
    #[error("the command of {0:?} has changed since it last ran")]
    ChangedCommand(String),
    /// The history has no waits.
    #[error("no wait in the cluster's queue has been measured")]
    UnknownQueue,
    /// Too many samples never end.
    #[error("too often a job finds no machine that is open long enough")]
    NeverEnds,
    /// A setting is out of range, or the snapshot is of another batch.
    #[error(transparent)]
    BadInput(#[from] RiskError),
}

impl RunHistory {
    /// The time, from the run's beginning, by which it ends with this chance if no job fails. Jobs
    /// start [as room comes free](RiskModel::promise_backlog). What has been learned of this run
    /// shows whether it is a slow one.
    ///
    /// # Errors
    /// If a promise would be made of guesses.
    pub fn promise_run(
        &self,
        batch: &Batch,
        snapshot: &RunSnapshot,
        confidence: f64,
    ) -> Result<Duration, NoPromise> {
        self.refuse_guesses(batch, snapshot)?;
        let (problem, tick) = (batch.problem(), seconds_per_tick(batch));
        let ticks = |time: Duration| time.as_secs_f64() / tick;
        let jobs = Vec::from_iter(snapshot.jobs.iter().map(|entry| {
            let pending = match entry.machine.zip(entry.since) {
                Some((machine, since)) => Pending::running(entry.job, machine, ticks(since)),
                None => Pending::waiting(entry.job, entry.machine),
            };
            pending.in_mode(entry.mode)
        }));
        // The batch may have been read when the history knew less.
        let mean = |job, machine| {
            let estimate = batch.is_estimated(job).then(|| self.estimate_on(batch, job, machine));
            Some(estimate??.mean / tick)
        };
        let backlog = Backlog::new(ticks(snapshot.now), &jobs).with_means(&mean);
        let run = self.runs.get(&snapshot.run).map_or(self.runs.len() as u64, |&number| number);
        let kinds = || problem.job_ids().map(|job| JobProfile::new(kind_of(batch, job)));
        let queue = snapshot.has_queue.then(|| {
            let waits =
                kinds().map(|kind| self.waits.estimate(kind).map_or(0.0, |it| it.mean / tick));
            let model =
                RiskModel::from_history_during(&self.waits, kinds().map(UncertainJob::new), run);
            (model, Vec::from_iter(waits))
        });
        let backlog =
            queue.as_ref().map_or(backlog, |(model, waits)| backlog.with_queue(model, waits));
        let model =
            RiskModel::from_history_during(&self.run_times, self.uncertain_jobs(batch), run);
        let end = model.with_confidence(confidence).promise_backlog(problem, &backlog)?;
        end.and_then(|end| Duration::try_from_secs_f64(end * tick).ok()).ok_or(NoPromise::NeverEnds)
    }

    fn refuse_guesses(&self, batch: &Batch, snapshot: &RunSnapshot) -> Result<(), NoPromise> {
        let (problem, changed) = (batch.problem(), self.changed_kinds(batch));
        // In a file with cvs, a job without one is meant to be exact.
        let has_cvs = problem.job_ids().any(|job| batch.given_cv(job).is_some());
        for &Entry { job, .. } in
            snapshot.jobs.iter().filter(|it| it.job.index() < problem.job_count())
        {
            let kind = kind_of(batch, job);
            if has_cvs && !batch.is_estimated(job) {
                continue;
            } else if !self.run_times.knows_kind(kind) {
                return Err(NoPromise::NeverRan(batch.job(job).to_string()));
            } else if changed.contains(kind) {
                return Err(NoPromise::ChangedCommand(kind.to_owned()));
            }
        }
        let is_unmeasured = snapshot.has_queue && self.waits.kinds().len() == 0;
        if is_unmeasured { Err(NoPromise::UnknownQueue) } else { Ok(()) }
    }
}
