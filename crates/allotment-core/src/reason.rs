//! Why a job is left out.

use std::fmt;

use crate::constraints::Earliest;
use crate::{BudgetId, JobId, Labels, Lane, Numbered, Problem, ResourceId, TagId, Ticks};

/// Why a job is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Reason {
    /// It may run on no machine.
    NoEligibleMachine,
    /// The machines that may run it have no window left.
    NoAvailableMachine,
    /// It is longer than every window of the machines that may run it.
    #[non_exhaustive]
    TooLongForAnyWindow {
        /// Its shortest duration.
        shortest: Ticks,
    },
    /// It would miss its deadline even with every machine to itself.
    #[non_exhaustive]
    TooLongForDeadline {
        /// The earliest that it could end.
        earliest_end: Ticks,
    },
    /// It fits alone, but other jobs took the room.
    CrowdedOut,
    /// A job that it waits for is left out.
    #[non_exhaustive]
    PredecessorLeftOut {
        /// That job.
        predecessor: JobId,
    },
    /// It requires a tag that no machine has.
    #[non_exhaustive]
    MissingTag {
        /// That tag.
        tag: TagId,
    },
    /// It needs more of a resource than any machine that may run it has.
    #[non_exhaustive]
    NeedsTooMuch {
        /// That resource.
        resource: ResourceId,
        /// What it needs.
        need: u64,
        /// The most that it could have.
        most: u64,
    },
    /// Each of its needs is met on some machine, but on none are they all.
    NeedsFitNoMachine,
    /// It would miss its deadline even if it and its predecessors had every machine to themselves.
    #[non_exhaustive]
    ChainTooLongForDeadline {
        /// It cannot end before this.
        earliest_end: Ticks,
    },
    /// By the time that its release and its predecessors let it start, no window has room for it.
    #[non_exhaustive]
    NoWindowLeft {
        /// It cannot start before this.
        ready: Ticks,
    },
    /// No machine could start it at its fixed start, even with nothing else in the way.
    #[non_exhaustive]
    MissesFixedStart {
        /// That time.
        fixed_start: Ticks,
    },
    /// Too little of a budget is left for it.
    #[non_exhaustive]
    OverBudget {
        /// That budget.
        budget: BudgetId,
    },
}

impl Reason {
    /// The reason that applies if this job is left out, as far as the job alone shows it.
    /// [`Schedule::from_starts`](crate::Schedule::from_starts) also looks at its predecessors.
    pub fn for_job(problem: &Problem, job: JobId) -> Self {
        let reason =
            Self::unmet_demand(problem, job).unwrap_or_else(|| Self::by_lanes(problem, job));
        let may_start_at_once = problem.release(job) == 0
            && problem.inputs(job).is_empty()
            && problem.fixed_start(job).is_none();
        if may_start_at_once
            || !matches!(reason, Self::CrowdedOut | Self::TooLongForDeadline { .. })
        {
            return reason;
        }
        let alone = Earliest::of(problem, job, |machine| problem.release_on(job, machine));
        Self::by_time(problem, job, alone, |earliest_end| Self::TooLongForDeadline { earliest_end })
    }

    /// For a job whose predecessors all run.
    pub(crate) fn in_chain(problem: &Problem, job: JobId, earliest: Earliest) -> Self {
        match Self::for_job(problem, job) {
            Self::CrowdedOut => Self::by_time(problem, job, earliest, |earliest_end| {
                Self::ChainTooLongForDeadline { earliest_end }
            }),
            reason => reason,
        }
    }

    fn by_time(problem: &Problem, job: JobId, earliest: Earliest, late: fn(Ticks) -> Self) -> Self {
        match earliest.end {
            Ticks::MAX => match problem.fixed_start(job) {
                Some(fixed_start) => Self::MissesFixedStart { fixed_start },
                None => Self::NoWindowLeft { ready: earliest.ready },
            },
            end if problem.hard_deadline(job).is_some_and(|deadline| end > deadline) => late(end),
            _ => Self::CrowdedOut,
        }
    }

    /// A tag or a need that no machine can give the job.
    fn unmet_demand(problem: &Problem, job: JobId) -> Option<Self> {
        let is_missing =
            |&&tag: &&TagId| !problem.machines().iter().any(|host| host.has_tags(&[tag]));
        if let Some(&tag) = problem.requires(job).iter().find(is_missing) {
            return Some(Self::MissingTag { tag });
        }
        let machines = || problem.durations(job).map(|option| option.0);
        machines().next()?;
        if machines().any(|machine| problem.meets_needs(job, machine)) {
            return None;
        }
        let too_much = problem.needs(job).iter().find_map(|&(resource, need)| {
            let most = machines().map(|machine| problem.capacity(machine, resource)).max()?;
            (need > most).then_some(Self::NeedsTooMuch { resource, need, most })
        });
        too_much.or(Some(Self::NeedsFitNoMachine))
    }

    fn by_lanes(problem: &Problem, job: JobId) -> Self {
        if problem.runs_anywhere(job) && !problem.has_modes(job) && problem.needs(job).is_empty() {
            let lanes = problem.best_lanes.iter().map(|&at| &problem.lanes()[at..=at]);
            let options =
                lanes.filter_map(|lane| Some((problem.duration(job, lane[0].machine)?, lane)));
            let reason = Self::among(options, problem.hard_deadline(job));
            let has_machines = reason == Self::NoEligibleMachine && problem.machine_count() > 0;
            return if has_machines { Self::NoAvailableMachine } else { reason };
        }
        let lanes_of = |machine| &problem.lanes()[problem.lanes_of(machine)];
        let options = problem.durations(job).filter(|option| problem.meets_needs(job, option.0));
        let options = options.map(|(machine, duration)| (duration, lanes_of(machine)));
        Self::among(options, problem.hard_deadline(job))
    }

    /// For a job with these durations, each with the lanes in which it holds.
    fn among<'a>(
        options: impl Iterator<Item = (Ticks, &'a [Lane])>,
        deadline: Option<Ticks>,
    ) -> Self {
        let (mut is_eligible, mut shortest, mut earliest_end) = (false, None, None);
        for (duration, lanes) in options {
            is_eligible = true;
            for lane in lanes {
                shortest = shortest.into_iter().chain([duration]).min();
                if lane.fits(duration, deadline) {
                    return Self::CrowdedOut;
                } else if lane.fits(duration, None) {
                    earliest_end = earliest_end.into_iter().chain([lane.opens + duration]).min();
                }
            }
        }
        match (shortest, earliest_end) {
            (None, _) if is_eligible => Self::NoAvailableMachine,
            (None, _) => Self::NoEligibleMachine,
            (Some(shortest), None) => Self::TooLongForAnyWindow { shortest },
            (_, Some(earliest_end)) => Self::TooLongForDeadline { earliest_end },
        }
    }

    /// The reason and its remedy, in the caller's units.
    pub fn describe(&self, labels: &dyn Labels) -> String {
        match *self {
            Self::NoEligibleMachine => "may run on no machine; allow it on one".to_owned(),
            Self::NoAvailableMachine => {
                "no machine that may run it is available; open a window or add a machine".to_owned()
            }
            Self::TooLongForAnyWindow { shortest } => format!(
                "too long for any window: it needs at least {}; split it or widen a window",
                labels.time(shortest)
            ),
            Self::TooLongForDeadline { earliest_end } => format!(
                "too long for its deadline: it cannot end before {}; move the deadline",
                labels.time(earliest_end)
            ),
            Self::CrowdedOut => {
                "crowded out by other jobs; raise its weight, allow more time or add a machine"
                    .to_owned()
            }
            Self::PredecessorLeftOut { predecessor } => {
                format!("its predecessor, {}, is left out", labels.job(predecessor))
            }
            Self::MissingTag { tag } => {
                format!("requires {}, which no machine has; give it to one", labels.tag(tag))
            }
            Self::NeedsTooMuch { resource, need, most } => format!(
                "needs more {} than any machine that may run it can give: {}, against at most {}",
                labels.resource(resource),
                labels.amount(resource, need),
                labels.amount(resource, most)
            ),
            Self::NeedsFitNoMachine => {
                "no single machine that may run it has all that it needs; lower a need".to_owned()
            }
            Self::ChainTooLongForDeadline { earliest_end } => format!(
                "its chain of predecessors is too long for its deadline: it cannot end before {}; \
                 move the deadline",
                labels.time(earliest_end)
            ),
            Self::NoWindowLeft { ready } => format!(
                "it cannot start before {}, and no window has room for it then; widen a window",
                labels.time(ready)
            ),
            Self::MissesFixedStart { fixed_start } => format!(
                "its release, its predecessors or the machines' windows rule out a start at {}; \
                 move its fixed start",
                labels.time(fixed_start)
            ),
            Self::OverBudget { budget } => format!(
                "too little of {} is left for it; raise the budget or its weight",
                labels.budget(budget)
            ),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&Numbered))
    }
}
