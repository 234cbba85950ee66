//! A fitted regression.

use super::{FitReport, outputs};
use crate::LogisticError;
use crate::error::{check_length, check_row};
use crate::softmax::{argmax, dot, softmax};

/// A fitted [`Regression`](crate::Regression), whose classes have labels of type `L`.
///
/// Two classes have one intercept and one list of coefficients, for the log-odds of the later
/// class. More classes have one of each, and these sum to zero over the classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier<L>(Parts<L>);

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
struct Parts<L> {
    classes: Vec<L>,
    intercepts: Vec<f64>,
    coefficients: Vec<Vec<f64>>,
    report: FitReport,
}

impl<L> Classifier<L> {
    pub(super) fn new(classes: Vec<L>, fitted: &[f64], report: FitReport) -> Self {
        let outputs = fitted.chunks_exact(fitted.len() / outputs(classes.len()));
        let (intercepts, coefficients) = outputs.map(|all| (all[0], all[1..].to_vec())).unzip();
        Self(Parts { classes, intercepts, coefficients, report })
    }

    /// The labels, sorted, so that their meaning does not depend on the order of the rows.
    pub fn classes(&self) -> &[L] {
        &self.0.classes
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.0.coefficients[0].len()
    }

    /// One intercept for two classes; otherwise one for each class.
    pub fn intercepts(&self) -> &[f64] {
        &self.0.intercepts
    }

    /// For each of the [`intercepts`](Self::intercepts), the coefficient of each feature.
    pub fn coefficients(&self) -> &[Vec<f64>] {
        &self.0.coefficients
    }

    /// How the fit went.
    pub fn report(&self) -> &FitReport {
        &self.0.report
    }

    /// The likeliest class; of two, the later one from a probability of 0.5. Does not allocate.
    #[inline]
    pub fn predict(&self, row: &[f64]) -> Result<&L, LogisticError> {
        check_row(0, row, self.features())?;
        let class = match self.classes().len() {
            2 => usize::from(self.score(0, row) >= 0.0),
            classes => argmax((0..classes).map(|class| self.score(class, row))).unwrap_or(0),
        };
        Ok(&self.classes()[class])
    }

    /// The probability of each of the [`classes`](Self::classes).
    pub fn probabilities(&self, row: &[f64]) -> Result<Vec<f64>, LogisticError> {
        let mut probabilities = vec![0.0; self.classes().len()];
        self.probabilities_into(row, &mut probabilities).map(|()| probabilities)
    }

    /// The same into a slice with a place for each class. Does not allocate.
    pub fn probabilities_into(&self, row: &[f64], out: &mut [f64]) -> Result<(), LogisticError> {
        check_row(0, row, self.features())?;
        check_length("places for probabilities", out.len(), self.classes().len())?;
        if let [earlier, later] = out {
            (*earlier, *later) = (0.0, self.score(0, row));
        } else {
            out.iter_mut().enumerate().for_each(|(class, score)| *score = self.score(class, row));
        }
        softmax(out);
        Ok(())
    }

    #[inline]
    fn score(&self, output: usize, row: &[f64]) -> f64 {
        self.0.intercepts[output] + dot(&self.0.coefficients[output], row)
    }
}

#[cfg(feature = "serde")]
mod saving {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Classifier, Parts, outputs};
    use crate::saved::{Envelope, are_coefficients, load, require};
    use crate::{MAX_CLASSES, MAX_FEATURES};

    impl<L: Serialize> Serialize for Classifier<L> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Envelope::new(&self.0).serialize(serializer)
        }
    }

    impl<'de, L: Deserialize<'de> + Ord> Deserialize<'de> for Classifier<L> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            load(deserializer, |parts: Parts<L>| {
                let Parts { classes, intercepts, coefficients, .. } = &parts;
                let is_sorted = classes.is_sorted_by(|a, b| a < b);
                require(is_sorted && (2..=MAX_CLASSES).contains(&classes.len()), "classes")?;
                require(are_coefficients(intercepts, outputs(classes.len())), "intercepts")?;
                require(coefficients.len() == intercepts.len(), "coefficients")?;
                let features = coefficients[0].len().min(MAX_FEATURES);
                let are_whole = coefficients.iter().all(|row| are_coefficients(row, features));
                require(are_whole, "coefficients").map(|()| Self(parts))
            })
        }
    }
}
