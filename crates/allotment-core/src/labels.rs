//! Messages in the caller's own names and units.

use crate::{JobId, MachineId, Ticks};

/// How messages write jobs, machines, times and weights. The model holds only numbers, so whoever
/// knows the names passes them to a `describe` method.
pub trait Labels {
    /// The job with its noun, such as `job "build"`.
    fn job(&self, job: JobId) -> String {
        format!("job {}", job.index())
    }

    /// The machine with its noun, such as `machine "gpu-1"`.
    fn machine(&self, machine: MachineId) -> String {
        format!("machine {}", machine.index())
    }

    /// A time or a duration.
    fn time(&self, ticks: Ticks) -> String {
        ticks.to_string()
    }

    /// A job's weight, or a sum of them.
    fn weight(&self, weight: u64) -> String {
        weight.to_string()
    }
}

/// Labels by position, with times in ticks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numbered;

impl Labels for Numbered {}
