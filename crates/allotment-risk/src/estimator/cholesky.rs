//! A covariance matrix, as its Cholesky factor.

use nalgebra::{DMatrix, DVector};

/// Rounding must not take a variance to 0.
const LEAST_VARIANCE: f64 = 1e-12;

/// Only the lower triangle means anything.
#[derive(Clone, Debug)]
pub(super) struct Cholesky(DMatrix<f64>);

impl Cholesky {
    /// Factors the matrix whose lower triangle `entry(row, column)` gives.
    pub(super) fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let lower = |row, column| if column <= row { entry(row, column) } else { 0.0 };
        let factor = nalgebra::Cholesky::new_with_substitute(
            DMatrix::from_fn(size, size, lower),
            LEAST_VARIANCE,
        );
        Self(factor.expect("the substitute is above 0").unpack_dirty())
    }

    /// Solves `L x = values`. The dot product of two results is `a' K⁻¹ b`.
    pub(super) fn whiten(&self, values: impl IntoIterator<Item = f64>) -> DVector<f64> {
        let mut values = DVector::from_iterator(self.0.nrows(), values);
        self.0.solve_lower_triangular_unchecked_mut(&mut values);
        values
    }

    pub(super) fn log_determinant(&self) -> f64 {
        self.0.diagonal().iter().map(|&entry| 2.0 * libm::log(entry)).sum()
    }
}
