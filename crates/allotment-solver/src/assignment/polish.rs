//! Last touches that cost no weight and no makespan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{JobId, Ticks};

use super::construct::repair::Gaps;
use super::model::{Instance, MigrationCost, OUT, Solution};

/// Each pass frees room for the next; few jobs come home after this many.
const HOME_PASSES: usize = 4;
/// The idle lanes of one class that a job tries. More would take time for each job that fits in
/// none.
const IDLE_LANES_TRIED: usize = 128;
const IDLE_CLASSES_TRIED: usize = 32;

/// Gives each idle slot a job from a slot that has several, where it ends by the makespan. Idle
/// machines come first.
pub(crate) fn use_idle_slots(instance: &Instance, solution: &mut Solution, makespan: Ticks) {
    let mut first_slot = vec![0];
    for machine in instance.problem.machines() {
        first_slot.push(first_slot[first_slot.len() - 1] + machine.slot_limit().unwrap_or(0));
    }
    let machine_of = |lane: u32| instance.lanes[lane as usize].machine.index();
    let slot_of = |lane: u32| first_slot[machine_of(lane)] + instance.lanes[lane as usize].slot;
    // Filling a slot can give its machine a second job, which an idle machine may then take.
    let groupings: [&dyn Fn(u32) -> usize; 3] = [&machine_of, &slot_of, &machine_of];
    let machines = first_slot.len() - 1;
    let slots = first_slot[machines];
    for group_of in groupings.into_iter().take(if slots > machines { 3 } else { 1 }) {
        let mut counts = vec![0_u32; slots];
        solution.placed().for_each(|(_, lane)| counts[group_of(lane)] += 1);
        spread(instance, solution, makespan, group_of, &mut counts);
    }
}

fn spread(
    instance: &Instance,
    solution: &mut Solution,
    makespan: Ticks,
    group_of: &dyn Fn(u32) -> usize,
    counts: &mut [u32],
) {
    let idle_lanes = instance.classes.all.iter().map(|class| {
        let idle = |lane: &u32| {
            counts[group_of(*lane)] == 0 && instance.lanes[*lane as usize].opens <= makespan
        };
        class.lanes.iter().copied().filter(idle).rev().collect()
    });
    let mut idle_lanes: Vec<Vec<u32>> = idle_lanes.collect();
    let most_room =
        |lanes: &Vec<u32>| lanes.iter().map(|&at| instance.lane_room(at, makespan)).max();
    let most_rooms: Vec<Option<Ticks>> = idle_lanes.iter().map(most_room).collect();
    let mut with_idle: Vec<usize> =
        (0..idle_lanes.len()).filter(|&class| !idle_lanes[class].is_empty()).collect();
    // With many speeds a job tries only the classes at the end, so those have the most room for
    // work.
    with_idle.sort_by_cached_key(|&class| {
        let (work, ticks) = instance.problem.machines()
            [instance.classes.all[class].machine.index()]
        .speed()
        .as_ratio();
        u128::from(most_rooms[class].unwrap_or(0)) * u128::from(work) / u128::from(ticks)
    });
    let mut classes_with_idle = with_idle.len();
    for job in instance.problem.job_ids() {
        let (from, due) = (solution[job], instance.due(job).min(makespan));
        if classes_with_idle == 0 {
            return;
        } else if from == OUT || counts[group_of(from)] < 2 {
            continue;
        }
        let mut best = None::<(Ticks, u32)>;
        let mut try_class = |class: usize, ticks| {
            if most_rooms[class] < Some(ticks) {
                return;
            }
            let lanes =
                idle_lanes[class].iter().rev().map(|&at| (at, &instance.lanes[at as usize]));
            let place = lanes
                .take(IDLE_LANES_TRIED)
                .take_while(|(_, lane)| lane.opens + ticks <= due)
                .find(|&(at, lane)| counts[group_of(at)] == 0 && lane.fits(ticks, Some(due)));
            best = best.into_iter().chain(place.map(|(at, lane)| (lane.opens + ticks, at))).min();
        };
        if instance.bands_for(job).is_some() {
            for &class in with_idle.iter().rev().take(IDLE_CLASSES_TRIED) {
                let ticks = instance.problem.duration(job, instance.classes.all[class].machine);
                ticks.into_iter().for_each(|ticks| try_class(class, ticks));
            }
        } else {
            instance.for_each_class(job, try_class);
        }
        let Some((_, to)) = best else { continue };
        solution[job] = to;
        counts[group_of(from)] -= 1;
        counts[group_of(to)] += 1;
        let lanes = &mut idle_lanes[instance.class_of(to)];
        drop_taken(lanes, IDLE_LANES_TRIED, |lane| counts[group_of(lane)] > 0);
        classes_with_idle -= usize::from(lanes.is_empty());
        drop_taken(&mut with_idle, IDLE_CLASSES_TRIED, |class| idle_lanes[class].is_empty());
    }
}

/// Clears the last `tried` entries of the list, where jobs look, of those that are no longer idle.
fn drop_taken<T: Copy>(list: &mut Vec<T>, tried: usize, is_taken: impl Fn(T) -> bool) {
    let mut kept = Vec::new();
    while kept.len() < tried
        && let Some(entry) = list.pop()
    {
        kept.extend((!is_taken(entry)).then_some(entry));
    }
    list.extend(kept.into_iter().rev());
}

/// Deals the jobs that take no time anywhere to the lanes with the fewest jobs, of those that open
/// first.
pub(crate) fn deal_instant_jobs(instance: &Instance, solution: &mut Solution) {
    let problem = instance.problem;
    let is_instant = |job| {
        problem.runs_anywhere(job) && problem.fixed_duration(job).or(problem.work(job)) == Some(0)
    };
    let jobs: Vec<JobId> =
        solution.placed().map(|it| it.0).filter(|&job| is_instant(job)).collect();
    if jobs.is_empty() {
        return;
    }
    let mut counts = vec![0_u32; instance.lanes.len()];
    solution
        .placed()
        .filter(|it| !is_instant(it.0))
        .for_each(|(_, lane)| counts[lane as usize] += 1);
    let first = instance.lanes.iter().map(|lane| lane.opens).min();
    let lanes = (0..).zip(instance.lanes).filter(|(_, lane)| Some(lane.opens) == first);
    let mut lanes: BinaryHeap<_> =
        lanes.map(|(at, _)| Reverse((counts[at as usize], at))).collect();
    for job in jobs {
        if let Some(mut emptiest) = lanes.peek_mut() {
            solution[job] = emptiest.0.1;
            emptiest.0.0 += 1;
        }
    }
}

/// Moves jobs back to the machines of the warm start wherever they fit by the makespan.
pub(crate) fn undo_migrations(
    instance: &Instance,
    migration: &MigrationCost,
    solution: &mut Solution,
    makespan: Ticks,
) {
    for _ in 0..HOME_PASSES {
        let away = solution.placed().filter(|&(job, lane)| migration.is_away(instance, job, lane));
        let mut away: Vec<JobId> = away.map(|(job, _)| job).collect();
        instance.sort_by_due(&mut away);
        let (mut gaps, mut returned) = (Gaps::all(instance, solution, makespan), false);
        for job in away {
            let Some(home) = migration.lane(job) else { continue };
            let ticks = instance.ticks(job, home);
            if gaps[home as usize].end_with(ticks, instance.due(job)).is_some() {
                gaps[home as usize].added += ticks;
                (solution[job], returned) = (home, true);
            }
        }
        if !returned {
            return;
        }
    }
}
