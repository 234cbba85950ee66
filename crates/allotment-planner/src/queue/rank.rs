//! The order of waiting jobs within a tenant and a priority.

use std::time::Duration;

use crate::jobs::{Advice, JobEntry, Remainder};
use crate::time::{INSTANT, SHORTEST_ESTIMATE};

/// A job that holds this share of the cluster is wide.
const WIDE_SHARE: f64 = 0.03;
/// The power of its width by which a wide job's cost falls.
const WIDE_POWER: f64 = 0.12;
/// What a job's slack in its group counts against the group's work.
const SLACK_WEIGHT: f64 = 0.7;
/// What a group gains for each time that its critical path is as long as its work would take on
/// the whole cluster, and for how many times at most.
const NARROW_GAIN: f64 = 0.4;
const MOST_NARROW: f64 = 8.0;
/// What a group loses if it holds the whole cluster.
const HOLDING_LOSS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Band {
    /// Out of patience; the oldest first.
    Starving,
    AheadOfPlan,
    /// In the order of the plan.
    Planned,
    Queued,
}

/// The least goes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank<J> {
    pub(crate) band: Band,
    /// The bits of a number that is not negative, which sort as it does.
    cost: u32,
    pub(crate) since: Duration,
    pub(crate) job: J,
}

impl<J> Rank<J> {
    pub(crate) fn new(band: Band, cost: f32, since: Duration, job: J) -> Self {
        let is_by_cost = matches!(band, Band::AheadOfPlan | Band::Queued);
        Self { band, cost: if is_by_cost { cost.to_bits() } else { 0 }, since, job }
    }

    pub(crate) fn of<M>(job: J, entry: &JobEntry<J, M>, cost: f32) -> Self {
        let band = match entry.planned() {
            Some(placement) => return Self::new(Band::Planned, cost, placement.handover(), job),
            None if entry.is_starving => Band::Starving,
            None if entry.advice == Advice::Ahead => Band::AheadOfPlan,
            None => Band::Queued,
        };
        Self::new(band, cost, entry.waits_since(), job)
    }

    pub(crate) fn cost(&self) -> f64 {
        f32::from_bits(self.cost).into()
    }
}

/// Smith's ratio of time to weight, for a job that holds this share of the cluster.
///
/// Narrow jobs rank by their area. Wide ones would then wait until their patience ends, and the
/// machines would be drained for each. So among those, the wider costs a little less.
pub(crate) fn cost(seconds: f64, weight: u64, share: f64) -> f32 {
    let width = if share > 0.0 { share / WIDE_SHARE } else { 1.0 };
    let width = if width > 1.0 { libm::pow(width, -WIDE_POWER) } else { width };
    (seconds.max(SHORTEST_ESTIMATE.as_secs_f64()) * width / weight as f64).min(f32::MAX.into())
        as f32
}

/// The time by which a job of a group ranks, if this chain begins with it.
///
/// The group with the least work left goes first. A job that can wait without delaying its group
/// counts as more work, and a group that its critical path holds up counts as less, since it
/// leaves most of the cluster to the others. One that holds much already gains less from more.
pub(crate) fn time_in_group(group: &Remainder, path: Duration) -> f64 {
    let at_once = if group.share > 0.0 { f64::from(group.share).recip() } else { 1.0 };
    let work = group.work.max(INSTANT).as_secs_f64();
    let slack = group.critical_path.saturating_sub(path).as_secs_f64() * at_once;
    let narrowness = group.critical_path.as_secs_f64() * at_once / work;
    (work + SLACK_WEIGHT * slack) * (1.0 + HOLDING_LOSS * f64::from(group.held))
        / (1.0 + NARROW_GAIN * narrowness.min(MOST_NARROW))
}
