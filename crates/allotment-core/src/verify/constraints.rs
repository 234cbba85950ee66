//! Checks releases, fixed starts, dependencies, set-ups, resources and budgets.

use std::collections::BTreeMap;

use super::Violation;
use crate::constraints::Constraints;
use crate::{
    Changeover, Feature, JobId, JobMode, MachineId, Placement, Problem, ResourceId, Schedule, Ticks,
};

/// `placed` holds the schedule's entries for the jobs that the problem has.
pub(super) fn check_constraints(
    problem: &Problem,
    schedule: &Schedule,
    placed: &[&Placement],
    found: &mut Vec<Violation>,
) {
    // No `..`, so that a new rule cannot go unchecked. Tags show as missing durations.
    let Constraints {
        releases,
        inputs,
        predecessors,
        fixed_starts,
        budgets,
        needs: _,
        spends: _,
        modes: _,
        families: _,
        setups: _,
        shared: _,
        holds: _,
        requires: _,
        objective: _,
        successors: _,
        order: _,
        has_machine_without_slot_limit: _,
    } = &problem.constraints;
    if !releases.is_empty() || !inputs.all().is_empty() {
        for &&Placement { job, machine, start, .. } in placed {
            let release = problem.release_on(job, machine);
            found.extend((start < release).then_some(Violation::BeforeRelease { job, release }));
        }
    }
    if !predecessors.all().is_empty() {
        placed.iter().for_each(|entry| check_order(problem, schedule, entry, found));
    }
    if !fixed_starts.is_empty() {
        for &&Placement { job, start, .. } in placed {
            let missed = problem.fixed_start(job).filter(|&fixed| fixed != start);
            found.extend(missed.map(|fixed_start| Violation::NotAtFixedStart { job, fixed_start }));
        }
    }
    if problem.has(Feature::Setups) {
        check_setups(problem, schedule, found);
    }
    if problem.has(Feature::Resources) {
        check_resources(problem, placed, found);
    }
    if !budgets.is_empty() {
        check_budgets(problem, placed, found);
    }
}

fn check_setups(problem: &Problem, schedule: &Schedule, found: &mut Vec<Violation>) {
    for Changeover { job, before, from, time } in schedule.changeovers(problem) {
        let ready = from.saturating_add(time);
        if schedule.placement(job).is_some_and(|entry| entry.start < ready) {
            found.push(Violation::NoTimeForSetup { job, before, ready });
        }
    }
}

fn check_budgets(problem: &Problem, placed: &[&Placement], found: &mut Vec<Violation>) {
    let mut totals = BTreeMap::<_, u64>::new();
    let modes = placed.iter().filter_map(|entry| problem.mode(entry.job, entry.mode));
    for &(budget, amount) in modes.flat_map(JobMode::spends) {
        let total = totals.entry(budget).or_default();
        *total = total.saturating_add(amount);
    }
    for (budget, spent) in totals {
        let limit = problem.budget(budget).unwrap_or(0);
        found.extend((spent > limit).then_some(Violation::OverBudget { budget, spent, limit }));
    }
}

fn check_order(
    problem: &Problem,
    schedule: &Schedule,
    entry: &Placement,
    found: &mut Vec<Violation>,
) {
    let job = entry.job;
    for link in problem.predecessors(job) {
        let predecessor = link.job;
        let Some(before) = schedule.placement(predecessor) else {
            found.push(Violation::PredecessorLeftOut { job, predecessor });
            continue;
        };
        let transfer = if before.machine == entry.machine { 0 } else { link.transfer };
        let ready = before.end.saturating_add(transfer.max(link.lag));
        if entry.start < ready {
            found.push(Violation::BeforePredecessor { job, predecessor, ready });
        }
    }
}

/// A change in the use of a resource. At one time, what is given back sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    /// `None` for a shared resource.
    owner: Option<MachineId>,
    resource: ResourceId,
    time: Ticks,
    /// `None` for an end, and for earlier work.
    starts: Option<JobId>,
    amount: i128,
}

fn check_resources(problem: &Problem, placed: &[&Placement], found: &mut Vec<Violation>) {
    let mut changes = Vec::new();
    let mut hold = |owner, resource, amount: u64, starts, from: Ticks, until: Ticks| {
        if from < until {
            let amount = i128::from(amount);
            changes.push(Change { owner, resource, time: from, starts, amount });
            changes.push(Change { owner, resource, time: until, starts: None, amount: -amount });
        }
    };
    let own = problem.machine_ids().map(|id| (Some(id), problem.machines()[id.index()].holds()));
    for (owner, holds) in own.chain([(None, problem.shared_holds())]) {
        holds.iter().for_each(|held| hold(owner, held.resource, held.amount, None, 0, held.until));
    }
    for &&Placement { job, machine, start, end, mode, .. } in placed {
        for &(resource, need) in problem.mode(job, mode).map_or(&[][..], JobMode::needs) {
            if need > problem.capacity(machine, resource) {
                found.push(Violation::NeedsTooMuch { job, machine, resource });
            } else {
                let owner = problem.shared_capacity(resource).is_none().then_some(machine);
                hold(owner, resource, need, Some(job), start, end);
            }
        }
    }
    changes.sort_unstable();
    for changes in changes.chunk_by(|a, b| (a.owner, a.resource) == (b.owner, b.resource)) {
        let Change { owner: machine, resource, .. } = changes[0];
        let capacity = problem.capacity(machine.unwrap_or(MachineId::new(0)), resource);
        let mut used = 0;
        found.extend(changes.iter().find_map(|&Change { time, starts, amount, .. }| {
            used += amount;
            let job = starts.filter(|_| used > capacity.into())?;
            Some(Violation::OverCapacity { job, machine, resource, time })
        }));
    }
}
