//! Problems that the search alone does not settle.

use allotment_core::{
    Budget, Job, JobId, Machine, MachineId, Problem, ResourceId, Status, verify_outcome,
};
use allotment_cp::ClauseLearning;
use allotment_solver::Solver;

pub(crate) fn solver() -> Solver {
    Solver::new().with_prover(ClauseLearning::new())
}

/// A job shop whose routes and durations follow from its size. With a deadline for every job.
pub(crate) fn shop(orders: usize, machines: usize, deadline: Option<u64>) -> Problem {
    let mut shop = Problem::builder(vec![Machine::new(); machines]);
    for order in 0..orders {
        let mut route: Vec<usize> = (0..machines).collect();
        route.sort_by_key(|machine| (order + 2) * (machine + 3) * 37 % 101);
        let mut last = None;
        for (step, machine) in route.into_iter().enumerate() {
            let duration = 5 + (order * 31 + step * step * 17 + order * step * 7) as u64 % 90;
            let job = Job::only_on([(MachineId::new(machine), duration)]).with_deadline(deadline);
            last = Some(shop.add_job(last.into_iter().fold(job, Job::after)));
        }
    }
    shop.build().unwrap()
}

#[test]
fn proves_a_small_job_shop_in_the_default_budget() {
    let problem = shop(3, 10, None);
    let alone = Solver::new().solve(&problem, &Budget::default());
    let outcome = solver().solve(&problem, &Budget::default());
    verify_outcome(&problem, &outcome).unwrap();
    assert_eq!((alone.status(), alone.rests_on_prover()), (Status::Feasible, false));
    assert_eq!((outcome.status(), outcome.rests_on_prover()), (Status::Optimal, true));
    assert!(outcome.work() < alone.work() && !outcome.certificates().is_empty());
}

#[test]
fn tells_a_deadline_that_fits_from_one_that_does_not() {
    let least = solver().solve(&shop(5, 5, None), &Budget::default());
    assert_eq!(least.status(), Status::Optimal);
    let statuses = [least.makespan(), least.makespan() - 1].map(|deadline| {
        let problem = shop(5, 5, Some(deadline));
        let outcome = solver().solve(&problem, &Budget::default());
        verify_outcome(&problem, &outcome).unwrap();
        outcome.status()
    });
    assert_eq!(statuses, [Status::Optimal, Status::Infeasible]);
}

/// Short jobs can push each other on, a tick at a time, all through a long job.
#[test]
fn keeps_its_budget_where_durations_differ_by_eight_orders_of_magnitude() {
    let cores = ResourceId::new(0);
    let mut batch = Problem::builder(vec![Machine::new().with_resource(cores, 5); 2]);
    for at in 0..30 {
        let duration = if at % 6 == 0 { 40_000_001 + 999_983 * at } else { 1 + at % 3 };
        let job =
            Job::with_duration(duration).with_need(cores, 2 + at % 3 + u64::from(at % 6 == 0));
        batch.add_job(if at % 4 == 3 { job.after(JobId::new(at as usize - 2)) } else { job });
    }
    let problem = batch.build().unwrap();
    let outcome = solver().solve(&problem, &Budget::work(20_000_000));
    verify_outcome(&problem, &outcome).unwrap();
    assert!(outcome.schedule().is_complete() && outcome.work() < 45_000_000);
}
