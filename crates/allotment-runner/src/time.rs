//! Times as the state keeps them: seconds since 1970, to the microsecond.

use std::time::{Duration, SystemTime};

pub(crate) fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as f64 / 1e6
}

pub(crate) fn unix_now() -> f64 {
    unix_seconds(SystemTime::now())
}

/// Whole microseconds, which spares the planner the noise of floating point. Nothing is negative.
pub(crate) fn seconds(seconds: f64) -> Duration {
    Duration::from_micros((seconds * 1e6).round() as u64)
}

pub(crate) fn rounded(time: f64) -> f64 {
    (time * 1e6).round().max(0.0) / 1e6
}
