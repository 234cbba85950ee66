//! One run of the default solver: which phase comes when.

use allotment_core::{Budget, JobId, Meter, Outcome, Problem, Progress, StopReason, Ticks};

use crate::exact::{Better, MOST_PAIRS, Tree};
use crate::greedy::earliest_deadline_first;
use crate::incumbent::{Incumbent, Loss};
use crate::instance::Instance;
use crate::plan::{OUT, Plan};
use crate::pools::{Pools, has_row};
use crate::pricing::{Aim, Prices, Task};
use crate::proofs::{Proofs, Tariff};
use crate::random::Random;
use crate::search::{Guide, Stage, Walker};
use crate::team::Team;
use crate::uniform::{Balancer, Uniform};
use crate::warm_start::{Homes, WarmStart};
use crate::{knob, repair, tidy};

/// The share of the budget that one pricing may take.
const PRICING_SHARE: f64 = 0.2;
/// Until this share of the budget is used, the search tries to place every job; until the second,
/// to keep more weight. Then it shortens the schedule of the jobs that it has.
const AIM_SHARES: (f64, f64) = (0.7, 0.95);
/// Up to this many jobs, exhaustive search gets as much work as local search.
const SMALL_BATCH: usize = 40;
/// Up to this many pairs of job and pool, a second greedy pass costs next to nothing.
const CHEAP_PASS: usize = 200_000;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) seed: u64,
    /// Threads beyond the first.
    pub(crate) helpers: usize,
    pub(crate) is_exact: bool,
}

fn default_work(problem: &Problem, settings: Settings) -> u64 {
    if settings.is_exact {
        return 10_000_000_000;
    }
    let jobs = problem.job_count() as u64;
    let rows = problem.job_ids().filter(|&job| has_row(problem, job));
    let cells: usize = rows.map(|job| problem.durations(job).size_hint().1.unwrap_or(0)).sum();
    (100_000 * jobs).clamp(20_000_000, 500_000_000) + 300 * jobs + 100 * cells as u64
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
    let uniform = Uniform::of(&instance, &mut meter);

    // The warm start comes first, so that it wins ties.
    let mut plans: Vec<Plan> = Vec::new();
    plans.extend(warm.map(|(_, plan)| repaired(&instance, plan, &mut meter)));
    plans.extend(uniform.as_ref().map(|uniform| uniform.longest_first(&mut meter)));
    if uniform.is_none() || problem.job_count() * instance.pool_count() <= CHEAP_PASS {
        plans.push(earliest_deadline_first(&instance, &mut meter));
    }
    let mut incumbent = Incumbent::new(&instance, &homes, plans.remove(0));
    for plan in plans {
        incumbent.offer(plan);
    }
    let mut run = Run {
        instance: &instance,
        homes: &homes,
        proofs: Proofs::by_counting(&instance, &incumbent.plan, &mut meter),
        incumbent,
        meter,
        team: Team::new(settings.helpers),
        random: Random::new(settings.seed),
        is_exact: settings.is_exact,
        is_settled: false,
        exhaustive_work: 0,
    };
    run.report();
    if let Some(uniform) = &uniform {
        let bound = uniform.bound(run.proofs.makespan, run.incumbent.score.makespan);
        run.proofs.makespan = run.proofs.makespan.max(bound);
    }
    match uniform {
        Some(uniform) if !homes.matter() => run.balance(&uniform),
        _ => run.search(),
    }
    run.finish()
}

fn repaired(instance: &Instance, mut plan: Plan, meter: &mut Meter) -> Plan {
    repair::drop_late(instance, &mut plan, meter);
    repair::fill(instance, &mut plan, meter);
    plan
}

struct Run<'a> {
    instance: &'a Instance<'a>,
    homes: &'a Homes,
    incumbent: Incumbent<'a>,
    proofs: Proofs<'a>,
    meter: Meter,
    team: Team,
    random: Random,
    is_exact: bool,
    /// Whether it is proved, beyond what the bounds show, that nothing is left to gain.
    is_settled: bool,
    /// What the last exhaustive search was allowed.
    exhaustive_work: u64,
}

impl<'a> Run<'a> {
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

    /// Offers a valid plan, after placing what else fits in it.
    fn offer(&mut self, mut plan: Plan) {
        repair::fill(self.instance, &mut plan, &mut self.meter);
        if self.homes.matter() {
            let makespan = plan.makespan(self.instance);
            tidy::return_home(self.instance, self.homes, &mut plan, makespan);
            self.meter.spend(150 * self.instance.problem.job_count() as u64);
        }
        self.meter.spend(10 * self.instance.problem.job_count() as u64);
        if self.incumbent.offer(plan) {
            self.report();
        }
    }

    fn balance(&mut self, uniform: &Uniform) {
        if !self.goes_on() {
            return;
        }
        let speeds = self.instance.pools.all.iter().map(|pool| {
            let (work, ticks) =
                self.instance.problem.machines()[pool.machine.index()].speed().as_ratio();
            work as f64 / ticks as f64
        });
        let fastest = speeds.clone().fold(0.0, f64::max);
        let tariff =
            Tariff::flat(Ticks::MAX, speeds.map(|speed| (speed / fastest * 1e9) as u64).collect());
        let stage_work = 200_000 + 200 * self.instance.problem.job_count() as u64;
        let (plan, random) = (&self.incumbent.plan, &mut self.random);
        let mut balancers: Vec<Balancer> =
            (0..self.team.size()).map(|_| Balancer::new(uniform, plan, random.bits())).collect();
        while self.goes_on() {
            let floor = self.proofs.makespan;
            self.team.each(&mut balancers, &mut self.meter, |balancer, meter| {
                balancer.run(floor, stage_work, meter);
            });
            if let Some(best) = balancers.iter().min_by_key(|balancer| balancer.makespan())
                && best.makespan() < self.incumbent.score.makespan
            {
                self.offer(best.plan());
            }
            self.search_exhaustively(&tariff, None);
        }
    }

    fn aim(&self) -> Aim {
        let (loss, share) = (self.incumbent.score.loss, self.meter.share_used());
        if loss == self.proofs.loss || share > AIM_SHARES.1 {
            Aim::Makespan
        } else if !self.proofs.is_overloaded() && share < AIM_SHARES.0 {
            Aim::Complete
        } else if loss.weight() > self.proofs.loss.weight() {
            Aim::Weight
        } else {
            Aim::Makespan
        }
    }

    fn task(&self, aim: Aim) -> Task {
        let (plan, jobs) = (&self.incumbent.plan, self.proofs.jobs.iter().copied());
        if aim == Aim::Makespan {
            let horizon = self.incumbent.score.makespan.saturating_sub(1);
            return Task { aim, jobs: jobs.filter(|&job| plan[job] != OUT).collect(), horizon };
        }
        // A job that can wait for ever always fits after the others.
        let jobs = jobs.filter(|&job| self.instance.latest_end(job, Ticks::MAX) < Ticks::MAX);
        Task { aim, jobs: jobs.collect(), horizon: Ticks::MAX }
    }

    /// Prices a task, and proves what the prices show. `None` if the budget ends first.
    fn guide(&mut self, aim: Aim) -> Option<Guide<'a>> {
        let (instance, task, meter) = (self.instance, self.task(aim), &mut self.meter);
        let share = f64::from(knob("PRICING", PRICING_SHARE as f32));
        let prices =
            self.team.with_sweep(|sweep| Prices::find(instance, &task, sweep, share, meter))?;
        if let Some(rate) = prices.weight_rate {
            self.proofs.bound_weight(&prices.tariff, rate, meter);
        }
        if aim != Aim::Makespan && prices.look_overloaded && !self.proofs.has_conflict() {
            self.proofs.refute(&prices.tariff, meter);
        }
        let guide = Guide::new(instance, task, prices, &mut self.random, meter)?;
        if aim == Aim::Makespan && self.has_all_jobs() {
            let ceiling = self.incumbent.score.makespan;
            self.proofs.raise_by_prices(&guide.prices.tariff, guide.demand, ceiling);
        }
        Some(guide)
    }

    fn search(&mut self) {
        let (mut walkers, mut last_aim) = (Vec::new(), None);
        while self.goes_on() {
            let (aim, before) = (self.aim(), self.meter.spent());
            let is_new = last_aim.replace((aim, self.loss_if(aim))) != last_aim;
            if is_new
                && aim == Aim::Makespan
                && self.has_all_jobs()
                && before > 0
                && !walkers.is_empty()
            {
                self.proofs.bound_by_counting(self.incumbent.score.makespan, &mut self.meter);
            }
            if self.incumbent.score.makespan == 0 && aim == Aim::Makespan {
                self.settle_without_prices();
                continue;
            }
            let Some(guide) = self.guide(aim) else { return };
            if is_new && self.goes_on() {
                let plan = self.first_plan(&guide, !walkers.is_empty());
                walkers = (0..self.team.size())
                    .map(|_| Walker::new(plan.clone(), self.random.bits()))
                    .collect();
            }
            let renew_at = self.meter.spent().saturating_add((self.meter.spent() - before) * knob("RENEW", 2.0) as u64).saturating_mul(if is_new { 1 } else { 4 });
            let (mut stages, priced) = (0, self.incumbent.score);
            while self.goes_on() && last_aim == Some((self.aim(), self.loss_if(aim))) {
                self.walk(&guide, &mut walkers, stages);
                stages += 1;
                self.search_exhaustively(&guide.prices.tariff, guide.prices.weight_rate);
                if self.meter.spent() > renew_at
                    && aim == Aim::Makespan
                    && self.incumbent.score != priced
                    && self.horizon_matters(&guide)
                {
                    break;
                }
            }
            if aim == Aim::Complete && !self.has_all_jobs() && stages > 0 {
                let plan = repaired(self.instance, walkers[0].plan().clone(), &mut self.meter);
                self.offer(plan);
            }
        }
    }

    /// The jobs of a makespan task change with the loss.
    fn loss_if(&self, aim: Aim) -> Option<Loss> {
        (aim == Aim::Makespan).then_some(self.incumbent.score.loss)
    }

    /// Whether an earlier horizon rules out pools that the prices counted on.
    fn horizon_matters(&self, guide: &Guide) -> bool {
        guide.task.jobs.len() < 8 * self.instance.lanes.len()
            || guide.prices.tariff.class_ends.len() > 1
    }

    /// With a makespan of zero only the loss can improve, and only among jobs without weight.
    fn settle_without_prices(&mut self) {
        let before = self.exhaustive_work;
        self.meter.spend(self.meter.spent());
        self.search_exhaustively(&Tariff::flat(0, vec![0; self.instance.pool_count()]), None);
        self.is_settled |= self.exhaustive_work == before;
    }

    /// Where the walkers start: from the prices, unless the incumbent is the better guess.
    fn first_plan(&mut self, guide: &Guide, has_searched: bool) -> Plan {
        if self.homes.matter()
            || (has_searched && guide.task.aim == Aim::Makespan && self.proofs.is_overloaded())
        {
            let mut plan = Plan::empty(self.instance.problem);
            guide.task.jobs.iter().for_each(|&job| plan[job] = self.incumbent.plan[job]);
            return plan;
        }
        let plan = guide.first_plan(&mut self.meter);
        let mut valid = plan.clone();
        if self.instance.problem.has_deadlines()
            || self.instance.lanes.iter().any(|lane| lane.closes < Ticks::MAX)
        {
            repair::drop_late(self.instance, &mut valid, &mut self.meter);
        }
        self.offer(valid);
        plan
    }

    fn walk(&mut self, guide: &Guide, walkers: &mut [Walker], stages: u32) {
        let (task, best) = (&guide.task, self.incumbent.score);
        let fixed_loss = match task.aim {
            Aim::Makespan => best.loss.weight(),
            Aim::Complete | Aim::Weight => self.proofs.hopeless.weight(),
        };
        let (floor, horizon) = match task.aim {
            Aim::Makespan if self.has_all_jobs() => {
                (guide.floor.max(self.proofs.makespan), best.makespan.saturating_sub(1))
            }
            Aim::Makespan => (guide.floor, best.makespan.saturating_sub(1)),
            Aim::Complete | Aim::Weight => (self.proofs.loss.weight() - fixed_loss, Ticks::MAX),
        };
        let mut stage =
            Stage { guide, homes: self.homes, best, fixed_loss, floor, horizon, work: 0 };
        let size = (task.jobs.len() + self.instance.lanes.len()) as u64;
        stage.work = match stage.is_about_loads() {
            true => (knob("STAGE0", 2500.0) as u64 * u64::from(stages + 1)).min(knob("STAGE", 7500.0) as u64) * size,
            // Weights start afresh with each draw, so later stages get longer.
            false => {
                knob("D_STAGE", 1600.0) as u64
                    * size
                    * u64::from(stages + 1).min(knob("D_LONGEST", 16.0) as u64)
            }
        };
        if task.aim == Aim::Makespan && best.makespan <= floor {
            // Only exhaustive search can find other jobs or fewer moves.
            self.is_settled =
                !self.can_search_exhaustively() || self.proofs.jobs.len() > SMALL_BATCH;
            self.meter.spend(stage.work);
            return;
        }
        let found =
            self.team.each(walkers, &mut self.meter, |walker, meter| walker.walk(&stage, meter));
        let mut leader = None;
        for (at, plan) in found.into_iter().enumerate() {
            let before = self.incumbent.score;
            plan.into_iter().for_each(|plan| self.offer(plan));
            leader = (self.incumbent.score < before).then_some(at).or(leader);
        }
        if self.homes.matter() && task.aim == Aim::Makespan {
            // A walker that strays only piles up moves.
            let plan = self.first_plan(guide, true);
            walkers
                .iter_mut()
                .for_each(|walker| *walker = Walker::new(plan.clone(), self.random.bits()));
        } else if let Some(leader) = leader.filter(|_| walkers.len() > 1) {
            let leader = walkers[leader].clone();
            walkers.iter_mut().for_each(|walker| walker.follow(&leader));
        }
    }

    fn can_search_exhaustively(&self) -> bool {
        self.proofs.jobs.len().saturating_mul(self.instance.lanes.len()) <= MOST_PAIRS
    }

    /// Searches exhaustively whenever its share of the work so far has doubled.
    fn search_exhaustively(&mut self, tariff: &Tariff, weight_rate: Option<u64>) {
        let (jobs, spent) = (self.proofs.jobs.len(), self.meter.spent());
        let work = match jobs {
            _ if self.is_exact => spent.saturating_mul(4),
            ..=SMALL_BATCH => spent / 2,
            _ => spent / 128,
        };
        let preparation = 40 * (jobs * self.instance.lanes.len()) as u64;
        if work < 2 * self.exhaustive_work.max(preparation)
            && (jobs > SMALL_BATCH || self.exhaustive_work > 0)
            || !self.can_search_exhaustively()
        {
            return;
        }
        self.exhaustive_work = work.max(2 * preparation);
        for better in [Better::Loss, Better::Cost] {
            let score = self.incumbent.score;
            let horizon = match better {
                Better::Loss if score.loss == self.proofs.loss => continue,
                Better::Loss => Ticks::MAX,
                Better::Cost => score.cost.saturating_sub(1).min(Ticks::MAX.into()) as Ticks,
            };
            if !self.goes_on() {
                return;
            }
            let (jobs, prices) = (&self.proofs.jobs, (tariff, weight_rate));
            let tree = Tree::new(
                self.instance,
                self.homes,
                jobs,
                prices,
                (better, horizon),
                &mut self.meter,
            );
            let (incumbent, work) = (&mut self.incumbent, self.exhaustive_work);
            if !tree
                .is_some_and(|mut tree| tree.search(incumbent, &self.proofs, work, &mut self.meter))
            {
                return;
            }
            self.record_exhaustive_proof(better);
        }
    }

    fn record_exhaustive_proof(&mut self, better: Better) {
        let score = self.incumbent.score;
        match better {
            Better::Loss if !self.has_all_jobs() => {
                let jobs: Vec<JobId> = self.proofs.jobs.clone();
                if !self.proofs.has_conflict() {
                    self.proofs.record_overload(self.proofs.conflict_of(jobs), None);
                }
                self.proofs.loss = score.loss;
            }
            Better::Loss => {}
            Better::Cost => {
                self.is_settled = true;
                if self.has_all_jobs() && !self.homes.matter() {
                    self.proofs.makespan = score.makespan;
                }
            }
        }
    }

    fn finish(mut self) -> Outcome {
        let is_finished = self.is_finished();
        if self.has_all_jobs() && self.proofs.makespan == 0 {
            self.proofs.bound_by_counting(self.incumbent.score.makespan, &mut self.meter);
        }
        let Incumbent { mut plan, score, .. } = self.incumbent;
        if !self.homes.matter() {
            tidy::use_idle_slots(self.instance, &mut plan, score.makespan);
        }
        let outcome =
            self.proofs.attach(Outcome::new(plan.schedule(self.instance.problem), &self.meter));
        if is_finished { outcome.with_stop_reason(StopReason::Finished) } else { outcome }
    }
}
