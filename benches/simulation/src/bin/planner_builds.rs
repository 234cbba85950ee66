//! Builds keep arriving at a farm, and someone waits for each as a whole.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use allotment::{Budget, JobSpec, MachineSpec, Planner, PlannerError};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const WORKERS: usize = 16;
const BUILDS: usize = 300;
const TOOLCHAINS: usize = 4;
/// The load, the factor by which a run time can be off, and the seconds to change toolchain.
const SETTINGS: [(f64, f64, u64); 3] = [(0.8, 1.0, 0), (0.8, 10.0, 0), (0.7, 2.0, 5)];

struct Task {
    build: usize,
    estimate: Duration,
    takes: Duration,
    after: Vec<usize>,
    /// The longest chain that begins with it.
    path: Duration,
}

/// A build has 3 to 8 stages of 1 to 40 tasks, each after up to three of the stage before.
fn generate(load: f64, error: f64) -> (Vec<Task>, Vec<Duration>) {
    let (mut random, mut tasks) = (Xoshiro256PlusPlus::seed_from_u64(0), Vec::<Task>::new());
    let mean_error = if error > 1.0 { error.ln().sinh() / error.ln() } else { 1.0 };
    for build in 0..BUILDS {
        let (mut stage, scale) = (0..0, 10_f64.powf(random.random()));
        for _ in 0..random.random_range(3..=8) {
            let first = tasks.len();
            for _ in 0..40_f64.powf(random.random()).round() as usize {
                let estimate = Duration::from_secs_f64(0.3 * scale * 30_f64.powf(random.random()));
                let takes =
                    estimate.mul_f64(error.powf(random.random_range(-1.0..1.0)) / mean_error);
                let after =
                    (0..stage.len().min(3)).map(|_| random.random_range(stage.clone())).collect();
                tasks.push(Task { build, estimate, takes, after, path: estimate });
            }
            stage = first..tasks.len();
        }
    }
    for id in (0..tasks.len()).rev() {
        for earlier in tasks[id].after.clone() {
            tasks[earlier].path = tasks[earlier].path.max(tasks[earlier].estimate + tasks[id].path);
        }
    }
    let span =
        tasks.iter().map(|task| task.estimate).sum::<Duration>().div_f64(WORKERS as f64 * load);
    let mut arrivals = Vec::from_iter((0..BUILDS).map(|_| span.mul_f64(random.random())));
    arrivals.sort_unstable();
    (tasks, arrivals)
}

#[derive(Clone, Copy, PartialEq)]
enum Policy {
    Oldest,
    /// A warm worker if there is one, then the build with the least work left, then its critical path.
    LeastWork,
    Dispatch,
    Replan,
}

/// The mean time from a build's arrival to its end.
fn replay(
    policy: Policy,
    tasks: &[Task],
    arrivals: &[Duration],
    setup: Duration,
) -> Result<Duration, PlannerError> {
    let mut planner = Planner::new();
    (0..WORKERS)
        .try_for_each(|id| planner.add_machine(id, MachineSpec::new().with_setup(setup)))?;
    let (mut work, mut ended) = (vec![Duration::ZERO; BUILDS], vec![Duration::ZERO; BUILDS]);
    let (mut ends, mut waiting, mut is_done) =
        (BTreeSet::<(Duration, usize, usize)>::new(), BTreeSet::new(), vec![false; tasks.len()]);
    let (mut idle, mut toolchains, mut added, mut call) =
        (BTreeSet::from_iter(0..WORKERS), [None; WORKERS], 0, None);
    while let Some(now) =
        [tasks.get(added).map(|task| arrivals[task.build]), ends.first().map(|end| end.0), call]
            .into_iter()
            .flatten()
            .min()
    {
        for (_, id, worker) in ends.extract_if(.., |end| end.0 <= now) {
            planner.finish(&id)?;
            (is_done[id], ended[tasks[id].build]) = (true, now);
            idle.insert(worker);
        }
        let before = added;
        while let Some(task) = tasks.get(added).filter(|task| arrivals[task.build] <= now) {
            let spec = JobSpec::new(task.estimate).with_group(task.build.to_string());
            planner.add_job(added, spec.with_family((task.build % TOOLCHAINS).to_string()))?;
            task.after.iter().try_for_each(|earlier| planner.add_dependency(&added, earlier))?;
            work[task.build] += task.estimate;
            waiting.insert(added);
            added += 1;
        }
        if policy == Policy::Replan && added > before {
            planner.replan(now, &Budget::work(100_000));
        }
        let mut dispatched = Vec::new();
        if matches!(policy, Policy::Dispatch | Policy::Replan) {
            let decided = planner.dispatch(now);
            (dispatched, call) = (decided.started, decided.next_call);
        }
        loop {
            let is_cold = |id: usize, worker: usize| {
                toolchains[worker].is_some_and(|it| it != tasks[id].build % TOOLCHAINS)
            };
            let ready =
                waiting.iter().copied().filter(|&id| tasks[id].after.iter().all(|&it| is_done[it]));
            let mut pairs =
                idle.iter().flat_map(|&worker| ready.clone().map(move |id| (id, worker)));
            let pair = match policy {
                Policy::Oldest => pairs.next(),
                Policy::LeastWork => pairs.min_by_key(|&(id, worker)| {
                    (
                        is_cold(id, worker) && !setup.is_zero(),
                        work[tasks[id].build],
                        Reverse(tasks[id].path),
                    )
                }),
                Policy::Dispatch | Policy::Replan => {
                    dispatched.pop().map(|it| (it.job, it.machine))
                }
            };
            let Some((id, worker)) = pair else { break };
            if matches!(policy, Policy::Oldest | Policy::LeastWork) {
                planner.start(&id, &worker, now)?;
            }
            ends.insert((now + tasks[id].takes + setup * is_cold(id, worker).into(), id, worker));
            toolchains[worker] = Some(tasks[id].build % TOOLCHAINS);
            work[tasks[id].build] -= tasks[id].estimate;
            waiting.remove(&id);
            idle.remove(&worker);
        }
    }
    assert!(planner.is_idle(), "some tasks never start");
    Ok(ended.iter().zip(arrivals).map(|(end, arrival)| *end - *arrival).sum::<Duration>()
        / BUILDS as u32)
}

fn main() -> Result<(), PlannerError> {
    println!("load, error, set-up: mean seconds under oldest first, least work, dispatch, replan");
    for (load, error, setup) in SETTINGS {
        let (tasks, arrivals) = generate(load, error);
        print!("{load}, {error}, {setup} s:");
        for policy in [Policy::Oldest, Policy::LeastWork, Policy::Dispatch, Policy::Replan] {
            print!(
                " {:.0}",
                replay(policy, &tasks, &arrivals, Duration::from_secs(setup))?.as_secs_f64()
            );
        }
        println!();
    }
    Ok(())
}
