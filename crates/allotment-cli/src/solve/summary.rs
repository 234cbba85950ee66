//! A schedule as text for people.

use std::io::{self, Write};

use allotment::analysis::critical_path;
use allotment::io::{Batch, terminal_safe};
use allotment::plot::Kinds;
use allotment::{Feature, Labels, Outcome, Placement, Solution, Status, StopReason};

use super::kinds;
use super::loads::{FEW_MACHINES, write_loads, write_resources};
use crate::text::Column::{Left, Right};
use crate::text::{
    Times, batch_size, fact, instant, length, percent_at_most, rest, seconds, table,
};

/// Unless all is asked for, a batch's jobs are listed up to this many...
const SHORT_BATCH: usize = 30;
/// ...and the jobs left out up to this many.
const FEW_LEFT_OUT: usize = 10;

pub(super) fn write(out: &mut dyn Write, solution: &Solution, list: bool) -> io::Result<()> {
    let (batch, outcome) = (solution.batch(), solution.outcome());
    let lists_jobs = list || batch.problem().job_count() <= SHORT_BATCH;
    write_facts(out, solution)?;
    if !outcome.schedule().placed().is_empty() {
        write_path_and_kinds(out, batch, outcome, list)?;
        write_loads(out, batch, outcome, list)?;
        write_resources(out, batch, outcome, list)?;
        if lists_jobs {
            write_placed(out, batch, outcome)?;
        }
    }
    write_left_out(out, batch, outcome, if lists_jobs { usize::MAX } else { FEW_LEFT_OUT })?;
    if !lists_jobs {
        writeln!(out, "\nAdd --list for every job, or --format json or csv.")?;
    }
    Ok(())
}

fn write_facts(out: &mut dyn Write, solution: &Solution) -> io::Result<()> {
    let (batch, outcome) = (solution.batch(), solution.outcome());
    let (problem, schedule, status) = (batch.problem(), outcome.schedule(), outcome.status());
    let is_sum = problem.objective().is_sum();
    let meaning = match status {
        Status::Optimal if is_sum => &format!("no schedule has less {}", problem.objective()),
        Status::Optimal => "no schedule ends earlier",
        Status::Feasible if problem.has_deadlines() && schedule.is_complete() => {
            "every job is on time"
        }
        Status::Feasible => "every job is placed",
        Status::Infeasible => "it is proved that not every job fits",
        _ => "no way to fit every job was found, and no proof that there is none",
    };
    fact(out, "status", format_args!("{status}: {meaning}"))?;
    fact(out, "batch", batch_size(problem, schedule))?;
    if batch.has_machine_columns() {
        let names = problem.machine_ids().map(|id| batch.machine_name(id));
        let names = abridged(names.collect(), FEW_MACHINES).join(", ");
        fact(out, "machines", format_args!("the columns {names}"))?;
    }
    let clock = batch.clock_time(outcome.makespan()).map(|time| format!(", at {time}"));
    fact(out, "makespan", length(batch, outcome.makespan()) + &clock.unwrap_or_default())?;
    if is_sum {
        let value = outcome.objective_value().map(|value| batch.weighted_time(value));
        fact(out, &problem.objective().to_string(), value.unwrap_or_default())?;
        if let Some(bound) = outcome.objective_bound() {
            fact(out, "lower bound", batch.weighted_time(bound))?;
        }
    } else if let Some(bound) = outcome.lower_bound() {
        fact(out, "lower bound", length(batch, bound))?;
    }
    if let Some(gap) = outcome.gap() {
        fact(out, "gap", percent_at_most(gap))?;
    }
    if !schedule.is_complete() {
        let [on_time, all] =
            [schedule.on_time_weight(problem), problem.total_weight()].map(|it| batch.weight(it));
        fact(out, "weight", format_args!("{on_time} of {all} is on time"))?;
        if let Some(bound) = outcome.weight_bound() {
            fact(out, "weight bound", batch.weight(bound))?;
        }
    }
    if let Some(conflict) = outcome.conflict() {
        fact(out, "conflict", conflict.describe(batch))?;
    }
    if let Some(caveat) = solution.rounding_caveat() {
        fact(out, "rounding", caveat)?;
    }
    let stop = match outcome.stop_reason() {
        StopReason::Finished => String::new(),
        StopReason::Cancelled => ", stopped by Ctrl-C".to_owned(),
        limit => format!(", stopped by the {limit}"),
    };
    fact(out, "time", seconds(outcome.elapsed().as_secs_f64()) + &stop)?;
    Ok(())
}

fn write_path_and_kinds(
    out: &mut dyn Write,
    batch: &Batch,
    outcome: &Outcome,
    list: bool,
) -> io::Result<()> {
    let (path, kinds) = (critical_path(batch.problem(), outcome.schedule()), Kinds::of(batch));
    if !path.is_empty() {
        let jobs = Vec::from_iter(path.iter().map(|it| (it.job, batch.job_name(it.job))));
        let line = match list {
            true => Vec::from_iter(jobs.iter().map(|job| job.1)).join(" → "),
            false => kinds::chain(&jobs, kinds.as_ref()),
        };
        writeln!(out, "\ncritical path: {}", terminal_safe(&line))?;
    }
    let Some(kinds) = kinds.filter(|_| batch.problem().job_count() > SHORT_BATCH) else {
        return Ok(());
    };
    let time = |ticks| batch.time_scale().to_f64(ticks);
    let span = |entry: &Placement| (entry.job, time(entry.start), time(entry.end));
    let path = Vec::from_iter(path.into_iter().map(span));
    kinds::write(out, &kinds, Times::of(batch), outcome.schedule().placed().iter().map(span), &path)
}

/// At most this many names, from both ends, with a count of the others between them.
fn abridged(names: Vec<&str>, most: usize) -> Vec<String> {
    let (head, skipped) = (most / 2, names.len().saturating_sub(most));
    if skipped == 0 {
        return names.into_iter().map(str::to_owned).collect();
    }
    let count = format!("({skipped} more)");
    [&names[..head], &[&count], &names[head + skipped..]]
        .concat()
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn write_placed(out: &mut dyn Write, batch: &Batch, outcome: &Outcome) -> io::Result<()> {
    let problem = batch.problem();
    let mut placed: Vec<&Placement> = outcome.schedule().placed().iter().collect();
    // A pipeline is read in the order of time.
    if problem.has_only(allotment::Features::BASIC) {
        placed.sort_unstable_by_key(|it| (it.machine, it.slot, it.start, it.end, it.job));
    } else {
        placed.sort_unstable_by_key(|it| (it.start, it.end, it.job));
    }
    let instant = instant(batch, outcome.makespan());
    let rows = placed.iter().map(|entry| {
        let mut machine = batch.machine_name(entry.machine).to_owned();
        if problem.machines()[entry.machine.index()].slot_limit().is_some_and(|slots| slots > 1) {
            machine += &format!(" slot {}", entry.slot);
        }
        [
            batch.job_name(entry.job).to_owned(),
            machine,
            if problem.has_modes(entry.job) {
                entry.mode.index().to_string()
            } else {
                String::new()
            },
            instant(entry.start),
            instant(entry.end),
            problem.deadline(entry.job).map(instant).unwrap_or_default(),
            if entry.late { "late" } else { "" }.to_owned(),
        ]
    });
    let deadline = Right(if problem.has_deadlines() { "deadline" } else { "" });
    let mode = Right(if problem.has(Feature::Modes) { "mode" } else { "" });
    let columns =
        [Left("job"), Left("machine"), mode, Right("start"), Right("end"), deadline, Left("")];
    table(out, &columns, rows)
}

fn write_left_out(
    out: &mut dyn Write,
    batch: &Batch,
    outcome: &Outcome,
    most: usize,
) -> io::Result<()> {
    let mut left_out: Vec<_> = outcome.schedule().unplaced().iter().collect();
    if left_out.is_empty() {
        return Ok(());
    }
    let weight = |job| batch.problem().weight(job);
    left_out.sort_by_key(|entry| std::cmp::Reverse(weight(entry.job)));
    let rows = left_out.iter().take(most).map(|entry| {
        let name = batch.job_name(entry.job).to_owned();
        [name, batch.weight(weight(entry.job)), entry.reason.describe(batch)]
    });
    table(out, &[Left("left out"), Right("weight"), Left("reason")], rows)?;
    rest(out, left_out.len(), most)
}
