//! Promises against formulas, and plans against the verifier.

use allotment_core::*;
use allotment_risk::{RiskError, RiskModel};
use approx::assert_abs_diff_eq;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

fn cores() -> ResourceId {
    ResourceId::new(0)
}

fn licence() -> ResourceId {
    ResourceId::new(1)
}

/// Deals the jobs out to the lanes in turn.
pub(crate) struct RoundRobin;

impl Scheduler for RoundRobin {
    fn name(&self) -> &str {
        "round-robin"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        Ok(Outcome::new(dealt(problem), &budget.start(1)))
    }
}

pub(crate) fn dealt(problem: &Problem) -> Schedule {
    Schedule::from_lanes(problem, |job| job.index().checked_rem(problem.lanes().len()))
}

fn problem(machines: Vec<Machine>, jobs: impl IntoIterator<Item = Job>) -> Problem {
    let mut batch = Problem::builder(machines).shared(licence(), 1);
    jobs.into_iter().for_each(|job| _ = batch.add_job(job));
    batch.build().unwrap()
}

/// The chance that a lognormal time of mean 100 is at most `time`.
pub(crate) fn chance_within(time: f64, cv: f64) -> f64 {
    let sigma = (1.0 + cv * cv).ln().sqrt();
    libm::erfc(-((time / 100.0).ln() / sigma + sigma / 2.0) / 2_f64.sqrt()) / 2.0
}

#[track_caller]
pub(crate) fn assert_near(value: f64, expected: f64, margin: f64) {
    assert_abs_diff_eq!(value, expected, epsilon = margin);
}

fn random_problem(rng: &mut Rng) -> Problem {
    let machines =
        Vec::from_iter((0..rng.random_range(1..4)).map(|_| {
            match rng.random_range(0..5) {
                0 => Machine::new(),
                1 => Machine::new().with_slots(2).with_busy_until([0, 7]),
                2 => {
                    Machine::new().with_window(3, 40).with_window(50, 120).with_resource(cores(), 2)
                }
                3 => Machine::new().with_resource(cores(), 4).with_held(cores(), 3, 9),
                _ => Machine::new()
                    .with_resource(cores(), 3)
                    .with_slots(2)
                    .with_speed(Speed::ratio(3, 2)),
            }
        }));
    let has_cores = machines.iter().any(|machine| !machine.resources().is_empty());
    let jobs = Vec::from_iter((0..rng.random_range(0..12)).map(|at| {
        let mut job =
            Job::with_work(rng.random_range(0..5) * 6).with_weight(rng.random_range(0..4));
        job = job.with_deadline(rng.random_bool(0.3).then(|| rng.random_range(10..90)));
        job = job.with_release(rng.random_range(0..3) * 4);
        if has_cores && rng.random_bool(0.6) {
            job = job.with_need(cores(), rng.random_range(1..4));
        }
        if at > 0 && rng.random_bool(0.5) {
            job = job.after_transfer(JobId::new(rng.random_range(0..at)), rng.random_range(0..4));
        }
        job.with_need(licence(), rng.random_bool(0.2).into())
    }));
    problem(machines, jobs)
}

#[test]
fn jobs_side_by_side_end_as_the_formula_says() {
    let job = Job::with_duration(100).with_deadline(130);
    let on_cores = vec![Machine::new().with_resource(cores(), 8)];
    for problem in [
        problem(vec![Machine::new(); 4], vec![job.clone(); 4]),
        problem(vec![Machine::new().with_slots(4)], vec![job.clone(); 4]),
        problem(on_cores, vec![job.with_need(cores(), 2); 4]),
    ] {
        let risk = RiskModel::new([0.5; 4]).assess(&problem, &dealt(&problem)).unwrap();
        assert_near(chance_within(risk.promise().unwrap(), 0.5).powi(4), 0.955, 0.007);
        assert_near(risk.chance_by(150.0).measured(), chance_within(150.0, 0.5).powi(4), 0.015);
        assert_near(risk.all_on_time().measured(), chance_within(130.0, 0.5).powi(4), 0.015);
        for job in risk.jobs() {
            assert_near(job.on_time.measured(), chance_within(130.0, 0.5), 0.015);
            assert_near(job.on_time.measured() - job.on_time.at_least(), 0.007, 0.001);
            assert_near(job.critical, 0.25, 0.015);
        }
        assert_eq!(risk.promised_weight(), 0);
    }
}

#[test]
fn a_job_waits_for_its_machine_its_predecessor_and_its_resources() {
    let (first, second) = (Job::with_duration(100), Job::with_duration(50));
    let licensed = |job: &Job| job.clone().with_need(licence(), 1);
    for (machines, jobs, rest) in [
        (1, [first.clone(), second.clone()], 50.0),
        (2, [first.clone(), second.clone().after_transfer(JobId::new(0), 7)], 57.0),
        (2, [licensed(&first), licensed(&second)], 50.0),
    ] {
        let problem = problem(vec![Machine::new(); machines], jobs);
        let risk = RiskModel::new([0.8, 0.0]).assess(&problem, &dealt(&problem)).unwrap();
        assert_near(risk.mean().unwrap(), 100.0 + rest, 2.5);
        assert_near(chance_within(risk.promise().unwrap() - rest, 0.8), 0.955, 0.007);
        assert_eq!([risk.jobs()[0].critical, risk.jobs()[1].largest_overrun], [1.0, 0.0]);
    }
}

#[test]
fn a_job_takes_whichever_slot_comes_free_first() {
    let jobs = [100, 100, 100_000].map(Job::with_duration);
    let problem = problem(vec![Machine::new().with_slots(2)], jobs);
    let risk = RiskModel::new([0.5, 0.5, 0.0]).assess(&problem, &dealt(&problem)).unwrap();
    let either = 1.0 - (1.0 - chance_within(80.0, 0.5)).powi(2);
    assert_near(risk.chance_by(100_080.0).measured(), either, 0.015);
}

#[test]
fn a_slowdown_does_not_average_out() {
    let problem = problem(vec![Machine::new()], vec![Job::with_duration(1); 100]);
    let risk = RiskModel::new([0.0; 100]).with_slowdown(0.3).assess(&problem, &dealt(&problem));
    assert_near(chance_within(risk.unwrap().promise().unwrap(), 0.3), 0.955, 0.007);
}

#[test]
fn a_job_that_overruns_its_window_takes_the_next_or_never_ends() {
    let machine = Machine::new().with_window(0, 120).with_window(1000, 1150);
    let problem = problem(vec![machine], [Job::with_duration(100)]);
    let risk = RiskModel::new([0.5]).assess(&problem, &dealt(&problem)).unwrap();
    assert_near(risk.chance_by(1119.0).measured(), chance_within(120.0, 0.5), 0.015);
    assert_near(risk.chance_by(f64::INFINITY).measured(), chance_within(150.0, 0.5), 0.015);
    assert_eq!(risk.promise(), None);
}

#[test]
fn plans_of_the_whole_model_are_valid_and_replay_exactly() {
    let mut rng = Rng::seed_from_u64(1);
    for _ in 0..150 {
        let problem = random_problem(&mut rng);
        let model = RiskModel::new(problem.job_ids().map(|_| rng.random_range(0.0..0.6)));
        let model = model.with_confidence(0.8).with_samples(200);
        let outcome = model.plan(&problem, &RoundRobin, &Budget::work(1_000_000)).unwrap();
        assert_eq!(verify_outcome(&problem, &outcome), Ok(()));

        let exact = RiskModel::new(problem.job_ids().map(|_| 0.0));
        for schedule in [outcome.schedule(), &dealt(&problem)] {
            let risk = exact.assess(&problem, schedule).unwrap();
            assert!(
                risk.promise().unwrap() <= schedule.makespan() as f64,
                "{problem:?} {schedule:?}"
            );
            assert_eq!(risk.promised_weight(), schedule.on_time_weight(&problem));
        }
    }
}

#[test]
fn an_erratic_job_gets_the_fast_machine() {
    let machines = vec![Machine::new(), Machine::new().with_speed(Speed::ratio(4, 1))];
    let problem = problem(machines, [100, 100, 100, 100, 100].map(Job::with_work));
    let model = RiskModel::new([1.5, 0.0, 0.0, 0.0, 0.0]);
    let plan = || model.plan(&problem, &RoundRobin, &Budget::work(20_000_000)).unwrap();
    let outcome = plan();
    let risk = model.assess(&problem, outcome.schedule()).unwrap();
    assert_eq!(outcome.schedule().placed()[0].machine, MachineId::new(1));
    // Three steady jobs share that machine, and the fourth takes the slow one.
    assert_near(chance_within(4.0 * (risk.promise().unwrap() - 75.0), 1.5), 0.955, 0.007);
    assert_eq!(plan().schedule(), outcome.schedule());
}

#[test]
fn a_heavy_deadline_goes_before_an_erratic_job() {
    let erratic = Job::with_duration(100).with_deadline(200);
    let heavy = Job::with_duration(100).with_deadline(210).with_weight(5);
    let problem = problem(vec![Machine::new()], [erratic, heavy]);
    let model = RiskModel::new([0.4, 0.05]);
    assert_eq!(model.assess(&problem, &dealt(&problem)).unwrap().promised_weight(), 1);
    let outcome = model.plan(&problem, &RoundRobin, &Budget::work(10_000_000)).unwrap();
    assert_eq!(model.assess(&problem, outcome.schedule()).unwrap().promised_weight(), 5);
    assert!(outcome.schedule().is_complete());
}

#[test]
fn sampling_stops_when_it_is_cancelled() {
    let problem = problem(vec![Machine::new()], [Job::with_duration(100)]);
    let cancel = CancelFlag::new();
    cancel.cancel();
    let assess = |model: RiskModel, budget: Budget| {
        model.assess_within(&problem, &dealt(&problem), &budget).unwrap()
    };
    let risk = assess(RiskModel::new([0.5]), Budget::default().with_cancel(cancel));
    // It still draws the few samples that a promise takes.
    assert_eq!((risk.is_cut_short(), risk.ends().len()), (true, 59));
    assert_eq!(risk.promise(), risk.ends().last().copied());
    assert!(!assess(RiskModel::new([0.5]), Budget::work(0)).is_cut_short());
}

#[test]
fn bad_settings_and_schedules_are_refused() {
    let problem = problem(vec![Machine::new()], [Job::with_duration(1)]);
    let model = || RiskModel::new([0.1]);
    for (model, fault) in [
        (RiskModel::new([]), "0 cvs for 1 jobs"),
        (RiskModel::new([f64::NAN]), "the cv is NaN"),
        (model().with_slowdown(-1.0), "the slowdown is -1.0"),
        (model().with_confidence(95.0), "the confidence is 95.0"),
        (model().with_samples(58), "expected 59 to"),
    ] {
        let message = model.assess(&problem, &dealt(&problem)).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
    assert!(matches!(
        model().assess(&problem, &Schedule::default()),
        Err(RiskError::InvalidSchedule(_))
    ));
}
