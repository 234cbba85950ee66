//! What ties jobs to each other and to time: releases, dependencies, resources and tags.

mod chains;
mod graph;
mod like_machines;

pub(crate) use chains::{Earliest, earliest_times};
pub(crate) use graph::link_jobs;
pub(crate) use like_machines::LikeMachines;

use crate::modes::StoredMode;
use crate::per_job::PerJob;
use crate::{
    BudgetId, FamilyId, JobId, MachineId, Objective, Problem, ResourceId, Setups, TagId, Ticks,
};

/// One end of a dependency, as seen from the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The other job.
    pub job: JobId,
    /// The wait between the two, if they run on different machines. In a problem it is at least
    /// the lag.
    pub transfer: Ticks,
    /// The wait between the two, wherever they run.
    pub lag: Ticks,
}

impl Link {
    /// A link to this job, without a wait.
    pub fn new(job: JobId) -> Self {
        Self { job, transfer: 0, lag: 0 }
    }

    /// Sets the transfer.
    #[must_use]
    pub fn with_transfer(self, transfer: Ticks) -> Self {
        Self { transfer, ..self }
    }

    /// Sets the lag.
    #[must_use]
    pub fn with_lag(self, lag: Ticks) -> Self {
        Self { lag, ..self }
    }

    /// The least time from the first job's end to the second one's start, for a link of a problem.
    #[inline(always)]
    pub fn wait(&self, on_same_machine: bool) -> Ticks {
        if on_same_machine { self.lag } else { self.transfer }
    }
}

/// An amount of a resource that earlier work still holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hold {
    /// The resource.
    pub resource: ResourceId,
    /// How much of it.
    pub amount: u64,
    /// When it is free again.
    pub until: Ticks,
}

/// Side tables of a [`Problem`]. All are empty for independent jobs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Constraints {
    pub(crate) objective: Objective,
    /// It ends at the last job that has a release.
    pub(crate) releases: Vec<Ticks>,
    /// These two end at the last job that has one, too.
    pub(crate) fixed_starts: Vec<Option<Ticks>>,
    pub(crate) families: Vec<Option<FamilyId>>,
    pub(crate) inputs: PerJob<(MachineId, Ticks)>,
    pub(crate) predecessors: PerJob<Link>,
    pub(crate) successors: PerJob<Link>,
    /// Every job after its predecessors; empty without links.
    pub(crate) order: Vec<JobId>,
    pub(crate) needs: PerJob<(ResourceId, u64)>,
    pub(crate) requires: PerJob<TagId>,
    pub(crate) spends: PerJob<(BudgetId, u64)>,
    pub(crate) modes: PerJob<StoredMode>,
    pub(crate) budgets: Vec<(BudgetId, u64)>,
    pub(crate) setups: Setups,
    /// By resource.
    pub(crate) shared: Vec<(ResourceId, u64)>,
    pub(crate) holds: Vec<Hold>,
    pub(crate) has_machine_without_slot_limit: bool,
}

/// The amount in a list that is sorted by key.
pub(crate) fn amount_of<K: Copy + Ord>(amounts: &[(K, u64)], key: K) -> Option<u64> {
    amounts.binary_search_by_key(&key, |pair| pair.0).ok().map(|at| amounts[at].1)
}

/// Sets the amount in a list that is sorted by key.
pub(crate) fn set_amount<K: Copy + Ord>(amounts: &mut Vec<(K, u64)>, key: K, amount: u64) {
    match amounts.binary_search_by_key(&key, |pair| pair.0) {
        Ok(at) => amounts[at].1 = amount,
        Err(at) => amounts.insert(at, (key, amount)),
    }
}

/// Earlier work may hold more than there is. Dropping the excess from what ends first leaves the
/// same amount free at every time.
pub(crate) fn cap_holds(holds: &mut [Hold], capacities: &[(ResourceId, u64)]) {
    holds.sort_by_key(|hold| (hold.resource, std::cmp::Reverse(hold.until)));
    for holds in holds.chunk_by_mut(|a, b| a.resource == b.resource) {
        let mut left = amount_of(capacities, holds[0].resource).unwrap_or(0);
        for hold in holds {
            hold.amount = hold.amount.min(left);
            left -= hold.amount;
        }
    }
}

impl Problem {
    /// What to minimise.
    #[inline]
    pub fn objective(&self) -> Objective {
        self.constraints.objective
    }

    /// The job's deadline, unless the objective is tardiness, which allows late jobs.
    #[inline]
    pub fn hard_deadline(&self, job: JobId) -> Option<Ticks> {
        self.deadline(job).filter(|_| !self.objective().allows_late_jobs())
    }

    /// The job's earliest start.
    #[inline]
    pub fn release(&self, job: JobId) -> Ticks {
        self.constraints.releases.get(job.index()).copied().unwrap_or(0)
    }

    /// The machines that hold an input of the job, each with the time at which that input reaches
    /// the others; see [`Job::with_input`](crate::Job::with_input).
    #[inline]
    pub fn inputs(&self, job: JobId) -> &[(MachineId, Ticks)] {
        self.constraints.inputs.of(job)
    }

    /// The only time at which the job may start.
    #[inline]
    pub fn fixed_start(&self, job: JobId) -> Option<Ticks> {
        self.constraints.fixed_starts.get(job.index()).copied().flatten()
    }

    /// The job's earliest start on this machine, by its release and its inputs.
    #[inline]
    pub fn release_on(&self, job: JobId, machine: MachineId) -> Ticks {
        let remote = self.inputs(job).iter().filter(|input| input.0 != machine);
        remote.map(|input| input.1).fold(self.release(job), Ticks::max)
    }

    /// The jobs that must end before this one starts, in order and each once.
    #[inline]
    pub fn predecessors(&self, job: JobId) -> &[Link] {
        self.constraints.predecessors.of(job)
    }

    /// The jobs that wait for this one, in order and each once.
    #[inline]
    pub fn successors(&self, job: JobId) -> &[Link] {
        self.constraints.successors.of(job)
    }

    /// Every job, each after its predecessors.
    pub fn topological_order(&self) -> impl DoubleEndedIterator<Item = JobId> + ExactSizeIterator {
        self.job_ids().map(|job| self.constraints.order.get(job.index()).copied().unwrap_or(job))
    }

    /// The amounts above 0 that the job holds from its start to its end, by resource.
    #[inline]
    pub fn needs(&self, job: JobId) -> &[(ResourceId, u64)] {
        self.constraints.needs.of(job)
    }

    /// The tags that a machine must have to run the job, in order.
    #[inline]
    pub fn requires(&self, job: JobId) -> &[TagId] {
        self.constraints.requires.of(job)
    }

    /// The resources that all machines share, in order, with their capacities.
    pub fn shared_resources(&self) -> &[(ResourceId, u64)] {
        &self.constraints.shared
    }

    /// The capacity of a resource that all machines share; `None` for any other.
    #[inline]
    pub fn shared_capacity(&self, resource: ResourceId) -> Option<u64> {
        amount_of(&self.constraints.shared, resource)
    }

    /// What earlier work still holds of the shared resources, up to their capacities.
    pub fn shared_holds(&self) -> &[Hold] {
        &self.constraints.holds
    }

    /// How much of a resource the jobs on this machine can have, be it shared or its own.
    #[inline]
    pub fn capacity(&self, machine: MachineId, resource: ResourceId) -> u64 {
        let own = || amount_of(self.machines.get(machine.index())?.resources(), resource);
        self.shared_capacity(resource).or_else(own).unwrap_or(0)
    }

    /// Whether the machine has all that the job needs in some mode, when nothing else runs.
    #[inline]
    pub fn meets_needs(&self, job: JobId, machine: MachineId) -> bool {
        match self.has_modes(job) {
            true => {
                self.modes(job).any(|it| it.meets_needs(machine) && it.duration(machine).is_some())
            }
            false => self
                .needs(job)
                .iter()
                .all(|&(resource, need)| need <= self.capacity(machine, resource)),
        }
    }
}
