//! `allotment risk`, and the promise that `solve --confidence` makes.

mod answer;
mod promise;

use std::path::PathBuf;
use std::time::Duration;

use allotment::Budget;
use allotment::risk::RiskModel;
use anyhow::{Context, Result};
use clap::Args;

use crate::flags::{self, BatchFlags, Report};
use crate::{Ending, estimate, files, plot, terminal};
pub(crate) use promise::{Promise, PromiseFlags, model};

/// Say when a schedule will be done, given uncertain run times
#[derive(Args)]
#[command(after_help = "\
With --history, run times vary as they did in the past. A job with a cv is lognormal instead,
with its duration as the mean. Ctrl-C prints what the samples so far support.

Example:
  allotment risk batch.json plan.json --by 2h --plot risk.svg")]
pub(crate) struct Risk {
    /// The batch, as for solve
    problem: PathBuf,
    /// Its schedule, as JSON
    schedule: PathBuf,
    /// The chance with which the promise must hold
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = flags::fraction)]
    confidence: f64,
    /// Also give the chance of ending by then: a number in the file's unit, or a time such as 90min
    #[arg(long, value_name = "TIME")]
    by: Option<String>,
    /// Stretch all jobs of a machine by one random factor with this cv
    #[arg(long, value_name = "CV", default_value_t = 0.0, value_parser = flags::number(0.0..=RiskModel::MAX_CV))]
    slowdown: f64,
    /// How many times to simulate the schedule [default: 10000, for most batches]
    #[arg(long, value_name = "N", value_parser = flags::count(1..=RiskModel::MAX_SAMPLES))]
    samples: Option<usize>,
    /// The seed of the simulation
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = flags::whole)]
    seed: u64,
    /// Simulate for this long at most, in seconds or as in 500ms
    #[arg(long, value_name = "TIME", value_parser = flags::seconds(0.0..=1e9))]
    time_limit: Option<f64>,
    /// Past runs, which show how run times vary and give jobs without a duration one
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Draw the chance of having ended, over time
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    plot: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    input: BatchFlags,
}

impl Risk {
    pub(crate) fn run(self) -> Result<Ending> {
        let (problem, history) = (Some(self.problem.as_path()), self.history.as_deref());
        let inputs = [problem, Some(&self.schedule), history, self.input.cluster_path()];
        files::check_inputs(inputs)?;
        files::check_outputs(&inputs, &[self.report.path(), self.plot.as_deref()])?;
        let reading = self.input.options(&self.problem)?;
        let (batch, history) = estimate::read_batch(&self.problem, &reading, history)?;
        let by =
            self.by.as_deref().map(|text| batch.parse_instant(text)).transpose().context("--by")?;
        let (schedule, is_retimed) =
            files::read(&self.schedule, |input| history.read_plan(&batch, input))?;
        let retimed =
            "its times are not today's estimates, so only its machines and its order are kept";
        files::warn_about(&self.schedule, is_retimed.then_some(retimed));

        let model = model(&batch, &history, self.confidence, self.slowdown);
        let model = model.with_seed(self.seed).with_samples(self.samples);
        let budget =
            self.time_limit.map(Duration::from_secs_f64).map(Budget::time).unwrap_or_default();
        let risk = terminal::stoppable(|cancel| {
            model.assess_within(batch.problem(), &schedule, &budget.with_cancel(cancel.clone()))
        })?;
        let promise = Promise::new(&batch, &schedule, &risk, by);
        self.report.write(&promise.report, |out| answer::write(out, &promise))?;
        plot::save(self.plot.as_deref(), || {
            let ends = Vec::from_iter(promise.risk.ends().iter().map(|&end| promise.in_unit(end)));
            let planned = promise.in_unit(promise.schedule.makespan() as f64);
            plot::ends(
                &promise.claim(),
                &ends,
                promise.report.unit,
                planned,
                promise.report.promise,
                by,
            )
        })?;
        Ok(Ending::Done)
    }
}
