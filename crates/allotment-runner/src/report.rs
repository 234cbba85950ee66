//! What a run tells while it goes on, and when it is over.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use allotment::JobId;
use allotment::io::PastRun;
use serde::{Deserialize, Serialize};

use crate::exit::Exit;

/// News of a run that goes on.
#[derive(Debug)]
#[non_exhaustive]
pub enum Update<'a> {
    /// An earlier run goes on. This comes before any job starts.
    #[non_exhaustive]
    Resumed {
        /// When it began.
        began: SystemTime,
        /// The jobs that stay done.
        done: usize,
        /// The jobs that still run, or wait in the backend's queue.
        adopted: usize,
    },
    /// An attempt has started.
    #[non_exhaustive]
    Started {
        /// Its job.
        job: JobId,
        /// Where it runs.
        machine: &'a str,
    },
    /// An attempt has ended.
    #[non_exhaustive]
    Ended {
        /// Its job.
        job: JobId,
        /// How it went.
        attempt: &'a AttemptReport,
        /// What to add to the history, if it tells anything of the job's run time.
        row: Option<&'a PastRun>,
    },
    /// Where the run stands. It comes up to ten times a second.
    #[non_exhaustive]
    Progress {
        /// The jobs that are done.
        done: usize,
        /// The jobs that run, or wait in the backend's queue.
        running: usize,
        /// The jobs that failed or will not run.
        given_up: usize,
    },
    /// The time within which the run ends, at its confidence, or why nobody can tell. It comes at
    /// the start, and again as jobs end or overrun.
    Promise(Result<Duration, &'a str>),
    /// The jobs are paused, as was requested. They go on when the observer returns.
    Paused,
    /// Trouble that the run survives.
    Warning(&'a str),
}

/// What became of every job. Times are seconds since the run began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The run's label, if it has one.
    pub label: Option<String>,
    /// When the run began, in seconds since 1970.
    pub began: f64,
    /// When the last job ended.
    pub makespan: f64,
    /// When the first plan since the last interruption had it end; `None` if that plan had to guess
    /// a run time.
    pub planned_makespan: Option<f64>,
    /// The latest promise, while the run goes on.
    pub promise: Option<Promise>,
    /// Whether jobs are left to do, and no program is working on them.
    pub interrupted: bool,
    /// In the order of the batch.
    pub jobs: Vec<JobReport>,
}

/// By when a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Promise {
    /// The time, in seconds since the run began.
    pub end: f64,
    /// The chance that it holds.
    pub confidence: f64,
}

/// What became of a job. The machine, times and exit code are those of its last attempt.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobReport {
    /// Its name.
    pub job: String,
    /// How far it got.
    pub state: JobState,
    /// Where it ran, or is planned to.
    pub machine: Option<String>,
    /// In which of its modes, from 0; `None` for a job without modes.
    pub mode: Option<usize>,
    /// When it started, or is planned to; `None` also if it was up to date.
    pub start: Option<f64>,
    /// When it ended, or is planned to.
    pub end: Option<f64>,
    /// How long it waited in the backend's queue once it was ready.
    pub wait: Option<f64>,
    /// How often its command was started, before an interruption too.
    pub attempts: usize,
    /// See [`Exit::code`].
    pub exit_code: Option<i32>,
    /// Why it is not done.
    pub reason: Option<String>,
    /// The file with its output.
    pub log: Option<PathBuf>,
    /// Whether it ended after its deadline.
    pub late: bool,
    /// Whether it was up to date, or was started before an interruption.
    pub reused: bool,
    /// Its attempts in this run that have ended, in order.
    #[serde(skip)]
    pub history: Vec<AttemptReport>,
}

/// How far a job got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobState {
    /// Its command exited with 0, and made its outputs.
    Done,
    /// It failed, and has no retry left.
    Failed,
    /// A job before it is not done, or no machine can run it.
    Skipped,
    /// The run was interrupted first, or someone cancelled the job.
    Cancelled,
    /// It would run. Only a dry run says this.
    Planned,
    /// Its command is running.
    Running,
    /// It waits for other jobs, for room or in the backend's queue.
    Waiting,
    /// It is not done, and the run was asked for other jobs only.
    Omitted,
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An attempt that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttemptReport {
    /// Where it ran.
    pub machine: String,
    /// In which of its job's modes, from 0.
    pub mode: usize,
    /// When it started.
    pub start: f64,
    /// When it ended.
    pub end: f64,
    /// How long it waited in the backend's queue once it was ready.
    pub wait: f64,
    /// How it ended.
    pub exit: Exit,
    /// The file with its output.
    pub log: PathBuf,
}
