//! Writes an outcome as JSON or CSV, an entry at a time.

use std::io::Write;

use allotment_core::{Feature, Outcome, Placement, Status, Ticks, Unplaced};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::certificate::CertificateEntry;
use super::entries::{ConflictEntry, PlacedEntry, UnplacedEntry};
use crate::Batch;
use crate::error::{Result, csv_error};
use crate::json::{self, List, Raw, VERSION};
use crate::output::text::{csv_cell, csv_writer};
use crate::values::decimal::Decimal;

/// A time by which a batch ends with some chance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PromisedEnd {
    time: f64,
    confidence: f64,
}

impl PromisedEnd {
    /// The time is in the file's unit, and the confidence between 0 and 1.
    pub fn new(time: f64, confidence: f64) -> Self {
        Self { time, confidence }
    }
}

/// Writes the outcome as schedule JSON, in the batch's names and units, with jobs in the order of
/// their names.
///
/// # Errors
/// If writing fails.
pub fn write_schedule_json(
    batch: &Batch,
    outcome: &Outcome,
    promise: Option<PromisedEnd>,
    output: impl Write,
) -> Result<()> {
    json::write(output, &ScheduleFile(batch, outcome, promise))
}

struct ScheduleFile<'a>(&'a Batch, &'a Outcome, Option<PromisedEnd>);

impl Serialize for ScheduleFile<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self(batch, outcome, promise), mut file) = (self, serializer.serialize_map(None)?);
        let objective = batch.problem().objective();
        // A scheduler may know only the makespan.
        let judged = objective.is_sum().then(|| outcome.clone().with_objective_of(batch.problem()));
        let outcome = judged.as_ref().unwrap_or(outcome);
        let (schedule, weight) = (outcome.schedule(), batch.weight_scale());
        let time = |ticks| batch.time_scale().decimal(ticks);
        file.serialize_entry("version", &VERSION)?;
        file.serialize_entry("status", &outcome.status().to_string())?;
        file.serialize_entry("makespan", &time(outcome.makespan()))?;
        file.serialize_entry("lower_bound", &lower_bound(outcome).map(time))?;
        if objective.is_sum() {
            let wide = |value: u128| Raw::of(value, batch.objective_places());
            let bound = outcome.objective_bound().or(schedule.unplaced().is_empty().then_some(0));
            file.serialize_entry("objective", &objective.to_string())?;
            file.serialize_entry("objective_value", &outcome.objective_value().map(wide))?;
            file.serialize_entry("objective_bound", &bound.map(wide))?;
        }
        if let Some(PromisedEnd { time, confidence }) = promise {
            file.serialize_entry("promise", &time)?;
            file.serialize_entry("confidence", &confidence)?;
        }
        match outcome.gap() {
            Some(gap) if gap.fract() == 0.0 => file.serialize_entry("gap", &(gap as u64))?,
            gap => file.serialize_entry("gap", &gap)?,
        }
        let on_time = schedule.on_time_weight(batch.problem());
        file.serialize_entry("on_time_weight", &weight.decimal(on_time))?;
        if let Some(bound) = outcome.weight_bound() {
            file.serialize_entry("weight_bound", &weight.decimal(bound))?;
        }
        if outcome.rests_on_prover() {
            file.serialize_entry("rests_on_prover", &true)?;
        }
        file.serialize_entry("stop_reason", &outcome.stop_reason().to_string().replace(' ', "_"))?;
        file.serialize_entry(
            "solve_seconds",
            &Decimal::new(outcome.elapsed().as_micros() as u64, 6),
        )?;
        if let Some(conflict) = outcome.conflict() {
            let jobs = conflict.jobs.iter().map(|&job| batch.job_name(job)).collect();
            let (from, until) = (Some(time(conflict.from)), conflict.until.map(time));
            file.serialize_entry("conflict", &ConflictEntry { from, until, jobs })?;
        }
        let placed = || schedule.placed().iter().map(|entry| placed_entry(batch, entry));
        file.serialize_entry("placed", &List(placed))?;
        let status = outcome.status();
        let unplaced = || {
            schedule.unplaced().iter().map(|entry| UnplacedEntry {
                job: batch.job_name(entry.job),
                reason: Some(reason(batch, status, entry)),
            })
        };
        file.serialize_entry("unplaced", &List(unplaced))?;
        if let proofs @ [_, ..] = outcome.certificates() {
            let entries = || proofs.iter().filter_map(|proof| CertificateEntry::of(batch, proof));
            file.serialize_entry("certificates", &List(entries))?;
        }
        file.end()
    }
}

fn placed_entry<'a>(batch: &'a Batch, entry: &Placement) -> PlacedEntry<&'a str, Decimal> {
    let (job, machine) = (batch.job_name(entry.job), batch.machine_name(entry.machine));
    let [start, end] = [entry.start, entry.end].map(|time| batch.time_scale().decimal(time));
    let slot = Some(Decimal::new(entry.slot as u64, 0));
    let [start_clock, end_clock] = [entry.start, entry.end].map(|time| batch.clock_time(time));
    let mode =
        batch.problem().has_modes(entry.job).then(|| Decimal::new(entry.mode.index() as u64, 0));
    PlacedEntry { job, machine, slot, mode, start, end, late: entry.late, start_clock, end_clock }
}

fn reason(batch: &Batch, status: Status, entry: &Unplaced) -> String {
    let may_fit = status == Status::Unknown && batch.is_rounded();
    entry.reason.describe(batch)
        + if may_fit { "; the rounding of times may be the cause" } else { "" }
}

/// A reader may count on a number whenever no job is left out. With late jobs, only 0 is proved.
fn lower_bound(outcome: &Outcome) -> Option<Ticks> {
    outcome.lower_bound().or(outcome.schedule().unplaced().is_empty().then_some(0))
}

/// Writes the outcome as a table with the columns `job`, `machine`, `slot`, `start`, `end`,
/// `status` and `reason`: each slot's jobs in the order in which they run, then the jobs left out.
/// A batch that was read with a [`Start`](crate::Start) also gets `start_clock` and `end_clock`, and
/// one with modes gets `mode`.
///
/// # Errors
/// If writing fails.
pub fn write_schedule_csv(batch: &Batch, outcome: &Outcome, output: impl Write) -> Result<()> {
    let mut table = csv_writer().from_writer(output);
    let (has_clock, has_modes) =
        (batch.clock_time(0).is_some(), batch.problem().has(Feature::Modes));
    let mut write = |always: [&str; 7], clock: [&str; 2], mode: &str| {
        let clock = clock.into_iter().filter(|_| has_clock);
        let row = always.into_iter().chain(clock).chain(has_modes.then_some(mode));
        table.write_record(row).map_err(csv_error)
    };
    let header = ["job", "machine", "slot", "start", "end", "status", "reason"];
    write(header, ["start_clock", "end_clock"], "mode")?;
    let mut placed: Vec<_> = outcome.schedule().placed().iter().collect();
    placed.sort_unstable_by_key(|p| (p.machine, p.slot, p.start, p.end, p.job));
    for entry in placed {
        let PlacedEntry { job, machine, slot, mode, start, end, late, start_clock, end_clock } =
            placed_entry(batch, entry);
        let [from, to] = [start_clock, end_clock].map(Option::unwrap_or_default);
        let [a, b, c, d] = &mut Default::default();
        let (slot, status) = (slot.unwrap_or_default(), if late { "late" } else { "placed" });
        let (job, machine) = (csv_cell(job), csv_cell(machine));
        let row = [&job, &machine, slot.spell(a), start.spell(b), end.spell(c), status, ""];
        write(row, [&from, &to], mode.map_or("", |mode| mode.spell(d)))?;
    }
    let status = outcome.status();
    for entry in outcome.schedule().unplaced() {
        let (job, reason) = (csv_cell(batch.job_name(entry.job)), reason(batch, status, entry));
        write([&job, "", "", "", "", "unplaced", &csv_cell(&reason)], ["", ""], "")?;
    }
    Ok(table.flush()?)
}
