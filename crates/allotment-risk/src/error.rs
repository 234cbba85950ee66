//! Why a run cannot be learned, or a risk cannot be given.

use allotment_core::{JobId, Refusal, Violations};

pub(crate) const MAX_SAMPLES: usize = 10_000_000;

/// Bad input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum RiskError {
    /// A number is out of its range.
    #[error("the {name} is {value:?}; expected {expected}")]
    #[non_exhaustive]
    BadNumber { name: &'static str, value: f64, expected: &'static str },
    /// The model is of another problem.
    #[error("there are {cvs} cvs for {jobs} jobs; expected one for each")]
    #[non_exhaustive]
    WrongJobCount { cvs: usize, jobs: usize },
    /// The samples are too few to support a promise, or too many.
    #[error(
        "the number of samples is {samples}; at this confidence, expected {needed} to {}",
        MAX_SAMPLES
    )]
    #[non_exhaustive]
    WrongSampleCount { samples: usize, needed: usize },
    /// The backlog is not of this problem.
    #[error("the backlog lists job {} twice, or the problem lacks it or its machine", job.index())]
    #[non_exhaustive]
    BadBacklog { job: JobId },
    /// The schedule breaks a rule of the problem.
    #[error("the schedule is not valid: {0}")]
    InvalidSchedule(Violations),
    /// The scheduler cannot take the problem.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<(), RiskError> {
    if holds { Ok(()) } else { Err(RiskError::BadNumber { name, value, expected }) }
}

pub(crate) fn check_confidence(confidence: f64) -> Result<(), RiskError> {
    let is_level = 0.0 < confidence && confidence <= 0.999_999;
    require(is_level, "confidence", confidence, "a chance above 0 and at most 0.999999")
}
