//! Random problems with every feature of the model, and their best schedules by brute force.

use std::cmp::Reverse;
use std::ops::Range;

use allotment_core::{Job, Machine, Problem, Schedule, Speed, Ticks, Window};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let cases = cases * std::env::var("MORE_CASES").map_or(1, |times| times.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..<_>::default()
    }
}

/// Which features a problem may use. Each is off in some problems, as solvers take other paths then.
#[derive(Clone, Copy, Debug)]
struct Features {
    slots: bool,
    windows: bool,
    busy: bool,
    speeds: bool,
    deadlines: bool,
    weights: bool,
    /// 0: one duration, 1: work, 2: rows, 3: all of them.
    durations: u8,
    /// Multiplies every duration, so that there is a grain, or sums near the limits.
    scale: Ticks,
}

fn machine(features: Features, span: Ticks) -> impl Strategy<Value = Machine> {
    let windows = option::weighted(0.7, (vec(0..span, 0..5), any::<bool>()));
    (1..3_usize, windows, vec(0..span / 2, 0..3), 1..4_u64, 1..3_u64).prop_map(
        move |(slots, windows, busy, work, ticks)| {
            let slots = if features.slots { slots } else { 1 };
            let mut machine = Machine::new().with_slots(slots);
            if let Some((mut edges, stays)) = windows.filter(|_| features.windows) {
                edges.sort_unstable();
                edges.insert(0, if stays { 0 } else { edges.first().map_or(0, |first| first / 2) });
                let windows = edges.chunks(2).map(|edge| {
                    Window::new(
                        edge[0] * features.scale,
                        edge.get(1).map(|end| end * features.scale + 1 % features.scale),
                    )
                });
                let mut end = 0;
                machine = machine.with_windows(windows.filter(|window| {
                    let follows = window.from >= end;
                    end = window.until.unwrap_or(Ticks::MAX).max(end);
                    follows
                }));
            }
            if features.busy {
                machine = machine
                    .with_busy_until(busy.iter().take(slots).map(|busy| busy * features.scale));
            }
            if features.speeds { machine.with_speed(Speed::ratio(work, ticks)) } else { machine }
        },
    )
}

fn job(features: Features, machines: usize, span: Ticks) -> impl Strategy<Value = Job> {
    let row = vec(option::weighted(0.85, 0..12_u64), machines);
    (0..3_u8, 0..12_u64, row, option::weighted(0.7, 0..span), 0..5_u64).prop_map(
        move |(kind, size, row, deadline, weight)| {
            let scale = features.scale;
            let job = match if features.durations == 3 { kind } else { features.durations } {
                0 => Job::with_duration(size * scale),
                1 => Job::with_work(size * scale),
                _ => Job::with_durations(row.into_iter().map(|time| Some(time? * scale))),
            };
            job.with_deadline(
                deadline.filter(|_| features.deadlines).map(|deadline| deadline * scale),
            )
            .with_weight(if features.weights {
                weight * scale.min(1 << 40)
            } else {
                1
            })
        },
    )
}

pub(crate) fn problems(
    jobs: Range<usize>,
    machines: Range<usize>,
) -> impl Strategy<Value = Problem> {
    let scales = prop::sample::select(vec![1, 1, 1, 6, 1 << 48]);
    let features = (any::<[bool; 6]>(), 0..4_u8, scales).prop_map(|(on, durations, scale)| {
        let [slots, windows, busy, speeds, deadlines, weights] = on;
        Features { slots, windows, busy, speeds, deadlines, weights, durations, scale }
    });
    (features, jobs, machines).prop_flat_map(|(features, jobs, machines)| {
        let span = 14 + (6 * jobs / machines.max(1)) as Ticks;
        (vec(machine(features, span), machines), vec(job(features, machines, span), jobs))
            .prop_map(|(machines, jobs)| Problem::builder(machines).jobs(jobs).build().unwrap())
    })
}

/// Small enough for `every_schedule`.
pub(crate) fn tiny_problems() -> impl Strategy<Value = Problem> {
    problems(0..8, 0..4).prop_filter("too many assignments", |problem| {
        (problem.lanes().len() as u64 + 1).pow(problem.job_count() as u32) <= 20_000
    })
}

/// The lost weight, the lost jobs without weight and the makespan: less is better.
pub(crate) fn rank(problem: &Problem, schedule: &Schedule) -> (Reverse<u64>, usize, Ticks) {
    let weightless = schedule.unplaced().iter().filter(|entry| problem.weight(entry.job) == 0);
    (Reverse(schedule.on_time_weight(problem)), weightless.count(), schedule.makespan())
}

pub(crate) fn every_schedule(problem: &Problem) -> impl Iterator<Item = Schedule> {
    let options = problem.lanes().len() + 1;
    (0..options.pow(problem.job_count() as u32)).map(move |code| {
        Schedule::from_lanes(problem, |job| Some(code / options.pow(job.index() as u32) % options))
    })
}

pub(crate) fn best_schedule(problem: &Problem) -> Schedule {
    every_schedule(problem).min_by_key(|schedule| rank(problem, schedule)).unwrap()
}
