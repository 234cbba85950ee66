//! The outputs `V`, with running counts that stand for the sums of Eq. 8.

use super::grid::{Grid, Segment};

/// One job on one lane, and where its counts are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row<'a> {
    pub segment: &'a Segment,
    job: usize,
    index: usize,
    first_neuron: usize,
}

impl<'a> Row<'a> {
    /// The `at`-th segment of a job.
    #[inline]
    pub(super) fn new(grid: &'a Grid, job: usize, at: usize) -> Self {
        let cluster = &grid.clusters[job];
        let segment = &cluster.segments[at];
        let first_neuron = cluster.first_neuron + segment.offset;
        Self { segment, job, index: cluster.first_segment + at, first_neuron }
    }
}

/// One step of one lane.
#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    occupancy: u32,
    /// The exclusive or of the jobs that hold it, which names the job when there is just one.
    holders: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    held: u32,
    /// Steps held that are shared, plus those that are not allowed.
    faults: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Outputs {
    fires: Vec<bool>,
    cells: Vec<Cell>,
    held_in_segment: Vec<u32>,
    jobs: Vec<Tally>,
}

impl Outputs {
    /// All silent.
    pub(super) fn new(grid: &Grid) -> Self {
        Self {
            fires: vec![false; grid.neuron_count],
            cells: vec![Cell::default(); grid.cell_count],
            held_in_segment: vec![0; grid.segment_count],
            jobs: vec![Tally::default(); grid.clusters.len()],
        }
    }

    /// `V_ijk`.
    #[inline]
    pub(super) fn fires(&self, row: Row<'_>, step: usize) -> bool {
        self.fires[row.first_neuron + step]
    }

    /// The sum of `V` over the jobs, at this step of this lane.
    #[inline]
    pub(super) fn occupancy(&self, row: Row<'_>, step: usize) -> u32 {
        self.cells[row.segment.first_cell + step].occupancy
    }

    /// The sum of `V` over time, for this job on this lane.
    #[inline]
    pub(super) fn held(&self, row: Row<'_>) -> u32 {
        self.held_in_segment[row.index]
    }

    /// The sum of `V` over time and the job's other lanes.
    #[inline]
    pub(super) fn held_elsewhere(&self, row: Row<'_>) -> u32 {
        self.jobs[row.job].held - self.held(row)
    }

    /// Whether the job holds exactly its duration, in allowed and unshared steps of this lane alone.
    pub(super) fn is_settled(&self, row: Row<'_>) -> bool {
        self.held(row) == row.segment.duration
            && self.held_elsewhere(row) == 0
            && self.jobs[row.job].faults == 0
    }

    #[inline]
    pub(super) fn set(&mut self, row: Row<'_>, step: usize, fires: bool) {
        if std::mem::replace(&mut self.fires[row.first_neuron + step], fires) == fires {
            return;
        }
        let change = |count: &mut u32, by: u32| if fires { *count += by } else { *count -= by };
        let cell = &mut self.cells[row.segment.first_cell + step];
        let others = cell.occupancy - u32::from(!fires);
        if others == 1 {
            let other = if fires { cell.holders } else { cell.holders ^ row.job as u32 };
            change(&mut self.jobs[other as usize].faults, 1);
        }
        cell.holders ^= row.job as u32;
        change(&mut cell.occupancy, 1);
        change(&mut self.held_in_segment[row.index], 1);
        let tally = &mut self.jobs[row.job];
        change(&mut tally.held, 1);
        change(&mut tally.faults, u32::from(others > 0) + u32::from(!row.segment.allows(step)));
    }

    pub(super) fn silence(&mut self, row: Row<'_>) {
        for step in 0..row.segment.len {
            if self.held(row) == 0 {
                break;
            }
            self.set(row, step, false);
        }
    }
}
