//! Predicts a job's work with an estimator for each tenant.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use allotment_risk::{Estimator, JobProfile};

use crate::Time;
use crate::workload::Submission;

/// How many of a tenant's latest jobs its estimator learns from.
const MEMORY: NonZeroUsize = NonZeroUsize::new(16).unwrap();

#[derive(Debug, Default)]
pub(crate) struct Estimators(HashMap<usize, Estimator>);

impl Estimators {
    pub(crate) fn predict(&self, job: &Submission) -> Option<Time> {
        let estimate = self.0.get(&job.tenant)?.estimate(profile(job))?;
        Some(Time::near(estimate.median).min(job.requested))
    }

    pub(crate) fn learn(&mut self, job: &Submission) {
        let estimator = self.0.entry(job.tenant).or_insert_with(|| Estimator::with_memory(MEMORY));
        // This fails only for a time that is negative or not finite.
        estimator.learn(profile(job), job.work.as_f64()).ok();
    }
}

fn profile(job: &Submission) -> JobProfile<'static> {
    JobProfile::new("").with_size(job.requested.finite().map(Time::as_f64))
}
