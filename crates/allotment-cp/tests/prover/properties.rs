//! Every claim of the prover holds, and where its model is exact it reaches the optimum. It starts
//! from an empty schedule and has no search to lean on.

use allotment_core::{Budget, Conflict, Outcome, Problem, Schedule, StopReason, verify};
use allotment_cp::ClauseLearning;
use allotment_solver::{Aim, Exact, Finding, Prover};

use crate::brute_force::{self, Rank, rank};
use crate::random::{SMALL, Units, problem};

/// Holds each finding against the optimum. Returns whether the prover proved that optimum.
fn settles(problem: &Problem, optimum: Rank, seed: u64) -> bool {
    let budget = Budget::work(2_000_000_000);
    let mut meter = budget.start(0);
    let outcome = |schedule| Outcome::new(schedule, &budget.start(0)).with_objective_of(problem);
    let mut best = outcome(Schedule::from_placements(problem, []));
    let prover = ClauseLearning::new();
    assert!(prover.takes(problem));
    let mut search = prover.start(problem, &best, seed, &mut meter);
    let is_feasible = (optimum.0, optimum.1) == (0, 0);
    for turn in seed.. {
        let aim = [Aim::Prove, Aim::Bound, Aim::Improve][turn as usize % 3];
        let until = if aim == Aim::Improve { meter.share_used() + 0.0001 } else { 1.0 };
        let own = rank(problem, best.schedule());
        match search.step(aim, &best, &mut meter, until) {
            Finding::Proposal(placed) => {
                let schedule = Schedule::from_placements(problem, placed);
                if verify(problem, &schedule).is_ok() && rank(problem, &schedule) < own {
                    assert!(
                        rank(problem, &schedule) >= optimum,
                        "seed {seed}: the optimum is none"
                    );
                    best = best
                        .conflict()
                        .cloned()
                        .into_iter()
                        .fold(outcome(schedule), Outcome::with_conflict);
                }
            }
            Finding::ValueAtLeast(bound) => {
                assert!(is_feasible && bound <= optimum.2, "seed {seed}: {bound} > {optimum:?}");
                best = match problem.objective().is_sum() {
                    true => best.with_objective_bound(bound),
                    false => best.with_lower_bound(bound as u64),
                };
            }
            Finding::Infeasible => {
                assert!(!is_feasible, "seed {seed}: it fits");
                best = best.with_conflict(Conflict::new(Vec::new(), 0, None));
            }
            Finding::MostWeight => {
                assert_eq!((own.0, own.1), (optimum.0, optimum.1), "seed {seed}")
            }
            Finding::Best => {
                assert_eq!(own, optimum, "seed {seed}");
                return true;
            }
            _ if aim == Aim::Prove => break,
            _ => {}
        }
    }
    false
}

/// Returns how many of the problems it settled.
fn against_brute_force(seeds: std::ops::Range<u64>, units: Units, is_in_range: bool) -> usize {
    let settled = seeds.filter(|&seed| {
        let (problem, is_exact) = problem(seed, 4, units);
        let is_settled = settles(&problem, brute_force::best(&problem), seed);
        assert!(is_settled || !is_exact || !is_in_range, "seed {seed} is not settled");
        is_settled
    });
    settled.count()
}

#[test]
fn agrees_with_the_brute_force() {
    assert!(against_brute_force(0..300, SMALL, true) > 225);
}

#[test]
fn is_exact_with_a_common_factor_a_late_start_and_the_largest_amounts() {
    let units = Units { epoch: 1 << 60, time: 1 << 50, jitter: 1, amount: 1 << 58 };
    assert!(against_brute_force(400..450, units, true) > 35);
}

#[test]
fn is_exact_with_times_that_just_fit() {
    let units = Units { epoch: 0, time: 4_000_000, jitter: 1000, amount: 1_000_003 };
    assert!(against_brute_force(500..550, units, true) > 35);
}

#[test]
fn claims_nothing_false_with_times_that_it_must_round() {
    for (first, time) in [(600, 40_000_000), (700, 1 << 55)] {
        let units = Units { epoch: 7, time, jitter: 3, amount: 1 << 58 };
        assert!(against_brute_force(first..first + 40, units, false) < 40);
    }
}

/// These are large enough for clauses to be learned, and for restarts.
#[test]
fn agrees_with_exhaustive_search() {
    let mut compared = 0;
    for seed in 1000..1120 {
        let (problem, is_exact) = problem(seed, 7, SMALL);
        let exhaustive =
            allotment_core::Scheduler::schedule(&Exact::new(), &problem, &Budget::work(3_000_000))
                .unwrap();
        if exhaustive.stop_reason() == StopReason::Finished {
            let is_settled = settles(&problem, rank(&problem, exhaustive.schedule()), seed);
            assert!(is_settled || !is_exact, "seed {seed} is not settled");
            compared += 1;
        }
    }
    assert!(compared > 30, "{compared}");
}
