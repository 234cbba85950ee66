//! The loops over all rows, in the widest vector instructions that the processor has.

use std::array::from_fn;

use nalgebra::DMatrix;
use pulp::{Arch, Simd, WithSimd};

/// Columns are multiplied four by four, which keeps sixteen sums in registers.
const TILE: usize = 4;
/// Rows taken at a time, so that all tiles find them in the cache.
const BLOCK: usize = 1024;

/// The lanes of a sum over all rows: enough to keep the widest adders busy.
pub(crate) const WIDE: usize = 32;

/// Runs `work` compiled for the processor at hand. What it calls must be inlined to gain.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// The sum of `term` over the pairs, in independent lanes.
#[inline(always)]
pub(crate) fn sum_pairs<const LANES: usize>(
    left: &[f64],
    right: &[f64],
    term: impl Fn(f64, f64) -> f64,
) -> f64 {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(&a, &b)| term(a, b)).sum();
    sums.iter().sum::<f64>() + rest
}

/// `Xᵀ diag(weights) X`, where `columns` holds the `width` columns of X one after another.
pub(crate) fn gram(columns: &[f64], width: usize, weights: &[f64]) -> DMatrix<f64> {
    Arch::new().dispatch(Gram { columns, width, weights })
}

struct Gram<'a> {
    columns: &'a [f64],
    width: usize,
    weights: &'a [f64],
}

impl WithSimd for Gram<'_> {
    type Output = DMatrix<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> DMatrix<f64> {
        let Self { columns, width, weights } = self;
        let mut gram = DMatrix::zeros(width, width);
        for (start, block) in (0..).step_by(BLOCK).zip(weights.chunks(BLOCK)) {
            // A tile that overhangs repeats the last column, and those sums are dropped.
            let tile = |first: usize| -> [&[f64]; TILE] {
                from_fn(|at| {
                    &columns[(first + at).min(width - 1) * weights.len() + start..][..block.len()]
                })
            };
            for top in (0..width).step_by(TILE) {
                for left in (0..=top).step_by(TILE) {
                    let sums = tile_sums(simd, tile(top), tile(left), block);
                    for row in top..width.min(top + TILE) {
                        for column in left..width.min(left + TILE) {
                            gram[(row, column)] += sums[row - top][column - left];
                        }
                    }
                }
            }
        }
        gram.fill_upper_triangle_with_lower_triangle();
        gram
    }
}

#[inline(always)]
fn tile_sums<S: Simd>(
    simd: S,
    rows: [&[f64]; TILE],
    columns: [&[f64]; TILE],
    weights: &[f64],
) -> [[f64; TILE]; TILE] {
    let (vectors, rest) = S::as_simd_f64s(weights);
    let wide_rows = rows.map(|row| &S::as_simd_f64s(row).0[..vectors.len()]);
    let wide_columns = columns.map(|column| &S::as_simd_f64s(column).0[..vectors.len()]);
    let mut wide = [[simd.splat_f64s(0.0); TILE]; TILE];
    for (at, &weight) in vectors.iter().enumerate() {
        for (wide, row) in wide.iter_mut().zip(wide_rows) {
            let weighted = simd.mul_f64s(row[at], weight);
            for (sum, column) in wide.iter_mut().zip(wide_columns) {
                *sum = simd.mul_add_e_f64s(weighted, column[at], *sum);
            }
        }
    }
    let mut sums = [[0.0; TILE]; TILE];
    for row in 0..TILE {
        for column in 0..TILE {
            sums[row][column] = simd.reduce_sum_f64s(wide[row][column]);
            for at in weights.len() - rest.len()..weights.len() {
                sums[row][column] += weights[at] * rows[row][at] * columns[column][at];
            }
        }
    }
    sums
}
