//! Arithmetic on spans of time that saturates.

use std::time::Duration;

/// A hundred years: the longest run time, and the longest wait for a window, that is planned.
/// Without a limit, one `Duration::MAX` would coarsen the ticks of every other job to seconds.
pub(crate) const HORIZON: Duration = Duration::from_secs(36_525 * 24 * 60 * 60);
pub(crate) const INSTANT: Duration = Duration::from_nanos(1);

/// A shorter estimate counts as this long where it is ranked or compared with the truth.
pub(crate) const SHORTEST_ESTIMATE: Duration = Duration::from_micros(1);

pub(crate) fn from_nanos(nanos: u128) -> Duration {
    Duration::from_nanos_u128(nanos.min(Duration::MAX.as_nanos()))
}

pub(crate) fn to_nanos(span: Duration) -> u64 {
    u64::try_from(span.as_nanos()).unwrap_or(u64::MAX)
}

/// Of a number that is not negative.
pub(crate) fn from_seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

/// A span times a factor that is not negative.
pub(crate) fn scaled(span: Duration, factor: f64) -> Duration {
    from_seconds(span.as_secs_f64() * factor)
}

/// Stores `Duration::MAX` as nothing: it is too large for a format whose numbers are floats.
#[cfg(feature = "serde")]
pub(crate) mod or_never {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(time: &Duration, to: S) -> Result<S::Ok, S::Error> {
        (*time < Duration::MAX).then_some(time).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Ok(Option::deserialize(from)?.unwrap_or(Duration::MAX))
    }
}
