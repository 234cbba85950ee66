//! Testing a forecaster on the later part of a history.

mod evaluation;
mod replay;
mod tally;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub use evaluation::{
    Baseline, Baselines, CalibrationBin, ConfusionCell, Evaluation, KindEvaluation, Score,
};

use self::tally::Tally;
use crate::error::check_setting;
use crate::forecast::split_by_kind;
use crate::{ForecastOptions, LogisticError, Warning};

/// Trains a forecaster on the start of a history, then has it predict each later round before it
/// sees the winner.
///
/// The model and the baselines are scored on the same rounds and over the same players: all those
/// of the history.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Backtest {
    options: ForecastOptions,
    train: f64,
    top: Option<usize>,
}

impl Default for Backtest {
    fn default() -> Self {
        Self::new(ForecastOptions::new())
    }
}

impl Backtest {
    /// Tests a forecaster with these options on all players, training on 70% of the rounds.
    pub fn new(options: ForecastOptions) -> Self {
        Self { options, train: 0.7, top: None }
    }

    /// Sets the fraction to train on, above 0 and below 1, of the rounds that follow the first
    /// `lags`. It is rounded down, to no less than one round.
    pub fn train(self, train: f64) -> Self {
        Self { train, ..self }
    }

    /// Keeps only the rounds of this many players, those who won most; a tie goes to who won first.
    pub fn top(self, players: usize) -> Self {
        Self { top: Some(players), ..self }
    }

    /// Runs on `winners`, oldest first. There must be two more of them than lags.
    pub fn run<P: Ord + Clone>(&self, winners: &[P]) -> Result<Evaluation<P>, LogisticError> {
        let history: Vec<&P> = self.filter(winners)?.flatten().collect();
        let evaluation =
            self.replay(&history)?.finish(&self.options, winners.len() - history.len());
        evaluation.ok_or(LogisticError::Empty)
    }

    /// Runs on each kind of request by itself, where `kinds` has the kind of each round.
    pub fn run_by_kind<K: Ord + Clone, P: Ord + Clone>(
        &self,
        kinds: &[K],
        winners: &[P],
    ) -> Result<KindEvaluation<K, P>, LogisticError> {
        let histories = split_by_kind(kinds, self.filter(winners)?)?;
        self.check_rounds(histories.values().map(Vec::len).max().unwrap_or(0))?;
        let (mut total, mut evaluations) = (Tally::new(), BTreeMap::new());
        let (mut short_kinds, mut short_rounds) = (Vec::new(), 0);
        for (kind, history) in histories {
            if self.check_rounds(history.len()).is_err() {
                short_kinds.push(kind.clone());
                short_rounds += history.len();
                continue;
            }
            let tally = self.replay(&history)?;
            let filtered = kinds.iter().filter(|&other| other == kind).count() - history.len();
            evaluations.extend(tally.finish(&self.options, filtered).map(|it| (kind.clone(), it)));
            total.add(&tally);
        }
        if total.claims.len() == 1 {
            total.warn(Warning::OneWinner);
        }
        if !short_kinds.is_empty() {
            total.warn(Warning::ShortKinds { kinds: short_kinds.len(), rounds: short_rounds });
        }
        let filtered = winners.len() - total.rounds - short_rounds;
        let overall = total.finish(&self.options, filtered).ok_or(LogisticError::Empty)?;
        Ok(KindEvaluation { overall, kinds: evaluations, short_kinds })
    }

    /// Checks the settings, and gives each winner that is among the top.
    fn filter<'a, P: Ord>(
        &self,
        winners: &'a [P],
    ) -> Result<impl ExactSizeIterator<Item = Option<&'a P>> + use<'a, P>, LogisticError> {
        self.options.check()?;
        let is_fraction = self.train > 0.0 && self.train < 1.0;
        check_setting(is_fraction, "the training fraction", self.train, "above 0 and below 1")?;
        check_setting(self.top != Some(0), "the number of top players", 0.0, "at least 1")?;
        let top = self.top.map(|count| most_frequent(winners, count));
        let is_kept = move |winner: &&P| top.as_ref().is_none_or(|top| top.contains(winner));
        Ok(winners.iter().map(move |winner| Some(winner).filter(&is_kept)))
    }

    fn check_rounds(&self, rounds: usize) -> Result<(), LogisticError> {
        let (lags, needed) = (self.options.lags, self.options.lags + 2);
        if rounds < needed {
            Err(LogisticError::ShortHistory { rounds, lags, needed })
        } else {
            Ok(())
        }
    }

    fn replay<'a, P: Ord + Clone>(&self, history: &[&'a P]) -> Result<Tally<'a, P>, LogisticError> {
        self.check_rounds(history.len())?;
        let windows = history.len() - self.options.lags;
        // 0.7 * 90.0 is a little under 63.
        let trained = (self.train * windows as f64 * (1.0 + 2.0 * f64::EPSILON)) as usize;
        replay::replay(&self.options, history, self.options.lags + trained.clamp(1, windows - 1))
    }
}

fn most_frequent<P: Ord>(winners: &[P], count: usize) -> BTreeSet<&P> {
    let mut records: BTreeMap<&P, (usize, usize)> = BTreeMap::new();
    for (round, winner) in winners.iter().enumerate() {
        records.entry(winner).or_insert((0, round)).0 += 1;
    }
    let mut ranking = Vec::from_iter(records);
    ranking.sort_unstable_by_key(|&(_, (wins, first))| (Reverse(wins), first));
    ranking.into_iter().take(count).map(|(player, _)| player).collect()
}
