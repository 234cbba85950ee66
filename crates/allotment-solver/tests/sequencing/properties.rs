//! What holds for every problem.

use allotment_core::{
    Budget, JobId, Outcome, Problem, Reason, Schedule, Scheduler, Status, verify, verify_outcome,
};
use allotment_solver::{Exact, Heft, Solver, WarmStart, run_late};
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_assert, prop_assert_eq, proptest};

use crate::brute_force::{self, Rank};
use crate::random::{self, problem};

/// Problems that the sequencing engine gets, with their seeds.
fn problems(count: usize, jobs: impl Fn(usize) -> usize) -> impl Iterator<Item = (u64, Problem)> {
    let all = (0..).map(move |seed| (seed, problem(seed, jobs(seed as usize / 2))));
    all.filter(|(_, problem)| !problem.has_only(allotment_core::Features::BASIC)).take(count)
}

fn checked(seed: u64, problem: &Problem, outcome: &Outcome) -> Rank {
    assert_eq!(verify_outcome(problem, outcome), Ok(()), "seed {seed}");
    brute_force::rank(problem, outcome.schedule().placed())
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn tiny_problems_are_solved_and_proved(problem in random::problems(2..=5)) {
        let best = brute_force::best(&problem);
        let proved = if (best.0, best.1) == (0, 0) { Status::Optimal } else { Status::Infeasible };
        let exact = Exact::new().schedule(&problem, &Budget::default()).unwrap();
        for outcome in [Solver::new().solve(&problem, &Budget::default()), exact] {
            prop_assert_eq!((checked(0, &problem, &outcome), outcome.status()), (best, proved));
        }
    }

    #[test]
    fn no_bound_passes_the_optimum_and_no_reason_is_false(problem in random::problems(6..=7)) {
        let best = Exact::new().schedule(&problem, &Budget::default()).unwrap();
        // Too little work for exact search to finish.
        let outcome = Solver::new().solve(&problem, &Budget::work(60_000));
        prop_assert!(checked(0, &problem, &outcome) >= checked(0, &problem, &best));
        prop_assert!(outcome.objective_bound() <= best.objective_value());
        prop_assert!(outcome.conflict().is_none() || best.status() == Status::Infeasible);
        for entry in outcome.schedule().unplaced() {
            let could_run =
                matches!(entry.reason, Reason::CrowdedOut | Reason::PredecessorLeftOut { .. });
            prop_assert!(could_run || best.schedule().placement(entry.job).is_none());
        }
    }
}

#[test]
fn search_is_valid_repeatable_and_never_behind_heft_or_its_warm_start() {
    for (seed, problem) in problems(150, |seed| [15, 45, 130][seed % 3]) {
        let heft = Heft::new().schedule(&problem, &Budget::default()).unwrap();
        let solve = |work| Solver::new().with_seed(seed).solve(&problem, &Budget::work(work));
        let (first, searched) = (solve(0), solve(4_000_000));
        assert!(checked(seed, &problem, &first) <= checked(seed, &problem, &heft), "seed {seed}");
        assert!(
            checked(seed, &problem, &searched) <= checked(seed, &problem, &first),
            "seed {seed}"
        );
        assert!(seed % 8 > 0 || solve(4_000_000).schedule() == searched.schedule(), "seed {seed}");

        let start = WarmStart::new(searched.schedule()).with_move_cost(seed % 3);
        let again = Solver::new().solve_from(&problem, &start, &Budget::work(seed % 2 * 1_000_000));
        assert!(
            checked(seed, &problem, &again) <= checked(seed, &problem, &searched),
            "seed {seed}"
        );
    }
}

#[cfg(feature = "rayon")]
#[test]
fn threads_give_one_valid_answer() {
    for (seed, problem) in problems(40, |seed| [45, 130][seed % 2]) {
        let solve = || Solver::new().with_threads(3).solve(&problem, &Budget::work(2_000_000));
        let outcome = solve();
        checked(seed, &problem, &outcome);
        assert_eq!(solve().schedule(), outcome.schedule(), "seed {seed}");
    }
}

#[test]
fn any_lanes_and_any_warm_start_give_a_valid_schedule() {
    for (seed, problem) in problems(300, |_| 25) {
        let lane_of =
            |job: JobId| (job.index() * 7 + seed as usize).checked_rem(problem.lanes().len());
        assert_eq!(
            verify(&problem, &Schedule::from_lanes(&problem, lane_of)),
            Ok(()),
            "seed {seed}"
        );
        let other = Heft::new()
            .schedule(&crate::random::problem(seed + 1, 30), &Budget::default())
            .unwrap();
        let start = WarmStart::new(other.schedule()).with_move_cost(2);
        checked(
            seed,
            &problem,
            &Solver::new().solve_from(&problem, &start, &Budget::work(300_000)),
        );
    }
}

#[test]
fn late_jobs_are_added_without_moving_the_others() {
    let mut added = 0;
    for (seed, problem) in problems(300, |_| 25) {
        let outcome = Solver::new().solve(&problem, &Budget::work(100_000));
        let (before, after) = (outcome.schedule().clone(), run_late(&problem, outcome.schedule()));
        for entry in before.placed() {
            let kept = after.placement(entry.job).map(|it| (it.machine, it.start));
            assert_eq!(kept, Some((entry.machine, entry.start)), "seed {seed}");
        }
        added += after.placed().len() - before.placed().len();
        checked(seed, &problem, &outcome.with_schedule(after).with_objective_of(&problem));
    }
    assert!(added > 100);
}
