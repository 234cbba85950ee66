//! What the estimator is asked, and what it answers.

use super::Normal;

/// The 90th percentile of the standard normal distribution.
const Z_90: f64 = 1.281_551_565_544_600_4;
/// The largest standard deviation of a logarithm. Past it, the mean says nothing about a run.
pub(crate) const WIDEST_SPREAD: f64 = 2.0;
/// The largest duration or size, so that every estimate is finite.
pub(super) const LARGEST: f64 = 1e100;

/// What is known about a job before it runs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct JobProfile<'a> {
    pub(crate) kind: &'a str,
    pub(crate) machine: Option<&'a str>,
    pub(crate) size: Option<f64>,
    pub(super) run: Option<u64>,
    pub(crate) is_changed: bool,
}

impl<'a> JobProfile<'a> {
    /// A job of this kind. Jobs of one kind do the same thing, perhaps to different inputs.
    pub fn new(kind: &'a str) -> Self {
        Self { kind, machine: None, size: None, run: None, is_changed: false }
    }

    /// Sets the machine that it runs on.
    pub fn with_machine(self, machine: impl Into<Option<&'a str>>) -> Self {
        Self { machine: machine.into(), ..self }
    }

    /// Sets the size of its input, in any unit that the whole kind shares.
    pub fn with_size(self, size: impl Into<Option<f64>>) -> Self {
        Self { size: size.into(), ..self }
    }

    /// Numbers the run of the whole batch, such as the night, that the job is part of. That shows
    /// how much the jobs of one run vary together.
    pub fn with_run(self, run: impl Into<Option<u64>>) -> Self {
        Self { run: run.into(), ..self }
    }

    /// Says whether the job has changed since it last ran, as when it has a new command. A kind
    /// learns its level anew from a run in which most of its jobs have changed, and until then a
    /// promise hardly trusts the old level.
    pub fn with_change(self, is_changed: bool) -> Self {
        Self { is_changed, ..self }
    }
}

/// A predicted run time, in the unit of the durations learned.
///
/// Its spread covers both how much runs vary and how little the history says about this job.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Estimate {
    /// The expected run time, which is the one to plan with.
    pub mean: f64,
    /// Half of all runs are shorter.
    pub median: f64,
    /// Nine runs in ten are shorter.
    pub p90: f64,
    /// The standard deviation over the mean.
    pub cv: f64,
    /// The runs of this kind behind the estimate. With 0, it is a guess from the other kinds.
    pub runs: usize,
}

impl Estimate {
    pub(super) fn new(log: Normal, tail: Tail, runs: usize) -> Self {
        let spread = log.variance.sqrt().min(WIDEST_SPREAD);
        let median = libm::exp(log.mean).min(LARGEST);
        let square = libm::exp(spread * spread) * tail.square / tail.mean.powi(2);
        Self {
            mean: median * libm::exp(spread * spread / 2.0) * tail.mean,
            median,
            p90: median * libm::exp((Z_90 * spread).max(tail.p90)),
            cv: (square - 1.0).max(0.0).sqrt(),
            runs,
        }
    }
}

/// What the runs that are too far out for a lognormal distribution add to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tail {
    /// Factors on the mean run time, and on the mean of its square.
    mean: f64,
    square: f64,
    /// The error in log time that one run in ten reaches, if that is so far out; else 0.
    p90: f64,
}

impl Tail {
    pub(super) const NONE: Self = Self { mean: 1.0, square: 1.0, p90: 0.0 };

    /// Takes each error in log time, and the part of it that the lognormal distribution covers.
    pub(super) fn new(mut errors: Vec<(f64, f64)>) -> Self {
        errors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let [.., (second, _), (largest, covered)] = &mut errors[..] else { return Self::NONE };
        // A job that hung once says little about the mean.
        *largest = second.max(*covered).min(*largest);
        let factor = |power: f64| {
            let sum = |part: fn(&(f64, f64)) -> f64| -> f64 {
                errors.iter().map(|error| libm::exp(power * part(error))).sum()
            };
            sum(|error| error.0) / sum(|error| error.1)
        };
        let (p90, covered) = errors[errors.len() * 9 / 10 - 1];
        Self { mean: factor(1.0), square: factor(2.0), p90: if p90 > covered { p90 } else { 0.0 } }
    }
}
