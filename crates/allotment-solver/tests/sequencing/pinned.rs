//! A seed and a work budget give one result on every processor.
//!
//! A change to the search changes these figures. Update them only in a commit that means to.

use allotment_core::{
    Budget, Job, JobId, Machine, MachineId, Objective, Outcome, Problem, ResourceId, Scheduler,
    Speed, TagId, verify_outcome,
};
use allotment_solver::{Heft, Solver, WarmStart};

/// A number below `bound` that looks random and needs no generator.
fn mixed(at: usize, salt: u64, bound: u64) -> u64 {
    let bits = (at as u64 * 31 + salt + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((bits ^ bits >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) % bound
}

fn after_earlier(job: Job, at: usize, transfer: u64) -> Job {
    let earlier = (0..mixed(at, 1, 3).min(at as u64)).map(|link| mixed(at, 2 + link, at as u64));
    earlier.fold(job, |job, other| job.after_transfer(JobId::new(other as usize), transfer))
}

/// Twelve chains through six machines. Chain `c` runs step `s` on these machines.
fn shop(machines_of: impl Fn(usize, usize) -> [usize; 2]) -> Problem {
    let step = |at: usize| {
        let machines = machines_of(at / 6, at % 6);
        let duration = |on| machines.contains(&on).then(|| 1 + mixed(at, on as u64, 99));
        let job = Job::with_durations((0..6).map(duration));
        if at.is_multiple_of(6) { job } else { job.after(JobId::new(at - 1)) }
    };
    Problem::builder(vec![Machine::new(); 6]).jobs((0..72).map(step)).build().unwrap()
}

/// Thirty chains through five stages, which are the resources of one machine.
fn in_line(objective: Objective) -> Problem {
    let machine =
        (0..5).fold(Machine::new(), |it, stage| it.with_resource(ResourceId::new(stage), 1));
    let step = |at: usize| {
        let job = Job::with_duration(1 + mixed(at, 0, 99)).with_need(ResourceId::new(at % 5), 1);
        if at.is_multiple_of(5) { job } else { job.after(JobId::new(at - 1)) }
    };
    Problem::builder([machine]).objective(objective).jobs((0..150).map(step)).build().unwrap()
}

fn project() -> Problem {
    let resources = [0, 1, 2].map(ResourceId::new);
    let machine = resources.iter().fold(Machine::new(), |it, &id| it.with_resource(id, 12));
    let job = |at| {
        let job = after_earlier(Job::with_duration(1 + mixed(at, 5, 10)), at, 0);
        resources
            .iter()
            .fold(job, |job, &id| job.with_need(id, mixed(at, 6 + id.index() as u64, 8)))
    };
    Problem::builder([machine]).jobs((0..60).map(job)).build().unwrap()
}

/// Uses most rules of the model. Each job is due `slack` after its release, if that is given.
fn cluster(objective: Objective, count: usize, slack: Option<u64>) -> Problem {
    let ([cores, licence], gpu) = ([0, 1].map(ResourceId::new), TagId::new(0));
    let machine =
        |at: u64| Machine::new().with_speed(Speed::ratio(2 + at, 2)).with_resource(cores, 8);
    let machines = [
        machine(0).with_tag(gpu).with_held(cores, 3, 40),
        machine(1).with_window(0, 150).with_window(170, None),
        machine(2).with_slots(2).with_busy_until([25]),
    ];
    let job = |at| {
        let release = mixed(at, 9, count as u64);
        let mut job = after_earlier(Job::with_work(mixed(at, 5, 60)), at, 7)
            .with_need(cores, 1 + mixed(at, 6, 6))
            .with_need(licence, mixed(at, 7, 5) / 4)
            .with_weight(mixed(at, 8, 4))
            .with_release(release);
        job = match at % 9 {
            0 => job.requiring(gpu),
            1 => job.with_input(MachineId::new(1), release + 30),
            _ => job,
        };
        slack.into_iter().fold(job, |job, slack| job.with_deadline(release + slack))
    };
    let builder = Problem::builder(machines).objective(objective).shared(licence, 1);
    builder.jobs((0..count).map(job)).build().unwrap()
}

fn independent(objective: Objective, most_weight: u64) -> Problem {
    let job = |at| {
        let job = Job::with_durations((0..4).map(|on| 1 + mixed(at, on, 50)))
            .with_weight(1 + mixed(at, 8, most_weight));
        if objective == Objective::Tardiness { job.with_deadline(mixed(at, 9, 150)) } else { job }
    };
    let builder = Problem::builder(vec![Machine::new(); 4]).objective(objective);
    builder.jobs((0..50).map(job)).build().unwrap()
}

/// The objective's value and bound, the work spent, and a hash of every job's machine and start.
fn fingerprint(problem: &Problem, outcome: &Outcome) -> [u128; 4] {
    assert_eq!(verify_outcome(problem, outcome), Ok(()));
    let places = outcome.schedule().placed().iter();
    let numbers =
        places.flat_map(|at| [at.job.index() as u64, at.machine.index() as u64, at.start]);
    let hash = numbers.fold(0, |hash, number| (hash * 1_000_003 + number) % 999_999_937);
    let value = problem.objective().value(problem, outcome.schedule());
    [value, outcome.objective_bound().unwrap_or(0), outcome.work().into(), hash.into()]
}

#[test]
fn each_search_gets_its_pinned_result() {
    let problems = [
        shop(|_, step| [step; 2]),
        shop(|chain, step| [(chain + step * [1, 5][chain % 2]) % 6; 2]),
        shop(|chain, step| [(chain + step) % 6, (2 * chain + 5 * step) % 6]),
        project(),
        cluster(Objective::Makespan, 9, None),
        cluster(Objective::Makespan, 30, None),
        cluster(Objective::Makespan, 400, None),
        cluster(Objective::Makespan, 60, Some(120)),
        cluster(Objective::Response, 80, None),
        cluster(Objective::Tardiness, 80, Some(60)),
        cluster(Objective::Response, 3000, None),
        shop(|_, step| [step / 2 * 2, step / 2 * 2 + 1]),
        in_line(Objective::Makespan),
        in_line(Objective::Response),
        independent(Objective::Response, 1),
        independent(Objective::Response, 5),
        independent(Objective::Tardiness, 5),
    ];
    let (solver, budget) = (Solver::new().with_seed(7), Budget::work(8_000_000));
    let mut found: Vec<_> = problems
        .iter()
        .map(|problem| fingerprint(problem, &solver.solve(problem, &budget)))
        .collect();
    let grown = cluster(Objective::Makespan, 40, None);
    found.push(fingerprint(&grown, &Heft::new().schedule(&grown, &budget).unwrap()));
    let start = WarmStart::new(solver.solve(&problems[5], &budget).schedule()).with_move_cost(3);
    found.push(fingerprint(&grown, &solver.solve_from(&grown, &start, &budget)));
    assert_eq!(found[..], PINNED[..]);
}

const PINNED: [[u128; 4]; 19] = [
    [926, 897, 8000379, 279129476],
    [736, 736, 90408, 537926792],
    [518, 501, 8000113, 67564245],
    [104, 92, 8001369, 261609000],
    [87, 87, 8374, 721726211],
    [127, 126, 8000441, 606194658],
    [1393, 1313, 8018179, 786628685],
    [155, 0, 8001485, 156035001],
    [9766, 7133, 8001400, 630148980],
    [4242, 2079, 8006698, 17781270],
    [11867530, 3861379, 8000101, 923310119],
    [575, 478, 8001118, 704092813],
    [1791, 1790, 8000005, 71711727],
    [112476, 71077, 8009566, 513905444],
    [2321, 2321, 700882, 140458872],
    [6211, 6112, 8008025, 106411381],
    [466, 342, 8007984, 414871606],
    [201, 136, 17384, 789656698],
    [172, 155, 8000239, 36536520],
];
