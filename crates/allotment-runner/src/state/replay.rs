//! What the records of a journal add up to.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::record::{Record, Start};
use crate::exit::{End, Exit};
use crate::report::{JobState, Promise};
use crate::settings::Reuse;

/// The logs of so many runs are kept.
const LOGGED_RUNS: usize = 5;
/// When a run goes on with new retries, a job's older attempts are only counted.
const REMEMBERED_ATTEMPTS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AttemptEntry {
    /// Its place among all attempts of the state, from 1.
    pub(crate) number: u64,
    pub(crate) start: Start,
    /// When it left the queue.
    pub(crate) dequeued: Option<f64>,
    /// When it was told to stop.
    pub(crate) stopped: Option<f64>,
    pub(crate) end: Option<End>,
    pub(crate) files: u64,
    pub(crate) wait: f64,
    /// How many attempts had started when it ended.
    pub(crate) ended_after: u64,
}

impl AttemptEntry {
    pub(crate) fn exit(&self) -> Option<&Exit> {
        self.end.as_ref().map(|end| &end.exit)
    }

    pub(crate) fn is_success(&self) -> bool {
        self.exit() == Some(&Exit::SUCCESS)
    }

    /// When its command started; `None` while it is queued.
    pub(crate) fn started(&self) -> Option<f64> {
        match &self.end {
            Some(end) => Some(end.start.or(self.dequeued).unwrap_or(self.start.time).min(end.end)),
            None => self.dequeued.or((!self.start.queued).then_some(self.start.time)),
        }
    }

    /// An attempt that was told to stop may exit with 0 unfinished.
    pub(crate) fn was_cut(&self, end: &End) -> bool {
        self.stopped.is_some_and(|stopped| stopped <= end.end) && end.exit != Exit::NotStarted
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobEntry {
    /// Since it was last done, or out of date. Only the last can be open.
    pub(crate) attempts: Vec<AttemptEntry>,
    /// How many came before these.
    pub(crate) forgotten: usize,
    pub(crate) deadline: Option<f64>,
    /// Why it will not be done.
    pub(crate) given_up: Option<(JobState, String)>,
}

impl JobEntry {
    pub(crate) fn last(&self) -> Option<&AttemptEntry> {
        self.attempts.last()
    }

    pub(crate) fn open(&self) -> Option<&AttemptEntry> {
        self.last().filter(|last| last.end.is_none())
    }

    pub(crate) fn is_done(&self) -> bool {
        self.last().is_some_and(AttemptEntry::is_success)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.is_done() || self.given_up.is_some()
    }
}

/// Times are seconds since 1970.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) label: Option<String>,
    pub(crate) backend: String,
    pub(crate) began: f64,
    /// Time 0 of releases, deadlines and windows. It moves when a finished run is resumed.
    pub(crate) origin: f64,
    /// When the program was last started on it.
    pub(crate) resumed: f64,
    pub(crate) is_unfinished: bool,
    /// Attempts up to this number have used up no retry.
    pub(crate) excused: u64,
    pub(crate) planned_end: Option<f64>,
    pub(crate) promise: Option<Promise>,
}

impl Run {
    pub(crate) fn exists(&self) -> bool {
        !self.backend.is_empty()
    }

    pub(crate) fn goes_on(&self, reuse: &Reuse) -> bool {
        let is_wanted = match &reuse.label {
            Some(_) => reuse.label == self.label,
            None => reuse.resume || self.is_unfinished,
        };
        self.exists() && is_wanted && !reuse.fresh
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Replay {
    pub(crate) run: Run,
    pub(crate) jobs: IndexMap<String, JobEntry>,
    /// How many attempts have started.
    pub(crate) started: u64,
    /// How many had when each of the last runs began.
    earlier_runs: Vec<u64>,
    /// The attempts that have not ended, by id: the positions of their jobs.
    #[serde(skip)]
    pub(crate) open: HashMap<String, usize>,
}

impl Replay {
    /// To be called when the jobs have moved.
    pub(crate) fn index(&mut self) {
        let jobs = self.jobs.values().enumerate();
        self.open = jobs.filter_map(|(at, job)| Some((job.open()?.start.id.clone(), at))).collect();
    }

    /// Marks that the program was started, to go on with the last run or for a new one.
    pub(crate) fn begin(&mut self, time: f64, backend: &str, goes_on: bool, after_kill: bool) {
        let run = &mut self.run;
        if !goes_on {
            (run.began, run.label) = (time, None);
            self.earlier_runs.push(self.started);
            self.earlier_runs.dedup();
            self.earlier_runs.drain(..self.earlier_runs.len().saturating_sub(LOGGED_RUNS));
        }
        if !goes_on || !run.is_unfinished {
            run.origin = time;
        }
        if !goes_on || !after_kill {
            run.excused = self.started;
            for job in self.jobs.values_mut() {
                let old = job.attempts.len().saturating_sub(REMEMBERED_ATTEMPTS);
                job.forgotten += job.attempts.drain(..old).count();
            }
        }
        (run.backend, run.resumed, run.is_unfinished) = (backend.to_owned(), time, true);
        (run.planned_end, run.promise) = (None, None);
    }

    /// The logs of attempts up to this number are of runs too old to keep.
    pub(super) fn last_old_attempt(&self) -> u64 {
        self.earlier_runs.first().copied().unwrap_or(0)
    }

    pub(crate) fn apply(&mut self, record: Record) {
        match record {
            Record::Begin { time, backend, after_kill, fresh } => {
                if fresh {
                    self.jobs.retain(|_, job| job.open().is_some());
                    let survivors = self.jobs.values_mut().flat_map(|job| &mut job.attempts);
                    // No command has this digest, so they count for nothing.
                    survivors.for_each(|attempt| attempt.start.command = 0);
                    self.index();
                }
                self.begin(time, &backend, self.run.exists() && !fresh, after_kill);
            }
            Record::Start(start) => self.start(start),
            Record::Move { id, machine, time } => {
                if let Some(attempt) = self.open_attempt(&id) {
                    (attempt.start.machine, attempt.dequeued) =
                        (machine, attempt.dequeued.or(time));
                }
            }
            Record::Stop { id, time } => {
                if let Some(attempt) = self.open_attempt(&id) {
                    attempt.stopped.get_or_insert(time);
                }
            }
            Record::End { id, mut end, files, wait } => {
                let Some(at) = self.open.remove(&id) else { return };
                let attempts = &mut self.jobs[at].attempts;
                let Some(last) = attempts.pop().filter(|_| end.exit != Exit::NotStarted) else {
                    return;
                };
                if last.was_cut(&end) {
                    end.exit = Exit::Stopped;
                }
                let (end, ended_after) = (Some(end), self.started);
                attempts.push(AttemptEntry { end, files, wait, ended_after, ..last });
            }
            Record::GiveUp { job, state, reason } => {
                self.jobs.entry(job).or_default().given_up = Some((state, reason));
            }
            Record::Plan { end } => self.run.planned_end = Some(end),
            Record::Promise(promise) => self.run.promise = promise,
            Record::Finish => self.run.is_unfinished = false,
        }
    }

    fn start(&mut self, start: Start) {
        let entry = self.jobs.entry(start.job.clone());
        self.open.insert(start.id.clone(), entry.index());
        let job = entry.or_default();
        if job.last().is_some_and(|last| last.start.command != start.command || last.is_success()) {
            (job.attempts, job.forgotten) = (Vec::new(), 0);
        }
        self.started += 1;
        job.attempts.reserve_exact(1);
        job.attempts.push(AttemptEntry {
            number: self.started,
            start,
            dequeued: None,
            stopped: None,
            end: None,
            files: 0,
            wait: 0.0,
            ended_after: 0,
        });
    }

    fn open_attempt(&mut self, id: &str) -> Option<&mut AttemptEntry> {
        self.jobs[*self.open.get(id)?].attempts.last_mut()
    }
}
