//! How run times vary, and how sure a promise must be.

use allotment_core::{Budget, JobId, Problem, Schedule, Ticks, verify};
use allotment_stats::{Confidence, samples_needed};

use crate::error::{MAX_SAMPLES, check_confidence, require};
use crate::noise::{JobNoise, Noise};
use crate::{Basis, Estimator, Risk, RiskError, UncertainJob};
use allotment_core::follow::FOLLOWED;

/// The default number of samples, which puts a 95% promise at about the 95.4% quantile.
const SAMPLES: usize = 10_000;
/// A higher confidence gets more samples by default, so that this many lie past the promise.
const TAIL_SAMPLES: f64 = 100.0;
/// A large batch gets fewer samples by default, so that jobs times samples stays near this.
const MOST_RUNS: usize = 200_000_000;
const FEWEST_SAMPLES: usize = 500;

/// How the run times of a batch vary, and how sure a promise must be.
///
/// A job's run time is a random factor times its duration in the problem, so a model serves any
/// problem with the same jobs.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct RiskModel {
    pub(crate) noise: Noise,
    pub(crate) slowdown: f64,
    pub(crate) confidence: f64,
    samples: Option<usize>,
    pub(crate) seed: u64,
}

impl RiskModel {
    /// The largest coefficient of variation.
    pub const MAX_CV: f64 = 1000.0;
    /// The most samples.
    pub const MAX_SAMPLES: usize = MAX_SAMPLES;

    /// Takes each job's coefficient of variation (its standard deviation over its mean), in the
    /// order of the jobs. Run times are then lognormal and independent. Promises are at 95%.
    pub fn new(cvs: impl IntoIterator<Item = f64>) -> Self {
        Self::of(Noise::lognormal(cvs))
    }

    /// Lets the jobs, in order, vary as their kinds did in the past: with their slow runs, as much
    /// together as they did then, and with the doubt about their estimates.
    ///
    /// ```
    /// use allotment_core::{Job, Machine, Problem, Schedule};
    /// use allotment_risk::{Estimator, JobProfile, RiskModel, UncertainJob};
    ///
    /// // One night in four the cache is cold.
    /// let (mut estimator, build) = (Estimator::new(), JobProfile::new("build"));
    /// for night in 0..40 {
    ///     estimator.learn(build.with_run(night), if night % 4 == 0 { 300.0 } else { 100.0 })?;
    /// }
    /// let mut batch = Problem::builder([Machine::new()]);
    /// batch.add_job(Job::with_duration(estimator.estimate(build).unwrap().mean.round() as u64));
    /// let problem = batch.build()?;
    ///
    /// let model = RiskModel::from_history(&estimator, [UncertainJob::new(build)]);
    /// let risk = model.assess(&problem, &Schedule::from_lanes(&problem, |_| Some(0)))?;
    /// assert!((295.0..330.0).contains(&risk.promise().unwrap()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_history<'a>(
        estimator: &Estimator,
        jobs: impl IntoIterator<Item = UncertainJob<'a>>,
    ) -> Self {
        Self::of(Noise::learned(estimator, jobs, None))
    }

    /// As [`from_history`](Self::from_history), during the [run](crate::JobProfile::with_run) with
    /// this number. What the estimator has learned of it shows whether it is a slow one.
    pub fn from_history_during<'a>(
        estimator: &Estimator,
        jobs: impl IntoIterator<Item = UncertainJob<'a>>,
        run: u64,
    ) -> Self {
        Self::of(Noise::learned(estimator, jobs, Some(run)))
    }

    fn of(noise: Noise) -> Self {
        Self { noise, slowdown: 0.0, confidence: 0.95, samples: None, seed: 0 }
    }

    /// Lets each machine have a good or a bad day: all its jobs are stretched by one lognormal
    /// factor, whose mean is 1 and whose coefficient of variation is `cv`.
    pub fn with_slowdown(self, cv: f64) -> Self {
        Self { slowdown: cv, ..self }
    }

    /// Sets the chance with which a promise must hold.
    pub fn with_confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Sets how many times a schedule is simulated. The default is 10,000, with more for a
    /// confidence above 99% and fewer for over 20,000 jobs.
    pub fn with_samples(self, samples: impl Into<Option<usize>>) -> Self {
        Self { samples: samples.into(), ..self }
    }

    /// Sets the seed. One seed gives one answer on every computer.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Simulates the schedule, and says what it can promise.
    ///
    /// # Errors
    /// If a setting is out of range, or the schedule is not valid for the problem.
    pub fn assess(&self, problem: &Problem, schedule: &Schedule) -> Result<Risk, RiskError> {
        self.assess_within(problem, schedule, &Budget::default())
    }

    /// As [`assess`](Self::assess), but it stops early at the budget's time limit or cancel flag.
    /// Fewer samples give a later promise, and too few give none. A work limit does not count.
    ///
    /// # Errors
    /// As `assess`.
    pub fn assess_within(
        &self,
        problem: &Problem,
        schedule: &Schedule,
        budget: &Budget,
    ) -> Result<Risk, RiskError> {
        let mut meter = budget.clone().with_work(u64::MAX).start(u64::MAX);
        let samples = self.check(problem, self.usual_samples())?;
        verify(problem, schedule).map_err(RiskError::InvalidSchedule)?;
        Ok(Risk::sample(self, problem, schedule, samples, self.seed, &mut meter))
    }

    /// Whether any run time varies.
    pub fn is_uncertain(&self) -> bool {
        self.slowdown > 0.0 || self.noise.jobs.iter().any(JobNoise::varies)
    }

    /// What its run times rest on.
    pub fn basis(&self) -> Basis {
        self.noise.basis
    }

    /// A factor can only correct a duration above 0.
    pub(crate) fn least_duration(&self, job: JobId) -> Ticks {
        (self.noise.jobs[job.index()].mean > 1.0).into()
    }

    pub(crate) fn usual_samples(&self) -> usize {
        let wanted = SAMPLES.max((TAIL_SAMPLES / (1.0 - self.confidence)).round() as usize);
        wanted.min((MOST_RUNS / self.noise.jobs.len().max(1)).max(FEWEST_SAMPLES))
    }

    /// The fewest samples that support a promise.
    pub(crate) fn needed_samples(&self) -> usize {
        samples_needed(1.0 - self.confidence, Confidence::default()).map_or(1, |n| n as usize)
    }

    /// Validates the settings, and gives the number of samples.
    pub(crate) fn check(
        &self,
        problem: &Problem,
        usual_samples: usize,
    ) -> Result<usize, RiskError> {
        problem.refuse_beyond(FOLLOWED, "risk")?;
        let (cvs, jobs) = (self.noise.jobs.len(), problem.job_count());
        if cvs != jobs {
            return Err(RiskError::WrongJobCount { cvs, jobs });
        }
        let cvs = self.noise.jobs.iter().map(|job| ("cv", job.cv));
        for (name, cv) in cvs.chain([("slowdown", self.slowdown)]) {
            require((0.0..=Self::MAX_CV).contains(&cv), name, cv, "a number from 0 to 1000")?;
        }
        check_confidence(self.confidence)?;
        let needed = self.needed_samples();
        let samples = self.samples.unwrap_or(usual_samples.max(needed).min(Self::MAX_SAMPLES));
        if (needed..=Self::MAX_SAMPLES).contains(&samples) {
            Ok(samples)
        } else {
            Err(RiskError::WrongSampleCount { samples, needed })
        }
    }
}
