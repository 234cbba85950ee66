//! Whether consecutive samples depend on each other, and how far apart they stop doing so.

use std::iter::successors;
use std::num::NonZeroUsize;

use statrs::function::gamma::{gamma_lr, gamma_ur};

use crate::StatsError;
use crate::error::{check_samples, check_threshold};

/// How often each test may flag independent samples.
const FALSE_ALARMS: f64 = 0.001;
/// The lags that the Ljung-Box test looks at; more catch longer cycles and dilute short memory.
const TESTED_LAGS: usize = 10;
/// Fewer samples than this cannot be tested.
const FEWEST_SAMPLES: usize = 10;
/// A correlation below this barely moves a limit, however sure it is.
const NEGLIGIBLE: f64 = 0.02;

/// The outcome of testing samples, in the order of their measurement, for autocorrelation.
///
/// Consecutive waits in a queue resemble each other, and a 95% limit from them can fail more often
/// than it holds. The test is Ljung and Box's, on ranks, so that outliers do not blind it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Dependence {
    /// Whether the samples were found to depend on each other.
    pub detected: bool,
    /// The rank correlation of neighbours. `None` for fewer than ten samples, or equal ones.
    pub autocorrelation: Option<f64>,
    /// Keeping one sample in this many leaves ones that pass the test: 1 if nothing was detected,
    /// `None` if no stride does and leaves ten samples.
    pub stride: Option<NonZeroUsize>,
}

impl Dependence {
    /// Tests `samples`.
    pub fn of(samples: &[f64]) -> Result<Self, StatsError> {
        check_samples(samples)?;
        Ok(Series::new(samples, f64::INFINITY).dependence())
    }

    /// Also tests whether the samples that reach `threshold` come in bursts, which the ranks do not
    /// show when those are few.
    pub fn at_threshold(samples: &[f64], threshold: f64) -> Result<Self, StatsError> {
        check_samples(samples)?;
        check_threshold(threshold)?;
        Ok(Series::new(samples, threshold).dependence())
    }
}

/// One sample in every `stride`, starting with the first.
pub fn thin(samples: &[f64], stride: NonZeroUsize) -> Vec<f64> {
    samples.iter().copied().step_by(stride.get()).collect()
}

struct Series<'a> {
    samples: &'a [f64],
    threshold: f64,
    /// Ranks less their mean.
    ranks: Vec<f64>,
    squared_ranks: f64,
}

impl<'a> Series<'a> {
    fn new(samples: &'a [f64], threshold: f64) -> Self {
        let mut sorted: Vec<(f64, usize)> = samples.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut ranks = vec![0.0; samples.len()];
        let mut below = 0;
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            let above = samples.len() - below - ties.len();
            ties.iter().for_each(|&(_, at)| ranks[at] = (below as f64 - above as f64) / 2.0);
            below += ties.len();
        }
        let squared_ranks = ranks.iter().map(|rank| rank * rank).sum();
        Self { samples, threshold, ranks, squared_ranks }
    }

    fn dependence(&self) -> Dependence {
        let detected = self.is_dependent();
        Dependence {
            detected,
            autocorrelation: self.is_testable().then(|| self.correlation(1)),
            stride: if detected { self.stride() } else { Some(NonZeroUsize::MIN) },
        }
    }

    fn is_testable(&self) -> bool {
        self.ranks.len() >= FEWEST_SAMPLES && self.squared_ranks > 0.0
    }

    fn is_dependent(&self) -> bool {
        self.is_testable() && (self.fails_ljung_box() || self.has_bursts(1))
    }

    fn correlation(&self, lag: usize) -> f64 {
        let products = self.ranks.iter().zip(&self.ranks[lag..]).map(|(a, b)| a * b);
        products.sum::<f64>() / self.squared_ranks
    }

    fn fails_ljung_box(&self) -> bool {
        let count = self.ranks.len() as f64;
        let lags = TESTED_LAGS.min(self.ranks.len() / 5);
        let (mut statistic, mut largest) = (0.0, 0.0_f64);
        for lag in 1..=lags {
            let correlation = self.correlation(lag);
            statistic += count * (count + 2.0) * correlation * correlation / (count - lag as f64);
            largest = largest.max(correlation.abs());
        }
        largest > NEGLIGIBLE && gamma_ur(lags as f64 / 2.0, statistic / 2.0) < FALSE_ALARMS
    }

    /// Whether more pairs `lag` apart both reach the threshold than a Poisson count allows.
    fn has_bursts(&self, lag: usize) -> bool {
        let late = self.samples.iter().map(|&sample| sample >= self.threshold);
        let pairs = late.clone().zip(late.clone().skip(lag)).filter(|&(a, b)| a && b).count();
        let rate = late.filter(|&late| late).count() as f64 / self.samples.len() as f64;
        let expected = rate * rate * (self.samples.len() - lag) as f64;
        pairs as f64 > expected && gamma_lr(pairs as f64, expected) < FALSE_ALARMS
    }

    /// Twice the first lag at which the dependence has faded, since a measured correlation reaches
    /// the noise before the true one does.
    fn stride(&self) -> Option<NonZeroUsize> {
        let noise = (2.0 / (self.ranks.len() as f64).sqrt()).max(NEGLIGIBLE);
        successors(Some(1_usize), |lag| Some(lag + lag.div_ceil(4)))
            .take_while(|lag| 2 * lag * FEWEST_SAMPLES <= self.ranks.len())
            .filter(|&lag| self.correlation(lag).abs() <= noise && !self.has_bursts(lag))
            .filter_map(|lag| NonZeroUsize::new(2 * lag))
            .find(|&stride| {
                !Series::new(&thin(self.samples, stride), self.threshold).is_dependent()
            })
    }
}
