//! A whole GPU service: teams with shares, jobs of several nodes, fractions of a GPU, preemption,
//! unknown run times and a restart. Time is simulated, so it runs at once.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use allotment::{Assignment, JobSpec, MachineSpec, Planner, TenantSpec};

const NODES: usize = 4;

fn minutes(count: u64) -> Duration {
    Duration::from_secs(60 * count)
}

/// A job as a user submits it. Only the simulated nodes know how long it takes.
struct Submission {
    at: Duration,
    name: String,
    spec: JobSpec<usize>,
    takes: Duration,
}

fn submissions() -> Vec<Submission> {
    let of = |team: &str, kind: &str| JobSpec::unknown().with_tenant(team).with_kind(kind);
    // The kind, the minute, how many, their spec, and their true minutes.
    let batches = [
        ("sweep", 0, 60, of("research", "sweep").with_need("gpu", 1).preemptible(), 30),
        ("notebook", 5, 3, of("students", "notebook").with_fraction("gpu", 0.25), 45),
        ("train", 10, 1, of("vision", "train").with_need("gpu", 8).with_nodes(2), 60),
        ("hotfix", 15, 1, of("vision", "eval").with_need("gpu", 2).with_priority(1), 5),
    ];
    let jobs = batches.into_iter().flat_map(|(kind, at, count, spec, takes)| {
        (0..count).map(move |number| Submission {
            at: minutes(at),
            name: format!("{kind}-{number}"),
            spec: spec.clone(),
            takes: minutes(takes),
        })
    });
    jobs.collect()
}

fn launch(started: &Assignment<String, usize>) {
    for node in &started.nodes {
        let gpus = Vec::from_iter(node.indices("gpu").map(|index| index.to_string())).join(",");
        let (minute, job) = (started.start.as_secs() / 60, &started.job);
        println!(
            "{minute:>4} min  {job} on node {} with CUDA_VISIBLE_DEVICES={gpus}",
            node.machine
        );
    }
}

fn show(planner: &Planner<String, usize>, now: Duration) -> Result<(), Box<dyn Error>> {
    for (team, stats) in planner.stats().tenants {
        let (held, entitled) = (100.0 * stats.held, 100.0 * stats.entitled);
        println!("          {team} holds {held:.0}% for a share of {entitled:.0}%");
    }
    if let Some(job) = planner.waiting().last() {
        println!("          {job} {}", planner.explain(job, now)?);
    }
    Ok(())
}

/// Returns when each job last started.
fn serve() -> Result<BTreeMap<String, Duration>, Box<dyn Error>> {
    let mut planner = Planner::new();
    for node in 0..NODES {
        planner.add_machine(node, MachineSpec::new().with_devices("gpu", 8))?;
    }
    planner.set_tenant("vision", TenantSpec::new().with_share(3));
    planner.set_tenant("students", TenantSpec::new().with_limit("gpu", 2));

    let mut coming = submissions().into_iter().peekable();
    let (mut takes, mut starts) = (BTreeMap::new(), BTreeMap::new());
    // The true end of each attempt that runs, by its number.
    let mut running = BTreeMap::<u64, (Duration, String)>::new();
    let mut next = Some(Duration::ZERO);
    while let Some(now) = next {
        for (attempt, (_, job)) in running.extract_if(.., |_, (end, _)| *end <= now) {
            planner.finish_attempt(&job, attempt)?;
        }
        while let Some(job) = coming.next_if(|job| job.at <= now) {
            takes.insert(job.name.clone(), job.takes);
            planner.add_job(job.name, job.spec)?;
        }
        let decided = planner.dispatch(now);
        // Save before acting on a decision. To show that this is enough, go on from the saved copy.
        planner = serde_json::from_str(&serde_json::to_string(&planner)?)?;
        for victim in &decided.preempted {
            println!("{:>4} min  {} is preempted", now.as_secs() / 60, victim.job);
            running.remove(&victim.attempt);
        }
        for started in decided.started {
            launch(&started);
            running.insert(started.attempt, (now + takes[&started.job], started.job.clone()));
            starts.insert(started.job, now);
        }
        for left_out in decided.left_out {
            println!("{left_out}");
            planner.cancel(&left_out.job)?;
        }
        if !decided.preempted.is_empty() {
            show(&planner, now)?;
        }
        let events = running.values().map(|(end, _)| *end).chain(coming.peek().map(|job| job.at));
        next = events.chain(decided.next_call).min();
    }
    Ok(starts)
}

fn main() -> Result<(), Box<dyn Error>> {
    serve().map(drop)
}

#[test]
fn a_sweep_that_fills_the_cluster_makes_nobody_wait() {
    let starts = serve().unwrap();
    assert_eq!(starts.len(), submissions().len());
    assert_eq!(
        ["notebook-2", "train-0", "hotfix-0"].map(|job| starts[job]),
        [5, 10, 15].map(minutes)
    );
}
