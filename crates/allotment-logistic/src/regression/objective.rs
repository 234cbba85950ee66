//! The penalised loss of a linear model, and its fit.

use std::cell::RefCell;

use nalgebra::{DMatrix, DVector};

use super::{Design, FitReport, Separation, Targets};
use crate::optimize::{Curvature, Objective, minimize, positive};
use crate::softmax::dot;

/// Up to this many coefficients, factorising the Hessian beats conjugate gradients.
const MOST_FACTORIZED: usize = 200;
/// Without a penalty it can be near singular, which factorising copes with better.
const MOST_FACTORIZED_FREE: usize = 600;
/// On separable data each Newton step moves some score by about 1, however little it gains.
/// At a true optimum the last step moves none by a thousandth of this.
const RUNAWAY_SCORE: f64 = 0.1;

/// Fits from zero. Returns an intercept and coefficients for each output, one after another.
pub(crate) fn fit(
    design: &impl Design,
    targets: &Targets,
    penalties: &[f64],
    max_iterations: usize,
) -> (Vec<f64>, FitReport) {
    let table = vec![0.0; targets.labels.len() * targets.outputs()];
    let (scores, chances, residuals) = (table.clone(), table.clone(), table);
    let mut loss = Loss {
        design,
        targets,
        penalties,
        scores,
        chances,
        residuals,
        changes: RefCell::default(),
    };
    let start = DVector::zeros(design.width() * targets.outputs());
    let mut minimum = minimize(&mut loss, start, max_iterations);
    loss.centre(&mut minimum.point);

    let log_loss = loss.unpenalized(&minimum.point) / targets.weights.iter().sum::<f64>();
    let is_free = loss.is_free();
    let settled = minimum.last_step.is_some();
    let separation = if targets.are_separated_by(&loss.scores) {
        Some(Separation::Complete)
    } else {
        let runaway = minimum.last_step.filter(|step| is_free && loss.moves_a_score(step.clone()));
        runaway.map(|_| Separation::Partial)
    };
    let unbounded = is_free && separation.is_some();
    let (iterations, converged) = (minimum.iterations, settled && !unbounded);
    (minimum.point.data.into(), FitReport { iterations, converged, separation, log_loss })
}

struct Loss<'a, D> {
    design: &'a D,
    targets: &'a Targets,
    /// For each column.
    penalties: &'a [f64],
    scores: Vec<f64>,
    chances: Vec<f64>,
    residuals: Vec<f64>,
    /// Room for the products of the Hessian.
    changes: RefCell<Vec<f64>>,
}

impl<D: Design> Loss<'_, D> {
    fn rows(&self) -> usize {
        self.targets.labels.len()
    }

    fn is_free(&self) -> bool {
        self.penalties.iter().all(|&penalty| penalty == 0.0)
    }

    fn chances_of(&self, class: usize) -> &[f64] {
        &self.chances[class * self.rows()..][..self.rows()]
    }

    fn unpenalized(&mut self, at: &DVector<f64>) -> f64 {
        self.design.scores(at.as_slice(), &mut self.scores);
        self.targets.loss(&self.scores, &mut self.chances, &mut self.residuals)
    }

    /// Adding the same to every class changes no probability; this picks the version that sums to 0.
    fn centre(&self, point: &mut DVector<f64>) {
        if self.targets.outputs() > 1 {
            let width = self.design.width();
            for column in 0..width {
                let mut shared = point.rows_with_step_mut(column, self.targets.classes, width - 1);
                shared.add_scalar_mut(-shared.mean());
            }
        }
    }

    fn moves_a_score(&mut self, mut step: DVector<f64>) -> bool {
        self.centre(&mut step);
        self.design.scores(step.as_slice(), &mut self.scores);
        self.scores.iter().any(|change| change.abs() > RUNAWAY_SCORE)
    }

    /// `Xᵀ table` for each output, plus the penalty's gradient at `at`.
    fn pull_back(&self, table: &[f64], at: &DVector<f64>) -> DVector<f64> {
        let mut sums = DVector::zeros(at.len());
        self.design.sums(table, sums.as_mut_slice());
        for ((sum, value), penalty) in sums.iter_mut().zip(at).zip(self.penalties.iter().cycle()) {
            *sum += penalty * value;
        }
        sums
    }

    /// The second derivative of each row's loss by the score of `class`.
    fn variances(&self, class: usize) -> Vec<f64> {
        let rows = self.chances_of(class).iter().zip(&self.targets.weights);
        rows.map(|(chance, weight)| weight * chance * (1.0 - chance)).collect()
    }

    fn hessian(&self) -> DMatrix<f64> {
        let mut hessian = match self.targets.outputs() {
            1 => self.design.gram(&self.variances(0)),
            _ => self.softmax_hessian(),
        };
        for (at, penalty) in (0..hessian.nrows()).zip(self.penalties.iter().cycle()) {
            hessian[(at, at)] += penalty;
        }
        hessian
    }

    fn softmax_hessian(&self) -> DMatrix<f64> {
        let (classes, width) = (self.targets.classes, self.design.width());
        let mut hessian = DMatrix::zeros(classes * width, classes * width);
        let mut stiffness = DVector::zeros(width);
        for a in 0..classes {
            for b in 0..a {
                let both = self.chances_of(a).iter().zip(self.chances_of(b));
                let weights = both.zip(&self.targets.weights).map(|((a, b), w)| a * b * w);
                let gram = self.design.gram(&weights.collect::<Vec<_>>());
                stiffness += gram.diagonal() / (classes * classes) as f64;
                for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
                    let mut block = hessian.view_mut((row * width, column * width), gram.shape());
                    block.zip_apply(&gram, |sum, entry| *sum += sign * entry);
                }
            }
        }
        // The loss is flat where all classes move together. Curvature there leaves the step as it
        // is and makes the matrix definite.
        for row in 0..classes * width {
            for column in (row % width..classes * width).step_by(width) {
                hessian[(row, column)] += stiffness[row % width];
            }
        }
        hessian
    }

    /// Centres the columns, which unties them from the intercept, and divides by the Hessian's
    /// diagonal with the data's part damped. In full that part would scatter the many eigenvalues
    /// that equal the penalty (Hsia, Chiang and Lin).
    fn preconditioner(&self) -> impl Fn(&DVector<f64>) -> DVector<f64> + use<D> {
        const DAMPING: f64 = 0.01;
        let (width, outputs) = (self.design.width(), self.targets.outputs());
        let variances: Vec<f64> = (0..outputs).flat_map(|class| self.variances(class)).collect();
        let (mut means, mut diagonal) = (vec![0.0; width * outputs], vec![0.0; width * outputs]);
        self.design.sums(&variances, &mut means);
        for means in means.chunks_exact_mut(width) {
            let total = positive(std::mem::take(&mut means[0]));
            means.iter_mut().for_each(|mean| *mean /= total);
        }
        self.design.squares(&variances, &mut diagonal);
        for (entry, penalty) in diagonal.iter_mut().zip(self.penalties.iter().cycle()) {
            *entry = positive(DAMPING * *entry + penalty);
        }
        move |vector| {
            let mut scaled = vector.clone();
            let parts = means.chunks_exact(width).zip(diagonal.chunks_exact(width));
            for (output, (means, diagonal)) in
                scaled.as_mut_slice().chunks_exact_mut(width).zip(parts)
            {
                let intercept = output[0];
                for (value, (mean, divisor)) in output.iter_mut().zip(means.iter().zip(diagonal)) {
                    *value = (*value - mean * intercept) / divisor;
                }
                output[0] -= dot(means, output);
            }
            scaled
        }
    }

    fn hessian_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let mut changes = self.changes.borrow_mut();
        changes.resize(self.scores.len(), 0.0);
        self.design.scores(vector.as_slice(), &mut changes);
        let mut means = vec![0.0; self.rows()];
        for (class, changes) in changes.chunks_exact(self.rows()).enumerate() {
            for ((mean, change), chance) in
                means.iter_mut().zip(changes).zip(self.chances_of(class))
            {
                *mean += chance * change;
            }
        }
        for (class, changes) in changes.chunks_exact_mut(self.rows()).enumerate() {
            let rows = self.chances_of(class).iter().zip(&self.targets.weights).zip(&means);
            for (change, ((chance, weight), mean)) in changes.iter_mut().zip(rows) {
                *change = weight * chance * (*change - mean);
            }
        }
        self.pull_back(&changes, vector)
    }
}

impl<D: Design> Objective for Loss<'_, D> {
    fn evaluate(&mut self, at: &DVector<f64>) -> (f64, DVector<f64>) {
        let squares = at.iter().zip(self.penalties.iter().cycle());
        let penalty: f64 = squares.map(|(value, penalty)| penalty * value * value / 2.0).sum();
        (self.unpenalized(at) + penalty, self.pull_back(&self.residuals, at))
    }

    fn curvature(&self) -> Curvature<'_> {
        let most = if self.is_free() { MOST_FACTORIZED_FREE } else { MOST_FACTORIZED };
        if self.design.width() * self.targets.outputs() <= most {
            return Curvature::Matrix(self.hessian());
        }
        let times = Box::new(|vector: &DVector<f64>| self.hessian_times(vector));
        Curvature::Operator { precondition: Box::new(self.preconditioner()), times }
    }
}
