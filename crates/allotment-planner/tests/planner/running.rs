//! Jobs that start, overrun and lose their machines.

use allotment_planner::{MachineSpec, Status};

use crate::{Named, job, place, plan_at, planner, secs};

fn next(planner: &mut Named, machine: &str, seconds: u64) -> Option<&'static str> {
    planner.start_next(machine, secs(seconds)).unwrap().map(|started| started.job)
}

#[test]
fn a_machine_follows_the_plan_without_another() {
    let mut planner = planner(&["a"], &[("x", 5)]);
    planner.add_job("y", job(5).with_deadline(secs(20))).unwrap();
    assert_eq!(next(&mut planner.clone(), "a", 0), Some("x"));
    plan_at(&mut planner, 0);
    assert_eq!(next(&mut planner, "a", 0), Some("y"));
    assert_eq!(next(&mut planner, "a", 6), None);
    planner.finish("y").unwrap();
    assert_eq!(next(&mut planner, "a", 7), Some("x"));
    planner.finish("x").unwrap();
    assert!(planner.is_idle());
}

#[test]
fn jobs_that_changed_since_the_plan_are_passed_over() {
    let mut planner = planner(&["a"], &[("gone", 1), ("pinned", 1), ("renewed", 1), ("z", 1)]);
    planner.add_job("missed", job(2).with_deadline(secs(3))).unwrap();
    plan_at(&mut planner, 0);
    planner.add_machine("b", MachineSpec::new()).unwrap();
    planner.pin("pinned", "b").unwrap();
    planner.remove_job("gone").unwrap();
    planner.remove_job("renewed").unwrap();
    planner.add_job("renewed", job(9)).unwrap();
    assert_eq!(next(&mut planner, "a", 2), Some("z"));
    assert!(planner.waiting().eq(&["missed", "pinned", "renewed"]));
}

#[test]
fn a_job_starts_only_inside_a_window_with_room() {
    let mut planner = planner(&[], &[("x", 5)]);
    planner.add_machine("a", MachineSpec::new().with_window(secs(10)..secs(20))).unwrap();
    plan_at(&mut planner, 0);
    let starts = [9, 16, 15].map(|now| next(&mut planner.clone(), "a", now));
    assert_eq!(starts, [None, None, Some("x")]);
}

#[test]
fn an_overrun_grows_until_the_queue_moves_away() {
    let mut planner = planner(&["a"], &[("stuck", 10), ("x", 10)]);
    planner.add_machine("slow", MachineSpec::new().with_speed(0.5)).unwrap();
    planner.start("stuck", "a", secs(0)).unwrap();
    let plan = plan_at(&mut planner, 10);
    assert_eq!((place(&plan, "stuck"), place(&plan, "x")), (("a", 0, 11), ("a", 11, 21)));
    let plan = plan_at(&mut planner, 25);
    assert_eq!((place(&plan, "stuck"), place(&plan, "x")), (("a", 0, 40), ("slow", 25, 45)));
}

#[test]
fn a_new_estimate_counts_from_the_start() {
    let mut planner = planner(&["a", "b"], &[("x", 10), ("y", 1)]);
    planner.start("x", "b", secs(2)).unwrap();
    planner.update_job("x", job(50).with_deadline(secs(30))).unwrap();
    let plan = plan_at(&mut planner, 12);
    assert_eq!(place(&plan, "x"), ("b", 2, 52));
    assert!(plan.assignment("x").unwrap().late);
    assert_eq!((plan.status(), plan.makespan()), (Status::Optimal, secs(40)));
}

#[test]
fn the_jobs_of_a_machine_that_leaves_run_again_in_full() {
    let mut planner = planner(&["a", "b"], &[("x", 10)]);
    planner.start("x", "a", secs(0)).unwrap();
    assert_eq!(planner.remove_machine("a").unwrap(), ["x"]);
    assert!(planner.finish("x").is_err());
    assert_eq!(place(&plan_at(&mut planner, 9), "x"), ("b", 9, 19));
}

#[test]
fn a_drained_machine_keeps_its_job_and_gets_no_other() {
    let mut planner = planner(&["a", "b"], &[("x", 1), ("y", 10), ("z", 10)]);
    planner.start("x", "a", secs(0)).unwrap();
    planner.update_machine("a", MachineSpec::new().with_windows([])).unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!((plan.on_machine("a").len(), plan.makespan()), (1, secs(20)));
}

#[test]
fn a_time_before_a_start_counts_as_that_start() {
    let mut planner = planner(&["a"], &[("x", 10), ("y", 1)]);
    planner.start("x", "a", secs(5)).unwrap();
    let plan = plan_at(&mut planner, 3);
    assert_eq!((plan.now(), place(&plan, "y")), (secs(5), ("a", 15, 16)));
}
