//! Checks a schedule against its problem.

use super::constraints::check_constraints;
use super::{Violation, Violations};
use crate::{JobId, Placement, Problem, Schedule};

/// Checks that every job appears once and that every placement keeps every rule.
///
/// # Errors
/// Every broken rule.
pub fn verify(problem: &Problem, schedule: &Schedule) -> Result<(), Violations> {
    let mut found = Vec::new();
    check_each_job_once(problem, schedule, &mut found);
    let known = |entry: &&Placement| entry.job.index() < problem.job_count();
    let mut placed: Vec<&Placement> = schedule.placed().iter().filter(known).collect();
    for entry in &placed {
        check_placement(problem, entry, &mut found);
    }
    check_constraints(problem, schedule, &placed, &mut found);
    placed.sort_unstable_by_key(|entry| (entry.machine, entry.slot, entry.start, entry.end));
    for slot in placed.chunk_by(|a, b| (a.machine, a.slot) == (b.machine, b.slot)) {
        let mut last_to_end = slot[0];
        for &entry in &slot[1..] {
            if entry.start < last_to_end.end {
                let (first, second) = (last_to_end.job, entry.job);
                found.push(Violation::Overlap { first, second, machine: entry.machine });
            }
            if entry.end > last_to_end.end {
                last_to_end = entry;
            }
        }
    }
    Violations::or_ok(found)
}

fn check_each_job_once(problem: &Problem, schedule: &Schedule, found: &mut Vec<Violation>) {
    let mut seen = vec![false; problem.job_count()];
    let placed = schedule.placed().iter().map(|entry| entry.job);
    for job in placed.chain(schedule.unplaced().iter().map(|entry| entry.job)) {
        match seen.get_mut(job.index()) {
            None => found.push(Violation::UnknownJob { job }),
            Some(true) => found.push(Violation::RepeatedJob { job }),
            Some(seen) => *seen = true,
        }
    }
    let missing = seen.iter().enumerate().filter(|(_, seen)| !**seen);
    found.extend(missing.map(|(at, _)| Violation::MissingJob { job: JobId::new(at) }));
}

fn check_placement(problem: &Problem, entry: &Placement, found: &mut Vec<Violation>) {
    let Placement { job, machine, slot, start, end, late, mode } = *entry;
    let Some(host) = problem.machines().get(machine.index()) else {
        return found.push(Violation::UnknownMachine { job, machine });
    };
    let Some(way) = problem.mode(job, mode) else {
        return found.push(Violation::UnknownMode { job, mode });
    };
    match way.duration(machine) {
        None => found.push(Violation::Ineligible { job, machine }),
        Some(needed) if end.checked_sub(start) != Some(needed) => {
            found.push(Violation::WrongDuration { job, start, end, needed });
        }
        Some(_) => {}
    }
    match (problem.deadline(job).filter(|&deadline| end > deadline), late) {
        (Some(deadline), false) => found.push(Violation::MissedDeadline { job, end, deadline }),
        (None, true) => found.push(Violation::NotLate { job }),
        _ => {}
    }
    // Windows are sorted and disjoint, so the last one to open by the start reaches furthest.
    let opened = &host.windows()[..host.windows().partition_point(|window| window.from <= start)];
    if opened.last().is_none_or(|window| window.until.is_some_and(|until| end > until)) {
        found.push(Violation::OutsideWindows { job, machine });
    }
    let busy_until = host.busy_until(slot);
    if host.slot_limit().is_some_and(|slots| slot >= slots) {
        found.push(Violation::UnknownSlot { job, machine, slot });
    } else if start < busy_until {
        found.push(Violation::SlotBusy { job, machine, busy_until });
    }
}
