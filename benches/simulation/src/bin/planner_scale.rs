//! What a `Planner`'s calls cost with 2000 machines and 200,000 waiting jobs of unrounded needs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use allotment::{Assignment, Budget, JobSpec, MachineSpec, Planner, PlannerError};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const MACHINES: usize = 2000;
const BACKLOG: usize = 200_000;
const EVENTS: usize = 20_000;
const CHANGES: usize = 10;

fn report(what: &str, began: Instant, count: usize) {
    println!("{what:<44}{:>10.3} ms", began.elapsed().as_secs_f64() * 1e3 / count as f64);
}

fn main() -> Result<(), PlannerError> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut job = || {
        let run_time = Duration::from_secs_f64(10.0 * 360_f64.powf(random.random()));
        let spec = JobSpec::new(run_time).with_need("cores", random.random_range(1..=8));
        spec.with_need("memory", random.random_range(100..=32_768))
    };
    let machine = || MachineSpec::new().with_resource("cores", 16).with_resource("memory", 65_536);
    let end = |started: Assignment<usize, usize>| Reverse((started.end, started.job));

    let (mut planner, mut now, began) = (Planner::new(), Duration::ZERO, Instant::now());
    (0..MACHINES).try_for_each(|id| planner.add_machine(id, machine()))?;
    (0..BACKLOG).try_for_each(|id| planner.add_job(id, job()))?;
    let mut ends = BinaryHeap::from_iter(planner.dispatch(now).started.into_iter().map(end));
    report("all jobs and the first dispatch", began, 1);

    let began = Instant::now();
    for id in BACKLOG..BACKLOG + EVENTS / 2 {
        let Some(Reverse((time, ended))) = ends.pop() else { break };
        now = time;
        planner.finish(&ended)?;
        ends.extend(planner.dispatch(now).started.into_iter().map(end));
        planner.add_job(id, job())?;
        ends.extend(planner.dispatch(now).started.into_iter().map(end));
    }
    report("an end or an arrival, with its dispatch", began, EVENTS);

    let began = Instant::now();
    for id in 0..CHANGES {
        planner.remove_machine(&id)?;
        drop(planner.dispatch(now));
        planner.add_machine(MACHINES + id, machine())?;
        drop(planner.dispatch(now));
    }
    report("a machine comes or goes, with its dispatch", began, 2 * CHANGES);

    let (waiting, began) =
        (Vec::from_iter(planner.waiting().step_by(1000).copied()), Instant::now());
    waiting.iter().try_for_each(|job| planner.explain(job, now).map(drop))?;
    report("explain", began, waiting.len());
    let began = Instant::now();
    drop(planner.stats());
    report("stats", began, 1);

    let began = Instant::now();
    planner.replan(now, &Budget::time(Duration::from_secs(1)));
    report("replan with a limit of 1 s", began, 1);
    let began = Instant::now();
    drop(planner.dispatch(now));
    report("the dispatch after it", began, 1);
    Ok(())
}
