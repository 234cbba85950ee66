//! What can be wrong with the input.

use crate::optimize::kernels::sum_pairs;
use crate::{MAX_LAGS, MAX_MAGNITUDE};

/// Why a fit, a prediction or a backtest was refused.
///
/// The fields `row` and `column` are indices, from 0. The messages count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LogisticError {
    /// There is nothing to learn from.
    #[error("there are no rows to learn from")]
    Empty,
    /// A row is longer or shorter than the others.
    #[error("row {} has the wrong number of features: {found}, not {expected}", row + 1)]
    #[non_exhaustive]
    Ragged {
        /// Which row.
        row: usize,
        /// Its length.
        found: usize,
        /// The length of the first row of the training data.
        expected: usize,
    },
    /// A feature is NaN, infinite or beyond [`MAX_MAGNITUDE`].
    #[error(
        "row {}, feature {}: {value:e} is not a number within ±{MAX_MAGNITUDE:e}",
        row + 1, column + 1
    )]
    #[non_exhaustive]
    BadFeature {
        /// Which row.
        row: usize,
        /// Which feature.
        column: usize,
        /// The feature.
        value: f64,
    },
    /// A sample weight is negative, NaN or out of range.
    #[error(
        "row {}: the weight {value:e} is neither 0 nor from {:e} to {MAX_MAGNITUDE:e}",
        row + 1, MAX_MAGNITUDE.recip()
    )]
    #[non_exhaustive]
    BadWeight {
        /// Which row.
        row: usize,
        /// The weight.
        value: f64,
    },
    /// Two lists that go together differ in length.
    #[error("the number of {what} must be {expected}, not {found}")]
    #[non_exhaustive]
    LengthMismatch {
        /// What the list holds.
        what: &'static str,
        /// Its length.
        found: usize,
        /// The length that it should have.
        expected: usize,
    },
    /// A regression needs something to tell apart.
    #[error("all rows have the same class; a regression needs two or more")]
    OneClass,
    /// The input is past one of the `MAX_` constants.
    #[error("too many {what}: the limit is {limit}; {remedy}")]
    #[non_exhaustive]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most allowed.
        limit: usize,
        /// What to do about it.
        remedy: &'static str,
    },
    /// A setting is out of range.
    #[error("{name} must be {allowed}, not {value}")]
    #[non_exhaustive]
    BadSetting {
        /// Which setting.
        name: &'static str,
        /// What was given.
        value: f64,
        /// What may be given.
        allowed: &'static str,
    },
    /// The number of lags is out of range.
    #[error("lags must be from 1 to {MAX_LAGS}, not {lags}")]
    #[non_exhaustive]
    BadLags {
        /// What was given.
        lags: usize,
    },
    /// The history is too short for the number of lags.
    #[error(
        "the history has {rounds} rounds, but {lags} lags need at least {needed}; \
         give more rounds or use fewer lags"
    )]
    #[non_exhaustive]
    ShortHistory {
        /// Its length; with kinds, that of the longest kind.
        rounds: usize,
        /// The lags asked for.
        lags: usize,
        /// The least length that would do.
        needed: usize,
    },
    /// No [`Model`](crate::Model) has this name.
    #[error("there is no model `{name}`; use `shared` or `paper`")]
    #[non_exhaustive]
    UnknownModel {
        /// What was given.
        name: String,
    },
    /// Online learning was asked of the paper's model.
    #[error("the paper's model cannot learn online; fit it to a history, or use the shared model")]
    PaperIsOffline,
}

pub(crate) fn check_limit(
    count: usize,
    limit: usize,
    what: &'static str,
    remedy: &'static str,
) -> Result<(), LogisticError> {
    if count <= limit { Ok(()) } else { Err(LogisticError::TooLarge { what, limit, remedy }) }
}

pub(crate) fn check_length(
    what: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), LogisticError> {
    if found == expected {
        Ok(())
    } else {
        Err(LogisticError::LengthMismatch { what, found, expected })
    }
}

pub(crate) fn check_setting(
    holds: bool,
    name: &'static str,
    value: f64,
    allowed: &'static str,
) -> Result<(), LogisticError> {
    if holds { Ok(()) } else { Err(LogisticError::BadSetting { name, value, allowed }) }
}

pub(crate) fn check_l2(l2: f64) -> Result<(), LogisticError> {
    check_setting((0.0..=MAX_MAGNITUDE).contains(&l2), "the L2 penalty", l2, "from 0 to 1e100")
}

#[inline]
pub(crate) fn check_row(row: usize, values: &[f64], expected: usize) -> Result<(), LogisticError> {
    if values.len() != expected {
        return Err(LogisticError::Ragged { row, found: values.len(), expected });
    }
    // The sum of the magnitudes clears the usual row without a branch for each value.
    if sum_pairs::<4>(values, values, |value, _| value.abs()) <= MAX_MAGNITUDE {
        return Ok(());
    }
    let bad = values.iter().position(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE);
    bad.map_or(Ok(()), |column| {
        Err(LogisticError::BadFeature { row, column, value: values[column] })
    })
}
