//! The planner, through the public API.

mod advice;
mod calls;
mod clusters;
mod extremes;
mod groups;
mod input_order;
mod mixes;
mod model;
mod pipelines;
mod plans;
mod problems;
mod refusals;
mod running;
#[cfg(feature = "serde")]
mod saving;
mod service;
mod streams;
mod tenants;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::time::Duration;

use allotment_planner::{Assignment, Budget, JobSpec, MachineSpec, Plan, Planner};
use proptest::test_runner::{Config, RngSeed};

type Named = Planner<&'static str, &'static str>;
type NamedPlan = Plan<&'static str, &'static str>;

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn job<M>(seconds: u64) -> JobSpec<M> {
    JobSpec::new(secs(seconds))
}

/// Plain machines, and plain jobs of so many seconds.
fn planner(machines: &[&'static str], jobs: &[(&'static str, u64)]) -> Named {
    let mut planner = Planner::new();
    machines.iter().for_each(|id| planner.add_machine(*id, MachineSpec::new()).unwrap());
    jobs.iter().for_each(|&(id, seconds)| planner.add_job(id, job(seconds)).unwrap());
    planner
}

fn plan_at(planner: &mut Named, seconds: u64) -> NamedPlan {
    planner.replan(secs(seconds), &Budget::default())
}

/// The jobs that start at this time.
fn started(planner: &mut Named, seconds: u64) -> Vec<&'static str> {
    planner.dispatch(secs(seconds)).started.iter().map(|started| started.job).collect()
}

/// Runs every job for the time that `takes` gives, from `from` on. Returns the starts.
fn serve<J: Clone + Ord + Debug, M: Clone + Ord + Debug>(
    planner: &mut Planner<J, M>,
    from: u64,
    takes: impl Fn(&Assignment<J, M>) -> Duration,
) -> BTreeMap<J, Assignment<J, M>> {
    let running = BTreeSet::from_iter(planner.running().map(|(job, _)| job.clone()));
    let ending = |it: &Assignment<J, M>| (it.start + takes(it), it.job.clone());
    let mut ends =
        BTreeSet::from_iter(running.iter().map(|job| ending(&planner.attempt(job).unwrap())));
    let (mut starts, mut next) = (BTreeMap::new(), Some(secs(from)));
    while let Some(now) = next {
        while ends.first().is_some_and(|first| first.0 <= now) {
            planner.finish(&ends.pop_first().unwrap().1).unwrap();
        }
        let dispatch = planner.dispatch(now);
        ends.extend(dispatch.started.iter().map(ending));
        starts.extend(dispatch.started.into_iter().map(|it| (it.job.clone(), it)));
        next = ends.first().map(|first| first.0).into_iter().chain(dispatch.next_call).min();
    }
    starts
}

fn as_estimated<J, M>(started: &Assignment<J, M>) -> Duration {
    started.end - started.start
}

/// A job's machine, start and end, in whole seconds.
fn place(plan: &NamedPlan, job: &str) -> (&'static str, u64, u64) {
    let entry = plan.assignment(job).unwrap();
    (entry.machine, entry.start.as_secs(), entry.end.as_secs())
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
