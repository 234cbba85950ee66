//! The settings of a forecaster.

use std::fmt;
use std::str::FromStr;

use crate::error::check_l2;
use crate::{LogisticError, MAX_LAGS};

/// Which forecaster to use. It parses from, and prints as, `shared` or `paper`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Model {
    /// One set of weights for all players, on each one's recent wins, decayed win rates, runs and
    /// habit of following the last winner. It takes many players, and new ones at any time.
    #[default]
    Shared,
    /// The model of Kumar et al.: a logistic regression on who won each of the last rounds, with
    /// coefficients for each player. A player who first wins after the fit gets its win rate.
    Paper,
}

impl Model {
    /// Every model.
    pub const ALL: &[Self] = &[Self::Shared, Self::Paper];

    /// The name that parses to this model.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => "shared",
            Self::Paper => "paper",
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Model {
    type Err = LogisticError;

    fn from_str(name: &str) -> Result<Self, LogisticError> {
        let found = Self::ALL.iter().find(|model| model.name() == name);
        found.copied().ok_or_else(|| LogisticError::UnknownModel { name: name.to_owned() })
    }
}

/// The settings of a [`Forecaster`](crate::Forecaster).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[must_use]
pub struct ForecastOptions {
    pub(crate) model: Model,
    pub(crate) lags: usize,
    pub(crate) l2: f64,
    pub(crate) online: bool,
}

impl Default for ForecastOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ForecastOptions {
    /// The shared model, 15 lags, an L2 penalty of 1, and weights that stay as fitted.
    pub fn new() -> Self {
        Self { model: Model::Shared, lags: 15, l2: 1.0, online: false }
    }

    /// Sets the model.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// Sets how many past winners are features, from 1 to [`MAX_LAGS`].
    pub fn lags(self, lags: usize) -> Self {
        Self { lags, ..self }
    }

    /// Sets the penalty, as [`Regression::l2`](crate::Regression::l2) does.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets whether each outcome observed after the fit also adjusts the weights. Only the shared
    /// model can do that.
    pub fn online(self, online: bool) -> Self {
        Self { online, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), LogisticError> {
        if !(1..=MAX_LAGS).contains(&self.lags) {
            return Err(LogisticError::BadLags { lags: self.lags });
        }
        if self.online && self.model == Model::Paper {
            return Err(LogisticError::PaperIsOffline);
        }
        check_l2(self.l2)
    }
}
