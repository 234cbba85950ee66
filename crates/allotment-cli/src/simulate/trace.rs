//! Reads a cluster's log, and warns of what is not replayed as it was.

use std::fmt;
use std::path::Path;

use allotment::replay::{self, RunTimes};
use allotment::sim::Workload;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::files;
use crate::text::counted;

/// The most slots that a simulated grid can have.
pub(crate) const MAX_PROCESSORS: usize = 1 << 20;

/// What the policies know of a logged job's run time.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(crate) enum PredictorName {
    #[default]
    Exact,
    Requested,
    Learned,
    Estimated,
}

impl fmt::Display for PredictorName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl PredictorName {
    pub(crate) fn run_times(self) -> RunTimes {
        match self {
            Self::Exact => RunTimes::Exact,
            Self::Requested => RunTimes::Requested,
            Self::Learned => RunTimes::Learned,
            Self::Estimated => RunTimes::Estimated,
        }
    }
}

fn warn_of_skipped(path: &Path, count: usize, which: &str) {
    files::warn_about(
        path,
        (count > 0).then(|| format!("skipped {} {which}", counted(count, "job"))),
    );
}

fn read(path: &Path) -> Result<replay::Trace> {
    let trace = files::read(path, |input| {
        let trace = replay::Trace::read(input)?;
        ensure!(trace.job_count() > 0, "no job has a submit time and a run time");
        Ok(trace)
    })?;
    warn_of_skipped(path, trace.skipped().without_times, "with no run time or submit time");
    Ok(trace)
}

/// Every job takes one slot.
pub(super) fn one_slot_each(path: &Path) -> Result<(replay::Trace, Workload)> {
    let trace = read(path)?;
    let parallel = trace.parallel_count();
    let warning = || {
        format!(
            "{parallel} of {} are parallel, but here each takes one slot; to replay the log as the \
             cluster saw it, use --processors",
            counted(trace.job_count(), "job")
        )
    };
    files::warn_about(path, (parallel > 0).then(warning));
    let workload = trace.one_slot_each().with_context(|| files::name(path))?;
    Ok((trace, workload))
}

/// Every job takes its processors, of which there are so many.
pub(crate) fn parallel(
    path: &Path,
    processors: usize,
    run_times: RunTimes,
) -> Result<(replay::Trace, Workload)> {
    let (mut trace, size) = (read(path)?, counted(processors, "processor"));
    trace.fit(processors);
    warn_of_skipped(path, trace.skipped().without_width, "with no number of processors");
    warn_of_skipped(path, trace.skipped().too_wide, &format!("wider than {size}"));
    ensure!(trace.job_count() > 0, "{}: no job fits on {size}", files::name(path));
    let unknown = if run_times == RunTimes::Requested { trace.unrequested_count() } else { 0 };
    let warning =
        || format!("the true run time stands in for the request of {}", counted(unknown, "job"));
    files::warn_about(path, (unknown > 0).then(warning));
    let workload = trace.parallel(run_times).with_context(|| files::name(path))?;
    Ok((trace, workload))
}
