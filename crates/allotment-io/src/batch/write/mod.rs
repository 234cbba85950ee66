//! Writes a batch in the formats that it can be read from.

mod json;
mod matrix;

use allotment_core::{JobId, JobMode};

use super::Batch;
use crate::values::decimal::Decimal;

impl Batch {
    fn written_time(&self, time: Option<u64>) -> Option<Decimal> {
        time.map(|ticks| self.labels.time.decimal(ticks))
    }

    fn row(&self, mode: JobMode<'_>) -> impl Iterator<Item = Option<Decimal>> {
        self.problem.machine_ids().map(move |on| self.written_time(mode.duration(on)))
    }

    /// The job's weight, unless it is the default.
    fn written_weight(&self, job: JobId) -> Option<Decimal> {
        Some(self.labels.weight.decimal(self.problem.weight(job))).filter(|&w| w != Decimal::ONE)
    }
}
