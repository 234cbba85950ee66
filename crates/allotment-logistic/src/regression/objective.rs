//! The penalised loss of a linear model, and its fit.

use nalgebra::{DMatrix, DVector};

use super::{Design, FitReport, Separation, Targets};
use crate::optimize::{Curvature, Objective, minimize};

/// Up to this many coefficients, factorising the Hessian beats conjugate gradients.
const MOST_FACTORIZED: usize = 600;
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
    let mut loss = Loss { design, targets, penalties, scores, chances, residuals };
    let start = DVector::zeros(design.width() * targets.outputs());
    let mut minimum = minimize(&mut loss, start, max_iterations);
    loss.centre(&mut minimum.point);

    let log_loss = loss.unpenalized(&minimum.point) / targets.weights.iter().sum::<f64>();
    let is_free = penalties.iter().all(|&penalty| penalty == 0.0);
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
}

impl<D: Design> Loss<'_, D> {
    fn rows(&self) -> usize {
        self.targets.labels.len()
    }

    fn chances_of(&self, class: usize) -> &[f64] {
        &self.chances[class * self.rows()..][..self.rows()]
    }

    fn unpenalized(&mut self, at: &DVector<f64>) -> f64 {
        score_all(self.design, at, &mut self.scores);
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
        score_all(self.design, &step, &mut self.scores);
        self.scores.iter().any(|change| change.abs() > RUNAWAY_SCORE)
    }

    /// `Xᵀ table` for each output, plus the penalty's gradient at `at`.
    fn pull_back(&self, table: &[f64], at: &DVector<f64>) -> DVector<f64> {
        let mut sums = DVector::zeros(at.len());
        let outputs = sums.as_mut_slice().chunks_exact_mut(self.design.width());
        for (sums, weights) in outputs.zip(table.chunks_exact(self.rows())) {
            self.design.sums(weights, sums);
        }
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

    fn hessian_diagonal(&self) -> DVector<f64> {
        let width = self.design.width();
        let mut diagonal = DVector::zeros(width * self.targets.outputs());
        for (class, squares) in diagonal.as_mut_slice().chunks_exact_mut(width).enumerate() {
            self.design.squares(&self.variances(class), squares);
            squares.iter_mut().zip(self.penalties).for_each(|(square, penalty)| *square += penalty);
        }
        diagonal
    }

    fn hessian_times(&self, vector: &DVector<f64>) -> DVector<f64> {
        let mut changes = vec![0.0; self.scores.len()];
        score_all(self.design, vector, &mut changes);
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

fn score_all(design: &impl Design, at: &DVector<f64>, scores: &mut [f64]) {
    let outputs = at.as_slice().chunks_exact(design.width());
    let rows = scores.len() / outputs.len();
    for (coefficients, scores) in outputs.zip(scores.chunks_exact_mut(rows)) {
        design.scores(coefficients, scores);
    }
}

impl<D: Design> Objective for Loss<'_, D> {
    fn evaluate(&mut self, at: &DVector<f64>) -> (f64, DVector<f64>) {
        let squares = at.iter().zip(self.penalties.iter().cycle());
        let penalty: f64 = squares.map(|(value, penalty)| penalty * value * value / 2.0).sum();
        (self.unpenalized(at) + penalty, self.pull_back(&self.residuals, at))
    }

    fn curvature(&self) -> Curvature<'_> {
        if self.design.width() * self.targets.outputs() <= MOST_FACTORIZED {
            return Curvature::Matrix(self.hessian());
        }
        let times = Box::new(|vector: &DVector<f64>| self.hessian_times(vector));
        Curvature::Operator { diagonal: self.hessian_diagonal(), times }
    }
}
