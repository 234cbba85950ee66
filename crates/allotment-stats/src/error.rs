//! Why a statistic cannot be given.

use crate::{MAX_COUNT, MAX_MAGNITUDE};

/// Bad input. Messages count samples from 1; the `index` fields count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum StatsError {
    /// There is nothing to compute from.
    #[error("there are no samples; expected at least one")]
    NoSamples,
    /// A sample is NaN, infinite or beyond [`MAX_MAGNITUDE`].
    #[error("sample {} is {value:?}; expected a number within ±{MAX_MAGNITUDE:e}", index + 1)]
    #[non_exhaustive]
    BadSample { index: u64, value: f64 },
    /// A delay or a share is below zero.
    #[error("sample {} is {value:?}; expected 0 or more", index + 1)]
    #[non_exhaustive]
    NegativeSample { index: u64, value: f64 },
    /// An argument is out of its range.
    #[error("the {name} is {value:?}; expected {expected}")]
    #[non_exhaustive]
    BadArgument { name: &'static str, value: f64, expected: &'static str },
    /// More samples exceeded the threshold than there are.
    #[error("{exceeded} of {count} samples cannot have exceeded the threshold")]
    #[non_exhaustive]
    TooManyExceeded { exceeded: u64, count: u64 },
    /// There are, or would have to be, more than [`MAX_COUNT`] samples.
    #[error("this takes more than the limit of {MAX_COUNT} samples")]
    TooManySamples,
}

pub(crate) fn check_sample(index: u64, value: f64) -> Result<(), StatsError> {
    if value.abs() <= MAX_MAGNITUDE { Ok(()) } else { Err(StatsError::BadSample { index, value }) }
}

pub(crate) fn check_samples(samples: &[f64]) -> Result<(), StatsError> {
    if samples.is_empty() {
        return Err(StatsError::NoSamples);
    }
    (0..).zip(samples).try_for_each(|(index, &value)| check_sample(index, value))
}

pub(crate) fn check_nonnegative_samples(samples: &[f64]) -> Result<(), StatsError> {
    check_samples(samples)?;
    match (0..).zip(samples).find(|&(_, &value)| value < 0.0) {
        Some((index, &value)) => Err(StatsError::NegativeSample { index, value }),
        None => Ok(()),
    }
}

pub(crate) fn check_fraction(name: &'static str, value: f64) -> Result<(), StatsError> {
    require(0.0 < value && value < 1.0, name, value, "a fraction above 0 and below 1")
}

pub(crate) fn check_threshold(value: f64) -> Result<(), StatsError> {
    require(0.0 < value && value.is_finite(), "threshold", value, "a finite number above 0")
}

pub(crate) fn check_nonnegative(name: &'static str, value: f64) -> Result<(), StatsError> {
    require(0.0 <= value && value.is_finite(), name, value, "a finite number, 0 or more")
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<(), StatsError> {
    if holds { Ok(()) } else { Err(StatsError::BadArgument { name, value, expected }) }
}
