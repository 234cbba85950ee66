//! Modes and budgets. With a mode for each job, and only jobs that the budgets can pay for, the rest
//! is a problem without either, which the engines solve.

mod prices;
mod selection;

use allotment_core::{
    Budget, Conflict, Meter, Outcome, Problem, Progress, Schedule, StopReason, verify_certificate,
};

use self::prices::Prices;
use self::selection::Selection;
use super::driver::{bounds_of, default_work};
use super::incumbent::Incumbent;
use super::model::{Instance, Run, Solution};
use super::search::evolve_modes;
use super::tuning::multimode::*;
use crate::WarmStart;
use crate::common::{Random, Settings, WorkerPool};

/// Solves a problem that has neither modes nor budgets.
pub(crate) type Engine<'e> = &'e dyn Fn(&Problem, Option<&WarmStart>, &Budget) -> Outcome;

/// The best schedule so far, with the modes that it rests on.
struct Best<'a> {
    /// Its instance takes each job at its least over the modes.
    incumbent: Incumbent<'a>,
    schedule: Schedule,
    selection: Selection,
}

impl Best<'_> {
    fn offer(&mut self, selection: Selection, schedule: Schedule) {
        let mut runs = vec![Run::OUT; self.incumbent.instance.jobs.len()];
        schedule.placed().iter().for_each(|entry| runs[entry.job.index()] = Run::of(entry));
        if self.incumbent.offer_runs(&runs) {
            (self.selection, self.schedule) = (selection, schedule);
        }
    }

    /// Lets the engine schedule a selection with this share of the whole budget.
    fn try_selection(
        &mut self,
        selection: Selection,
        (engine, start): (Engine, Option<&WarmStart>),
        share: f64,
        meter: &mut Meter,
    ) -> Outcome {
        let problem = self.incumbent.instance.problem;
        // The engine's bound holds only for these modes.
        let (reporter, known) = (meter.clone(), self.incumbent.progress());
        let budget = meter.part(share).with_progress(move |found| {
            if (found.unplaced, found.makespan) < (known.unplaced, known.makespan) && share > 0.0 {
                reporter.report(Progress::new(found.makespan, known.lower_bound, found.unplaced));
            }
        });
        let outcome = engine(&selection.problem(problem), start, &budget);
        meter.spend(outcome.work() + COPY_WORK_PER_JOB * problem.job_count() as u64);
        let schedule = selection.schedule(problem, outcome.schedule());
        self.offer(selection, schedule);
        outcome
    }
}

pub(crate) fn solve(
    problem: &Problem,
    start: Option<&WarmStart>,
    settings: Settings,
    budget: &Budget,
    engine: Engine,
) -> Outcome {
    let mut meter = budget.start(default_work(problem, settings));
    let mut instance = Instance::new(problem, true);
    start.inspect(|start| instance.charge_moves(start));
    let (mut prices, mut random) = (Prices::new(&instance), Random::new(settings.seed));
    let mut best = Best {
        incumbent: Incumbent::new(&instance, Solution::none(&instance)),
        schedule: Schedule::default(),
        selection: Selection::default(),
    };
    let first = prices.select(0.0, FIRST_SWEEPS, &mut random, &mut meter);
    if !prices.has_choice() {
        let outcome = best.try_selection(first, (engine, start), 1.0, &mut meter);
        return with_proofs_of(problem, best.schedule, &outcome, &meter);
    }
    if let Some(start) = start {
        let selection = first.keeping(&instance, &start.placements);
        best.try_selection(selection, (engine, Some(start)), 0.0, &mut meter);
    }
    best.try_selection(first, (engine, start), 0.0, &mut meter);
    let bounds = bounds_of(&mut best.incumbent, &mut meter);
    for round in 1..=ROUNDS {
        if !best.incumbent.goes_on(&meter, PRICING_SHARE) {
            break;
        }
        let selection =
            prices.select(round as f64 / ROUNDS as f64, SWEEPS, &mut random, &mut meter);
        if selection != best.selection {
            best.try_selection(selection, (engine, start), 0.0, &mut meter);
        }
    }
    if best.incumbent.goes_on(&meter, 1.0) {
        evolve(&mut best, &prices, &WorkerPool::new(settings.helpers), &mut random, &mut meter);
    }
    if best.incumbent.goes_on(&meter, 1.0) {
        // Moves are charged from the caller's plan, so the engine must start from that.
        let own = WarmStart::new(&best.schedule);
        let start = start.filter(|_| instance.charges_moves()).or(Some(&own));
        let rest = 1.0 - meter.share_used();
        best.try_selection(best.selection.clone(), (engine, start), rest, &mut meter);
    }
    best.incumbent.goes_on(&meter, 1.0);
    let mut outcome = bounds.attach(Outcome::new(best.schedule, &meter).with_objective_of(problem));
    if outcome.conflict().is_none() && prices.prove_overspending() {
        let spend = |&job: &_| problem.modes(job).any(|mode| !mode.spends().is_empty());
        outcome = outcome.with_conflict(Conflict::new(
            problem.job_ids().filter(spend).collect(),
            0,
            None,
        ));
    }
    match best.incumbent.is_proved() {
        true => outcome.with_stop_reason(StopReason::Finished),
        false => outcome,
    }
}

/// Searches order and modes together, if the budgets can pay for every job and there is time.
fn evolve(
    best: &mut Best,
    prices: &Prices,
    workers: &WorkerPool,
    random: &mut Random,
    meter: &mut Meter,
) {
    let (instance, used) = (best.incumbent.instance, meter.share_used());
    let share =
        if instance.machine_count() == 1 { EVOLVING_SHARE_ON_ONE_MACHINE } else { EVOLVING_SHARE };
    let work = meter.spent() as f64 / used.max(f64::MIN_POSITIVE) * (1.0 - used) * share;
    let has_time = work >= LEAST_WORK_TO_EVOLVE * (instance.order.len() as f64).powi(2);
    let Some(tasks) = prices.tasks(&best.selection).filter(|_| has_time) else { return };
    let mut searches = Vec::from_iter((0..workers.size()).map(|_| Random::new(random.bits())));
    let limits = (used + share * (1.0 - used), work);
    let search = |random: &mut Random, meter: &mut Meter| {
        evolve_modes(&best.incumbent, &tasks, limits, random, meter)
    };
    for found in workers.each(&mut searches, meter, search).into_iter().flatten() {
        let selection = best.selection.keeping(instance, &found);
        best.offer(selection, Schedule::from_placements(instance.problem, found));
    }
}

/// One pass of a rule, on the modes that the first prices choose.
pub(crate) fn first_plan(problem: &Problem, budget: &Budget, engine: Engine) -> Outcome {
    let (instance, mut meter) = (Instance::new(problem, true), budget.start(u64::MAX));
    let selection =
        Prices::new(&instance).select(0.0, FIRST_SWEEPS, &mut Random::new(0), &mut meter);
    let outcome = engine(&selection.problem(problem), None, budget);
    let schedule = selection.schedule(problem, outcome.schedule());
    Outcome::new(schedule, &meter)
        .with_objective_of(problem)
        .with_stop_reason(outcome.stop_reason())
}

/// Lets `run_late` add the jobs that the budgets can still pay for, each in its shortest such mode.
pub(crate) fn run_late(
    problem: &Problem,
    schedule: &Schedule,
    run_late: fn(&Problem, &Schedule) -> Schedule,
) -> Schedule {
    let instance = Instance::new(problem, false);
    let selection = Selection::default().keeping(&instance, schedule.placed());
    let fixed = selection.problem(problem);
    let placed = schedule.placed().iter().map(|entry| entry.in_mode(Default::default()));
    selection.schedule(problem, &run_late(&fixed, &Schedule::from_placements(&fixed, placed)))
}

/// Where there was nothing to choose, what the engine proved holds for the problem too.
fn with_proofs_of(
    problem: &Problem,
    schedule: Schedule,
    found: &Outcome,
    meter: &Meter,
) -> Outcome {
    let mut outcome = Outcome::new(schedule, meter).with_objective_of(problem);
    let holding = found.certificates().iter().filter(|it| verify_certificate(problem, it).is_ok());
    outcome = holding.cloned().fold(outcome, Outcome::with_certificate);
    outcome = found.lower_bound().into_iter().fold(outcome, Outcome::with_lower_bound);
    outcome = found.weight_bound().into_iter().fold(outcome, Outcome::with_weight_bound);
    outcome = found.conflict().cloned().into_iter().fold(outcome, Outcome::with_conflict);
    let sum = found.objective_bound().filter(|_| problem.objective().is_sum());
    sum.into_iter()
        .fold(outcome, Outcome::with_objective_bound)
        .with_stop_reason(found.stop_reason())
}
