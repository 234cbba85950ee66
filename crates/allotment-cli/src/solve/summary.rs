//! A schedule as text for people.

use std::io::{self, Write};

use allotment::io::Batch;
use allotment::{Labels, MachineId, Outcome, Placement, Status, StopReason, Ticks};

use crate::text::Column::{Left, Right};
use crate::text::{bar, batch_size, fact, percent, percent_at_most, rest, seconds, table};

/// Unless all is asked for, a batch's jobs are listed up to this many...
const SHORT_BATCH: usize = 30;
/// ...the jobs left out up to this many...
const FEW_LEFT_OUT: usize = 10;
/// ...and its machines up to this many, or else this many of the most and of the least loaded.
const FEW_MACHINES: usize = 64;
const EXTREME_MACHINES: usize = 8;

pub(super) fn write(
    out: &mut dyn Write,
    batch: &Batch,
    outcome: &Outcome,
    list: bool,
) -> io::Result<()> {
    let lists_jobs = list || batch.problem().job_count() <= SHORT_BATCH;
    write_facts(out, batch, outcome)?;
    if !outcome.schedule().placed().is_empty() {
        write_loads(out, batch, outcome, list)?;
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

fn write_facts(out: &mut dyn Write, batch: &Batch, outcome: &Outcome) -> io::Result<()> {
    let (problem, schedule, status) = (batch.problem(), outcome.schedule(), outcome.status());
    let meaning = match status {
        Status::Optimal => "no schedule ends earlier",
        Status::Feasible if problem.has_deadlines() => "every job is on time",
        Status::Feasible => "every job is placed",
        Status::Infeasible => "it is proved that not every job fits",
        _ => "no way to fit every job was found, and no proof that there is none",
    };
    fact(out, "status", format_args!("{status}: {meaning}"))?;
    fact(out, "batch", batch_size(problem, schedule))?;
    fact(out, "makespan", batch.time(outcome.makespan()))?;
    if let Some(bound) = outcome.lower_bound() {
        fact(out, "lower bound", batch.time(bound))?;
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
    let stop = match outcome.stop_reason() {
        StopReason::Finished => String::new(),
        StopReason::Cancelled => ", stopped by Ctrl-C".to_owned(),
        limit => format!(", stopped by the {limit}"),
    };
    fact(out, "time", seconds(outcome.elapsed().as_secs_f64()) + &stop)
}

#[derive(Clone, Copy, Default)]
struct Load {
    jobs: usize,
    busy: Ticks,
    end: Ticks,
}

fn write_loads(
    out: &mut dyn Write,
    batch: &Batch,
    outcome: &Outcome,
    list: bool,
) -> io::Result<()> {
    let (problem, makespan) = (batch.problem(), outcome.makespan().max(1));
    let mut loads = vec![Load::default(); problem.machine_count()];
    for entry in outcome.schedule().placed() {
        let Load { jobs, busy, end } = &mut loads[entry.machine.index()];
        (*jobs, *busy, *end) = (*jobs + 1, *busy + (entry.end - entry.start), entry.end.max(*end));
    }
    let share = |machine: MachineId| {
        let slots = problem.machines()[machine.index()].slots();
        loads[machine.index()].busy as f64 / (slots as f64 * makespan as f64)
    };
    let row = |machine: MachineId| {
        let (name, Load { jobs, end, .. }) = (batch.machine_name(machine), loads[machine.index()]);
        let share = share(machine);
        vec![name.to_owned(), jobs.to_string(), batch.time(end), bar(share), percent(share)]
    };
    let mut machines: Vec<MachineId> = problem.machine_ids().collect();
    let rows: Vec<_> = if list || machines.len() <= FEW_MACHINES {
        machines.into_iter().map(row).collect()
    } else {
        machines.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
        let skipped = machines.drain(EXTREME_MACHINES..machines.len() - EXTREME_MACHINES).len();
        let mut rows: Vec<_> = machines.into_iter().map(row).collect();
        rows.insert(EXTREME_MACHINES, vec![format!("({skipped} more)")]);
        rows
    };
    let columns = [Left("machine"), Right("jobs"), Right("ends"), Left("load"), Right("")];
    table(out, &columns, rows.iter())
}

fn write_placed(out: &mut dyn Write, batch: &Batch, outcome: &Outcome) -> io::Result<()> {
    let problem = batch.problem();
    let mut placed: Vec<&Placement> = outcome.schedule().placed().iter().collect();
    placed.sort_unstable_by_key(|it| (it.machine, it.slot, it.start, it.end, it.job));
    let rows = placed.iter().map(|entry| {
        let mut machine = batch.machine_name(entry.machine).to_owned();
        if problem.machines()[entry.machine.index()].slots() > 1 {
            machine += &format!(" slot {}", entry.slot);
        }
        [
            batch.job_name(entry.job).to_owned(),
            machine,
            batch.time(entry.start),
            batch.time(entry.end),
            problem.deadline(entry.job).map(|due| batch.time(due)).unwrap_or_default(),
            if entry.late { "late" } else { "" }.to_owned(),
        ]
    });
    let deadline = Right(if problem.has_deadlines() { "deadline" } else { "" });
    let columns = [Left("job"), Left("machine"), Right("start"), Right("end"), deadline, Left("")];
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
