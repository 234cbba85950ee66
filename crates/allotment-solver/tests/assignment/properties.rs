//! What holds for every problem.

use crate::common::{best_schedule, every_schedule, problems, rank, seeded, tiny_problems};
use allotment_core::{
    Budget, Outcome, Problem, Schedule, Scheduler, Status, StopReason, verify, verify_outcome,
};
use allotment_neural::Hysteresis;
use allotment_solver::{Exact, ListHeuristic, Solver, WarmStart, run_late};
use proptest::prelude::*;

fn outcomes(problem: &Problem, budget: &Budget) -> Vec<(String, Outcome)> {
    let mut all: Vec<Box<dyn Scheduler>> =
        vec![Box::new(Solver::new()), Box::new(Exact::new()), Box::new(Hysteresis::new())];
    all.extend(ListHeuristic::ALL.iter().map(|&rule| Box::new(rule) as Box<dyn Scheduler>));
    let outcomes = all.iter().map(|one| (one.name().to_owned(), one.schedule(problem, budget)));
    outcomes.map(|(name, outcome)| (name, outcome.unwrap())).collect()
}

fn budgets() -> impl Strategy<Value = Budget> {
    (0..22_u32, 0..8_u64).prop_map(|(bits, times)| Budget::work((times << bits) / 8))
}

fn scrambled(problem: &Problem, seed: usize) -> Schedule {
    Schedule::from_lanes(problem, |job| {
        Some(
            (seed >> (job.index() % 16)).wrapping_mul(job.index() + 1)
                % (problem.lanes().len() + 1),
        )
    })
}

fn moves(before: &Schedule, after: &Schedule) -> u64 {
    let moved = after.placed().iter().filter(|entry| {
        before.placement(entry.job).is_some_and(|old| old.machine != entry.machine)
    });
    moved.count() as u64
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn tiny_batches_get_the_brute_force_answer(problem in tiny_problems()) {
        let best = best_schedule(&problem);
        let status = if best.is_complete() { Status::Optimal } else { Status::Infeasible };
        for scheduler in [&Solver::new() as &dyn Scheduler, &Exact::new()] {
            let outcome = scheduler.schedule(&problem, &Budget::default()).unwrap();
            prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
            prop_assert_eq!(rank(&problem, outcome.schedule()), rank(&problem, &best));
            prop_assert_eq!((outcome.status(), outcome.stop_reason()), (status, StopReason::Finished));
        }
    }

    #[test]
    fn no_claim_contradicts_brute_force(problem in tiny_problems(), budget in budgets()) {
        let best = best_schedule(&problem);
        for (name, outcome) in outcomes(&problem, &budget) {
            prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()), "{}", name);
            prop_assert!(outcome.lower_bound().is_none_or(|bound| bound <= best.makespan()), "{}", name);
            let weight = best.on_time_weight(&problem);
            prop_assert!(outcome.weight_bound().is_none_or(|bound| bound >= weight), "{}", name);
            if let Some(conflict) = outcome.conflict() {
                let fit = |all: Schedule| conflict.jobs.iter().all(|&job| all.placement(job).is_some());
                prop_assert!(!every_schedule(&problem).any(fit), "{}", name);
            }
        }
    }

    #[test]
    fn a_move_cost_is_traded_exactly(problem in tiny_problems(), seed: usize, cost in 1..6_u64) {
        let before = scrambled(&problem, seed);
        let with_moves = |schedule: &Schedule| {
            let (weight, weightless, makespan) = rank(&problem, schedule);
            (weight, weightless, makespan + cost * moves(&before, schedule))
        };
        let start = WarmStart::new(&before).with_move_cost(cost);
        let outcome = Solver::new().solve_from(&problem, &start, &Budget::default());
        prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
        let best = every_schedule(&problem).map(|schedule| with_moves(&schedule)).min();
        prop_assert_eq!(Some(with_moves(outcome.schedule())), best);
    }

    #[test]
    fn every_answer_passes_the_verifier(problem in problems(0..90, 0..9), budget in budgets()) {
        let outcomes = outcomes(&problem, &budget);
        for (name, outcome) in &outcomes {
            prop_assert_eq!(verify_outcome(&problem, outcome), Ok(()), "{}", name);
            for (_, other) in outcomes.iter().filter(|(_, other)| other.schedule().is_complete()) {
                prop_assert_ne!(outcome.status(), Status::Infeasible, "{}", name);
                prop_assert!(outcome.lower_bound().is_none_or(|bound| bound <= other.makespan()), "{}", name);
            }
        }
    }

    #[test]
    fn the_solver_is_no_worse_than_a_greedy_pass(problem in problems(0..90, 0..9), budget in budgets()) {
        let greedy = ListHeuristic::Edf.schedule(&problem, &Budget::default()).unwrap();
        let outcome = Solver::new().solve(&problem, &budget);
        prop_assert!(rank(&problem, outcome.schedule()) <= rank(&problem, greedy.schedule()));
    }

    #[test]
    fn a_seed_and_a_work_budget_give_one_answer(problem in problems(30..90, 2..9), seed: u64) {
        let solver = Solver::new().with_seed(seed);
        #[cfg(feature = "rayon")]
        let solver = solver.with_threads(seed as usize % 4);
        let [first, second] = [(); 2].map(|()| solver.solve(&problem, &Budget::work(2_000_000)));
        prop_assert_eq!(verify_outcome(&problem, &first), Ok(()));
        prop_assert_eq!((first.schedule(), first.work()), (second.schedule(), second.work()));
    }

    #[test]
    fn a_warm_start_is_never_made_worse(
        problem in problems(0..60, 0..7),
        budget in budgets(),
        cost in 0..3_u64,
    ) {
        let before = Solver::new().with_seed(1).solve(&problem, &Budget::work(1_000_000));
        let start = WarmStart::new(before.schedule()).with_move_cost(cost);
        let after = Solver::new().solve_from(&problem, &start, &budget);
        prop_assert_eq!(verify_outcome(&problem, &after), Ok(()));
        prop_assert!(rank(&problem, after.schedule()) <= rank(&problem, before.schedule()));
    }

    #[test]
    fn a_warm_start_from_another_problem_does_no_harm(
        problem in problems(0..40, 0..6),
        other in problems(0..40, 0..6),
        budget in budgets(),
        cost in 0..3_u64,
    ) {
        let start = WarmStart::new(&scrambled(&other, 0x5eed_5eed)).with_move_cost(cost);
        let outcome = Solver::new().solve_from(&problem, &start, &budget);
        prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
    }

    #[test]
    fn late_jobs_move_no_other(problem in problems(0..40, 0..5), seed: usize) {
        let before = scrambled(&problem, seed);
        let after = run_late(&problem, &before);
        prop_assert_eq!(verify(&problem, &after), Ok(()));
        for entry in before.placed() {
            prop_assert_eq!(after.placement(entry.job), Some(entry));
        }
        for entry in after.unplaced() {
            let stays = |(machine, _)| {
                problem.lanes()[problem.lanes_of(machine)].iter().any(|lane| lane.closes == u64::MAX)
            };
            prop_assert!(!problem.durations(entry.job).any(stays));
        }
    }

    #[test]
    fn no_idle_machine_could_relieve_another(problem in problems(0..14, 1..9), budget in budgets()) {
        let schedule = Solver::new().solve(&problem, &budget).into_schedule();
        let count = |machine| schedule.placed().iter().filter(|entry| entry.machine == machine).count();
        for entry in schedule.placed().iter().filter(|entry| count(entry.machine) > 1) {
            let due = problem.deadline(entry.job).unwrap_or(u64::MAX).min(schedule.makespan());
            for (idle, duration) in problem.durations(entry.job).filter(|&(machine, _)| count(machine) == 0) {
                let lanes = &problem.lanes()[problem.lanes_of(idle)];
                prop_assert!(!lanes.iter().any(|lane| lane.fits(duration, Some(due))));
            }
        }
    }
}
