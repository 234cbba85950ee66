//! `allotment capacity`.

mod batch;
mod log;
mod mix;

use std::path::PathBuf;

use allotment::capacity::CapacityOptions;
use allotment::risk::RiskModel;
use anyhow::{Result, bail};
use clap::{ArgGroup, Args};

use crate::flags::{self, BatchFlags, Report};
use crate::simulate::{PredictorName, policy_names};
use crate::{Ending, files, terminal};

/// Find the fewest or the cheapest machines that finish a batch in time, or the fewest processors
/// that keep a log's waits short
#[derive(Args)]
#[command(group = ArgGroup::new("input").args(["file", "trace"]).required(true))]
#[command(after_help = "\
Examples:
  allotment generate c_hihi --machines 1 | allotment capacity - --finish-by 1e8
  allotment capacity --trace cluster.swf --p95-wait 10min --predictor learned --plot curve.svg")]
pub(crate) struct Capacity {
    /// A batch, as for solve
    #[arg(value_name = "BATCH", requires = "finish_by")]
    file: Option<PathBuf>,
    /// When the batch must be done: in the file's unit, as in 90min, or with --start as in 06:00
    #[arg(long, value_name = "TIME", conflicts_with = "trace")]
    finish_by: Option<String>,
    /// Be done in time with this chance, such as 0.95, given --history or each job's cv
    #[arg(long, value_name = "P", value_parser = flags::fraction, conflicts_with = "trace")]
    confidence: Option<f64>,
    /// With --confidence: stretch all jobs of a machine by one random factor with this cv
    #[arg(long, value_name = "CV", requires = "confidence", value_parser = flags::number(0.0..=RiskModel::MAX_CV))]
    slowdown: Option<f64>,
    /// Past run times, for the jobs that have no duration and for --confidence
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    history: Option<PathBuf>,
    /// A cluster's log to replay, in which a job takes as many processors as the log says
    #[arg(long, value_name = "FILE.swf", requires = "p95_wait", conflicts_with = "BatchFlags")]
    trace: Option<PathBuf>,
    /// How long 95% of the log's jobs may wait at most: seconds, or as in 10min
    #[arg(long, value_name = "TIME", value_parser = flags::seconds(0.0..=1e15), conflicts_with = "file")]
    p95_wait: Option<f64>,
    /// The policy that runs the log [default: auto]
    #[arg(long, value_name = "NAME", value_parser = flags::one_of(policy_names()), conflicts_with = "file")]
    policy: Option<String>,
    /// What the policy knows of a logged job's run time [default: exact]
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "file")]
    predictor: Option<PredictorName>,
    /// Draw how the time falls as the cluster grows, or with prices the cost against the time
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    plot: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    input: BatchFlags,
}

impl Capacity {
    pub(crate) fn run(self) -> Result<Ending> {
        let source = self.file.as_deref().or(self.trace.as_deref());
        let inputs = [source, self.history.as_deref(), self.input.cluster_path()];
        files::check_inputs(inputs)?;
        files::check_outputs(&inputs, &[self.report.path(), self.plot.as_deref()])?;
        let is_found = match (&self.file, &self.finish_by, &self.trace, self.p95_wait) {
            (Some(path), Some(finish_by), ..) => self.size_for_batch(path, finish_by)?,
            (.., Some(path), Some(limit)) => self.size_for_log(path, limit)?,
            _ => bail!("give a batch with --finish-by, or --trace with --p95-wait"),
        };
        Ok(if is_found { Ending::Done } else { Ending::Wanting })
    }

    /// They show progress until they are dropped.
    fn options(&self) -> CapacityOptions {
        let line = terminal::progress("{spinner} trying {msg}");
        let options = CapacityOptions::new().with_neighbours(self.plot.is_some());
        options.with_progress(move |size| line.set_message(size.to_string()))
    }
}
