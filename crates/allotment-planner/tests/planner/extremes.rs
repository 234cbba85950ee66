//! Very long times and very many jobs.

use std::time::Duration;

use allotment_planner::{Budget, JobSpec, MachineSpec, Obstacle, Planner, Status};

use crate::{as_estimated, job, place, plan_at, planner, secs, serve};

const YEAR: u64 = 365 * 24 * 60 * 60;

#[test]
fn an_endless_job_does_not_blur_the_others() {
    let mut planner = planner(&["a"], &[("endless", u64::MAX)]);
    let nano = Duration::from_nanos(1);
    planner.add_job("x", JobSpec::new(nano).with_deadline(nano)).unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!((plan.makespan(), plan.left_out()[0].reason), (nano, Obstacle::TooLongToPlan));
}

#[test]
fn centuries_of_work_are_planned_but_not_called_optimal() {
    let jobs = ["v", "w", "x", "y", "z"].map(|id| (id, 90 * YEAR));
    let plan = plan_at(&mut planner(&["a"], &jobs), 7);
    assert_eq!(place(&plan, "z"), ("a", 360 * YEAR + 7, 450 * YEAR + 7));
    assert_eq!(plan.status(), Status::Feasible);
}

#[test]
fn the_origin_of_time_does_not_matter_until_time_ends() {
    let mut planner = planner(&["a"], &[("x", 5)]);
    assert_eq!(place(&plan_at(&mut planner, u64::MAX - 5), "x"), ("a", u64::MAX - 5, u64::MAX));
    assert_eq!(plan_at(&mut planner, u64::MAX - 4).left_out().len(), 1);
}

#[test]
fn thousands_of_jobs_are_planned_and_dispatched() {
    let (jobs, machines) = (3000, 30);
    let mut planner = Planner::new();
    (0..machines).for_each(|id| planner.add_machine(id, MachineSpec::new()).unwrap());
    (0..jobs).for_each(|id| planner.add_job(id, job(1 + id * 7919 % 600)).unwrap());
    let plan = planner.replan(secs(0), &Budget::work(0));
    assert!(plan.makespan() <= plan.lower_bound().unwrap().mul_f64(1.01));
    let starts = serve(&mut planner, 0, as_estimated);
    assert!(starts.values().all(|it| it.end <= plan.makespan()));
    assert!(planner.is_idle());
}
