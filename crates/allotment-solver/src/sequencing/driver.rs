//! One run of the engine: first plans, bounds, search and proof, each with its share of the budget.

use allotment_core::{Budget, Meter, Outcome, Problem, StopReason};

use super::bounds::{Bounds, Energies};
use super::branch_and_bound::{self, prove};
use super::construct::{Serial, batch_families, first_plan, heft_solution};
use super::incumbent::Incumbent;
use super::model::{Instance, Score, Solution};
use super::search::Context;
use super::tuning::budget::*;
use super::tuning::exact::*;
use crate::WarmStart;
use crate::common::{Random, Settings, WorkerPool};

/// HEFT alone, with the bounds that come for free.
pub(crate) fn heft(problem: &Problem, budget: &Budget) -> Outcome {
    let mut meter = budget.start(u64::MAX);
    let instance = Instance::new(problem, true);
    let solution = heft_solution(&mut Serial::new(&instance), Score::WORST, &mut meter)
        .unwrap_or_else(|| Solution::none(&instance));
    outcome(&instance, &solution, Bounds::by_critical_paths(&instance), &meter)
        .with_stop_reason(StopReason::Finished)
}

pub(crate) fn solve(
    problem: &Problem,
    start: Option<&WarmStart>,
    settings: Settings,
    budget: &Budget,
) -> Outcome {
    let mut meter = budget.start(default_work(problem, settings));
    let mut instance = Instance::new(problem, true);
    start.inspect(|start| instance.charge_moves(start));
    let (instance, hints) = (&instance, start.map(|start| instance.hints(start)));

    let mut incumbent = first_plan(instance, hints.as_deref(), &mut meter);
    batch_families(&mut incumbent, &mut meter, super::tuning::batching::SHARE);
    let mut bounds = Bounds::by_critical_paths(instance);
    let energies = tighten(&mut bounds, &mut incumbent, &mut meter);
    let (workers, mut random) = (WorkerPool::new(settings.helpers), Random::new(settings.seed));
    let mut context = Context {
        incumbent: &mut incumbent,
        energies: &energies,
        workers: &workers,
        random: &mut random,
        meter: &mut meter,
    };
    let is_settled = search(&mut context, &mut bounds, settings);
    if is_settled && !instance.charges_moves() && incumbent.places_all() {
        bounds.settle_cost(instance, incumbent.best.score.cost);
    }
    if is_settled && incumbent.best.runs.iter().any(|run| !run.is_placed()) {
        let kept = instance.live_jobs().filter(|&job| incumbent.best.runs[job].is_placed());
        bounds.settle_loss(instance, kept.map(|job| instance.jobs[job].weight).sum());
    }
    incumbent.goes_on(&meter, 1.0);
    let outcome = outcome(instance, &incumbent.best, bounds, &meter);
    if is_settled { outcome.with_stop_reason(StopReason::Finished) } else { outcome }
}

pub(crate) fn default_work(problem: &Problem, settings: Settings) -> u64 {
    let jobs = problem.job_count() as u64;
    let search = (SEARCH_WORK_PER_JOB * jobs).clamp(LEAST_SEARCH_WORK, MOST_SEARCH_WORK);
    if settings.is_exact { EXACT_WORK } else { search + SETUP_WORK_PER_JOB * jobs }
}

/// The bounds alone, for an incumbent that another search improves.
pub(super) fn bounds_of(incumbent: &mut Incumbent, meter: &mut Meter) -> Bounds {
    let mut bounds = Bounds::by_critical_paths(incumbent.instance);
    tighten(&mut bounds, incumbent, meter);
    bounds
}

fn outcome(instance: &Instance, solution: &Solution, bounds: Bounds, meter: &Meter) -> Outcome {
    bounds.attach(
        Outcome::new(solution.schedule(instance), meter).with_objective_of(instance.problem),
    )
}

/// Adds the bounds that take time, and tells the incumbent.
fn tighten(bounds: &mut Bounds, incumbent: &mut Incumbent, meter: &mut Meter) -> Energies {
    let instance = incumbent.instance;
    bounds.inform(incumbent);
    if incumbent.is_proved() && !instance.objective.is_sum() {
        return Energies::none(instance);
    }
    let after = |share: f64, meter: &Meter| meter.share_used() + share * (1.0 - meter.share_used());
    let limits = (after(FIRST_BOUNDS_SHARE, meter), after(BOUNDS_SHARE, meter));
    let energies = bounds.count_resources(incumbent, meter, limits);
    if instance.objective.is_sum() {
        bounds.relax_sum(instance, &energies, meter, after(BOUNDS_SHARE, meter));
    }
    bounds.inform(incumbent);
    energies
}

/// Returns whether the incumbent is proved best.
fn search(context: &mut Context, bounds: &mut Bounds, settings: Settings) -> bool {
    let instance = context.incumbent.instance;
    let jobs = instance.order.len();
    if context.match_positions() {
        return true;
    }
    context.sample_rules(context.share_of(RULES_SHARE, 1.0));
    if instance.objective.is_sum() && context.incumbent.places_all() && context.goes_on(1.0) {
        // Its steps aim at the incumbent's value, so it waits for the priority rules.
        let until = context.share_of(PERIODS_SHARE, 1.0);
        bounds.price_periods(context.incumbent, context.meter, until);
        bounds.inform(context.incumbent);
    }
    if context.incumbent.is_proved() {
        return true;
    }
    let by_size = EXACT_SHARES.iter().find(|size| jobs <= size.0).map(|size| size.1);
    let exact_share = if settings.is_exact { Some(1.0) } else { by_size };
    if let Some(exact_share) =
        exact_share.filter(|_| instance.problem.has_only(branch_and_bound::TAKES))
    {
        // A short search gives exact search a good schedule to beat.
        let part = WORK_BEFORE_EXACT * jobs.pow(4) as f64 / context.work_left(1.0);
        context.improve(context.share_of(part.min(SHARE_BEFORE_EXACT), 1.0));
        let until = context.share_of(exact_share, 1.0);
        if prove(context.incumbent, context.meter, until) {
            return true;
        }
    }
    if !context.incumbent.places_all() && !bounds.is_infeasible() && instance.has_deadlines() {
        // Where all must end by about one time, the shortest schedule is the likeliest to fit.
        let mut deadlines = instance.live_jobs().map(|job| &instance.jobs[job]);
        if deadlines
            .all(|job| job.deadline.saturating_add(job.tail) >= context.incumbent.makespan_bound)
        {
            context.improve(context.share_of(SOFT_DEADLINES_SHARE, 1.0));
        }
        if !context.incumbent.places_all() {
            meet_deadlines(context, context.share_of(SOFT_DEADLINES_SHARE, 1.0));
        }
        context.incumbent.is_overloaded = !context.incumbent.places_all();
    }
    context.improve(1.0);
    context.incumbent.is_proved()
}

/// Looks for a schedule with every job on time by minimising the tardiness. Unlike the weight on
/// time, that shows when a schedule comes closer.
fn meet_deadlines(context: &mut Context, until: f64) {
    let instance = context.incumbent.instance;
    let soft = Instance::with_soft_deadlines(instance.problem);
    if context.meter.share_used() >= until || soft.order.len() != instance.order.len() {
        return;
    }
    let mut closest = first_plan(&soft, None, context.meter);
    let mut inner = context.with(&mut closest);
    inner.incumbent.silence();
    inner.sample_rules(inner.share_of(RULES_SHARE, until));
    inner.improve(until);
    let hints: Vec<_> =
        closest.best.runs.iter().map(|&run| run.is_placed().then_some(run)).collect();
    context.incumbent.offer(&Serial::new(instance).follow(&hints, context.meter));
}
