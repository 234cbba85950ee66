//! How busy a schedule keeps its machines and their resources, as text.

use std::io::{self, Write};

use allotment::analysis::{self, Usage};
use allotment::io::Batch;
use allotment::{MachineId, Outcome, Ticks};

use crate::text::Column::{Left, Right};
use crate::text::{amount, bar, instant, percent, table};

/// Unless all is asked for, machines are listed up to this many...
pub(super) const FEW_MACHINES: usize = 24;
/// ...or else this many of the most and of the least loaded.
const EXTREME_MACHINES: usize = 8;
/// With more rows than this, each resource is summed over its machines.
const FEW_RESOURCES: usize = 12;

#[derive(Clone, Copy, Default)]
struct Load {
    jobs: usize,
    busy: Ticks,
    end: Ticks,
}

pub(super) fn write_loads(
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
    // A machine without a slot limit is as loaded as the resource that it uses most.
    let mut shares =
        Vec::from_iter(problem.machines().iter().zip(&loads).map(|(machine, load)| {
            machine
                .slot_limit()
                .map_or(0.0, |slots| load.busy as f64 / (slots as f64 * makespan as f64))
        }));
    for usage in analysis::usage(problem, analysis::spans(outcome.schedule())) {
        if let Some(id) =
            usage.machine.filter(|id| problem.machines()[id.index()].slot_limit().is_none())
        {
            shares[id.index()] = shares[id.index()].max(usage.share(makespan as f64));
        }
    }
    let instant = instant(batch, outcome.makespan());
    let share = |machine: MachineId| shares[machine.index()];
    let row = |machine: MachineId| {
        let (name, Load { jobs, end, .. }) = (batch.machine_name(machine), loads[machine.index()]);
        let share = share(machine);
        vec![name.to_owned(), jobs.to_string(), instant(end), bar(share), percent(share)]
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

pub(super) fn write_resources(
    out: &mut dyn Write,
    batch: &Batch,
    outcome: &Outcome,
    list: bool,
) -> io::Result<()> {
    let all = analysis::usage(batch.problem(), analysis::spans(outcome.schedule()));
    if all.is_empty() {
        return Ok(());
    }
    let row = |usage: &Usage, owner: String| {
        let (id, share) = (usage.resource, usage.share(outcome.makespan().max(1) as f64));
        let [peak, capacity] = [usage.peak(), usage.capacity].map(|count| amount(batch, id, count));
        [batch.resource_name(id).to_owned(), owner, peak, capacity, bar(share), percent(share)]
    };
    let mut rows = Vec::new();
    for owners in all.chunk_by(|a, b| a.resource == b.resource) {
        if list || all.len() <= FEW_RESOURCES || owners.len() == 1 {
            let name =
                |usage: &Usage| usage.machine.map_or("(shared)", |id| batch.machine_name(id));
            rows.extend(owners.iter().map(|usage| row(usage, name(usage).to_owned())));
        } else {
            rows.extend(
                Usage::sum(owners).map(|sum| row(&sum, format!("({} machines)", owners.len()))),
            );
        }
    }
    let columns =
        [Left("resource"), Left("machine"), Right("peak"), Right("of"), Left("use"), Right("")];
    table(out, &columns, rows.iter())
}
