//! Verifies placements whose times may be finer than the batch's ticks.
//!
//! No one scale need hold both files' times in 64 bits. But apart from durations, which are checked
//! here in 128, the verifier only compares times. So it is given each time's rank among all of them.

use allotment_core::{
    Job, JobId, Labels, Machine, MachineId, Placement, Problem, Schedule, Ticks, Unplaced, Window,
    verify,
};

use crate::Batch;
use crate::batch::QUOTIENT_PLACES;
use crate::decimal::{Decimal, MAX_PLACES, power};

/// A placement with its times as the file has them, in the finest unit.
pub(super) struct Run {
    pub(super) job: JobId,
    pub(super) machine: MachineId,
    pub(super) slot: usize,
    pub(super) start: u128,
    pub(super) end: u128,
    pub(super) late: bool,
}

/// Shows a time that is in the finest unit.
pub(super) fn show(time: u128) -> Decimal {
    Decimal::ratio(time, power(MAX_PLACES).into()).unwrap_or(Decimal::new(u64::MAX, 0))
}

/// Reports every rule that the entries break. Each job is in at most one of them.
pub(super) fn check(batch: &Batch, runs: &[Run], report: &mut dyn FnMut(&dyn Fn() -> String)) {
    for run in runs {
        let needed = batch.problem().duration(run.job, run.machine);
        if let Some(needed) = needed.filter(|&needed| !lasts(batch, run, needed)) {
            report(&|| {
                let (job, needed) = (batch.job(run.job), batch.time(needed));
                let (start, end) = (show(run.start), show(run.end));
                format!("{job} runs from {start} to {end} but takes {needed}")
            });
        }
    }
    let ranks = Ranks::new(batch, runs);
    match ranks.problem(runs) {
        Ok(problem) => {
            for violation in verify(&problem, &ranks.schedule(runs)).err().into_iter().flatten() {
                report(&|| violation.describe(&ranks));
            }
        }
        Err(error) => report(&|| error.describe(&ranks)),
    }
}

fn tick(batch: &Batch) -> u128 {
    power(MAX_PLACES - batch.time_scale().places).into()
}

/// Whether the run takes the job's duration, or its work / speed and at most a millionth more.
fn lasts(batch: &Batch, run: &Run, needed: Ticks) -> bool {
    let (problem, tick) = (batch.problem(), tick(batch));
    let Some(length) = run.end.checked_sub(run.start) else { return false };
    length == u128::from(needed) * tick
        || problem.work(run.job).is_some_and(|work| {
            let (done, ticks) = problem.machines()[run.machine.index()].speed().as_ratio();
            let (above, below) = (u128::from(work) * u128::from(ticks), u128::from(done));
            let (whole, rest) = (above / below * tick, above % below * tick);
            let allowance = u128::from(power(MAX_PLACES - QUOTIENT_PLACES));
            (whole + rest.div_ceil(below)..=whole + rest / below + allowance).contains(&length)
        })
}

struct Ranks<'a> {
    batch: &'a Batch,
    /// Every time of the batch and the schedule, in order, from 0.
    times: Vec<u128>,
}

impl<'a> Ranks<'a> {
    fn new(batch: &'a Batch, runs: &[Run]) -> Self {
        let (problem, tick) = (batch.problem(), tick(batch));
        let of_machines = problem.machines().iter().flat_map(|machine| {
            let windows = machine.windows().iter().flat_map(|w| [w.from, w.until.unwrap_or(0)]);
            windows.chain(busy_times(machine))
        });
        let deadlines = problem.job_ids().filter_map(|job| problem.deadline(job));
        let ticks = of_machines.chain(deadlines).chain([0]);
        let mut times: Vec<_> = ticks.map(|ticks| u128::from(ticks) * tick).collect();
        times.extend(runs.iter().flat_map(|run| [run.start, run.end]));
        times.sort_unstable();
        times.dedup();
        times.shrink_to_fit();
        Self { batch, times }
    }

    fn of(&self, time: u128) -> Ticks {
        self.times.partition_point(|&other| other < time) as Ticks
    }

    fn of_ticks(&self, ticks: Ticks) -> Ticks {
        self.of(u128::from(ticks) * tick(self.batch))
    }

    fn span(&self, run: &Run) -> (Ticks, Ticks) {
        (self.of(run.start), self.of(run.end.max(run.start)))
    }

    /// The batch in ranks, where each job takes just as long as it runs.
    fn problem(&self, runs: &[Run]) -> Result<Problem, allotment_core::ProblemError> {
        let problem = self.batch.problem();
        let machines = problem.machines().iter().map(|machine| {
            let windows = machine.windows().iter().map(|window| {
                Window::new(self.of_ticks(window.from), window.until.map(|t| self.of_ticks(t)))
            });
            let busy = busy_times(machine).map(|time| self.of_ticks(time));
            Machine::new().with_slots(machine.slots()).with_windows(windows).with_busy_until(busy)
        });
        let mut lengths = vec![None; problem.job_count()];
        for run in runs.iter().filter(|run| problem.duration(run.job, run.machine).is_some()) {
            let (start, end) = self.span(run);
            lengths[run.job.index()] = Some(end - start);
        }
        let jobs = problem.job_ids().zip(lengths).map(|(job, length)| {
            let deadline = problem.deadline(job).map(|time| self.of_ticks(time));
            length.map_or_else(|| Job::only_on([]), Job::with_duration).with_deadline(deadline)
        });
        Problem::builder(machines).jobs(jobs).build()
    }

    /// The runs in ranks. The caller accounts for the other jobs, so here they are left out.
    fn schedule(&self, runs: &[Run]) -> Schedule {
        let mut is_placed = vec![false; self.batch.problem().job_count()];
        let placed = runs.iter().map(|run| {
            let (start, end) = self.span(run);
            is_placed[run.job.index()] = true;
            Placement::new(run.job, run.machine, run.slot, start, end).marked_late(run.late)
        });
        let placed = placed.collect();
        let others = self.batch.problem().job_ids().filter(|job| !is_placed[job.index()]);
        // The verifier ignores reasons, and finding the true ones would search every machine.
        let nowhere = Problem::builder([]).build();
        let unplaced = others.filter_map(|job| Some(Unplaced::new(nowhere.as_ref().ok()?, job)));
        Schedule::new(placed, unplaced.collect())
    }
}

fn busy_times(machine: &Machine) -> impl Iterator<Item = Ticks> {
    (0..machine.slots()).map(|slot| machine.busy_until(slot))
}

impl Labels for Ranks<'_> {
    fn job(&self, job: JobId) -> String {
        self.batch.job(job)
    }

    fn machine(&self, machine: MachineId) -> String {
        self.batch.machine(machine)
    }

    fn time(&self, rank: Ticks) -> String {
        show(self.times.get(rank as usize).copied().unwrap_or(u128::MAX)).to_string()
    }
}
