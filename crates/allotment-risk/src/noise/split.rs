//! Splits errors into what the jobs of a run shared and what was each job's own.
//!
//! This is a one-way random effects model. Its parts are rescaled to keep their variances, as in
//! the residual bootstrap of Carpenter, Goldstein and Rasbash (2003).

/// The sums over one run's errors, which are weighted and have the mean 0 over all runs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RunSums {
    weight: f64,
    weight_squares: f64,
    errors: f64,
    error_squares: f64,
}

impl RunSums {
    pub(super) fn add(&mut self, error: f64, weight: f64) {
        self.weight += weight;
        self.weight_squares += weight * weight;
        self.errors += weight * error;
        self.error_squares += (weight * error).powi(2);
    }

    pub(super) fn weight(&self) -> f64 {
        self.weight
    }

    pub(super) fn mean(&self) -> f64 {
        self.errors / self.weight
    }

    /// How many jobs of equal weight it is worth.
    fn jobs(&self) -> f64 {
        self.weight.powi(2) / self.weight_squares
    }

    /// The share of the variance of its mean that its jobs shared.
    pub(super) fn reliability(&self, correlation: f64) -> f64 {
        (correlation * self.jobs() / (1.0 + correlation * (self.jobs() - 1.0))).min(1.0)
    }

    /// The error that the run shared, and what to take from each of its jobs' errors for it.
    pub(super) fn split(&self, correlation: f64) -> (f64, f64) {
        let shared = self.reliability(correlation);
        (shared.sqrt() * self.mean(), (1.0 - (1.0 - shared).sqrt()) * self.mean())
    }
}

/// The correlation of two jobs of one run, raised by `caution` standard errors. It is 1 if no run
/// has several jobs.
pub(super) fn correlation(runs: &[RunSums], caution: f64) -> f64 {
    // The variance of a run's mean: as seen, if its jobs were independent, and what could be added.
    let (mut seen, mut alone, mut room, mut count) = (0.0, 0.0, 0.0, 0.0_f64);
    for run in runs.iter().filter(|run| run.jobs() > 1.05) {
        let variance = run.error_squares / run.weight_squares;
        seen += run.jobs() * run.mean().powi(2);
        (alone, room, count) =
            (alone + variance, room + variance * (run.jobs() - 1.0), count + 1.0);
    }
    if room <= 0.0 {
        return 1.0;
    }
    let freedom = (count - 1.0).max(1.0);
    let error = caution * (2.0 / freedom).sqrt();
    let shared = (seen * count / freedom * (1.0 + error) - alone).max(error * alone / 2.0);
    (shared / room).min(1.0)
}
