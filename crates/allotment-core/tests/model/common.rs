//! Small random problems with every feature of the model, and their true optima.
#![allow(dead_code, reason = "each test program uses a part")]

use allotment_core::{Job, JobId, Machine, MachineId, Problem, Speed, Ticks, Window};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Identical machines and jobs of these durations.
pub(crate) fn plain(machines: usize, durations: impl IntoIterator<Item = Ticks>) -> Problem {
    build(vec![Machine::new(); machines], durations.into_iter().map(Job::with_duration))
}

pub(crate) fn build(
    machines: impl IntoIterator<Item = Machine>,
    jobs: impl IntoIterator<Item = Job>,
) -> Problem {
    Problem::builder(machines).jobs(jobs).build().unwrap()
}

/// Up to three machines and `most_jobs` jobs. A duration is at most about `8 * scale` ticks.
pub(crate) fn problems(most_jobs: usize, scale: Ticks) -> impl Strategy<Value = Problem> {
    prop_oneof![1 => Just(0), 30 => 1..=3_usize].prop_flat_map(move |count| {
        (vec(machines(scale), count), vec(jobs(count, scale), 0..=most_jobs))
            .prop_map(|(machines, jobs)| build(machines, jobs))
    })
}

/// From 0 to `most * scale`, and often a multiple of the scale, so that ends meet exactly.
fn times(most: Ticks, scale: Ticks) -> impl Strategy<Value = Ticks> {
    prop_oneof![(0..=most).prop_map(move |time| time * scale), 0..=most * scale]
}

fn machines(scale: Ticks) -> impl Strategy<Value = Machine> {
    let windows = weighted(0.5, vec(times(30, scale), 0..=4));
    let busy = vec(times(6, scale), 0..=2);
    (1..=2_usize, 1..=3_u64, 1..=2_u64, windows, busy).prop_map(
        |(slots, work, ticks, windows, busy)| {
            let machine = Machine::new()
                .with_slots(slots)
                .with_speed(Speed::ratio(work, ticks))
                .with_busy_until(busy.into_iter().take(slots));
            let Some(mut ends) = windows else { return machine };
            ends.sort_unstable();
            machine.with_windows(ends.chunks(2).map(|w| Window::new(w[0], w.get(1).copied())))
        },
    )
}

fn jobs(machines: usize, scale: Ticks) -> impl Strategy<Value = Job> {
    let row = |eligible| vec(weighted(eligible, times(8, scale)), machines);
    let demand = prop_oneof![
        times(8, scale).prop_map(Job::with_duration),
        times(8, scale).prop_map(Job::with_work),
        row(0.9).prop_map(Job::with_durations),
        row(0.7).prop_map(|row| {
            let options = row.into_iter().enumerate();
            Job::only_on(options.filter_map(|(at, time)| Some((MachineId::new(at), time?))))
        }),
    ];
    (demand, weighted(0.5, times(20, scale)), 0..=4_u64)
        .prop_map(|(job, deadline, weight)| job.with_deadline(deadline).with_weight(weight))
}

/// What trying every assignment finds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Optimum {
    /// The most weight on time.
    pub weight: u64,
    /// The least makespan with every job on time, if that can be done.
    pub makespan: Option<Ticks>,
}

pub(crate) fn brute_force(problem: &Problem) -> Optimum {
    let mut jobs: Vec<JobId> = problem.job_ids().collect();
    jobs.sort_by_key(|&job| problem.deadline(job).unwrap_or(Ticks::MAX));
    let mut clocks: Vec<Ticks> = problem.lanes().iter().map(|lane| lane.opens).collect();
    best_for(problem, &jobs, &mut clocks)
}

fn best_for(problem: &Problem, jobs: &[JobId], clocks: &mut [Ticks]) -> Optimum {
    let Some((&job, rest)) = jobs.split_first() else {
        return Optimum { weight: 0, makespan: Some(0) };
    };
    let mut best = Optimum { makespan: None, ..best_for(problem, rest, clocks) };
    for (at, lane) in problem.lanes().iter().enumerate() {
        let Some(duration) = problem.duration(job, lane.machine) else { continue };
        let end = clocks[at] + duration;
        if end <= lane.closes && problem.deadline(job).is_none_or(|deadline| end <= deadline) {
            clocks[at] = end;
            let after = best_for(problem, rest, clocks);
            clocks[at] -= duration;
            best.weight = best.weight.max(after.weight + problem.weight(job));
            let makespan = after.makespan.map(|makespan| makespan.max(end));
            best.makespan = best.makespan.into_iter().chain(makespan).min();
        }
    }
    best
}
