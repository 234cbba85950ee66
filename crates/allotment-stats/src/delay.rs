//! Everything that measured delays say about one threshold.

use std::fmt;
use std::num::NonZeroUsize;

use crate::error::{check_nonnegative_samples, check_threshold};
use crate::histogram::nearest_rank;
use crate::limits::quantile_rank;
use crate::{
    Confidence, Dependence, StatsError, Summary, cantelli_estimate, dkw_limit, markov_estimate,
    samples_needed, thin, upper_limit,
};

/// Which samples to keep, so that those left are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thinning {
    /// All of them.
    #[default]
    None,
    /// One in this many.
    Every(NonZeroUsize),
    /// One in [`Dependence::stride`]. If no stride helps, all of them, with a warning.
    Auto,
}

/// The question "how often will a delay reach this threshold?".
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DelayQuery {
    threshold: f64,
    confidence: Confidence,
    thinning: Thinning,
    quantiles: Vec<f64>,
}

impl DelayQuery {
    /// Asks at 95% confidence, without thinning, and for the quantiles 0.5, 0.9, 0.99 and 0.999.
    pub fn new(threshold: f64) -> Self {
        Self {
            threshold,
            confidence: Confidence::default(),
            thinning: Thinning::None,
            quantiles: vec![0.5, 0.9, 0.99, 0.999],
        }
    }

    /// Sets the confidence of each limit.
    pub fn confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    /// Sets the thinning.
    pub fn thinning(self, thinning: Thinning) -> Self {
        Self { thinning, ..self }
    }

    /// Sets the quantiles to report, each above 0 and below 1.
    pub fn quantiles(self, quantiles: impl IntoIterator<Item = f64>) -> Self {
        Self { quantiles: quantiles.into_iter().collect(), ..self }
    }

    /// Answers from `delays`, which must be in the order of their measurement.
    pub fn report(&self, delays: &[f64]) -> Result<DelayReport, StatsError> {
        let Self { threshold, confidence, .. } = *self;
        check_threshold(threshold)?;
        check_nonnegative_samples(delays)?;
        let stride = match self.thinning {
            Thinning::None => None,
            Thinning::Every(stride) => Some(stride),
            Thinning::Auto => Dependence::at_threshold(delays, threshold)?.stride,
        };
        let stride = stride.unwrap_or(NonZeroUsize::MIN);
        let mut kept = thin(delays, stride);
        let dependence = Dependence::at_threshold(&kept, threshold)?;
        let summary = Summary::of(kept.iter().copied())?;
        let (mean, max) = summary.mean().zip(summary.max()).ok_or(StatsError::NoSamples)?;
        let count = summary.count();
        let exceeded = kept.iter().filter(|&&delay| delay >= threshold).count() as u64;

        let mut warnings = Vec::new();
        if dependence.detected {
            let stride = dependence.stride.map(|further| further.saturating_mul(stride));
            warnings.push(DelayWarning::Autocorrelated { stride });
        }
        if kept.len() < ENOUGH_TO_TEST {
            warnings.push(DelayWarning::FewSamples { count });
        }
        kept.sort_unstable_by(f64::total_cmp);
        let quantiles = self.quantiles.iter().map(|&at| QuantileReport::of(&kept, at, confidence));
        let cantelli = |variance| cantelli_estimate(mean, variance, threshold);
        Ok(DelayReport {
            threshold,
            confidence,
            stride,
            count,
            mean,
            std_dev: summary.std_dev(),
            max,
            exceeded,
            markov: markov_estimate(mean, threshold)?,
            cantelli: summary.variance().map(cantelli).transpose()?,
            upper_limit: upper_limit(exceeded, count, confidence)?,
            dkw: dkw_limit(exceeded, count, confidence)?,
            quantiles: quantiles.collect::<Result<_, _>>()?,
            autocorrelation: dependence.autocorrelation,
            warnings,
        })
    }
}

/// With fewer samples the test misses even strong autocorrelation.
const ENOUGH_TO_TEST: usize = 30;

/// The answer to a [`DelayQuery`]. Every figure is of the samples kept after thinning.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DelayReport {
    /// The delay asked about.
    pub threshold: f64,
    /// The confidence of each limit.
    pub confidence: Confidence,
    /// One sample in this many was kept.
    pub stride: NonZeroUsize,
    /// The number of samples kept.
    pub count: u64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, given two.
    pub std_dev: Option<f64>,
    /// The longest.
    pub max: f64,
    /// How many are at or above the threshold.
    pub exceeded: u64,
    /// An estimate: [`markov_estimate`].
    pub markov: f64,
    /// An estimate, given two samples: [`cantelli_estimate`].
    pub cantelli: Option<f64>,
    /// A guarantee: [`upper_limit`].
    pub upper_limit: f64,
    /// A guarantee for all thresholds at once: [`dkw_limit`].
    pub dkw: f64,
    /// The quantiles asked for.
    pub quantiles: Vec<QuantileReport>,
    /// See [`Dependence::autocorrelation`].
    pub autocorrelation: Option<f64>,
    /// Reasons to doubt the guarantees. They serialize as their messages.
    pub warnings: Vec<DelayWarning>,
}

/// A measured quantile and what can be promised about the true one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct QuantileReport {
    /// Which quantile, such as 0.99.
    pub quantile: f64,
    /// The least sample that this fraction of the samples do not exceed.
    pub value: f64,
    /// A guarantee, given enough samples: [`quantile_limit`](crate::quantile_limit).
    pub upper_limit: Option<f64>,
    /// How many samples are enough.
    pub samples_needed: u64,
}

impl QuantileReport {
    fn of(sorted: &[f64], quantile: f64, confidence: Confidence) -> Result<Self, StatsError> {
        let count = sorted.len() as u64;
        let at = |rank: u64| sorted[rank as usize - 1];
        let upper_limit = quantile_rank(count, quantile, confidence)?.map(at);
        Ok(Self {
            quantile,
            value: at(nearest_rank(count, quantile)),
            upper_limit,
            samples_needed: samples_needed(1.0 - quantile, confidence)?,
        })
    }
}

/// A reason to doubt a [`DelayReport`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DelayWarning {
    /// The samples depend on each other.
    #[non_exhaustive]
    Autocorrelated {
        /// The stride through the original samples that would cure it, if one would.
        stride: Option<NonZeroUsize>,
    },
    /// There are too few samples to test their independence.
    #[non_exhaustive]
    FewSamples {
        /// How many there are.
        count: u64,
    },
}

impl fmt::Display for DelayWarning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DOUBT: &str = "the samples are autocorrelated, so the limits may be too low";
        match self {
            Self::Autocorrelated { stride: Some(stride) } => {
                write!(out, "{DOUBT}; thin them to one in {stride}")
            }
            Self::Autocorrelated { stride: None } => write!(
                out,
                "{DOUBT}, and thinning does not cure it; measure for longer, or take one sample from each of many runs"
            ),
            Self::FewSamples { count } => write!(
                out,
                "the limits assume independent samples, and it takes {ENOUGH_TO_TEST} to check that, not {count}"
            ),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for DelayWarning {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
