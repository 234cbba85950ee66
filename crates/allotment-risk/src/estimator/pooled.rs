//! What all kinds show together: how slow each machine is, and how much runs vary.
//!
//! A kind's log time on a machine is the kind's level, plus the machine's slowness, plus an
//! interaction of the two. Median polish (Tukey 1977) separates them.

use super::line::{Level, Line, PROPORTIONAL};
use super::{Normal, median, robust_deviation};

/// Standard deviations of log time that are assumed until the history shows its own.
const ASSUMED_NOISE: f64 = 0.2;
const ASSUMED_INTERACTION: f64 = 0.15;
const ASSUMED_BETWEEN_MACHINES: f64 = 0.4;
const ASSUMED_BETWEEN_KINDS: f64 = 1.2;
/// Each assumption counts as this many observations.
const ASSUMPTION_WEIGHT: f64 = 2.0;
/// Machines are never taken to be more alike than this.
const LEAST_DEVIATION: f64 = 0.02;
const POLISH_ROUNDS: usize = 6;
/// A guess for a new kind consults about this many others, so that it stays quick.
const CONSULTED_KINDS: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Pooled {
    /// What each machine adds to a log time, and how uncertain that is.
    slowness: Vec<Normal>,
    between_machines: f64,
    interaction: f64,
    /// The typical standard deviation of a kind's log time.
    pub(super) noise: f64,
    /// The typical slope of log time on log size.
    pub(super) slope: f64,
}

impl Pooled {
    pub(super) fn fit<'a>(lines: impl Iterator<Item = &'a Line> + Clone, machines: usize) -> Self {
        let noises: Vec<f64> = lines.clone().filter_map(|line| line.noise).collect();
        let noise = blended(median(noises.iter().copied()), noises.len(), ASSUMED_NOISE).sqrt();
        let slope = median(lines.clone().filter_map(|line| line.slope)).unwrap_or(PROPORTIONAL);

        // Only a kind that ran on several machines compares them.
        let compared: Vec<&[Level]> =
            lines.map(|line| &line.levels[..]).filter(|levels| levels.len() > 1).collect();
        let mut slowness = vec![Normal { mean: 0.0, variance: 0.0 }; machines];
        let mut excesses = vec![Vec::new(); machines];
        for _ in 0..POLISH_ROUNDS {
            excesses.iter_mut().for_each(Vec::clear);
            for levels in &compared {
                let level = kind_level(levels, &slowness);
                levels.iter().for_each(|on| excesses[on.machine].push(on.log_time - level));
            }
            for (slowness, excesses) in slowness.iter_mut().zip(&excesses) {
                slowness.mean = median(excesses.iter().copied()).unwrap_or(0.0);
            }
        }

        let residuals = excesses
            .iter()
            .zip(&slowness)
            .flat_map(|(excesses, slowness)| excesses.iter().map(|excess| excess - slowness.mean));
        let cells = residuals.clone().count();
        let linked = excesses.iter().filter(|excesses| !excesses.is_empty()).count();
        let freedom = (cells + 1).saturating_sub(compared.len() + linked);
        let squares: f64 = residuals.map(|residual| residual * residual).sum();
        let measured = (freedom > 0).then(|| (squares / freedom as f64).sqrt());
        let interaction = blended_logs(measured, freedom, ASSUMED_INTERACTION);

        let squares: f64 = slowness.iter().map(|slowness| slowness.mean.powi(2)).sum();
        let measured = (linked > 1).then(|| (squares / (linked - 1) as f64).sqrt());
        let between_machines =
            blended_logs(measured, linked.saturating_sub(1), ASSUMED_BETWEEN_MACHINES);

        // A machine that few runs compare is drawn toward the average one.
        let mut precisions = vec![0.0; machines];
        for on in compared.iter().copied().flatten() {
            precisions[on.machine] += 1.0 / (interaction + noise * noise / on.runs as f64);
        }
        for (slowness, precision) in slowness.iter_mut().zip(precisions) {
            slowness.variance = 1.0 / (precision + 1.0 / between_machines);
            slowness.mean *= precision * slowness.variance;
        }
        Self { slowness, between_machines, interaction, noise, slope }
    }

    /// What a machine adds to the log time of a kind that has not run on it.
    pub(super) fn effect(&self, machine: Option<usize>) -> Normal {
        let unknown = Normal { mean: 0.0, variance: self.between_machines };
        let Normal { mean, variance } = machine.map_or(unknown, |machine| self.slowness[machine]);
        Normal { mean, variance: variance + self.interaction }
    }

    /// The log time of a kind that never ran: it is taken to be like one of the others.
    pub(super) fn guess<'a>(
        &self,
        lines: impl ExactSizeIterator<Item = &'a Line>,
        machine: Option<usize>,
        size: Option<f64>,
    ) -> Normal {
        let step = lines.len().div_ceil(CONSULTED_KINDS);
        let at_size = |line: &Line| {
            kind_level(&line.levels, &self.slowness) + size.map_or(0.0, |size| line.rise(size))
        };
        let levels: Vec<f64> = lines.step_by(step).map(at_size).collect();
        let typical = median(levels.iter().copied()).unwrap_or_default();
        let measured = robust_deviation(levels.iter().map(|level| level - typical));
        let between_kinds = blended(measured, levels.len() - 1, ASSUMED_BETWEEN_KINDS);
        let Normal { mean, variance } = self.effect(machine);
        Normal { mean: typical + mean, variance: between_kinds + variance + self.noise.powi(2) }
    }
}

/// A kind's log time on the average machine.
fn kind_level(levels: &[Level], slowness: &[Normal]) -> f64 {
    median(levels.iter().map(|on| on.log_time - slowness[on.machine].mean)).unwrap_or_default()
}

/// The variance from an assumed standard deviation and one measured on `count` observations.
fn blended(measured: Option<f64>, count: usize, assumed: f64) -> f64 {
    let measured = measured.unwrap_or(assumed).powi(2) * count as f64;
    (measured + assumed * assumed * ASSUMPTION_WEIGHT) / (count as f64 + ASSUMPTION_WEIGHT)
}

/// The same in logarithms, so that machines which prove alike soon count as alike.
fn blended_logs(measured: Option<f64>, count: usize, assumed: f64) -> f64 {
    let ratio = measured.map_or(1.0, |measured| measured.max(LEAST_DEVIATION) / assumed);
    (assumed * libm::pow(ratio, count as f64 / (count as f64 + ASSUMPTION_WEIGHT))).powi(2)
}
