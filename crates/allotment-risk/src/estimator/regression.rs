//! Gaussian process regression of one kind's log time on its machine and log size.
//!
//! Each run is compared with what the other runs predict for it (Rasmussen and Williams 2006,
//! section 5.4.2). These errors weigh down outliers, and set the width of the predictions.

use std::collections::VecDeque;

use nalgebra::DVector;

use super::cells::{Cell, Member, Site, group};
use super::cholesky::Cholesky;
use super::kernel::Kernel;
use super::line::{Line, Point};
use super::pooled::Pooled;
use super::{Kind, Normal, Observation, Tail, change, robust_deviation};

/// The step of each round of tuning. Outliers are weighed anew before each.
const TUNING_STEPS: [f64; 3] = [2.0, 1.5, 1.2];
/// The degrees of freedom of Student's t, whose weights are used. Fewer distrust outliers more.
const TAIL_FREEDOM: f64 = 4.0;
/// For the width, an error counts as at most this many standard deviations.
const LARGEST_ERROR: f64 = 3.0;
/// The width at a size follows the errors within about this many standard deviations of log size.
const WIDTH_REACH: f64 = 0.6;
/// The kind's overall width counts as this many errors there, and the model's own as this many in all.
const OVERALL_WEIGHT: f64 = 8.0;
const MODEL_WEIGHT: f64 = 3.0;
/// A kernel that was tuned on the same runs is too sure of its curve; its variance is raised by this.
const TUNING_DOUBT: f64 = 1.5;
/// No error in log time is taken to be larger, so that every moment is finite.
const WILDEST_ERROR: f64 = 20.0;
/// Fitting and looking for changes take turns at most this often, or until no shift moves by this.
const CHANGE_ROUNDS: usize = 2;
const SETTLED_SHIFT: f64 = 0.01;

#[derive(Clone, Debug)]
pub(super) struct Regression {
    pub(super) uses_sizes: bool,
    slope: f64,
    level: f64,
    kernel: Kernel,
    sites: Vec<Site>,
    factor: Cholesky,
    white_means: DVector<f64>,
    /// For each site, the number of its runs and the sum of their squared, standardised errors.
    squares: Vec<(f64, f64)>,
    /// Oldest first.
    errors: Vec<Error>,
    pub(super) tail: Tail,
    /// What a recent change adds to the doubt about the level, as a standard error.
    pub(super) drift: f64,
}

/// A run's distance from what all other runs predict for it.
#[derive(Clone, Copy, Debug)]
struct Error {
    observation: usize,
    site: usize,
    distance: f64,
    /// The standard deviation that the model expects of that.
    deviation: f64,
}

impl Error {
    fn standardised(&self) -> f64 {
        self.distance / self.deviation
    }
}

impl Regression {
    pub(super) fn fit(kind: &Kind, pooled: &Pooled, uses_sizes: bool, cells: usize) -> Self {
        let (line, seen) = (kind.line(), &kind.observations);
        let mut fit = Self::at_one_level(seen, line, pooled, uses_sizes, cells);
        let mut shifts = vec![0.0; seen.len()];
        for round in 0.. {
            let errors = fit.errors.iter();
            let errors = errors.map(|it| (it.observation, it.distance - shifts[it.observation]));
            let found = change::find(seen, errors);
            let is_same = |(old, new): (&f64, &f64)| (old - new).abs() < SETTLED_SHIFT;
            if round == CHANGE_ROUNDS || shifts.iter().zip(&found.shifts).all(is_same) {
                fit.drift = found.deviation;
                break;
            }
            shifts = found.shifts;
            let moved = VecDeque::from_iter(seen.iter().zip(&shifts).map(|(&old, &shift)| {
                let duration = line.positive(old.duration) * libm::exp(shift);
                let duration = duration.clamp(f64::MIN_POSITIVE, f64::MAX);
                Observation { duration, ..old }
            }));
            fit = Self::at_one_level(&moved, &Line::fit(&moved), pooled, uses_sizes, cells);
        }
        fit
    }

    fn at_one_level(
        observations: &VecDeque<Observation>,
        line: &Line,
        pooled: &Pooled,
        uses_sizes: bool,
        cells: usize,
    ) -> Self {
        let points = line.points(observations, uses_sizes);
        let slope = line.slope.unwrap_or(pooled.slope).clamp(0.0, 3.0);
        let height =
            |at: &Point| at.log_time - slope * at.log_size - pooled.effect(Some(at.machine)).mean;
        let level = super::median(points.iter().map(height)).unwrap_or_default();
        let mut cells = group(&points, cells, |point| height(point) - level);

        let mut kernel = Kernel::new(&cells, pooled);
        let table = kernel.table(&cells, pooled);
        for step in TUNING_STEPS {
            let errors = errors(&cells, &kernel, &kernel.factor(&table, &cells));
            let scale = scale_of(&errors);
            for (run, error) in cells.iter_mut().flat_map(|cell| &mut cell.runs).zip(errors) {
                let error = error.standardised() / scale;
                run.weight = (TAIL_FREEDOM + 1.0) / (TAIL_FREEDOM + error * error);
            }
            kernel.tune(&table, &cells, pooled, step);
        }

        let factor = kernel.factor(&table, &cells);
        let mut errors = errors(&cells, &kernel, &factor);
        let largest = LARGEST_ERROR * scale_of(&errors);
        let covered = |error: &Error| error.standardised().clamp(-largest, largest);
        let mut squares = vec![(0.0, 0.0); cells.len()];
        for error in &errors {
            let (count, sum) = &mut squares[error.site];
            (*count, *sum) = (*count + 1.0, *sum + covered(error).powi(2));
        }
        let bounded = |distance: f64| distance.clamp(-WILDEST_ERROR, WILDEST_ERROR);
        let parts = |it: &Error| (bounded(it.distance), bounded(covered(it) * it.deviation));
        errors.sort_unstable_by_key(|error| error.observation);
        Self {
            uses_sizes,
            slope,
            level,
            kernel,
            sites: cells.iter().map(|cell| cell.site).collect(),
            white_means: factor.whiten(cells.iter().map(Cell::mean)),
            factor,
            squares,
            tail: Tail::new(errors.iter().map(parts).collect()),
            errors,
            drift: 0.0,
        }
    }

    /// The log time of a run, and the part of its variance that is doubt about its mean.
    pub(super) fn predict(
        &self,
        pooled: &Pooled,
        machine: Option<usize>,
        log_size: f64,
    ) -> (Normal, f64) {
        let site = Site { machine, log_size };
        let covariance = |other: &Site| self.kernel.covariance(site, *other, pooled);
        let white = self.factor.whiten(self.sites.iter().map(covariance));
        let doubt = (self.kernel.variance(site, pooled) - white.dot(&white)).max(0.0);
        let prior = self.level + self.slope * log_size + pooled.effect(machine).mean;
        // A variance from few runs is itself uncertain, as in Student's t.
        let runs = self.errors.len() as f64;
        let variance = TUNING_DOUBT * doubt
            + self.drift.powi(2)
            + self.kernel.noise() * self.widening(log_size);
        let mean = prior + white.dot(&self.white_means);
        (Normal { mean, variance: variance * (runs + 5.0) / (runs + 2.0) }, doubt)
    }

    /// Each observation's position and error. The usual part of an error is rescaled to the noise
    /// at this size, which leaves out the doubt about the estimate; a slow run stays as slow.
    pub(super) fn errors_at(&self, log_size: f64) -> impl Iterator<Item = (usize, f64)> {
        let noise = self.kernel.noise();
        let wanted = (noise * self.widening(log_size)).sqrt();
        let widenings = Vec::from_iter(self.sites.iter().map(|it| self.widening(it.log_size)));
        self.errors.iter().map(move |&Error { observation, site, distance, deviation }| {
            let width = (deviation.powi(2) + noise * (widenings[site] - 1.0)).sqrt();
            let usual = (distance / width).clamp(-LARGEST_ERROR, LARGEST_ERROR);
            let error = distance + usual * (wanted - width);
            (observation, error.clamp(-WILDEST_ERROR, WILDEST_ERROR))
        })
    }

    /// How much the errors near this size exceed what the model expects, as a ratio of variances.
    /// Short runs are often far less steady than long ones.
    fn widening(&self, log_size: f64) -> f64 {
        let reach = (WIDTH_REACH * self.kernel.size_spread).max(1e-9);
        let (mut all, mut near) = ((0.0, 0.0), (0.0, 0.0));
        for (site, &(count, squares)) in self.sites.iter().zip(&self.squares) {
            let closeness = libm::exp(-0.5 * ((site.log_size - log_size) / reach).powi(2));
            all = (all.0 + count, all.1 + squares);
            near = (near.0 + closeness * count, near.1 + closeness * squares);
        }
        let overall = (all.1 + MODEL_WEIGHT) / (all.0 + MODEL_WEIGHT);
        (near.1 + OVERALL_WEIGHT * overall) / (near.0 + OVERALL_WEIGHT)
    }
}

/// The errors of all runs, cell by cell.
fn errors(cells: &[Cell], kernel: &Kernel, factor: &Cholesky) -> Vec<Error> {
    let (noise, white_means) = (kernel.noise(), factor.whiten(cells.iter().map(Cell::mean)));
    let of_cell = |(site, cell): (usize, &Cell)| {
        let column = factor.whiten((0..cells.len()).map(|row| f64::from(row == site)));
        let (precision, weight, mean) = (column.dot(&column), cell.weight(), cell.mean());
        // What the other cells say of this one.
        let expected = mean - column.dot(&white_means) / precision;
        let doubt = (1.0 / precision - noise / weight).max(1e-12);
        let of_run = |&Member { at, value, weight: own }: &Member| {
            let precision = 1.0 / doubt + (weight - own) / noise;
            let predicted = (expected / doubt + (weight * mean - own * value) / noise) / precision;
            let deviation = (1.0 / precision + noise).sqrt();
            Error { observation: at, site, distance: value - predicted, deviation }
        };
        Vec::from_iter(cell.runs.iter().map(of_run))
    };
    cells.iter().enumerate().flat_map(of_cell).collect()
}

/// The robust size of the errors. With few of them it is drawn toward 1, which the model expects.
fn scale_of(errors: &[Error]) -> f64 {
    let count = errors.len() as f64;
    let measured = robust_deviation(errors.iter().map(Error::standardised)).unwrap_or(1.0);
    libm::pow(measured.max(0.01), count / (count + MODEL_WEIGHT))
}
