//! What the solver proves, and that it claims no more.

use allotment_core::{
    Budget, Claim, Job, JobId, Machine, MachineId, Outcome, Problem, Scheduler, Status, StopReason,
    verify_outcome,
};
use allotment_solver::generate::{Braun, Durations, Planted};
use allotment_solver::{ListHeuristic, Solver};

fn solve(problem: &Problem, millions: u64) -> Outcome {
    let outcome = Solver::new().solve(problem, &Budget::work(millions * 1_000_000));
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    outcome
}

fn batch(machines: usize, jobs: impl IntoIterator<Item = Job>) -> Problem {
    Problem::builder(vec![Machine::new(); machines]).jobs(jobs).build().unwrap()
}

fn certifies(outcome: &Outcome, claim: Claim) -> bool {
    outcome.certificates().iter().any(|proof| proof.claim == claim)
}

/// A number from 10 to 99 that looks random.
fn size(at: u64) -> u64 {
    10 + (at + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(32)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        / 7
        % 90
}

#[test]
fn a_small_clash_is_named_and_does_not_spoil_the_rest() {
    for (deadline, sizes) in [(None, [30, 30]), (Some(100_000), [30, 25])] {
        let loose = (0..600).map(|job| {
            Job::with_durations((0..8).map(|at| size(8 * job + at)))
                .with_deadline(deadline.map(|it| it + job))
        });
        let clash = sizes.map(|size| Job::only_on([(MachineId::new(0), size)]).with_deadline(50));
        let outcome = solve(&batch(8, loose.clone().chain(clash.clone())), 20);
        assert_eq!(outcome.conflict().unwrap().jobs, [600, 601].map(JobId::new));
        assert!(
            certifies(&outcome, Claim::Infeasible) && certifies(&outcome, Claim::WeightAtMost(601))
        );
        let bound =
            solve(&batch(8, loose.chain(clash.into_iter().skip(1))), 20).lower_bound().unwrap();
        assert!(outcome.makespan() * 100 <= bound * 101, "{} for {bound}", outcome.makespan());
    }
}

#[test]
fn separate_clashes_add_up() {
    let clashes = (0..6).map(|job| {
        Job::only_on([(MachineId::new(job / 2), 30)]).with_deadline(50).with_weight(1 + job as u64)
    });
    let outcome =
        solve(&batch(4, clashes.chain((0..100).map(|job| Job::with_duration(size(job))))), 5);
    assert!(certifies(&outcome, Claim::WeightAtMost(100 + 2 + 4 + 6)));
}

#[test]
fn a_pigeonhole_is_seen_at_once() {
    for (spread, loose) in [(5, 0), (1, 130), (5, 2000)] {
        let tight = (0..19).map(|job| Job::with_duration(100 + job % spread).with_deadline(150));
        let others = (0..loose).map(|job| Job::with_duration(size(job)).with_deadline(100_000));
        let outcome = solve(&batch(16, tight.chain(others)), 2);
        assert_eq!(
            (outcome.status(), outcome.conflict().unwrap().jobs.len()),
            (Status::Infeasible, 19)
        );
        assert!(
            certifies(&outcome, Claim::Infeasible)
                && certifies(&outcome, Claim::WeightAtMost(16 + loose))
        );
    }
}

#[test]
fn a_run_below_its_bound_on_weight_has_not_finished() {
    let mut open = 0;
    for seed in 0..8 {
        let planted = Planted::new(Durations::Uniform).with_slack(-0.3).with_tiers(1);
        let (problem, _) = planted.batch(60, 6, seed).unwrap();
        let jobs = (0..60).map(|job| {
            Job::with_duration(10 * size(60 * seed + job))
                .with_deadline(2005)
                .with_weight(size(job))
        });
        for problem in [problem, batch(4, jobs)] {
            let outcome = solve(&problem, 3);
            if outcome.weight_bound() > Some(outcome.schedule().on_time_weight(&problem)) {
                assert_eq!(outcome.stop_reason(), StopReason::WorkLimit);
                open += 1;
            }
        }
    }
    assert!(open > 0);
}

#[test]
fn bin_packing_and_exact_search_leave_a_certificate() {
    let two_sizes =
        (0..30).map(|job| 300 + job % 3).chain((0..71).map(|job| 100 + u64::from(job % 9 == 0)));
    let rows = [[4, 9], [5, 3], [6, 4], [2, 2], [7, 8]];
    for problem in [
        batch(2, [5, 5, 5].map(Job::with_duration)),
        batch(16, (0..19).map(|job| Job::with_duration(100 + job))),
        batch(20, two_sizes.map(Job::with_duration)),
        batch(2, rows.map(Job::with_durations)),
    ] {
        let outcome = solve(&problem, 20);
        assert_eq!(outcome.status(), Status::Optimal);
        assert!(certifies(&outcome, Claim::MakespanAtLeast(outcome.makespan())), "{outcome:?}");
    }
}

#[test]
fn two_jobs_for_each_machine_get_a_close_bound() {
    for name in ["s_hihi", "s_lohi"] {
        let outcome = solve(&Braun::from_name(name).unwrap().problem(48, 24, 1).unwrap(), 40);
        assert!(outcome.gap().unwrap() < 0.02, "{name}: {:?}", outcome.gap());
    }
}

#[test]
fn long_jobs_that_must_start_early_get_a_close_bound_on_weight() {
    let jobs = (0..600).map(|job| {
        Job::with_duration(size(job))
            .with_deadline(size(job) + 2 * size(job + 600) - 20)
            .with_weight(size(job + 1200))
    });
    let problem = batch(100, jobs);
    let outcome = solve(&problem, 60);
    let (weight, bound) =
        (outcome.schedule().on_time_weight(&problem), outcome.weight_bound().unwrap());
    assert!(
        weight * 100 >= bound * 96 && certifies(&outcome, Claim::WeightAtMost(bound)),
        "{weight} of {bound}"
    );
}

#[test]
fn a_list_heuristic_without_a_budget_still_bounds_by_the_longest_job() {
    let jobs = (0..3000).map(|job| Job::with_duration(if job == 2990 { 5000 } else { size(job) }));
    let outcome = ListHeuristic::Sufferage.schedule(&batch(2000, jobs), &Budget::work(0)).unwrap();
    assert_eq!(outcome.lower_bound(), Some(5000));
}
