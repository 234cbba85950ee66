//! Why a schedule ends when it does.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::{Features, JobMode, Placement, Problem, ResourceId, Schedule, Ticks};

/// The chain of jobs that ends last, in order. Each waits for the one before it: as its predecessor,
/// or else for the slot or the resource that it frees. Independent jobs have none.
///
/// The schedule must be [valid](crate::verify) for the problem.
pub fn critical_path<'a>(problem: &Problem, schedule: &'a Schedule) -> Vec<&'a Placement> {
    if problem.has_only(Features::BASIC) {
        return Vec::new();
    }
    let mut by_end = HashMap::<_, Vec<&Placement>>::new();
    for entry in schedule.placed().iter().filter(|entry| entry.start < entry.end) {
        by_end.entry(entry.end).or_default().push(entry);
    }
    let set_up = schedule.changeovers(problem).into_iter().filter_map(|setup| {
        Some(((setup.job, setup.from + setup.time), schedule.placement(setup.before?)?))
    });
    let set_up_after: HashMap<_, _> = set_up.collect();
    // Of several chains, the one that dependencies alone carry furthest back explains the most.
    let mut reach = vec![0; problem.job_count()];
    for entry in problem.topological_order().filter_map(|job| schedule.placement(job)) {
        let earlier = binding(problem, schedule, entry).map(|before| reach[before.job.index()]);
        reach[entry.job.index()] = earlier.fold(entry.start, Ticks::min);
    }
    let reach = |entry: &&Placement| reach[entry.job.index()];
    let cause = |entry: &&'a Placement| {
        let is_released =
            problem.fixed_start(entry.job).unwrap_or(problem.release(entry.job)) == entry.start;
        let ending = by_end.get(&entry.start).filter(|_| !is_released).into_iter().flatten();
        let rivals = ending.copied().filter(|other| competes(problem, other, entry));
        let before = binding(problem, schedule, entry).min_by_key(reach);
        before
            .or_else(|| set_up_after.get(&(entry.job, entry.start)).copied())
            .or_else(|| rivals.min_by_key(reach))
    };
    let last = schedule.placed().iter().max_by_key(|it| (it.end, Reverse(reach(it)), it.start));
    let mut path = Vec::from_iter(std::iter::successors(last, cause));
    path.reverse();
    path
}

/// The predecessors whose results arrive just as the job starts.
fn binding<'a>(
    problem: &Problem,
    schedule: &'a Schedule,
    entry: &Placement,
) -> impl Iterator<Item = &'a Placement> {
    problem.predecessors(entry.job).iter().filter_map(|link| {
        let before = schedule.placement(link.job)?;
        (before.end + link.wait(before.machine == entry.machine) == entry.start).then_some(before)
    })
}

fn competes(problem: &Problem, a: &Placement, b: &Placement) -> bool {
    let is_beside = a.machine == b.machine;
    let needs = |it: &Placement| problem.mode(it.job, it.mode).map_or(&[][..], JobMode::needs);
    let is_wanted = |&(resource, _): &(ResourceId, u64)| {
        needs(b).iter().any(|need| need.0 == resource)
            && (is_beside || problem.shared_capacity(resource).is_some())
    };
    is_beside && problem.machines()[a.machine.index()].slot_limit().is_some()
        || needs(a).iter().any(is_wanted)
}
