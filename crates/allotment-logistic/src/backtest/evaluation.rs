//! What a backtest found.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Model, Warning};

/// How a forecaster did on rounds that it had not trained on, and what it expects next.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Evaluation<P> {
    /// The model tested.
    pub model: Model,
    /// Its number of lags.
    pub lags: usize,
    /// The rounds used: the first `lags` (of each kind), then those trained on, then those tested.
    pub rounds: usize,
    /// The rounds left out because their winner is not among the [top](crate::Backtest::top).
    pub filtered: usize,
    /// The rounds trained on.
    pub trained: usize,
    /// The rounds tested.
    pub tested: usize,
    /// The fraction of tested rounds whose winner was predicted.
    pub accuracy: f64,
    /// The mean of minus the natural log of the probability given to the winner. Lower is better.
    pub log_loss: f64,
    /// The same two figures for rules that need no model.
    pub baselines: Baselines,
    /// The share of the resource that each player needs: its mean probability in the tested rounds.
    pub shares: BTreeMap<P, f64>,
    /// The fraction of tested rounds in which each player was predicted. This is the utilisation
    /// of Kumar et al.; it overstates the favourite.
    pub predicted_shares: BTreeMap<P, f64>,
    /// The fraction of tested rounds that each player won.
    pub actual_shares: BTreeMap<P, f64>,
    /// The likeliest winner of the round after the history, by a model fitted to all of it.
    pub next: P,
    /// Each player's chance in that round. What is missing from 1 is a newcomer's.
    pub next_probabilities: BTreeMap<P, f64>,
    /// The cells of the confusion matrix that are not zero, sorted.
    pub confusion: Vec<ConfusionCell<P>>,
    /// The predictions by their probability, in tenths; empty tenths are left out.
    pub calibration: Vec<CalibrationBin>,
    /// Reasons for doubt, such as a baseline that the model does not beat.
    pub warnings: Vec<Warning>,
}

/// The [`Evaluation`] of a history with kinds of request.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct KindEvaluation<K, P> {
    /// All kinds together. Its `next` weighs each kind by its number of rounds. It serializes
    /// flat, beside `kinds`.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub overall: Evaluation<P>,
    /// Each kind by itself.
    pub kinds: BTreeMap<K, Evaluation<P>>,
    /// The kinds that have too few rounds to test, and count nowhere else.
    pub short_kinds: Vec<K>,
}

/// The quality of a run of predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Score {
    /// See [`Evaluation::accuracy`].
    pub accuracy: f64,
    /// See [`Evaluation::log_loss`].
    pub log_loss: f64,
}

/// The score of each [`Baseline`], on the same rounds as the model's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Baselines {
    /// See [`Baseline::Majority`].
    pub majority: Score,
    /// See [`Baseline::LastWinner`].
    pub last_winner: Score,
}

/// A rule that a model must beat to be worth having. One is added to each count behind its
/// probabilities, so that none is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baseline {
    /// Predicts who won most in training. Its probabilities are the training frequencies.
    Majority,
    /// Predicts the last winner, as surely as winners repeated in training. The other players
    /// share the rest evenly.
    LastWinner,
}

impl fmt::Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Majority => "majority",
            Self::LastWinner => "last winner again",
        })
    }
}

/// How often one player won when one, maybe the same, was predicted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ConfusionCell<P> {
    /// Who won.
    pub actual: P,
    /// Who was predicted.
    pub predicted: P,
    /// In how many rounds.
    pub count: usize,
}

/// Predictions made with about the same probability. In a calibrated model, that fraction of them
/// come true.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct CalibrationBin {
    /// How many predictions.
    pub count: usize,
    /// Their mean probability.
    pub probability: f64,
    /// The fraction that came true.
    pub accuracy: f64,
}
