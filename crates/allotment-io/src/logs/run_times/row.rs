//! One row of a history.

use allotment_core::JobId;

use crate::{Batch, Command};

/// A row of a history, or of a table of jobs to estimate.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JobRow {
    /// The job's own name, if the table has that beside its kind.
    pub job: Option<String>,
    /// Its kind, or else its name.
    pub kind: String,
    /// The machine that it runs on.
    pub machine: Option<String>,
    /// The size of its input: finite and not negative.
    pub size: Option<f64>,
    /// The name of the run of the whole batch that it was part of, such as a date.
    pub run: Option<String>,
    /// The seconds that it waited in a cluster's queue once it was ready.
    pub wait: Option<f64>,
    /// A checksum of its command, which shows when that changes.
    pub command: Option<String>,
}

impl JobRow {
    /// A job of a batch, with its kind, name, size and command.
    pub fn of(batch: &Batch, job: JobId) -> Self {
        let (name, kind) = (batch.job_name(job), batch.kind(job));
        Self {
            job: kind.map(|_| name.to_owned()),
            kind: kind.unwrap_or(name).to_owned(),
            size: batch.size(job),
            command: batch.command(job).map(|command| match command {
                Command::Shell(line) => checksum(line),
                Command::List(words) => checksum(&words.join(" ")),
            }),
            ..Self::default()
        }
    }
}

/// The letter keeps a spreadsheet from reading it as a number.
pub(super) fn checksum(command: &str) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(command.trim().as_bytes());
    format!("c{:08x}", sum.sum())
}

/// A job that has ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct PastRun {
    /// What ran, and where.
    pub job: JobRow,
    /// How long it ran.
    pub seconds: f64,
    /// Only a success says how long the job takes.
    pub is_success: bool,
}

impl PastRun {
    /// A success of this kind.
    pub fn new(kind: &str, seconds: f64) -> Self {
        let job = JobRow { kind: kind.to_owned(), ..JobRow::default() };
        Self { job, seconds, is_success: true }
    }

    /// A success of a batch's job, with its kind, name, size and command.
    pub fn of(batch: &Batch, job: JobId, seconds: f64) -> Self {
        Self { job: JobRow::of(batch, job), seconds, is_success: true }
    }

    /// Sets the job's own name.
    pub fn with_job(mut self, name: &str) -> Self {
        self.job.job = Some(name.to_owned());
        self
    }

    /// Sets the machine that it ran on.
    pub fn with_machine(mut self, machine: &str) -> Self {
        self.job.machine = Some(machine.to_owned()).filter(|name| !name.is_empty());
        self
    }

    /// Sets the size of its input.
    pub fn with_size(mut self, size: impl Into<Option<f64>>) -> Self {
        self.job.size = size.into();
        self
    }

    /// Names the run of the whole batch that it was part of.
    pub fn with_run(mut self, run: &str) -> Self {
        self.job.run = Some(run.to_owned());
        self
    }

    /// Sets the seconds that it waited in a cluster's queue once it was ready.
    pub fn with_wait(mut self, seconds: impl Into<Option<f64>>) -> Self {
        self.job.wait = seconds.into();
        self
    }

    /// Sets its command, of which only a checksum is kept.
    pub fn with_command(mut self, command: &str) -> Self {
        self.job.command = Some(checksum(command));
        self
    }

    /// Marks it as a failure.
    pub fn failed(self) -> Self {
        Self { is_success: false, ..self }
    }
}
