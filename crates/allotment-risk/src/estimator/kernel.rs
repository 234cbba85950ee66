//! How alike the log times of two runs of a kind are expected to be.

use super::cells::{Cell, Site};
use super::cholesky::Cholesky;
use super::pooled::Pooled;

/// Wide enough to leave a kind's level to its own runs.
const LEVEL_VARIANCE: f64 = 10.0;
const SLOPE_VARIANCE: f64 = 0.25;
/// The lengths over which things change, in standard deviations of the kind's log sizes: the
/// kind's curve, a machine's departure from it, and what is peculiar to one input.
const CURVE_LENGTH: f64 = 3.0;
const MACHINE_LENGTH: f64 = 1.5;
const INPUT_LENGTH: f64 = 0.02;
/// For those three, the standard deviation expected before any run is seen.
const USUAL_AMPLITUDES: [f64; 3] = [0.3, 0.04, 0.02];
/// How far the logarithm of each amplitude, and of the noise, is expected to stray from the usual.
const LATITUDES: [f64; 4] = [1.5, 1.5, 1.5, 0.8];
/// No run time is taken to be steadier than this.
const LEAST_NOISE: f64 = 0.002;
/// The most steps that one amplitude takes in one round of tuning.
const MOST_STEPS: usize = 4;

/// The parts of a covariance: one that is fixed, and three that amplitudes scale.
type Parts = [f64; 4];

#[derive(Clone, Debug)]
pub(super) struct Kernel {
    /// The standard deviation of the log sizes; 0 if they are all the same.
    pub(super) size_spread: f64,
    /// The three amplitudes, and then the noise of a single run.
    deviations: [f64; 4],
}

impl Kernel {
    pub(super) fn new(cells: &[Cell], pooled: &Pooled) -> Self {
        let count = cells.len() as f64;
        let sizes = || cells.iter().map(|cell| cell.site.log_size);
        let mean = sizes().sum::<f64>() / count;
        let size_spread = (sizes().map(|size| (size - mean).powi(2)).sum::<f64>() / count).sqrt();
        Self { size_spread, deviations: usual(pooled) }
    }

    /// The variance of a run around its expected log time.
    pub(super) fn noise(&self) -> f64 {
        self.deviations[3].powi(2)
    }

    pub(super) fn covariance(&self, a: Site, b: Site, pooled: &Pooled) -> f64 {
        self.scaled(self.parts(a, b, a.shares_machine(b), pooled))
    }

    /// The variance of the expected log time at a site, before any run is seen.
    pub(super) fn variance(&self, site: Site, pooled: &Pooled) -> f64 {
        self.scaled(self.parts(site, site, true, pooled))
    }

    fn scaled(&self, [fixed, curve, machine, input]: Parts) -> f64 {
        let [a, b, c, _] = self.deviations;
        fixed + a * a * curve + b * b * machine + c * c * input
    }

    fn parts(&self, a: Site, b: Site, same_machine: bool, pooled: &Pooled) -> Parts {
        let same_machine = f64::from(same_machine);
        let fixed = LEVEL_VARIANCE
            + SLOPE_VARIANCE * a.log_size * b.log_size
            + same_machine * pooled.effect(a.machine).variance;
        if self.size_spread < 1e-9 {
            return [fixed, 0.0, 0.0, 0.0];
        }
        let distance = (a.log_size - b.log_size).abs() / self.size_spread;
        [
            fixed,
            matern(distance / CURVE_LENGTH),
            same_machine * matern(distance / MACHINE_LENGTH),
            libm::exp(-distance / INPUT_LENGTH),
        ]
    }

    /// The parts of every pair of cells, as a lower triangle.
    pub(super) fn table(&self, cells: &[Cell], pooled: &Pooled) -> Vec<Vec<Parts>> {
        let parts = |a: Site, b: Site| self.parts(a, b, a.shares_machine(b), pooled);
        let row = |at: usize| cells[..=at].iter().map(move |b| parts(cells[at].site, b.site));
        (0..cells.len()).map(|at| row(at).collect()).collect()
    }

    /// Factors the covariance of the cells' means.
    pub(super) fn factor(&self, table: &[Vec<Parts>], cells: &[Cell]) -> Cholesky {
        Cholesky::new(cells.len(), |row, column| {
            let noise = if row == column { self.noise() / cells[row].weight() } else { 0.0 };
            self.scaled(table[row][column]) + noise
        })
    }

    /// Multiplies or divides each deviation by `step` for as long as that makes the runs likelier.
    pub(super) fn tune(
        &mut self,
        table: &[Vec<Parts>],
        cells: &[Cell],
        pooled: &Pooled,
        step: f64,
    ) {
        let means: Vec<f64> = cells.iter().map(Cell::mean).collect();
        let scatter: f64 = cells.iter().map(Cell::scatter).sum();
        let repeats: usize = cells.iter().map(|cell| cell.runs.len() - 1).sum();
        // Twice the negative logarithm of the marginal likelihood times the prior.
        let cost = |kernel: &Self| {
            let factor = kernel.factor(table, cells);
            let white = factor.whiten(means.iter().copied());
            let within = scatter / kernel.noise() + repeats as f64 * libm::log(kernel.noise());
            let strays = (kernel.deviations.iter().zip(usual(pooled)).zip(LATITUDES)).map(
                |((deviation, usual), latitude)| (libm::log(deviation / usual) / latitude).powi(2),
            );
            white.dot(&white) + factor.log_determinant() + within + strays.sum::<f64>()
        };
        let mut least = cost(self);
        for at in (if self.size_spread < 1e-9 { 3 } else { 0 }..4).rev() {
            for factor in [step, 1.0 / step] {
                let before = least;
                for _ in 0..MOST_STEPS {
                    let mut trial = self.clone();
                    trial.deviations[at] = (trial.deviations[at] * factor).max(LEAST_NOISE);
                    match cost(&trial) {
                        cost if cost < least => (least, *self) = (cost, trial),
                        _ => break,
                    }
                }
                if least < before {
                    break;
                }
            }
        }
    }
}

fn usual(pooled: &Pooled) -> [f64; 4] {
    let [curve, machine, input] = USUAL_AMPLITUDES;
    [curve, machine, input, pooled.noise.max(LEAST_NOISE)]
}

/// The Matérn correlation of smoothness 3/2.
fn matern(distance: f64) -> f64 {
    let scaled = 3_f64.sqrt() * distance;
    (1.0 + scaled) * libm::exp(-scaled)
}
