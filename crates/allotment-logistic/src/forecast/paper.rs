//! The forecaster of Kumar et al.: a regression on who won each of the last rounds.

use std::collections::{BTreeMap, VecDeque};

use crate::error::check_limit;
use crate::optimize::DEFAULT_ITERATIONS;
use crate::regression::{Indicators, Targets, fit};
use crate::softmax::{argmax, dot, log_sum_exp};
use crate::{FitReport, ForecastOptions, LogisticError, MAX_CELLS, MAX_COEFFICIENTS, Regression};

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(crate) struct Paper {
    /// The players who won a training round, rising. Only they have coefficients.
    classes: Vec<usize>,
    /// An intercept, then for two classes a coefficient for each lag: the log-odds of the second.
    /// For more, each class has an intercept and a coefficient for each lag and class.
    coefficients: Vec<f64>,
    /// The class of each recent winner, if it has one, latest first.
    window: VecDeque<Option<usize>>,
    /// The same as bits, set where the second class won.
    bits: u64,
    /// The wins of each player.
    wins: Vec<u64>,
}

impl Paper {
    pub(super) fn fit(
        options: &ForecastOptions,
        winners: &[usize],
    ) -> Result<(Self, Option<FitReport>), LogisticError> {
        let (lags, rounds) = (options.lags, winners.len());
        if rounds <= lags {
            return Err(LogisticError::ShortHistory { rounds, lags, needed: lags + 1 });
        }
        let mut classes = winners[lags..].to_vec();
        classes.sort_unstable();
        classes.dedup();
        classes.shrink_to_fit();
        let remedy = "use the shared model, fewer lags or only the most frequent players";
        let count = classes.len().saturating_mul(lags * classes.len() + 1);
        check_limit(count, MAX_COEFFICIENTS, "coefficients for the paper's model", remedy)?;

        let window = vec![None; lags].into();
        let mut model = Self { classes, coefficients: vec![], window, bits: 0, wins: vec![] };
        winners.iter().for_each(|&winner| model.observe(winner));
        if model.classes.len() == 1 {
            return Ok((model, None));
        }
        let history: Vec<_> = winners.iter().map(|&winner| model.class_of(winner)).collect();
        let mut patterns: BTreeMap<&[Option<usize>], f64> = BTreeMap::new();
        history.windows(lags + 1).for_each(|window| *patterns.entry(window).or_default() += 1.0);
        let cells = patterns.len().saturating_mul(model.classes.len().max(lags));
        check_limit(cells, MAX_CELLS, "cells for the paper's model", remedy)?;
        let targets = Targets {
            classes: model.classes.len(),
            labels: patterns.keys().filter_map(|pattern| pattern[lags]).collect(),
            weights: patterns.values().copied().collect(),
        };
        let windows = patterns.keys().map(|pattern| pattern[..lags].iter().rev());
        let report;
        (model.coefficients, report) = if targets.classes == 2 {
            let bits = |window: std::iter::Rev<_>| -> Vec<f64> {
                window.map(|class: &Option<usize>| f64::from(*class == Some(1))).collect()
            };
            let rows: Vec<_> = windows.map(bits).collect();
            let regression = Regression::new().l2(options.l2);
            let fitted = regression.fit_weighted(&rows, &targets.labels, &targets.weights)?;
            ([fitted.intercepts(), &fitted.coefficients()[0]].concat(), *fitted.report())
        } else {
            let mut design = Indicators::new(1 + lags * targets.classes);
            windows.for_each(|window| design.push(ones(window, targets.classes)));
            let mut penalties = vec![options.l2; 1 + lags * targets.classes];
            penalties[0] = 0.0;
            fit(&design, &targets, &penalties, DEFAULT_ITERATIONS)
        };
        Ok((model, Some(report)))
    }

    #[inline]
    fn class_of(&self, player: usize) -> Option<usize> {
        self.classes.binary_search(&player).ok()
    }

    #[inline]
    pub(super) fn observe(&mut self, winner: usize) {
        if winner == self.wins.len() {
            self.wins.push(0);
        }
        self.wins[winner] += 1;
        let class = self.class_of(winner);
        self.window.pop_back();
        self.window.push_front(class);
        self.bits = self.bits << 1 | u64::from(class == Some(1));
    }

    #[inline]
    pub(super) fn predict(&self) -> Option<usize> {
        if self.classes.len() == 2 && self.wins.len() == 2 {
            return Some(usize::from(self.log_odds() >= 0.0));
        }
        let shift = self.shift();
        argmax((0..self.wins.len()).map(|player| self.score(player, shift)))
    }

    #[inline]
    fn log_odds(&self) -> f64 {
        /// Four bits as four factors, so that no branch depends on the history.
        static FACTORS: [[f64; 4]; 16] = {
            let (mut factors, mut at) = ([[0.0; 4]; 16], 0);
            while at < 64 {
                factors[at / 4][at % 4] = ((at / 4) >> (at % 4) & 1) as f64;
                at += 1;
            }
            factors
        };
        let (mut bits, mut sums) = (self.bits, [self.coefficients[0], 0.0, 0.0, 0.0]);
        let (fours, rest) = self.coefficients[1..].as_chunks::<4>();
        for four in fours {
            let factors = &FACTORS[bits as usize % 16];
            sums = std::array::from_fn(|at| sums[at] + four[at] * factors[at]);
            bits >>= 4;
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3]) + dot(rest, &FACTORS[bits as usize % 16])
    }

    fn class_score(&self, class: usize) -> f64 {
        match self.classes.len() {
            1 => 0.0,
            2 => class as f64 * self.log_odds(),
            classes => {
                let own = &self.coefficients[class * (self.coefficients.len() / classes)..];
                ones(self.window.iter(), classes).map(|column| own[column]).sum()
            }
        }
    }

    /// What makes the classes' scores share their wins plus one. Any other player weighs its own
    /// wins and a newcomer weighs one, which for a sole winner is Laplace's rule of succession.
    pub(super) fn shift(&self) -> f64 {
        let wins: f64 = self.classes.iter().map(|&player| self.wins[player] as f64).sum();
        (wins + 1.0).ln() - log_sum_exp((0..self.classes.len()).map(|at| self.class_score(at)))
    }

    pub(super) fn score(&self, player: usize, shift: f64) -> f64 {
        match self.class_of(player) {
            Some(class) => self.class_score(class) + shift,
            None => self.wins.get(player).map_or(0.0, |&wins| (wins as f64).ln()),
        }
    }

    #[cfg(feature = "serde")]
    pub(super) fn check(&self, lags: usize, players: usize) -> Result<(), crate::saved::Damage> {
        use crate::saved::{are_coefficients, require};

        let are_counts = self.wins.iter().all(|wins| (1..super::MOST_ROUNDS).contains(wins));
        require(self.wins.len() == players && are_counts, "wins")?;
        let are_players = self.classes.last().is_some_and(|&last| last < players);
        require(are_players && self.classes.is_sorted_by(|a, b| a < b), "classes")?;
        let classes = self.classes.len();
        let are_classes = self.window.iter().flatten().all(|&class| class < classes);
        require(self.window.len() == lags && are_classes, "window")?;
        let count = match classes {
            1 => 0,
            2 => 1 + lags,
            _ => classes.saturating_mul(1 + lags * classes),
        };
        require(are_coefficients(&self.coefficients, count), "coefficients")
    }
}

/// The columns that are 1 for a window, latest first: the intercept's, and one for each lag.
fn ones<'a>(
    window: impl Iterator<Item = &'a Option<usize>>,
    classes: usize,
) -> impl Iterator<Item = usize> {
    let lags = window.enumerate().filter_map(move |(lag, &won)| Some(1 + lag * classes + won?));
    [0].into_iter().chain(lags)
}
