//! The solver's promises hold with a prover, and with one that misbehaves.

use std::sync::{Arc, Mutex};

use allotment_core::{
    Budget, CancelFlag, Meter, Outcome, Placement, Problem, Status, StopReason, verify_outcome,
};
use allotment_solver::{Aim, Finding, ProofSearch, Prospect, Prover, Solver, WarmStart};

use crate::brute_force::{self, rank};
use crate::cases::{shop, solver};
use crate::random::{SMALL, problem};

const WORK: u64 = 20_000_000;

/// Gives one finding, and then nothing.
#[derive(Clone, Copy, Debug)]
struct Scripted(Option<fn(&Outcome) -> Finding>);

impl Prover for Scripted {
    fn takes(&self, _: &Problem) -> bool {
        true
    }

    fn start(&self, _: &Problem, _: &Outcome, _: u64, _: &mut Meter) -> Box<dyn ProofSearch> {
        Box::new(*self)
    }
}

impl ProofSearch for Scripted {
    fn step(&mut self, _: Aim, best: &Outcome, _: &mut Meter, _: f64) -> Finding {
        self.0.take().map_or(Finding::Nothing, |finding| finding(best))
    }

    fn prospect(&self) -> Prospect {
        Prospect::Nothing
    }
}

#[test]
fn a_prover_that_fails_costs_no_schedule_and_proves_nothing() {
    let faults: [fn(&Outcome) -> Finding; 4] = [
        |_| panic!("an overflow"),
        |_| Finding::Infeasible,
        |best| Finding::ValueAtLeast(u128::from(best.makespan()) + 1),
        |best| {
            let at_once = |it: &Placement| Placement::new(it.job, it.machine, 0, 0, 0);
            Finding::Proposal(best.schedule().placed().iter().map(at_once).collect())
        },
    ];
    let problem = shop(3, 10, None);
    for fault in faults {
        let outcome = Solver::new()
            .with_prover(Scripted(Some(fault)))
            .solve(&problem, &Budget::work(WORK / 4));
        verify_outcome(&problem, &outcome).unwrap();
        assert_eq!((outcome.status(), outcome.rests_on_prover()), (Status::Feasible, false));
        assert!(outcome.work() >= WORK / 4, "the search has the rest");
    }
}

#[test]
fn together_they_reach_the_optimum_and_claim_no_more() {
    for seed in 2000..2060 {
        let (problem, is_exact) = problem(seed, 4, SMALL);
        let outcome = solver().with_seed(seed).solve(&problem, &Budget::work(WORK));
        verify_outcome(&problem, &outcome).unwrap();
        let (found, optimum) = (rank(&problem, outcome.schedule()), brute_force::best(&problem));
        assert!(outcome.objective_bound().is_none_or(|bound| bound <= optimum.2), "seed {seed}");
        assert!(
            outcome.status() != Status::Infeasible || (optimum.0, optimum.1) != (0, 0),
            "seed {seed}"
        );
        if is_exact || outcome.stop_reason() == StopReason::Finished {
            assert_eq!(
                (found, outcome.stop_reason()),
                (optimum, StopReason::Finished),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn one_seed_gives_one_answer_within_the_budget() {
    let problem = shop(8, 8, None);
    for threads in [1, 2] {
        let solver = solver().with_seed(3).with_threads(threads);
        let [first, second] = [(); 2].map(|()| solver.solve(&problem, &Budget::work(WORK)));
        verify_outcome(&problem, &first).unwrap();
        assert_eq!(first.schedule(), second.schedule());
        assert_eq!((first.lower_bound(), first.work()), (second.lower_bound(), second.work()));
        assert!(first.work() < WORK + WORK / 10);
    }
}

#[test]
fn a_cancelled_run_stops_with_the_schedule_that_it_last_reported() {
    let (problem, flag, seen) =
        (shop(8, 8, None), CancelFlag::new(), Arc::new(Mutex::new(Vec::new())));
    let (cancel, log) = (flag.clone(), seen.clone());
    let budget = Budget::work(u64::MAX / 2).with_cancel(flag).with_progress(move |progress| {
        let mut log = log.lock().unwrap();
        log.push(progress.makespan);
        if log.len() == 2 {
            cancel.cancel();
        }
    });
    let outcome = solver().solve(&problem, &budget);
    let seen = seen.lock().unwrap();
    assert_eq!(
        (outcome.stop_reason(), Some(&outcome.makespan())),
        (StopReason::Cancelled, seen.last())
    );
    assert!(seen.is_sorted_by(|earlier, later| earlier > later));
}

#[test]
fn it_stays_out_where_the_budget_is_small_or_moves_cost() {
    let problem = shop(3, 10, None);
    let start = WarmStart::new(Solver::new().solve(&problem, &Budget::work(0)).schedule());
    for (start, work) in [(start.clone(), WORK / 20), (start.with_move_cost(1), WORK / 4)] {
        let [with, without] = [solver(), Solver::new()]
            .map(|it| it.solve_from(&problem, &start, &Budget::work(work)));
        assert_eq!((with.schedule(), with.work()), (without.schedule(), without.work()));
    }
}
