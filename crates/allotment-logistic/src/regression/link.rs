//! From the scores of all rows to their loss, probabilities and residuals.
//!
//! Tables hold a column for each class, one after another. Two classes have one column.

use crate::optimize::elementary::{exp_nonpositive, ln_1p_fraction};
use crate::optimize::kernels::{WIDE, sum_pairs, vectorized};

/// The known side of the training data.
pub(crate) struct Targets {
    pub(crate) classes: usize,
    /// The class of each row.
    pub(crate) labels: Vec<usize>,
    /// The weight of each row, above zero.
    pub(crate) weights: Vec<f64>,
}

impl Targets {
    /// The number of scores for each row.
    pub(crate) fn outputs(&self) -> usize {
        outputs(self.classes)
    }

    /// Returns the summed loss, and its derivative by each score in `residuals`. For two classes
    /// `chances` gets the lesser of the two, which keeps its digits.
    pub(super) fn loss(&self, scores: &[f64], chances: &mut [f64], residuals: &mut [f64]) -> f64 {
        let mut losses = vec![0.0; self.labels.len()];
        vectorized(
            #[inline(always)]
            || {
                if self.classes == 2 {
                    self.binary(scores, chances, residuals, &mut losses);
                } else {
                    self.softmax(scores, chances, residuals, &mut losses);
                }
                sum_pairs::<WIDE>(&losses, &self.weights, |loss, weight| loss * weight)
            },
        )
    }

    #[inline(always)]
    fn binary(
        &self,
        scores: &[f64],
        chances: &mut [f64],
        residuals: &mut [f64],
        losses: &mut [f64],
    ) {
        let inputs = scores.iter().zip(&self.labels).zip(&self.weights);
        let outputs = chances.iter_mut().zip(residuals).zip(losses);
        for (((score, &label), weight), ((chance, residual), loss)) in inputs.zip(outputs) {
            let sign = if label == 1 { -1.0 } else { 1.0 };
            let against = sign * score;
            let odds = exp_nonpositive(-against.abs());
            let lesser = odds / (1.0 + odds);
            let (hinge, wrong) =
                if against < 0.0 { (0.0, lesser) } else { (against, 1.0 - lesser) };
            (*chance, *residual) = (lesser, weight * sign * wrong);
            *loss = hinge + ln_1p_fraction(odds);
        }
    }

    #[inline(always)]
    fn softmax(
        &self,
        scores: &[f64],
        chances: &mut [f64],
        residuals: &mut [f64],
        losses: &mut [f64],
    ) {
        let rows = self.labels.len();
        let (mut tops, mut sums) = (vec![f64::MIN; rows], vec![0.0; rows]);
        for scores in scores.chunks_exact(rows) {
            for (top, &score) in tops.iter_mut().zip(scores) {
                *top = top.max(score);
            }
        }
        for (scores, chances) in scores.chunks_exact(rows).zip(chances.chunks_exact_mut(rows)) {
            for (((chance, sum), score), top) in
                chances.iter_mut().zip(&mut sums).zip(scores).zip(&tops)
            {
                *chance = exp_nonpositive(score - top);
                *sum += *chance;
            }
        }
        for (chances, residuals) in
            chances.chunks_exact_mut(rows).zip(residuals.chunks_exact_mut(rows))
        {
            let inputs = sums.iter().zip(&self.weights);
            for ((chance, residual), (sum, weight)) in chances.iter_mut().zip(residuals).zip(inputs)
            {
                *chance /= sum;
                *residual = weight * *chance;
            }
        }
        for (row, (label, weight)) in self.labels.iter().zip(&self.weights).enumerate() {
            residuals[label * rows + row] -= weight;
            losses[row] = tops[row] - scores[label * rows + row] + sums[row].ln();
        }
    }

    /// Whether every row scores its own class above all others.
    pub(super) fn are_separated_by(&self, scores: &[f64]) -> bool {
        let rows = self.labels.len();
        self.labels.iter().enumerate().all(|(row, &label)| match (self.classes, label) {
            (2, 0) => scores[row] < 0.0,
            (2, _) => scores[row] > 0.0,
            _ => (0..self.classes).all(|class| {
                class == label || scores[class * rows + row] < scores[label * rows + row]
            }),
        })
    }
}

/// Two classes need one score, the log-odds of the second.
pub(crate) fn outputs(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}
