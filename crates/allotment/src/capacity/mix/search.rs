//! Searches the mixes: a first answer by bisection, then every mix that a bound does not rule out,
//! and last more of the solver's effort for those that come closest.

use std::collections::BTreeMap;

use super::candidates::{Candidates, Cost, EPSILON, Mixes};
use super::kinds::Kinds;
use crate::capacity::trial::Trial;
use crate::capacity::{CapacityOptions, fewest};
use crate::{Budget, Error, Problem, Ticks};

/// First schedules are made for about this many jobs in all, but for at least a few mixes.
const MOST_JOBS: usize = 180_000;
const FEWEST_TRIALS: usize = 10;
/// A promise takes about this many times as long as a first schedule.
const PROMISE_COST: usize = 10;
/// So many of the closest mixes then get a short search, and so many the solver's usual one. After
/// a third of them, a round ends at a mix that must gain over twice the most that any has.
const ROUNDS: [usize; 2] = [40, 8];
/// The work of a short search for each job, and at most.
const SHORT_SEARCH: (u64, u64) = (60_000, 50_000_000);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    Full,
    /// Enough for a point of a plot.
    Sketch,
}

pub(super) struct Search<'a> {
    problem: &'a Problem,
    /// What proofs are about, if the problem's times are rounded.
    relaxation: Option<&'a Problem>,
    kinds: &'a Kinds,
    options: &'a CapacityOptions,
    mixes: Mixes<'a>,
    /// With the number of rounds that each has had.
    trials: BTreeMap<Vec<usize>, (Trial, usize)>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        relaxation: Option<&'a Problem>,
        kinds: &'a Kinds,
        options: &'a CapacityOptions,
    ) -> Self {
        let mixes = Mixes::new(relaxation.unwrap_or(problem), kinds);
        Self { problem, relaxation, kinds, options, mixes, trials: BTreeMap::new() }
    }

    pub(super) fn trials(&self) -> impl Iterator<Item = (&[usize], &Trial)> {
        self.trials.iter().map(|(counts, (trial, _))| (counts.as_slice(), trial))
    }

    /// The cheapest mix that was found to be done by `limit`.
    pub(super) fn best(&self, limit: Ticks) -> Option<(&[usize], &Trial)> {
        let cost = |(counts, trial): (&[usize], &Trial)| self.cost(counts, trial.end.unwrap_or(0));
        let in_time = self.trials().filter(|(_, trial)| trial.ends_by(limit));
        in_time.reduce(|best, next| if cost(next).beats(cost(best)) { next } else { best })
    }

    pub(super) fn run(&mut self, limit: Ticks, effort: Effort) -> Result<(), Error> {
        self.find_first(limit, effort)?;
        let Some(mut best) = self.best_cost(limit) else { return Ok(()) };
        let dearer = if self.options.has_risk_model() { PROMISE_COST } else { 1 };
        let share = if effort == Effort::Full { dearer } else { 20 * dearer };
        let mut left = (MOST_JOBS / share / self.problem.job_count().max(100)).max(FEWEST_TRIALS);
        for (counts, bound) in self.mixes.candidates(limit, best).mixes {
            if left > 0
                && self.cost(&counts, bound).beats(best)
                && !self.trials.contains_key(&counts)
            {
                left -= 1;
                if self.attempt(&counts, self.target(&counts, limit, best), 0)?.ends_by(limit) {
                    best = self.best_cost(limit).unwrap_or(best);
                }
            }
        }
        for (round, mixes) in (1..).zip(ROUNDS).filter(|_| effort == Effort::Full) {
            let mut most_gain = 0.0;
            for tried in 0..mixes.div_ceil(dearer.isqrt()) {
                let Some((counts, end, need)) = self.closest(limit, best, round) else { break };
                if tried >= mixes / 3 && need > 2.0 * most_gain {
                    break;
                }
                let trial = self.attempt(&counts, self.target(&counts, limit, best), round)?;
                most_gain = gain(end, trial.end.or(trial.makespan)).max(most_gain);
                best = self.best_cost(limit).unwrap_or(best);
            }
        }
        Ok(())
    }

    /// No mix that is done by `limit` costs less than this price times ticks. It is infinite if
    /// there is proved to be none.
    pub(super) fn least_cost(&mut self, limit: Ticks) -> Result<f64, Error> {
        let floor = self.mixes.least_cost();
        let Some(best) = self.best_cost(limit) else {
            let largest = self.largest();
            let is_ruled_out = self.kinds.are_enough(self.problem)
                && (self.mixes.bound(&largest) > limit || self.proved_bound(&largest)? > limit);
            return Ok(if is_ruled_out { f64::INFINITY } else { floor });
        };
        let Candidates { mixes, allowance } = self.mixes.candidates(limit, best);
        if allowance == 0 || !self.kinds.are_enough(self.problem) {
            return Ok(floor);
        }
        let mut least = best.0;
        for (counts, mut bound) in mixes {
            if self.cost(&counts, bound).0 < least && self.trials.contains_key(&counts) {
                bound = bound.max(self.proved_bound(&counts)?);
            }
            if bound <= limit {
                least = least.min(self.cost(&counts, bound).0);
            }
        }
        Ok(least)
    }

    /// The solver's bound for the file's exact times.
    fn proved_bound(&self, counts: &[usize]) -> Result<Ticks, Error> {
        let Some(relaxed) = self.relaxation else {
            return Ok(self.trials.get(counts).map_or(0, |(trial, _)| trial.bound));
        };
        let machines = self.kinds.machines(counts);
        Ok(Trial::run(relaxed, &machines, (0, None), &Budget::work(0), self.options)?.bound)
    }

    /// Tries each kind alone, and all together. Of the last it then takes away what it can.
    fn find_first(&mut self, limit: Ticks, effort: Effort) -> Result<(), Error> {
        let (largest, quiet) = (self.largest(), CapacityOptions::new());
        let bisect = |search: &mut Self, sizes, mix: &dyn Fn(usize) -> Vec<usize>| {
            let end = |size| match mix(size) {
                counts if search.mixes.bound(&counts) > limit => Ok(None),
                counts => search.attempt(&counts, limit, 0).map(|trial| trial.end),
            };
            fewest(sizes, 0, limit, &quiet, end).map(|sizing| sizing.size)
        };
        let with = |counts: &[usize], kind, count| {
            [&counts[..kind], &[count], &counts[kind + 1..]].concat()
        };
        for (kind, &most) in largest.iter().enumerate() {
            bisect(self, 1..=most, &|count| with(&vec![0; largest.len()], kind, count))?;
        }
        let of_each = |count: usize| Vec::from_iter(largest.iter().map(|&most| most.min(count)));
        let Some(count) = bisect(self, 1..=self.problem.job_count().max(1), &of_each)? else {
            if effort == Effort::Full
                && self.best(limit).is_none()
                && self.mixes.bound(&largest) <= limit
            {
                self.attempt(&largest, limit, ROUNDS.len())?;
            }
            return Ok(());
        };
        let (mut counts, all) = (of_each(count), self.kinds.all());
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by(|&a, &b| all[b].price.total_cmp(&all[a].price));
        for kind in order {
            let fewer = bisect(self, 0..=counts[kind], &|count| with(&counts, kind, count))?;
            counts[kind] = fewer.unwrap_or(counts[kind]);
        }
        Ok(())
    }

    /// The mix, yet to have this round, whose schedule must gain least to be the cheapest: with
    /// its end, and that gain.
    fn closest(&self, limit: Ticks, best: Cost, round: usize) -> Option<(Vec<usize>, Ticks, f64)> {
        let open = self.trials.iter().filter(|(counts, (trial, rounds))| {
            let may_win = trial.bound <= limit && self.cost(counts, trial.bound).beats(best);
            *rounds < round && may_win && trial.makespan != Some(trial.bound)
        });
        let needs = open.map(|(counts, (trial, _))| {
            let end = trial.end.or(trial.makespan).unwrap_or(Ticks::MAX);
            (counts, end, gain(end, Some(self.target(counts, limit, best))))
        });
        let (counts, end, need) = needs.min_by(|a, b| a.2.total_cmp(&b.2))?;
        Some((counts.clone(), end, need))
    }

    /// Solves the batch on a mix, unless that has had this round.
    fn attempt(&mut self, counts: &[usize], target: Ticks, round: usize) -> Result<Trial, Error> {
        let known = match self.trials.get(counts) {
            Some(&(trial, rounds)) if rounds >= round => return Ok(trial),
            known => known.map(|(trial, _)| *trial).unwrap_or_default(),
        };
        let machines = self.kinds.machines(counts);
        self.options.observer.iter().for_each(|observer| observer(machines.len()));
        let budget = match round {
            0 => Budget::work(0),
            1 => {
                Budget::work((SHORT_SEARCH.0 * self.problem.job_count() as u64).min(SHORT_SEARCH.1))
            }
            _ => Budget::default(),
        };
        let trial =
            known.and(Trial::run(self.problem, &machines, (target, None), &budget, self.options)?);
        self.trials.insert(counts.to_vec(), (trial, round));
        Ok(trial)
    }

    /// When a mix must be done to be in time, and no dearer than the best.
    fn target(&self, counts: &[usize], limit: Ticks, best: Cost) -> Ticks {
        (best.0 * (1.0 + EPSILON) / self.kinds.rate(counts)).min(limit as f64) as Ticks
    }

    fn largest(&self) -> Vec<usize> {
        self.kinds.all().iter().map(|kind| kind.most).collect()
    }

    fn cost(&self, counts: &[usize], end: Ticks) -> Cost {
        Cost::of(self.kinds, counts, end)
    }

    fn best_cost(&self, limit: Ticks) -> Option<Cost> {
        self.best(limit).and_then(|(counts, trial)| Some(self.cost(counts, trial.end?)))
    }
}

/// By what share an end is brought forward.
fn gain(before: Ticks, after: Option<Ticks>) -> f64 {
    1.0 - after.unwrap_or(before) as f64 / before.max(1) as f64
}
