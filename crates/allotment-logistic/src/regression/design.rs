//! The table of features, as the loss sees it.

use nalgebra::DMatrix;

use crate::MAX_MAGNITUDE;
use crate::optimize::kernels::{WIDE, gram, sum_pairs, vectorized};

/// A matrix X with a row for each sample, whose first column is all ones.
///
/// Its products take any number of vectors, one after another, and give as many.
pub(crate) trait Design {
    /// The number of columns.
    fn width(&self) -> usize;
    /// `scores = X coefficients`.
    fn scores(&self, coefficients: &[f64], scores: &mut [f64]);
    /// `sums = Xᵀ weights`.
    fn sums(&self, weights: &[f64], sums: &mut [f64]);
    /// The diagonal of [`gram`](Self::gram), for each vector of weights.
    fn squares(&self, weights: &[f64], squares: &mut [f64]);
    /// `Xᵀ diag(weights) X`, for one vector.
    fn gram(&self, weights: &[f64]) -> DMatrix<f64>;
}

/// Any features, centred and scaled so that their units do not affect the search.
pub(crate) struct Dense {
    height: usize,
    columns: Vec<f64>,
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl Dense {
    /// There must be a row, and all must be of one length.
    pub(crate) fn new(rows: &[&[f64]], weights: &[f64], l2: f64) -> Self {
        let (height, features) = (rows.len(), rows[0].len());
        let total: f64 = weights.iter().sum();
        // Measured from the first row, a feature that never varies is exactly zero.
        let (mut centres, mut scales) = (vec![0.0; features], vec![0.0_f64; features]);
        vectorized(
            #[inline(always)]
            || {
                for (row, weight) in rows.iter().zip(weights) {
                    let gaps = row.iter().zip(rows[0]).map(|(value, first)| value - first);
                    for (gap, (sum, widest)) in gaps.zip(centres.iter_mut().zip(&mut scales)) {
                        *sum += weight * gap;
                        *widest = if gap.abs() > *widest { gap.abs() } else { *widest };
                    }
                }
            },
        );
        // Scaling a narrow feature up any further would let its penalty swamp the Hessian.
        let least_scale = (l2 / total).sqrt().max(MAX_MAGNITUDE.recip());
        let mut columns = Vec::with_capacity(height * (features + 1));
        columns.resize(height, 1.0);
        for feature in 0..features {
            let centre = rows[0][feature] + centres[feature] / total;
            let scale = scales[feature].max(least_scale);
            let shrink = scale.recip();
            columns.extend(rows.iter().map(|row| (row[feature] - centre) * shrink));
            (centres[feature], scales[feature]) = (centre, scale);
        }
        Self { height, columns, centres, scales }
    }

    /// The penalty on each scaled column that equals `l2` on the features as given.
    pub(crate) fn penalties(&self, l2: f64) -> Vec<f64> {
        [0.0].into_iter().chain(self.scales.iter().map(|scale| l2 / scale / scale)).collect()
    }

    /// Turns an intercept and coefficients into those of the features as given.
    pub(crate) fn unscale(&self, coefficients: &mut [f64]) {
        for (feature, (centre, scale)) in self.centres.iter().zip(&self.scales).enumerate() {
            coefficients[feature + 1] /= scale;
            coefficients[0] -= coefficients[feature + 1] * centre;
        }
    }

    #[inline(always)]
    fn sum_columns(&self, weights: &[f64], sums: &mut [f64], term: impl Fn(f64, f64) -> f64) {
        vectorized(
            #[inline(always)]
            || {
                for (at, column) in self.columns.chunks_exact(self.height).enumerate() {
                    let sums = sums[at..].iter_mut().step_by(self.width());
                    for (weights, sum) in weights.chunks_exact(self.height).zip(sums) {
                        *sum = sum_pairs::<WIDE>(column, weights, &term);
                    }
                }
            },
        );
    }
}

impl Design for Dense {
    fn width(&self) -> usize {
        self.scales.len() + 1
    }

    fn scores(&self, coefficients: &[f64], scores: &mut [f64]) {
        scores.fill(0.0);
        vectorized(
            #[inline(always)]
            || {
                for (at, column) in self.columns.chunks_exact(self.height).enumerate() {
                    let factors = coefficients[at..].iter().step_by(self.width());
                    for (scores, &factor) in scores.chunks_exact_mut(self.height).zip(factors) {
                        for (score, value) in scores.iter_mut().zip(column) {
                            *score += factor * value;
                        }
                    }
                }
            },
        );
    }

    fn sums(&self, weights: &[f64], sums: &mut [f64]) {
        self.sum_columns(weights, sums, |value, weight| value * weight);
    }

    fn squares(&self, weights: &[f64], squares: &mut [f64]) {
        self.sum_columns(weights, squares, |value, weight| value * value * weight);
    }

    fn gram(&self, weights: &[f64]) -> DMatrix<f64> {
        gram(&self.columns, self.width(), weights)
    }
}
