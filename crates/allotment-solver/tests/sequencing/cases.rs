//! Problems whose answers are known.

use allotment_core::{
    Budget, CancelFlag, Claim, Job, JobId, Machine, MachineId, Objective, Outcome, Problem,
    ProblemBuilder, ResourceId, Schedule, Scheduler, Status, StopReason, verify_outcome,
};
use allotment_solver::{Exact, Heft, Solver, WarmStart};

fn solved(problem: &Problem, work: u64) -> Outcome {
    let outcome = Solver::new().solve(problem, &Budget::work(work));
    assert_eq!(verify_outcome(problem, &outcome), Ok(()));
    outcome
}

#[test]
fn heft_gives_the_makespan_of_its_paper() {
    // Figure 3 of Topcuoglu, Hariri and Wu (2002).
    let rows = [
        [14, 16, 9],
        [13, 19, 18],
        [11, 13, 19],
        [13, 8, 17],
        [12, 13, 10],
        [13, 16, 9],
        [7, 15, 11],
        [5, 11, 14],
        [18, 12, 20],
        [21, 7, 16],
    ];
    let links = [
        (1, 2, 18),
        (1, 3, 12),
        (1, 4, 9),
        (1, 5, 11),
        (1, 6, 14),
        (2, 8, 19),
        (2, 9, 16),
        (3, 7, 23),
        (4, 8, 27),
        (4, 9, 23),
        (5, 9, 13),
        (6, 8, 15),
        (7, 10, 17),
        (8, 10, 11),
        (9, 10, 13),
    ];
    let mut builder = Problem::builder(vec![Machine::new(); 3]).jobs(rows.map(Job::with_durations));
    for (from, to, transfer) in links {
        builder.add_dependency(
            JobId::new(to - 1),
            allotment_core::Link::new(JobId::new(from - 1)).with_transfer(transfer),
        );
    }
    let problem = builder.build().unwrap();
    assert_eq!(Heft::new().schedule(&problem, &Budget::default()).unwrap().makespan(), 80);
    let best = Exact::new().schedule(&problem, &Budget::default()).unwrap();
    assert_eq!((best.status(), best.makespan()), (Status::Optimal, 73));
}

/// Jobs that fill `width` cores up to `height` exactly, cut by a fixed sequence of numbers.
fn tiles(width: u64, height: u64) -> Vec<(u64, u64)> {
    let mut tiles = vec![(width, height)];
    for cut in 0..47u64 {
        tiles.sort_unstable_by_key(|tile| tile.0 * tile.1);
        let (cores, ticks) = tiles.pop().unwrap();
        let part = |whole: u64| 1 + (cut * 7 + 3) % (whole - 1);
        tiles.extend(match cut % 3 == 0 && cores > 1 {
            true => [(part(cores), ticks), (cores - part(cores), ticks)],
            false => [(cores, part(ticks)), (cores, ticks - part(ticks))],
        });
    }
    tiles
}

#[test]
fn a_perfect_packing_is_found_and_certified_whatever_the_unit_of_time() {
    let cores = ResourceId::new(0);
    for unit in [1, 1000] {
        let jobs = tiles(8, 60)
            .into_iter()
            .map(|(need, ticks)| Job::with_duration(ticks * unit).with_need(cores, need));
        let problem =
            Problem::builder([Machine::new().with_resource(cores, 8)]).jobs(jobs).build().unwrap();
        let outcome = solved(&problem, 300_000_000);
        assert_eq!(
            (outcome.status(), outcome.stop_reason()),
            (Status::Optimal, StopReason::Finished)
        );
        assert_eq!(outcome.certificates()[0].claim, Claim::MakespanAtLeast(60 * unit));
    }
}

#[test]
fn an_open_order_of_operations_is_sequenced_without_idle_time() {
    // Job `j` visits the machines from `j` on, so all can be busy throughout.
    let count = 7;
    let mut builder = Problem::builder(vec![Machine::new(); count]);
    for job in 0..2 * count {
        let mut before = None;
        for step in 0..count {
            let duration = 1 + ((job / count * 5 + step * 3) % 7) as u64;
            let operation = Job::only_on([(MachineId::new((job + step) % count), duration)]);
            before = Some(builder.add_job(before.into_iter().fold(operation, Job::after)));
        }
    }
    let outcome = solved(&builder.build().unwrap(), 100_000_000);
    assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 56));
}

#[test]
fn on_one_machine_the_response_is_that_of_smiths_rule() {
    let mut jobs: Vec<(u64, u64)> = (0..60).map(|at| (1 + at * 37 % 23, 1 + at * 11 % 7)).collect();
    let given =
        jobs.iter().map(|&(duration, weight)| Job::with_duration(duration).with_weight(weight));
    let problem = Problem::builder([Machine::new()])
        .objective(Objective::Response)
        .jobs(given)
        .build()
        .unwrap();
    jobs.sort_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1)));
    let (_, best) =
        jobs.iter().fold((0, 0), |(time, sum), job| (time + job.0, sum + job.1 * (time + job.0)));
    let outcome = solved(&problem, 20_000_000);
    assert_eq!((outcome.status(), outcome.objective_value()), (Status::Optimal, Some(best.into())));
}

/// Unlike machines, of which one has two slots and earlier work. Some jobs cannot use the first.
fn unlike_machines(seed: u64, jobs: u64) -> ProblemBuilder {
    let busy = Machine::new().with_slots(2).with_busy_until([seed % 9, 4]);
    let job = |job: u64| {
        let duration = |machine: u64| 1 + (seed + 5 * job + 3 * machine).pow(2) % (17 + machine);
        let machines = u64::from((seed + job).is_multiple_of(4))..3;
        Job::only_on(machines.map(|at| (MachineId::new(at as usize), duration(at)))).with_weight(3)
    };
    Problem::builder([Machine::new(), busy, Machine::new()])
        .objective(Objective::Response)
        .jobs((0..jobs).map(job))
}

#[test]
fn the_response_of_equal_weights_on_unlike_machines_is_proved_least() {
    for seed in 0..20 {
        let problem = unlike_machines(seed, 9).build().unwrap();
        // A deadline that is never reached leaves the problem to branch and bound.
        let weightless = Job::with_duration(1).with_weight(0).with_deadline(1000);
        let other = unlike_machines(seed, 9).jobs([weightless]).build().unwrap();
        let best = Exact::new().schedule(&other, &Budget::default()).unwrap();
        assert_eq!(best.status(), Status::Optimal);
        assert_eq!(solved(&problem, 200_000).objective_value(), best.objective_value());
    }
    let outcome = solved(&unlike_machines(0, 200).build().unwrap(), 30_000_000);
    assert_eq!((outcome.status(), outcome.stop_reason()), (Status::Optimal, StopReason::Finished));
}

#[test]
fn an_overloaded_licence_is_named_among_many_loose_jobs() {
    let licence = ResourceId::new(0);
    let urgent = |weight| {
        Job::with_duration(4)
            .with_need(licence, 1)
            .with_release(10)
            .with_deadline(20)
            .with_weight(weight)
    };
    let builder = Problem::builder(vec![Machine::new(); 4]).shared(licence, 1);
    let problem =
        builder.jobs([5, 1, 3].map(urgent)).jobs(vec![Job::with_duration(3); 100]).build().unwrap();
    let outcome = solved(&problem, 10_000_000);
    assert_eq!(outcome.status(), Status::Infeasible);
    assert_eq!(outcome.conflict().unwrap().jobs, [0, 1, 2].map(JobId::new));
    assert_eq!(outcome.schedule().on_time_weight(&problem), 108);
}

#[test]
fn a_job_moves_only_for_a_gain_above_the_move_cost() {
    let jobs = vec![Job::with_duration(5).with_release(1); 2];
    let problem = Problem::builder(vec![Machine::new(); 2]).jobs(jobs).build().unwrap();
    let start = WarmStart::new(&Schedule::from_lanes(&problem, |_| Some(0)));
    let makespan =
        |start| Solver::new().solve_from(&problem, &start, &Budget::default()).makespan();
    assert_eq!(makespan(start.clone().with_move_cost(6)), 11);
    assert_eq!(makespan(start.with_move_cost_ratio(9, 2)), 6);
}

#[test]
fn a_cancelled_run_returns_its_first_plan() {
    let (problem, flag) = (crate::random::problem(5, 200), CancelFlag::new());
    flag.cancel();
    let outcome = Solver::new().solve(&problem, &Budget::work(u64::MAX).with_cancel(flag));
    assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
    assert_eq!(outcome.stop_reason(), StopReason::Cancelled);
}

#[test]
fn a_long_chain_is_optimal_at_once() {
    let links = (0..200_000).map(|at| Job::with_duration(2).after_transfer(JobId::new(at + 1), 1));
    let problem = Problem::builder(vec![Machine::new(); 2])
        .jobs(links)
        .jobs([Job::with_duration(2)])
        .build()
        .unwrap();
    let outcome = solved(&problem, 0);
    assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 400_002));
}

#[test]
fn the_work_of_a_first_plan_grows_in_proportion_to_the_jobs() {
    let cores = ResourceId::new(0);
    let work = |count: u64| {
        let job =
            |at: u64| Job::with_duration(1 + at * 7919 % 997).with_need(cores, 2 + at * 31 % 9);
        let machines = vec![Machine::new().with_resource(cores, 11); 4];
        solved(&Problem::builder(machines).jobs((0..count).map(job)).build().unwrap(), 0).work()
    };
    assert!(work(50_000) < 13 * work(5_000));
}
