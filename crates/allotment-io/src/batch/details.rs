//! What a file says of a job that no scheduler needs: how to run it, and what predicts its run time.

use std::time::Duration;

use allotment_core::JobId;

use super::Batch;
use crate::values::decimal::Decimal;

/// What running a job means. Reading a batch never runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// A line for a shell.
    Shell(String),
    /// A program and its arguments, which no shell sees.
    List(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Details {
    pub(super) cv: Option<Decimal>,
    /// The `cv` is an estimate's, and not the file's.
    pub(super) is_cv_estimated: bool,
    pub(super) size: Option<Decimal>,
    pub(super) kind: Option<String>,
    pub(super) command: Option<Command>,
    pub(super) inputs: Vec<String>,
    pub(super) outputs: Vec<String>,
    /// In the file's unit.
    pub(super) time_limit: Option<Decimal>,
    /// The file gives no duration.
    pub(super) is_untimed: bool,
}

impl Batch {
    pub(super) fn details(&self, job: JobId) -> Option<&Details> {
        self.details.get(job.index())?.as_deref()
    }

    /// The standard deviation of the job's run time over its mean; 0 if the time is certain.
    pub fn cv(&self, job: JobId) -> f64 {
        self.details(job).and_then(|details| details.cv).map_or(0.0, Decimal::to_f64)
    }

    /// The job's `cv` if the file states one.
    pub fn given_cv(&self, job: JobId) -> Option<f64> {
        self.details(job).filter(|details| !details.is_cv_estimated)?.cv.map(Decimal::to_f64)
    }

    /// The machine's speed as the file has it.
    pub fn speed(&self, machine: allotment_core::MachineId) -> f64 {
        let speed = self.problem.machines().get(machine.index()).map(|it| it.speed().as_ratio());
        let (work, ticks) = speed.unwrap_or((1, 1));
        self.work.to_f64(work) / self.time_scale().to_f64(ticks)
    }

    /// The kind of work, which jobs with alike run times share.
    pub fn kind(&self, job: JobId) -> Option<&str> {
        self.details(job)?.kind.as_deref()
    }

    /// The size of the job's input, in any unit.
    pub fn size(&self, job: JobId) -> Option<f64> {
        self.details(job)?.size.map(Decimal::to_f64)
    }

    /// What running the job means.
    pub fn command(&self, job: JobId) -> Option<&Command> {
        self.details(job)?.command.as_ref()
    }

    /// The files that the job reads, as the file names them. It comes after the jobs that make them.
    pub fn inputs(&self, job: JobId) -> &[String] {
        self.details(job).map_or(&[], |details| &details.inputs)
    }

    /// The files or folders that the job makes, as the file names them. No other job makes them.
    pub fn outputs(&self, job: JobId) -> &[String] {
        self.details(job).map_or(&[], |details| &details.outputs)
    }

    /// How long an attempt to run the job may take. It does not change the plan.
    pub fn time_limit(&self, job: JobId) -> Option<Duration> {
        let seconds = self.details(job)?.time_limit?.to_f64() * self.unit().seconds();
        Some(Duration::from_nanos((1e9 * seconds).round() as u64))
    }

    /// Whether the file gave no duration, so that the job's comes from an
    /// [estimate](super::ReadOptions::with_estimate).
    pub fn is_estimated(&self, job: JobId) -> bool {
        self.details(job).is_some_and(|details| details.is_untimed)
    }
}

/// Some tools take a limit of 0 for none, and others end the job at once.
pub(super) const ZERO_LIMIT: &str = "expected a time above 0; leave it out for no limit";
