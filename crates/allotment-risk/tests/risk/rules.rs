//! Sampling and planning with set-ups, modes, budgets, lags and fixed starts.

use allotment_core::*;
use allotment_risk::{RiskModel, retimed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::promises::{RoundRobin, assert_near, chance_within, dealt};

fn on_one_machine(setups: Setups, jobs: [Job; 2]) -> Problem {
    let mut batch = Problem::builder([Machine::new()]).setups(setups);
    jobs.into_iter().for_each(|job| _ = batch.add_job(job));
    batch.build().unwrap()
}

#[test]
fn set_ups_lags_and_modes_add_what_they_should() {
    let (first, second) = (Job::with_duration(100), Job::with_duration(50));
    let of_family = |job: &Job, family| job.clone().with_family(FamilyId::new(family));
    let lagging = second.clone().after_lag(JobId::new(0), 9);
    let with_modes = Job::with_modes([300, 100].map(Mode::with_duration));
    for (setup, jobs, rest) in [
        (30, [of_family(&first, 0), of_family(&second, 1)], 80.0),
        (30, [of_family(&first, 0), of_family(&second, 0)], 50.0),
        (0, [first.clone(), lagging], 59.0),
        (0, [with_modes, second.clone()], 50.0),
    ] {
        let problem = on_one_machine(Setups::new().with(None, None, setup), jobs);
        let risk = RiskModel::new([0.3, 0.0]).assess(&problem, &dealt(&problem)).unwrap();
        assert_near(risk.mean().unwrap(), 100.0 + rest, 1.0);
        assert_near(chance_within(risk.promise().unwrap() - rest, 0.3), 0.955, 0.007);
    }
}

#[test]
fn a_fixed_start_is_never_early_and_may_be_missed() {
    let jobs =
        [Job::with_duration(100).with_deadline(120), Job::with_duration(50).with_fixed_start(130)];
    let problem = on_one_machine(Setups::new(), jobs);
    let risk = RiskModel::new([0.3, 0.0]).assess(&problem, &dealt(&problem)).unwrap();
    assert_eq!(risk.quantile(0.01), 180.0);
    assert_near(risk.jobs()[1].on_time.measured(), chance_within(130.0, 0.3), 0.015);
}

fn random_problem(rng: &mut Rng) -> Problem {
    let (cores, money) = (ResourceId::new(0), BudgetId::new(0));
    let machines = (0..rng.random_range(1..3)).map(|at| {
        let machine = Machine::new().with_slots(rng.random_range(1..3)).with_resource(cores, 3);
        if at == 0 { machine.with_family(FamilyId::new(0)).with_busy_until([4]) } else { machine }
    });
    let setups = Setups::new().with(None, None, 5).with(FamilyId::new(0), FamilyId::new(1), 17);
    let mut batch = Problem::builder(Vec::from_iter(machines)).setups(setups).budget(money, 9);
    for at in 0..rng.random_range(1..9) {
        let duration = rng.random_range(0..4) * 6;
        let quick = Mode::with_duration(duration / 2).with_need(cores, 3).with_spend(money, 4);
        let mut job = match rng.random_bool(0.4) {
            true => Job::with_modes([Mode::with_duration(duration).with_need(cores, 1), quick]),
            false => Job::with_duration(duration),
        };
        job = job.with_family(FamilyId::new(rng.random_range(0..3)));
        if at > 0 && rng.random_bool(0.4) {
            job = job.after_lag(JobId::new(rng.random_range(0..at)), 3);
        }
        batch.add_job(job.with_fixed_start(rng.random_bool(0.15).then(|| rng.random_range(0..60))));
    }
    batch.build().unwrap()
}

#[test]
fn plans_with_every_rule_are_valid_and_replay_exactly() {
    let mut rng = Rng::seed_from_u64(1);
    for _ in 0..100 {
        let problem = random_problem(&mut rng);
        let model = RiskModel::new(problem.job_ids().map(|_| rng.random_range(0.0..0.6)));
        let model = model.with_confidence(0.8).with_samples(50);
        let outcome = model.plan(&problem, &RoundRobin, &Budget::work(300_000)).unwrap();
        assert_eq!(verify_outcome(&problem, &outcome), Ok(()), "{problem:?}");

        let (schedule, exact) =
            (outcome.schedule(), RiskModel::new(problem.job_ids().map(|_| 0.0)));
        let risk = exact.assess(&problem, schedule).unwrap();
        assert!(risk.promise().unwrap() <= schedule.makespan() as f64, "{problem:?} {schedule:?}");
        assert_eq!(risk.promised_weight(), schedule.on_time_weight(&problem));
        let slower = problem.stretched(|_| 1.5).unwrap();
        assert!(retimed(&slower, schedule).is_ok(), "{problem:?} {schedule:?}");
    }
}
