//! A validated batch of jobs and machines.

use std::ops::Range;

use crate::constraints::Constraints;
use crate::run_time::Stored;
use crate::{Features, JobId, Lane, Machine, MachineId, ProblemBuilder, Ticks};

/// Jobs and the machines that may run them. The objective is first the most weight on time, then
/// the least makespan, or another [`Objective`](crate::Objective).
///
/// Methods that take an id treat one from another problem as a job that may run nowhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) machines: Vec<Machine>,
    pub(crate) lanes: Vec<Lane>,
    pub(crate) first_lane: Vec<usize>,
    /// For each speed, the lanes that no other beats by opening as early and lasting as long.
    pub(crate) best_lanes: Vec<usize>,
    pub(crate) jobs: Vec<Stored>,
    pub(crate) dense: Vec<Ticks>,
    pub(crate) sparse: Vec<(MachineId, Ticks)>,
    /// These two end at the last job that differs from the default.
    pub(crate) deadlines: Vec<Option<Ticks>>,
    pub(crate) weights: Vec<u64>,
    pub(crate) total_weight: u64,
    /// For each set of required tags, the machines that have them.
    pub(crate) tagged: Vec<Vec<MachineId>>,
    pub(crate) constraints: Constraints,
    pub(crate) features: Features,
    /// The latest time at which a machine, a resource or a job becomes available.
    pub(crate) latest_opening: Ticks,
}

impl Problem {
    /// The most that the latest opening or release time, and every job's longest duration in each
    /// mode, longest transfer and longest set-up, may add up to.
    pub const MAX_TIME: Ticks = 1 << 62;
    /// The most that all weights may add up to.
    pub const MAX_WEIGHT: u64 = 1 << 62;
    /// The most lanes: slots times windows, summed over the machines.
    pub const MAX_LANES: usize = 1 << 22;
    /// The most jobs.
    pub const MAX_JOBS: usize = 1 << 28;
    /// The most dependencies.
    pub const MAX_LINKS: usize = 1 << 28;
    /// The most kinds of resource: every [`ResourceId`](crate::ResourceId) is below this.
    pub const MAX_RESOURCES: usize = 1 << 10;
    /// The most modes of one job.
    pub const MAX_MODES: usize = 1 << 8;
    /// The most budgets: every [`BudgetId`](crate::BudgetId) is below this.
    pub const MAX_BUDGETS: usize = 1 << 10;
    /// The most entries in all tables of set-up times together.
    pub const MAX_SETUPS: usize = 1 << 24;
    /// The largest capacity of a resource, and the largest budget.
    pub const MAX_AMOUNT: u64 = 1 << 62;

    /// Starts a problem on these machines.
    pub fn builder(machines: impl IntoIterator<Item = Machine>) -> ProblemBuilder {
        ProblemBuilder::new(machines.into_iter().collect())
    }

    /// The number of jobs.
    #[inline]
    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// The number of machines.
    #[inline]
    pub fn machine_count(&self) -> usize {
        self.machines.len()
    }

    /// Every job, in order.
    pub fn job_ids(&self) -> impl DoubleEndedIterator<Item = JobId> + ExactSizeIterator + use<> {
        (0..self.job_count()).map(JobId::new)
    }

    /// Every machine, in order.
    pub fn machine_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = MachineId> + ExactSizeIterator + use<> {
        (0..self.machine_count()).map(MachineId::new)
    }

    /// The machines, in order.
    #[inline]
    pub fn machines(&self) -> &[Machine] {
        &self.machines
    }

    /// Every lane, by machine, then window, then slot.
    #[inline]
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// The positions of this machine's lanes in [`lanes`](Self::lanes).
    #[inline]
    pub fn lanes_of(&self, machine: MachineId) -> Range<usize> {
        match self.first_lane.get(machine.index()..) {
            Some(&[first, end, ..]) => first..end,
            _ => 0..0,
        }
    }

    /// The time by which the job must end.
    #[inline]
    pub fn deadline(&self, job: JobId) -> Option<Ticks> {
        self.deadlines.get(job.index()).copied().flatten()
    }

    /// Whether any job has a deadline.
    pub fn has_deadlines(&self) -> bool {
        !self.deadlines.is_empty()
    }

    /// What finishing the job on time is worth.
    #[inline]
    pub fn weight(&self, job: JobId) -> u64 {
        self.weights.get(job.index()).copied().unwrap_or(1)
    }

    /// The weight of all jobs.
    pub fn total_weight(&self) -> u64 {
        self.total_weight
    }
}
