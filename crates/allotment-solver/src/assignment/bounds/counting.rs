//! Bounds by counting work, which one pass over the jobs finds.

use allotment_core::{Claim, Evidence, JobId, Meter, Ticks};

use super::Bounds;
use crate::assignment::lagrangian::Multipliers;
use crate::assignment::model::{Incumbent, Instance, Loss, NEVER, OUT, Solution, vector_work};
use crate::common::first_time;
use crate::common::vectors::on_best;

/// The pass goes on for this many work units after the budget ends, so that a small problem gets
/// its bound whatever the budget.
pub(crate) const GRACE_WORK: u64 = 2_000_000;

/// What a job needs at least, with every machine to itself.
struct JobBound {
    ticks: Ticks,
    end: Ticks,
    /// The class, if it fits in one only.
    only_class: Option<usize>,
}

impl<'a> Bounds<'a> {
    /// Finds the jobs that fit nowhere, and the bounds from counting work.
    pub(crate) fn by_counting(
        instance: &'a Instance<'a>,
        incumbent: &Incumbent,
        meter: &mut Meter,
    ) -> Self {
        let solution = &incumbent.solution;
        let mut bounds = Self {
            instance,
            jobs: instance.problem.job_ids().collect(),
            hopeless: Loss(0),
            makespan: 0,
            loss: Loss(0),
            is_refuted: false,
            makespan_certificate: None,
            weight_certificate: None,
            conflict: None,
        };
        bounds.set_aside_hopeless(solution, meter);
        if bounds.jobs.iter().all(|&job| solution[job] != OUT) {
            bounds.bound_by_counting(incumbent, meter);
        } else {
            bounds.refute_by_counting(meter);
        }
        bounds
    }

    fn set_aside_hopeless(&mut self, solution: &Solution, meter: &mut Meter) {
        let instance = self.instance;
        let hopeless: Vec<JobId> =
            solution.left_out().filter(|&job| job_bound(instance, job, meter).is_none()).collect();
        let Some(&first) = hopeless.first() else { return };
        self.jobs.retain(|job| hopeless.binary_search(job).is_err());
        self.hopeless = Loss::of_jobs(instance.problem, hopeless.into_iter());
        self.loss = self.hopeless;
        let certificate = self.certify(Claim::Infeasible, Evidence::Job(first));
        self.conflict = Some((self.conflict_of(vec![first]), Some(certificate)));
        let claim = Claim::WeightAtMost(instance.problem.total_weight() - self.loss.weight());
        self.weight_certificate =
            Some(self.certify(claim, Evidence::PricesAndWeightRate(vec![], 1)));
    }

    /// Bounds the makespan, given an incumbent with every job.
    pub(crate) fn bound_by_counting(&mut self, incumbent: &Incumbent, meter: &mut Meter) {
        let upper_bound = incumbent.score.makespan;
        let (instance, classes) = (self.instance, self.instance.class_count());
        self.bound_by_work(upper_bound);
        let (mut total, mut tied, mut last) = (0_u128, vec![0_u128; classes], None);
        let grace = meter.spent() + GRACE_WORK;
        // With speeds alone, the job with the most work says as much as all of them.
        let most_work = self.jobs.iter().map(|&job| instance.common_work(job)).max().flatten();
        for &job in &self.jobs {
            if classes > 1 && instance.common_work(job).is_some_and(|work| Some(work) < most_work) {
                continue;
            } else if meter.stop_reason().is_some() && meter.spent() > grace {
                // Out of time, it looks only at jobs that may be the longest.
                let lane = incumbent.solution[job];
                let alone = instance.lanes[lane as usize].opens + instance.ticks(job, lane);
                if last.is_some_and(|(end, _)| alone <= end) {
                    continue;
                }
            }
            let Some(bound) = job_bound(instance, job, meter) else { continue };
            total += u128::from(bound.ticks);
            last = last.max(Some((bound.end, job)));
            if let Some(class) = bound.only_class {
                tied[class] += u128::from(bound.ticks);
            }
        }
        if let Some((end, job)) = last {
            self.raise_makespan(end, || Evidence::Job(job));
        }
        self.raise_by_multipliers(
            &Multipliers::flat(Ticks::MAX, vec![1; classes]),
            total,
            upper_bound,
        );
        let ends =
            (0..classes).filter(|&class| tied[class] > instance.class_room(class, self.makespan));
        let ends = ends.map(|class| {
            (
                first_time(0, upper_bound, |time| instance.class_room(class, time) >= tied[class]),
                class,
            )
        });
        if let Some((_, fullest)) = ends.max() {
            let prices = (0..classes).map(|class| u64::from(class == fullest)).collect();
            self.raise_by_multipliers(
                &Multipliers::flat(Ticks::MAX, prices),
                tied[fullest],
                upper_bound,
            );
        }
    }

    /// Jobs that are given as work need that much from the machines, at their speeds.
    fn bound_by_work(&mut self, upper_bound: Ticks) {
        let (instance, problem) = (self.instance, self.instance.problem);
        let work: u128 = self
            .jobs
            .iter()
            .filter_map(|&job| self.instance.common_work(job))
            .map(u128::from)
            .sum();
        if work == 0 {
            return;
        }
        let enough = |time| {
            let done = problem.machine_ids().zip(problem.machines()).try_fold(
                0_u128,
                |sum, (id, machine)| {
                    let rooms =
                        problem.lanes_of(id).map(|lane| instance.lane_room(lane as u32, time));
                    let (done, taken) = machine.speed().as_ratio();
                    let scaled = rooms.map(u128::from).sum::<u128>().checked_mul(done.into())?;
                    sum.checked_add(scaled / u128::from(taken))
                },
            );
            done.is_none_or(|done| done >= work)
        };
        self.raise_makespan(first_time(0, upper_bound, enough), || Evidence::TotalWork);
    }

    /// Looks for the first deadline by which the jobs need more time than all machines have.
    fn refute_by_counting(&mut self, meter: &mut Meter) {
        let instance = self.instance;
        let mut jobs = self.jobs.clone();
        instance.sort_by_due(&mut jobs);
        let (mut needed, mut room) = (0_u128, 0_u128);
        let grace = meter.spent() + GRACE_WORK;
        let mut count = 0;
        // On many speeds, work says more than the shortest duration, and is much quicker to
        // recheck.
        let by_work =
            instance.bands.is_some() && instance.grain == 1 && instance.has_speeds_alone();
        for due_together in jobs.chunk_by(|&a, &b| instance.due(a) == instance.due(b)) {
            for &job in due_together {
                if meter.stop_reason().is_some() && meter.spent() > grace {
                    return;
                }
                let work = instance.common_work(job).filter(|_| by_work);
                needed += work
                    .or_else(|| Some(job_bound(instance, job, meter)?.ticks))
                    .map_or(0, u128::from);
            }
            count += due_together.len();
            let due = instance.due(due_together[0]).min(instance.last_end());
            // Room only grows, so it need not be counted again until the jobs have used it up.
            if needed > room && due < Ticks::MAX {
                meter.spend(10 * instance.lanes.len() as u64);
                let rooms = instance.classes.all.iter().enumerate().map(|(at, class)| {
                    let speed = instance.problem.machines()[class.machine.index()].speed();
                    let (work, ticks) = if by_work { speed.as_ratio() } else { (1, 1) };
                    instance
                        .class_room(at, due)
                        .checked_mul(work.into())
                        .map_or(u128::MAX, |scaled| scaled / u128::from(ticks))
                });
                room = rooms.fold(0, u128::saturating_add);
            }
            if needed > room && due < Ticks::MAX {
                let flat =
                    || Multipliers::flat(due, vec![1; instance.class_count()]).by_machine(instance);
                let evidence = if by_work {
                    Evidence::WorkPrices(vec![(due, 1)], 0)
                } else {
                    Evidence::Prices(flat())
                };
                jobs.truncate(count);
                return self.record_overload(self.conflict_of(jobs), Some(evidence));
            }
        }
    }
}

/// `None` if the job fits nowhere.
#[inline]
fn job_bound(instance: &Instance, job: JobId, meter: &mut Meter) -> Option<JobBound> {
    let mut bound = JobBound { ticks: Ticks::MAX, end: Ticks::MAX, only_class: None };
    let (due, mut count) = (instance.due(job), 0);
    if let Some(mut fits) = instance.dense_fits(job, due) {
        meter.spend(vector_work(fits.len()));
        (bound.ticks, bound.end, count) = on_best(
            #[inline(always)]
            || {
                fits.clone().fold((Ticks::MAX, Ticks::MAX, 0_u64), |least, (ticks, end)| {
                    (least.0.min(ticks), least.1.min(end), least.2 + u64::from(end != NEVER))
                })
            },
        );
        bound.only_class = if count == 1 { fits.position(|fit| fit.1 != NEVER) } else { None };
    } else {
        meter.spend(instance.for_each_dominant(job, |class, ticks| {
            let end = instance.classes.all[class].earliest_end(ticks);
            if let Some(end) = end.filter(|&end| end <= due) {
                (bound.ticks, bound.end) = (bound.ticks.min(ticks), bound.end.min(end));
                (bound.only_class, count) = (Some(class), count + 1);
            }
        }));
    }
    bound.only_class.take_if(|_| count > 1 || instance.bands_for(job).is_some());
    (count > 0).then_some(bound)
}
