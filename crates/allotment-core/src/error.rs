//! Why a problem cannot be built.

use crate::{BudgetId, JobId, Labels, MachineId, Numbered, Problem, ResourceId, Window};

/// Bad input to [`ProblemBuilder`](crate::ProblemBuilder).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe(&Numbered))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum ProblemError {
    /// A machine has no slots.
    #[non_exhaustive]
    NoSlots { machine: MachineId },
    /// A machine's speed has a zero above or below the line.
    #[non_exhaustive]
    BadSpeed { machine: MachineId },
    /// A machine has more busy times than slots.
    #[non_exhaustive]
    TooManyBusyTimes { machine: MachineId, given: usize, slots: usize },
    /// A window closes before it opens.
    #[non_exhaustive]
    BackwardWindow { machine: MachineId, window: Window },
    /// A window opens before the one before it closes.
    #[non_exhaustive]
    OverlappingWindows { machine: MachineId, window: Window },
    /// A job's row of durations is not as long as the list of machines.
    #[non_exhaustive]
    WrongRowLength { job: JobId, given: usize, machines: usize },
    /// A job names a machine that the problem lacks.
    #[non_exhaustive]
    UnknownMachine { job: JobId, machine: MachineId },
    /// A job names a machine twice.
    #[non_exhaustive]
    RepeatedMachine { job: JobId, machine: MachineId },
    /// A machine becomes available after [`Problem::MAX_TIME`].
    #[non_exhaustive]
    OpensTooLate { machine: MachineId },
    /// With this job, the longest durations add up to more than [`Problem::MAX_TIME`].
    #[non_exhaustive]
    TimeOverflow { job: JobId },
    /// With this job, the weights add up to more than [`Problem::MAX_WEIGHT`].
    #[non_exhaustive]
    WeightOverflow { job: JobId },
    /// With this machine, there are more than [`Problem::MAX_LANES`] slots times windows.
    #[non_exhaustive]
    TooManyLanes { machine: MachineId },
    /// There are more than [`Problem::MAX_JOBS`] jobs.
    TooManyJobs,
    /// Each of these jobs waits for the next, and the last for the first.
    #[non_exhaustive]
    Cycle { jobs: Vec<JobId> },
    /// A dependency names a job that the problem lacks.
    #[non_exhaustive]
    UnknownLinkedJob { job: JobId },
    /// There are more than [`Problem::MAX_LINKS`] dependencies.
    TooManyLinks,
    /// A job needs a resource that is neither shared nor on any machine.
    #[non_exhaustive]
    UnknownResource { job: JobId, resource: ResourceId },
    /// Earlier work is said to hold a resource where there is none of it.
    #[non_exhaustive]
    UnknownHeldResource { resource: ResourceId },
    /// A resource is shared, and also a machine's own.
    #[non_exhaustive]
    SharedAndOwned { resource: ResourceId, machine: MachineId },
    /// A capacity is above [`Problem::MAX_AMOUNT`].
    #[non_exhaustive]
    CapacityOverflow { resource: ResourceId },
    /// A resource's number is not below [`Problem::MAX_RESOURCES`].
    TooManyResources,
    /// A job has more than [`Problem::MAX_MODES`] modes.
    #[non_exhaustive]
    TooManyModes { job: JobId },
    /// A job spends from a budget that the problem lacks.
    #[non_exhaustive]
    UnknownBudget { job: JobId, budget: BudgetId },
    /// A budget is above [`Problem::MAX_AMOUNT`].
    #[non_exhaustive]
    BudgetOverflow { budget: BudgetId },
    /// A budget's number is not below [`Problem::MAX_BUDGETS`].
    TooManyBudgets,
    /// A machine has set-up times, and no limit on its slots.
    #[non_exhaustive]
    SetupsWithoutSlots { machine: MachineId },
    /// The tables of set-up times have more than [`Problem::MAX_SETUPS`] entries.
    TooManySetups,
}

impl ProblemError {
    /// The message, in the caller's names and units.
    pub fn describe(&self, labels: &dyn Labels) -> String {
        let (job, machine) = (|id| labels.job(id), |id| labels.machine(id));
        match *self {
            Self::NoSlots { machine: id } => {
                format!("{} has 0 slots; expected at least 1", machine(id))
            }
            Self::BadSpeed { machine: id } => {
                format!("{} needs a finite speed above 0", machine(id))
            }
            Self::TooManyBusyTimes { machine: id, given, slots } => format!(
                "{} has {given} busy times for {slots} slots; expected at most one for each slot",
                machine(id)
            ),
            Self::BackwardWindow { machine: id, window } => format!(
                "{} has a window from {} that ends earlier, at {}",
                machine(id),
                labels.time(window.from),
                labels.time(window.until.unwrap_or(window.from))
            ),
            Self::OverlappingWindows { machine: id, window } => format!(
                "{} has a window from {} that overlaps the one before it; merge the two",
                machine(id),
                labels.time(window.from)
            ),
            Self::WrongRowLength { job: id, given, machines } => format!(
                "{} has {given} durations; expected {machines}, one for each machine",
                job(id)
            ),
            Self::UnknownMachine { job: id, machine: other } => {
                format!("{} names machine {}, which the problem lacks", job(id), other.index())
            }
            Self::RepeatedMachine { job: id, machine: other } => {
                format!("{} has two durations on {}; give one", job(id), machine(other))
            }
            Self::OpensTooLate { machine: id } => format!(
                "{} becomes available after the latest time, {}; use a coarser unit",
                machine(id),
                labels.time(Problem::MAX_TIME)
            ),
            Self::TimeOverflow { job: id } => format!(
                "with {} the durations add up to more than {}; use a coarser unit or fewer decimals",
                job(id),
                labels.time(Problem::MAX_TIME)
            ),
            Self::WeightOverflow { job: id } => format!(
                "with {} the weights add up to more than {}; scale them down",
                job(id),
                labels.weight(Problem::MAX_WEIGHT)
            ),
            Self::TooManyLanes { machine: id } => format!(
                "with {} the slots times windows of all machines pass the limit of {}",
                machine(id),
                Problem::MAX_LANES
            ),
            Self::TooManyJobs => format!("the limit is {} jobs", Problem::MAX_JOBS),
            Self::Cycle { ref jobs } => describe_cycle(jobs, labels),
            Self::UnknownLinkedJob { job: id } => {
                format!("a dependency names job {}, which the problem lacks", id.index())
            }
            Self::TooManyLinks => format!("the limit is {} dependencies", Problem::MAX_LINKS),
            Self::UnknownResource { job: id, resource } => format!(
                "{} needs {}, which is neither shared nor on any machine",
                job(id),
                labels.resource(resource)
            ),
            Self::UnknownHeldResource { resource } => {
                format!(
                    "{} is said to be held where there is none of it",
                    labels.resource(resource)
                )
            }
            Self::SharedAndOwned { resource, machine: id } => format!(
                "{} is shared by all machines, and {} has its own too; rename one of the two",
                labels.resource(resource),
                machine(id)
            ),
            Self::CapacityOverflow { resource } => format!(
                "a capacity of {} is above {}; use a coarser unit",
                labels.resource(resource),
                labels.amount(resource, Problem::MAX_AMOUNT)
            ),
            Self::TooManyResources => {
                format!("the limit is {} kinds of resource", Problem::MAX_RESOURCES)
            }
            Self::TooManyModes { job: id } => {
                format!("{} has more modes than the limit of {}", job(id), Problem::MAX_MODES)
            }
            Self::UnknownBudget { job: id, budget } => {
                format!(
                    "{} spends from {}, which the problem lacks",
                    job(id),
                    labels.budget(budget)
                )
            }
            Self::BudgetOverflow { budget } => format!(
                "{} is above {}; use a coarser unit",
                labels.budget(budget),
                labels.spending(budget, Problem::MAX_AMOUNT)
            ),
            Self::TooManyBudgets => format!("the limit is {} budgets", Problem::MAX_BUDGETS),
            Self::SetupsWithoutSlots { machine: id } => format!(
                "{} has set-up times, which belong to a slot, and no limit on its slots; \
                 give it a number of slots, or an empty table of set-ups",
                machine(id)
            ),
            Self::TooManySetups => {
                format!("the limit is {} set-up times in all tables", Problem::MAX_SETUPS)
            }
        }
    }
}

fn describe_cycle(jobs: &[JobId], labels: &dyn Labels) -> String {
    const NAMED: usize = 20;
    let mut names: Vec<_> = jobs.iter().take(NAMED).map(|&job| labels.job(job)).collect();
    if jobs.len() > NAMED {
        names.push(format!("a chain of {} more", jobs.len() - NAMED));
    }
    let first = names.first().cloned().unwrap_or_default();
    names.push(first.clone());
    let rest = names[1..].join(", which waits for ");
    format!("the dependencies form a cycle: {first} waits for {rest}; remove one of these links")
}
