//! The same for pipelines, and for each way of saying one.

use allotment_core::{
    Budget, CancelFlag, Job, JobId, Machine, Problem, ResourceId, Speed, verify_outcome,
};
use allotment_solver::Solver;

use crate::pipelines::Quality;
use crate::pipelines::rules::best_rule;
use crate::pipelines::shapes::{Pipeline, SHAPES, Stages};
use crate::pipelines::wordings::wordings;
use crate::shapes::Draw;

fn solved(problem: &Problem, work: u64, scale: u64) -> Quality {
    let outcome = Solver::new().solve(problem, &Budget::work(work));
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    Quality::of(problem, outcome.schedule(), scale)
}

fn pipeline(name: &str, jobs: u64) -> Pipeline {
    let shape = SHAPES.iter().find(|shape| shape.0 == name).unwrap();
    shape.1(jobs, Stages::Machines, &mut Draw::new(1))
}

#[test]
fn no_rule_beats_the_solver_however_a_pipeline_is_said() {
    for shape in &SHAPES {
        let pipeline = pipeline(shape.0, 80);
        let (rule, schedule) = best_rule(&pipeline);
        let ruled = Quality::of(&pipeline.problem, &schedule, 1);
        let mut plain = None;
        for wording in wordings(shape, 80, 1, 2 * schedule.makespan()) {
            let found = solved(&wording.problem, 4_000_000, wording.scale);
            let (to_rule, to_plain) = (found.over(ruled), found.over(*plain.get_or_insert(found)));
            assert!(to_rule <= 1.005, "{}, {}: {to_rule} times {rule}", shape.0, wording.name);
            // So short a search is noisy, most of all for tardiness.
            assert!(
                to_plain <= 1.06,
                "{}, {}: {to_plain} times the plain one",
                shape.0,
                wording.name
            );
        }
    }
}

#[test]
fn the_first_plan_is_not_behind_the_rule_for_its_kind() {
    for name in ["overload", "heavy transfers", "a scarce licence", "chains on cores, response"] {
        let pipeline = pipeline(name, 600);
        let (rule, schedule) = best_rule(&pipeline);
        let ratio =
            solved(&pipeline.problem, 0, 1).over(Quality::of(&pipeline.problem, &schedule, 1));
        assert!(ratio <= 1.005, "{name}: {ratio} times {rule}");
    }
}

#[test]
fn the_busiest_resource_gives_its_bound_without_any_budget() {
    for name in ["a scarce licence", "flow line", "wide stages", "few machines with a GPU"] {
        let outcome = Solver::new().solve(&pipeline(name, 600).problem, &Budget::work(0));
        let full = Solver::new().solve(&pipeline(name, 600).problem, &Budget::work(20_000_000));
        let ratio = outcome.lower_bound().unwrap() as f64 / full.lower_bound().unwrap() as f64;
        assert!(ratio > 0.97, "{name}: {ratio}");
    }
}

#[test]
fn the_first_plan_does_not_cost_jobs_times_machines() {
    let (flag, cores) = (CancelFlag::new(), ResourceId::new(0));
    flag.cancel();
    let solve = |machines: u64| {
        let machine =
            |at| Machine::new().with_speed(Speed::ratio(1 + at % 2, 1)).with_resource(cores, 8);
        let mut draw = Draw::new(1);
        let job = |at: usize| {
            let job =
                Job::with_work(draw.between(10, 100)).with_need(cores, 1 << draw.between(1, 3));
            if at.is_multiple_of(3) { job } else { job.after_transfer(JobId::new(at - 1), 5) }
        };
        let problem =
            Problem::builder((0..machines).map(machine)).jobs((0..9000).map(job)).build().unwrap();
        let outcome = Solver::new().solve(&problem, &Budget::default().with_cancel(flag.clone()));
        assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
        outcome
    };
    let (few, many) = (solve(120), solve(1200));
    assert!(few.gap().unwrap() < 0.03, "{:?}", few.gap());
    assert!(many.work() <= few.work(), "{}, then {}", few.work(), many.work());
}
