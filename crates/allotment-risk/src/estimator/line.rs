//! A quick, robust fit of one kind: a line of log time on log size, shifted for each machine.

use std::collections::VecDeque;

use super::{Observation, median, robust_deviation};

/// The slope that is assumed without evidence: time in proportion to size.
pub(super) const PROPORTIONAL: f64 = 1.0;
/// Two sizes whose logarithms are closer than this show more noise than slope.
const DISTINCT_SIZES: f64 = 0.2;
/// What a duration or a size of 0 counts as, in a kind that has no other.
const SMALLEST: f64 = 0.001;

#[derive(Clone, Debug)]
pub(super) struct Line {
    /// What a duration of 0 counts as, since it has no logarithm.
    zero_duration: f64,
    zero_size: f64,
    /// The median log size, if any run has a size.
    centre: Option<f64>,
    /// The least and the greatest log size, from the centre.
    range: (f64, f64),
    pub(super) slope: Option<f64>,
    /// For each machine that the kind ran on, in the order of their ids.
    pub(super) levels: Vec<Level>,
    /// The standard deviation of runs around the line, if any machine has two.
    pub(super) noise: Option<f64>,
}

/// A kind's log time on one machine, at its median size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) machine: usize,
    pub(super) log_time: f64,
    pub(super) runs: usize,
}

/// A run in logarithms. Its size is counted from the kind's median.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    /// Its position among the kind's observations.
    pub(super) at: usize,
    pub(super) machine: usize,
    pub(super) log_size: f64,
    pub(super) log_time: f64,
}

impl Line {
    pub(super) fn fit(runs: &VecDeque<Observation>) -> Self {
        let sizes = || runs.iter().filter_map(|run| run.size);
        let mut line = Self {
            zero_duration: stand_in_for_zero(runs.iter().map(|run| run.duration)),
            zero_size: stand_in_for_zero(sizes()),
            centre: None,
            range: (0.0, 0.0),
            slope: None,
            levels: Vec::new(),
            noise: None,
        };
        line.centre = median(sizes().map(|size| line.log_size(size)));
        let points = line.points(runs, line.has_sizes());
        let machines = || points.chunk_by(|a, b| a.machine == b.machine);
        // Theil's estimator: pair each run of the smaller half with one of the larger half.
        let pairs = machines().flat_map(|on| on.iter().zip(&on[on.len().div_ceil(2)..]));
        let pairs = pairs.filter(|(a, b)| b.log_size - a.log_size >= DISTINCT_SIZES);
        line.slope =
            median(pairs.map(|(a, b)| (b.log_time - a.log_time) / (b.log_size - a.log_size)));

        let slope = line.slope.unwrap_or(PROPORTIONAL);
        let height = |point: &Point| point.log_time - slope * point.log_size;
        let mut residuals = Vec::new();
        for on in machines() {
            let log_time = median(on.iter().map(height)).unwrap_or_default();
            line.levels.push(Level { machine: on[0].machine, log_time, runs: on.len() });
            if on.len() > 1 {
                // Runs lie closer to their own median than to the true one.
                let stretch = on.len() as f64 / (on.len() as f64 - 0.8);
                residuals.extend(on.iter().map(|point| stretch * (height(point) - log_time)));
            }
        }
        line.noise = robust_deviation(residuals);
        let widen =
            |(low, high): (f64, f64), at: &Point| (low.min(at.log_size), high.max(at.log_size));
        line.range = points.iter().fold(line.range, widen);
        line
    }

    pub(super) fn has_sizes(&self) -> bool {
        self.centre.is_some()
    }

    pub(super) fn positive(&self, duration: f64) -> f64 {
        duration.max(self.zero_duration)
    }

    pub(super) fn log_size(&self, size: f64) -> f64 {
        libm::log(if size > 0.0 { size } else { self.zero_size }) - self.centre.unwrap_or(0.0)
    }

    /// How much the log time at this size exceeds that at the median size. The line is not
    /// followed past the sizes seen.
    pub(super) fn rise(&self, size: f64) -> f64 {
        self.slope.unwrap_or(0.0) * self.log_size(size).clamp(self.range.0, self.range.1)
    }

    /// The runs by machine and then size: those that have a size, or all with their sizes ignored.
    pub(super) fn points(&self, runs: &VecDeque<Observation>, use_sizes: bool) -> Vec<Point> {
        let point = |(at, run): (usize, &Observation)| {
            let log_size = if use_sizes { self.log_size(run.size?) } else { 0.0 };
            let log_time = libm::log(self.positive(run.duration));
            Some(Point { at, machine: run.machine, log_size, log_time })
        };
        let mut points: Vec<Point> = runs.iter().enumerate().filter_map(point).collect();
        points.sort_by(|a, b| a.machine.cmp(&b.machine).then(a.log_size.total_cmp(&b.log_size)));
        points
    }
}

/// Half of the least value above 0, which is about what a coarse clock rounds to 0.
fn stand_in_for_zero(values: impl Iterator<Item = f64>) -> f64 {
    let least = values.filter(|&value| value > 0.0).min_by(f64::total_cmp);
    least.map_or(SMALLEST, |least| (least / 2.0).max(f64::MIN_POSITIVE))
}
