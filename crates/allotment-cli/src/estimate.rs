//! `allotment estimate`, and the history that other commands plan with.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use allotment::RunHistory;
use allotment::io::{Batch, JobRows, ReadOptions};
use allotment::risk::{self, Backtest, HeldOut, JobProfile};
use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::flags::{self, Report};
use crate::text::Column::{Left, Right};
use crate::text::{counted, fact, level, percent, rest, rounded, table};
use crate::{Ending, files};

/// Without `--for`, the text lists this many kinds.
const LISTED_KINDS: usize = 50;

/// Predict run times from a history of past runs
#[derive(Args)]
#[command(after_help = "Example:\n  allotment estimate history.csv --for jobs.csv")]
pub(crate) struct Estimate {
    /// A table with the columns kind (or job) and duration, and optionally machine, size and run; or a tool's log
    history: PathBuf,
    /// A table of jobs to estimate, with the same columns but no duration [default: each kind]
    #[arg(long = "for", value_name = "JOBS")]
    jobs: Option<PathBuf>,
    /// The chance of the promises that are tried on the history
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = flags::fraction)]
    confidence: f64,
    #[command(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct Answer<'a> {
    runs: usize,
    kinds: usize,
    held_out: Option<HeldOut>,
    backtest: Option<Backtest>,
    estimates: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<&'a str>,
    kind: &'a str,
    machine: Option<&'a str>,
    size: Option<f64>,
    #[serde(flatten)]
    estimate: risk::Estimate,
}

impl Estimate {
    pub(crate) fn run(self) -> Result<Ending> {
        let inputs = [Some(self.history.as_path()), self.jobs.as_deref()];
        files::check_inputs(inputs)?;
        files::check_outputs(&inputs, &[self.report.path()])?;
        let history = read_history(&self.history)?;
        ensure!(!history.is_empty(), "{}: the history has no runs", files::name(&self.history));
        let jobs = self.jobs.as_deref().map(read_jobs).transpose()?;

        let estimator = history.estimator();
        let row = |job, kind, machine, size| {
            let profile = JobProfile::new(kind).with_machine(machine).with_size(size);
            Some(Row { job, kind, machine, size, estimate: estimator.estimate(profile)? })
        };
        let estimates: Vec<Row<'_>> = match &jobs {
            Some(jobs) => (jobs.rows().iter())
                .filter_map(|it| row(it.job.as_deref(), &*it.kind, it.machine.as_deref(), it.size))
                .collect(),
            None => estimator.kinds().filter_map(|kind| row(None, kind, None, None)).collect(),
        };
        files::warn_about(
            &self.history,
            history.guess_warning(estimates.iter().map(|row| row.kind)),
        );

        let (runs, kinds) = (history.len(), estimator.kinds().len());
        let (held_out, backtest) = (estimator.held_out(), estimator.backtest(self.confidence)?);
        let answer = Answer { runs, kinds, held_out, backtest, estimates };
        let listed = if jobs.is_some() { usize::MAX } else { LISTED_KINDS };
        self.report.write(&answer, |out| write_text(out, &answer, listed))?;
        Ok(Ending::Done)
    }
}

/// The batch, timed by the history if there is one. Without one, an empty history is returned.
pub(crate) fn read_batch(
    path: &Path,
    options: &ReadOptions,
    history: Option<&Path>,
) -> Result<(Batch, RunHistory)> {
    let Some(source) = history else {
        return Ok((files::read_batch_with(path, options)?, RunHistory::new()));
    };
    let history = read_history(source)?;
    let batch = files::read(path, |input| history.read_batch(input, options))?;
    files::warn_about(path, batch.warnings());
    files::warn_about(source, history.warnings_for(&batch));
    Ok((batch, history))
}

pub(crate) fn read_history(path: &Path) -> Result<RunHistory> {
    let history = files::read(path, RunHistory::read)?;
    files::warn_about(path, history.warnings());
    Ok(history)
}

fn read_jobs(path: &Path) -> Result<JobRows> {
    let jobs = files::read(path, JobRows::read)?;
    files::warn_about(path, jobs.warnings());
    Ok(jobs)
}

fn write_text(out: &mut dyn Write, answer: &Answer<'_>, listed: usize) -> io::Result<()> {
    let Answer { runs, kinds, held_out, backtest, estimates } = answer;
    fact(out, "history", format_args!("{} of {}", counted(*runs, "run"), counted(*kinds, "kind")))?;
    match held_out {
        Some(HeldOut { runs, median_error, within_p90, .. }) => {
            let runs = counted(*runs, "held-out run");
            fact(
                out,
                "error",
                format_args!("{} at the median, on {runs}", percent(*median_error)),
            )?;
            fact(out, "within p90", format_args!("{} of them", percent(*within_p90)))?;
        }
        None => fact(out, "error", "unknown: no kind has enough runs to hold one out")?,
    }
    match *backtest {
        Some(Backtest { confidence, promises, held, of_whole_runs, .. }) => {
            let (level, subject) = (level(confidence), if of_whole_runs { "run" } else { "job" });
            let found = format!(
                "{held} of {promises} at {level} would have held, each for the next {subject}"
            );
            fact(out, "promises", found)?;
        }
        None => fact(out, "promises", "not tried: that takes four runs")?,
    }
    let rows = estimates.iter().take(listed).map(|row| {
        let risk::Estimate { mean, median, p90, cv, runs, .. } = row.estimate;
        [
            row.job.map_or_else(|| row.kind.to_owned(), |job| format!("{job} ({})", row.kind)),
            row.machine.unwrap_or("any").to_owned(),
            row.size.map_or_else(|| "any".to_owned(), |size| rounded(size, 6)),
            rounded(mean, 3),
            rounded(median, 3),
            rounded(p90, 3),
            format!("{cv:.2}"),
            runs.to_string(),
        ]
    });
    let numbers = ["size", "mean, s", "median, s", "p90, s", "cv", "runs"].map(Right);
    table(out, &[&[Left("job"), Left("machine")], &numbers[..]].concat(), rows)?;
    rest(out, estimates.len(), listed)
}
