//! Solves a problem of the whole model, verifies the outcome, and tests its claims.
#![no_main]

use std::cmp::Reverse;

use allotment_core::{Budget, Features, Outcome, Problem, Scheduler, verify};
use allotment_fuzz::{assert_checks, assert_sound, pipelines};
use allotment_io::Batch;
use allotment_solver::{Heft, Solver, WarmStart, run_late};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    solve(&mut Unstructured::new(bytes)).map_or(Corpus::Reject, |()| Corpus::Keep)
});

fn solve(bytes: &mut Unstructured<'_>) -> Result<()> {
    let seed = bytes.arbitrary::<u8>()?.into();
    let budget = Budget::work(*bytes.choose(&[0, 3_000, 30_000, 300_000])?);
    let (solver, move_cost) = (Solver::new().with_seed(seed), bytes.arbitrary::<Option<u8>>()?);
    let problem = pipelines::pipeline(bytes)?;
    if std::env::var_os("SHOW_PROBLEM").is_some() {
        eprintln!("seed {seed}, {budget:?}, move cost {move_cost:?}\n{problem:?}");
    }

    let outcome = solver.solve(&problem, &budget);
    assert_sound(&problem, &outcome);
    let again = solver.solve(&problem, &budget);
    assert_eq!(again.schedule(), outcome.schedule(), "one seed and budget give one answer");
    let heft = Heft::new().schedule(&problem, &budget).unwrap();
    assert_sound(&problem, &heft);
    if !problem.has_only(Features::BASIC) {
        assert!(cost(&problem, &outcome) <= cost(&problem, &heft), "behind HEFT");
    }
    assert_eq!(verify(&problem, &run_late(&problem, outcome.schedule())), Ok(()));
    if let Some(move_cost) = move_cost {
        let start = WarmStart::new(heft.schedule()).with_move_cost(move_cost.into());
        assert_sound(&problem, &solver.solve_from(&problem, &start, &budget));
    }
    assert_checks(&Batch::from_problem(problem, 3).unwrap(), &outcome);
    Ok(())
}

/// The weight that runs, then the number of jobs, then the objective. Less is better.
fn cost(problem: &Problem, outcome: &Outcome) -> (Reverse<(u64, usize)>, u128) {
    let placed = outcome.schedule().placed();
    let weight = placed.iter().map(|entry| problem.weight(entry.job)).sum();
    (Reverse((weight, placed.len())), problem.objective().value(problem, outcome.schedule()))
}
