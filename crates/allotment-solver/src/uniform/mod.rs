//! Identical or proportional machines that stay, and no deadlines. Every job then costs the same
//! everywhere, so prices say nothing; but a job is one number, and nothing needs a matrix.

mod bounds;
mod rebalance;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{JobId, Meter, Speed, Ticks};
pub(crate) use rebalance::Balancer;

use crate::greedy::{APPEND_WORK, Clocks, by_end};
use crate::instance::Instance;
use crate::plan::Plan;

/// Up to this many pairs of job and pool, longest-first looks at every pool for every job.
const MOST_PAIRS: usize = 20_000_000;

#[derive(Debug)]
pub(crate) struct Uniform<'a> {
    instance: &'a Instance<'a>,
    /// The jobs, largest first.
    jobs: Vec<(u64, JobId)>,
    /// What turns a size into ticks, for each lane.
    speeds: Vec<Speed>,
}

impl<'a> Uniform<'a> {
    /// `None` if the instance is not of this kind.
    pub(crate) fn of(instance: &'a Instance<'a>, meter: &mut Meter) -> Option<Self> {
        let (problem, lanes) = (instance.problem, instance.lanes);
        let machine = lanes.first()?.machine;
        if problem.has_deadlines() || lanes.iter().any(|lane| lane.closes < Ticks::MAX) {
            return None;
        }
        let identical = instance.pool_count() == 1;
        let size = |job| if identical { problem.duration(job, machine) } else { problem.work(job) };
        let mut jobs = Vec::with_capacity(problem.job_count());
        for job in problem.job_ids() {
            jobs.push((size(job)?, job));
        }
        jobs.sort_unstable_by_key(|&(size, job)| (Reverse(size), job));
        meter.spend(50 * jobs.len() as u64);
        let speeds = lanes.iter().map(|lane| match identical {
            true => Speed::ONE,
            false => problem.machines()[lane.machine.index()].speed(),
        });
        Some(Self { instance, jobs, speeds: speeds.collect() })
    }

    /// Puts each job, longest first, where it ends first.
    pub(crate) fn longest_first(&self, meter: &mut Meter) -> Plan {
        let (instance, mut plan) = (self.instance, Plan::empty(self.instance.problem));
        if self.jobs.len().saturating_mul(instance.pool_count()) > MOST_PAIRS.max(self.jobs.len()) {
            self.fill_the_emptiest(&mut plan, meter);
        } else {
            let jobs = self.jobs.iter().map(|&(_, job)| job);
            Clocks::new(instance).append(instance, jobs, by_end, &mut plan, meter);
        }
        plan
    }

    /// With very many speeds: each job goes where the most work still fits before the time at which
    /// all lanes would end together.
    fn fill_the_emptiest(&self, plan: &mut Plan, meter: &mut Meter) {
        let total = self.jobs.iter().map(|job| u128::from(job.0)).sum();
        let level = self.time_for(total, 0..self.speeds.len() as u32);
        let rooms =
            (0..self.speeds.len() as u32).map(|lane| (self.work_by(lane, level) as i128, lane));
        let mut rooms: BinaryHeap<(i128, u32)> = rooms.collect();
        for &(size, job) in &self.jobs {
            if let Some(mut emptiest) = rooms.peek_mut() {
                emptiest.0 -= i128::from(size);
                plan[job] = emptiest.1;
            }
        }
        meter.spend(3 * APPEND_WORK * self.jobs.len() as u64);
    }

    /// The most work that the lane does by this time.
    fn work_by(&self, lane: u32, time: Ticks) -> u128 {
        let (work, ticks) = self.speeds[lane as usize].as_ratio();
        u128::from(self.instance.lane_room(lane, time)) * u128::from(work) / u128::from(ticks)
    }

    /// The first time by which these lanes can do so much work.
    fn time_for(&self, work: u128, lanes: impl Iterator<Item = u32> + Clone) -> Ticks {
        crate::instance::first_time(0, allotment_core::Problem::MAX_TIME, |time| {
            lanes.clone().map(|lane| self.work_by(lane, time)).fold(0, u128::saturating_add) >= work
        })
    }
}
