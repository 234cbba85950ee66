//! Which job runs where and when, and why the others do not.

use crate::decode::serial_schedule;
use crate::{Features, JobId, MachineId, ModeId, Problem, Reason, Ticks};

/// A job's place in a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Placement {
    /// The job.
    pub job: JobId,
    /// Its machine.
    pub machine: MachineId,
    /// The slot of that machine, from 0.
    pub slot: usize,
    /// When it starts.
    pub start: Ticks,
    /// When it ends.
    pub end: Ticks,
    /// Whether it knowingly runs past its deadline. Its weight then does not count.
    pub late: bool,
    /// The way in which it runs; the first for a job without [modes](Problem::modes).
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "ModeId::is_first"))]
    pub mode: ModeId,
}

impl Placement {
    /// A placement that is not marked late.
    pub fn new(job: JobId, machine: MachineId, slot: usize, start: Ticks, end: Ticks) -> Self {
        Self { job, machine, slot, start, end, late: false, mode: ModeId::default() }
    }

    /// Sets its mode.
    #[must_use]
    pub fn in_mode(self, mode: ModeId) -> Self {
        Self { mode, ..self }
    }

    /// Sets whether it is marked late.
    #[must_use]
    pub fn marked_late(self, late: bool) -> Self {
        Self { late, ..self }
    }
}

/// A job that a schedule leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unplaced {
    /// The job.
    pub job: JobId,
    /// Why.
    pub reason: Reason,
}

impl Unplaced {
    /// The job, with the reason that applies to it.
    pub fn new(problem: &Problem, job: JobId) -> Self {
        Self { job, reason: Reason::for_job(problem, job) }
    }
}

/// Placed and unplaced jobs. Building one checks nothing; [`verify`](crate::verify) does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Schedule {
    placed: Vec<Placement>,
    unplaced: Vec<Unplaced>,
}

impl Schedule {
    /// A schedule of these entries, which it sorts by job.
    pub fn new(mut placed: Vec<Placement>, mut unplaced: Vec<Unplaced>) -> Self {
        placed.sort_unstable_by_key(|entry| (entry.job, entry.machine, entry.slot, entry.start));
        unplaced.sort_by_key(|entry| entry.job);
        Self { placed, unplaced }
    }

    /// Runs the jobs of each lane back to back, earliest deadline first. `lane_of` gives a job's
    /// position in [`Problem::lanes`], or `None` to leave it out.
    ///
    /// The result is always valid: a job that may not run in its lane, or would end too late
    /// there, is left out as well. Beyond the [basic](Features::BASIC) features, each job also waits
    /// for its release, its predecessors, its resources and its set-up, and takes the mode in which
    /// it ends first and that the budgets allow. Slots without set-ups are then numbered afresh.
    pub fn from_lanes(problem: &Problem, mut lane_of: impl FnMut(JobId) -> Option<usize>) -> Self {
        if !problem.has_only(Features::BASIC) {
            return serial_schedule(problem, lane_of);
        }
        let lanes = problem.lanes();
        let mut clocks: Vec<Ticks> = lanes.iter().map(|lane| lane.opens).collect();
        let mut order: Vec<JobId> = problem.job_ids().collect();
        if problem.has_deadlines() {
            order.sort_by_cached_key(|&job| problem.deadline(job).unwrap_or(Ticks::MAX));
        }
        let (mut placed, mut unplaced) = (Vec::with_capacity(order.len()), Vec::new());
        for job in order {
            let placement = lane_of(job).and_then(|at| {
                let (lane, start) = (lanes.get(at)?, clocks[at]);
                let end = start + problem.duration(job, lane.machine)?;
                let fits = end <= lane.closes.min(problem.deadline(job).unwrap_or(Ticks::MAX));
                fits.then(|| {
                    clocks[at] = end;
                    Placement::new(job, lane.machine, lane.slot, start, end)
                })
            });
            match placement {
                Some(placement) => placed.push(placement),
                None => unplaced.push(job),
            }
        }
        // A reason takes the job's whole row, and rows are fastest to read in their own order.
        unplaced.sort_unstable();
        Self::new(placed, unplaced.into_iter().map(|job| Unplaced::new(problem, job)).collect())
    }

    /// The jobs that run, sorted by job.
    pub fn placed(&self) -> &[Placement] {
        &self.placed
    }

    /// The jobs left out, sorted by job.
    pub fn unplaced(&self) -> &[Unplaced] {
        &self.unplaced
    }

    /// Where and when this job runs.
    pub fn placement(&self, job: JobId) -> Option<&Placement> {
        let at = self.placed.binary_search_by_key(&job, |entry| entry.job).ok()?;
        self.placed.get(at)
    }

    /// When the last job ends; 0 if none runs.
    pub fn makespan(&self) -> Ticks {
        self.placed.iter().map(|entry| entry.end).max().unwrap_or(0)
    }

    /// Whether every job runs, and on time.
    pub fn is_complete(&self) -> bool {
        self.unplaced.is_empty() && !self.placed.iter().any(|entry| entry.late)
    }

    /// The weight of the jobs that run and are not marked late.
    pub fn on_time_weight(&self, problem: &Problem) -> u64 {
        let on_time = self.placed.iter().filter(|entry| !entry.late);
        on_time.fold(0, |sum, entry| sum.saturating_add(problem.weight(entry.job)))
    }
}
