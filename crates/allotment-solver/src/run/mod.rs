//! One run of the default solver: its first plans, its state and its end. The phases between are
//! `balanced` or `priced`, each with turns of `exhaustive`.

mod balanced;
mod exhaustive;
mod opening;
mod priced;

use allotment_core::{Budget, Meter, Outcome, Problem, Progress, StopReason};

use crate::incumbent::Incumbent;
use crate::instance::Instance;
use crate::plan::Plan;
use crate::pools::{Pools, has_row};
use crate::proofs::Proofs;
use crate::random::Random;
use crate::team::Team;
use crate::uniform::Uniform;
use crate::warm_start::{Homes, WarmStart};
use crate::{repair, tidy};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) seed: u64,
    /// Threads beyond the first.
    pub(crate) helpers: usize,
    pub(crate) is_exact: bool,
}

/// Enough for the search to level off, plus what it takes to prepare it.
fn default_work(problem: &Problem, settings: Settings) -> u64 {
    if settings.is_exact {
        return 10_000_000_000;
    }
    let jobs = problem.job_count() as u64;
    let rows = problem.job_ids().filter(|&job| has_row(problem, job));
    let cells: usize = rows.map(|job| problem.durations(job).size_hint().1.unwrap_or(0)).sum();
    (100_000 * jobs).clamp(20_000_000, 400_000_000) + 300 * jobs + 30 * cells as u64
}

pub(crate) fn solve(
    problem: &Problem,
    start: Option<&WarmStart>,
    settings: Settings,
    budget: &Budget,
) -> Outcome {
    let mut meter = budget.start(default_work(problem, settings));
    let instance = Instance::new(problem, Pools::merged(problem));
    let warm = start.map(|start| (start, start.plan(&instance)));
    let homes = warm.as_ref().map(|(start, plan)| start.homes(plan)).unwrap_or_default();
    let (cold, mut uniform) = opening::cold_plans(&instance, &mut meter);
    let (incumbent, put_off) =
        opening::choose(&instance, &homes, warm.map(|warm| warm.1), cold, &mut meter);
    let proofs = Proofs::by_counting(&instance, &incumbent, &mut meter);
    uniform.iter_mut().for_each(|uniform| uniform.keep(&proofs.jobs));
    let mut run = Run {
        instance: &instance,
        homes: &homes,
        uniform: uniform.as_ref(),
        proofs,
        incumbent,
        meter,
        team: Team::new(settings.helpers),
        random: Random::new(settings.seed),
        is_exact: settings.is_exact,
        is_settled: false,
        has_packed: false,
        exhaustive_work: 0,
    };
    run.bound_by_sizes();
    run.report();
    if let Some(uniform) = run.uniform.filter(|_| !homes.matter()) {
        run.balance(uniform);
    }
    run.search();
    put_off.into_iter().for_each(|plan| _ = run.offer(plan));
    run.finish()
}

struct Run<'a> {
    instance: &'a Instance<'a>,
    homes: &'a Homes,
    uniform: Option<&'a Uniform<'a>>,
    incumbent: Incumbent<'a>,
    proofs: Proofs<'a>,
    meter: Meter,
    team: Team,
    random: Random,
    is_exact: bool,
    /// Whether no phase can gain anything more, although the bounds do not show it.
    is_settled: bool,
    /// Whether the greedy pass for overload was made.
    has_packed: bool,
    /// What the last exhaustive search was allowed.
    exhaustive_work: u64,
}

impl Run<'_> {
    /// Whether the incumbent has every job that fits when it is alone.
    fn has_all_jobs(&self) -> bool {
        self.incumbent.score.loss == self.proofs.hopeless
    }

    fn is_finished(&self) -> bool {
        self.is_settled
            || (self.has_all_jobs() && self.incumbent.score.cost <= self.proofs.makespan.into())
    }

    fn goes_on(&self) -> bool {
        !self.is_finished() && self.meter.stop_reason().is_none()
    }

    fn report(&self) {
        let unplaced = self.incumbent.plan.left_out().count();
        self.meter.report(Progress::new(
            self.incumbent.score.makespan,
            self.proofs.makespan,
            unplaced,
        ));
    }

    /// Offers a valid plan, after placing what else fits in it. Returns whether it was better.
    fn offer(&mut self, mut plan: Plan) -> bool {
        let jobs = self.instance.problem.job_count() as u64;
        repair::fill(self.instance, &mut plan, &mut self.meter);
        if self.homes.matter() {
            let makespan = plan.makespan(self.instance);
            tidy::return_home(self.instance, self.homes, &mut plan, makespan);
            self.meter.spend(150 * jobs);
        }
        self.meter.spend(10 * jobs);
        let had_all_jobs = self.has_all_jobs();
        let is_better = self.incumbent.offer(plan);
        if self.has_all_jobs() && !had_all_jobs {
            // A schedule with every job needs a bound, even if the budget ends before it is priced.
            self.proofs.bound_by_counting(self.incumbent.score.makespan, &mut self.meter);
            self.bound_by_sizes();
        }
        if is_better {
            self.report();
        }
        is_better
    }

    fn offer_repaired(&mut self, mut plan: Plan) -> bool {
        repair::drop_late(self.instance, &mut plan, &mut self.meter);
        self.offer(plan)
    }

    fn bound_by_sizes(&mut self) {
        if let Some(uniform) = self.uniform.filter(|_| self.has_all_jobs()) {
            let (floor, ceiling) = (self.proofs.makespan, self.incumbent.score.makespan);
            self.proofs.makespan = uniform.bound(floor, ceiling, &mut self.meter);
        }
    }

    fn finish(self) -> Outcome {
        let (is_finished, instance) = (self.is_finished(), self.instance);
        let Incumbent { mut plan, score, .. } = self.incumbent;
        if !self.homes.matter() {
            tidy::use_idle_slots(instance, &mut plan, score.makespan);
        }
        let outcome =
            self.proofs.attach(Outcome::new(plan.schedule(instance.problem), &self.meter));
        if is_finished { outcome.with_stop_reason(StopReason::Finished) } else { outcome }
    }
}
