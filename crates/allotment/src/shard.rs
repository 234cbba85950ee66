//! Splits named durations into even parts.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::{Budget, Problem};

use crate::planner::HORIZON;
use crate::{JobSpec, MachineSpec, Planner, PlannerError};

/// One part of a split by [`shard`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Shard<J> {
    /// Its jobs, by id.
    pub jobs: Vec<J>,
    /// The sum of their durations.
    pub total: Duration,
}

/// Splits jobs into `count` shards so that the longest shard is as short as the solver can make it.
///
/// Every job is in exactly one shard, and no shard is empty unless there are fewer jobs than
/// shards. With one version of this library the split depends on the ids and durations alone, not
/// on their order or on the processor, so each CI runner can compute it and keep its own part.
///
/// ```
/// use std::time::Duration;
///
/// let tests = [("api", 3), ("auth", 3), ("cache", 2), ("cli", 2), ("db", 2)];
/// let shards = allotment::shard(tests.map(|(name, s)| (name, Duration::from_secs(s))), 2)?;
/// assert!(shards.iter().all(|shard| shard.total == Duration::from_secs(6)));
/// # Ok::<(), allotment::PlannerError>(())
/// ```
///
/// # Errors
/// If an id is repeated, or `count` is 0 or above [`Problem::MAX_LANES`].
pub fn shard<J: Clone + Ord + Debug>(
    jobs: impl IntoIterator<Item = (J, Duration)>,
    count: usize,
) -> Result<Vec<Shard<J>>, PlannerError> {
    if !(1..=Problem::MAX_LANES).contains(&count) {
        return Err(PlannerError::BadShardCount { count });
    }
    let mut jobs: Vec<(J, Duration)> = jobs.into_iter().collect();
    jobs.sort_unstable();
    let mut planner = Planner::new();
    for machine in 0..count.min(jobs.len()) {
        planner.add_machine(machine, MachineSpec::new())?;
    }
    for (job, duration) in &jobs {
        // Jobs that were timed at zero spread out too, and none is too long to get a shard.
        planner.add_job(job, JobSpec::new(*duration.clamp(&Duration::from_nanos(1), &HORIZON)))?;
    }
    let plan = planner.replan(Duration::ZERO, &Budget::default());
    let mut shards = vec![Shard { jobs: Vec::new(), total: Duration::ZERO }; count];
    for (job, duration) in &jobs {
        // Without deadlines and windows, every job has a place.
        let shard = &mut shards[plan.assignment(job).map_or(0, |assignment| assignment.machine)];
        shard.jobs.push(job.clone());
        shard.total = shard.total.saturating_add(*duration);
    }
    Ok(shards)
}
