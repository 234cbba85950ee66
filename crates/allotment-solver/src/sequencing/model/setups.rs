//! Set-up times as a matrix, and the order of families on each slot that needs them.

use allotment_core::{FamilyId, Feature, JobId, Problem, Setups, Ticks};

use super::{NEVER, Run};

/// Beyond this many cells in all matrices, times are looked up in the problem's tables.
const MOST_CELLS: usize = 1 << 21;
/// What a slot is set up for if its first job needs no set-up.
const UNSET: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct SetupTimes<'a> {
    /// By job, and by machine for the start, a position in `families`. Empty without set-ups.
    of_job: Vec<u32>,
    of_machine: Vec<u32>,
    families: Vec<Option<FamilyId>>,
    /// By machine: its table, and where its matrix starts in `cells`.
    tables: Vec<Option<(&'a Setups, Option<usize>)>>,
    cells: Vec<Ticks>,
}

impl<'a> SetupTimes<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        if !problem.has(Feature::Setups) {
            return Self::default();
        }
        let first = problem.machines().iter().map(|machine| machine.family());
        let of_jobs = || problem.job_ids().map(|job| problem.family(job));
        let mut families: Vec<_> = of_jobs().chain(first.clone()).collect();
        families.sort_unstable();
        families.dedup();
        let position = |family| families.partition_point(|&other| other < family) as u32;
        let (mut cells, mut known) = (Vec::new(), Vec::<(&Setups, usize)>::new());
        let mut matrix = |table: &'a Setups| {
            let is_same = |other: &Setups| std::ptr::eq(other, table) || other == table;
            if let Some(&(_, start)) = known.iter().rfind(|known| is_same(known.0)) {
                return Some(start);
            }
            let start =
                Some(cells.len()).filter(|start| start + families.len().pow(2) <= MOST_CELLS)?;
            for &before in &families {
                cells.extend(families.iter().map(|&after| table.between(before, after)));
            }
            known.push((table, start));
            Some(start)
        };
        let tables = problem.machine_ids().map(|id| problem.setups(id).map(|it| (it, matrix(it))));
        Self {
            of_job: of_jobs().map(position).collect(),
            of_machine: first.map(|it| if it.is_some() { position(it) } else { UNSET }).collect(),
            tables: tables.collect(),
            families,
            cells,
        }
    }

    /// Equal for the jobs of a family, and counted from 0.
    #[inline]
    pub(super) fn family(&self, job: usize) -> usize {
        self.of_job.get(job).map_or(0, |&family| family as usize)
    }

    #[inline]
    pub(super) fn are_on(&self, machine: usize) -> bool {
        matches!(self.tables.get(machine), Some(Some(_)))
    }

    /// As [`Problem::setup`].
    #[inline(always)]
    pub(super) fn before(&self, machine: usize, before: Option<usize>, job: usize) -> Ticks {
        let Some(&Some((table, start))) = self.tables.get(machine) else { return 0 };
        let from = before.map_or(self.of_machine[machine], |before| self.of_job[before]);
        if from == UNSET {
            return 0;
        }
        let (from, to) = (from as usize, self.of_job[job] as usize);
        match start {
            Some(start) => self.cells[start + from * self.families.len() + to],
            None => table.between(self.families[from], self.families[to]),
        }
    }
}

/// Jobs that follow each other on a slot with nothing but their set-ups between them.
#[derive(Clone, Copy, Debug)]
struct Block {
    start: Ticks,
    end: Ticks,
    first: End,
    last: End,
}

/// The job at one end of a block.
#[derive(Clone, Copy, Debug)]
struct End {
    job: JobId,
    is_instant: bool,
}

/// What is booked on one slot that needs set-ups.
#[derive(Clone, Debug)]
pub(super) struct SlotSequence {
    machine: usize,
    free_from: Ticks,
    blocks: Vec<Block>,
}

impl SlotSequence {
    pub(super) fn new(machine: usize, free_from: Ticks) -> Self {
        Self { machine, free_from, blocks: Vec::new() }
    }

    /// Whether no job is booked on it, and it is free from the same time as the other.
    pub(super) fn is_twin_of(&self, other: &Self) -> bool {
        self.blocks.is_empty() && other.blocks.is_empty() && self.free_from == other.free_from
    }

    /// Becomes a copy of the other for jobs that start from this time on.
    pub(super) fn copy_from(&mut self, other: &Self, time: Ticks) {
        let first = other.blocks.partition_point(|block| block.end < time).saturating_sub(1);
        self.blocks.clear();
        self.blocks.extend_from_slice(&other.blocks[first..]);
        self.free_from = if first > 0 { NEVER } else { other.free_from };
    }

    /// The least time between two jobs. At one instant, jobs of no duration count in the problem's
    /// order, so the other order needs a tick.
    #[inline(always)]
    fn gap(&self, times: &SetupTimes, before: End, after: End) -> Ticks {
        let setup = times.before(self.machine, Some(before.job.index()), after.job.index());
        setup.max((before.is_instant && after.is_instant && before.job > after.job).into())
    }

    /// When the job can start after the blocks before `at`, and its set-up there.
    #[inline(always)]
    fn after(&self, times: &SetupTimes, at: usize, job: End) -> (Ticks, Ticks) {
        let (free, setup) = match at.checked_sub(1).map(|before| &self.blocks[before]) {
            Some(block) => (block.end, self.gap(times, block.last, job)),
            None => (self.free_from, times.before(self.machine, None, job.job.index())),
        };
        (free.saturating_add(setup), setup)
    }

    /// The first start from `ready` on that leaves time for the job's set-up and for that of the
    /// next, with the job's set-up. It may give up after `latest`. Counts the blocks that it reads.
    #[inline]
    pub(super) fn earliest(
        &self,
        times: &SetupTimes,
        (job, duration): (usize, Ticks),
        (ready, latest): (Ticks, Ticks),
        steps: &mut u64,
    ) -> (Ticks, Ticks) {
        let job = End { job: JobId::new(job), is_instant: duration == 0 };
        let mut at = self.blocks.partition_point(|block| block.start < ready + duration);
        loop {
            *steps += 2;
            let (free, setup) = self.after(times, at, job);
            let start = free.max(ready);
            let fits_before = |next: &Block| {
                next.start
                    .checked_sub(start.saturating_add(duration))
                    .is_some_and(|room| room >= self.gap(times, job, next.first))
            };
            if (start > latest && start != NEVER) || self.blocks.get(at).is_none_or(fits_before) {
                return (start, setup);
            }
            at += 1;
        }
    }

    /// Books a run that fits.
    pub(super) fn book(&mut self, times: &SetupTimes, job: usize, run: Run) {
        let job = End { job: JobId::new(job), is_instant: run.start == run.end };
        let is_before = |block: &Block| match (block.end == run.start, block.start == run.end) {
            (true, true) => block.last.job < job.job,
            _ => block.end <= run.start,
        };
        let at = self.blocks.partition_point(is_before);
        match at > 0 && self.after(times, at, job).0 == run.start {
            true => (self.blocks[at - 1].end, self.blocks[at - 1].last) = (run.end, job),
            false => {
                self.blocks
                    .insert(at, Block { start: run.start, end: run.end, first: job, last: job });
            }
        }
    }
}
