//! Logistic regression, and forecasts of who wins a contested resource next.
//!
//! ```
//! use allotment_logistic::{Backtest, ForecastOptions};
//!
//! let winners = ["web", "web", "batch"].repeat(100);
//! let mut forecaster = ForecastOptions::new().fit(&winners)?;
//! assert_eq!(forecaster.predict(), Some(&"web"));
//! forecaster.observe(&"web")?;
//! forecaster.observe(&"web")?;
//! assert!(forecaster.probability(&"batch") > 0.9);
//!
//! // How far to trust it: train on the first 70%, test on the rest.
//! let evaluation = Backtest::new(ForecastOptions::new()).run(&winners)?;
//! assert!(evaluation.accuracy > evaluation.baselines.majority.accuracy);
//! assert!((evaluation.shares["web"] - 2.0 / 3.0).abs() < 0.01);
//! # Ok::<(), allotment_logistic::LogisticError>(())
//! ```
//!
//! | need | use |
//! |---|---|
//! | the next winner, from past winners | [`ForecastOptions`], [`Forecaster`] |
//! | the same for several kinds of request | [`KindForecaster`] |
//! | accuracy beside baselines, and each player's share | [`Backtest`], [`Evaluation`] |
//! | a class, from any features | [`Regression`], [`Classifier`] |
//!
//! With the `serde` feature the models save and load. Loading checks the format version and every
//! value, so a damaged file is an error. For exact reloads from JSON, turn on `serde_json`'s
//! `float_roundtrip`.
#![forbid(unsafe_code)]

mod backtest;
mod error;
mod forecast;
mod limits;
mod optimize;
mod regression;
#[cfg(feature = "serde")]
mod saved;
mod softmax;
mod warning;

pub use backtest::{
    Backtest, Baseline, Baselines, CalibrationBin, ConfusionCell, Evaluation, KindEvaluation, Score,
};
pub use error::LogisticError;
pub use forecast::{ForecastOptions, Forecaster, KindForecaster, Model};
pub use limits::{
    MAX_CELLS, MAX_CLASSES, MAX_COEFFICIENTS, MAX_FEATURES, MAX_KINDS, MAX_LAGS, MAX_MAGNITUDE,
    MAX_PLAYERS,
};
pub use regression::{Classifier, FitReport, Regression, Separation};
pub use warning::Warning;
