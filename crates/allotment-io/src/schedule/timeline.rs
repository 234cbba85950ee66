//! Verifies placements whose times may be finer than the batch's ticks.
//!
//! No one scale need hold both files' times in 64 bits. But apart from durations and set-ups, which
//! are checked here in 128, and the waits after predecessors, whose ends are known by now, the
//! verifier only compares times. So it is given each time's rank among all of them.

use std::cell::RefCell;

use allotment_core::{
    BudgetId, Changeover, JobId, Labels, Link, MachineId, Mapping, ModeId, Placement, Problem,
    ResourceId, RunTime, Schedule, TagId, Ticks, Unplaced, verify,
};

use crate::Batch;
use crate::batch::QUOTIENT_PLACES;
use crate::values::decimal::{Decimal, MAX_PLACES, power};

/// A placement with its times as the file has them, in the finest unit.
pub(super) struct ExactPlacement {
    pub(super) job: JobId,
    pub(super) machine: MachineId,
    pub(super) slot: usize,
    pub(super) mode: ModeId,
    pub(super) start: u128,
    pub(super) end: u128,
    pub(super) late: bool,
}

impl ExactPlacement {
    /// What it should take; `None` if it may not run there.
    pub(super) fn duration(&self, problem: &Problem) -> Option<Ticks> {
        problem.mode(self.job, self.mode)?.duration(self.machine)
    }
}

/// Shows a time that is in the finest unit.
pub(super) fn show(time: u128) -> Decimal {
    Decimal::ratio(time, power(MAX_PLACES).into()).unwrap_or(Decimal::new(u64::MAX, 0))
}

/// Reports every rule that the entries break. Each job is in at most one of them.
pub(super) fn check(
    batch: &Batch,
    runs: &[ExactPlacement],
    report: &mut dyn FnMut(&dyn Fn() -> String),
) {
    for run in runs {
        let needed = run.duration(batch.problem());
        if let Some(needed) = needed.filter(|&needed| !lasts(batch, run, needed)) {
            report(&|| {
                let (job, needed) = (batch.job(run.job), batch.time(needed));
                let (start, end) = (show(run.start), show(run.end));
                format!("{job} runs from {start} to {end} but takes {needed}")
            });
        }
    }
    let ranks = Ranks::new(batch, runs);
    let schedule = ranks.schedule(runs);
    match batch.problem().map(&ranks).build() {
        Ok(problem) => {
            for violation in verify(&problem, &schedule).err().into_iter().flatten() {
                report(&|| violation.describe(&ranks));
            }
        }
        Err(error) => report(&|| error.describe(&ranks)),
    }
    for Changeover { job, before, from, time, .. } in schedule.changeovers(batch.problem()) {
        let last = before.and_then(|before| ranks.runs[before.index()]);
        let free = last.map_or(u128::from(from) * tick(batch), |run| run.end);
        let ready = free + u128::from(time) * tick(batch);
        if ranks.runs[job.index()].is_some_and(|run| run.start < ready) {
            report(&|| {
                let after = before.map(|before| format!(" after {}", batch.job(before)));
                let (job, after) = (batch.job(job), after.unwrap_or_default());
                format!("{job} starts too soon: its set-up{after} lasts until {}", show(ready))
            });
        }
    }
}

pub(super) fn tick(batch: &Batch) -> u128 {
    power(MAX_PLACES - batch.time_scale().places).into()
}

/// Whether the run takes the job's duration, or its work / speed and at most a millionth more.
fn lasts(batch: &Batch, run: &ExactPlacement, needed: Ticks) -> bool {
    let (problem, tick) = (batch.problem(), tick(batch));
    let Some(length) = run.end.checked_sub(run.start) else { return false };
    let work = || match problem.mode(run.job, run.mode)?.run_time() {
        RunTime::Work(work) => Some(work),
        _ => None,
    };
    length == u128::from(needed) * tick
        || work().is_some_and(|work| {
            let (done, ticks) = problem.machines()[run.machine.index()].speed().as_ratio();
            let (above, below) = (u128::from(work) * u128::from(ticks), u128::from(done));
            let (whole, rest) = (above / below * tick, above % below * tick);
            let allowance = u128::from(power(MAX_PLACES - QUOTIENT_PLACES));
            (whole + rest.div_ceil(below)..=whole + rest / below + allowance).contains(&length)
        })
}

struct Ranks<'a> {
    batch: &'a Batch,
    /// By job.
    runs: Vec<Option<&'a ExactPlacement>>,
    /// Every time of the batch and the schedule, in order, from 0.
    times: Vec<u128>,
}

impl<'a> Ranks<'a> {
    fn new(batch: &'a Batch, entries: &'a [ExactPlacement]) -> Self {
        let (problem, tick) = (batch.problem(), tick(batch));
        let mut runs = vec![None; problem.job_count()];
        entries.iter().for_each(|run| runs[run.job.index()] = Some(run));
        let mut ranks = Self { batch, runs, times: vec![0] };
        let instants = Instants::default();
        drop(problem.map(&instants));
        ranks.times.extend(instants.0.take().into_iter().map(|ticks| u128::from(ticks) * tick));
        for run in entries {
            ranks.times.extend([run.start, run.end]);
            for link in problem.predecessors(run.job) {
                ranks.times.extend(ranks.wait_after(link, run.job).map(|wait| wait.1));
            }
        }
        ranks.times.sort_unstable();
        ranks.times.dedup();
        ranks.times.shrink_to_fit();
        ranks
    }

    /// From when to when the job must wait after a predecessor has ended, if it must.
    fn wait_after(&self, link: &Link, job: JobId) -> Option<(u128, u128)> {
        let (before, run) = (self.runs[link.job.index()]?, self.runs[job.index()]?);
        let (end, wait) = (before.end.max(before.start), link.wait(before.machine == run.machine));
        (wait > 0).then(|| (end, end + u128::from(wait) * tick(self.batch)))
    }

    fn of(&self, time: u128) -> Ticks {
        self.times.partition_point(|&other| other < time) as Ticks
    }

    fn of_ticks(&self, ticks: Ticks) -> Ticks {
        self.of(u128::from(ticks) * tick(self.batch))
    }

    fn span(&self, run: &ExactPlacement) -> (Ticks, Ticks) {
        (self.of(run.start), self.of(run.end.max(run.start)))
    }

    /// The runs in ranks. The caller accounts for the other jobs, so here they are left out.
    fn schedule(&self, runs: &[ExactPlacement]) -> Schedule {
        let placed = runs.iter().map(|run| {
            let (start, end) = self.span(run);
            Placement::new(run.job, run.machine, run.slot, start, end).marked_late(run.late)
        });
        let placed = placed.collect();
        let others = self.batch.problem().job_ids().filter(|job| self.runs[job.index()].is_none());
        // The verifier ignores reasons, and finding the true ones would search every machine.
        let nowhere = Problem::builder([]).build();
        let unplaced = others.filter_map(|job| Some(Unplaced::new(nowhere.as_ref().ok()?, job)));
        Schedule::new(placed, unplaced.collect())
    }
}

/// Collects a problem's instants, as the copying of it comes by them.
#[derive(Default)]
struct Instants(RefCell<Vec<Ticks>>);

impl Mapping for Instants {
    fn opening(&self, time: Ticks) -> Ticks {
        self.0.borrow_mut().extend(Some(time).filter(|&time| time > 0));
        time
    }

    fn closing(&self, time: Ticks) -> Ticks {
        self.opening(time)
    }

    fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
        Some(self.opening(time))
    }

    fn run_time(&self, _: JobId, _: ModeId, _: RunTime) -> RunTime {
        RunTime::Fixed(0)
    }
}

/// The batch in ranks, without set-ups, where each job has one mode and takes as long as it runs.
impl Mapping for Ranks<'_> {
    fn jobs(&self, problem: &Problem) -> Vec<(JobId, Option<ModeId>)> {
        let mode = |job: JobId| self.runs[job.index()].map(|run| run.mode).unwrap_or_default();
        problem.job_ids().map(|job| (job, Some(mode(job)))).collect()
    }

    fn opening(&self, time: Ticks) -> Ticks {
        self.of_ticks(time)
    }

    fn closing(&self, time: Ticks) -> Ticks {
        self.of_ticks(time)
    }

    fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
        Some(self.of_ticks(time))
    }

    fn run_time(&self, job: JobId, _: ModeId, _: RunTime) -> RunTime {
        let may_run = |run: &&ExactPlacement| run.duration(self.batch.problem()).is_some();
        let span = self.runs[job.index()].filter(may_run).map(|run| self.span(run));
        span.map_or(RunTime::Only(Vec::new()), |(start, end)| RunTime::Fixed(end - start))
    }

    fn wait(&self, _: Ticks) -> Ticks {
        0
    }

    fn link(&self, job: JobId, link: Link) -> Option<Link> {
        let links = self.batch.problem().predecessors(job);
        let given = &links[links.partition_point(|other| other.job < link.job)];
        let wait = self.wait_after(given, job);
        Some(link.with_lag(wait.map_or(0, |(from, until)| self.of(until) - self.of(from))))
    }
}

impl Labels for Ranks<'_> {
    fn job(&self, job: JobId) -> String {
        self.batch.job(job)
    }

    fn machine(&self, machine: MachineId) -> String {
        self.batch.machine(machine)
    }

    fn resource(&self, resource: ResourceId) -> String {
        self.batch.resource(resource)
    }

    fn amount(&self, resource: ResourceId, amount: u64) -> String {
        self.batch.amount(resource, amount)
    }

    fn tag(&self, tag: TagId) -> String {
        self.batch.tag(tag)
    }

    fn budget(&self, budget: BudgetId) -> String {
        self.batch.budget(budget)
    }

    fn spending(&self, budget: BudgetId, amount: u64) -> String {
        self.batch.spending(budget, amount)
    }

    fn time(&self, rank: Ticks) -> String {
        show(self.times.get(rank as usize).copied().unwrap_or(u128::MAX)).to_string()
    }
}
