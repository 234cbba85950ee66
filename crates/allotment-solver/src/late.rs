//! Runs what does not fit on time after everything else.

use std::cmp::Reverse;

use allotment_core::{JobId, Placement, Problem, Schedule, Ticks};

use crate::greedy::{Clocks, by_end};
use crate::instance::Instance;
use crate::pools::Pools;

/// Adds the jobs that a valid schedule leaves out, heaviest first, each after the other jobs of the
/// window in which it ends first. No other job moves.
///
/// A job that then misses its deadline is marked late. One that fits in no window stays out.
pub fn run_late(problem: &Problem, schedule: &Schedule) -> Schedule {
    let instance = Instance::new(problem, Pools::merged(problem));
    let mut free: Vec<Ticks> = instance.lanes.iter().map(|lane| lane.opens).collect();
    for entry in schedule.placed() {
        let lanes = problem.lanes_of(entry.machine);
        let open = instance.lanes[lanes.clone()].partition_point(|lane| lane.closes < entry.end);
        let own = lanes.skip(open).find(|&at| instance.lanes[at].slot == entry.slot);
        if let Some(at) = own {
            free[at] = free[at].max(entry.end);
        }
    }
    let mut clocks = Clocks::starting(&instance, |lane| {
        Some(free[lane as usize]).filter(|&free| free <= Problem::MAX_TIME)
    });
    let mut waiting = schedule.unplaced().to_vec();
    let order = |job: JobId| (Reverse(problem.weight(job)), instance.due(job));
    waiting.sort_by_key(|entry| order(entry.job));
    let mut placed = schedule.placed().to_vec();
    waiting.retain(|entry| {
        let job = entry.job;
        let (Some(offer), _) = clocks.best_by(&instance, job, Ticks::MAX, by_end) else {
            return true;
        };
        clocks.take(offer);
        let lane = &instance.lanes[offer.lane as usize];
        let start = offer.end - instance.ticks(job, offer.lane);
        let placement = Placement::new(job, lane.machine, lane.slot, start, offer.end);
        placed.push(placement.marked_late(offer.end > instance.due(job)));
        false
    });
    Schedule::new(placed, waiting)
}
