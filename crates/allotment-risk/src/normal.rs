//! The standard normal distribution, to the same bits on every computer.

use std::f64::consts::{SQRT_2, TAU};

/// The chance of a value below `z`.
#[inline]
pub(crate) fn below(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

/// The value that this share of all values lie below.
pub(crate) fn quantile(share: f64) -> f64 {
    // Newton's method converges from 0, as the distribution function bends away on both sides.
    let density = |z: f64| libm::exp(-z * z / 2.0) / TAU.sqrt();
    (0..20).fold(0.0, |z, _| z - (below(z) - share) / density(z))
}

/// The same quantile of Student's t, by the approximation of Gleason (2000), for `z` of 0 or more.
pub(crate) fn to_student(z: f64, freedom: f64) -> f64 {
    (freedom * libm::expm1(z * z * (freedom - 1.5) / (freedom - 1.0).powi(2))).sqrt()
}
