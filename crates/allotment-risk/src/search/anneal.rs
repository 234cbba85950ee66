//! Simulated annealing on the machines and the order of a plan.

use allotment_core::{MachineId, Meter, Problem};
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use super::evaluator::{Evaluator, count_above};
use super::plan::{Decoder, Plan};
use super::scenarios::Scenarios;
use crate::RiskModel;
use allotment_core::follow::{Choice, Step};

/// The first and the last temperature, as a share of the promise divided by the number of jobs.
const TEMPERATURES: (f64, f64) = (0.2, 0.01);
/// The same for lost weight, as a share of the mean weight.
const WEIGHT_TEMPERATURES: (f64, f64) = (0.25, 0.02);
/// While some weight is not promised, this share of the search goes to that alone.
const WEIGHT_PHASE: f64 = 0.65;
/// A deadline counts as kept if it is missed this much less often than allowed, so that it holds on
/// fresh samples too.
const DEADLINE_MARGIN: f64 = 0.85;
/// The promise is scored by the mean of the ends around it, which is smoother than one of them.
/// They reach this share of the tail to either side.
const QUANTILE_WIDTH: f64 = 0.4;
/// The share of moves that take a job from the critical path of a late sample.
const CRITICAL_MOVES: f64 = 0.5;
/// A debug build holds the evaluator against a rebuild once in this many moves.
const CHECK_INTERVAL: u64 = 64;

/// What a plan gives up, most important first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
struct Loss {
    unpromised_weight: u64,
    left_out_weight: u64,
    left_out_jobs: usize,
}

#[derive(Clone, Copy, Debug)]
struct Score {
    loss: Loss,
    /// The lost weight, plus a little for how far each job is from being promised.
    graded_loss: f64,
    promise: f32,
}

struct Search<'a, 'b> {
    problem: &'a Problem,
    decoder: &'b mut Decoder<'a>,
    evaluator: Evaluator<'a>,
    rng: Rng,
    tail: f64,
    /// The ranks, from the latest, of the ends that score the promise.
    ranks: (usize, usize),
    plan: Plan,
    /// Samples that end after the promise in the present plan.
    late_samples: Vec<usize>,
}

/// How to take a move back.
struct Undo {
    steps: Vec<(usize, Step)>,
    shift: (usize, usize),
}

/// The best plan found; `None` if the batch is too large to search.
pub(super) fn improve<'a>(
    model: &RiskModel,
    decoder: &mut Decoder<'a>,
    plan: Plan,
    seed: u64,
    meter: &mut Meter,
) -> Option<Plan> {
    if plan.steps.is_empty() || !meter.spend(0) {
        return None;
    }
    let (problem, mut rng, tail) =
        (decoder.problem, Rng::seed_from_u64(seed), 1.0 - model.confidence);
    let scenarios = Scenarios::draw(model, problem, &mut rng)?;
    let reach = QUANTILE_WIDTH * tail.min(model.confidence);
    let rank = |share: f64| ((share * scenarios.count as f64) as usize).min(scenarios.count - 1);
    let ranks = (rank(tail - reach), rank(tail + reach));
    let evaluator = Evaluator::new(problem, scenarios);
    Some(
        Search { problem, decoder, evaluator, rng, tail, ranks, plan, late_samples: Vec::new() }
            .run(meter),
    )
}

impl Search<'_, '_> {
    fn run(mut self, meter: &mut Meter) -> Plan {
        let mut current = self.restart();
        let mut best = (current, self.plan.clone());
        let jobs = self.plan.steps.len() as f64;
        let mean_weight = self.problem.total_weight() as f64 / jobs;
        let (first_share, mut weight_phase_end) = (meter.share_used(), None);
        let mut moves = 0_u64;
        while meter.spend(0) {
            let progress = (meter.share_used() - first_share) / (1.0 - first_share);
            if weight_phase_end.is_none()
                && (progress > WEIGHT_PHASE || best.0.loss == Loss::default())
            {
                (weight_phase_end, self.plan) = (Some(progress), best.1.clone());
                current = self.restart();
            }
            let undo = self.propose();
            meter.spend(self.evaluator.evaluate(self.decoder, &self.plan));
            moves += 1;
            if cfg!(debug_assertions) && moves.is_multiple_of(CHECK_INTERVAL) {
                self.evaluator.assert_as_rebuilt(self.decoder, &self.plan);
            }
            let (loss, graded_loss) = self.losses();
            let luck: f64 = self.rng.sample(Exp1);
            let promise_limit = match weight_phase_end {
                None => {
                    let allowed =
                        luck * mean_weight * cooled(WEIGHT_TEMPERATURES, progress / WEIGHT_PHASE);
                    (graded_loss <= current.graded_loss + allowed).then_some(f32::INFINITY)
                }
                Some(_) if loss < current.loss => Some(f32::INFINITY),
                Some(from) => {
                    let allowed =
                        luck * cooled(TEMPERATURES, (progress - from) / (1.0 - from)) / jobs;
                    (loss == current.loss).then_some(current.promise * (1.0 + allowed as f32))
                }
            };
            match promise_limit.and_then(|limit| self.promise_within(limit, meter)) {
                Some(promise) => {
                    current = Score { loss, graded_loss, promise };
                    self.accept(current);
                    if (loss, promise) < (best.0.loss, best.0.promise) {
                        best = (current, self.plan.clone());
                    }
                }
                None => self.undo(undo),
            }
        }
        best.1
    }

    fn restart(&mut self) -> Score {
        self.evaluator.evaluate(self.decoder, &self.plan);
        let (loss, graded_loss) = self.losses();
        let score = Score { loss, graded_loss, promise: self.promise() };
        self.accept(score);
        score
    }

    fn accept(&mut self, score: Score) {
        let ends = self.evaluator.ends.iter().enumerate();
        self.late_samples.clear();
        self.late_samples.extend(ends.filter(|&(_, &end)| end >= score.promise).map(|(at, _)| at));
        // In order of start, a job that changes machine but not its position runs at about the same time.
        if score.loss.left_out_jobs == 0 {
            self.plan.steps.sort_by_key(|step| self.decoder.start(step.job));
        }
    }

    fn undo(&mut self, Undo { steps, shift: (from, to) }: Undo) {
        self.evaluator.undo();
        self.plan.shift(to, from);
        steps.into_iter().for_each(|(at, step)| self.plan.steps[at] = step);
    }

    /// Swaps two jobs, or moves one to another machine, another turn or both.
    fn propose(&mut self) -> Undo {
        let at = self.pick();
        let (own, count) = (self.plan.steps[at].choice(), self.plan.steps.len());
        let Choice { job, machine, .. } = own;
        let room = self.plan.room(self.problem, at);
        let other = self.rng.random_range(room);
        let follower = &self.decoder.follower;
        let partner = self.plan.steps[other].choice();
        let in_place_of = |Choice { job, mode, .. }, place| Choice { job, mode, ..place };
        let mut undo = Undo { steps: Vec::new(), shift: (at, at) };
        let mut put = |plan: &mut Plan, at: usize, step| {
            undo.steps.push((at, std::mem::replace(&mut plan.steps[at], step)));
        };
        if self.rng.random_bool(0.5)
            && other != at
            && let Some(first) = follower.step(in_place_of(own, partner), 0)
            && let Some(second) = follower.step(in_place_of(partner, own), 0)
        {
            let trades_turns = self.plan.room(self.problem, other).contains(&at);
            put(&mut self.plan, if trades_turns { other } else { at }, first);
            put(&mut self.plan, if trades_turns { at } else { other }, second);
            return undo;
        }
        let any = MachineId::new(self.rng.random_range(0..self.problem.machine_count()));
        let eligible = || Some(self.problem.durations(job).choose(&mut self.rng)?.0);
        let target = self.problem.duration(job, any).map(|_| any).or_else(eligible);
        let moved = target.filter(|_| self.rng.random_bool(0.75)).and_then(|machine| {
            let slot = self.problem.setups(machine).map(|_| self.rng.random::<u32>() as usize);
            follower.step(Choice { machine, slot, ..own }, 0)
        });
        let keeps_turn =
            moved.as_ref().is_some_and(|step| step.machine != machine) && self.rng.random_bool(0.5);
        if let Some(step) = moved {
            put(&mut self.plan, at, step);
        }
        undo.shift = (at, if keeps_turn || count == 1 { at } else { other });
        self.plan.shift(at, undo.shift.1);
        undo
    }

    /// The position of the job to move.
    fn pick(&mut self) -> usize {
        let sample = self.late_samples.iter().choose(&mut self.rng).copied();
        let critical = sample.filter(|_| self.rng.random_bool(CRITICAL_MOVES));
        let job =
            critical.and_then(|sample| self.evaluator.critical_path(sample).choose(&mut self.rng));
        let at = job.and_then(|job| self.plan.steps.iter().position(|step| step.job == job));
        at.unwrap_or_else(|| self.rng.random_range(0..self.plan.steps.len()))
    }

    fn losses(&self) -> (Loss, f64) {
        let (mut loss, mut graded) = (Loss::default(), 0.0);
        for (job, late) in self.problem.job_ids().zip(self.evaluator.late_shares()) {
            if late.is_none_or(|late| late > DEADLINE_MARGIN * self.tail) {
                let weight = self.problem.weight(job);
                loss.unpromised_weight += weight;
                graded += weight as f64 * (1.0 + 0.2 * late.unwrap_or(1.0));
                if late.is_none() {
                    loss.left_out_weight += weight;
                    loss.left_out_jobs += 1;
                }
            }
        }
        (loss, graded)
    }

    /// The score of the promise, unless it is above the limit. One count refutes most moves.
    fn promise_within(&self, limit: f32, meter: &mut Meter) -> Option<f32> {
        let ends = &self.evaluator.ends;
        if count_above(ends, limit) > self.ranks.1 {
            return None;
        }
        meter.spend(3 * ends.len() as u64);
        Some(self.promise()).filter(|&promise| promise <= limit)
    }

    fn promise(&self) -> f32 {
        // The bits of numbers that are not negative sort as they do, and faster.
        let mut ends = Vec::from_iter(self.evaluator.ends.iter().map(|end| !end.to_bits()));
        let (first, last) = self.ranks;
        ends.select_nth_unstable(last);
        ends[..=last].sort_unstable();
        let around = ends[first..=last].iter().map(|&bits| f64::from(f32::from_bits(!bits)));
        (around.sum::<f64>() / (last - first + 1) as f64) as f32
    }
}

fn cooled((first, last): (f64, f64), progress: f64) -> f64 {
    first * libm::pow(last / first, progress)
}
