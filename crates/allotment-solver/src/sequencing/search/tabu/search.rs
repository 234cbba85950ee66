//! Tabu search: make the best move that does not undo a recent one, even if it is for the worse.

use allotment_core::{Meter, Ticks};

use super::super::Phase;
use super::graph::Graph;
use super::neighbourhood::{Judge, Move, Passed, critical_path, reassign, reorder};
use crate::common::Random;
use crate::sequencing::model::Run;
use crate::sequencing::tuning::tabu::*;
use crate::sequencing::tuning::work;

/// Pairs of jobs share the entries of a table of this size. A clash only forbids one more move.
const ARC_SLOTS: usize = 1 << 14;

/// The steps until which moves are forbidden.
#[derive(Clone, Debug)]
struct TabuList {
    step: u32,
    /// For putting one job before another.
    arcs: Vec<u32>,
    /// By job, for changing its lane.
    lanes: Vec<u32>,
}

#[inline(always)]
fn arc(first: u32, second: u32) -> usize {
    (first.wrapping_mul(0x9E37_79B1) >> 18).wrapping_add(second) as usize % ARC_SLOTS
}

impl TabuList {
    #[inline(always)]
    fn forbids(&self, job: u32, passed: Passed) -> bool {
        match passed {
            Passed::FallsBehind(others) => {
                others.iter().any(|&other| self.arcs[arc(other, job)] > self.step)
            }
            Passed::Overtakes(others) => {
                others.iter().any(|&other| self.arcs[arc(job, other)] > self.step)
            }
            Passed::ChangesLane => self.lanes[job as usize] > self.step,
        }
    }
}

/// Picks the move of the lowest rating that is allowed, at random among equals.
struct Selection<'s> {
    tabu: &'s TabuList,
    random: &'s mut Random,
    /// A tabu move is allowed if it promises to beat this.
    best_makespan: Ticks,
    rating: f64,
    ties: usize,
    choice: Option<Move>,
    /// A tabu move, in case there are no others.
    fallback: (usize, Option<Move>),
}

impl Judge for Selection<'_> {
    #[inline(always)]
    fn limit(&self) -> f64 {
        self.rating
    }

    #[inline(always)]
    fn offer(&mut self, step: Move, passed: Passed, rating: f64, estimate: Ticks) {
        if estimate >= self.best_makespan && self.tabu.forbids(step.job, passed) {
            if self.choice.is_none() {
                self.fallback.0 += 1;
                if self.random.below(self.fallback.0) == 0 {
                    self.fallback.1 = Some(step);
                }
            }
            return;
        }
        self.ties = if rating < self.rating { 1 } else { self.ties + 1 };
        if self.ties == 1 || self.random.below(self.ties) == 0 {
            (self.rating, self.choice) = (rating, Some(step));
        }
    }
}

/// Settings whose best values differ between problems. A child mostly inherits those of a parent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strategy {
    /// A move is tabu for this many steps, and for up to as many again.
    tenure: usize,
    /// The price of work on an idle machine.
    base_price: f64,
}

impl Strategy {
    pub(super) fn random(random: &mut Random) -> Self {
        Self {
            tenure: TENURES.start + random.below(TENURES.len()),
            base_price: MOST_BASE_PRICE * f64::from(random.share() * random.share()),
        }
    }
}

/// The best schedule of a search.
#[derive(Clone, Debug)]
pub(super) struct Elite {
    pub(super) makespan: Ticks,
    /// By job.
    pub(super) runs: Vec<Run>,
    pub(super) lanes: Vec<u32>,
    pub(super) strategy: Strategy,
}

impl Elite {
    fn record(&mut self, graph: &mut Graph) {
        let is_on_time = !graph.with_deadlines.is_empty() && graph.makespan <= graph.target;
        self.makespan = if is_on_time { graph.lower_target() } else { graph.makespan };
        for job in graph.instance.live_jobs() {
            (self.runs[job], self.lanes[job]) = (graph.run(job), graph.nodes[job].lane);
        }
    }
}

/// Searches from the graph's schedule until the phase ends or the makespan is `good_enough`.
pub(super) fn search(
    graph: &mut Graph,
    phase: Phase,
    strategy: Strategy,
    good_enough: Ticks,
    random: &mut Random,
    meter: &mut Meter,
) -> Elite {
    let (instance, jobs) = (graph.instance, graph.nodes.len());
    let mut elite =
        Elite { makespan: 0, runs: vec![Run::OUT; jobs], lanes: vec![0; jobs], strategy };
    elite.record(graph);
    let mut tabu = TabuList { step: 0, arcs: vec![0; ARC_SLOTS], lanes: vec![0; jobs] };
    let mut prices = vec![0.0; instance.machine_count()];
    let has_slots = graph.lanes.len() > instance.machine_count();
    let has_choice = has_slots || instance.live_jobs().any(|job| instance.modes(job).len() > 1);
    let links: usize = instance.jobs.iter().map(|job| job.predecessors.len()).sum();
    let with_links = work::HEAD_WITH_LINKS + work::LINK * (links / jobs) as u64;
    // Heads and tails of many jobs do not fit in the cache.
    let work_per_update = if graph.has_summaries { with_links } else { work::HEAD }
        + (jobs / CACHED_JOBS).min(4) as u64;
    let mut path = Vec::new();

    while elite.makespan > good_enough
        && tabu.step < u32::MAX / 2
        && phase.progress(meter).is_some()
    {
        if has_choice && tabu.step.is_multiple_of(STEPS_BETWEEN_PRICES) {
            price_machines(graph, strategy.base_price, &mut prices);
        }
        critical_path(graph, random, &mut path);
        let mut selection = Selection {
            tabu: &tabu,
            random,
            best_makespan: elite.makespan,
            rating: f64::INFINITY,
            ties: 0,
            choice: None,
            fallback: (0, None),
        };
        reorder(graph, &path, &mut selection);

        let (early, late) = path.split_at(tabu.step as usize * 7919 % path.len().max(1));
        let flexible = late
            .iter()
            .chain(early)
            .filter(|&&job| has_choice && (has_slots || instance.modes(job as usize).len() > 1));
        let mut searched = 0;
        for &job in flexible {
            searched += reassign(graph, job, &prices, &mut selection);
            // A long path with many lanes would keep a step from ever ending.
            if searched > MOST_WORK_TO_REASSIGN {
                break;
            }
        }
        let Some(Move { job, lane, mut place, duration }) =
            selection.choice.or(selection.fallback.1)
        else {
            break;
        };
        tabu.step += 1;
        let until = tabu.step + (strategy.tenure + random.below(strategy.tenure)) as u32;
        if lane == graph.nodes[job as usize].lane as usize {
            let from = graph.place_of(job);
            place = from.wrapping_add(place);
            let sequence = &graph.sequences[lane];
            sequence[place.min(from)..from]
                .iter()
                .for_each(|&other| tabu.arcs[arc(other, job)] = until);
            sequence[from + 1..=place.max(from)]
                .iter()
                .for_each(|&other| tabu.arcs[arc(job, other)] = until);
        } else {
            tabu.lanes[job as usize] =
                until + random.below((LANE_TENURE * path.len() as f64) as usize) as u32;
        }
        let updated = graph.relocate(job, lane, place, duration);
        debug_assert!(!tabu.step.is_multiple_of(STEPS_BETWEEN_REBUILDS) || graph.matches_rebuild());
        meter.spend(
            work_per_update * updated as u64
                + 2 * work::JOB * path.len() as u64
                + 4 * work::MOVE
                + searched
                + work::PASSED_JOB * graph.lanes.len() as u64,
        );
        if graph.makespan < elite.makespan {
            elite.record(graph);
            meter.spend(work::PASSED_JOB * jobs as u64);
        }
    }
    elite
}

/// By machine, what a tick more of work there adds to a move's rating. It is high where the machine
/// or the whole shop is seldom idle, since more work then delays other paths than the one that the
/// estimate follows.
fn price_machines(graph: &Graph, base_price: f64, prices: &mut [f64]) {
    prices.fill(0.0);
    (0..graph.nodes.len())
        .for_each(|job| prices[graph.machine(job)] += graph.nodes[job].duration as f64);
    let congestion = |load: f64, lanes: f64| {
        let idle = LEAST_IDLE + 1.0 - load / (graph.makespan as f64 * lanes);
        1.0 / (idle * idle)
    };
    let shared_price =
        base_price + SHOP_PRICE * congestion(prices.iter().sum(), graph.lanes.len() as f64);
    for (price, machine) in prices.iter_mut().zip(graph.instance.problem.machines()) {
        *price = shared_price
            + MACHINE_PRICE * congestion(*price, machine.slot_limit().unwrap_or(1) as f64);
    }
}
