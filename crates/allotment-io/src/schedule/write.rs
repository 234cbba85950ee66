//! Writes an outcome as JSON or CSV, an entry at a time.

use std::io::{self, BufWriter, Write};

use allotment_core::{Conflict, Outcome, Placement, Ticks};

use super::certificate;
use crate::Batch;
use crate::error::Result;
use crate::json::{OrNull, Text, VERSION, write_entries, write_list};
use crate::text::csv_cell;

/// Writes the outcome as schedule JSON, in the batch's names and units, with jobs in the order of
/// their names.
///
/// # Errors
/// If writing fails.
pub fn write_schedule_json(batch: &Batch, outcome: &Outcome, output: impl Write) -> Result<()> {
    let (mut output, schedule) = (BufWriter::new(output), outcome.schedule());
    write_summary(batch, outcome, &mut output)?;
    if let Some(conflict) = outcome.conflict() {
        write_conflict(batch, conflict, &mut output)?;
    }
    write_entries(&mut output, "placed", schedule.placed(), |output, entry| {
        write_placement(batch, entry, output)
    })?;
    write_entries(&mut output, "unplaced", schedule.unplaced(), |output, entry| {
        let (job, reason) = (Text(batch.job_name(entry.job)), entry.reason.describe(batch));
        write!(output, "{{\"job\": {job}, \"reason\": {}}}", Text(&reason))
    })?;
    if !outcome.certificates().is_empty() {
        let entries = outcome.certificates().iter();
        let entries = entries.filter_map(|certificate| certificate::to_json(batch, certificate));
        write_entries(&mut output, "certificates", entries, |output, json| {
            output.write_all(json.as_bytes())
        })?;
    }
    output.write_all(b"\n}\n")?;
    Ok(output.flush()?)
}

fn write_summary(batch: &Batch, outcome: &Outcome, output: &mut impl Write) -> io::Result<()> {
    let (time, weight) = (batch.time_scale(), batch.weight_scale());
    write!(output, "{{\n  \"version\": {VERSION}")?;
    let mut key = |key, value: &dyn std::fmt::Display| write!(output, ",\n  \"{key}\": {value}");
    key("status", &Text(&outcome.status().to_string()))?;
    key("makespan", &time.show(outcome.makespan()))?;
    key("lower_bound", &OrNull(lower_bound(outcome).map(|bound| time.show(bound))))?;
    key("gap", &OrNull(outcome.gap()))?;
    key("on_time_weight", &weight.show(outcome.schedule().on_time_weight(batch.problem())))?;
    if let Some(bound) = outcome.weight_bound() {
        key("weight_bound", &weight.show(bound))?;
    }
    key("stop_reason", &Text(&outcome.stop_reason().to_string().replace(' ', "_")))?;
    key("solve_seconds", &format_args!("{:.6}", outcome.elapsed().as_secs_f64()))
}

/// A reader may count on a number whenever no job is left out. With late jobs, only 0 is proved.
fn lower_bound(outcome: &Outcome) -> Option<Ticks> {
    outcome.lower_bound().or(outcome.schedule().unplaced().is_empty().then_some(0))
}

fn write_conflict(batch: &Batch, conflict: &Conflict, output: &mut impl Write) -> io::Result<()> {
    let time = batch.time_scale();
    let (from, until) = (time.show(conflict.from), OrNull(conflict.until.map(|t| time.show(t))));
    write!(output, ",\n  \"conflict\": {{\"from\": {from}, \"until\": {until}, \"jobs\": ")?;
    write_list(output, conflict.jobs.iter().map(|&job| Text(batch.job_name(job))))?;
    output.write_all(b"}")
}

fn write_placement(batch: &Batch, entry: &Placement, output: &mut impl Write) -> io::Result<()> {
    write!(
        output,
        "{{\"job\": {}, \"machine\": {}, \"slot\": {}, \"start\": {}, \"end\": {}{}}}",
        Text(batch.job_name(entry.job)),
        Text(batch.machine_name(entry.machine)),
        entry.slot,
        batch.time_scale().show(entry.start),
        batch.time_scale().show(entry.end),
        if entry.late { ", \"late\": true" } else { "" },
    )
}

/// Writes the outcome as a table with the columns `job`, `machine`, `slot`, `start`, `end`,
/// `status` and `reason`: each slot's jobs in the order in which they run, then the jobs left out.
///
/// # Errors
/// If writing fails.
pub fn write_schedule_csv(batch: &Batch, outcome: &Outcome, output: impl Write) -> Result<()> {
    let (mut output, time) = (BufWriter::new(output), batch.time_scale());
    writeln!(output, "job,machine,slot,start,end,status,reason")?;
    let mut placed: Vec<_> = outcome.schedule().placed().iter().collect();
    placed.sort_unstable_by_key(|p| (p.machine, p.slot, p.start, p.end, p.job));
    for entry in placed {
        writeln!(
            output,
            "{},{},{},{},{},{},",
            csv_cell(batch.job_name(entry.job)),
            csv_cell(batch.machine_name(entry.machine)),
            entry.slot,
            time.show(entry.start),
            time.show(entry.end),
            if entry.late { "late" } else { "placed" },
        )?;
    }
    for entry in outcome.schedule().unplaced() {
        let (job, reason) = (csv_cell(batch.job_name(entry.job)), entry.reason.describe(batch));
        writeln!(output, "{job},,,,,unplaced,{}", csv_cell(&reason))?;
    }
    Ok(output.flush()?)
}
