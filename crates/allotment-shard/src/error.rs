//! Why jobs cannot be split.

use allotment_core::Problem;

/// A split that is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShardError {
    /// Two jobs have one id.
    #[error("job {job} is given twice")]
    #[non_exhaustive]
    RepeatedJob {
        /// The id, as `Debug` prints it.
        job: String,
    },
    /// The number of shards is 0, or above [`Problem::MAX_LANES`].
    #[error("cannot split into {count} shards; expected 1 to {}", Problem::MAX_LANES)]
    #[non_exhaustive]
    BadCount {
        /// The number that was asked for.
        count: usize,
    },
    /// There are more jobs than a [`Problem`] can hold.
    #[error("there are too many jobs to split")]
    TooManyJobs,
}
