//! Small batches whose right answer is known, many of them faults of other schedulers.

use std::time::Duration;

use allotment_core::{
    Budget, CancelFlag, Claim, Job, JobId, Machine, MachineId, Outcome, Placement, Problem, Reason,
    Schedule, Scheduler, Speed, Status, StopReason, verify, verify_outcome,
};
use allotment_solver::generate::{Braun, Durations, Planted};
use allotment_solver::{Exact, ListHeuristic, Solver, WarmStart, run_late};

fn identical(machines: usize, durations: &[u64]) -> Problem {
    batch(
        vec![Machine::new(); machines],
        durations.iter().map(|&duration| Job::with_duration(duration)),
    )
}

fn batch(
    machines: impl IntoIterator<Item = Machine>,
    jobs: impl IntoIterator<Item = Job>,
) -> Problem {
    Problem::builder(machines).jobs(jobs).build().unwrap()
}

fn solve(problem: &Problem, budget: &Budget) -> Outcome {
    let outcome = Solver::new().solve(problem, budget);
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    outcome
}

fn braun(jobs: usize, machines: usize) -> Problem {
    Braun::from_name("i_hihi").unwrap().problem(jobs, machines, 1).unwrap()
}

#[test]
fn a_search_without_a_move_ends_at_once() {
    let tied = (0..3000).map(|job| Job::only_on([(MachineId::new(job % 3), 7 + job as u64)]));
    for problem in [identical(1, &[4, 2, 9]), batch(vec![Machine::new(); 3], tied)] {
        let outcome = solve(&problem, &Budget::time(Duration::from_secs(60)));
        assert_eq!(
            (outcome.status(), outcome.stop_reason()),
            (Status::Optimal, StopReason::Finished)
        );
        assert!(outcome.work() < 1_000_000);
    }
}

#[test]
fn an_early_cancel_still_gives_a_schedule() {
    let (problem, flag) = (braun(300, 8), CancelFlag::new());
    flag.cancel();
    let outcome = solve(&problem, &Budget::time(Duration::from_secs(60)).with_cancel(flag));
    assert_eq!(
        (outcome.status(), outcome.stop_reason()),
        (Status::Feasible, StopReason::Cancelled)
    );
    assert_eq!(outcome.work(), solve(&problem, &Budget::work(0)).work());
}

#[test]
fn every_phase_of_a_large_batch_keeps_to_the_budget() {
    let problem = braun(100_000, 4);
    let greedy = solve(&problem, &Budget::work(0)).work();
    for budget in [0, 10, 20, 35, 50, 70].map(|millions| millions * 1_000_000) {
        let work = Solver::new().solve(&problem, &Budget::work(budget)).work();
        assert!(work <= budget + greedy, "{work} of {budget}");
    }
    let outcome = solve(&problem, &Budget::time(Duration::ZERO));
    assert_eq!((outcome.stop_reason(), outcome.work()), (StopReason::TimeLimit, greedy));
}

#[test]
fn a_warm_start_is_kept_without_any_budget() {
    let problem = identical(2, &[3, 3, 2, 2, 2]);
    assert_eq!(solve(&problem, &Budget::work(0)).makespan(), 7);
    let start =
        WarmStart::new(&Schedule::from_lanes(&problem, |job| Some(usize::from(job.index() >= 2))));
    assert_eq!(Solver::new().solve_from(&problem, &start, &Budget::work(0)).makespan(), 6);
}

#[test]
fn a_move_cost_keeps_a_replan_from_churning() {
    let before = solve(&braun(300, 8), &Budget::work(3_000_000));
    let grown = braun(310, 8);
    let replan = |move_cost| {
        let start = WarmStart::new(before.schedule()).with_move_cost(move_cost);
        let after = Solver::new().solve_from(&grown, &start, &Budget::work(10_000_000));
        let moved =
            |old: &&Placement| after.schedule().placement(old.job).unwrap().machine != old.machine;
        (before.schedule().placed().iter().filter(moved).count(), after.makespan())
    };
    let (free, priced, pinned) =
        (replan(0), replan(before.makespan() / 500), replan(before.makespan()));
    assert!(
        pinned.0 == 0 && 0 < priced.0 && priced.0 < free.0 / 2,
        "{free:?} {priced:?} {pinned:?}"
    );
    assert!(free.1 <= priced.1 && priced.1 < pinned.1, "{free:?} {priced:?} {pinned:?}");
}

#[test]
fn a_move_that_gains_more_than_a_fraction_of_a_tick_is_made() {
    let problem = identical(2, &[5, 1]);
    let start = WarmStart::new(&Schedule::from_lanes(&problem, |_| Some(0)));
    let makespans = [(1, 1000), (999, 1000), (3, 2)].map(|(ticks, moves)| {
        let start = start.clone().with_move_cost_ratio(ticks, moves);
        Solver::new().solve_from(&problem, &start, &Budget::default()).makespan()
    });
    assert_eq!(makespans, [5, 5, 6]);
}

#[test]
fn jobs_of_no_duration_are_dealt_evenly() {
    let durations: Vec<u64> = (0..1008).map(|job| if job < 8 { 10 } else { 0 }).collect();
    let mut counts = [0; 4];
    let outcome = solve(&identical(4, &durations), &Budget::default());
    outcome.schedule().placed().iter().for_each(|entry| counts[entry.machine.index()] += 1);
    assert_eq!((counts, outcome.makespan()), ([252; 4], 20));
}

#[test]
fn a_job_of_no_duration_fits_beside_one_that_fills_the_window() {
    let problem = batch([Machine::new().with_window(0, 5)], [5, 0].map(Job::with_duration));
    assert_eq!(solve(&problem, &Budget::default()).status(), Status::Optimal);
}

#[test]
fn an_empty_problem_is_optimal() {
    for machines in [0, 2] {
        let outcome = solve(&identical(machines, &[]), &Budget::default());
        assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 0));
    }
    assert_eq!(solve(&identical(0, &[1]), &Budget::default()).status(), Status::Infeasible);
}

#[test]
fn no_shard_stays_empty() {
    for durations in [[10, 1, 1], [10, 0, 0], [0, 0, 0]] {
        let outcome = solve(&identical(3, &durations), &Budget::default());
        let mut machines: Vec<_> =
            outcome.schedule().placed().iter().map(|entry| entry.machine.index()).collect();
        machines.sort_unstable();
        assert_eq!(machines, [0, 1, 2]);
    }
}

#[test]
fn an_urgent_job_that_fits_nowhere_is_left_out_with_its_reason() {
    let jobs = [
        Job::with_durations([None]).with_weight(100),
        Job::with_duration(3),
        Job::with_duration(4),
    ];
    let outcome = solve(&batch([Machine::new()], jobs), &Budget::default());
    assert_eq!(
        (outcome.status(), outcome.makespan(), outcome.weight_bound()),
        (Status::Infeasible, 7, Some(2))
    );
    assert_eq!(outcome.schedule().unplaced()[0].reason, Reason::NoEligibleMachine);
    assert_eq!(outcome.conflict().unwrap().jobs, [JobId::new(0)]);
}

#[test]
fn a_conflict_names_only_the_jobs_and_the_span_that_do_not_fit() {
    // Sixty jobs have time to spare; three compete for the second machine between 10 and 20.
    let easy =
        (0..60).map(|job| Job::with_durations([Some(1 + job % 5), None]).with_deadline(1000));
    let rivals = (0..3).map(|_| Job::with_durations([None, Some(4)]).with_deadline(20));
    let problem = batch([Machine::new(), Machine::new().with_window(10, 500)], easy.chain(rivals));
    let outcome = solve(&problem, &Budget::default());
    let conflict = outcome.conflict().unwrap();
    assert_eq!(
        (&conflict.jobs[..], conflict.from, conflict.until),
        (&[60, 61, 62].map(JobId::new)[..], 10, Some(20))
    );
    assert!(outcome.certificates().iter().any(|proof| proof.claim == Claim::Infeasible));
    assert_eq!((outcome.schedule().placed().len(), outcome.weight_bound()), (62, Some(62)));
}

#[test]
fn late_jobs_run_after_the_others() {
    let jobs = [
        Job::with_duration(4).with_deadline(4),
        Job::with_duration(3).with_deadline(5).with_weight(2),
    ];
    let problem = batch([Machine::new()], jobs);
    let schedule = run_late(&problem, solve(&problem, &Budget::default()).schedule());
    assert_eq!(verify(&problem, &schedule), Ok(()));
    let times: Vec<_> =
        schedule.placed().iter().map(|entry| (entry.start, entry.end, entry.late)).collect();
    assert_eq!(times, [(3, 7, true), (0, 3, false)]);
}

#[test]
fn late_jobs_end_together_and_the_heaviest_start_first() {
    let jobs = [(1, 9), (1, 8), (2, 1)];
    let jobs =
        jobs.map(|(size, weight)| Job::with_duration(size).with_deadline(0).with_weight(weight));
    let problem = batch(vec![Machine::new(); 2], jobs);
    let schedule = run_late(&problem, solve(&problem, &Budget::default()).schedule());
    let times: Vec<_> = schedule.placed().iter().map(|entry| (entry.start, entry.end)).collect();
    assert_eq!(times, [(0, 1), (1, 2), (0, 2)]);
}

#[test]
fn a_far_deadline_does_not_blur_the_near_ones() {
    let (tight, _) = Planted::new(Durations::Uniform).batch(200, 8, 1).unwrap();
    let machines = tight
        .machines()
        .iter()
        .map(|machine| Machine::new().with_window(machine.windows()[0].from, None));
    let jobs = tight
        .job_ids()
        .map(|job| Job::only_on(tight.durations(job)).with_deadline(tight.deadline(job)));
    let far = (0..20).map(|_| Job::with_duration(5).with_deadline(1 << 60));
    let problem = batch(machines, jobs.chain(far));
    assert!(!solve(&problem, &Budget::work(0)).schedule().is_complete());
    assert!(solve(&problem, &Budget::work(20_000_000)).schedule().is_complete());
}

#[test]
fn jobs_of_two_sizes_are_proved_not_to_fit_any_tighter() {
    // In units of 100 the jobs are 30 * 3 + 71 = 161, so one of the 20 machines needs 9.
    let sizes =
        (0..30).map(|job| 300 + job % 3).chain((0..71).map(|job| 100 + u64::from(job % 9 == 0)));
    let problem = identical(20, &sizes.collect::<Vec<_>>());
    let outcome = solve(&problem, &Budget::default());
    assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 900));
}

#[test]
fn many_speeds_need_no_matrix() {
    let machines = (0..1100).map(|at| Machine::new().with_speed(Speed::ratio(1000 + at, 1000)));
    let problem =
        batch(machines, (0..30_000).map(|job| Job::with_work(1000 + job * 7919 % 100_000)));
    let outcome = solve(&problem, &Budget::work(30_000_000));
    assert!(outcome.gap().unwrap() < 0.001, "{:?}", outcome.gap());
}

#[test]
fn exact_search_refuses_a_batch_that_it_cannot_hold() {
    let refusal =
        Exact::new().schedule(&identical(3000, &[1; 3000]), &Budget::default()).unwrap_err();
    assert!(refusal.to_string().contains("3000 jobs and 3000 lanes"));
}

const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<(Solver, Exact, ListHeuristic, WarmStart)>();
};
