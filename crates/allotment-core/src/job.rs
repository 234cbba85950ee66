//! A job, as it is handed to the builder.

use crate::constraints::set_amount;
use crate::{BudgetId, FamilyId, JobId, Link, MachineId, Mode, ResourceId, RunTime, TagId, Ticks};

/// What few jobs have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conditions {
    pub(crate) release: Ticks,
    pub(crate) fixed_start: Option<Ticks>,
    pub(crate) inputs: Vec<(MachineId, Ticks)>,
    pub(crate) after: Vec<Link>,
    pub(crate) needs: Vec<(ResourceId, u64)>,
    pub(crate) requires: Vec<TagId>,
    pub(crate) spends: Vec<(BudgetId, u64)>,
    /// If there are any, they replace the job's run time.
    pub(crate) modes: Vec<Mode>,
    pub(crate) family: Option<FamilyId>,
}

/// A piece of work that runs on one slot without interruption. It has no deadline and weight 1
/// unless you set them. For durations from a closure see
/// [`ProblemBuilder::add_job_with`](crate::ProblemBuilder::add_job_with).
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) run_time: RunTime,
    pub(crate) deadline: Option<Ticks>,
    pub(crate) weight: u64,
    pub(crate) conditions: Option<Box<Conditions>>,
}

impl Job {
    /// A job with this run time.
    pub fn new(run_time: RunTime) -> Self {
        Self { run_time, deadline: None, weight: 1, conditions: None }
    }

    /// Takes this long on every machine, whatever its speed.
    pub fn with_duration(duration: Ticks) -> Self {
        Self::new(RunTime::Fixed(duration))
    }

    /// Takes `work / speed`, rounded up, on every machine.
    pub fn with_work(work: u64) -> Self {
        Self::new(RunTime::Work(work))
    }

    /// Has one duration for each machine, in order; `None` where it may not run.
    pub fn with_durations<D: Into<Option<Ticks>>>(row: impl IntoIterator<Item = D>) -> Self {
        Self::new(RunTime::Row(row.into_iter().map(Into::into).collect()))
    }

    /// May run only on these machines, with these durations.
    pub fn only_on(options: impl IntoIterator<Item = (MachineId, Ticks)>) -> Self {
        Self::new(RunTime::Only(options.into_iter().collect()))
    }

    /// Runs in one of these modes, which the scheduler chooses. With none, it may run nowhere.
    pub fn with_modes(modes: impl IntoIterator<Item = Mode>) -> Self {
        Self::only_on([]).with(|conditions| conditions.modes = modes.into_iter().collect())
    }

    /// Sets the time by which it must end.
    #[must_use]
    pub fn with_deadline(self, deadline: impl Into<Option<Ticks>>) -> Self {
        Self { deadline: deadline.into(), ..self }
    }

    /// Sets what finishing it on time is worth when not every job fits. A job of weight 0 is
    /// placed when that costs no other job's weight.
    #[must_use]
    pub fn with_weight(self, weight: u64) -> Self {
        Self { weight, ..self }
    }

    /// Sets its earliest start.
    #[must_use]
    pub fn with_release(self, release: Ticks) -> Self {
        self.with(|conditions| conditions.release = release)
    }

    /// Makes it start exactly then, under every objective, or be left out.
    #[must_use]
    pub fn with_fixed_start(self, start: impl Into<Option<Ticks>>) -> Self {
        self.with(|conditions| conditions.fixed_start = start.into())
    }

    /// Makes it wait for the end of another job, which may be added later.
    #[must_use]
    pub fn after(self, job: JobId) -> Self {
        self.after_transfer(job, 0)
    }

    /// As [`after`](Self::after), with a further wait if the two run on different machines.
    #[must_use]
    pub fn after_transfer(self, job: JobId, transfer: Ticks) -> Self {
        self.after_link(Link::new(job).with_transfer(transfer))
    }

    /// As [`after`](Self::after), with a further wait on any machine.
    #[must_use]
    pub fn after_lag(self, job: JobId, lag: Ticks) -> Self {
        self.after_link(Link::new(job).with_lag(lag))
    }

    /// As [`after`](Self::after), with the link's transfer and lag.
    #[must_use]
    pub fn after_link(self, link: Link) -> Self {
        self.with(|conditions| conditions.after.push(link))
    }

    /// Says that it reads something that lies on `machine`, such as the result of a job that ran
    /// earlier. On any other machine it cannot start before that `arrives`.
    #[must_use]
    pub fn with_input(self, machine: MachineId, arrives: Ticks) -> Self {
        self.with(|conditions| conditions.inputs.push((machine, arrives)))
    }

    /// Sets the amount of a resource that it holds from its start to its end.
    #[must_use]
    pub fn with_need(self, resource: ResourceId, amount: u64) -> Self {
        self.with(|conditions| set_amount(&mut conditions.needs, resource, amount))
    }

    /// Lets it run only on machines that have this tag.
    #[must_use]
    pub fn requiring(self, tag: TagId) -> Self {
        self.with(|conditions| conditions.requires.push(tag))
    }

    /// Sets what it uses up of a [budget](crate::ProblemBuilder::budget).
    #[must_use]
    pub fn with_spend(self, budget: BudgetId, amount: u64) -> Self {
        self.with(|conditions| set_amount(&mut conditions.spends, budget, amount))
    }

    /// Sets the family by which it needs [set-ups](crate::Setups).
    #[must_use]
    pub fn with_family(self, family: impl Into<Option<FamilyId>>) -> Self {
        self.with(|conditions| conditions.family = family.into())
    }

    fn with(mut self, change: impl FnOnce(&mut Conditions)) -> Self {
        change(self.conditions.get_or_insert_default());
        self
    }
}
