//! The rules that a schedule or a proof can break.

use std::fmt;
use std::ops::Deref;

use crate::{
    BudgetId, Claim, JobId, Labels, MachineId, ModeId, Numbered, Objective, ResourceId, Ticks,
};

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe(&Numbered))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Violation {
    /// The schedule names a job that the problem lacks.
    #[non_exhaustive]
    UnknownJob { job: JobId },
    /// A job is neither placed nor listed as left out.
    #[non_exhaustive]
    MissingJob { job: JobId },
    /// A job appears more than once.
    #[non_exhaustive]
    RepeatedJob { job: JobId },
    /// A job is on a machine that the problem lacks.
    #[non_exhaustive]
    UnknownMachine { job: JobId, machine: MachineId },
    /// A job is on a slot that its machine lacks.
    #[non_exhaustive]
    UnknownSlot { job: JobId, machine: MachineId, slot: usize },
    /// A job is on a machine where it may not run.
    #[non_exhaustive]
    Ineligible { job: JobId, machine: MachineId },
    /// A job's start and end are not its duration apart.
    #[non_exhaustive]
    WrongDuration { job: JobId, start: Ticks, end: Ticks, needed: Ticks },
    /// A job ends after its deadline and is not marked late.
    #[non_exhaustive]
    MissedDeadline { job: JobId, end: Ticks, deadline: Ticks },
    /// A job is marked late but is on time.
    #[non_exhaustive]
    NotLate { job: JobId },
    /// A job is not inside one window of its machine.
    #[non_exhaustive]
    OutsideWindows { job: JobId, machine: MachineId },
    /// A job starts while its slot is still busy.
    #[non_exhaustive]
    SlotBusy { job: JobId, machine: MachineId, busy_until: Ticks },
    /// Two jobs share a slot at some moment.
    #[non_exhaustive]
    Overlap { first: JobId, second: JobId, machine: MachineId },
    /// A certificate's evidence does not prove its claim.
    #[non_exhaustive]
    Unproved { claim: Claim },
    /// A complete schedule ends before the lower bound.
    #[non_exhaustive]
    BoundAboveMakespan { bound: Ticks, makespan: Ticks },
    /// The schedule has more weight on time than the bound allows.
    #[non_exhaustive]
    BoundBelowWeight { bound: u64, weight: u64 },
    /// The schedule has all the jobs on time that are said to conflict.
    ConflictFits,
    /// A job starts before its release, or before an input has reached its machine.
    #[non_exhaustive]
    BeforeRelease { job: JobId, release: Ticks },
    /// A job runs although one that it waits for does not.
    #[non_exhaustive]
    PredecessorLeftOut { job: JobId, predecessor: JobId },
    /// A job starts before a predecessor has ended and any transfer or lag is over.
    #[non_exhaustive]
    BeforePredecessor { job: JobId, predecessor: JobId, ready: Ticks },
    /// A job needs more of a resource than its machine can ever give.
    #[non_exhaustive]
    NeedsTooMuch { job: JobId, machine: MachineId, resource: ResourceId },
    /// With the start of this job, more of a resource is in use than there is. The machine is
    /// `None` for a shared resource.
    #[non_exhaustive]
    OverCapacity { job: JobId, machine: Option<MachineId>, resource: ResourceId, time: Ticks },
    /// The outcome's status or value is not that of the problem's objective.
    #[non_exhaustive]
    WrongObjective { objective: Objective },
    /// A complete schedule has a response or a tardiness below the bound.
    #[non_exhaustive]
    BoundAboveObjective { bound: u128, value: u128 },
    /// A job runs in a mode that it lacks.
    #[non_exhaustive]
    UnknownMode { job: JobId, mode: ModeId },
    /// A job does not start at its fixed start.
    #[non_exhaustive]
    NotAtFixedStart { job: JobId, fixed_start: Ticks },
    /// A job starts before its slot is set up for it. `before` is the slot's last job, if any.
    #[non_exhaustive]
    NoTimeForSetup { job: JobId, before: Option<JobId>, ready: Ticks },
    /// The placed jobs spend more than a budget.
    #[non_exhaustive]
    OverBudget { budget: BudgetId, spent: u64, limit: u64 },
}

impl Violation {
    /// The message, in the caller's names and units.
    pub fn describe(&self, labels: &dyn Labels) -> String {
        let (name, host, time) = (|j| labels.job(j), |m| labels.machine(m), |t| labels.time(t));
        match *self {
            Self::UnknownJob { job } => format!("the problem has no job {}", job.index()),
            Self::MissingJob { job } => format!("{} is neither placed nor left out", name(job)),
            Self::RepeatedJob { job } => format!("{} appears more than once", name(job)),
            Self::UnknownMachine { job, machine } => {
                format!("{} is on machine {}, which the problem lacks", name(job), machine.index())
            }
            Self::UnknownSlot { job, machine, slot } => {
                format!("{} is on slot {slot}, which {} lacks", name(job), host(machine))
            }
            Self::Ineligible { job, machine } => {
                format!("{} may not run on {}", name(job), host(machine))
            }
            Self::WrongDuration { job, start, end, needed } => {
                let (start, end, needed) = (time(start), time(end), time(needed));
                format!("{} runs from {start} to {end} but takes {needed}", name(job))
            }
            Self::MissedDeadline { job, end, deadline } => {
                let (end, deadline) = (time(end), time(deadline));
                format!("{} ends at {end}, after its deadline of {deadline}", name(job))
            }
            Self::NotLate { job } => format!("{} is marked late but is on time", name(job)),
            Self::OutsideWindows { job, machine } => {
                format!("{} does not run inside one window of {}", name(job), host(machine))
            }
            Self::SlotBusy { job, machine, busy_until } => format!(
                "{} starts while its slot of {} is busy, until {}",
                name(job),
                host(machine),
                time(busy_until)
            ),
            Self::Overlap { first, second, machine } => {
                format!("{} and {} overlap on {}", name(first), name(second), host(machine))
            }
            Self::Unproved { claim } => {
                let claim = match claim {
                    Claim::MakespanAtLeast(bound) => format!("the lower bound {}", time(bound)),
                    Claim::Infeasible => "that the batch is infeasible".to_owned(),
                    Claim::WeightAtMost(bound) => {
                        format!("the weight bound {}", labels.weight(bound))
                    }
                    Claim::ObjectiveAtLeast(bound) => {
                        format!("the objective bound {}", labels.weighted_time(bound))
                    }
                };
                format!("the certificate does not prove {claim}")
            }
            Self::BoundAboveMakespan { bound, makespan } => {
                format!("the lower bound {} is above the makespan {}", time(bound), time(makespan))
            }
            Self::BoundBelowWeight { bound, weight } => {
                let (bound, weight) = (labels.weight(bound), labels.weight(weight));
                format!("the weight bound {bound} is below the weight on time, {weight}")
            }
            Self::ConflictFits => "the jobs said to conflict are all on time".to_owned(),
            Self::BeforeRelease { job, release } => {
                format!("{} starts before its release at {}", name(job), time(release))
            }
            Self::PredecessorLeftOut { job, predecessor } => {
                format!("{} runs although {} is left out", name(job), name(predecessor))
            }
            Self::BeforePredecessor { job, predecessor, ready } => format!(
                "{} starts too soon: it must wait for {} until {}",
                name(job),
                name(predecessor),
                time(ready)
            ),
            Self::NeedsTooMuch { job, machine, resource } => {
                let resource = labels.resource(resource);
                format!("{} needs more {resource} than {} can give", name(job), host(machine))
            }
            Self::OverCapacity { job, machine, resource, time: at } => format!(
                "when {} starts, at {}, more {} is in use than {}",
                name(job),
                time(at),
                labels.resource(resource),
                machine.map_or("there is".to_owned(), |id| format!("{} has", host(id)))
            ),
            Self::WrongObjective { objective } => {
                format!(
                    "the outcome does not state the schedule's {objective}, which is the objective"
                )
            }
            Self::BoundAboveObjective { bound, value } => {
                let (bound, value) = (labels.weighted_time(bound), labels.weighted_time(value));
                format!("the objective bound {bound} is above the objective's value, {value}")
            }
            Self::UnknownMode { job, mode } => {
                format!("{} runs in mode {}, which it lacks", name(job), mode.index())
            }
            Self::NotAtFixedStart { job, fixed_start } => {
                format!("{} does not start at its fixed start, {}", name(job), time(fixed_start))
            }
            Self::NoTimeForSetup { job, before, ready } => format!(
                "{} starts too soon: its set-up{} lasts until {}",
                name(job),
                before.map_or(String::new(), |before| format!(" after {}", name(before))),
                time(ready)
            ),
            Self::OverBudget { budget, spent, limit } => format!(
                "the jobs spend {} of {}, which is {}",
                labels.spending(budget, spent),
                labels.budget(budget),
                labels.spending(budget, limit)
            ),
        }
    }
}

/// Every rule that a check found broken; never none. It reads as a slice.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Violations(Vec<Violation>);

impl Violations {
    pub(super) fn or_ok(found: Vec<Violation>) -> Result<(), Self> {
        if found.is_empty() { Ok(()) } else { Err(Self(found)) }
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [first, _, ..] => write!(f, "{first} (and {} more)", self.0.len() - 1),
            all => all.iter().try_for_each(|only| only.fmt(f)),
        }
    }
}

impl Deref for Violations {
    type Target = [Violation];

    fn deref(&self) -> &[Violation] {
        &self.0
    }
}

impl IntoIterator for Violations {
    type Item = Violation;
    type IntoIter = std::vec::IntoIter<Violation>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
