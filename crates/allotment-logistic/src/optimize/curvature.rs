//! A Hessian, and the Newton step that it gives.

use std::iter::successors;

use nalgebra::{DMatrix, DVector};

/// The least fraction added to a diagonal, which lets collinear features be factorised.
const LEAST_RIDGE: f64 = 1e-13;
/// Bounds the work of one step; the next step takes up what is left.
const MOST_CONJUGATE_STEPS: usize = 250;
/// The fractions of the residual that conjugate gradients leave on the way, and in the last step.
const ROUGH: f64 = 0.1;
const FINE: f64 = 1e-4;

type Product<'a> = Box<dyn Fn(&DVector<f64>) -> DVector<f64> + 'a>;

pub(crate) enum Curvature<'a> {
    Matrix(DMatrix<f64>),
    /// For too many coefficients to factorise.
    Operator {
        /// A cheap likeness of the inverse.
        precondition: Product<'a>,
        times: Product<'a>,
    },
}

impl Curvature<'_> {
    pub(super) fn times(&self, vector: &DVector<f64>) -> DVector<f64> {
        match self {
            Self::Matrix(matrix) => matrix * vector,
            Self::Operator { times, .. } => times(vector),
        }
    }

    pub(super) fn newton_step(&self, gradient: &DVector<f64>) -> DVector<f64> {
        match self {
            Self::Matrix(matrix) => -solve(matrix, gradient).unwrap_or_else(|| gradient.clone()),
            Self::Operator { precondition, times } => {
                -conjugate_gradients(times, precondition, gradient, ROUGH)
            }
        }
    }

    /// A more exact Newton step, where there is one.
    pub(super) fn finer_step(&self, gradient: &DVector<f64>) -> Option<DVector<f64>> {
        let Self::Operator { precondition, times } = self else { return None };
        Some(-conjugate_gradients(times, precondition, gradient, FINE))
    }
}

/// Solves a positive semi-definite system. `None` if `matrix` is far from being one.
pub(crate) fn solve(matrix: &DMatrix<f64>, right: &DVector<f64>) -> Option<DVector<f64>> {
    let diagonal = matrix.diagonal().map(positive);
    let ridges = successors(Some(LEAST_RIDGE), |ridge| Some(ridge * 100.0));
    let factor = ridges.take_while(|&ridge| ridge < 1.0).find_map(|ridge| {
        let mut ridged = matrix.clone();
        ridged.set_diagonal(&(&diagonal * (1.0 + ridge)));
        ridged.cholesky()
    })?;
    Some(factor.solve(right))
}

/// A feature that never varies has no curvature and no gradient, so any divisor serves.
pub(crate) fn positive(curvature: f64) -> f64 {
    if curvature > 0.0 { curvature } else { 1.0 }
}

fn conjugate_gradients(
    times: &Product<'_>,
    precondition: &Product<'_>,
    right: &DVector<f64>,
    accuracy: f64,
) -> DVector<f64> {
    let mut solution = DVector::zeros(right.len());
    let mut residual = right.clone();
    let mut direction = precondition(&residual);
    let mut error = residual.dot(&direction);
    let goal = accuracy * accuracy * error;
    for _ in 0..MOST_CONJUGATE_STEPS {
        let product = times(&direction);
        let bend = direction.dot(&product);
        if bend <= 0.0 {
            break;
        }
        solution.axpy(error / bend, &direction, 1.0);
        residual.axpy(-error / bend, &product, 1.0);
        let scaled = precondition(&residual);
        let previous = std::mem::replace(&mut error, residual.dot(&scaled));
        if error <= goal {
            break;
        }
        direction.axpy(1.0, &scaled, error / previous);
    }
    solution
}
