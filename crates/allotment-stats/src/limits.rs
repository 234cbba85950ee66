//! Limits that hold with a stated confidence for any distribution, given independent samples.

use statrs::function::beta::beta_reg;

use crate::confidence::{least_float, least_integer};
use crate::error::{check_fraction, check_samples};
use crate::{Confidence, MAX_COUNT, StatsError};

/// The one-sided Clopper-Pearson limit on the chance of exceeding a threshold, when `exceeded` of
/// `count` independent samples did.
///
/// ```
/// use allotment_stats::{Confidence, upper_limit};
///
/// let limit = upper_limit(3, 1000, Confidence::new(0.95)?)?;
/// assert!((limit - 0.00773524472).abs() < 1e-11);
/// # Ok::<(), allotment_stats::StatsError>(())
/// ```
pub fn upper_limit(exceeded: u64, count: u64, confidence: Confidence) -> Result<f64, StatsError> {
    check_counts(exceeded, count)?;
    Ok(least_float(1.0, |chance| more_than(exceeded, count, chance) >= confidence.level()))
}

/// The one-sided Dvoretzky-Kiefer-Wolfowitz limit on the same chance as [`upper_limit`]. It is looser,
/// but holds for all thresholds at once, so the threshold may be chosen after seeing the samples.
pub fn dkw_limit(exceeded: u64, count: u64, confidence: Confidence) -> Result<f64, StatsError> {
    check_counts(exceeded, count)?;
    // Massart proved the one-sided inequality for risks of up to a half.
    let margin = (-confidence.risk().min(0.5).ln() / (2.0 * count as f64)).sqrt();
    Ok((exceeded as f64 / count as f64 + margin).min(1.0))
}

/// Which of `count` independent samples, counted from 1 in rising order, is an upper limit on the
/// true `quantile`. `None` if there are too few: see [`samples_needed`].
pub(crate) fn quantile_rank(
    count: u64,
    quantile: f64,
    confidence: Confidence,
) -> Result<Option<u64>, StatsError> {
    check_counts(0, count)?;
    check_fraction("quantile", quantile)?;
    let below =
        least_integer(count, |below| more_than(below, count, quantile) <= confidence.risk());
    Ok((below < count).then_some(below + 1))
}

/// The least of these independent samples that is an upper limit on the true `quantile`. `None` if
/// there are too few: see [`samples_needed`].
pub fn quantile_limit(
    samples: &[f64],
    quantile: f64,
    confidence: Confidence,
) -> Result<Option<f64>, StatsError> {
    check_samples(samples)?;
    let rank = quantile_rank(samples.len() as u64, quantile, confidence)?;
    Ok(rank
        .map(|rank| *samples.to_vec().select_nth_unstable_by(rank as usize - 1, f64::total_cmp).1))
}

/// How many independent samples, all under a threshold, it takes to promise that at most `chance`
/// of delays reach it. A limit on the quantile `1 - chance` takes as many.
pub fn samples_needed(chance: f64, confidence: Confidence) -> Result<u64, StatsError> {
    check_fraction("chance", chance)?;
    let needed = (confidence.risk().ln() / (-chance).ln_1p()).ceil().max(1.0);
    if needed <= MAX_COUNT as f64 { Ok(needed as u64) } else { Err(StatsError::TooManySamples) }
}

/// The chance of more than `hits` in `count` trials.
fn more_than(hits: u64, count: u64, chance: f64) -> f64 {
    if hits >= count {
        0.0
    } else if hits == 0 {
        -(count as f64 * (-chance).ln_1p()).exp_m1()
    } else {
        beta_reg((hits + 1) as f64, (count - hits) as f64, chance)
    }
}

fn check_counts(exceeded: u64, count: u64) -> Result<(), StatsError> {
    if count == 0 {
        Err(StatsError::NoSamples)
    } else if count > MAX_COUNT {
        Err(StatsError::TooManySamples)
    } else if exceeded > count {
        Err(StatsError::TooManyExceeded { exceeded, count })
    } else {
        Ok(())
    }
}
