//! What a site believes about a job's work before it runs.

use std::collections::HashMap;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Time;
use crate::error::{Checked, check_number};
use crate::like_jobs::LikeJobs;
use crate::random::{Purpose, Seed};
use crate::workload::Submission;

// Empty braces make a scenario's stray keys an error; a unit variant would ignore them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "scenario", derive(serde::Deserialize))]
#[cfg_attr(
    feature = "scenario",
    serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)
)]
#[cfg_attr(feature = "scenario", serde(expecting = "a table such as { kind = \"learned\" }"))]
pub(crate) enum Method {
    Exact {},
    Noisy {
        sigma: f64,
    },
    Requested {},
    Learned {},
    #[cfg(feature = "risk")]
    Estimated {},
}

/// How a site predicts a job's work. Policies see predictions only, never the work itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predictor(pub(crate) Method);

impl Predictor {
    /// The truth, which no real site knows. This is the default.
    pub fn exact() -> Self {
        Self(Method::Exact {})
    }

    /// The truth times `exp(sigma × z)`, with one standard normal `z` for each job and site.
    pub fn noisy(sigma: f64) -> Self {
        Self(Method::Noisy { sigma })
    }

    /// The time that the job's owner asked for; the learned prediction where there is none.
    pub fn requested() -> Self {
        Self(Method::Requested {})
    }

    /// The mean of the tenant's last two jobs that finished at the site. Failing that: the
    /// requested time, the mean of all jobs finished there, or 1.
    ///
    /// A job with a width has more to go by. Its prediction is a running mean of the tenant's latest
    /// jobs, in which those with the same request and width count most, and is at most its request.
    pub fn learned() -> Self {
        Self(Method::Learned {})
    }

    /// The median that [`allotment_risk::Estimator`] learns from the tenant's last 16 jobs at the
    /// site, with the requested time as their size. A tenant's first job is [learned](Self::learned).
    #[cfg(feature = "risk")]
    pub fn estimated() -> Self {
        Self(Method::Estimated {})
    }

    pub(crate) fn check(self) -> Checked {
        match self.0 {
            Method::Noisy { sigma } => check_number("sigma", sigma, 0.0..=3.0),
            _ => Ok(()),
        }
    }
}

/// One site's predictor in one run.
#[derive(Debug)]
pub(crate) struct Predictions {
    method: Method,
    noise: Seed,
    last_two: HashMap<usize, [Time; 2]>,
    like_jobs: LikeJobs,
    #[cfg(feature = "risk")]
    estimators: crate::estimators::Estimators,
    finished_work: Time,
    finished_jobs: u64,
}

impl Predictions {
    pub(crate) fn new(predictor: Predictor, seed: Seed, site: usize) -> Self {
        Self {
            method: predictor.0,
            noise: seed.branch(Purpose::Noise, site as u64),
            last_two: HashMap::new(),
            like_jobs: LikeJobs::default(),
            #[cfg(feature = "risk")]
            estimators: Default::default(),
            finished_work: Time::ZERO,
            finished_jobs: 0,
        }
    }

    /// The job's whole work. `order` is its place among the arrivals.
    #[inline]
    pub(crate) fn work(&self, job: &Submission, order: u64) -> Time {
        match self.method {
            Method::Exact {} => job.work,
            Method::Noisy { sigma } => {
                let error: f64 =
                    self.noise.stream(Purpose::Noise, order as usize).sample(StandardNormal);
                job.work.times(libm::exp(sigma * error))
            }
            Method::Requested {} if job.requested != Time::NEVER => job.requested,
            Method::Requested {} | Method::Learned {} => self.learned(job),
            #[cfg(feature = "risk")]
            Method::Estimated {} => {
                self.estimators.predict(job).unwrap_or_else(|| self.learned(job))
            }
        }
    }

    fn learned(&self, job: &Submission) -> Time {
        if job.width.is_some() {
            return self.like_jobs.predict(job);
        }
        match self.last_two.get(&job.tenant) {
            Some(&[older, newer]) => (older + newer).times(0.5),
            None if job.requested != Time::NEVER => job.requested,
            None if self.finished_jobs == 0 => Time::near(1.0),
            None => self.finished_work.times(1.0 / self.finished_jobs as f64),
        }
    }

    #[inline]
    pub(crate) fn learn(&mut self, job: &Submission) {
        if matches!(self.method, Method::Exact {} | Method::Noisy { .. }) {
            return;
        }
        #[cfg(feature = "risk")]
        if matches!(self.method, Method::Estimated {}) {
            self.estimators.learn(job);
        }
        if job.width.is_some() {
            self.like_jobs.learn(job);
        } else {
            let last_two = self.last_two.entry(job.tenant).or_insert([job.work; 2]);
            *last_two = [last_two[1], job.work];
            self.finished_work += job.work;
            self.finished_jobs += 1;
        }
    }
}
