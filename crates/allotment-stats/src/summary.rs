//! Streaming mean and variance.

use statrs::function::beta::beta_reg;

use crate::confidence::least_float;
use crate::error::check_sample;
use crate::{Confidence, Interval, StatsError};

/// Count, mean, variance and range of a stream, in constant memory (Welford's method).
///
/// ```
/// use allotment_stats::{Confidence, Summary};
///
/// let mut waits = Summary::of([2.0, 4.0])?;
/// waits.merge(&Summary::of([6.0])?);
/// assert_eq!((waits.mean(), waits.variance()), (Some(4.0), Some(4.0)));
/// assert!(waits.mean_interval(Confidence::default()).is_some_and(|around| around.contains(8.9)));
/// assert_eq!(Summary::new().mean(), None);
/// # Ok::<(), allotment_stats::StatsError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    count: u64,
    mean: f64,
    squared_deviations: f64,
    min: f64,
    max: f64,
}

impl Summary {
    /// A summary of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A summary of `samples`.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Result<Self, StatsError> {
        let mut summary = Self::new();
        samples.into_iter().try_for_each(|sample| summary.push(sample))?;
        Ok(summary)
    }

    /// Adds a sample. One that is not a number within [`MAX_MAGNITUDE`](crate::MAX_MAGNITUDE) is
    /// refused and changes nothing.
    pub fn push(&mut self, sample: f64) -> Result<(), StatsError> {
        check_sample(self.count, sample)?;
        self.merge(&Self {
            count: 1,
            mean: sample,
            squared_deviations: 0.0,
            min: sample,
            max: sample,
        });
        Ok(())
    }

    /// Adds all the samples of `other`.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            *self = *other;
        } else if other.count > 0 {
            let (ours, theirs) = (self.count as f64, other.count as f64);
            let gap = other.mean - self.mean;
            let shift = gap * (theirs / (ours + theirs));
            self.count = self.count.saturating_add(other.count);
            self.mean += shift;
            self.squared_deviations += other.squared_deviations + gap * shift * ours;
            self.min = self.min.min(other.min);
            self.max = self.max.max(other.max);
        }
    }

    /// The number of samples.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean, given a sample.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The least sample.
    pub fn min(&self) -> Option<f64> {
        (self.count > 0).then_some(self.min)
    }

    /// The greatest sample.
    pub fn max(&self) -> Option<f64> {
        (self.count > 0).then_some(self.max)
    }

    /// The unbiased variance (divided by one less than the count), given two samples.
    pub fn variance(&self) -> Option<f64> {
        (self.count > 1).then(|| self.squared_deviations / (self.count - 1) as f64)
    }

    /// The square root of [`variance`](Self::variance).
    pub fn std_dev(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// The Student-t interval for the mean, given two samples. They must be independent, such as
    /// one figure from each replication of a simulation.
    pub fn mean_interval(&self, confidence: Confidence) -> Option<Interval> {
        let standard_error = (self.variance()? / self.count as f64).sqrt();
        let half_width = student_t(self.count - 1, confidence) * standard_error;
        Some(Interval { mean: self.mean, half_width })
    }
}

/// The two-sided critical value of Student's t.
fn student_t(degrees_of_freedom: u64, confidence: Confidence) -> f64 {
    // Beyond this, rounding in the beta function outweighs the distance left to the normal limit.
    const MOST_DEGREES: u64 = 10_000_000;
    let degrees = degrees_of_freedom.min(MOST_DEGREES) as f64;
    let both_tails = |t: f64| beta_reg(degrees / 2.0, 0.5, degrees / (degrees + t * t));
    least_float(f64::MAX, |t| both_tails(t) <= confidence.risk())
}
