//! Problems with enough machines for their rows to go through vector code.

use crate::common::{problems, seeded};
use allotment_core::{Budget, Job, Machine, Problem, Scheduler, verify_outcome};
use allotment_solver::{ListHeuristic, Solver};
use proptest::prelude::*;

/// The same problem with so many absent machines that its rows are stored sparsely.
fn padded(problem: &Problem) -> Problem {
    let absent = vec![Machine::new().with_windows([]); 4 * problem.machine_count()];
    let jobs = problem.job_ids().map(|job| {
        let options = Job::only_on(problem.durations(job));
        options.with_deadline(problem.deadline(job)).with_weight(problem.weight(job))
    });
    Problem::builder(problem.machines().iter().cloned().chain(absent)).jobs(jobs).build().unwrap()
}

fn matrices() -> impl Strategy<Value = Problem> {
    problems(1..60, 8..40).prop_filter("no matrix", |problem| {
        problem.job_ids().all(|job| problem.work(job).or(problem.fixed_duration(job)).is_none())
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn storage_does_not_change_a_greedy_pass_or_its_bound(dense in matrices()) {
        let sparse = padded(&dense);
        prop_assert!(sparse.job_ids().all(|job| sparse.dense_durations(job).is_none()));
        for rule in [ListHeuristic::Edf, ListHeuristic::Met, ListHeuristic::Olb] {
            let [dense, sparse] = [&dense, &sparse].map(|it| rule.schedule(it, &Budget::default()).unwrap());
            prop_assert_eq!(dense.schedule(), sparse.schedule());
            prop_assert_eq!(dense.lower_bound(), sparse.lower_bound());
        }
    }

    #[test]
    fn priced_bounds_hold_in_exact_arithmetic(problem in problems(40..160, 8..40)) {
        let outcome = Solver::new().solve(&problem, &Budget::work(1_500_000));
        prop_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
    }
}
