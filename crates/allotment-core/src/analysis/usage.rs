//! The use of resources over time.

use std::collections::BTreeMap;

use crate::{JobId, JobMode, MachineId, ModeId, Problem, ResourceId, Schedule};

/// A job in a mode on a machine, from one time to another: as planned, or as it really ran.
pub type Span = (JobId, ModeId, MachineId, f64, f64);

/// The placed jobs, in ticks.
pub fn spans(schedule: &Schedule) -> impl Iterator<Item = Span> {
    schedule.placed().iter().map(|it| (it.job, it.mode, it.machine, it.start as f64, it.end as f64))
}

/// How much of a resource is in use over time.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage {
    /// The resource.
    pub resource: ResourceId,
    /// `None` for a shared resource, or a sum over machines.
    pub machine: Option<MachineId>,
    /// How much of it there is.
    pub capacity: u64,
    /// Times at which an amount is taken, or given back.
    changes: Vec<(f64, i128)>,
}

/// The use of every resource, by resource and then machine.
pub fn usage(problem: &Problem, spans: impl Iterator<Item = Span>) -> Vec<Usage> {
    let own =
        problem.machine_ids().map(|id| (Some(id), problem.machines()[id.index()].resources()));
    let mut all = BTreeMap::new();
    for (machine, resources) in own.chain([(None, problem.shared_resources())]) {
        for &(resource, capacity) in resources {
            all.insert(
                (resource, machine),
                Usage { resource, machine, capacity, changes: Vec::new() },
            );
        }
    }
    for (job, mode, machine, start, end) in spans.filter(|span| span.3 < span.4) {
        for &(resource, amount) in problem.mode(job, mode).map_or(&[][..], JobMode::needs) {
            let owner = problem.shared_capacity(resource).is_none().then_some(machine);
            if let Some(usage) = all.get_mut(&(resource, owner)) {
                usage.changes.extend([(start, amount.into()), (end, -i128::from(amount))]);
            }
        }
    }
    all.into_values().collect()
}

impl Usage {
    /// One resource on all these machines together.
    pub fn sum(parts: &[Self]) -> Option<Self> {
        let capacity = parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.capacity));
        let changes = parts.iter().flat_map(|part| part.changes.iter().copied()).collect();
        Some(Self { resource: parts.first()?.resource, machine: None, capacity, changes })
    }

    /// Each time at which the use changes, with the amount in use from then on.
    pub fn steps(&self) -> Vec<(f64, u64)> {
        let (mut changes, mut used) = (self.changes.clone(), 0);
        changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let steps = changes.chunk_by(|a, b| a.0 == b.0).map(|at_once| {
            used += at_once.iter().map(|change| change.1).sum::<i128>();
            (at_once[0].0, u64::try_from(used).unwrap_or(u64::MAX))
        });
        steps.collect()
    }

    /// The most that is in use at once.
    pub fn peak(&self) -> u64 {
        self.steps().iter().map(|step| step.1).max().unwrap_or(0)
    }

    /// The share of the capacity that is used, on average from 0 to `end`.
    pub fn share(&self, end: f64) -> f64 {
        let area: f64 =
            self.changes.iter().map(|&(time, amount)| (end - time) * amount as f64).sum();
        area.max(0.0) / (end * self.capacity.max(1) as f64)
    }
}
