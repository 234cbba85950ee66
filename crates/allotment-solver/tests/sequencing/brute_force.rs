//! Tries every order of the jobs, with every machine and slot, and each start tick by tick. It
//! shares nothing with the solver or with the core's decoder.

use allotment_core::{Link, MachineId, ModeId, Objective, Placement, Problem, Ticks};

/// The weight left out, the weightless jobs left out, and the objective's value. Less is better.
pub(crate) type Rank = (u64, usize, u128);

pub(crate) fn rank(problem: &Problem, placed: &[Placement]) -> Rank {
    let out = || problem.job_ids().filter(|&job| placed.iter().all(|entry| entry.job != job));
    let since = |entry: &Placement, time: Ticks| {
        u128::from(problem.weight(entry.job) * entry.end.saturating_sub(time))
    };
    let value = match problem.objective() {
        Objective::Response => {
            placed.iter().map(|entry| since(entry, problem.release(entry.job))).sum()
        }
        Objective::Tardiness => placed
            .iter()
            .map(|entry| since(entry, problem.deadline(entry.job).unwrap_or(Ticks::MAX)))
            .sum(),
        _ => placed.iter().map(|entry| entry.end.into()).max().unwrap_or(0),
    };
    (
        out().map(|job| problem.weight(job)).sum(),
        out().filter(|&job| problem.weight(job) == 0).count(),
        value,
    )
}

pub(crate) fn best(problem: &Problem) -> Rank {
    extend(problem, &mut Vec::new())
}

fn extend(problem: &Problem, placed: &mut Vec<Placement>) -> Rank {
    let mut best = rank(problem, placed);
    for job in problem.job_ids() {
        let is_placed = |job| placed.iter().any(|entry| entry.job == job);
        if is_placed(job) || !problem.predecessors(job).iter().all(|link| is_placed(link.job)) {
            continue;
        }
        let modes = problem.modes(job).enumerate();
        for (mode, (machine, duration)) in
            modes.flat_map(|(at, it)| it.durations().map(move |on| (at, on)))
        {
            let own_row = job.index() + 1;
            let slots = problem.machines()[machine.index()]
                .slot_limit()
                .map_or(own_row..own_row + 1, |slots| 0..slots);
            for slot in slots {
                // Any schedule can be listed by start.
                let first = placed.last().map_or(0, |entry| entry.start);
                let mut entries = (first..first + 40).map(|start| {
                    Placement::new(job, machine, slot, start, start + duration)
                        .in_mode(ModeId::new(mode))
                });
                if let Some(entry) = entries.find(|entry| fits(problem, placed, entry)) {
                    placed.push(entry);
                    best = best.min(extend(problem, placed));
                    placed.pop();
                }
            }
        }
    }
    best
}

fn fits(problem: &Problem, placed: &[Placement], entry: &Placement) -> bool {
    let Placement { job, machine, slot, start, end, .. } = *entry;
    let mode_of = |it: &Placement| problem.mode(it.job, it.mode).unwrap();
    let host = &problem.machines()[machine.index()];
    let is_ready = |link: &Link| {
        placed
            .iter()
            .any(|it| it.job == link.job && start >= it.end + link.wait(it.machine == machine))
    };
    let need_of = |it: &Placement, resource| {
        mode_of(it).needs().iter().filter(|need| need.0 == resource).map(|need| need.1).sum::<u64>()
    };
    let has_room = |&(resource, need)| {
        let (is_shared, capacity) =
            (problem.shared_capacity(resource).is_some(), problem.capacity(machine, resource));
        let competes = |other: MachineId| is_shared || other == machine;
        let used = |tick| -> u64 {
            let running = placed
                .iter()
                .filter(|it| competes(it.machine) && (it.start..it.end).contains(&tick));
            let holds = host
                .holds()
                .iter()
                .chain(problem.shared_holds())
                .filter(|it| it.resource == resource && tick < it.until);
            running.map(|it| need_of(it, resource)).chain(holds.map(|it| it.amount)).sum()
        };
        need <= capacity && (start..end).all(|tick| used(tick) + need <= capacity)
    };
    let is_paid = |&(budget, limit)| {
        let spends = placed.iter().chain([entry]).flat_map(|it| mode_of(it).spends());
        spends.filter(|it| it.0 == budget).map(|it| it.1).sum::<u64>() <= limit
    };
    let is_set_up = match placed.iter().rfind(|it| (it.machine, it.slot) == (machine, slot)) {
        // At one instant of a slot with set-ups, jobs count in the problem's order.
        Some(last) if last.start == end && last.job > job => problem.setups(machine).is_none(),
        Some(last) => start >= last.end + problem.setup(machine, Some(last.job), job),
        None => start >= host.busy_until(slot) + problem.setup(machine, None, job),
    };
    start >= problem.release_on(job, machine).max(host.busy_until(slot))
        && (problem.objective() == Objective::Tardiness
            || problem.deadline(job).is_none_or(|deadline| end <= deadline))
        && host
            .windows()
            .iter()
            .any(|window| window.from <= start && window.until.is_none_or(|until| end <= until))
        && problem.predecessors(job).iter().all(is_ready)
        && problem.fixed_start(job).is_none_or(|fixed| start == fixed)
        && problem.budgets().iter().all(is_paid)
        && is_set_up
        && placed.iter().all(|it| (it.machine, it.slot) != (machine, slot) || it.end <= start)
        && mode_of(entry).needs().iter().all(has_room)
}
