//! Speeds, churn, staging and switching.

use allotment_sim::{
    Arrivals, Distribution, Grid, JobRecord, Machines, Simulation, Site, Tenant, Workload,
};
use approx::assert_abs_diff_eq;

use crate::common::{finishes, policies, records, replay, run, site};

#[test]
fn a_job_takes_the_machine_on_which_it_ends_first() {
    let machines = [Machines::new(1).with_speed_for("b", 10.0), Machines::new(1).with_speed(2.0)];
    let jobs = [("a", 0.0), ("b", 100.0)].into_iter().zip(1..);
    let jobs =
        jobs.map(|((tenant, at), number)| JobRecord::new(number, at, 10.0).with_tenant(tenant));
    let simulation = replay([site(machines)], jobs);
    for policy in ["fcfs", "greedy"] {
        assert_eq!(finishes(&simulation, policy), [(1, 5.0, 1), (2, 101.0, 0)]);
    }
}

#[test]
fn a_job_whose_machine_leaves_starts_again_in_its_old_place() {
    let machines = Machines::new(1).with_window(0.0, 3.0).with_window(10.0, None);
    let simulation = replay([site([machines])], records(&[(0.0, 5.0), (1.0, 1.0)]));
    assert_eq!(finishes(&simulation, "fcfs"), [(1, 15.0, 0), (2, 16.0, 0)]);
    let run = run(&simulation, "fcfs");
    assert_eq!((run.figures.interruptions, run.figures.mean_wait), (1, Some(12.0)));
    assert_eq!((run.figures.utilization, run.overhead), (Some(1.0), Some(3.0 / 9.0)));
}

#[test]
fn a_job_that_ends_as_its_machine_leaves_has_finished() {
    let machines = Machines::new(1).with_window(0.0, 0.3);
    let simulation = replay([site([machines])], records(&[(0.1, 0.2)]));
    for policy in ["fcfs", "greedy"] {
        assert_eq!(finishes(&simulation, policy), [(1, 0.3, 0)]);
    }
}

#[test]
fn jobs_with_no_machine_left_are_reported_as_waiting() {
    let machines = Machines::new(1).with_window(0.0, 3.0).with_failures(1e9, 1.0);
    let simulation = replay([site([machines])], records(&[(0.0, 1.0), (5.0, 1.0)]));
    let comparison = simulation.compare(&policies(), policies().names()).unwrap();
    for run in &comparison.runs {
        assert_eq!((run.figures.completed, run.figures.waiting), (1, 1), "{}", run.policy);
    }
    let warning = "`fcfs` completed only 1 of 2 jobs (0 dropped, 1 left waiting); its waits leave the others out";
    assert_eq!(comparison.warnings[0], warning);
}

#[test]
fn a_job_that_keeps_losing_its_machine_is_dropped() {
    let machines = Machines::new(1).with_failures(1.0, 1.0);
    let simulation = replay([site([machines])], records(&[(0.0, 1000.0)])).with_retries(3);
    let figures = run(&simulation, "fcfs").figures;
    assert_eq!((figures.dropped, figures.interruptions, figures.mean_wait), (1, 4, None));
}

/// A job of length 1 takes (up + down) (exp(1 / up) - 1) on average, if each failure restarts it.
#[test]
fn failures_come_as_often_as_asked() {
    let machines = Machines::new(1).with_failures(2.0, 0.5);
    let simulation = replay([site([machines])], records(&[(0.0, 1.0); 20_000]));
    let each = run(&simulation, "fcfs").makespan.unwrap() / 20_000.0;
    assert_abs_diff_eq!(each, 2.5 * 0.5_f64.exp_m1(), epsilon = 0.03);
}

#[test]
fn staging_is_weighed_against_speed() {
    let near = Site::new("near", [Machines::new(1)]);
    let far = Site::new("far", [Machines::new(1).with_speed(10.0)]).with_link(1.0, 2.0);
    let jobs = [(1, 0.0, 4.0), (2, 50.0, 40.0)];
    let jobs = jobs.map(|(number, at, size)| JobRecord::new(number, at, 10.0).with_data(size));
    let simulation = replay([near, far], jobs);
    for policy in ["fcfs", "greedy"] {
        assert_eq!(finishes(&simulation, policy), [(1, 1.0 + 2.0 + 1.0, 1), (2, 60.0, 0)]);
    }
}

#[test]
fn data_is_staged_once_and_never_to_its_home() {
    let away = Tenant::new("a", Distribution::constant(3.0))
        .with_arrivals(Arrivals::regular(1.0))
        .with_data(Distribution::constant(8.0));
    let wait = |tenant| {
        let grid = Grid::new([site([Machines::new(1)]).with_link(1.0, 2.0)]).unwrap();
        let simulation = Simulation::new(grid, Workload::generated(1, [tenant]).unwrap()).unwrap();
        run(&simulation.with_quantum(1.0), "round-robin").figures.mean_wait
    };
    assert_eq!((wait(away.clone()), wait(away.with_home("site"))), (Some(5.0), Some(0.0)));
}

#[test]
fn a_tenant_returns_to_the_slot_that_is_ready_for_it() {
    let jobs = ["a", "b", "a", "b", "b"].into_iter().zip(1..);
    let jobs = jobs.map(|(name, at)| JobRecord::new(at, 10.0 * at as f64, 1.0).with_tenant(name));
    let simulation = replay([site([Machines::new(3).with_switch_time(5.0)])], jobs);
    assert_eq!(run(&simulation, "fcfs").figures.mean_wait, Some(2.0));
    assert_eq!(run(&simulation, "greedy").figures.mean_wait, Some(2.0));
}
