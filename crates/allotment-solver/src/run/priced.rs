//! The general phase: choose an aim, price it, and let the walkers search in stages.

use allotment_core::Ticks;

use super::Run;
use crate::incumbent::Loss;
use crate::plan::{OUT, Plan};
use crate::pricing::{Aim, Prices, Task};
use crate::search::{Guide, Stage, Walker};

/// Until this share of the budget is used, the search tries to place every job; until the second,
/// to keep more weight. Then it shortens the schedule of the jobs that it has.
const AIM_SHARES: (f64, f64) = (0.75, 0.95);
/// It gives up on every job at this share already, if it still leaves out that share of the weight.
const FAR_OFF: (f64, f64) = (0.3, 0.04);
/// Prices that a better plan has outdated are first renewed after this many times their own work,
/// and then whenever all the work has grown by the second factor.
const RENEWAL: (u64, u64) = (2, 4);

/// Stages that the search for a complete plan gets before partial plans are worth any work.
const PATIENCE: u64 = 4;

/// The walkers start afresh when this changes: the aim and, for a makespan, the jobs that it is about.
type Purpose = (Aim, Option<Loss>);

impl<'a> Run<'a> {
    pub(super) fn search(&mut self) {
        let mut has_searched = false;
        while self.goes_on() {
            self.pursue(self.purpose(), has_searched);
            has_searched = true;
        }
    }

    fn purpose(&self) -> Purpose {
        let (loss, share) = (self.incumbent.score.loss, self.meter.share_used());
        let is_open = loss > self.proofs.loss && share <= AIM_SHARES.1;
        let missing = (loss.weight() - self.proofs.hopeless.weight()) as f64;
        let is_far_off = missing > FAR_OFF.1 * self.instance.problem.total_weight() as f64
            && !self.is_within_reach();
        let patience = if is_far_off { FAR_OFF.0 } else { AIM_SHARES.0 };
        if is_open && !self.proofs.is_overloaded() && share < patience {
            (Aim::Complete, None)
        } else if is_open && loss.weight() > self.proofs.loss.weight() {
            (Aim::Weight, None)
        } else {
            (Aim::Makespan, Some(loss))
        }
    }

    /// Searches until the purpose changes or the run ends.
    fn pursue(&mut self, purpose: Purpose, has_searched: bool) -> Option<()> {
        let (aim, before) = (purpose.0, self.meter.spent());
        let holds = |run: &Self| run.goes_on() && run.purpose() == purpose;
        let mut guide = self.guide(aim).filter(|_| holds(self))?;
        let pricing_work = self.meter.spent() - before;
        let mut renew_at = self.meter.spent().saturating_add(RENEWAL.0 * pricing_work);
        let plan = if self.homes.matter()
            || (has_searched && aim == Aim::Makespan && !self.has_all_jobs())
        {
            self.incumbent_for(&guide.task)
        } else {
            let plan = guide.first_plan(&mut self.meter)?;
            self.offer_repaired(plan.clone());
            plan
        };
        let mut walkers = self.walkers(&plan);
        let mut stages = 0;
        while holds(self) {
            if self.meter.spent() > renew_at && guide.is_outdated_at(self.incumbent.score.makespan)
            {
                // Exhaustive search may have traded jobs of equal weight; the walkers then start anew.
                let jobs = std::mem::take(&mut guide.task.jobs);
                drop(guide);
                guide = self.guide(aim).filter(|renewed| renewed.task.jobs == jobs)?;
                renew_at = self.meter.spent().saturating_mul(RENEWAL.1);
                continue;
            }
            if aim == Aim::Weight || (aim == Aim::Complete && stages >= PATIENCE) {
                self.pack_once(&guide);
            }
            let before = self.meter.spent();
            self.walk(&guide, &mut walkers, stages);
            stages += 1;
            if aim == Aim::Makespan && !self.homes.matter() {
                self.balance_beside(self.meter.spent() - before);
            } else if aim != Aim::Makespan && stages >= PATIENCE && !self.has_all_jobs() {
                self.offer_repaired(walkers[0].plan().clone());
            }
            self.search_exhaustively(&guide.prices.tariff, guide.prices.weight_rate);
        }
        if aim == Aim::Complete && !self.has_all_jobs() {
            self.offer_repaired(walkers[0].plan().clone());
        }
        Some(())
    }

    fn pack_once(&mut self, guide: &Guide) {
        if !std::mem::replace(&mut self.has_packed, true) {
            let packed = guide.densest_first(&mut self.meter);
            self.offer(packed);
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

    /// Prices the aim's task, and proves what the prices show. `None` if the budget ends first.
    fn guide(&mut self, aim: Aim) -> Option<Guide<'a>> {
        let (instance, task, meter) = (self.instance, self.task(aim), &mut self.meter);
        let prices = self.team.with_sweep(|sweep| Prices::find(instance, &task, sweep, meter))?;
        if let Some(rate) = prices.weight_rate {
            self.proofs.bound_weight(&prices.tariff, rate, meter);
        }
        if aim != Aim::Makespan && prices.look_overloaded && !self.proofs.is_refuted {
            self.proofs.refute(&prices.tariff, meter);
        }
        let guide = Guide::new(instance, task, prices, &mut self.random, meter)?;
        if aim == Aim::Makespan && self.has_all_jobs() {
            self.proofs.raise_by_prices(&guide.prices.tariff, guide.demand, guide.floor);
        }
        Some(guide)
    }

    fn incumbent_for(&self, task: &Task) -> Plan {
        let mut plan = Plan::empty(self.instance.problem);
        task.jobs.iter().for_each(|&job| plan[job] = self.incumbent.plan[job]);
        plan
    }

    fn walkers(&mut self, plan: &Plan) -> Vec<Walker> {
        (0..self.team.size())
            .map(|_| Walker::new(self.instance, plan.clone(), self.random.bits()))
            .collect()
    }

    /// One stage for each walker. All then follow the one that found the best plan, if any did.
    fn walk(&mut self, guide: &Guide, walkers: &mut Vec<Walker>, number: u64) {
        let (aim, best, had_all_jobs) = (guide.task.aim, self.incumbent.score, self.has_all_jobs());
        let fixed_loss =
            if aim == Aim::Makespan { best.loss } else { self.proofs.hopeless }.weight();
        let (floor, horizon) = match aim {
            Aim::Makespan => {
                let proved = if had_all_jobs { self.proofs.makespan } else { 0 };
                (guide.floor.max(proved), best.makespan.saturating_sub(1))
            }
            Aim::Complete | Aim::Weight => (self.proofs.loss.weight() - fixed_loss, Ticks::MAX),
        };
        if aim == Aim::Makespan && best.makespan <= floor {
            // Only exhaustive search can still find other jobs or fewer moves. Its turns go by work.
            self.is_settled = !self.is_within_reach();
            self.meter.spend(self.meter.spent() / 8 + 1);
            return;
        }
        let stage = Stage { guide, homes: self.homes, best, fixed_loss, floor, horizon, number };
        let found =
            self.team.each(walkers, &mut self.meter, |walker, meter| walker.walk(&stage, meter));
        let mut leader = None;
        for (at, plan) in found.into_iter().enumerate() {
            leader = plan.is_some_and(|plan| self.offer(plan)).then_some(at).or(leader);
        }
        if self.homes.matter() && aim == Aim::Makespan {
            // A walker that strays only piles up moves.
            *walkers = self.walkers(&self.incumbent_for(&guide.task));
        } else if let Some(leader) = leader.filter(|_| walkers.len() > 1) {
            let leader = walkers[leader].clone();
            walkers.iter_mut().for_each(|walker| walker.follow(&leader));
        }
    }
}
