//! What a schedule can promise.

use allotment_core::{JobId, Meter, Problem, Schedule};
use allotment_stats::{Confidence, quantile_limit, upper_limit};

use crate::sampler::Sampler;
use crate::{Basis, RiskModel};
use allotment_core::follow::NEVER;

/// The work units that simulating one run of a job is charged.
const WORK_PER_RUN: u64 = 25;
/// When told to stop, sampling still goes on for this many runs of a job if a promise needs them.
const GRACE_RUNS: usize = 2_000_000;

/// A chance that was measured by simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chance {
    hits: u64,
    samples: u64,
    /// Nothing varies, so the one outcome is certain.
    is_exact: bool,
}

impl Chance {
    /// The share of the samples in which it happened.
    pub fn measured(self) -> f64 {
        self.hits as f64 / self.samples as f64
    }

    /// The chance less its sampling error: a lower limit at 95% confidence.
    pub fn at_least(self) -> f64 {
        if self.is_exact {
            return self.measured();
        }
        let misses = upper_limit(self.samples - self.hits, self.samples, Confidence::default());
        1.0 - misses.unwrap_or(1.0)
    }
}

/// What the simulations showed of one job.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JobRisk {
    /// The job.
    pub job: JobId,
    /// The chance that it ends by its deadline, or at all if it has none, and keeps its fixed start. 0 if it is left out.
    pub on_time: Chance,
    /// Whether that chance, less its sampling error, is at least the one asked for.
    pub is_promised: bool,
    /// The share of samples in which it is on the critical path: had it run longer, the batch
    /// would have ended later.
    pub critical: f64,
    /// The share of samples in which it overran more than any other job on that path.
    pub largest_overrun: f64,
}

/// The result of simulating a schedule many times. Times are in ticks, and cover its placed jobs.
///
/// A sample never ends if a job overruns the last window of its machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Risk {
    confidence: f64,
    basis: Basis,
    slowdown: f64,
    is_cut_short: bool,
    /// Sorted, and infinite for samples that never end.
    ends: Vec<f64>,
    promise: Option<f64>,
    jobs: Vec<JobRisk>,
    all_on_time: Chance,
    promised_weight: u64,
}

impl Risk {
    /// The model is checked, and the schedule is valid.
    pub(crate) fn sample(
        model: &RiskModel,
        problem: &Problem,
        schedule: &Schedule,
        samples: usize,
        seed: u64,
        meter: &mut Meter,
    ) -> Self {
        let is_exact = !model.is_uncertain();
        let wanted = if is_exact { 1 } else { samples };
        let least = model.needed_samples().min(GRACE_RUNS / problem.job_count().max(1)).max(1);
        let mut sampler = Sampler::new(model, problem, schedule, seed);
        let tick = sampler.follower.time(1) as f64;
        let due = |job| problem.deadline(job).map_or(NEVER, |due| sampler.follower.time(due));
        let fixed = |job| problem.fixed_start(job).map_or(NEVER, |at| sampler.follower.time(at));
        let dues = Vec::from_iter(
            sampler.steps.iter().map(|it| (it.job, fixed(it.job), due(it.job).min(NEVER - 1))),
        );
        let [mut on_time, mut critical, mut worst] = [(); 3].map(|()| vec![0; problem.job_count()]);
        let (mut ends, mut all_on_time) = (Vec::with_capacity(wanted), 0);
        let work = WORK_PER_RUN * problem.job_count() as u64;
        while ends.len() < wanted && (meter.spend(work) || ends.len() < least) {
            let last = sampler.sample();
            let runs = &sampler.follower.runs;
            let mut timely = 0;
            for &(job, fixed, due) in &dues {
                let is_on_time = runs[job.index()].start <= fixed && runs[job.index()].end <= due;
                on_time[job.index()] += u64::from(is_on_time);
                timely += usize::from(is_on_time);
            }
            all_on_time += u64::from(timely == problem.job_count());
            let path = sampler.critical_path(last).inspect(|(job, _)| critical[job.index()] += 1);
            if let Some((job, 1..)) = path.max_by_key(|&(_, overrun)| overrun) {
                worst[job.index()] += 1;
            }
            ends.push(match last.map_or(0, |job| runs[job.index()].end) {
                NEVER => f64::INFINITY,
                end => end as f64 / tick,
            });
        }
        ends.sort_unstable_by(f64::total_cmp);

        let samples = ends.len();
        let rank = if is_exact { Some(0) } else { promise_rank(samples, model.confidence) };
        let chance = |hits| Chance { hits, samples: samples as u64, is_exact };
        let jobs = Vec::from_iter(problem.job_ids().map(|job| JobRisk {
            job,
            on_time: chance(on_time[job.index()]),
            is_promised: rank.is_some_and(|rank| on_time[job.index()] > rank as u64),
            critical: chance(critical[job.index()]).measured(),
            largest_overrun: chance(worst[job.index()]).measured(),
        }));
        let promised = jobs.iter().filter(|job| job.is_promised);
        Self {
            confidence: model.confidence,
            basis: model.basis(),
            slowdown: model.slowdown,
            is_cut_short: samples < wanted,
            promise: rank.map(|rank| ends[rank]).filter(|end| end.is_finite()),
            promised_weight: promised.map(|job| problem.weight(job.job)).sum(),
            all_on_time: chance(all_on_time),
            ends,
            jobs,
        }
    }

    /// The batch ends by then with the chance asked for. Sampling error counts against it: it is an
    /// upper limit on that quantile, at 95% confidence. `None` if too many samples never end, or if
    /// sampling was [cut short](Self::is_cut_short) too soon.
    pub fn promise(&self) -> Option<f64> {
        self.promise
    }

    /// The chance with which the promise holds.
    pub fn confidence(&self) -> f64 {
        self.confidence
    }

    /// What the run times rest on.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// The [slowdown](RiskModel::with_slowdown) that was assumed.
    pub fn slowdown(&self) -> f64 {
        self.slowdown
    }

    /// Whether a time limit or a cancel flag ended the sampling.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// The mean of the ends, over the samples that end; `None` if none does.
    pub fn mean(&self) -> Option<f64> {
        let ended = &self.ends[..self.ends.partition_point(|end| end.is_finite())];
        (!ended.is_empty()).then(|| ended.iter().sum::<f64>() / ended.len() as f64)
    }

    /// Each sample's end, in rising order; infinite if it never ends. If no run time varies, there
    /// is just one.
    pub fn ends(&self) -> &[f64] {
        &self.ends
    }

    /// The least end that this share of the samples do not pass.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = (share * self.ends.len() as f64).ceil() as usize;
        self.ends[rank.clamp(1, self.ends.len()) - 1]
    }

    /// The chance that the batch ends by this time.
    pub fn chance_by(&self, time: f64) -> Chance {
        let hits = self.ends.partition_point(|&end| end <= time && end.is_finite());
        Chance { hits: hits as u64, ..self.all_on_time }
    }

    /// Every job, in order.
    pub fn jobs(&self) -> &[JobRisk] {
        &self.jobs
    }

    /// The chance that every job runs and is on time.
    pub fn all_on_time(&self) -> Chance {
        self.all_on_time
    }

    /// The weight of the jobs that are [promised](JobRisk::is_promised) to be on time.
    pub fn promised_weight(&self) -> u64 {
        self.promised_weight
    }
}

/// Which of so many sorted samples is an upper limit on this quantile.
pub(crate) fn promise_rank(samples: usize, quantile: f64) -> Option<usize> {
    let ranks = Vec::from_iter((0..samples).map(|rank| rank as f64));
    Some(quantile_limit(&ranks, quantile, Confidence::default()).ok()?? as usize)
}
