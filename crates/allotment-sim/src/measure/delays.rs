//! The chance of a long wait: estimates from all jobs, and a limit from a few far apart.

use allotment_stats::{
    Confidence, DelayQuery, Summary, Thinning, cantelli_estimate, markov_estimate,
};

use super::tally::observe;
use crate::random::{Purpose, Seed};
use crate::{Delay, Job, Simulation, Time};

/// More would tighten the limit, but lie closer together and so depend more on each other.
const SAMPLES: u64 = 1000;
/// A run that needs more thinning is too short: it passes the test only when it was unusually calm.
const MAX_THINNING: usize = 5;

#[derive(Clone, Copy, Debug, Default)]
struct Waits {
    summary: Summary,
    exceeded: u64,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    position: u64,
    tenant: usize,
    wait: f64,
}

#[derive(Debug)]
pub(super) struct Delays {
    threshold: Time,
    recorded: bool,
    seed: Seed,
    jobs_per_run: u64,
    /// The arrivals of all replications are cut into stretches this long; each gives one sample.
    stretch: u64,
    tenants: Vec<Waits>,
    samples: Vec<Sample>,
}

impl Delays {
    pub(super) fn new(simulation: &Simulation) -> Option<Self> {
        let workload = &simulation.workload;
        let jobs = workload.job_count() * u64::from(simulation.replications);
        Some(Self {
            threshold: Time::new(simulation.delay_threshold?),
            recorded: workload.is_recorded(),
            seed: Seed(simulation.seed),
            jobs_per_run: workload.job_count(),
            stretch: jobs.div_ceil(SAMPLES).max(1),
            tenants: vec![Waits::default(); workload.tenants().len()],
            samples: Vec::new(),
        })
    }

    pub(super) fn record(&mut self, job: &Job, replication: u64, wait: Time) {
        let waits = &mut self.tenants[job.tenant()];
        observe(&mut waits.summary, Some(wait.as_f64()));
        waits.exceeded += u64::from(wait >= self.threshold);
        // A fixed place in each stretch could fall on the same job of every run, such as the first.
        let position = replication * self.jobs_per_run + job.order();
        let drawn = self.seed.branch(Purpose::Sampling, position / self.stretch).0;
        if position % self.stretch == drawn % self.stretch {
            self.samples.push(Sample { position, tenant: job.tenant(), wait: wait.as_f64() });
        }
    }

    /// Of one tenant, or of all.
    pub(super) fn report(
        &self,
        tenant: Option<usize>,
        all_completed: bool,
        confidence: Confidence,
    ) -> Option<Delay> {
        let mut all = Waits::default();
        for waits in tenant.map_or(&self.tenants[..], |at| &self.tenants[at..=at]) {
            all.summary.merge(&waits.summary);
            all.exceeded += waits.exceeded;
        }
        let (mean, threshold) = (all.summary.mean()?, self.threshold.as_f64());
        let limit = if self.recorded {
            Err("a log is one history, not a random sample".to_owned())
        } else if !all_completed {
            Err("some jobs never ended, so their waits are unknown".to_owned())
        } else {
            self.upper_limit(tenant, confidence)
        };
        let cantelli = |variance| cantelli_estimate(mean, variance, threshold).ok();
        Some(Delay {
            threshold,
            measured: all.exceeded as f64 / all.summary.count() as f64,
            markov: markov_estimate(mean, threshold).ok()?,
            cantelli: all.summary.variance().and_then(cantelli),
            upper_limit: limit.as_ref().ok().copied(),
            withheld: limit.err(),
        })
    }

    fn upper_limit(&self, tenant: Option<usize>, confidence: Confidence) -> Result<f64, String> {
        let mut samples = self.samples.clone();
        samples.retain(|sample| tenant.is_none_or(|at| sample.tenant == at));
        samples.sort_unstable_by_key(|sample| sample.position);
        let waits: Vec<f64> = samples.iter().map(|sample| sample.wait).collect();
        let query = DelayQuery::new(self.threshold.as_f64()).confidence(confidence).quantiles([]);
        let too_few = || "too few waits are independent; simulate more jobs".to_owned();
        let report = query.thinning(Thinning::Auto).report(&waits).map_err(|_| too_few())?;
        let is_independent = report.warnings.is_empty() && report.stride.get() <= MAX_THINNING;
        is_independent.then_some(report.upper_limit).ok_or_else(too_few)
    }
}
