//! What makes one schedule better than another.

use std::fmt;

use crate::{JobId, Placement, Problem, Schedule, Ticks};

/// What to minimise among the schedules that keep the most weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Objective {
    /// The time at which the last job ends.
    #[default]
    Makespan,
    /// The sum of each job's weight times the time from its release to its end.
    Response,
    /// The sum of each job's weight times the time by which it misses its deadline. Deadlines are
    /// then soft: a late job runs, and is marked late.
    Tardiness,
}

impl Objective {
    /// Every objective.
    pub const ALL: &[Self] = &[Self::Makespan, Self::Response, Self::Tardiness];

    /// Whether it adds up each job's weight times the time by which the job ends after it is
    /// [`due`](Self::due), rather than taking the last end.
    #[inline]
    pub fn is_sum(self) -> bool {
        match self {
            Self::Makespan => false,
            Self::Response | Self::Tardiness => true,
        }
    }

    /// Whether deadlines are soft, so that a schedule with late jobs is complete.
    #[inline]
    pub fn allows_late_jobs(self) -> bool {
        match self {
            Self::Makespan | Self::Response => false,
            Self::Tardiness => true,
        }
    }

    /// The time from which the job's end counts; `None` if it never does.
    #[inline]
    pub fn due(self, problem: &Problem, job: JobId) -> Option<Ticks> {
        match self {
            Self::Makespan => Some(0),
            Self::Response => Some(problem.release(job)),
            Self::Tardiness => problem.deadline(job),
        }
    }

    /// Its value over the jobs that the schedule places.
    pub fn value(self, problem: &Problem, schedule: &Schedule) -> u128 {
        if !self.is_sum() {
            return schedule.makespan().into();
        }
        let cost = |&Placement { job, end, .. }: &Placement| {
            let delay = self.due(problem, job).map_or(0, |due| end.saturating_sub(due));
            u128::from(problem.weight(job)) * u128::from(delay)
        };
        schedule.placed().iter().map(cost).fold(0, u128::saturating_add)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn is_makespan(&self) -> bool {
        !self.is_sum()
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Makespan => "makespan",
            Self::Response => "response",
            Self::Tardiness => "tardiness",
        })
    }
}
