//! The cluster that finishes a batch by a time.

use std::io::{self, Write};
use std::path::Path;

use allotment::capacity::{self, ClusterSize, Point, size_cluster};
use allotment::io::{Batch, Cluster};
use anyhow::{Context, Result};

use super::Capacity;
use crate::text::Column::Right;
use crate::text::{Times, counted, level, table};
use crate::{estimate, files, plot, risk};

impl Capacity {
    /// Returns whether some cluster is enough.
    pub(super) fn size_for_batch(&self, path: &Path, finish_by: &str) -> Result<bool> {
        let one_machine = Cluster::new().with_machine("m", [], [])?;
        let options = self.input.options(path)?.with_default_cluster(one_machine);
        let (batch, history) = estimate::read_batch(path, &options, self.history.as_deref())?;
        let finish_by = batch.parse_instant(finish_by).context("--finish-by")?;
        let slowdown = self.slowdown.unwrap_or(0.0);
        let model = self.confidence.map(|chance| risk::model(&batch, &history, chance, slowdown));
        let found = size_cluster(&batch, finish_by, &self.options().with_risk_model(model))
            .with_context(|| files::name(path))?;

        let certainty = self.confidence.map(|chance| format!("{} certain to be ", level(chance)));
        let time = Times::of(&batch).moment(finish_by);
        let goal = format!("{}done by {time}", certainty.unwrap_or_default());
        match found {
            ClusterSize::Fewest(found) => self.report_count(&batch, &found, &goal),
            ClusterSize::Cheapest(found) => self.report_mix(&batch, &found, &goal),
        }
    }

    fn report_count(&self, batch: &Batch, found: &capacity::Capacity, goal: &str) -> Result<bool> {
        let (answer, proof) = sentences(found, goal);
        self.report.write(found, |out| {
            writeln!(out, "{answer}. {proof}.")?;
            write_curve(out, Times::of(batch), &found.curve)
        })?;
        plot::save(self.plot.as_deref(), || {
            let is_promised = self.confidence.is_some();
            let end = |it: &Point| {
                Some((it.machines, if is_promised { it.promise? } else { it.makespan? }))
            };
            let curve = Vec::from_iter(found.curve.iter().filter_map(end));
            let names = ("machines", if is_promised { "Promise" } else { "Makespan" });
            let marks = (found.finish_by, found.machines);
            plot::capacity((&answer, &proof), names, &curve, marks, batch.seconds_per_unit())
        })?;
        Ok(found.machines.is_some())
    }
}

/// The answer, and what is proved of it.
fn sentences(found: &capacity::Capacity, goal: &str) -> (String, String) {
    let cluster = |count| match found.takes_fastest {
        false => counted(count, "machine"),
        true => format!("the fastest {}", counted(count, "machine")),
    };
    let most = found.curve.last().map_or(0, |point| point.machines);
    let answer = match found.machines {
        Some(count) => format!("With {} the batch is {goal}", cluster(count)),
        None => {
            format!("Even with {} no schedule was found that is {goal}", cluster(most))
        }
    };
    let proof = match (found.machines, found.proved) {
        (Some(1), _) => "That is the least there can be".to_owned(),
        (Some(count), true) => format!("It is proved that {} cannot do it", count - 1),
        (Some(count), false) => {
            format!("No schedule was found for {}, but that is not proved impossible", count - 1)
        }
        (None, true) => "It is proved that there is none".to_owned(),
        (None, false) => "That there is none is not proved".to_owned(),
    };
    (answer, proof)
}

fn write_curve(out: &mut dyn Write, times: Times<'_>, curve: &[Point]) -> io::Result<()> {
    let rows = curve.iter().map(|point| {
        let end = point.makespan.map_or("jobs left out".to_owned(), |end| times.length(end));
        [
            point.machines.to_string(),
            end,
            point.promise.map(|end| times.length(end)).unwrap_or_default(),
        ]
    });
    let promise = if curve.iter().any(|point| point.promise.is_some()) { "promise" } else { "" };
    table(out, &[Right("machines"), Right("makespan found"), Right(promise)], rows)
}
