//! Schedulers as policies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use allotment_core::{
    Budget, MachineId, Outcome, Placement, Problem, Refusal, Schedule, Scheduler,
};
use allotment_sim::{
    Batching, JobRecord, Machines, Policies, Predictor, Run, SimError, Simulation,
};

use crate::common::{Greedy, finishes, one_machine, records, replay, run, site};

struct Custom<Plan>(Plan);

impl<Plan: Fn(&Problem) -> Result<Schedule, Refusal> + Send + Sync> Scheduler for Custom<Plan> {
    fn name(&self) -> &str {
        "custom"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        Ok(Outcome::new(self.0(problem)?, &budget.start(0)))
    }
}

fn run_with(
    simulation: &Simulation,
    plan: impl Fn(&Problem) -> Result<Schedule, Refusal> + Send + Sync + 'static,
) -> Result<Run, SimError> {
    let policies = Policies::new().with_scheduler(Box::new(Custom(plan)));
    Ok(simulation.compare(&policies, ["custom"])?.runs.remove(0))
}

#[test]
fn periodic_plans_wait_for_the_period() {
    let jobs = one_machine(&[(1.0, 3.0), (2.0, 1.0), (30.0, 1.0), (30.5, 1.0)]);
    let found = finishes(&jobs.with_batching(Batching::every(10.0)), "greedy");
    assert_eq!(found, [(2, 11.0, 0), (1, 14.0, 0), (3, 31.0, 0), (4, 41.0, 0)]);
}

#[test]
fn the_selector_offers_a_busy_slot_only_within_the_horizon() {
    let second_job = |horizon| {
        let machines = [Machines::new(1).with_speed(10.0), Machines::new(1)];
        let jobs = records(&[(0.0, 50.0), (1.0, 50.0)]);
        finishes(&replay([site(machines).with_horizon(horizon)], jobs), "greedy")[1]
    };
    assert_eq!((second_job(4.0), second_job(3.9)), ((2, 10.0, 0), (2, 51.0, 1)));
}

#[test]
fn a_horizon_does_not_pile_the_backlog_on_the_one_slot_on_offer() {
    let jobs = [&[(0.0, 50.0)], &[(1.0, 1.0); 249][..]].concat();
    let simulation = replay([site([Machines::new(2)]).with_horizon(0.0)], records(&jobs));
    let firm = simulation.with_batching(Batching::when_idle().with_replans(0));
    assert_eq!(run(&firm, "greedy").makespan, Some(150.0));
}

#[test]
fn plans_count_on_announced_joins_and_leaves() {
    let leaves = Machines::new(1).with_speed(4.0).with_window(0.0, 4.0);
    let joins = Machines::new(1).with_speed(2.0).with_window(3.0, None);
    let simulation = replay([site([leaves, joins, Machines::new(1)])], records(&[(0.0, 20.0)]));
    assert_eq!(finishes(&simulation, "greedy"), [(1, 13.0, 1)]);
}

#[test]
fn a_job_that_fits_no_window_is_dropped_and_blocks_nobody() {
    let machines = Machines::new(1).with_window(0.0, 5.0).with_window(10.0, 20.0);
    let simulation = replay([site([machines])], records(&[(0.0, 11.0), (0.0, 8.0), (0.0, 1.0)]));
    assert_eq!(finishes(&simulation, "greedy"), [(3, 1.0, 0), (2, 18.0, 0)]);
    assert_eq!(run(&simulation, "greedy").figures.dropped, 1);
}

#[test]
fn a_late_job_runs_last_or_is_dropped() {
    let jobs = [(1, 5.0, 4.0), (2, 1.0, 9.0), (3, 2.0, 2.0)];
    let jobs = jobs.map(|(number, time, due)| JobRecord::new(number, 0.0, time).with_deadline(due));
    let simulation = replay([site([Machines::new(1)])], jobs.into_iter().rev());
    let by_deadline = |problem: &Problem| Ok(Schedule::from_lanes(problem, |_| Some(0)));
    let late = run_with(&simulation, by_deadline).unwrap().figures;
    assert_eq!((late.completed, late.deadline_misses, late.max_wait), (3, 1, Some(3.0)));
    let dropping = simulation.with_batching(Batching::when_idle().with_drop_late(true));
    let dropped = run_with(&dropping, by_deadline).unwrap().figures;
    assert_eq!((dropped.completed, dropped.dropped, dropped.deadline_misses), (2, 1, 1));
}

#[test]
fn a_booking_behind_a_job_that_overruns_is_taken_back() {
    let jobs = [(1, 100.0, 1.0), (2, 5.0, 5.0), (3, 2.0, 2.0)];
    let jobs = jobs.map(|(at, time, asked)| JobRecord::new(at, 0.0, time).with_requested(asked));
    let machines = site([Machines::new(2)]).with_predictor(Predictor::requested());
    let simulation = replay([machines], jobs);
    let max_wait =
        |batching| run(&simulation.clone().with_batching(batching), "greedy").figures.max_wait;
    assert_eq!(max_wait(Batching::when_idle()), Some(5.0));
    assert_eq!(max_wait(Batching::when_idle().with_replans(0)), Some(100.0));
}

#[test]
fn a_line_behind_a_job_that_overruns_moves_without_any_event() {
    let jobs = [(1, 0.0, 1000.0, 20.0), (2, 1.0, 50.0, 50.0)];
    let jobs = jobs
        .map(|(number, at, time, asked)| JobRecord::new(number, at, time).with_requested(asked));
    let machines = [Machines::new(1).with_speed(10.0), Machines::new(1)];
    let simulation = replay([site(machines).with_predictor(Predictor::requested())], jobs);
    // Job 1 is expected to end at 2, 4, 8 and so on. At 64 the slow machine is the better bet.
    let once = simulation.with_batching(Batching::when_idle().with_replans(1));
    assert_eq!(finishes(&once, "greedy"), [(1, 100.0, 0), (2, 114.0, 1)]);
}

#[test]
fn a_stream_of_short_jobs_does_not_starve_a_long_one() {
    let stream = (0..2000).map(|at| (f64::from(at) / 2.0, 1.0));
    let jobs: Vec<_> = [(0.0, 10.0)].into_iter().chain(stream).collect();
    let long_job_ends = |simulation: &Simulation, policy| {
        finishes(simulation, policy).into_iter().find(|end| end.0 == 1).unwrap().1
    };
    let simulation = one_machine(&jobs);
    assert_eq!(long_job_ends(&simulation, "sjf"), 2010.0);
    assert_eq!(long_job_ends(&simulation, "greedy"), 11.0);
    assert_eq!(long_job_ends(&simulation.with_batching(Batching::every(0.25)), "greedy"), 11.0);
}

#[test]
fn planning_a_backlog_costs_a_bounded_amount_for_each_job() {
    let jobs: Vec<_> = (0..5000).map(|at| (0.0, f64::from(at * 7919 % 1000).powi(3))).collect();
    for batching in [Batching::when_idle(), Batching::every(1e8)] {
        let simulation = replay([site([Machines::new(8)])], records(&jobs));
        let planned = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&planned);
        let run = run_with(&simulation.with_batching(batching.with_max_jobs(50)), move |problem| {
            assert!(problem.job_count() <= 50);
            counter.fetch_add(problem.job_count(), Ordering::Relaxed);
            Ok(Greedy.schedule(problem, &Budget::default())?.into_schedule())
        });
        assert_eq!(run.unwrap().figures.completed, 5000);
        assert!(planned.load(Ordering::Relaxed) <= 9 * 5000, "{planned:?}");
    }
}

#[test]
fn a_tick_coarsens_the_problem_but_not_the_run() {
    let simulation = one_machine(&[(0.0, 2.5)]).with_batching(Batching::when_idle().with_tick(1.0));
    let run = run_with(&simulation, |problem| {
        assert_eq!(problem.job_ids().find_map(|job| problem.fixed_duration(job)), Some(3));
        Ok(Schedule::from_lanes(problem, |_| Some(0)))
    });
    assert_eq!(run.unwrap().makespan, Some(2.5));
}

#[test]
fn a_refusal_or_an_invalid_plan_is_an_error() {
    let simulation = one_machine(&[(2.0, 1.0)]);
    let refused = run_with(&simulation, |_| Err(Refusal::new("too large"))).unwrap_err();
    assert_eq!(refused.to_string(), "policy `custom` at time 2: too large");
    let invalid = run_with(&simulation, |problem| {
        let nowhere = |job| Placement::new(job, MachineId::new(9), 0, 0, 1);
        Ok(Schedule::new(problem.job_ids().map(nowhere).collect(), vec![]))
    });
    assert!(invalid.unwrap_err().to_string().contains("its plan is invalid"));
}

#[test]
fn a_scheduler_that_places_nothing_ends_the_run() {
    for batching in [Batching::when_idle(), Batching::every(1.0)] {
        let simulation = one_machine(&[(0.0, 1.0), (5.0, 1.0)]).with_batching(batching);
        let run = run_with(&simulation, |problem| Ok(Schedule::from_lanes(problem, |_| None)));
        assert_eq!(run.unwrap().figures.waiting, 2);
    }
}

#[test]
fn a_batch_too_large_for_the_budget_is_planned_in_parts() {
    /// Places this many jobs, all in one lane, when its budget ends early.
    struct Quadratic(usize);
    impl Scheduler for Quadratic {
        fn name(&self) -> &str {
            "quadratic"
        }

        fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
            let mut meter = budget.start(0);
            if meter.spend(1000 * problem.job_count().pow(2) as u64) {
                return Greedy.schedule(problem, budget);
            }
            Ok(Outcome::new(
                Schedule::from_lanes(problem, |job| (job.index() < self.0).then_some(0)),
                &meter,
            ))
        }
    }
    let simulation = replay([site([Machines::new(4)])], records(&[(0.0, 1.0); 100]));
    for placed in [0, 3] {
        let policies = Policies::new().with_scheduler(Box::new(Quadratic(placed)));
        let run = simulation.compare(&policies, ["quadratic"]).unwrap().runs.remove(0);
        assert_eq!((run.figures.completed, run.makespan), (100, Some(25.0)));
    }
}
