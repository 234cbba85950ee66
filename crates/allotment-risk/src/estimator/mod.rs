//! Run times learned from a history.
//!
//! All fits are of the logarithm of the run time. Each kind gets a quick robust line (`line`). The
//! lines together give the speeds of the machines and a typical noise (`pooled`). With those as its
//! prior, a kind that is asked about gets a Gaussian process regression (`regression`), for
//! which its runs from before a lasting change are moved to the present level (`change`).

mod cells;
mod change;
mod cholesky;
mod estimate;
mod kernel;
mod kind;
mod line;
mod pooled;
mod regression;
#[cfg(feature = "serde")]
mod saved;
mod trials;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use crate::RiskError;
use crate::error::require;
pub(crate) use change::{Rise, suspected_rise};
pub(crate) use estimate::WIDEST_SPREAD;
pub use estimate::{Estimate, JobProfile};
use estimate::{LARGEST, Tail};
use kind::{Kind, Observation};
pub(crate) use kind::{PastError, Prediction};
use pooled::Pooled;
use regression::Regression;
pub use trials::{Backtest, HeldOut};

/// Enough runs for a close fit, and few enough for a quick one.
const MEMORY: NonZeroUsize = NonZeroUsize::new(1000).unwrap();

/// The mean and variance of a logarithm.
#[derive(Clone, Copy, Debug)]
struct Normal {
    mean: f64,
    variance: f64,
}

/// Predicts run times from past runs, which it learns one at a time.
///
/// Kinds share what they show about the machines, so a kind on a machine where it never ran gets an
/// estimate too, with a wider spread. A few wild runs barely move the median, while slow runs that
/// recur count in the mean and in `p90`. After a lasting change, estimates follow the new level.
///
/// ```
/// use allotment_risk::{Estimator, JobProfile};
///
/// let mut estimator = Estimator::new();
/// for (gigabytes, seconds) in [(1.0, 61.0), (2.0, 118.0), (4.0, 243.0), (8.0, 476.0)] {
///     estimator.learn(JobProfile::new("align").with_size(gigabytes), seconds)?;
/// }
/// let estimate = estimator.estimate(JobProfile::new("align").with_size(6.0)).unwrap();
/// assert!((340.0..380.0).contains(&estimate.median) && estimate.p90 > estimate.median);
/// # Ok::<(), allotment_risk::RiskError>(())
/// ```
///
/// Learning only stores the run; the next estimate of a kind fits it. With the `serde` feature an
/// estimator can be saved, and every later release loads it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "saved::Saved", try_from = "saved::Saved"))]
pub struct Estimator {
    memory: NonZeroUsize,
    /// Each name's position in `kinds`.
    kind_ids: BTreeMap<String, usize>,
    kinds: Vec<Kind>,
    /// Runs that name no machine count as runs on the machine with the empty name.
    machine_ids: BTreeMap<String, usize>,
    learned: u64,
    /// The share of the usual work that fits may take.
    effort: f64,
    /// Every run that is learned clears this, as it may change the speed of a machine.
    fitted: OnceLock<Fitted>,
}

#[derive(Clone, Debug)]
struct Fitted {
    pooled: Pooled,
    /// For each kind, the fit that ignores sizes and the one that uses them.
    regressions: Vec<[OnceLock<Box<Regression>>; 2]>,
}

impl Default for Estimator {
    fn default() -> Self {
        Self::with_memory(MEMORY)
    }
}

impl Estimator {
    /// An estimator that remembers the last 1000 runs of each kind.
    pub fn new() -> Self {
        Self::default()
    }

    /// An estimator that remembers this many runs of each kind. With fewer, it fits faster.
    pub fn with_memory(runs: NonZeroUsize) -> Self {
        Self {
            memory: runs,
            kind_ids: BTreeMap::new(),
            kinds: Vec::new(),
            machine_ids: BTreeMap::new(),
            learned: 0,
            effort: 1.0,
            fitted: OnceLock::new(),
        }
    }

    /// Learns that a job ran for `duration`.
    ///
    /// # Errors
    /// If the duration or the size is negative, above 1e100 or not a number.
    pub fn learn(&mut self, job: JobProfile<'_>, duration: f64) -> Result<(), RiskError> {
        for (name, value) in [("duration", duration), ("size", job.size.unwrap_or(0.0))] {
            require(is_amount(value), name, value, "a number from 0 to 1e100")?;
        }
        let machine = intern(&mut self.machine_ids, job.machine.unwrap_or_default());
        let kind = intern(&mut self.kind_ids, job.kind);
        self.kinds.resize_with(self.kind_ids.len(), Kind::default);
        let JobProfile { size, run, is_changed, .. } = job;
        let seen = Observation { machine, size, duration, order: self.learned, run, is_changed };
        self.kinds[kind].add(seen, self.memory.get());
        self.learned = self.learned.saturating_add(1);
        self.fitted.take();
        Ok(())
    }

    /// The run time of a job; `None` if nothing has been learned.
    ///
    /// Without a machine, it is the time on any of the machines seen. Without a size, or with one
    /// that [`learn`](Self::learn) would refuse, it is the time for any of the kind's sizes.
    pub fn estimate(&self, job: JobProfile<'_>) -> Option<Estimate> {
        self.predict(job).map(|prediction| prediction.estimate)
    }

    pub(crate) fn predict(&self, job: JobProfile<'_>) -> Option<Prediction<'_>> {
        if self.kinds.is_empty() {
            return None;
        }
        let Fitted { pooled, regressions } = self.fitted.get_or_init(|| Fitted {
            pooled: Pooled::fit(self.kinds.iter().map(Kind::line), self.machine_ids.len()),
            regressions: vec![Default::default(); self.kinds.len()],
        });
        let (machine, size) = (self.machine(job.machine), job.size.filter(|&size| is_amount(size)));
        let Some(&id) = self.kind_ids.get(job.kind) else {
            let guess = pooled.guess(self.kinds.iter().map(Kind::line), machine, size);
            let estimate = Estimate::new(guess, Tail::NONE, 0);
            return Some(Prediction { estimate, doubt: guess.variance, log_size: 0.0, fit: None });
        };
        let kind = &self.kinds[id];
        let size = size.filter(|_| kind.line().has_sizes());
        let regression = regressions[id][usize::from(size.is_some())].get_or_init(|| {
            let cells = cells::limit(self.kinds.len(), self.effort);
            Box::new(Regression::fit(kind, pooled, size.is_some(), cells))
        });
        let log_size = size.map_or(0.0, |size| kind.line().log_size(size));
        let (log, doubt) = regression.predict(pooled, machine, log_size);
        let estimate = Estimate::new(log, regression.tail, kind.observations.len());
        Some(Prediction { estimate, doubt, log_size, fit: Some((kind, regression)) })
    }

    /// The kinds that have been learned, in the order of their names.
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = &str> {
        self.kind_ids.keys().map(String::as_str)
    }

    /// Whether a run of this kind has been learned.
    pub fn knows_kind(&self, kind: &str) -> bool {
        self.kind_ids.contains_key(kind)
    }

    /// Whether a run on this machine has been learned.
    pub fn knows_machine(&self, machine: &str) -> bool {
        self.machine_ids.contains_key(machine)
    }

    /// `None` stands for a machine of unknown speed.
    fn machine(&self, name: Option<&str>) -> Option<usize> {
        let is_only_one = self.machine_ids.len() == 1 && (name.is_none() || self.knows_machine(""));
        if is_only_one { Some(0) } else { self.machine_ids.get(name.unwrap_or_default()).copied() }
    }
}

fn is_amount(value: f64) -> bool {
    (0.0..=LARGEST).contains(&value)
}

/// The names, each at its id.
fn in_order(ids: &BTreeMap<String, usize>) -> Vec<&str> {
    let mut names = vec![""; ids.len()];
    ids.iter().for_each(|(name, &id)| names[id] = name);
    names
}

fn intern(ids: &mut BTreeMap<String, usize>, name: &str) -> usize {
    ids.get(name).copied().unwrap_or_else(|| {
        ids.insert(name.to_owned(), ids.len());
        ids.len() - 1
    })
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let last = values.len().checked_sub(1)?;
    let mut nth = |at: usize| *values.select_nth_unstable_by(at, f64::total_cmp).1;
    Some((nth(last / 2) + nth(last.div_ceil(2))) / 2.0)
}

/// The standard deviation of normal residuals, from their median size, so that outliers do not count.
fn robust_deviation(residuals: impl IntoIterator<Item = f64>) -> Option<f64> {
    median(residuals.into_iter().map(f64::abs)).map(|size| 1.4826 * size)
}
