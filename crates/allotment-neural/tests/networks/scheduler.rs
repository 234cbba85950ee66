//! The hysteresis network as a scheduler.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::common::{brute_force, build, plain, problems, seeded};
use allotment_core::{
    Budget, CancelFlag, Job, JobId, Machine, Outcome, Problem, Reason, Scheduler, Status,
    StopReason, verify_outcome,
};
use allotment_neural::Hysteresis;
use allotment_neural::hysteresis::Settings;
use proptest::prelude::*;

fn solve_with(scheduler: &Hysteresis, problem: &Problem, budget: &Budget) -> Outcome {
    let outcome = scheduler.schedule(problem, budget).unwrap();
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    outcome
}

fn solve(problem: &Problem, budget: &Budget) -> Outcome {
    solve_with(&Hysteresis::new(), problem, budget)
}

fn limited_to(neurons: u64) -> Hysteresis {
    Hysteresis::new().with_settings(Settings::amended().with_neuron_limit(neurons).unwrap())
}

/// Unlike machines, on which the lower bound is out of reach.
fn unlike(jobs: u64, machines: u64) -> Problem {
    let row =
        |job: u64| (0..machines).map(move |at| 10 + (job * 37 + at * at * 11 + job * at) % 90);
    build(vec![Machine::new(); machines as usize], (0..jobs).map(row).map(Job::with_durations))
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn every_outcome_is_valid_and_claims_no_more_than_is_true(
        problem in prop_oneof![problems(5, 1), problems(5, 1_000), problems(5, 1 << 54)],
        form in prop_oneof![Just(Settings::amended()), Just(Settings::printed())],
        neurons in prop_oneof![Just(500), Just(Settings::DEFAULT_NEURON_LIMIT)],
        work in prop_oneof![0..5_000_u64, Just(300_000)],
        seed: u64,
    ) {
        let settings = form.with_neuron_limit(neurons).unwrap();
        let scheduler = Hysteresis::new().with_settings(settings).with_seed(seed);
        match scheduler.schedule(&problem, &Budget::work(work)) {
            Ok(outcome) => {
                prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
                prop_assert_ne!(outcome.status(), Status::Infeasible);
                prop_assert!(outcome.lower_bound() <= brute_force(&problem).makespan);
            }
            Err(refusal) => prop_assert!(refusal.to_string().contains("raise the limit")),
        }
    }

    #[test]
    fn a_tiny_batch_that_fits_is_solved_to_its_optimum(problem in problems(5, 1)) {
        if let Some(least) = brute_force(&problem).makespan {
            let outcome = solve(&problem, &Budget::work(1_000_000));
            prop_assert!(outcome.schedule().is_complete());
            prop_assert_eq!(outcome.makespan(), least);
        }
    }
}

#[test]
fn without_deadlines_it_descends_to_the_least_makespan() {
    let outcome = solve(&plain(2, [3, 3, 2, 2, 2]), &Budget::default());
    assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 6));
    assert_eq!(outcome.stop_reason(), StopReason::Finished);
}

#[test]
fn it_returns_at_once_when_no_job_has_a_choice() {
    let minute = Budget::time(Duration::from_secs(60));
    let outcome = solve(&plain(1, [4, 5, 6]), &minute);
    assert_eq!((outcome.status(), outcome.stop_reason()), (Status::Optimal, StopReason::Finished));

    let overfull =
        build([Machine::new()], [4, 5].map(|time| Job::with_duration(time).with_deadline(6)));
    assert_eq!(solve(&overfull, &minute).stop_reason(), StopReason::Finished);
}

#[test]
fn no_jobs_is_optimal_and_no_machines_is_no_error() {
    let empty = solve(&plain(2, []), &Budget::default());
    assert_eq!((empty.status(), empty.makespan()), (Status::Optimal, 0));
    let stranded = solve(&plain(0, [1]), &Budget::default());
    assert_eq!(stranded.schedule().unplaced()[0].reason, Reason::NoEligibleMachine);
}

#[test]
fn a_job_of_no_duration_fits_a_full_window() {
    let problem = build([Machine::new().with_window(0, 5)], [0, 5].map(Job::with_duration));
    assert_eq!(solve(&problem, &Budget::default()).status(), Status::Optimal);
}

#[test]
fn overload_is_unknown_and_keeps_the_heavier_jobs() {
    let jobs = [1, 5, 7].map(|weight| Job::with_duration(4).with_deadline(6).with_weight(weight));
    let problem = build([Machine::new(), Machine::new()], jobs);
    let outcome = solve(&problem, &Budget::work(500_000));
    assert_eq!(outcome.status(), Status::Unknown);
    assert_eq!(outcome.schedule().on_time_weight(&problem), 12);
}

#[test]
fn a_job_that_fits_nowhere_does_not_hold_up_the_rest() {
    let jobs = [Job::only_on([]).with_weight(100), Job::with_duration(3), Job::with_duration(3)];
    let outcome = solve(&build([Machine::new(), Machine::new()], jobs), &Budget::default());
    assert_eq!(outcome.schedule().unplaced()[0].job, JobId::new(0));
    assert_eq!((outcome.schedule().placed().len(), outcome.makespan()), (2, 3));
}

#[test]
fn each_limit_stops_it_before_it_has_prepared() {
    let flag = CancelFlag::new();
    flag.cancel();
    let problem = plain(20, 1..5_000);
    for (budget, reason) in [
        (Budget::default().with_cancel(flag), StopReason::Cancelled),
        (Budget::time(Duration::ZERO), StopReason::TimeLimit),
        (Budget::work(0), StopReason::WorkLimit),
    ] {
        let outcome = solve(&problem, &budget);
        assert_eq!((outcome.stop_reason(), outcome.status()), (reason, Status::Unknown));
        assert!(outcome.work() < 1_000, "{reason}: {}", outcome.work());
    }
}

#[test]
fn the_work_limit_is_passed_by_one_pass_at_most() {
    let problem = unlike(60, 5);
    for limit in [1_000, 10_000, 100_000, 1_000_000] {
        let work = solve(&problem, &Budget::work(limit)).work();
        assert!((limit..limit + 25_000).contains(&work), "{work} of {limit}");
    }
}

#[test]
fn a_cancel_during_the_run_keeps_the_best_schedule() {
    let flag = CancelFlag::new();
    let budget = Budget::work(u64::MAX).with_cancel(flag.clone()).with_progress(move |progress| {
        if progress.unplaced == 0 {
            flag.cancel();
        }
    });
    let outcome = solve(&unlike(60, 5), &budget);
    assert_eq!(
        (outcome.stop_reason(), outcome.status()),
        (StopReason::Cancelled, Status::Feasible)
    );
}

#[test]
fn progress_improves_and_ends_at_the_answer() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let budget = Budget::work(3_000_000)
        .with_progress(move |now| log.lock().unwrap().push((now.unplaced, now.makespan)));
    let outcome = solve(&plain(4, 20..50), &budget);
    let seen = seen.lock().unwrap();
    assert!(seen.len() > 1 && seen.is_sorted_by(|earlier, later| earlier > later), "{seen:?}");
    assert_eq!(seen.last(), Some(&(0, outcome.makespan())));
}

#[test]
fn the_seed_decides_the_schedule() {
    let problem = plain(4, 20..50);
    let with_seed = |seed| {
        solve_with(&Hysteresis::new().with_seed(seed), &problem, &Budget::work(500_000))
            .into_schedule()
    };
    assert_eq!(with_seed(1), with_seed(1));
    assert_ne!(with_seed(1), with_seed(2));
}

#[test]
fn long_durations_are_coarsened() {
    let problem = plain(2, [3, 3, 2, 2, 2].map(|time| time * 1_000_000_007));
    let outcome = solve_with(&limited_to(2_000), &problem, &Budget::default());
    assert_eq!(outcome.makespan(), 6_000_000_042);
}

#[test]
fn a_problem_beyond_the_neuron_limit_is_refused_with_the_cause() {
    let refusal = |neurons| {
        let result = limited_to(neurons).schedule(&plain(2, [10; 100]), &Budget::default());
        result.unwrap_err().to_string()
    };
    assert!(refusal(800).contains("allows 100 pairs of a job and a lane"));
    assert!(refusal(2_000).contains("neurons even with time steps as long as an average job"));
}
