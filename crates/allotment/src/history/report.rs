//! What a schedule can promise, in the names and the unit of its batch.

use std::collections::HashMap;

use crate::Schedule;
use crate::io::Batch;
use crate::risk::{Basis, Chance, JobRisk, Risk};

const QUANTILES: [f64; 7] = [0.05, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99];

/// A [`Risk`] as `allotment risk` reports it. Times are in the file's unit.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct RiskReport<'a> {
    /// The placed jobs end by then with the chance `confidence`; `None` if no time is that certain.
    pub promise: Option<f64>,
    /// The chance with which the promise holds.
    pub confidence: f64,
    /// The symbol of the unit: the file's, or else seconds if a history gave the run times.
    pub unit: Option<&'static str>,
    /// What the run times rest on.
    pub basis: Basis,
    /// The mean end of the samples that end.
    pub mean: Option<f64>,
    /// The planned end.
    pub makespan: f64,
    /// The chance of ending by the time that was asked about.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub by: Option<ByTime>,
    /// How often the schedule was simulated.
    pub samples: usize,
    /// The coefficient of variation of each machine's slowdown.
    pub slowdown: f64,
    /// How many jobs the schedule leaves out.
    pub left_out: usize,
    /// The share of the samples in which a job finds no window.
    pub never_ends: f64,
    /// The share of the samples in which every job is on time.
    pub all_on_time: f64,
    /// The weight of the jobs that are each on time with the chance `confidence`.
    pub promised_weight: f64,
    /// The distribution of the end.
    pub quantiles: Vec<EndQuantile>,
    /// The jobs with deadlines, least sure first.
    pub deadlines: Vec<DeadlineRisk<'a>>,
    /// The jobs that decide the end, most to blame first.
    pub critical: Vec<CriticalJob<'a>>,
}

/// The chance of ending by a time.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ByTime {
    /// The time.
    pub by: f64,
    /// The chance.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub odds: Odds,
}

/// A [`Chance`] as numbers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Odds {
    /// The share of the samples.
    pub chance: f64,
    /// That share less its sampling error.
    pub chance_at_least: f64,
}

/// The end that a share of the samples do not pass.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct EndQuantile {
    /// The share.
    pub quantile: f64,
    /// The end; infinite if it never comes.
    pub end: f64,
}

/// How sure a job is to keep its deadline.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DeadlineRisk<'a> {
    /// Its name.
    pub job: &'a str,
    /// Its deadline.
    pub deadline: f64,
    /// The chance that it ends by then.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub odds: Odds,
}

/// A job that is on the critical path in some sample.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct CriticalJob<'a> {
    /// Its name.
    pub job: &'a str,
    /// The share of the samples in which it is.
    pub critical: f64,
    /// The share in which it also overran more than any other job on that path.
    pub largest_overrun: f64,
}

impl From<Chance> for Odds {
    fn from(chance: Chance) -> Self {
        Self { chance: chance.measured(), chance_at_least: chance.at_least() }
    }
}

impl<'a> RiskReport<'a> {
    /// Reports the risk of this schedule, and the chance of ending `by` a time in the file's unit.
    pub fn new(batch: &'a Batch, schedule: &Schedule, risk: &Risk, by: Option<f64>) -> Self {
        let (time, basis) = (batch.time_scale(), risk.basis());
        let ticks_per_unit = 10_f64.powi(time.decimals() as i32);
        let in_unit = |ticks: f64| ticks / ticks_per_unit;
        // Thousands of jobs may share a chance, and its limit takes a search.
        let mut limits = HashMap::new();
        let mut deadlines =
            Vec::from_iter(risk.jobs().iter().filter_map(|&JobRisk { job, on_time, .. }| {
                let deadline = time.to_f64(batch.problem().deadline(job)?);
                let chance = on_time.measured();
                let chance_at_least =
                    *limits.entry(chance.to_bits()).or_insert_with(|| on_time.at_least());
                Some(DeadlineRisk {
                    job: batch.job_name(job),
                    deadline,
                    odds: Odds { chance, chance_at_least },
                })
            }));
        deadlines.sort_by(|a, b| a.odds.chance.total_cmp(&b.odds.chance));
        let on_path = risk.jobs().iter().filter(|job| job.critical > 0.0);
        let mut critical =
            Vec::from_iter(on_path.map(|&JobRisk { job, critical, largest_overrun, .. }| {
                CriticalJob { job: batch.job_name(job), critical, largest_overrun }
            }));
        critical.sort_by(|a, b| {
            b.largest_overrun.total_cmp(&a.largest_overrun).then(b.critical.total_cmp(&a.critical))
        });
        // A time that is a whole number of ticks must not fall a hair short of it.
        let chance_by = |by: f64| risk.chance_by(by * ticks_per_unit * (1.0 + 4.0 * f64::EPSILON));
        let quantile = |quantile| EndQuantile { quantile, end: in_unit(risk.quantile(quantile)) };
        let has_history = basis.learned + basis.guessed + basis.contradicted > 0
            || batch.problem().job_ids().any(|job| batch.is_estimated(job));
        Self {
            promise: risk.promise().map(in_unit),
            confidence: risk.confidence(),
            unit: batch.unit_symbol().or(has_history.then_some("s")),
            basis,
            mean: risk.mean().map(in_unit),
            makespan: time.to_f64(schedule.makespan()),
            by: by.map(|by| ByTime { by, odds: chance_by(by).into() }),
            samples: risk.ends().len(),
            slowdown: risk.slowdown(),
            left_out: schedule.unplaced().len(),
            never_ends: 1.0 - risk.chance_by(f64::INFINITY).measured(),
            all_on_time: risk.all_on_time().measured(),
            promised_weight: batch.weight_scale().to_f64(risk.promised_weight()),
            quantiles: Vec::from(QUANTILES.map(quantile)),
            deadlines,
            critical,
        }
    }
}
