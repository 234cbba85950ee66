//! The two elementary functions of the loss, free of calls and branches so that loops over them
//! vectorise. With the standard library's, a small fit spends most of its time there.

use std::f64::consts::LOG2_E;

/// e to a power of at most 0. Powers below -300 count as -300, which keeps products of the
/// results from becoming subnormal and slow.
#[inline(always)]
pub(crate) fn exp_nonpositive(power: f64) -> f64 {
    /// Adding this rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut at) = ([1.0; 13], 1);
        while at < terms.len() {
            terms[at] = terms[at - 1] / at as f64;
            at += 1;
        }
        terms
    };
    let power = if power < -300.0 { -300.0 } else { power };
    let shifted = power * LOG2_E + ROUNDER;
    let doublings = shifted - ROUNDER;
    let rest = power - doublings * LN_2[0] - doublings * LN_2[1];
    polynomial(&TAYLOR, rest) * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// ln(1 + x) for x from 0 to 1, as 2 artanh(x / (2 + x)).
#[inline(always)]
pub(crate) fn ln_1p_fraction(x: f64) -> f64 {
    const SERIES: [f64; 16] = {
        let (mut terms, mut at) = ([0.0; 16], 0);
        while at < terms.len() {
            terms[at] = 2.0 / (2 * at + 1) as f64;
            at += 1;
        }
        terms
    };
    let ratio = x / (2.0 + x);
    ratio * polynomial(&SERIES, ratio * ratio)
}

/// Horner's rule on pairs of terms, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let mut sum = if N % 2 == 1 { terms[N - 1] } else { 0.0 };
    for pair in (0..N / 2).rev() {
        sum = sum * (x * x) + (terms[2 * pair] + terms[2 * pair + 1] * x);
    }
    sum
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::{exp_nonpositive, ln_1p_fraction};

    #[test]
    fn both_equal_the_standard_library() {
        for power in (0..=30_000).map(|step| f64::from(step) / -100.0) {
            let x = power.exp();
            assert_relative_eq!(exp_nonpositive(power), x, epsilon = 0.0, max_relative = 1e-15);
            assert_relative_eq!(ln_1p_fraction(x), x.ln_1p(), epsilon = 0.0, max_relative = 1e-15);
        }
        assert_eq!(exp_nonpositive(f64::NEG_INFINITY), exp_nonpositive(-300.0));
    }
}
