//! Machines and shared resources come, change and go.

use std::fmt::Debug;

use allotment_core::Problem;

use super::{Cluster, Held, Machine};
use crate::error::{PlannerError, name};
use crate::spec::{CheckedMachine, MachineSpec};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Cluster<J, M> {
    /// Returns its position.
    pub(crate) fn add(&mut self, id: M, spec: MachineSpec) -> Result<usize, PlannerError> {
        let Err(at) = self.machines.binary_search_by(|machine| machine.id.cmp(&id)) else {
            return Err(PlannerError::RepeatedMachine { machine: name(&id) });
        };
        let spec = self.check(&id, spec, self.totals.lanes)?;
        self.totals.count(&spec, 1);
        self.machines.insert(at, Machine::new(id, spec));
        self.free.insert(at);
        self.free.update(at, &self.machines[at]);
        Ok(at)
    }

    pub(crate) fn update(&mut self, at: usize, spec: MachineSpec) -> Result<(), PlannerError> {
        let old = &self.machines[at];
        let spec = self.check(&old.id, spec, self.totals.lanes - old.spec.lanes())?;
        let lost = old.occupants.range(spec.slots.unwrap_or(usize::MAX)..);
        if let Some((&slot, job)) =
            lost.filter_map(|(slot, it)| Some((slot, it.1.as_ref()?))).next()
        {
            return Err(PlannerError::SlotInUse { machine: name(&old.id), slot, job: name(job) });
        }
        self.totals.count(&spec, 1);
        self.totals.count(&old.spec, -1);
        self.machines[at].spec = spec;
        self.machines[at].set_capacities();
        self.free.clear(at, |name| self.totals.resources.contains_key(name));
        self.free.update(at, &self.machines[at]);
        Ok(())
    }

    pub(crate) fn set_drained(&mut self, at: usize, is_drained: bool) {
        self.machines[at].is_drained = is_drained;
        self.free.update(at, &self.machines[at]);
    }

    /// The machine must run no job.
    pub(crate) fn remove(&mut self, at: usize) {
        let Machine { id, spec, .. } = self.machines.remove(at);
        self.totals.count(&spec, -1);
        self.free.clear(at, |name| self.totals.resources.contains_key(name));
        self.free.remove(at);
        self.holds.retain(|(_, held)| match held {
            Held::Slot { machine, .. } | Held::Own { machine, .. } => *machine != id,
            Held::Shared { .. } => true,
        });
    }

    pub(crate) fn set_shared(&mut self, resource: &str, capacity: u64) -> Result<(), PlannerError> {
        if capacity > Problem::MAX_AMOUNT {
            return Err(PlannerError::CapacityOverflow { resource: name(resource) });
        }
        if !self.shared.contains_key(resource) {
            if self.machines.iter().any(|machine| machine.resources.contains_key(resource)) {
                return Err(PlannerError::SharedAndOwned { resource: name(resource) });
            }
            self.check_kinds(1)?;
        }
        self.shared.entry(resource.to_owned()).or_default().capacity = capacity;
        Ok(())
    }

    /// Checks a machine that joins others with so many lanes.
    fn check(
        &self,
        id: &M,
        spec: MachineSpec,
        lanes: usize,
    ) -> Result<CheckedMachine, PlannerError> {
        let spec = CheckedMachine::new(id, spec)?;
        if spec.lanes() > Problem::MAX_LANES - lanes {
            return Err(PlannerError::TooManyLanes { machine: name(id) });
        }
        let names = spec.resources.keys();
        if let Some(resource) = names.clone().find(|name| self.shared.contains_key(*name)) {
            return Err(PlannerError::SharedAndOwned { resource: name(resource) });
        }
        self.check_kinds(names.filter(|name| !self.totals.resources.contains_key(*name)).count())?;
        Ok(spec)
    }

    fn check_kinds(&self, new: usize) -> Result<(), PlannerError> {
        match self.totals.resources.len() + self.shared.len() + new > Problem::MAX_RESOURCES {
            true => Err(PlannerError::TooManyResources),
            false => Ok(()),
        }
    }
}
