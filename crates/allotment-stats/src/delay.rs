//! Everything that measured delays say about a threshold or a quantile.

use std::num::NonZeroUsize;

use crate::error::{check_fraction, check_nonnegative_samples, check_threshold};
use crate::histogram::nearest_rank;
use crate::limits::quantile_rank;
use crate::thinning::Thinned;
use crate::{
    Confidence, DelayWarning, StatsError, Summary, Thinning, cantelli_estimate, dkw_limit,
    markov_estimate, samples_needed, upper_limit,
};

/// The question "how often will a delay reach this threshold?", or "what delay is seldom passed?".
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DelayQuery {
    threshold: Threshold,
    confidence: Confidence,
    thinning: Thinning,
    quantiles: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Threshold {
    Given(f64),
    AtQuantile(f64),
}

impl DelayQuery {
    /// Asks at 95% confidence, without thinning, and for the quantiles 0.5, 0.9, 0.99 and 0.999.
    pub fn new(threshold: f64) -> Self {
        Self {
            threshold: Threshold::Given(threshold),
            confidence: Confidence::default(),
            thinning: Thinning::None,
            quantiles: vec![0.5, 0.9, 0.99, 0.999],
        }
    }

    /// Asks for a limit on one quantile, which needs no threshold. The report's threshold is then
    /// the measured quantile. As the samples chose it, only `dkw` limits the chance of reaching it.
    ///
    /// ```
    /// let waits: Vec<f64> = (1..=299).map(f64::from).collect();
    /// let report = allotment_stats::DelayQuery::for_quantile(0.99).report(&waits)?;
    /// assert_eq!(report.quantiles[0].upper_limit, Some(299.0));
    /// # Ok::<(), allotment_stats::StatsError>(())
    /// ```
    pub fn for_quantile(quantile: f64) -> Self {
        Self { threshold: Threshold::AtQuantile(quantile), ..Self::new(0.0) }.quantiles([quantile])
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
    ///
    /// An infinite delay is a request that failed. It reaches every threshold, and a quantile that
    /// falls among such requests is infinite.
    pub fn report(&self, delays: &[f64]) -> Result<DelayReport, StatsError> {
        let confidence = self.confidence;
        if let Threshold::Given(threshold) = self.threshold {
            check_threshold(threshold)?;
        }
        let has_failed = |delay: f64| delay == f64::INFINITY;
        let with_failures_at = |stand_in| {
            Vec::from_iter(delays.iter().map(|&it| if has_failed(it) { stand_in } else { it }))
        };
        check_nonnegative_samples(&with_failures_at(0.0))?;
        let summary = Summary::of(delays.iter().copied().filter(|&delay| !has_failed(delay)))?;
        let (mean, max) = summary.mean().zip(summary.max()).ok_or(StatsError::NoSamples)?;
        let all = Sorted::new(delays.to_vec());
        let failed = all.count() - summary.count();
        let threshold = match self.threshold {
            Threshold::Given(threshold) => threshold,
            Threshold::AtQuantile(quantile) => {
                all.quantile(quantile)?.min(max.next_up()).max(f64::MIN_POSITIVE)
            }
        };
        // The tests of independence need finite numbers.
        let stand_in = max.next_up().max(threshold);
        let Thinned { stride, kept, was_dependent, autocorrelation, warnings } =
            Thinned::new(&with_failures_at(stand_in), self.thinning, threshold)?;
        let kept = kept.into_iter().map(|delay| if delay > max { f64::INFINITY } else { delay });
        let kept = Sorted::new(kept.collect());

        // Thinning can skip a whole burst, so the kept samples never count as better than all.
        let floor = if was_dependent { &all } else { &kept };
        let scaled = |count: u64, from: &Sorted, to: &Sorted| {
            (u128::from(count) * u128::from(to.count())).div_ceil(from.count().into()) as u64
        };
        let reached = kept.reaching(threshold).max(scaled(floor.reaching(threshold), floor, &kept));
        let quantile_report = |&quantile: &f64| {
            let rank = quantile_rank(kept.count(), quantile, confidence)?;
            Ok(QuantileReport {
                quantile,
                value: all.quantile(quantile)?,
                upper_limit: rank
                    .map(|rank| kept.at(rank).max(floor.at(scaled(rank, &kept, floor)))),
                samples_needed: samples_needed(1.0 - quantile, confidence)?,
            })
        };
        let with_failures =
            |chance: f64| chance + (1.0 - chance) * failed as f64 / all.count() as f64;
        let cantelli = |variance| cantelli_estimate(mean, variance, threshold).map(with_failures);
        Ok(DelayReport {
            threshold,
            confidence,
            stride,
            count: all.count(),
            failed,
            kept: kept.count(),
            mean,
            std_dev: summary.std_dev(),
            max,
            exceeded: all.reaching(threshold),
            markov: with_failures(markov_estimate(mean, threshold)?),
            cantelli: summary.variance().map(cantelli).transpose()?,
            upper_limit: upper_limit(reached, kept.count(), confidence)?,
            dkw: dkw_limit(reached, kept.count(), confidence)?,
            quantiles: self.quantiles.iter().map(quantile_report).collect::<Result<_, _>>()?,
            autocorrelation,
            warnings,
        })
    }
}

struct Sorted(Vec<f64>);

impl Sorted {
    fn new(mut samples: Vec<f64>) -> Self {
        samples.sort_unstable_by(f64::total_cmp);
        Self(samples)
    }

    fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// Ranks count from 1.
    fn at(&self, rank: u64) -> f64 {
        self.0[rank as usize - 1]
    }

    fn quantile(&self, quantile: f64) -> Result<f64, StatsError> {
        check_fraction("quantile", quantile).map(|()| self.at(nearest_rank(self.count(), quantile)))
    }

    fn reaching(&self, threshold: f64) -> u64 {
        self.count() - self.0.partition_point(|&sample| sample < threshold) as u64
    }
}

/// The answer to a [`DelayQuery`]. What was measured is of all samples; only the limits use thinning.
///
/// A limit is a guarantee only if the samples are independent, which `warnings` may put in doubt.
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
    /// The number of samples.
    pub count: u64,
    /// How many of them are failed requests.
    pub failed: u64,
    /// How many samples were kept for the limits.
    pub kept: u64,
    /// The mean of all samples that did not fail.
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
    /// Of the samples kept: see [`Dependence::autocorrelation`](crate::Dependence::autocorrelation).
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
