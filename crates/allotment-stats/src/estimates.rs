//! Bounds that are exact for the true moments, and so only estimates for measured ones.

use crate::StatsError;
use crate::error::{check_nonnegative, check_threshold};

/// Markov's bound on the chance that a delay reaches `threshold`: `mean / threshold`, at most 1.
/// It is the delay estimation theorem of Kumar et al. (Eq. 5).
///
/// From a measured mean this is an *estimate*: if a rare long delay has not been seen yet, it is too
/// low. [`upper_limit`](crate::upper_limit) is a guarantee.
pub fn markov_estimate(mean: f64, threshold: f64) -> Result<f64, StatsError> {
    check_nonnegative("mean", mean)?;
    check_threshold(threshold)?;
    Ok((mean / threshold).min(1.0))
}

/// Cantelli's bound on the chance that a delay reaches `threshold`:
/// `variance / (variance + (threshold - mean)²)`, or 1 if the threshold is not above the mean.
///
/// From measured moments this is an *estimate*, as [`markov_estimate`] is.
pub fn cantelli_estimate(mean: f64, variance: f64, threshold: f64) -> Result<f64, StatsError> {
    check_nonnegative("mean", mean)?;
    check_nonnegative("variance", variance)?;
    check_threshold(threshold)?;
    if threshold <= mean {
        return Ok(1.0);
    }
    let deviations = (threshold - mean) / variance.sqrt();
    Ok(1.0 / (1.0 + deviations * deviations))
}
