//! A schedule as the searches hold it, and how good it is.

use allotment_core::{JobId, MachineId, Placement, Schedule, Ticks};

use super::{Instance, by_priority};

/// The end of a job that is left out, and the deadline of a job that has none.
pub(crate) const NEVER: Ticks = Ticks::MAX;

/// Where and when a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) machine: u32,
    /// It counts only on a machine with set-ups.
    pub(crate) slot: u32,
    /// For a job that is left out, only its place in a list by start.
    pub(crate) start: Ticks,
    pub(crate) end: Ticks,
}

impl Run {
    pub(crate) const OUT: Self =
        Self { machine: 0, slot: Self::ANY_SLOT, start: NEVER, end: NEVER };
    pub(crate) const ANY_SLOT: u32 = u32::MAX;

    #[inline(always)]
    pub(crate) fn new(machine: usize, start: Ticks, duration: Ticks) -> Self {
        Self { machine: machine as u32, slot: Self::ANY_SLOT, start, end: start + duration }
    }

    pub(crate) fn of(entry: &Placement) -> Self {
        let slot = u32::try_from(entry.slot).unwrap_or(Self::ANY_SLOT);
        Self { machine: entry.machine.index() as u32, slot, start: entry.start, end: entry.end }
    }

    #[inline(always)]
    pub(crate) fn is_placed(self) -> bool {
        self.end != NEVER
    }

    #[inline(always)]
    pub(crate) fn machine(self) -> usize {
        self.machine as usize
    }
}

/// The goals in order of importance. Less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Score {
    pub(crate) lost_weight: u64,
    /// Jobs of weight 0 that are left out.
    pub(crate) lost_weightless: usize,
    /// The objective's value and the cost of the moves.
    pub(crate) cost: u128,
}

impl Score {
    pub(crate) const WORST: Self = Self { lost_weight: u64::MAX, lost_weightless: 0, cost: 0 };

    /// What is lost, which outweighs any cost.
    pub(crate) fn loss(self) -> (u64, usize) {
        (self.lost_weight, self.lost_weightless)
    }
}

/// A score that is added up job by job. It never falls.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    score: Score,
    makespan: Ticks,
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, instance: &Instance, job: usize, run: Run) {
        if run.is_placed() {
            self.score.cost =
                self.score.cost.saturating_add(instance.move_cost(job, run.machine()).into());
        }
        self.add_end(instance, job, run.end);
    }

    /// As `add`, without the cost of a move.
    #[inline]
    pub(crate) fn add_end(&mut self, instance: &Instance, job: usize, end: Ticks) {
        let data = &instance.jobs[job];
        if end == NEVER {
            self.score.lost_weight += data.weight;
            self.score.lost_weightless += usize::from(data.weight == 0);
            return;
        }
        let cost: u128 = match instance.objective.is_sum() {
            false => end.saturating_sub(self.makespan).into(),
            true => u128::from(data.weight) * u128::from(end.saturating_sub(data.due)),
        };
        self.score.cost =
            self.score.cost.saturating_add(cost.saturating_mul(instance.cost_scale.into()));
        self.makespan = self.makespan.max(end);
    }

    /// Over the jobs so far. Those that can never run do not count.
    pub(crate) fn score(&self) -> Score {
        self.score
    }
}

/// A valid schedule.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    /// By job.
    pub(crate) runs: Vec<Run>,
    pub(crate) score: Score,
}

impl Solution {
    pub(crate) fn new(instance: &Instance, runs: Vec<Run>) -> Self {
        Self { score: instance.score(&runs), runs }
    }

    /// With every job left out. Any other counts as better.
    pub(crate) fn none(instance: &Instance) -> Self {
        Self { runs: vec![Run::OUT; instance.jobs.len()], score: Score::WORST }
    }

    pub(crate) fn makespan(&self) -> Ticks {
        self.runs.iter().filter(|run| run.is_placed()).map(|run| run.end).max().unwrap_or(0)
    }

    /// The live jobs by start. Those left out come at their deadlines.
    pub(crate) fn by_start(&self, instance: &Instance) -> Vec<u32> {
        by_priority(instance, |job| self.runs[job].start.min(instance.jobs[job].deadline))
    }

    /// By job, a position in [`Problem::lanes`](allotment_core::Problem::lanes), or 0 if it is out.
    pub(crate) fn lanes(&self, instance: &Instance) -> Vec<u32> {
        let (problem, mut lanes) = (instance.problem, vec![0; self.runs.len()]);
        for entry in self.schedule(instance).placed() {
            let holds = |&at: &usize| {
                let lane = &problem.lanes()[at];
                lane.slot == entry.slot && lane.opens <= entry.start && entry.end <= lane.closes
            };
            lanes[entry.job.index()] =
                problem.lanes_of(entry.machine).find(holds).unwrap_or(0) as u32;
        }
        lanes
    }

    pub(crate) fn schedule(&self, instance: &Instance) -> Schedule {
        let placed = self.runs.iter().enumerate().filter(|(_, run)| run.is_placed());
        let entries = placed.map(|(job, run)| {
            let (job, machine) = (JobId::new(job), MachineId::new(run.machine()));
            Placement::new(job, machine, run.slot as usize, run.start, run.end)
        });
        Schedule::from_placements(instance.problem, entries)
    }
}

impl Instance<'_> {
    pub(crate) fn score(&self, runs: &[Run]) -> Score {
        let mut tally = Tally::default();
        self.order.iter().for_each(|&job| tally.add(self, job as usize, runs[job as usize]));
        tally.score()
    }
}
