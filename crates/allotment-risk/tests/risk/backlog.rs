//! Promises for runs that dispatch, on batches whose ends are known.

use allotment_core::*;
use allotment_risk::{Backlog, Estimator, JobProfile, Pending, RiskModel, UncertainJob};

use crate::promises::{assert_near, chance_within};

fn problem(machines: Vec<Machine>, jobs: Vec<Job>) -> Problem {
    let mut batch = Problem::builder(machines).shared(ResourceId::new(2), 1);
    jobs.into_iter().for_each(|job| _ = batch.add_job(job));
    batch.build().unwrap()
}

fn all_waiting(problem: &Problem) -> Vec<Pending> {
    problem.job_ids().map(|job| Pending::waiting(job, MachineId::new(0))).collect()
}

#[test]
fn jobs_start_as_room_comes_free() {
    let [cores, gpus, licence] = [0, 1, 2].map(ResourceId::new);
    let job = |duration, need| Job::with_duration(duration).with_need(cores, need);
    let host = || Machine::new().with_resource(cores, 2).with_resource(gpus, 1);
    let first = JobId::new(0);
    for (machines, jobs, end) in [
        // A job that is not ready is passed, and so is one that waits for something else.
        (vec![host()], vec![job(10, 1), job(10, 1).after(first), job(15, 1)], Some(20.0)),
        (
            vec![host()],
            [vec![job(10, 1).with_need(gpus, 1); 2], vec![job(20, 1)]].concat(),
            Some(20.0),
        ),
        // A wide job is not starved.
        (vec![host()], vec![job(10, 1), job(10, 2), job(30, 1)], Some(50.0)),
        (vec![host(); 3], vec![job(10, 2); 6], Some(20.0)),
        (vec![host(); 3], vec![job(10, 1).with_need(licence, 1); 3], Some(30.0)),
        (
            vec![host().with_held(cores, 2, 7)],
            vec![job(10, 1), job(1, 1).with_release(20)],
            Some(21.0),
        ),
        (vec![host().with_window(0, 5).with_window(50, 70)], vec![job(10, 1)], Some(60.0)),
        (vec![host().with_window(0, 5)], vec![job(10, 1)], None),
    ] {
        let problem = problem(machines, jobs);
        let model = RiskModel::new(problem.job_ids().map(|_| 0.0)).with_samples(60);
        let promise = model.promise_backlog(&problem, &Backlog::new(0.0, &all_waiting(&problem)));
        assert_eq!(promise, Ok(end), "{problem:?}");
    }
}

#[test]
fn a_running_job_has_lasted_at_least_until_now() {
    let problem = problem(vec![Machine::new()], vec![Job::with_duration(100); 2]);
    let running = [Pending::running(JobId::new(1), MachineId::new(0), 50.0)];
    let promise = |now| {
        let model = RiskModel::new([0.5; 2]);
        model.promise_backlog(&problem, &Backlog::new(now, &running)).unwrap().unwrap()
    };
    let passed = chance_within(120.0, 0.5);
    assert_near(
        (chance_within(promise(170.0) - 50.0, 0.5) - passed) / (1.0 - passed),
        0.955,
        0.012,
    );
    assert!(promise(5000.0) > 5000.0);
}

#[test]
fn each_step_of_a_chain_waits_in_the_queue() {
    let jobs = vec![Job::with_duration(10), Job::with_duration(10).after(JobId::new(0))];
    let (problem, exact) = (problem(vec![Machine::new()], jobs), RiskModel::new([0.0; 2]));
    let jobs = all_waiting(&problem);
    let backlog = Backlog::new(0.0, &jobs).with_queue(&exact, &[30.0, 5.0]);
    assert_eq!(exact.promise_backlog(&problem, &backlog), Ok(Some(55.0)));
    assert!(exact.promise_backlog(&problem, &Backlog::new(0.0, &[jobs[0]; 2])).is_err());
}

#[test]
fn a_slow_start_makes_the_rest_of_the_run_later() {
    let (mut estimator, job) = (Estimator::new(), JobProfile::new("a"));
    for (night, seconds) in (0..).zip([100.0, 120.0, 85.0, 105.0, 90.0].repeat(4)) {
        (0..8).for_each(|at| {
            estimator.learn(job.with_run(night), seconds + f64::from(at % 3)).unwrap()
        });
    }
    let problem = problem(vec![Machine::new()], vec![Job::with_duration(100); 8]);
    let jobs = all_waiting(&problem);
    let after = |seconds: f64| {
        let mut estimator = estimator.clone();
        (0..4).for_each(|_| estimator.learn(job.with_run(20), seconds).unwrap());
        let mean = estimator.estimate(job).map(|it| it.mean);
        let means = |_, _| mean;
        let model = RiskModel::from_history_during(&estimator, [UncertainJob::new(job); 8], 20);
        let backlog = Backlog::new(0.0, &jobs[4..]).with_means(&means);
        model.with_samples(1000).promise_backlog(&problem, &backlog).unwrap().unwrap()
    };
    let [usual, slow] = [100.0, 200.0].map(after);
    assert!((420.0..520.0).contains(&usual) && (800.0..1100.0).contains(&slow), "{usual} {slow}");
}
