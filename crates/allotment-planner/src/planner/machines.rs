//! The calls that tell a planner of machines and of what they share.

use std::borrow::Borrow;
use std::fmt::Debug;

use crate::{MachineSpec, Planner, PlannerError};

/// What has happened to the machines since the planner was last told the time.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct MachineChanges {
    /// Whether some job may have room that had none, and the other way round.
    pub(super) has_grown: bool,
    pub(super) has_shrunk: bool,
    /// Whether a machine has come or gone.
    pub(super) has_other_ids: bool,
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Adds a machine.
    ///
    /// # Errors
    /// If the id is taken, the slots, speed, windows or set-ups make no sense, or a resource is shared.
    pub fn add_machine(&mut self, machine: M, spec: MachineSpec) -> Result<(), PlannerError> {
        self.cluster.add(machine, spec)?;
        (self.machine_changes.has_grown, self.machine_changes.has_other_ids) = (true, true);
        Ok(())
    }

    /// Replaces all that was said of a machine. Its running jobs stay, even if they now hold more
    /// of a resource than it has.
    ///
    /// # Errors
    /// If the machine is unknown, the spec makes no sense, or it lacks a slot that runs a job.
    pub fn update_machine<Q>(&mut self, machine: &Q, spec: MachineSpec) -> Result<(), PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let at = self.machine_at(machine)?;
        self.cluster.update(at, spec)?;
        (self.machine_changes.has_grown, self.machine_changes.has_shrunk) = (true, true);
        let running = Vec::from_iter(self.cluster.machines[at].jobs().cloned());
        running.iter().for_each(|job| self.estimate_anew(job));
        Ok(())
    }

    /// Gives a machine no more jobs until you [`resume`](Self::resume) it. Its running jobs stay.
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn drain<Q>(&mut self, machine: &Q) -> Result<(), PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.cluster.set_drained(self.machine_at(machine)?, true);
        self.machine_changes.has_shrunk = true;
        Ok(())
    }

    /// Gives jobs again to a machine that was [drained](Self::drain).
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn resume<Q>(&mut self, machine: &Q) -> Result<(), PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.cluster.set_drained(self.machine_at(machine)?, false);
        self.machine_changes.has_grown = true;
        Ok(())
    }

    /// Removes a machine, and returns the jobs that it was running. They wait again, in full, and
    /// those of several nodes give up their other machines too: stop them there. Jobs
    /// pinned to it are left out until you unpin them or a machine of this id joins.
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn remove_machine<Q>(&mut self, machine: &Q) -> Result<Vec<J>, PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let at = self.machine_at(machine)?;
        let interrupted = Vec::from_iter(self.cluster.machines[at].jobs().cloned());
        interrupted.iter().for_each(|job| self.interrupt(job));
        self.cluster.remove(at);
        (self.machine_changes.has_shrunk, self.machine_changes.has_other_ids) = (true, true);
        Ok(interrupted)
    }

    /// Sets how much there is of a resource that all machines share, such as licences. Running jobs
    /// stay, even if they now hold more than that.
    ///
    /// # Errors
    /// If a machine has a resource of this name, or a limit of [`Problem`](allotment_core::Problem) is passed.
    pub fn set_shared(&mut self, resource: &str, capacity: u64) -> Result<(), PlannerError> {
        self.cluster.set_shared(resource, capacity)?;
        (self.machine_changes.has_grown, self.machine_changes.has_shrunk) = (true, true);
        Ok(())
    }
}
