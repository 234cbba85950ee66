//! Several ways to run a job, and the budgets that jobs spend from.

use crate::constraints::{amount_of, set_amount};
use crate::run_time::Stored;
use crate::{BudgetId, JobId, MachineId, ModeId, Problem, ResourceId, RunTime, TagId, Ticks};

/// One way to run a [job](crate::Job::with_modes). What it needs, requires and spends adds to the
/// job's own.
#[derive(Clone, Debug)]
pub struct Mode {
    pub(crate) run_time: RunTime,
    pub(crate) needs: Vec<(ResourceId, u64)>,
    pub(crate) requires: Vec<TagId>,
    pub(crate) spends: Vec<(BudgetId, u64)>,
}

impl Mode {
    /// A mode with this run time.
    pub fn new(run_time: RunTime) -> Self {
        Self { run_time, needs: Vec::new(), requires: Vec::new(), spends: Vec::new() }
    }

    /// Takes this long on every machine, whatever its speed.
    pub fn with_duration(duration: Ticks) -> Self {
        Self::new(RunTime::Fixed(duration))
    }

    /// Takes `work / speed`, rounded up, on every machine.
    pub fn with_work(work: u64) -> Self {
        Self::new(RunTime::Work(work))
    }

    /// Sets the amount of a resource that it holds from its start to its end.
    #[must_use]
    pub fn with_need(mut self, resource: ResourceId, amount: u64) -> Self {
        set_amount(&mut self.needs, resource, amount);
        self
    }

    /// Lets it run only on machines that have this tag.
    #[must_use]
    pub fn requiring(mut self, tag: TagId) -> Self {
        self.requires.push(tag);
        self
    }

    /// Sets what it uses up of a budget.
    #[must_use]
    pub fn with_spend(mut self, budget: BudgetId, amount: u64) -> Self {
        set_amount(&mut self.spends, budget, amount);
        self
    }
}

/// A mode with the job's own needs, tags and spending added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredMode {
    pub(crate) run_time: Stored,
    pub(crate) needs: Vec<(ResourceId, u64)>,
    pub(crate) requires: Vec<TagId>,
    pub(crate) spends: Vec<(BudgetId, u64)>,
}

/// A job in one of its modes, with the job's own needs, tags and spending added.
#[derive(Clone, Copy, Debug)]
pub struct JobMode<'a> {
    problem: &'a Problem,
    run_time: Stored,
    needs: &'a [(ResourceId, u64)],
    requires: &'a [TagId],
    spends: &'a [(BudgetId, u64)],
}

impl<'a> JobMode<'a> {
    /// How long it takes on the machine; `None` if it may not run there.
    #[inline]
    pub fn duration(self, machine: MachineId) -> Option<Ticks> {
        self.run_time.on(self.problem, machine)
    }

    /// The machines on which it may run, in order, with its duration on each.
    #[inline]
    pub fn durations(self) -> impl Iterator<Item = (MachineId, Ticks)> + use<'a> {
        self.run_time.on_each(self.problem)
    }

    /// Its run time, in the form in which it was given or an equal one.
    pub fn run_time(self) -> RunTime {
        self.run_time.given(self.problem)
    }

    /// The amounts above 0 that it holds from its start to its end, by resource.
    #[inline]
    pub fn needs(self) -> &'a [(ResourceId, u64)] {
        self.needs
    }

    /// The tags that a machine must have to run it, in order.
    pub fn requires(self) -> &'a [TagId] {
        self.requires
    }

    /// The amounts above 0 that it uses up, by budget.
    #[inline]
    pub fn spends(self) -> &'a [(BudgetId, u64)] {
        self.spends
    }

    /// Whether the machine has all that it needs when nothing else runs.
    #[inline]
    pub fn meets_needs(self, machine: MachineId) -> bool {
        self.needs.iter().all(|&(resource, need)| need <= self.problem.capacity(machine, resource))
    }

    /// Its [`durations`](Self::durations) on the machines that meet its needs.
    #[inline]
    pub fn options(self) -> impl Iterator<Item = (MachineId, Ticks)> + use<'a> {
        self.durations().filter(move |option| self.meets_needs(option.0))
    }
}

impl Problem {
    /// Whether the job was given [with modes](crate::Job::with_modes). What the problem says about
    /// such a job without naming a mode is the least over its modes, so a bound may rest on it.
    #[inline]
    pub fn has_modes(&self, job: JobId) -> bool {
        !self.constraints.modes.of(job).is_empty()
    }

    /// The job's modes, in order. A job that was given without modes has one.
    #[inline]
    pub fn modes(&self, job: JobId) -> impl ExactSizeIterator<Item = JobMode<'_>> + Clone {
        (0..self.constraints.modes.of(job).len().max(1)).map(move |at| self.mode_at(job, at))
    }

    /// One of the job's [`modes`](Self::modes).
    #[inline]
    pub fn mode(&self, job: JobId, mode: ModeId) -> Option<JobMode<'_>> {
        (mode.index() < self.modes(job).len()).then(|| self.mode_at(job, mode.index()))
    }

    #[inline]
    fn mode_at(&self, job: JobId, at: usize) -> JobMode<'_> {
        match self.constraints.modes.of(job).get(at) {
            Some(StoredMode { run_time, needs, requires, spends }) => {
                JobMode { problem: self, run_time: *run_time, needs, requires, spends }
            }
            None => JobMode {
                problem: self,
                run_time: self.stored(job),
                needs: self.needs(job),
                requires: self.requires(job),
                spends: self.spends(job),
            },
        }
    }

    /// The amounts above 0 that the job uses up, by budget.
    #[inline]
    pub fn spends(&self, job: JobId) -> &[(BudgetId, u64)] {
        self.constraints.spends.of(job)
    }

    /// The budgets, in order, each with the most that the placed jobs may spend together.
    pub fn budgets(&self) -> &[(BudgetId, u64)] {
        &self.constraints.budgets
    }

    /// The most that may be spent of a budget; `None` if the problem lacks it.
    pub fn budget(&self, budget: BudgetId) -> Option<u64> {
        amount_of(self.budgets(), budget)
    }
}
