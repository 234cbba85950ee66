//! Why a batch cannot be solved or sized.

use crate::{ProblemError, Refusal};

/// A failure to solve a batch or to size its cluster. Jobs that do not fit are no failure: they
/// are part of the answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] crate::io::Error),
    /// The method cannot take this batch, or these options.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The batch passes a limit of the model on a cluster of another size.
    #[error(transparent)]
    Problem(#[from] ProblemError),
    /// A setting of the risk model is out of range.
    #[cfg(feature = "risk")]
    #[error(transparent)]
    Risk(#[from] crate::risk::RiskError),
    /// The verifier found this fault in a schedule.
    #[error("the verifier refused the schedule, which is a bug in allotment: {0}")]
    Unverified(String),
}
