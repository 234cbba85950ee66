//! From the scores of all rows to their loss, probabilities and residuals.
//!
//! Tables hold a column for each class, one after another. Two classes have one column.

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
        if self.classes == 2 {
            self.binary_loss(scores, chances, residuals)
        } else {
            self.softmax_loss(scores, chances, residuals)
        }
    }

    fn binary_loss(&self, scores: &[f64], chances: &mut [f64], residuals: &mut [f64]) -> f64 {
        let mut loss = 0.0;
        for row in 0..self.labels.len() {
            let sign = if self.labels[row] == 1 { -1.0 } else { 1.0 };
            let against = sign * scores[row];
            let odds = (-against.abs()).exp();
            loss += self.weights[row] * (against.max(0.0) + odds.ln_1p());
            chances[row] = odds / (1.0 + odds);
            let wrong = if against > 0.0 { 1.0 - chances[row] } else { chances[row] };
            residuals[row] = self.weights[row] * sign * wrong;
        }
        loss
    }

    fn softmax_loss(&self, scores: &[f64], chances: &mut [f64], residuals: &mut [f64]) -> f64 {
        let rows = self.labels.len();
        let (mut tops, mut sums) = (vec![f64::MIN; rows], vec![0.0; rows]);
        for scores in scores.chunks_exact(rows) {
            tops.iter_mut().zip(scores).for_each(|(top, &score)| *top = top.max(score));
        }
        for (scores, chances) in scores.chunks_exact(rows).zip(chances.chunks_exact_mut(rows)) {
            for row in 0..rows {
                chances[row] = (scores[row] - tops[row]).exp();
                sums[row] += chances[row];
            }
        }
        for (chances, residuals) in
            chances.chunks_exact_mut(rows).zip(residuals.chunks_exact_mut(rows))
        {
            for row in 0..rows {
                chances[row] /= sums[row];
                residuals[row] = self.weights[row] * chances[row];
            }
        }
        let mut loss = 0.0;
        for (row, (label, weight)) in self.labels.iter().zip(&self.weights).enumerate() {
            residuals[label * rows + row] -= weight;
            loss += weight * (tops[row] - scores[label * rows + row] + sums[row].ln());
        }
        loss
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
