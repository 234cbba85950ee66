//! Greedy rules: each sorts the jobs and appends them one at a time, in near-linear time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{JobId, Meter, Ticks};

use crate::assignment::model::{Clocks, Instance, NEVER, OUT, Solution, by_end, is_one_number};

/// Work units for one job's share of a sort.
pub(super) const SORT_WORK: u64 = 40;
/// A tick of a job's duration counts this many times on top of its end. That keeps jobs on machines
/// that are fast for them.
const DURATION_EMPHASIS: Ticks = 2;

/// The budget of one pass.
pub(crate) struct Pass<'m> {
    pub(crate) meter: &'m mut Meter,
    /// Whether it goes on when the budget ends. Otherwise it gives up and returns `None`.
    pub(crate) must_finish: bool,
}

impl Pass<'_> {
    #[inline]
    pub(super) fn spend(&mut self, work: u64) -> Option<()> {
        (self.meter.spend(work) || self.must_finish).then_some(())
    }

    fn append<T>(
        &mut self,
        instance: &Instance,
        list: &[T],
        job_of: impl Fn(&T) -> JobId,
        rank: impl Fn(Ticks, Ticks) -> Ticks,
    ) -> Option<Solution> {
        let (mut clocks, mut solution) = (Clocks::new(instance), Solution::empty(instance.problem));
        for job in instance.prefetched(list, &job_of).map(&job_of) {
            clocks.append(job, &rank, &mut solution, self.meter);
            self.spend(0)?;
        }
        Some(solution)
    }

    /// Every job, sorted by a key of the job and its shortest duration.
    pub(super) fn sorted<K: Ord>(
        &mut self,
        instance: &Instance,
        key: impl Fn(JobId, Ticks) -> K,
    ) -> Option<Vec<(K, JobId)>> {
        let mut jobs = Vec::with_capacity(instance.problem.job_count());
        for job in instance.problem.job_ids() {
            let (ticks, work) = instance.shortest(job);
            self.spend(work + SORT_WORK)?;
            jobs.push((key(job, ticks), job));
        }
        jobs.sort_unstable();
        Some(jobs)
    }

    /// Takes the jobs by deadline, and puts each where it ends first.
    pub(crate) fn earliest_deadline_first(&mut self, instance: &Instance) -> Option<Solution> {
        let mut jobs: Vec<JobId> = instance.problem.job_ids().collect();
        instance.sort_by_due(&mut jobs);
        self.append(instance, &jobs, |&job| job, by_end)
    }

    /// The same, but longest first among the jobs of one deadline and among all that may end at the
    /// horizon.
    pub(crate) fn longest_first(
        &mut self,
        instance: &Instance,
        horizon: Ticks,
    ) -> Option<Solution> {
        let jobs =
            self.sorted(instance, |job, ticks| (instance.due(job).min(horizon), Reverse(ticks)))?;
        self.append(instance, &jobs, |it| it.1, favouring_speed(instance))
    }

    /// Takes the jobs by falling weight per duration, and puts each where it ends first.
    pub(crate) fn densest_first(&mut self, instance: &Instance) -> Option<Solution> {
        let jobs = self.sorted(instance, |job, ticks| Reverse(density(instance, job, ticks)))?;
        self.append(instance, &jobs, |it| it.1, by_end)
    }

    /// Packs a solution's jobs again, longest first among those of one deadline. That wastes less
    /// of each window, and the jobs that were left out then fill the room that is gained.
    pub(crate) fn repack(&mut self, instance: &Instance, start: &Solution) -> Option<Solution> {
        let jobs = self.sorted(instance, |job, ticks| match start[job] {
            OUT => (true, 0, Reverse(density(instance, job, ticks))),
            _ => (false, instance.due(job), Reverse(ticks)),
        })?;
        self.append(instance, &jobs, |it| it.1, favouring_speed(instance))
    }

    /// Moore and Hodgson's rule, with weights and on many lanes. It takes the jobs by deadline, and
    /// a job that does not fit evicts placed ones of less weight per duration.
    pub(crate) fn moore_hodgson(&mut self, instance: &Instance) -> Option<Solution> {
        let problem = instance.problem;
        let jobs = self.sorted(instance, |job, ticks| {
            (instance.due(job), Reverse(density(instance, job, ticks)))
        })?;
        // If any job may run anywhere, room in any lane is of use. Otherwise each lane evicts its
        // own.
        let is_shared = problem
            .job_ids()
            .all(|job| is_one_number(problem, job) && problem.requires(job).is_empty());
        let mut placed = vec![BinaryHeap::new(); if is_shared { 1 } else { instance.lanes.len() }];
        let (mut clocks, mut solution) = (Clocks::new(instance), Solution::empty(problem));
        let rank = favouring_speed(instance);
        for &((_, density), job) in instance.prefetched(&jobs, |it| it.1) {
            let mut evicted = 0;
            while !clocks.append(job, &rank, &mut solution, self.meter)
                && evicted < problem.weight(job)
            {
                let heap =
                    if is_shared { Some(0) } else { self.least_late(instance, &clocks, job) };
                let Some(heap) = heap.map(|at| &mut placed[at]) else { break };
                let Some(&(_, victim)) = heap.peek().filter(|&&(other, _)| other > density) else {
                    break;
                };
                heap.pop();
                let lane = std::mem::replace(&mut solution[victim], OUT);
                clocks.set_free(lane, clocks.free(lane) - instance.ticks(victim, lane));
                evicted += problem.weight(victim);
            }
            if let Some(lane) = solution.lane(job) {
                placed[if is_shared { 0 } else { lane as usize }].push((density, job));
            }
            self.spend(SORT_WORK)?;
        }
        Some(solution)
    }

    /// The lane in which a job is late by the least, with a liking for machines that are fast for
    /// it.
    fn least_late(&mut self, instance: &Instance, clocks: &Clocks, job: JobId) -> Option<usize> {
        let mut best = None;
        let work = instance.for_each_dominant(job, |class, ticks| {
            let offer = clocks.offer(class, ticks, instance.due(job));
            let offer = offer
                .filter(|it| instance.lanes[it.lane as usize].fits(ticks, Some(instance.due(job))));
            let rank =
                offer.map(|it| (it.overshoot.saturating_add(DURATION_EMPHASIS * ticks), it.lane));
            best = best.into_iter().chain(rank).min();
        });
        self.meter.spend(2 * work);
        best.map(|(_, lane)| lane as usize)
    }
}

/// Weight per duration, as a number that sorts as it does.
pub(super) fn density(instance: &Instance, job: JobId, shortest: Ticks) -> u64 {
    // Work is finer than a duration, which is rounded up. Jobs of both kinds need one measure.
    let size =
        instance.problem.work(job).map_or(shortest as f64, |work| work as f64 / instance.top_speed);
    ((instance.problem.weight(job) as f64).max(1e-20) / size).to_bits()
}

/// Ranks places by the job's end and, on unrelated machines, by its duration too.
fn favouring_speed(instance: &Instance) -> impl Fn(Ticks, Ticks) -> Ticks + use<> {
    let problem = instance.problem;
    let is_unrelated = problem.job_ids().any(|job| problem.work(job).is_none());
    let emphasis = if is_unrelated { DURATION_EMPHASIS } else { 0 };
    move |end: Ticks, ticks: Ticks| end.wrapping_add(ticks.wrapping_mul(emphasis)).min(NEVER - 1)
}
