//! A promise in the names and the unit of a batch.

use std::io::{self, Write};

use allotment::io::Batch;
use allotment::risk::{Risk, RiskModel};
use allotment::{RiskReport, RunHistory, Schedule, Solution, Ticks};
use clap::Args;

use crate::delay::rounded_up;
use crate::text::{counted, level, rounded};
use crate::{flags, terminal};

// The flags of `solve` that ask for a promise.
#[derive(Args)]
pub(crate) struct PromiseFlags {
    /// Plan for the earliest end that holds with this chance, such as 0.95, given --history or each job's cv
    #[arg(long, value_name = "P", value_parser = flags::fraction, conflicts_with = "warm_start")]
    confidence: Option<f64>,
    /// With --confidence: stretch all jobs of a machine by one random factor with this cv
    #[arg(long, value_name = "CV", requires = "confidence", value_parser = flags::number(0.0..=RiskModel::MAX_CV))]
    slowdown: Option<f64>,
}

impl PromiseFlags {
    /// `None` unless a promise was asked for.
    pub(crate) fn model(
        &self,
        batch: &Batch,
        history: &RunHistory,
        seed: u64,
    ) -> Option<RiskModel> {
        let model =
            model(batch, history, self.confidence?, self.slowdown.unwrap_or(0.0)).with_seed(seed);
        let objective = batch.problem().objective();
        if objective.is_sum() {
            terminal::warn(format_args!(
                "the plan minimises {objective}, and its promise may not be the earliest; for that, pass --objective makespan"
            ));
        }
        Some(model)
    }
}

pub(crate) fn model(
    batch: &Batch,
    history: &RunHistory,
    confidence: f64,
    slowdown: f64,
) -> RiskModel {
    let model = history.risk_model(batch).with_confidence(confidence).with_slowdown(slowdown);
    if !model.is_uncertain() {
        terminal::warn(
            "no job has a cv or a history, so the promise takes every run time to be exact",
        );
    }
    model
}

pub(crate) struct Promise<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) schedule: &'a Schedule,
    pub(crate) risk: &'a Risk,
    pub(crate) report: RiskReport<'a>,
}

impl<'a> Promise<'a> {
    /// `by` is a time, in the file's unit, whose chance is wanted.
    pub(crate) fn new(
        batch: &'a Batch,
        schedule: &'a Schedule,
        risk: &'a Risk,
        by: Option<f64>,
    ) -> Self {
        Self { batch, schedule, risk, report: RiskReport::new(batch, schedule, risk, by) }
    }

    /// `None` unless a promise was asked for.
    pub(crate) fn of(solution: &'a Solution) -> Option<Self> {
        Some(Self::new(solution.batch(), solution.outcome().schedule(), solution.risk()?, None))
    }

    pub(super) fn ticks_per_unit(&self) -> f64 {
        10_f64.powi(self.batch.time_scale().decimals() as i32)
    }

    pub(crate) fn in_unit(&self, ticks: f64) -> f64 {
        ticks / self.ticks_per_unit()
    }

    /// The symbol of the unit of time, after a space; empty if it is not known.
    pub(super) fn unit(&self) -> String {
        self.report.unit.map(|unit| format!(" {unit}")).unwrap_or_default()
    }

    pub(super) fn show(&self, ticks: f64) -> String {
        match ticks.is_finite() {
            true => rounded(self.in_unit(ticks), 4) + &self.unit(),
            false => "never".to_owned(),
        }
    }

    /// The promise, with what it assumes beyond a history.
    pub(crate) fn sentence(&self) -> String {
        let (claim, basis) = (self.claim(), self.report.basis);
        let jobs = self.batch.problem().job_count();
        let subject = match basis.with_cv + basis.exact == jobs {
            true => "run times".to_owned(),
            false => format!("the run times of {}", counted(basis.with_cv + basis.exact, "job")),
        };
        match (basis.with_cv, basis.exact) {
            _ if self.report.promise.is_none() => format!("{claim}."),
            (0, 0) => format!("{claim}."),
            (0, _) => format!("{claim}. That assumes that {subject} are exact."),
            _ => {
                format!("{claim}, if {subject} are independent and lognormal, with the file's cvs.")
            }
        }
    }

    pub(super) fn claim(&self) -> String {
        let certain = level(self.risk.confidence());
        let Some(ticks) = self.risk.promise() else {
            let cause = match self.risk.is_cut_short() && self.report.never_ends == 0.0 {
                true => "sampling was stopped too soon",
                false => "too often a job overruns the last window of its machine",
            };
            return format!("No end is {certain} certain: {cause}");
        };
        let time = rounded_up(self.in_unit(ticks)) + &self.unit();
        // The clock shows the nearest second, which must not be an earlier one.
        let second = self.ticks_per_unit() / self.batch.seconds_per_unit().unwrap_or(1.0);
        let by_clock = self.batch.clock_time(((ticks / second).ceil() * second).ceil() as Ticks);
        let time = by_clock.unwrap_or(time);
        match self.schedule.unplaced().len() {
            0 => format!("{certain} certain to end by {time}"),
            out => format!(
                "{certain} certain to end by {time}, but with {} left out",
                counted(out, "job")
            ),
        }
    }

    /// Says which deadlines of the jobs that run are not kept with the chance asked for.
    fn deadline_warning(&self) -> Option<String> {
        let (problem, confidence) = (self.batch.problem(), self.risk.confidence());
        let due =
            self.schedule.placed().iter().filter(|entry| problem.deadline(entry.job).is_some());
        let chances = due.map(|entry| &self.risk.jobs()[entry.job.index()]);
        let doubtful = Vec::from_iter(chances.filter(|job| !job.is_promised));
        let worst =
            doubtful.iter().min_by(|a, b| a.on_time.measured().total_cmp(&b.on_time.measured()))?;
        Some(format!(
            "{} cannot be promised at {}; job {:?} is the least sure, at {}%",
            counted(doubtful.len(), "deadline"),
            level(confidence),
            self.batch.job_name(worst.job),
            rounded(100.0 * worst.on_time.measured(), 3),
        ))
    }

    /// Tells what the schedule itself does not show. Only text and JSON have room for the promise.
    pub(crate) fn warn(&self, is_written: bool) {
        self.deadline_warning().into_iter().for_each(terminal::warn);
        if !is_written || self.report.promise.is_none() {
            terminal::tell("promise", self.sentence());
        }
    }

    /// The lines that lead the text of `solve`.
    pub(crate) fn write_lead(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}\nThe times below are those of mean run times.\n", self.sentence())
    }
}
