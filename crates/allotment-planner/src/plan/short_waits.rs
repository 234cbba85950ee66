//! Among plans that end equally early, takes one with short waits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{Placement, Problem, Schedule, Ticks};

use super::batch::Batch;
use super::clock::Clock;
use crate::queue::{Band, Rank, cost};

/// Reorders the independent jobs that run back to back on each slot. No job changes its slot, no
/// slot ends later, and every job that was on time stays so.
pub(super) fn reorder<J: Clone + Ord, M: Clone + Ord>(
    batch: &Batch<J, M>,
    problem: &Problem,
    schedule: &Schedule,
    clock: Clock,
) -> Schedule {
    let mut placed = schedule.placed().to_vec();
    placed.sort_unstable_by_key(|it| (it.machine, it.slot, it.start, it.end));
    for run in
        placed.chunk_by_mut(|a, b| (a.machine, a.slot, a.end) == (b.machine, b.slot, b.start))
    {
        let latest_end = |placement: &Placement| {
            let entry = batch.waiting[placement.job.index()].1;
            let due = clock
                .closing(entry.safe_end(entry.request.deadline))
                .filter(|_| !placement.late && !batch.is_hopeless(entry));
            due.map_or(Ticks::MAX, |due| due.max(placement.end))
        };
        let rank = |placement: &Placement| {
            let entry = batch.waiting[placement.job.index()].1;
            let band = if batch.is_starving(entry) { Band::Starving } else { Band::Queued };
            let cost = cost(
                clock.span(placement.end - placement.start).as_secs_f64(),
                entry.weight(),
                1.0,
            );
            Rank::new(band, cost, entry.waits_since(), (entry.request.deadline, placement.job))
        };
        smith(run, latest_end, rank);
    }
    let marked =
        |it: Placement| it.marked_late(problem.deadline(it.job).is_some_and(|due| it.end > due));
    Schedule::new(placed.into_iter().map(marked).collect(), schedule.unplaced().to_vec())
}

/// Smith's backward rule: of the jobs that may end last, the one with the highest rank does. The
/// given order must let each job end by its `latest_end`.
fn smith<Key: Ord>(
    run: &mut [Placement],
    latest_end: impl Fn(&Placement) -> Ticks,
    rank: impl Fn(&Placement) -> Key,
) {
    let mut end = run.last().map_or(0, |last| last.end);
    let mut jobs = Vec::from_iter(run.iter().map(|it| (latest_end(it), *it)));
    jobs.sort_by_key(|&(latest, _)| Reverse(latest));
    let (mut candidates, mut next) = (BinaryHeap::new(), 0);
    for place in run.iter_mut().rev() {
        while let Some((_, job)) = jobs.get(next).filter(|(latest, _)| *latest >= end) {
            candidates.push((rank(job), next));
            next += 1;
        }
        let (_, at) = candidates.pop().expect("an order that is on time exists");
        let job = jobs[at].1;
        let start = end - (job.end - job.start);
        *place = Placement::new(job.job, job.machine, job.slot, start, end);
        end = start;
    }
}
