//! Messages in the caller's own names and units.

use crate::{BudgetId, JobId, MachineId, ResourceId, TagId, Ticks};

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

    /// The name of a resource, such as `memory`.
    fn resource(&self, resource: ResourceId) -> String {
        format!("resource {}", resource.index())
    }

    /// An amount of a resource, without its name.
    fn amount(&self, resource: ResourceId, amount: u64) -> String {
        let _ = resource;
        amount.to_string()
    }

    /// The tag with its noun, such as `tag "gpu"`.
    fn tag(&self, tag: TagId) -> String {
        format!("tag {}", tag.index())
    }

    /// The budget with its noun, such as `budget "usd"`.
    fn budget(&self, budget: BudgetId) -> String {
        format!("budget {}", budget.index())
    }

    /// An amount of a budget, without its name.
    fn spending(&self, budget: BudgetId, amount: u64) -> String {
        let _ = budget;
        amount.to_string()
    }

    /// A value of the response or the tardiness, which is weight times ticks.
    fn weighted_time(&self, value: u128) -> String {
        value.to_string()
    }
}

/// Labels by position, with times in ticks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Numbered;

impl Labels for Numbered {}
