//! Finds the plan that can promise most.
//!
//! A scheduler plans on the means, and on durations padded by their spread. Annealing improves the
//! best of those plans on fixed samples. Other samples pick the winner, and fresh ones give its promise.

mod anneal;
mod evaluator;
mod plan;
mod scenarios;

use std::cmp::Reverse;

use allotment_core::{Budget, Meter, Outcome, Problem, Schedule, Scheduler, verify};

use crate::{Risk, RiskError, RiskModel};
use plan::{Decoder, Plan};

/// This gives the search about a second, and more for a large batch.
const DEFAULT_WORK: u64 = 1_500_000_000;
const DEFAULT_WORK_PER_JOB: u64 = 30_000;
/// A small batch has few plans, and gets only this for each pair of jobs.
const WORK_PER_PAIR: u64 = 3_000_000;
/// The shares of the budget for the plan on the means, and for each padded plan.
const MEANS_SHARE: f64 = 0.12;
const PADDED_SHARE: f64 = 0.06;
/// The share of the budget that is left neither for the last comparison nor for the promise.
const SEARCH_SHARE: f64 = 0.65;
/// The standard deviations that are added to each duration.
const PADDINGS: [f64; 2] = [0.7, 1.7];
/// Plans are compared on about this many runs of a job each.
const COMPARED_RUNS: usize = 1_000_000;
/// These keep the samples of the search and of the comparison apart from those of the promise.
const SEARCH_STREAM: u64 = 0x5ea2_c4ed_0000_0001;
const COMPARISON_STREAM: u64 = 0xc03b_a2ed_0000_0002;

impl RiskModel {
    /// The share of a time limit that [`plan`](Self::plan) leaves for drawing the promise's samples.
    pub const SAMPLING_SHARE: f64 = 0.25;

    /// Finds the schedule with the most [promised weight](Risk::promised_weight), and then the
    /// earliest [promise](Risk::promise). A job whose deadline cannot be promised still runs if it
    /// is on time on the means and costs no other job its promise.
    ///
    /// The schedule is laid out on the mean durations, and the outcome's status and bounds are about
    /// those. Get its promise from [`assess`](Self::assess), whose samples the search never sees.
    /// If the problem's objective is not the makespan, the schedule is the scheduler's own.
    ///
    /// # Errors
    /// If a setting is out of range, or the scheduler refuses the problem or breaks its rules.
    pub fn plan(
        &self,
        problem: &Problem,
        scheduler: &dyn Scheduler,
        budget: &Budget,
    ) -> Result<Outcome, RiskError> {
        let samples = self.check(problem, self.usual_samples())?;
        let is_as_stated = !self.is_uncertain() && self.basis().contradicted == 0;
        if is_as_stated || problem.objective().is_sum() {
            return Ok(scheduler.schedule(problem, budget)?);
        }
        let jobs = problem.job_count() as u64;
        let work = DEFAULT_WORK.min(WORK_PER_PAIR.saturating_mul(jobs * jobs))
            + DEFAULT_WORK_PER_JOB * jobs;
        let whole = budget.start(work);
        let clock = whole.part(1.0 - Self::SAMPLING_SHARE).with_work(u64::MAX).start(0);
        self.search(problem, scheduler, whole.part(SEARCH_SHARE).start(0), &clock, samples)
    }

    fn search(
        &self,
        problem: &Problem,
        scheduler: &dyn Scheduler,
        mut meter: Meter,
        clock: &Meter,
        samples: usize,
    ) -> Result<Outcome, RiskError> {
        let on_means = scheduler.schedule(problem, &meter.part(MEANS_SHARE))?;
        verify(problem, on_means.schedule()).map_err(RiskError::InvalidSchedule)?;
        meter.spend(on_means.work());

        let jobs = problem.job_count().max(1);
        let samples = (COMPARED_RUNS / jobs).max(samples / 20).min(samples);
        let judged = |schedule: Schedule, meter: &mut Meter| {
            // The search may have used all the work, and its result must still be compared.
            let mut comparing = clock.clone();
            let seed = self.seed ^ COMPARISON_STREAM;
            let risk = Risk::sample(self, problem, &schedule, samples, seed, &mut comparing);
            meter.spend(comparing.spent());
            // The bits of a number that is not negative are ordered as it is.
            let promise = Reverse(risk.quantile(self.confidence).to_bits());
            let kept = (schedule.on_time_weight(problem), schedule.placed().len());
            ((!risk.is_cut_short(), risk.promised_weight(), kept, promise), schedule)
        };
        if !meter.spend(0) {
            return Ok(with_proofs(Outcome::new(on_means.schedule().clone(), &meter), &on_means));
        }
        let mut best = judged(on_means.schedule().clone(), &mut meter);
        let mut decoder = Decoder::new(problem);
        for padding in PADDINGS {
            let padded = problem.stretched(|job| {
                let noise = self.noise.jobs[job.index()];
                noise.mean * (1.0 + padding * noise.cv.min(2.0))
            });
            // Progress on the padded durations would mislead whoever watches.
            let part = meter.part(PADDED_SHARE).with_progress(|_| {});
            let padded = padded.ok().filter(|_| meter.stop_reason().is_none());
            if let Some(Ok(outcome)) = padded.map(|padded| scheduler.schedule(&padded, &part)) {
                meter.spend(outcome.work());
                let plan = Plan::new(&decoder, outcome.schedule());
                best = better(best, judged(decoder.schedule(&plan), &mut meter));
            }
        }
        let start = Plan::new(&decoder, &best.1);
        if let Some(plan) =
            anneal::improve(self, &mut decoder, start, self.seed ^ SEARCH_STREAM, &mut meter)
        {
            best = better(best, judged(decoder.schedule(&plan), &mut meter));
        }
        Ok(with_proofs(Outcome::new(best.1, &meter), &on_means))
    }
}

fn better<S: Ord>(old: (S, Schedule), new: (S, Schedule)) -> (S, Schedule) {
    if new.0 > old.0 { new } else { old }
}

/// What was proved about the problem holds for any of its schedules.
fn with_proofs(outcome: Outcome, proved: &Outcome) -> Outcome {
    let outcome = outcome.with_lower_bound(proved.lower_bound().unwrap_or(0));
    let outcome = proved.weight_bound().into_iter().fold(outcome, Outcome::with_weight_bound);
    let outcome = proved.conflict().cloned().into_iter().fold(outcome, Outcome::with_conflict);
    proved.certificates().iter().cloned().fold(outcome, Outcome::with_certificate)
}
