//! What the builder refuses in machines, resources, budgets and set-up times.

use crate::constraints::amount_of;
use crate::{JobMode, Machine, MachineId, Problem, ProblemError, Ticks};

pub(super) fn check_machine(
    id: MachineId,
    machine: &Machine,
    lane_count: &mut usize,
) -> Result<(), ProblemError> {
    let (slots, windows) = (machine.rows(), machine.windows());
    if slots == 0 {
        return Err(ProblemError::NoSlots { machine: id });
    }
    if let (0, _) | (_, 0) = machine.speed().as_ratio() {
        return Err(ProblemError::BadSpeed { machine: id });
    }
    let given = machine.busy_times().len();
    if given > slots {
        return Err(ProblemError::TooManyBusyTimes { machine: id, given, slots });
    }
    *lane_count = lane_count.saturating_add(slots.saturating_mul(windows.len().max(1)));
    if *lane_count > Problem::MAX_LANES {
        return Err(ProblemError::TooManyLanes { machine: id });
    }
    let mut previous_end = 0;
    for &window in windows {
        let until = window.until.unwrap_or(Ticks::MAX);
        if until < window.from {
            return Err(ProblemError::BackwardWindow { machine: id, window });
        }
        if window.from < previous_end {
            return Err(ProblemError::OverlappingWindows { machine: id, window });
        }
        previous_end = until;
    }
    let busy = machine.busy_times().iter().copied();
    let held = machine.holds().iter().map(|hold| hold.until);
    if busy
        .chain(held)
        .chain(windows.iter().map(|window| window.from))
        .any(|time| time > Problem::MAX_TIME)
    {
        return Err(ProblemError::OpensTooLate { machine: id });
    }
    Ok(())
}

pub(super) fn check_resources(problem: &Problem) -> Result<(), ProblemError> {
    let mut exists = [false; Problem::MAX_RESOURCES];
    let own =
        problem.machine_ids().map(|id| (Some(id), problem.machines()[id.index()].resources()));
    for (owner, resources) in own.chain([(None, problem.shared_resources())]) {
        for &(resource, capacity) in resources {
            *exists.get_mut(resource.index()).ok_or(ProblemError::TooManyResources)? = true;
            if capacity > Problem::MAX_AMOUNT {
                return Err(ProblemError::CapacityOverflow { resource });
            }
            if let Some(machine) = owner.filter(|_| problem.shared_capacity(resource).is_some()) {
                return Err(ProblemError::SharedAndOwned { resource, machine });
            }
        }
    }
    let own = problem.machines().iter().map(|machine| (machine.holds(), machine.resources()));
    for (holds, resources) in own.chain([(problem.shared_holds(), problem.shared_resources())]) {
        if let Some(hold) = holds.iter().find(|hold| amount_of(resources, hold.resource).is_none())
        {
            return Err(ProblemError::UnknownHeldResource { resource: hold.resource });
        }
    }
    for job in problem.job_ids() {
        let mut needed = problem.modes(job).flat_map(JobMode::needs).map(|need| need.0);
        if let Some(resource) = needed.find(|id| exists.get(id.index()) != Some(&true)) {
            return Err(ProblemError::UnknownResource { job, resource });
        }
    }
    Ok(())
}

pub(super) fn check_budgets(problem: &Problem) -> Result<(), ProblemError> {
    for &(budget, amount) in problem.budgets() {
        if budget.index() >= Problem::MAX_BUDGETS {
            return Err(ProblemError::TooManyBudgets);
        } else if amount > Problem::MAX_AMOUNT {
            return Err(ProblemError::BudgetOverflow { budget });
        }
    }
    for job in problem.job_ids() {
        let mut spent = problem.modes(job).flat_map(JobMode::spends).map(|spend| spend.0);
        if let Some(budget) = spent.find(|&budget| problem.budget(budget).is_none()) {
            return Err(ProblemError::UnknownBudget { job, budget });
        }
    }
    Ok(())
}

/// Returns the longest set-up time.
pub(super) fn check_setups(problem: &Problem) -> Result<Ticks, ProblemError> {
    let own = problem.machines().iter().filter_map(Machine::setups);
    let tables = own.chain([problem.default_setups()]);
    if tables.clone().map(|table| table.entries().len()).sum::<usize>() > Problem::MAX_SETUPS {
        return Err(ProblemError::TooManySetups);
    }
    for (machine, host) in problem.machine_ids().zip(problem.machines()) {
        if host.slot_limit().is_none() && problem.setups(machine).is_some() {
            return Err(ProblemError::SetupsWithoutSlots { machine });
        }
    }
    Ok(tables.map(|table| table.longest()).max().unwrap_or(0))
}
