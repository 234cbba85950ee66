//! Groups a kind's runs by machine and size, so that the cost of a fit has a limit.

use std::cmp::Reverse;

use super::line::Point;

/// A fit takes time in the cube of this.
const MOST_CELLS: usize = 192;
const FEWEST_CELLS: usize = 48;
/// More kinds than this get fewer cells each, so that fitting all of them takes no longer.
const FULL_KINDS: f64 = 50.0;
/// The busiest machines get a curve of their own. The others differ only by their pooled speed.
const MOST_MACHINES: usize = 32;

/// Where a run lies. `machine` is `None` for one without a curve of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub(super) machine: Option<usize>,
    pub(super) log_size: f64,
}

impl Site {
    pub(super) fn shares_machine(self, other: Self) -> bool {
        self.machine.is_some() && self.machine == other.machine
    }
}

/// Runs on one machine at one size, or at neighbouring sizes if there are too many.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) site: Site,
    pub(super) runs: Vec<Member>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// Its position among the kind's observations.
    pub(super) at: usize,
    /// Its log time, less the prior's.
    pub(super) value: f64,
    /// Low for an outlier.
    pub(super) weight: f64,
}

impl Cell {
    pub(super) fn weight(&self) -> f64 {
        self.runs.iter().map(|run| run.weight).sum()
    }

    pub(super) fn mean(&self) -> f64 {
        self.runs.iter().map(|run| run.value * run.weight).sum::<f64>() / self.weight()
    }

    /// The weighted sum of squares around the mean.
    pub(super) fn scatter(&self) -> f64 {
        let mean = self.mean();
        self.runs.iter().map(|run| run.weight * (run.value - mean).powi(2)).sum()
    }
}

/// About how many cells each of so many kinds may have.
pub(super) fn limit(kinds: usize, effort: f64) -> usize {
    let share = libm::cbrt(effort * (FULL_KINDS / kinds as f64).min(1.0));
    ((MOST_CELLS as f64 * share) as usize).max(FEWEST_CELLS)
}

/// `points` are in order of machine and then size.
pub(super) fn group(points: &[Point], limit: usize, value: impl Fn(&Point) -> f64) -> Vec<Cell> {
    let mut by_machine: Vec<&[Point]> = points.chunk_by(|a, b| a.machine == b.machine).collect();
    by_machine.sort_by_key(|on| Reverse(on.len()));
    let mut others = by_machine.split_off(by_machine.len().min(MOST_MACHINES)).concat();
    others.sort_by(|a, b| a.log_size.total_cmp(&b.log_size));
    let own = by_machine.iter().map(|&on| (Some(on[0].machine), on));

    let same_size = |a: &Point, b: &Point| a.log_size == b.log_size;
    let by_size: Vec<(Option<usize>, Vec<&[Point]>)> = own
        .chain([(None, &others[..])])
        .map(|(machine, on)| (machine, on.chunk_by(same_size).collect()))
        .collect();
    let merged = by_size.iter().map(|(_, sizes)| sizes.len()).sum::<usize>().div_ceil(limit);
    let cell = |machine, runs: Vec<Point>| {
        let log_size = runs.iter().map(|run| run.log_size).sum::<f64>() / runs.len() as f64;
        let runs =
            runs.iter().map(|run| Member { at: run.at, value: value(run), weight: 1.0 }).collect();
        Cell { site: Site { machine, log_size }, runs }
    };
    let cell = &cell;
    let cells = by_size.iter().flat_map(|(machine, sizes)| {
        sizes.chunks(merged).map(move |sizes| cell(*machine, sizes.concat()))
    });
    cells.collect()
}
