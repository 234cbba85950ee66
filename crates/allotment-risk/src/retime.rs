//! Lays an earlier plan out on today's durations.

use allotment_core::{Problem, Schedule, verify};

use crate::RiskError;
use allotment_core::follow::{FOLLOWED, Follower, NEVER};

/// The schedule in which the jobs of `plan` keep their machines, modes and order, but take the
/// problem's durations. A job that then misses its deadline is marked late. One that misses its
/// last window or its fixed start is left out, with its successors.
///
/// # Errors
/// If the plan breaks a rule that has nothing to do with durations.
pub fn retimed(problem: &Problem, plan: &Schedule) -> Result<Schedule, RiskError> {
    problem.refuse_beyond(FOLLOWED, "risk")?;
    let mut follower = Follower::new(problem, 1);
    let (mut steps, mut is_dropped) =
        (follower.steps(plan, |_| 0), vec![false; problem.job_count()]);
    for step in &steps {
        let ready = follower.ready(step);
        let run = follower.fit(step, ready, step.duration);
        is_dropped[step.job.index()] = run.end == NEVER
            || problem.fixed_start(step.job).is_some_and(|start| start != run.start)
            || problem.predecessors(step.job).iter().any(|link| is_dropped[link.job.index()]);
        if !is_dropped[step.job.index()] {
            follower.start(step, run);
        }
    }
    // A job that may not run on its machine has no step, and the verifier says why.
    let is_whole = steps.len() == plan.placed().len();
    steps.retain(|step| !is_dropped[step.job.index()]);
    let schedule = if is_whole { follower.schedule(steps.iter()) } else { plan.clone() };
    verify(problem, &schedule).map_err(RiskError::InvalidSchedule)?;
    Ok(schedule)
}
