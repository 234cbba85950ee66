//! Runs what does not fit on time after everything else.

use allotment_core::{Features, Problem, Schedule, verify};

use crate::solver::has_modes_or_budgets;
use crate::{assignment, sequencing};

/// Adds the jobs that a valid schedule leaves out, each after the other jobs of a window, and there
/// heaviest first. No other job moves. Beyond the [basic](Features::BASIC) features, a job may
/// also fill a gap between the others.
///
/// A job that then misses its deadline is marked late. One that fits in no window stays out.
pub fn run_late(problem: &Problem, schedule: &Schedule) -> Schedule {
    if has_modes_or_budgets(problem) {
        return match verify(problem, schedule) {
            Ok(()) => sequencing::multimode::run_late(problem, schedule, run_late),
            Err(_) => schedule.clone(),
        };
    }
    match problem.has_only(Features::BASIC) {
        true => assignment::run_late(problem, schedule),
        false => sequencing::run_late(problem, schedule),
    }
}
