//! Confidence levels and intervals.

use crate::StatsError;
use crate::error::check_fraction;

/// The chance that a limit or an interval holds. The default is 0.95.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
pub struct Confidence(f64);

impl Confidence {
    /// A level above 0 and below 1, such as 0.99.
    pub fn new(level: f64) -> Result<Self, StatsError> {
        check_fraction("confidence", level).map(|()| Self(level))
    }

    /// The level, as a fraction.
    pub fn level(self) -> f64 {
        self.0
    }

    /// The chance that the limit fails.
    pub(crate) fn risk(self) -> f64 {
        1.0 - self.0
    }
}

impl Default for Confidence {
    fn default() -> Self {
        Self(0.95)
    }
}

/// A two-sided confidence interval for a mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Interval {
    /// The sample mean.
    pub mean: f64,
    /// The distance from the mean to either end.
    pub half_width: f64,
}

impl Interval {
    /// The lower end.
    pub fn low(&self) -> f64 {
        self.mean - self.half_width
    }

    /// The upper end.
    pub fn high(&self) -> f64 {
        self.mean + self.half_width
    }

    /// Whether `value` lies between the ends.
    pub fn contains(&self, value: f64) -> bool {
        (self.low()..=self.high()).contains(&value)
    }
}

/// The least number in `0..=high` at which `holds`, which must stay true from there on.
pub(crate) fn least_integer(mut high: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let mut low = 0;
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    high
}

/// The same for floats, to the last bit: those above zero are ordered as their bits are.
pub(crate) fn least_float(high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    f64::from_bits(least_integer(high.to_bits(), |bits| holds(f64::from_bits(bits))))
}
