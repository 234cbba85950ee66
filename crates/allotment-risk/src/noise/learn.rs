//! Gives each job of a batch its level and its kind's errors.

use std::collections::HashMap;

use super::errors::{mean, squares};
use super::history::KindHistory;
use super::runs;
use super::{JobNoise, Noise, Shape};
use crate::estimator::{Prediction, WIDEST_SPREAD};
use crate::{Estimator, JobProfile};

/// A job with a `cv` keeps its duration unless the history's mean is more than this times as long.
const CONTRADICTION: f64 = 1.2;
/// The standard deviation of what a change to a job does to its log time.
const CHANGE_SPREAD: f64 = 0.7;
/// A learned `cv` only steers the search, for which more makes no difference.
const WIDEST_CV: f64 = 10.0;
/// Stated durations explain at most this share of the variance of a kind's errors.
const MOST_EXPLAINED: f64 = 0.9;

/// A job of a batch, for [`RiskModel::from_history`](crate::RiskModel::from_history).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct UncertainJob<'a> {
    profile: Option<JobProfile<'a>>,
    duration: Option<f64>,
    cv: Option<f64>,
}

impl<'a> UncertainJob<'a> {
    /// A job whose durations in the problem are the estimator's means.
    pub fn new(profile: JobProfile<'a>) -> Self {
        Self { profile: Some(profile), duration: None, cv: None }
    }

    /// A job of which the history says nothing. It is exact unless it gets a `cv`.
    pub fn without_history() -> Self {
        Self { profile: None, duration: None, cv: None }
    }

    /// Says that its duration in the problem is no estimate, and what it is on the profile's machine
    /// in the estimator's unit. It must be above 0. If the history expects more of the kind's jobs,
    /// that counts instead.
    pub fn with_duration(self, duration: impl Into<Option<f64>>) -> Self {
        Self { duration: duration.into().filter(|&it| it > 0.0 && it.is_finite()), ..self }
    }

    /// Makes its run time lognormal with this coefficient of variation, and independent of others.
    pub fn with_cv(self, cv: impl Into<Option<f64>>) -> Self {
        Self { cv: cv.into(), ..self }
    }
}

/// What a promise rests on. Each job is counted in one of the first four fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Basis {
    /// Jobs that vary as their kind did in the history.
    pub learned: usize,
    /// Jobs of a kind that never ran, which get a wide guess from the other kinds.
    pub guessed: usize,
    /// Jobs that are taken to be lognormal and independent, by their `cv`.
    pub with_cv: usize,
    /// Jobs that are taken to last exactly their duration.
    pub exact: usize,
    /// Jobs that the history expects to take over 1.2 times their stated duration.
    pub contradicted: usize,
    /// The past runs of the batch that show how much its jobs vary together.
    pub runs: usize,
    /// Learned jobs for which the history cannot show that, so that they are taken to be slow together.
    pub slow_together: usize,
}

/// A job that the estimator knows something of.
struct Member<'a> {
    job: usize,
    prediction: Prediction<'a>,
    duration: Option<f64>,
    cv: Option<f64>,
}

impl Noise {
    /// `present` is the run that the jobs are part of, if some of it has been learned.
    pub(crate) fn learned<'a>(
        estimator: &Estimator,
        jobs: impl IntoIterator<Item = UncertainJob<'a>>,
        present: Option<u64>,
    ) -> Self {
        let (mut noise, mut kinds, mut ids) =
            (Self::default(), Vec::<Vec<_>>::new(), HashMap::new());
        for (job, UncertainJob { profile, duration, cv }) in jobs.into_iter().enumerate() {
            noise.jobs.push(JobNoise::lognormal(1.0, cv.unwrap_or(0.0)));
            // A stated duration is better than a guess.
            let prediction = profile.and_then(|it| estimator.predict(it));
            let Some((profile, mut prediction)) = profile.zip(prediction) else { continue };
            if duration.is_some() && (prediction.estimate.runs == 0 || profile.is_changed) {
                continue;
            }
            prediction.doubt += if profile.is_changed { CHANGE_SPREAD.powi(2) } else { 0.0 };
            let next = kinds.len();
            let id = *ids.entry((profile.kind, prediction.uses_size())).or_insert(next);
            kinds.resize_with(next.max(id + 1), Vec::new);
            kinds[id].push(Member { job, prediction, duration, cv });
        }
        let mut histories = Vec::new();
        for members in kinds {
            histories.extend(noise.add_kind(members, histories.len()));
        }
        runs::separate(&mut noise, histories, present);
        let lognormal = noise.jobs.iter().filter(|job| matches!(job.shape, Shape::Lognormal(_)));
        noise.basis.with_cv = lognormal.clone().filter(|job| job.varies()).count();
        noise.basis.exact = lognormal.count() - noise.basis.with_cv;
        noise
    }

    /// Sets the levels of a kind's jobs. `None` if all of them have a `cv`.
    fn add_kind(&mut self, mut members: Vec<Member<'_>>, kind: usize) -> Option<KindHistory> {
        let stated =
            members.iter().filter_map(|it| Some((it.duration?, it.prediction.estimate.mean)));
        let (stated, expected): (Vec<f64>, Vec<f64>) = stated.unzip();
        // A longer duration than the history's stands: whoever wrote it may know of a larger input.
        let scale = (mean(&expected) / mean(&stated)).max(1.0);
        self.basis.contradicted += if scale > CONTRADICTION { stated.len() } else { 0 };
        for member in members.extract_if(.., |member| member.cv.is_some()) {
            let is_contradicted = member.duration.is_some() && scale > CONTRADICTION;
            self.jobs[member.job].mean = if is_contradicted { scale } else { 1.0 };
        }

        let means = members.iter().map(|it| it.prediction.estimate.mean);
        let longest =
            &members.iter().zip(means.clone()).max_by(|a, b| a.1.total_cmp(&b.1))?.0.prediction;
        let mut errors = longest.errors();
        let values = Vec::from_iter(errors.iter().map(|it| it.error));
        let centre = mean(&values);
        errors.iter_mut().for_each(|it| it.error -= centre);
        // Jobs of one kind that are stated to differ account for a part of how its past jobs did.
        let offsets = Vec::from_iter(stated.iter().zip(&expected).map(|(a, b)| libm::log(a / b)));
        let variance = |values: &[f64]| squares(values) / values.len().max(1) as f64;
        let explained = match stated.len() >= members.len() && variance(&offsets) > 0.0 {
            true => (variance(&offsets) / variance(&values)).min(MOST_EXPLAINED),
            false => 0.0,
        };
        let steadying = (1.0 - explained).sqrt();
        let growth =
            |by: f64| mean(&Vec::from_iter(errors.iter().map(|it| libm::exp(by * it.error))));
        // Steadier errors have a smaller mean, which the level makes up for.
        let centre =
            centre + if explained > 0.0 { libm::log(growth(1.0) / growth(steadying)) } else { 0.0 };

        for Member { job, prediction, duration, .. } in &members {
            let (estimate, scale) =
                (prediction.estimate, if duration.is_some() { scale } else { 1.0 });
            let level = libm::log(scale * estimate.median / estimate.mean) + centre;
            let level = if level.is_finite() { level } else { 0.0 };
            let doubt = prediction.doubt.sqrt().min(WIDEST_SPREAD);
            let shape = Shape::Learned { kind, level, doubt };
            self.jobs[*job] = JobNoise { mean: scale, cv: estimate.cv.min(WIDEST_CV), shape };
        }
        *if errors.is_empty() { &mut self.basis.guessed } else { &mut self.basis.learned } +=
            members.len();
        let (jobs, work) = (members.len(), means.sum::<f64>().max(1e-50));
        Some(KindHistory {
            errors,
            jobs,
            work,
            steadying,
            drift: longest.drift(),
            offset: 0.0,
            rise: None,
        })
    }
}
