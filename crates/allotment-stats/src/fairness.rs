//! How much of a resource was used, and how evenly.

use crate::StatsError;
use crate::error::{check_nonnegative, check_nonnegative_samples, require};

/// The fraction of `capacity` (slots times the time that they were available) that was `busy`.
/// `None` if there was no capacity.
pub fn utilization(busy: f64, capacity: f64) -> Result<Option<f64>, StatsError> {
    // Two sums of the same times in different orders may differ by rounding.
    const ROUNDING: f64 = 1e-9;
    check_nonnegative("busy time", busy)?;
    check_nonnegative("capacity", capacity)?;
    require(busy <= capacity * (1.0 + ROUNDING), "busy time", busy, "no more than the capacity")?;
    Ok((capacity > 0.0).then(|| (busy / capacity).min(1.0)))
}

/// Jain's fairness index: 1 when all `shares` are equal, `1 / n` when one of `n` has everything.
/// `None` if nobody has anything.
///
/// ```
/// assert_eq!(allotment_stats::jain_index(&[4.0, 2.0]), Ok(Some(0.9)));
/// ```
pub fn jain_index(shares: &[f64]) -> Result<Option<f64>, StatsError> {
    if shares.is_empty() {
        return Ok(None);
    }
    check_nonnegative_samples(shares)?;
    let largest = shares.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return Ok(None);
    }
    // Scaled so that tiny shares do not square to zero.
    let scaled = shares.iter().map(|share| share / largest);
    let (sum, squares) = scaled.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    Ok(Some((sum * sum / (shares.len() as f64 * squares)).min(1.0)))
}
