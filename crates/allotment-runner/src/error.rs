//! What stops a run. A job that fails is no error: the report tells of it.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = RunError> = std::result::Result<T, E>;

/// Why a run could not begin or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A file of the state could not be read or written.
    #[error("cannot use {}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// Another run has the state open.
    #[error("another run is using {}{holder}; wait for it, or give another --state", folder.display())]
    #[non_exhaustive]
    StateInUse {
        /// The state's folder.
        folder: PathBuf,
        /// That run's process and host in brackets, if they are known.
        holder: String,
    },
    /// The state is damaged, gone, another's or of a later release, or its jobs run elsewhere.
    #[error("{0}")]
    State(String),
    /// The batch cannot be run as it is.
    #[error("{0}")]
    Batch(String),
    /// The place where jobs run cannot be used.
    #[error("{0}")]
    Backend(String),
}

impl From<allotment::PlannerError> for RunError {
    fn from(error: allotment::PlannerError) -> Self {
        Self::Batch(error.to_string())
    }
}

/// Names the file in an error.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> RunError {
    |source| RunError::File { path: path.to_owned(), source }
}
