//! Sums over tested rounds, which add up across kinds of request.

use std::collections::BTreeMap;

use super::{Baseline, Baselines, CalibrationBin, ConfusionCell, Evaluation, Score};
use crate::{ForecastOptions, Warning};

const BINS: usize = 10;
/// Below this many tests, an accuracy can be off by more than ten points.
const ENOUGH_TESTS: usize = 100;

/// A run of predictions.
#[derive(Clone, Copy, Default)]
pub(super) struct Hits {
    count: usize,
    right: usize,
    /// Of whatever is measured beside: a loss, or a probability.
    sum: f64,
}

impl Hits {
    pub(super) fn record(&mut self, is_right: bool, value: f64) {
        self.add(&Self { count: 1, right: is_right.into(), sum: value });
    }

    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.right += other.right;
        self.sum += other.sum;
    }

    fn score(&self) -> Score {
        let count = self.count as f64;
        Score { accuracy: self.right as f64 / count, log_loss: self.sum / count }
    }
}

/// Sums for one player.
#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    /// Its probabilities in the tested rounds.
    pub(super) expected: f64,
    /// Its chance in the next round, times the length of the history.
    pub(super) next: f64,
}

pub(super) struct Tally<'a, P> {
    pub(super) rounds: usize,
    pub(super) trained: usize,
    pub(super) model: Hits,
    pub(super) majority: Hits,
    pub(super) last_winner: Hits,
    calibration: [Hits; BINS],
    pub(super) claims: BTreeMap<&'a P, Claim>,
    /// By actual and predicted winner.
    confusion: BTreeMap<(&'a P, &'a P), usize>,
    pub(super) warnings: Vec<Warning>,
}

impl<'a, P: Ord + Clone> Tally<'a, P> {
    pub(super) fn new() -> Self {
        Self {
            rounds: 0,
            trained: 0,
            model: Hits::default(),
            majority: Hits::default(),
            last_winner: Hits::default(),
            calibration: Default::default(),
            claims: BTreeMap::new(),
            confusion: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn record_prediction(&mut self, actual: &'a P, predicted: &'a P, chance: f64) {
        *self.confusion.entry((actual, predicted)).or_default() += 1;
        let bin = ((chance * BINS as f64) as usize).min(BINS - 1);
        self.calibration[bin].record(actual == predicted, chance);
    }

    pub(super) fn warn(&mut self, warning: Warning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Adds one kind's sums. Of its warnings only those about the fit hold for the whole.
    pub(super) fn add(&mut self, other: &Self) {
        self.rounds += other.rounds;
        self.trained += other.trained;
        self.model.add(&other.model);
        self.majority.add(&other.majority);
        self.last_winner.add(&other.last_winner);
        self.calibration.iter_mut().zip(&other.calibration).for_each(|(ours, bin)| ours.add(bin));
        for (player, claim) in &other.claims {
            let ours = self.claims.entry(player).or_default();
            ours.expected += claim.expected;
            ours.next += claim.next;
        }
        for (&cell, count) in &other.confusion {
            *self.confusion.entry(cell).or_default() += count;
        }
        for warning in [Warning::NotConverged, Warning::Separated] {
            if other.warnings.contains(&warning) {
                self.warn(warning);
            }
        }
    }

    /// `None` if nothing was tested.
    pub(super) fn finish(
        &self,
        options: &ForecastOptions,
        filtered: usize,
    ) -> Option<Evaluation<P>> {
        let (next, _) = self.claims.iter().rev().max_by(|a, b| a.1.next.total_cmp(&b.1.next))?;
        let model = self.model.score();
        let baselines =
            Baselines { majority: self.majority.score(), last_winner: self.last_winner.score() };
        let expected: f64 = self.claims.values().map(|claim| claim.expected).sum();
        let confusion = self.confusion.iter().map(|(&(actual, predicted), &count)| ConfusionCell {
            actual: actual.clone(),
            predicted: predicted.clone(),
            count,
        });
        let calibration = self.calibration.iter().filter(|bin| bin.count > 0).map(|bin| {
            let probability = bin.sum / bin.count as f64;
            CalibrationBin { count: bin.count, probability, accuracy: bin.score().accuracy }
        });
        Some(Evaluation {
            model: options.model,
            lags: options.lags,
            rounds: self.rounds,
            filtered,
            trained: self.trained,
            tested: self.model.count,
            accuracy: model.accuracy,
            log_loss: model.log_loss,
            baselines,
            shares: self.per_player(|claim| claim.expected / expected),
            predicted_shares: self.fractions(|(_, predicted)| predicted),
            actual_shares: self.fractions(|(actual, _)| actual),
            next: P::clone(next),
            next_probabilities: self.per_player(|claim| claim.next / self.rounds as f64),
            confusion: confusion.collect(),
            calibration: calibration.collect(),
            warnings: self.all_warnings(model, baselines),
        })
    }

    fn per_player(&self, value: impl Fn(&Claim) -> f64) -> BTreeMap<P, f64> {
        self.claims.iter().map(|(&player, claim)| (player.clone(), value(claim))).collect()
    }

    fn fractions(&self, side: impl Fn((&'a P, &'a P)) -> &'a P) -> BTreeMap<P, f64> {
        let mut counts = self.per_player(|_| 0.0);
        for (&cell, &count) in &self.confusion {
            *counts.entry(side(cell).clone()).or_default() += count as f64;
        }
        counts.values_mut().for_each(|count| *count /= self.model.count as f64);
        counts
    }

    fn all_warnings(&self, model: Score, baselines: Baselines) -> Vec<Warning> {
        let mut warnings = self.warnings.clone();
        if self.model.count < ENOUGH_TESTS {
            warnings.push(Warning::FewTests { rounds: self.model.count });
        }
        for (baseline, score) in [
            (Baseline::Majority, baselines.majority),
            (Baseline::LastWinner, baselines.last_winner),
        ] {
            let on_accuracy = model.accuracy <= score.accuracy;
            let on_log_loss = model.log_loss >= score.log_loss;
            if on_accuracy || on_log_loss {
                warnings.push(Warning::DoesNotBeat { baseline, on_accuracy, on_log_loss });
            }
        }
        warnings
    }
}
