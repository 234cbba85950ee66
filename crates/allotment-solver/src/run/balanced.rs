//! The phase for identical or proportional machines.

use allotment_core::Ticks;

use super::Run;
use crate::proofs::Tariff;
use crate::uniform::{Balancer, Uniform};

/// Work units between looks at the balancers: at least, and more for each job, since taking over a
/// plan costs time for each.
const STAGE_WORK: (u64, u64) = (200_000, 200);

impl Run<'_> {
    pub(super) fn balance(&mut self, uniform: &Uniform) {
        if !self.goes_on() {
            return;
        }
        let tariff = self.tariff_by_speed();
        let stage_work = STAGE_WORK.0 + STAGE_WORK.1 * self.instance.problem.job_count() as u64;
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
