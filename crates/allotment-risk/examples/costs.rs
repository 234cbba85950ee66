//! What sampling costs on narrow and wide machines, and what fitting a large history costs.

use std::time::Instant;

use allotment_core::{Job, Machine, Problem, ResourceId, Schedule};
use allotment_risk::{Backlog, Estimator, JobProfile, Pending, RiskModel};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

const JOBS: usize = 20_000;
const SAMPLES: usize = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (cores, mut rng) = (ResourceId::new(0), Rng::seed_from_u64(1));
    for width in [16, 256, 4096] {
        let mut batch = Problem::builder([Machine::new().with_resource(cores, width)]);
        for _ in 0..JOBS {
            batch.add_job(Job::with_duration(rng.random_range(20..200)).with_need(cores, 1));
        }
        let problem = batch.build()?;
        let schedule = Schedule::from_lanes(&problem, |_| Some(0));
        let (model, started) = (RiskModel::new([0.3; JOBS]).with_samples(SAMPLES), Instant::now());
        model.assess(&problem, &schedule)?;
        let following = started.elapsed();
        let jobs = Vec::from_iter(problem.job_ids().map(|job| Pending::waiting(job, None)));
        model.promise_backlog(&problem, &Backlog::new(0.0, &jobs))?;
        let [following, dispatching] = [following, started.elapsed() - following]
            .map(|time| time.as_nanos() / (JOBS * SAMPLES) as u128);
        println!("{width:4} cores: {following} ns a job and sample; dispatching, {dispatching} ns");
    }

    let (kinds, started) =
        (Vec::from_iter((0..1000).map(|kind| format!("k{kind}"))), Instant::now());
    let mut estimator = Estimator::new();
    for (run, kind) in (0..1000).flat_map(|run| kinds.iter().map(move |kind| (run, kind))) {
        let (size, machine) =
            (rng.random_range(1.0..1000.0), ["a", "b", "c", "d"][rng.random_range(0..4)]);
        let job = JobProfile::new(kind).with_machine(machine).with_size(size).with_run(run);
        estimator.learn(job, (20.0 + size) * rng.random_range(0.8..1.2))?;
    }
    let sized =
        kinds.iter().filter_map(|kind| estimator.estimate(JobProfile::new(kind).with_size(50.0)));
    println!("{} kinds of 1000 runs fitted after {:.1?}", sized.count(), started.elapsed());
    let trials = (estimator.held_out(), estimator.backtest(0.95)?);
    println!("both trials done after {:.1?}: {trials:?}", started.elapsed());
    Ok(())
}
