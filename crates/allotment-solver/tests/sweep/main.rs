//! On every shape, the solver is as good as the simple greedy rules, and its first pass is near-linear.
//! The benchmarks `quality sweep` and `quality pipelines` run the same shapes at larger sizes and against the clock.

mod pipeline_tests;
mod pipelines;
mod rules;
mod shapes;

use std::time::Duration;

use allotment_core::{Budget, CancelFlag, Job, Machine, Problem, Scheduler, TagId, verify_outcome};
use allotment_solver::{ListHeuristic, Solver};
use rules::{RULES, ratio};
use shapes::{Draw, SHAPES};

#[test]
fn no_greedy_rule_beats_the_solver() {
    for (shape, make) in SHAPES {
        for (jobs, seed) in [(10, 1), (100, 2), (1000, 3)] {
            let problem = make(jobs, &mut Draw::new(seed));
            let outcome = Solver::new().solve(&problem, &Budget::work(1_000_000 + 8000 * jobs));
            assert_eq!(verify_outcome(&problem, &outcome), Ok(()), "{shape}, {jobs} jobs");
            for (name, rule) in RULES {
                let ratio =
                    ratio(&problem, outcome.schedule(), &rule(&problem, Duration::MAX).unwrap());
                assert!(ratio <= 1.001, "{shape}, {jobs} jobs: {ratio} times {name}");
            }
        }
    }
}

#[test]
fn a_cancelled_run_does_near_linear_work() {
    let flag = CancelFlag::new();
    flag.cancel();
    let budget = Budget::default().with_cancel(flag);
    for (shape, make) in SHAPES {
        let problems = [1000, 10_000].map(|jobs| make(jobs, &mut Draw::new(1)));
        for scheduler in [&Solver::new() as &dyn Scheduler, &ListHeuristic::Sufferage] {
            let [small, large] =
                problems.each_ref().map(|it| scheduler.schedule(it, &budget).unwrap().work());
            assert!(large <= 15 * small, "{shape}, {}: {small}, then {large}", scheduler.name());
        }
    }
}

#[test]
fn the_first_pass_in_overload_minds_the_weights() {
    let (_, by_density) = RULES[3];
    for (shape, make) in SHAPES.into_iter().filter(|shape| shape.0.ends_with("overload")) {
        let problem = make(3000, &mut Draw::new(1));
        let first = Solver::new().solve(&problem, &Budget::work(0));
        let ratio =
            ratio(&problem, first.schedule(), &by_density(&problem, Duration::MAX).unwrap());
        assert!(ratio <= 1.001, "{shape}: {ratio}");
    }
}

#[test]
fn required_tags_do_not_make_the_first_pass_quadratic() {
    let work = |jobs: usize| {
        let machines = (0..jobs / 10).map(|at| {
            let speed = allotment_core::Speed::ratio(1000 + at as u64, 1000);
            Machine::new().with_speed(speed).with_tag(TagId::new(at % 2))
        });
        let jobs =
            (0..jobs).map(|at| Job::with_work(100 + at as u64 % 97).requiring(TagId::new(at % 2)));
        let problem = Problem::builder(machines).jobs(jobs).build().unwrap();
        let outcome = Solver::new().solve(&problem, &Budget::work(0));
        assert!(outcome.schedule().is_complete() && verify_outcome(&problem, &outcome).is_ok());
        outcome.work()
    };
    assert!(work(20_000) <= 15 * work(2000));
}
