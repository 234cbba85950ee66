//! The phase for identical or proportional machines.

use allotment_core::Ticks;

use super::Run;
use crate::plan::Plan;
use crate::proofs::Tariff;
use crate::uniform::{Balancer, Uniform};

/// Work units between looks at the balancers: at least, and more for each job, since taking over a
/// plan costs time for each.
const STAGE_WORK: (u64, u64) = (200_000, 200);
/// Most batches meet their bound in so many stages, and need no dearer one.
const STAGES_BEFORE_ROUNDING: u32 = 8;
/// Until this share of the budget is used, balancing may try to get every job in.
const SQUEEZE_SHARE: f64 = 0.5;

impl<'a> Run<'a> {
    /// Balances for as long as the order in a lane does not matter.
    pub(super) fn balance(&mut self, uniform: &'a Uniform<'a>) {
        if self.goes_on() && !self.has_all_jobs() {
            self.squeeze(uniform);
        }
        let makespan = self.incumbent.score.makespan;
        if !self.goes_on() || !self.has_all_jobs() || uniform.first_due() < makespan {
            return;
        }
        let tariff = self.tariff_by_speed();
        let mut balancers = self.balancers(uniform, None, makespan);
        let mut stages = 0;
        while self.goes_on() {
            self.improve(&mut balancers, self.stage_work());
            stages += 1;
            if stages == STAGES_BEFORE_ROUNDING && self.goes_on() {
                let (floor, ceiling) = (self.proofs.makespan, self.incumbent.score.makespan);
                self.proofs.makespan = uniform.bound_by_rounding(floor, ceiling, &mut self.meter);
            }
            self.search_exhaustively(&tariff, None);
        }
    }

    /// Gives balancing a turn beside the general search, for the jobs that may end last.
    pub(super) fn balance_beside(&mut self, work: u64) {
        let makespan = self.incumbent.score.makespan;
        if let Some(uniform) = self.uniform.filter(|uniform| uniform.last_due() >= makespan) {
            let mut balancers = self.balancers(uniform, None, makespan);
            self.improve(&mut balancers, work);
        }
    }

    /// Where one time limits all jobs, they fit exactly if the makespan can be brought down to it.
    fn squeeze(&mut self, uniform: &'a Uniform<'a>) {
        let horizon = uniform.first_due().min(self.instance.last_end());
        if self.proofs.is_overloaded()
            || uniform.bound(horizon, horizon.saturating_add(1), &mut self.meter) > horizon
        {
            return;
        }
        let plan = uniform.overfilled(self.incumbent.plan.clone(), horizon, &mut self.meter);
        let (tariff, mut least) = (self.tariff_by_speed(), Ticks::MAX);
        let mut balancers = self.balancers(uniform, Some(&plan), horizon);
        while self.goes_on() && !self.has_all_jobs() && self.meter.share_used() < SQUEEZE_SHARE {
            if let Some(plan) = self.turn(&mut balancers, (horizon, least), self.stage_work()) {
                least = plan.makespan(self.instance);
                self.offer_repaired(plan);
            }
            self.search_exhaustively(&tariff, None);
            if self.proofs.is_overloaded() {
                return;
            }
        }
    }

    fn stage_work(&self) -> u64 {
        STAGE_WORK.0 + STAGE_WORK.1 * self.instance.problem.job_count() as u64
    }

    /// One for each thread. They start from the incumbent unless another plan is given.
    fn balancers(
        &mut self,
        uniform: &'a Uniform<'a>,
        start: Option<&Plan>,
        horizon: Ticks,
    ) -> Vec<Balancer<'a>> {
        let size = self.instance.problem.job_count() + 3 * self.instance.lanes.len();
        self.meter.spend(20 * size as u64);
        let plan = start.unwrap_or(&self.incumbent.plan);
        let balancer = |_| Balancer::new(uniform, plan, horizon, self.random.bits());
        (0..self.team.size()).map(balancer).collect()
    }

    fn improve(&mut self, balancers: &mut [Balancer], work: u64) {
        let floor = if self.has_all_jobs() { self.proofs.makespan } else { 0 };
        if let Some(plan) = self.turn(balancers, (floor, self.incumbent.score.makespan), work) {
            self.offer(plan);
        }
    }

    /// Runs the balancers down to the floor. Returns the best plan, if it ends before the ceiling.
    fn turn(
        &mut self,
        balancers: &mut [Balancer],
        (floor, ceiling): (Ticks, Ticks),
        work: u64,
    ) -> Option<Plan> {
        self.team
            .each(balancers, &mut self.meter, |balancer, meter| balancer.run(floor, work, meter));
        let best = balancers.iter().min_by_key(|balancer| balancer.makespan())?;
        (best.makespan() < ceiling).then(|| best.plan())
    }

    /// The best prices, when a tick is worth the work that it does.
    fn tariff_by_speed(&self) -> Tariff {
        let speeds = self.instance.pools.all.iter().map(|pool| {
            let (work, ticks) =
                self.instance.problem.machines()[pool.machine.index()].speed().as_ratio();
            work as f64 / ticks as f64
        });
        let fastest = speeds.clone().fold(0.0, f64::max);
        Tariff::flat(Ticks::MAX, speeds.map(|speed| (speed / fastest * 1e9) as u64).collect())
    }
}
