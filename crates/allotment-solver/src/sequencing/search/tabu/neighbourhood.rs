//! The moves of a critical path, each with an estimate of the makespan after it.
//!
//! Within a block of a lane these are the N7 moves of Zhang et al. (2007), rated as by Balas and
//! Vazacopoulos (1998). Between lanes they are those of Mastrolilli and Gambardella (2000).

use allotment_core::{MachineId, Ticks};

use super::graph::Graph;
use crate::common::Random;
use crate::sequencing::tuning::tabu::{BALANCE_WEIGHT, LONGEST_MOVE};
use crate::sequencing::tuning::work;

/// Puts a job at a place in a lane. Within its own lane, `place` is the wrapping distance from where
/// it is, which spares a search for every move that is not made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub(super) job: u32,
    pub(super) lane: usize,
    pub(super) place: usize,
    pub(super) duration: Ticks,
}

/// Hears of the moves. It may decline to look at those with a high rating.
pub(super) trait Judge {
    /// Moves rated above this need not be offered.
    fn limit(&self) -> f64;
    /// `passed` are the jobs of its own lane that the job overtakes or falls behind.
    fn offer(&mut self, step: Move, passed: Passed, rating: f64, estimate: Ticks);
}

/// Ratings are not whole, since on short jobs a price adds less than a tick. A signed number converts
/// in one instruction.
#[inline(always)]
fn rating_of(ticks: Ticks) -> f64 {
    ticks as i64 as f64
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Passed<'s> {
    FallsBehind(&'s [u32]),
    Overtakes(&'s [u32]),
    ChangesLane,
}

/// The longest paths through some jobs that run one after another in a lane. Joining two takes
/// constant time, and so does each estimate.
#[derive(Clone, Copy, Debug)]
struct Segment {
    /// In by the lane and out by the lane.
    across: Ticks,
    /// In by a predecessor, out by the lane.
    entering: Ticks,
    /// In by the lane, out by a successor.
    leaving: Ticks,
    /// In by a predecessor, out by a successor.
    inside: Ticks,
}

impl Segment {
    #[inline(always)]
    fn of(graph: &Graph, job: u32) -> Self {
        let job = job as usize;
        let (ready, across, after) =
            (graph.ready(job), graph.nodes[job].duration, graph.after(job));
        Self {
            across,
            entering: ready + across,
            leaving: across + after,
            inside: ready + across + after,
        }
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        Self {
            across: self.across + next.across,
            entering: next.entering.max(self.entering + next.across),
            leaving: self.leaving.max(self.across + next.leaving),
            inside: self.inside.max(next.inside).max(self.entering + next.leaving),
        }
    }

    /// Between a job that ends at `free` and one with the tail `tail`.
    #[inline(always)]
    fn longest(self, free: Ticks, tail: Ticks) -> Ticks {
        ((free + self.across).max(self.entering) + tail).max(free + self.leaving).max(self.inside)
    }
}

/// Fills `path` with a random critical path, from its start.
pub(super) fn critical_path(graph: &Graph, random: &mut Random, path: &mut Vec<u32>) {
    path.clear();
    let last_jobs = graph.sequences.iter().filter_map(|sequence| sequence.last().copied());
    let is_late =
        |&job: &u32| graph.ends[job as usize] + graph.deadline_tail(job as usize) == graph.makespan;
    let late = graph.with_deadlines.iter().copied().filter(is_late);
    let mut next = any(
        last_jobs.filter(|&job| graph.ends[job as usize] == graph.makespan).chain(late),
        random,
    );
    while let Some(job) = next {
        path.push(job);
        let (job, node) = (job as usize, &graph.nodes[job as usize]);
        let start = graph.start(job);
        let by_lane = Some(node.lane_before)
            .filter(|&before| graph.is_job(before) && graph.ends[before as usize] == start);
        next = if graph.ready(job) < start || (by_lane.is_some() && random.below(2) == 0) {
            by_lane
        } else {
            let machine = graph.machine(job);
            let links = graph.instance.jobs[job].predecessors.iter();
            let tight = links.filter(|link| {
                graph.ends[link.job.index()] + graph.transfer(link, machine) == start
            });
            any(tight.map(|link| link.job.index() as u32), random).or(by_lane)
        };
    }
    path.reverse();
}

#[inline(always)]
fn any(jobs: impl Iterator<Item = u32>, random: &mut Random) -> Option<u32> {
    jobs.enumerate()
        .filter(|&(seen, _)| seen == 0 || random.below(seen + 1) == 0)
        .last()
        .map(|pick| pick.1)
}

/// Only a closure that is an argument can carry an attribute.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// Offers the moves within the blocks of the path.
#[inline]
pub(super) fn reorder(graph: &Graph, path: &[u32], judge: &mut impl Judge) {
    for block in path
        .chunk_by(|&a, &b| graph.nodes[a as usize].lane_after == b)
        .filter(|block| block.len() > 1)
    {
        let (last, lane) = (block.len() - 1, graph.nodes[block[0] as usize].lane as usize);
        let free_before =
            |at: usize| graph.ends[graph.nodes[block[at] as usize].lane_before as usize];
        let tail_after =
            |at: usize| graph.tails[graph.nodes[block[at] as usize].lane_after as usize];
        let mut offer = inlined(
            #[inline(always)]
            |from: usize, to: usize, segment: Segment| {
                let estimate = segment.longest(free_before(from.min(to)), tail_after(from.max(to)));
                if rating_of(estimate) > judge.limit() {
                    return;
                }
                let job = block[from];
                let (is_safe, passed) = match from < to {
                    true => (
                        graph.may_follow(job as usize, block[to]),
                        Passed::FallsBehind(&block[from + 1..=to]),
                    ),
                    false => (
                        graph.may_precede(job as usize, block[to]),
                        Passed::Overtakes(&block[to..from]),
                    ),
                };
                if is_safe {
                    let step = Move {
                        job,
                        lane,
                        place: to.wrapping_sub(from),
                        duration: graph.nodes[job as usize].duration,
                    };
                    judge.offer(step, passed, rating_of(estimate), estimate);
                }
            },
        );
        // Changing the front of the first block, or the back of the last, cannot shorten the path.
        let front_matters = graph.start(block[0] as usize) > 0;
        let back_matters = graph.ends[block[last] as usize] < graph.makespan;
        let segment = |at: usize| Segment::of(graph, block[at]);
        let (front, back) = (segment(0), segment(last));
        if last == 1 {
            offer(0, 1, back.then(front));
            continue;
        }
        // `inner` is the jobs between the one at `at` and the end of the block that is passed.
        let mut inner = segment(1);
        if front_matters {
            offer(0, 1, inner.then(front));
        }
        for at in (2..=last.min(LONGEST_MOVE)).filter(|_| front_matters) {
            let own = segment(at);
            offer(at, 0, own.then(front).then(inner));
            inner = inner.then(own);
            offer(0, at, inner.then(front));
        }
        let mut inner = segment(last - 1);
        if back_matters {
            offer(last - 1, last, back.then(inner));
        }
        for at in
            (usize::from(front_matters)..last - 1).rev().take(LONGEST_MOVE).filter(|_| back_matters)
        {
            let own = segment(at);
            offer(at, last, inner.then(back).then(own));
            inner = own.then(inner);
            offer(last, at, back.then(inner));
        }
    }
}

/// Offers the best place in each other lane for a job of the path. `prices` are those of work, by
/// machine. Returns the work.
#[inline]
pub(super) fn reassign(graph: &Graph, job: u32, prices: &[f64], judge: &mut impl Judge) -> u64 {
    let (instance, at, node) = (graph.instance, job as usize, &graph.nodes[job as usize]);

    let links = (instance.jobs[at].predecessors.len() + instance.jobs[at].successors.len()) as u64;
    let mut searched = 0;
    for (machine, duration) in instance.modes(at) {
        // A longer duration fills the lanes, which costs more than the estimate shows.
        let (from, to) = (prices[graph.machine(at)], prices[machine]);
        let rise = (from + to) / 2.0 * (duration as i64 - node.duration as i64) as f64
            + BALANCE_WEIGHT * (to - from) * rating_of(duration);
        let rate = |estimate: Ticks| rating_of(estimate) + rise;
        let (ready, after) = graph.margins_on(at, machine);
        searched += work::MODE + work::LINK * links;
        if rate(ready + duration + after) > judge.limit() {
            continue;
        }
        for lane in instance
            .problem
            .lanes_of(MachineId::new(machine))
            .filter(|&lane| lane != node.lane as usize)
        {
            let sequence = &graph.sequences[lane];
            searched += work::PLACE * u64::from(4 + (sequence.len() + 1).ilog2());
            let early = sequence.partition_point(|&other| graph.ends[other as usize] <= ready);
            let mut best = (Ticks::MAX, 0);
            for place in (early..=sequence.len()).take(LONGEST_MOVE) {
                searched += work::PLACE;
                let (before, next) = graph.around(lane, place);
                let tail = graph.tails[next as usize];
                let estimate = ready.max(graph.ends[before as usize]) + duration + after.max(tail);
                best = best.min((estimate, place));
                if tail <= after {
                    break;
                }
            }
            let (estimate, place) = best;
            let (before, next) = graph.around(lane, place);
            if rate(estimate) <= judge.limit()
                && graph.may_follow(at, before)
                && graph.may_precede(at, next)
            {
                judge.offer(
                    Move { job, lane, place, duration },
                    Passed::ChangesLane,
                    rate(estimate),
                    estimate,
                );
            }
        }
    }
    searched
}
