//! How an attempt ends.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How and when an attempt ended. Times are seconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct End {
    /// How it ended.
    pub exit: Exit,
    /// When its command started, if that is known.
    pub start: Option<f64>,
    /// When it ended.
    pub end: f64,
    /// The seconds in between for which it was paused.
    #[serde(default)]
    pub paused: f64,
}

impl End {
    /// An end at a known time.
    pub fn new(exit: Exit, start: Option<f64>, end: f64) -> Self {
        Self { exit, start, end, paused: 0.0 }
    }
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Exit {
    /// The command gave this exit status. Only 0 is a success.
    Code(i32),
    /// This signal ended the command.
    Signal(i32),
    /// The backend refused or ended the job for this reason, such as a time limit.
    Failed(String),
    /// It ran out of this much time, which the backend had guessed. That uses up no retry.
    NeedsMoreTime(Duration),
    /// Someone outside the run cancelled it. It is not tried again.
    Cancelled,
    /// The run stopped it.
    Stopped,
    /// It lost its machine, which uses up no retry.
    Lost,
    /// Its command never started, so it does not count as an attempt.
    NotStarted,
}

impl Exit {
    pub(crate) const SUCCESS: Self = Self::Code(0);

    pub(crate) fn time_limit(limit: Duration) -> Self {
        Self::Failed(format!("time limit of {} s reached", limit.as_secs_f64()))
    }

    pub(crate) fn missing_output(path: &str) -> Self {
        Self::Failed(format!("it did not make its output {path:?}"))
    }

    /// The exit status as a shell gives it: 128 plus the number of a signal.
    pub fn code(&self) -> Option<i32> {
        match *self {
            Self::Code(code) => Some(code),
            Self::Signal(signal) => Some(signal.saturating_add(128)),
            _ => None,
        }
    }

    /// Whether it uses up a retry.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Code(_) | Self::Signal(_) | Self::Failed(_)) && *self != Self::SUCCESS
    }

    #[cfg(unix)]
    pub(crate) fn of(status: std::process::ExitStatus) -> Self {
        use std::os::unix::process::ExitStatusExt;
        status.code().map(Self::Code).or(status.signal().map(Self::Signal)).unwrap_or(Self::Lost)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "ended by signal {signal}"),
            Self::Failed(reason) => f.write_str(reason),
            Self::NeedsMoreTime(limit) => {
                write!(f, "needs more than the {} min that were asked for", limit.as_secs() / 60)
            }
            Self::Cancelled => f.write_str("cancelled from outside"),
            Self::Stopped => f.write_str("interrupted"),
            Self::Lost => f.write_str("lost its machine"),
            Self::NotStarted => f.write_str("did not start"),
        }
    }
}
