//! How jobs are gathered into batches.

use crate::error::{Checked, POSITIVE, check_count, check_number};

/// When a [`Scheduler`](allotment_core::Scheduler) plans, and with what.
///
/// A plan takes the oldest waiting jobs and books each on a slot, where it stays in line. The next
/// plan takes back the bookings that have not started, but only so often for one job. So no job
/// starves, and the cost of planning a job does not grow with the backlog. The line behind a job
/// that overruns its prediction is also planned anew, once another slot is idle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batching {
    pub(crate) period: Option<f64>,
    pub(crate) max_jobs: usize,
    pub(crate) work_per_job: u64,
    pub(crate) replans: u32,
    pub(crate) drop_late: bool,
    pub(crate) tick: Option<f64>,
}

impl Batching {
    /// Plans when a job waits while a slot is idle. This is the default.
    pub fn when_idle() -> Self {
        Self {
            period: None,
            max_jobs: 256,
            work_per_job: 5000,
            replans: 8,
            drop_late: false,
            tick: None,
        }
    }

    /// Plans at each multiple of `period`, as Kalantari and Akbari do.
    pub fn every(period: f64) -> Self {
        Self { period: Some(period), ..Self::when_idle() }
    }

    /// Sets the most jobs in a batch, up to 4096. The default is 256.
    #[must_use]
    pub fn with_max_jobs(self, max_jobs: usize) -> Self {
        Self { max_jobs, ..self }
    }

    /// Sets the scheduler's [work budget](allotment_core::Budget::work) for each job of a batch.
    /// The default is 5000 units, about 5 µs.
    #[must_use]
    pub fn with_work_per_job(self, work_per_job: u64) -> Self {
        Self { work_per_job, ..self }
    }

    /// Sets how often a job's booking can be taken back, up to 1000. The default is 8; with 0 every
    /// booking is firm, even behind a job that overruns.
    #[must_use]
    pub fn with_replans(self, replans: u32) -> Self {
        Self { replans, ..self }
    }

    /// Sets whether a job that a plan cannot fit in by its deadline is dropped. By default it runs
    /// late, behind the others.
    #[must_use]
    pub fn with_drop_late(self, drop_late: bool) -> Self {
        Self { drop_late, ..self }
    }

    /// Plans in whole steps of this length, for a scheduler whose cost grows with the number of
    /// ticks. By default the longest time in a batch has eight digits.
    #[must_use]
    pub fn with_tick(self, tick: f64) -> Self {
        Self { tick: Some(tick), ..self }
    }

    pub(crate) fn check(&self) -> Checked {
        check_number("period", self.period.unwrap_or(1.0), POSITIVE)?;
        check_number("tick", self.tick.unwrap_or(1.0), POSITIVE)?;
        check_count("max_jobs", self.max_jobs, 1..=4096)?;
        check_count("work_per_job", self.work_per_job, 0..=1_000_000_000)?;
        check_count("replans", self.replans, 0..=1000)
    }
}

impl Default for Batching {
    fn default() -> Self {
        Self::when_idle()
    }
}
