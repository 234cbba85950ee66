//! `allotment delay`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use allotment::io::Samples;
use allotment::stats::{
    Confidence, DelayQuery, DelayReport, MAX_MAGNITUDE, QuantileReport, Thinning,
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Map, Value, json};

use crate::flags::{self, Report};
use crate::text::Column::{Left, Right};
use crate::text::{fact, fine_percent, level, percent_at_most, rounded, table};
use crate::{Ending, files, plot};

/// The quantile to promise when neither a quantile nor a threshold is given.
const USUAL_QUANTILE: f64 = 0.99;
/// The delay of a failed request.
const NEVER: &str = "never";
/// The keys of a report that mean nothing without a threshold.
const THRESHOLD_KEYS: [&str; 6] =
    ["threshold", "exceeded", "markov", "cantelli", "upper_limit", "dkw"];

/// Say what delay can be promised, from measured ones
#[derive(Args)]
#[command(after_help = "Example:\n  allotment delay waits.csv --quantile 0.99 --plot tail.svg")]
pub(crate) struct Delay {
    /// One delay a line, a table or an SWF log, in the order of measurement
    samples: PathBuf,
    /// Find the delay that this share of all delays stay within [default without --threshold: 0.99]
    #[arg(long, value_name = "Q", value_parser = flags::fraction)]
    quantile: Option<f64>,
    /// Bound the chance of reaching this delay: a number in the file's unit, or a time such as 250ms
    #[arg(long, value_name = "X")]
    threshold: Option<String>,
    /// The chance that each limit holds
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95, value_parser = flags::fraction)]
    confidence: f64,
    /// The column of delays if the table has several, or the metric of a k6 report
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
        let samples = files::read(&self.samples, |input| {
            let with_flag = |error: String| error.replace("the option `column`", "--column");
            Samples::read(input, column)
                .map_err(|error| anyhow::Error::msg(with_flag(error.to_string())))
        })?;
        files::warn_about(&self.samples, samples.warnings());
        let threshold =
            self.threshold.as_deref().map(|text| self.parse(text, &samples)).transpose()?;
        let quantile = self.quantile.or(threshold.is_none().then_some(USUAL_QUANTILE));
        let mut quantiles = Vec::from_iter([0.5, 0.9, 0.99, 0.999].into_iter().chain(quantile));
        quantiles.sort_by(f64::total_cmp);
        quantiles.dedup();
        let query = threshold
            .map_or(DelayQuery::for_quantile(quantile.unwrap_or(USUAL_QUANTILE)), DelayQuery::new)
            .quantiles(quantiles)
            .confidence(Confidence::new(self.confidence)?)
            .thinning(self.thin.unwrap_or_default());
        let report = query.report(samples.values()).with_context(|| files::name(&self.samples))?;
        files::warn_about(&self.samples, &report.warnings);

        let promise = report.quantiles.iter().find(|at| Some(at.quantile) == quantile);
        let answer = Answer { samples: &samples, report: &report, promise, threshold };
        self.report.write(&answer.json()?, |out| answer.write_text(out))?;
        plot::save(self.plot.as_deref(), || {
            plot::delay(&answer.headline(), &samples, &report, promise, threshold)
        })?;
        Ok(Ending::Done)
    }

    fn parse(&self, text: &str, samples: &Samples) -> Result<f64> {
        let threshold = samples.parse_delay(text).context("--threshold")?;
        ensure!(
            0.0 < threshold && threshold <= MAX_MAGNITUDE,
            "--threshold: expected a delay above 0 and at most {MAX_MAGNITUDE:e}"
        );
        let is_time = text.trim().ends_with(char::is_alphabetic) || text.contains(':');
        if is_time && !samples.has_unit() {
            let doubt = "no unit is named, so the delays count as seconds; a header such as `delay (ms)` names one";
            files::warn_about(&self.samples, [doubt]);
        }
        Ok(threshold)
    }
}

/// A report, and the question that was asked: about a quantile, a threshold or both.
struct Answer<'a> {
    samples: &'a Samples,
    report: &'a DelayReport,
    promise: Option<&'a QuantileReport>,
    threshold: Option<f64>,
}

impl Answer<'_> {
    fn json(&self) -> Result<Map<String, Value>> {
        let mut keys: Map<String, Value> = serde_json::from_value(json!(self.report))?;
        keys.retain(|key, _| self.threshold.is_some() || !THRESHOLD_KEYS.contains(&key.as_str()));
        keys.insert("column".into(), json!(self.samples.column()));
        keys.insert("unit".into(), json!(self.samples.unit()));
        if let Some(at) = self.promise {
            keys.insert("quantile".into(), json!(at.quantile));
            keys.insert("promise".into(), json!(at.upper_limit));
        }
        Ok(keys)
    }

    fn with_unit(&self, number: String) -> String {
        self.samples.unit().map(|unit| format!("{number} {unit}")).unwrap_or(number)
    }

    /// What the samples show, in a sentence that claims no more than that.
    fn headline(&self) -> String {
        let DelayReport { kept, threshold, upper_limit, .. } = *self.report;
        let confidence = level(self.report.confidence.level());
        let claim = match self.promise {
            Some(&QuantileReport { quantile, upper_limit: None, samples_needed, .. }) => {
                let share = level(quantile);
                return format!(
                    "No promise yet: one for {share} of delays takes {samples_needed} independent samples, and there are {kept}."
                );
            }
            Some(&QuantileReport { quantile, upper_limit: Some(f64::INFINITY), .. }) => {
                let (share, DelayReport { failed, count, .. }) = (level(quantile), self.report);
                return format!(
                    "No promise for {share} of delays: {failed} of {count} requests failed."
                );
            }
            Some(&QuantileReport { quantile, upper_limit: Some(limit), .. }) => {
                let limit = self.with_unit(rounded_up(limit));
                format!("at least {} of delays are {limit} or less", level(quantile))
            }
            None => {
                let threshold = self.with_unit(rounded(threshold, 9));
                format!("at most {} of delays reach {threshold}", percent_at_most(upper_limit))
            }
        };
        if self.report.warnings.is_empty() {
            format!("With {confidence} confidence, {claim}.")
        } else {
            format!("No guarantee: {claim}, if they are independent, which is in doubt.")
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let report = self.report;
        let DelayReport { count, kept, exceeded, .. } = *report;
        writeln!(out, "{}\n", self.headline())?;
        if let Some(column) = self.samples.column() {
            fact(out, "column", column)?;
        }
        fact(out, "unit", self.samples.unit().unwrap_or("not named in the file"))?;
        match report.stride.get() {
            1 => fact(out, "samples", count)?,
            stride => fact(
                out,
                "samples",
                format_args!("{count}; the limits use {kept}, one in {stride}"),
            )?,
        }
        if report.failed > 0 {
            let note = "these count as never answered, but not in the mean or the longest";
            fact(out, "failed", format_args!("{}; {note}", report.failed))?;
        }
        fact(out, "mean", self.with_unit(rounded(report.mean, 6)))?;
        fact(out, "longest", self.with_unit(rounded(report.max, 6)))?;
        if let Some(threshold) = self.threshold {
            let threshold = self.with_unit(rounded(threshold, 9));
            fact(out, "exceeded", format_args!("{exceeded} at or above {threshold}"))?;
        }

        let confidence = level(report.confidence.level());
        let (guarantee, limit) = if report.warnings.is_empty() {
            (format!("guarantee at {confidence} confidence"), "at most")
        } else {
            (
                "no guarantee unless the samples are independent".to_owned(),
                "if independent, at most",
            )
        };
        if let Some(at) = self.promise {
            // Markov's and Cantelli's inequalities, solved for the delay.
            let share = (at.quantile * count as f64 / (count - report.failed) as f64).min(1.0);
            let odds = share / (1.0 - share);
            let cantelli = report.std_dev.map(|deviation| report.mean + deviation * odds.sqrt());
            let delays = [
                ("measured", Some(shown(at.value)), ""),
                ("upper limit (order statistic)", at.upper_limit.map(rounded_up), &guarantee),
                ("Cantelli", cantelli.map(shown), "estimate"),
                ("Markov", Some(shown(report.mean / (1.0 - share))), "estimate"),
            ];
            write_bounds(out, (&format!("the {} quantile", level(at.quantile)), "delay"), &delays)?;
        }
        if self.threshold.is_some() {
            let chances = [
                ("measured", Some(fine_percent(exceeded as f64 / count as f64)), ""),
                (
                    "upper limit (Clopper-Pearson)",
                    Some(percent_at_most(report.upper_limit)),
                    &guarantee,
                ),
                ("DKW, for all thresholds at once", Some(percent_at_most(report.dkw)), &guarantee),
                ("Cantelli", report.cantelli.map(fine_percent), "estimate"),
                ("Markov", Some(fine_percent(report.markov)), "estimate"),
            ];
            write_bounds(out, ("reaching the threshold", "chance"), &chances)?;
        }
        let rows = report.quantiles.iter().map(|at| {
            let needs = || format!("(needs {} samples)", at.samples_needed);
            [level(at.quantile), shown(at.value), at.upper_limit.map_or_else(needs, rounded_up)]
        });
        table(out, &[Left("quantile"), Right("measured"), Right(limit)], rows)
    }
}

/// Each bound has a name, a value if there is one, and a standing.
fn write_bounds(
    out: &mut dyn Write,
    (subject, quantity): (&str, &str),
    bounds: &[(&str, Option<String>, &str)],
) -> io::Result<()> {
    let rows = bounds.iter().filter_map(|(name, value, standing)| {
        Some([*name, value.as_ref()?, standing].map(String::from))
    });
    table(out, &[Left(subject), Right(quantity), Left("")], rows)
}

fn shown(delay: f64) -> String {
    if delay.is_finite() { rounded(delay, 6) } else { NEVER.to_owned() }
}

/// A limit to four digits, rounded up so that it still holds.
pub(crate) fn rounded_up(limit: f64) -> String {
    if limit.is_infinite() {
        return NEVER.to_owned();
    }
    let nearest = rounded(limit, 4);
    match nearest.parse::<f64>() {
        Ok(shown) if shown < limit => {
            let step = 10_f64.powf(limit.log10().floor() - 3.0);
            rounded(shown + if limit < 1e15 { step.min(1.0) } else { step }, 4)
        }
        _ => nearest,
    }
}
