//! The search is as good as it should be for a fixed amount of work. Work units make this exact.

use allotment_core::{
    Budget, Job, Machine, Outcome, Problem, Scheduler, Status, Window, verify, verify_outcome,
};
use allotment_solver::generate::{Braun, Durations, Planted};
use allotment_solver::{ListHeuristic, Solver, WarmStart};

fn solve(problem: &Problem, millions: u64) -> Outcome {
    let outcome = Solver::new().solve(problem, &Budget::work(millions * 1_000_000));
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    outcome
}

fn percent_gap(problem: &Problem, millions: u64) -> f64 {
    100.0 * solve(problem, millions).gap().unwrap()
}

#[test]
fn every_braun_class_comes_close_to_its_bound() {
    for (class, seed) in Braun::all().zip(1..) {
        assert_eq!(Braun::from_name(&format!("u_{class}")), Some(class));
        let gap = percent_gap(&class.problem(400, 10, seed).unwrap(), 4);
        assert!(gap < 0.7, "{class}: {gap}%");
    }
}

#[test]
fn slow_machines_get_no_job_that_is_too_long_for_them() {
    for (name, seed) in [("c_hihi", 1), ("s_hihi", 2)] {
        let gap =
            percent_gap(&Braun::from_name(name).unwrap().problem(1000, 150, seed).unwrap(), 25);
        assert!(gap < 8.0, "{name}: {gap}%");
    }
}

#[test]
fn ties_between_machines_do_not_stall_the_search() {
    let size = |job: u64| 1000 + job * 7919 % 9000;
    let proportional = |job, machine| Some(size(job) * (10 + machine) / 7);
    let restricted = |job, machine| ((job * 31 + machine * 17) % 5 < 2).then(|| size(job));
    let of_three_kinds = |job, machine| Some(size(job * (1 + machine % 3)));
    let kinds: [&dyn Fn(u64, u64) -> Option<u64>; 3] =
        [&proportional, &restricted, &of_three_kinds];
    for (kind, duration) in kinds.into_iter().enumerate() {
        let jobs =
            (0..600).map(|job| Job::with_durations((0..20).map(|machine| duration(job, machine))));
        let gap =
            percent_gap(&Problem::builder(vec![Machine::new(); 20]).jobs(jobs).build().unwrap(), 8);
        assert!(gap < 0.3, "kind {kind}: {gap}%");
    }
}

#[test]
fn identical_machines_end_together() {
    for prime in [7919, 104_729, 15_485_863] {
        let jobs = (0..100).map(|job| Job::with_duration(500_000 + job * job * prime % 1_000_000));
        let problem = Problem::builder(vec![Machine::new(); 16]).jobs(jobs).build().unwrap();
        assert!(percent_gap(&problem, 5) < 0.02, "{prime}");
    }
}

#[test]
fn tight_deadlines_that_defeat_a_greedy_pass_are_met() {
    for &durations in Durations::ALL {
        for (slack, tiers, seed) in [(0.03, 0, 1), (0.03, 0, 2), (0.01, 4, 3), (0.01, 4, 4)] {
            let planted = Planted::new(durations).with_slack(slack).with_tiers(tiers);
            let (problem, witness) = planted.batch(200, 10, seed).unwrap();
            assert!(witness.is_complete() && verify(&problem, &witness).is_ok());
            let greedy = ListHeuristic::Edf.schedule(&problem, &Budget::default()).unwrap();
            assert_eq!(greedy.status(), Status::Unknown);
            assert!(solve(&problem, 20).schedule().is_complete(), "{durations} {slack} {seed}");
        }
    }
}

#[test]
fn an_overload_is_proved_and_keeps_nearly_all_the_weight_that_it_can() {
    for (&durations, seed) in Durations::ALL.iter().zip(1..) {
        let (problem, _) =
            Planted::new(durations).with_slack(-0.15).with_tiers(4).batch(300, 10, seed).unwrap();
        let outcome = solve(&problem, 10);
        assert_eq!((outcome.status(), outcome.certificates().len()), (Status::Infeasible, 2));
        let (weight, bound) =
            (outcome.schedule().on_time_weight(&problem), outcome.weight_bound().unwrap());
        assert!(weight * 1000 >= bound * 992, "{durations}: {weight} of {bound}");
    }
}

/// Durations that look random, from 1 to `most`.
fn sizes(count: u64, most: u64) -> impl Iterator<Item = u64> + Clone {
    let mix = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
    (1..=count).map(move |job| 1 + mix(mix(job)) % most)
}

#[test]
fn a_budget_too_short_for_the_relaxation_beats_min_min_over_the_braun_classes() {
    let ratios = Braun::all().zip(1..).map(|(class, seed)| {
        let problem = class.problem(1024, 32, seed).unwrap();
        let min_min = ListHeuristic::MinMin.schedule(&problem, &Budget::default()).unwrap();
        solve(&problem, 0).makespan() as f64 / min_min.makespan() as f64
    });
    assert!(ratios.product::<f64>().powf(1.0 / 12.0) < 0.95);
}

#[test]
fn one_limit_for_all_costs_no_job_that_fits_without_it() {
    let jobs = sizes(400, 10_000).map(Job::with_duration);
    let build = |machine, deadline| {
        let jobs = jobs.clone().map(|job| job.with_deadline(deadline));
        Problem::builder(vec![machine; 80]).jobs(jobs).build().unwrap()
    };
    let limit = solve(&build(Machine::new(), None), 10).makespan() * 1001 / 1000;
    for problem in
        [build(Machine::new(), Some(limit)), build(Machine::new().with_window(0, limit), None)]
    {
        let greedy = ListHeuristic::Edf.schedule(&problem, &Budget::default()).unwrap();
        assert!(!greedy.schedule().is_complete());
        assert!(solve(&problem, 30).schedule().is_complete());
    }
}

#[test]
fn shifts_are_packed_tightly_around_jobs_with_deadlines() {
    let shifts = (0..40).map(|day| Window::new(day * 30_000, day * 30_000 + 12_500));
    let machines = vec![Machine::new().with_windows(shifts); 10];
    for urgent in [0, 15] {
        let jobs = sizes(400, 10_000).zip(0..).map(|(size, job)| {
            Job::with_duration(size).with_deadline((job < urgent).then_some(80_000))
        });
        let gap = percent_gap(&Problem::builder(machines.clone()).jobs(jobs).build().unwrap(), 20);
        assert!(gap < 0.5, "{urgent} urgent jobs: {gap}%");
    }
}

#[test]
fn a_few_long_jobs_do_not_crowd_out_many_short_ones() {
    // Each long job must start at once, and then has a machine to itself.
    let long = (0..10).map(|_| Job::with_duration(5000).with_deadline(5010));
    let short = (0..500).map(|job| Job::with_duration(40).with_deadline(100 + 4 * job));
    let jobs = long.chain(short).chain([Job::with_duration(1).with_deadline(1 << 20)]);
    let problem = Problem::builder(vec![Machine::new(); 10]).jobs(jobs).build().unwrap();
    assert_eq!(solve(&problem, 20).schedule().placed().len(), 501);
}

#[test]
fn a_move_cost_keeps_most_jobs_at_home_when_machines_join() {
    let build = |machines| {
        let jobs = sizes(600, 1000).map(Job::with_duration);
        Problem::builder(vec![Machine::new(); machines]).jobs(jobs).build().unwrap()
    };
    let before = solve(&build(4), 1).into_schedule();
    let start = WarmStart::new(&before).with_move_cost(10);
    let after = Solver::new().solve_from(&build(8), &start, &Budget::work(30_000_000));
    let entries = before.placed().iter().zip(after.schedule().placed());
    let moves = entries.filter(|(old, new)| old.machine != new.machine).count();
    assert!(moves < 300 && after.makespan() < before.makespan() * 55 / 100, "{moves} moves");
}
