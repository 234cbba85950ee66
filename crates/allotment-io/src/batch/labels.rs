//! Messages in a batch's names and units.

use allotment_core::{BudgetId, JobId, Labels, MachineId, ResourceId, TagId, Ticks};

use super::{Batch, NamesAndScales};
use crate::output::text::{quoted, terminal_safe};
use crate::values::decimal::{plain, wide};

impl Labels for NamesAndScales {
    fn job(&self, job: JobId) -> String {
        format!("job {}", quoted(self.jobs.get(job.index())))
    }

    fn machine(&self, machine: MachineId) -> String {
        format!("machine {}", quoted(self.machines.get(machine.index())))
    }

    fn time(&self, ticks: Ticks) -> String {
        self.time.show(ticks).to_string()
    }

    fn weight(&self, weight: u64) -> String {
        self.weight.show(weight).to_string()
    }

    fn resource(&self, resource: ResourceId) -> String {
        terminal_safe(self.catalog.resources.names.get(resource.index())).into_owned()
    }

    fn amount(&self, resource: ResourceId, amount: u64) -> String {
        self.catalog.resources.scale(resource.index()).show(amount).to_string()
    }

    fn tag(&self, tag: TagId) -> String {
        format!("tag {}", quoted(self.catalog.tags.get(tag.index())))
    }

    fn budget(&self, budget: BudgetId) -> String {
        format!("budget {}", quoted(self.catalog.budgets.names.get(budget.index())))
    }

    fn spending(&self, budget: BudgetId, amount: u64) -> String {
        self.catalog.budgets.scale(budget.index()).show(amount).to_string()
    }

    fn weighted_time(&self, value: u128) -> String {
        plain(&wide(value, self.time.places + self.weight.places))
    }
}

/// Names come quoted and safe for a terminal, and numbers in the file's units.
impl Labels for Batch {
    fn job(&self, job: JobId) -> String {
        self.labels.job(job)
    }

    fn machine(&self, machine: MachineId) -> String {
        self.labels.machine(machine)
    }

    fn time(&self, ticks: Ticks) -> String {
        self.labels.time(ticks)
    }

    fn weight(&self, weight: u64) -> String {
        self.labels.weight(weight)
    }

    fn resource(&self, resource: ResourceId) -> String {
        self.labels.resource(resource)
    }

    fn amount(&self, resource: ResourceId, amount: u64) -> String {
        self.labels.amount(resource, amount)
    }

    fn tag(&self, tag: TagId) -> String {
        self.labels.tag(tag)
    }

    fn budget(&self, budget: BudgetId) -> String {
        self.labels.budget(budget)
    }

    fn spending(&self, budget: BudgetId, amount: u64) -> String {
        self.labels.spending(budget, amount)
    }

    fn weighted_time(&self, value: u128) -> String {
        self.labels.weighted_time(value)
    }
}
