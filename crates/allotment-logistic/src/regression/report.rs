//! How a fit went.

use crate::Warning;

/// How a fit went.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FitReport {
    /// The Newton steps tried.
    pub iterations: usize,
    /// Whether the optimum was reached. Separable data without a penalty have none.
    pub converged: bool,
    /// Whether the features were found to separate the classes. Under a penalty that does no harm,
    /// and it is found only if the fitted model gets every row right.
    pub separation: Option<Separation>,
    /// The mean loss on the training rows, in nats, without the penalty.
    pub log_loss: f64,
}

impl FitReport {
    /// Why the fit did not converge, if it did not.
    pub fn warning(&self) -> Option<Warning> {
        let cause = self.separation.map_or(Warning::NotConverged, |_| Warning::Separated);
        (!self.converged).then_some(cause)
    }
}

/// How far the features tell the classes apart without error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Separation {
    /// In every row.
    Complete,
    /// In some rows, or for some classes: quasi-complete separation.
    Partial,
}
