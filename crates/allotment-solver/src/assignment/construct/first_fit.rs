//! A greedy pass for overload that respects every deadline exactly. Prices treat a class as one
//! fast machine, so they misjudge long jobs, which must start early to be on time.

use std::cmp::Reverse;

use allotment_core::{Meter, Ticks};

use super::greedy::{Pass, SORT_WORK, density};
use super::repair::Gaps;
use crate::assignment::lagrangian::ReducedCosts;
use crate::assignment::model::{Instance, Solution};

/// The pass stops after this share of the budget, as each job may try every lane.
const DENSITY_SHARE: f64 = 0.15;
/// The pass on many speeds tries about this many lanes for each job. More pack tighter.
const REFUSALS_PER_JOB: usize = 128;
/// An insertion takes time for each job of the lane, so there must be few.
const MOST_FITTED_PER_LANE: usize = 256;

impl ReducedCosts<'_> {
    /// Takes the jobs by weight for their time, and gives each the first lane in which all stay on
    /// time.
    pub(crate) fn first_fit_by_density(&self, meter: &mut Meter) -> Solution {
        let (instance, jobs) = (self.instance, &self.subproblem.jobs);
        let mut order: Vec<usize> = (0..jobs.len()).collect();
        order.sort_by_cached_key(|&at| {
            let sizes = self.shortlist(at).iter();
            let size = sizes.map(|entry| self.rate(entry.class as usize, 0) * entry.ticks as f32);
            let size = size.fold(f32::MAX, f32::min).max(f32::MIN_POSITIVE);
            // Among densities that differ by rounding alone, long jobs come first.
            let density = instance.problem.weight(jobs[at]) as f32 / size;
            Reverse((density.to_bits() >> 16, size.to_bits()))
        });
        let mut solution = Solution::empty(instance.problem);
        let mut gaps = Gaps::all(instance, &solution, Ticks::MAX);
        let until = meter.share_used() + DENSITY_SHARE;
        for at in order {
            let (job, mut work) = (jobs[at], 100);
            let (due, classes) = (instance.due(job), self.shortlist(at).iter());
            let place = classes
                .flat_map(|entry| {
                    let lanes = &instance.classes.all[entry.class as usize].lanes;
                    lanes.iter().map(|&lane| (lane, entry.ticks))
                })
                .inspect(|_| work += 12)
                .find(|&(lane, ticks)| gaps[lane as usize].end_with(ticks, due).is_some());
            if let Some((lane, ticks)) = place {
                work += gaps[lane as usize].insert(ticks, due);
                solution[job] = lane;
            }
            if !meter.spend(work) || meter.share_used() > until {
                break;
            }
        }
        solution
    }
}

impl Pass<'_> {
    /// First fit by weight per duration on many speeds, slowest lane first. A lane closes once it has
    /// refused enough jobs, which keeps the pass near-linear. `None` if the lanes would be too long.
    pub(crate) fn first_fit_by_speed(&mut self, instance: &Instance) -> Option<Solution> {
        let (problem, lanes) = (instance.problem, instance.lanes);
        (problem.job_count() <= MOST_FITTED_PER_LANE * lanes.len()).then_some(())?;
        let jobs = self.sorted(instance, |job, ticks| Reverse(density(instance, job, ticks)))?;
        let mut solution = Solution::empty(problem);
        let mut gaps = Gaps::all(instance, &solution, Ticks::MAX);
        let patience = (REFUSALS_PER_JOB * problem.job_count()).div_ceil(lanes.len().max(1));
        let speed = |lane: u32| problem.machines()[lanes[lane as usize].machine.index()].speed();
        let mut open: Vec<_> =
            (0..lanes.len() as u32).map(|lane| (lane, speed(lane), patience)).collect();
        open.sort_by_cached_key(|&(_, speed, _)| speed.time_for(1 << 32));
        for (_, job) in jobs {
            let (work, due, mut at) = (instance.common_work(job)?, instance.due(job), open.len());
            while let Some(next) = at.checked_sub(1) {
                at = next;
                let (lane, speed, refusals_left) = &mut open[at];
                let (ticks, gaps) = (speed.time_for(work), &mut gaps[*lane as usize]);
                self.spend(12)?;
                if gaps.end_with(ticks, due).is_some() {
                    self.spend(SORT_WORK + gaps.insert(ticks, due))?;
                    solution[job] = *lane;
                    break;
                }
                *refusals_left -= 1;
                if *refusals_left == 0 {
                    open.remove(at);
                }
            }
        }
        Some(solution)
    }
}
