//! Tries every order of the jobs with every mode, machine and slot. Only the verifier says what fits.

use allotment_core::{
    JobId, MachineId, ModeId, Placement, Problem, Schedule, Ticks, Unplaced, verify,
};

/// The weight left out, the weightless jobs left out, and the objective's value. Less is better.
pub(crate) type Rank = (u64, usize, u128);

pub(crate) fn rank(problem: &Problem, schedule: &Schedule) -> Rank {
    let lost = || schedule.unplaced().iter().map(|entry| problem.weight(entry.job));
    let weightless = lost().filter(|&weight| weight == 0).count();
    (lost().sum(), weightless, problem.objective().value(problem, schedule))
}

pub(crate) fn best(problem: &Problem) -> Rank {
    let out: Vec<_> = problem.job_ids().map(|job| Unplaced::new(problem, job)).collect();
    let mut best = (u64::MAX, 0, 0);
    extend(problem, &Schedule::new(Vec::new(), out), 0, &mut best);
    best
}

/// Any schedule can be listed by start, so the next job starts at `now` or later.
fn extend(problem: &Problem, schedule: &Schedule, now: Ticks, best: &mut Rank) {
    let own = rank(problem, schedule);
    *best = own.min(*best);
    if (0, 0, own.2) >= *best {
        return;
    }
    for job in schedule.unplaced().iter().map(|entry| entry.job) {
        if problem.predecessors(job).iter().any(|link| schedule.placement(link.job).is_none()) {
            continue;
        }
        for (mode, way) in problem.modes(job).enumerate() {
            for (machine, duration) in way.options() {
                let limit = problem.machines()[machine.index()].slot_limit();
                for slot in limit.map_or(job.index() + 1..job.index() + 2, |slots| 0..slots) {
                    let first_fit =
                        starts(problem, schedule, (job, machine, slot), now).find_map(|start| {
                            let entry = Placement::new(job, machine, slot, start, start + duration);
                            Some((
                                with(problem, schedule, entry.in_mode(ModeId::new(mode)))?,
                                start,
                            ))
                        });
                    first_fit.inspect(|(longer, start)| extend(problem, longer, *start, best));
                }
            }
        }
    }
}

/// `None` if the entry breaks a rule.
fn with(problem: &Problem, schedule: &Schedule, entry: Placement) -> Option<Schedule> {
    let is_late = problem.deadline(entry.job).is_some_and(|deadline| entry.end > deadline);
    let entry = entry.marked_late(is_late && problem.objective().allows_late_jobs());
    let out = schedule.unplaced().iter().filter(|other| other.job != entry.job);
    let longer = Schedule::new([schedule.placed(), &[entry]].concat(), out.copied().collect());
    verify(problem, &longer).is_ok().then_some(longer)
}

/// Every time from `now` on at which something may stop being in the job's way, in order.
fn starts(
    problem: &Problem,
    schedule: &Schedule,
    (job, machine, slot): (JobId, MachineId, usize),
    now: Ticks,
) -> impl Iterator<Item = Ticks> {
    let host = &problem.machines()[machine.index()];
    let ready = problem.predecessors(job).iter().map(|link| {
        let before = schedule.placement(link.job).unwrap();
        before.end + link.wait(before.machine == machine)
    });
    let first = ready.fold(now, Ticks::max).max(problem.release_on(job, machine));
    let mut times = vec![first, host.busy_until(slot)];
    times.push(host.busy_until(slot) + problem.setup(machine, None, job));
    times.extend(problem.fixed_start(job));
    times.extend(host.windows().iter().map(|window| window.from));
    times.extend(host.holds().iter().chain(problem.shared_holds()).map(|hold| hold.until));
    for entry in schedule.placed() {
        times.extend([entry.end, entry.end + problem.setup(machine, Some(entry.job), job)]);
    }
    times.retain(|&time| time >= first);
    times.sort_unstable();
    times.dedup();
    times.into_iter()
}
