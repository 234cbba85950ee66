//! Logistic regression on any features.

mod classifier;
mod design;
mod indicators;
mod link;
mod objective;
mod report;

use std::collections::BTreeSet;

pub use classifier::Classifier;
pub(crate) use design::{Dense, Design};
pub(crate) use indicators::Indicators;
pub(crate) use link::{Targets, outputs};
pub(crate) use objective::fit;
pub use report::{FitReport, Separation};

use crate::error::{check_l2, check_length, check_limit, check_row};
use crate::optimize::DEFAULT_ITERATIONS;
use crate::{LogisticError, MAX_CELLS, MAX_CLASSES, MAX_COEFFICIENTS, MAX_FEATURES, MAX_MAGNITUDE};

/// The settings of a binary or multinomial logistic regression.
///
/// The fit starts from zero and minimises the summed log-loss, plus `l2 / 2` times the squares of
/// the coefficients, by trust-region Newton steps. Intercepts are not penalised. Features need no
/// scaling.
///
/// ```
/// let load = [[0.2], [0.4], [0.5], [0.6], [0.8], [0.9]];
/// let outcome = ["met", "met", "missed", "met", "missed", "missed"];
/// let model = allotment_logistic::Regression::new().l2(0.0).fit(&load, &outcome)?;
/// assert!(model.report().converged);
/// assert_eq!(model.predict(&[0.7])?, &"missed");
/// # Ok::<(), allotment_logistic::LogisticError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Regression {
    l2: f64,
    max_iterations: usize,
}

impl Default for Regression {
    fn default() -> Self {
        Self::new()
    }
}

impl Regression {
    /// An L2 penalty of 1, and up to 200 iterations.
    pub fn new() -> Self {
        Self { l2: 1.0, max_iterations: DEFAULT_ITERATIONS }
    }

    /// Sets the penalty: 0 for none. It is the inverse of scikit-learn's `C`.
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the most Newton steps.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Fits to `rows` of features and the label of each.
    pub fn fit<L: Ord + Clone>(
        &self,
        rows: &[impl AsRef<[f64]>],
        labels: &[L],
    ) -> Result<Classifier<L>, LogisticError> {
        self.fit_weighted(rows, labels, &vec![1.0; rows.len()])
    }

    /// The same with a weight for each row: 2 counts it twice, and 0 leaves it out.
    pub fn fit_weighted<L: Ord + Clone>(
        &self,
        rows: &[impl AsRef<[f64]>],
        labels: &[L],
        weights: &[f64],
    ) -> Result<Classifier<L>, LogisticError> {
        check_l2(self.l2)?;
        check_length("labels", labels.len(), rows.len())?;
        check_length("weights", weights.len(), rows.len())?;
        let features = rows.first().ok_or(LogisticError::Empty)?.as_ref().len();
        check_limit(features, MAX_FEATURES, "features", "drop some")?;
        let mut classes = BTreeSet::new();
        let mut kept = Vec::with_capacity(rows.len());
        for (row, &value) in weights.iter().enumerate() {
            check_row(row, rows[row].as_ref(), features)?;
            if (MAX_MAGNITUDE.recip()..=MAX_MAGNITUDE).contains(&value) {
                classes.insert(&labels[row]);
                let remedy = "the target must be a category, not a measurement";
                check_limit(classes.len(), MAX_CLASSES, "classes", remedy)?;
                kept.push(row);
            } else if value != 0.0 {
                return Err(LogisticError::BadWeight { row, value });
            }
        }
        let classes: Vec<L> = match classes.len() {
            0 => return Err(LogisticError::Empty),
            1 => return Err(LogisticError::OneClass),
            _ => classes.into_iter().cloned().collect(),
        };
        let coefficients = (features + 1) * outputs(classes.len());
        check_limit(coefficients, MAX_COEFFICIENTS, "coefficients", "drop features or classes")?;
        let cells = kept.len().saturating_mul(features.max(classes.len()));
        check_limit(cells, MAX_CELLS, "cells", "use a sample of the rows")?;

        let class_of = |&row: &usize| classes.partition_point(|class| *class < labels[row]);
        let targets = Targets {
            classes: classes.len(),
            labels: kept.iter().map(class_of).collect(),
            weights: kept.iter().map(|&row| weights[row]).collect(),
        };
        let rows: Vec<&[f64]> = kept.iter().map(|&row| rows[row].as_ref()).collect();
        let design = Dense::new(&rows, &targets.weights, self.l2);
        let (mut fitted, report) =
            fit(&design, &targets, &design.penalties(self.l2), self.max_iterations);
        fitted.chunks_exact_mut(design.width()).for_each(|output| design.unscale(output));
        Ok(Classifier::new(classes, &fitted, report))
    }
}
