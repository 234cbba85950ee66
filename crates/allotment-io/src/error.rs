//! Why a file cannot be read or written.

use std::io;

use crate::terminal_safe;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to read or write. The message names the line or key and what was expected, but not
/// the file, which only the caller knows. It is safe to print on a terminal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The reader or writer failed.
    #[error(transparent)]
    Io(io::Error),
    /// The content is malformed or ambiguous, passes one of the [`limits`](crate::limits), or
    /// cannot be held by the format that was asked for.
    #[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    #[non_exhaustive]
    Content {
        /// The line, counted from 1, if the fault lies in one.
        line: Option<u64>,
        /// What is wrong, and what was expected.
        message: String,
    },
}

impl Error {
    /// A fault in the content of a file as a whole.
    pub fn new(message: impl AsRef<str>) -> Self {
        Self::Content { line: None, message: terminal_safe(message.as_ref()).into_owned() }
    }

    /// A fault in this line of a file, counted from 1.
    pub fn at(line: u64, message: impl AsRef<str>) -> Self {
        Self::new(message).on_line(line)
    }

    pub(crate) fn without_line(self) -> Self {
        match self {
            Self::Content { message, .. } => Self::Content { line: None, message },
            other => other,
        }
    }

    pub(crate) fn with_hint(mut self, hint: &str) -> Self {
        if let Self::Content { message, .. } = &mut self {
            message.push_str(hint);
        }
        self
    }

    /// Gives the error a line, unless it has one.
    pub(crate) fn on_line(mut self, number: u64) -> Self {
        if let Self::Content { line, .. } = &mut self {
            line.get_or_insert(number);
        }
        self
    }
}

impl From<io::Error> for Error {
    /// Unwraps a content error that had to pass through `Read`.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// Keeps the kind of a failure to write, which `csv`'s own conversion hides.
pub(crate) fn csv_error(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::new(format!("{other:?}")),
    }
}
