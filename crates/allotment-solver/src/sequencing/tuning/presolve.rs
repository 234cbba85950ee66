//! Presolve.

/// What rewriting the problem costs, and the most that presolve may take.
pub(crate) const WORK_PER_JOB: u64 = 600;
pub(crate) const MOST_SHARE: f64 = 0.1;
/// A better schedule for a sum is taken to be at most this many times as long.
pub(crate) const SUM_HORIZON: f64 = 1.2;
/// While a dropped rule may yet bind, the result is checked after each of these shares.
pub(crate) const TURNS: [f64; 2] = [0.2, 0.95];
pub(crate) const DECODING_WORK_PER_JOB: f64 = 600.0;
