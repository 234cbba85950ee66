//! A sparse table of features.

use nalgebra::DMatrix;

use super::Design;
use crate::optimize::kernels::vectorized;

/// Vectors multiplied side by side, so that each 1 costs one wide addition.
const LANES: usize = 8;

/// Features that are 0 or 1, and mostly 0.
pub(crate) struct Indicators {
    width: usize,
    /// The columns of the ones, row after row.
    ones: Vec<u32>,
    /// Where in `ones` each row starts, and the last one ends.
    starts: Vec<usize>,
}

impl Indicators {
    pub(crate) fn new(width: usize) -> Self {
        Self { width, ones: Vec::new(), starts: vec![0] }
    }

    /// Adds a row with ones in these columns, which must rise.
    pub(crate) fn push(&mut self, columns: impl Iterator<Item = usize>) {
        self.ones.extend(columns.map(|column| column as u32));
        self.starts.push(self.ones.len());
    }

    fn height(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.ones[ends[0]..ends[1]])
    }
}

impl Design for Indicators {
    fn width(&self) -> usize {
        self.width
    }

    fn scores(&self, coefficients: &[f64], scores: &mut [f64]) {
        let (width, height) = (self.width, self.height());
        let mut wide = vec![[0.0; LANES]; width];
        for (coefficients, scores) in
            coefficients.chunks(LANES * width).zip(scores.chunks_mut(LANES * height))
        {
            for (lane, vector) in coefficients.chunks_exact(width).enumerate() {
                wide.iter_mut().zip(vector).for_each(|(wide, &value)| wide[lane] = value);
            }
            let lanes = coefficients.len() / width;
            vectorized(
                #[inline(always)]
                || {
                    for (row, ones) in self.rows().enumerate() {
                        let mut sum = [0.0; LANES];
                        for &column in ones {
                            add(&mut sum, wide[column as usize]);
                        }
                        for (lane, &score) in sum[..lanes].iter().enumerate() {
                            scores[lane * height + row] = score;
                        }
                    }
                },
            );
        }
    }

    fn sums(&self, weights: &[f64], sums: &mut [f64]) {
        let (width, height) = (self.width, self.height());
        for (weights, sums) in weights.chunks(LANES * height).zip(sums.chunks_mut(LANES * width)) {
            let mut wide = vec![[0.0; LANES]; width];
            vectorized(
                #[inline(always)]
                || {
                    for (row, ones) in self.rows().enumerate() {
                        let mut terms = [0.0; LANES];
                        for (lane, term) in terms.iter_mut().enumerate() {
                            *term = weights.get(lane * height + row).copied().unwrap_or(0.0);
                        }
                        for &column in ones {
                            add(&mut wide[column as usize], terms);
                        }
                    }
                },
            );
            for (lane, vector) in sums.chunks_exact_mut(width).enumerate() {
                vector.iter_mut().zip(&wide).for_each(|(sum, wide)| *sum = wide[lane]);
            }
        }
    }

    fn squares(&self, weights: &[f64], squares: &mut [f64]) {
        self.sums(weights, squares);
    }

    fn gram(&self, weights: &[f64]) -> DMatrix<f64> {
        let mut gram = DMatrix::zeros(self.width, self.width);
        for (ones, weight) in self.rows().zip(weights) {
            for (at, &column) in ones.iter().enumerate() {
                ones[at..].iter().for_each(|&row| gram[(row as usize, column as usize)] += weight);
            }
        }
        gram.fill_upper_triangle_with_lower_triangle();
        gram
    }
}

#[inline(always)]
fn add(sums: &mut [f64; LANES], terms: [f64; LANES]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
