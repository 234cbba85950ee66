//! `allotment delay`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use allotment::io::Samples;
use allotment::stats::{Confidence, DelayQuery, DelayReport, MAX_MAGNITUDE, Thinning};
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::flags::{self, Report};
use crate::text::Column::{Left, Right};
use crate::text::{fact, fine_percent, level, percent_at_most, rounded, table};
use crate::{Ending, files, plot};

/// Bound the chance that a delay reaches a threshold
#[derive(Args)]
#[command(after_help = "Example:\n  allotment delay waits.csv --threshold 250ms --plot tail.svg")]
pub(crate) struct Delay {
    /// One delay a line, a table or an SWF log, in the order of measurement
    samples: PathBuf,
    /// The delay to promise: a number in the file's unit, or a time such as 250ms
    #[arg(long, value_name = "X")]
    threshold: String,
    /// The chance that each limit holds
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95, value_parser = flags::fraction)]
    confidence: f64,
    /// The column of delays, if the table has several
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Keep one sample in N; auto keeps as many as pass for independent
    #[arg(long, value_name = "N|auto", value_parser = thinning)]
    thin: Option<Thinning>,
    /// Draw the tail of the delays and its bounds
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    plot: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
}

fn thinning(text: &str) -> Result<Thinning, &'static str> {
    if text == "auto" {
        return Ok(Thinning::Auto);
    }
    let stride = text.parse::<NonZeroUsize>();
    stride.map(Thinning::Every).map_err(|_| "expected auto, or a whole number from 1")
}

impl Delay {
    pub(crate) fn run(self) -> Result<Ending> {
        files::check_outputs(&[Some(&self.samples)], &[self.report.path(), self.plot.as_deref()])?;
        let column = self.column.as_deref();
        let samples = files::read(&self.samples, |input| Samples::read(input, column))?;
        files::warn_about(&self.samples, samples.warnings());
        let threshold = samples.parse_delay(&self.threshold).context("--threshold")?;
        ensure!(
            0.0 < threshold && threshold <= MAX_MAGNITUDE,
            "--threshold: expected a delay above 0 and at most {MAX_MAGNITUDE:e}"
        );
        let is_time =
            self.threshold.trim().ends_with(char::is_alphabetic) || self.threshold.contains(':');
        if is_time && !samples.has_unit() {
            let doubt = "no unit is named, so the delays count as seconds; a header such as `delay (ms)` names one";
            files::warn_about(&self.samples, [doubt]);
        }
        let query = DelayQuery::new(threshold)
            .confidence(Confidence::new(self.confidence)?)
            .thinning(self.thin.unwrap_or_default());
        let report = query.report(samples.values()).with_context(|| files::name(&self.samples))?;
        files::warn_about(&self.samples, &report.warnings);
        self.report.write(&report, |out| write_text(out, &report))?;
        plot::save(self.plot.as_deref(), || plot::delay(samples.values(), &report))?;
        Ok(Ending::Done)
    }
}

fn write_text(out: &mut dyn Write, report: &DelayReport) -> io::Result<()> {
    let DelayReport { count, exceeded, threshold, .. } = *report;
    match report.stride.get() {
        1 => fact(out, "samples", count)?,
        stride => fact(out, "samples", format_args!("{count}, thinned to one in {stride}"))?,
    }
    fact(out, "mean", rounded(report.mean, 6))?;
    fact(out, "longest", rounded(report.max, 6))?;
    fact(out, "exceeded", format_args!("{exceeded} at or above {}", rounded(threshold, 9)))?;

    let confidence = level(report.confidence.level());
    let (guarantee, limit) = if report.warnings.is_empty() {
        (format!("guarantee at {confidence} confidence"), "at most")
    } else {
        ("no guarantee unless the samples are independent".to_owned(), "if independent, at most")
    };
    let chances = [
        ("measured", Some(fine_percent(exceeded as f64 / count as f64)), ""),
        ("upper limit (Clopper-Pearson)", Some(percent_at_most(report.upper_limit)), &guarantee),
        ("DKW, for all thresholds at once", Some(percent_at_most(report.dkw)), &guarantee),
        ("Cantelli", report.cantelli.map(fine_percent), "estimate"),
        ("Markov", Some(fine_percent(report.markov)), "estimate"),
    ];
    let rows = chances.iter().filter_map(|(name, chance, standing)| {
        Some([*name, chance.as_ref()?, standing].map(String::from))
    });
    table(out, &[Left("reaching the threshold"), Right("chance"), Left("")], rows)?;

    let rows = report.quantiles.iter().map(|at| {
        let needs = || format!("(needs {} samples)", at.samples_needed);
        let limit = at.upper_limit.map_or_else(needs, |limit| rounded(limit, 6));
        [level(at.quantile), rounded(at.value, 6), limit]
    });
    table(out, &[Left("quantile"), Right("measured"), Right(limit)], rows)
}
