//! Identical or proportional machines. Every job then costs the same everywhere, so prices say
//! little; but a job is one number, and nothing needs a matrix.

mod balancer;
mod bin_packing;
mod split;

use std::cmp::Reverse;

use allotment_core::{JobId, Meter, Speed, Ticks};
pub(crate) use balancer::Balancer;

use crate::assignment::model::{APPEND_WORK, Clocks, Instance, OUT, Solution, by_end};

#[derive(Debug)]
pub(crate) struct Uniform<'a> {
    instance: &'a Instance<'a>,
    /// The jobs with their sizes, largest first.
    pub(crate) jobs: Vec<(u64, JobId)>,
    /// What turns a size into ticks, for each lane.
    speeds: Vec<Speed>,
}

impl<'a> Uniform<'a> {
    /// `None` if the instance is not of this kind.
    pub(crate) fn of(instance: &'a Instance<'a>, meter: &mut Meter) -> Option<Self> {
        let (problem, lanes) = (instance.problem, instance.lanes);
        let machine = lanes.first()?.machine;
        let identical = instance.class_count() == 1;
        let size = |job| {
            if identical { problem.duration(job, machine) } else { instance.common_work(job) }
        };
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

    /// Forgets all jobs but these, which are in order.
    pub(crate) fn keep(&mut self, jobs: &[JobId]) {
        if jobs.len() < self.jobs.len() {
            self.jobs.retain(|(_, job)| jobs.binary_search(job).is_ok());
        }
    }

    pub(crate) fn first_due(&self) -> Ticks {
        self.dues().min().unwrap_or(Ticks::MAX)
    }

    pub(crate) fn last_due(&self) -> Ticks {
        self.dues().max().unwrap_or(Ticks::MAX)
    }

    fn dues(&self) -> impl Iterator<Item = Ticks> {
        self.jobs.iter().map(|&(_, job)| self.instance.due(job))
    }

    /// The duration in a lane of the job at this position.
    fn ticks(&self, lane: u32, at: u32) -> Ticks {
        self.speeds[lane as usize].time_for(self.jobs[at as usize].0)
    }

    /// Adds the jobs that a solution leaves out, longest first, to lanes that are open at the
    /// horizon, even where they then end after it.
    pub(crate) fn overfilled(
        &self,
        solution: Solution,
        horizon: Ticks,
        meter: &mut Meter,
    ) -> Solution {
        let (instance, loads) = (self.instance, solution.loads(self.instance));
        let clocks = Clocks::spanning(instance, |at| {
            let lane = &instance.lanes[at as usize];
            (lane.closes >= horizon).then_some((lane.opens + loads[at as usize], Ticks::MAX))
        });
        self.append(clocks, solution, meter)
    }

    /// Puts each job, longest first, where it ends first. There must be no deadline.
    pub(crate) fn longest_first(&self, meter: &mut Meter) -> Solution {
        self.append(Clocks::new(self.instance), Solution::empty(self.instance.problem), meter)
    }

    /// Puts each job that is left out where it ends first, whatever its deadline.
    fn append(&self, mut clocks: Clocks, mut solution: Solution, meter: &mut Meter) -> Solution {
        let is_identical = self.instance.class_count() == 1;
        for &(size, job) in &self.jobs {
            let offer = match solution[job] {
                // This spares a look into the problem, where jobs in order of size lie far apart.
                OUT if is_identical => clocks.fit(0, size, Ticks::MAX),
                OUT => clocks.best_by(job, Ticks::MAX, by_end, meter),
                _ => None,
            };
            if let Some(offer) = offer {
                clocks.take(offer);
                solution[job] = offer.lane;
            }
            meter.spend(APPEND_WORK);
        }
        solution
    }

    /// The most work that the lane does by this time.
    fn work_by(&self, lane: u32, time: Ticks) -> u128 {
        let (work, ticks) = self.speeds[lane as usize].as_ratio();
        u128::from(self.instance.lane_room(lane, time)) * u128::from(work) / u128::from(ticks)
    }
}
