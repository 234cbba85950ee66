//! Promises from seeded histories whose truth is known.

use allotment_core::{Job, Machine, Problem};
use allotment_risk::{Estimator, JobProfile, RiskModel, UncertainJob};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::noises::{NOISES, Shape, trial};
use crate::promises::{assert_near, dealt};

const BATCH: Shape = Shape { jobs: 12, kinds: 4, names_runs: true, names_machines: false };

/// Few histories and samples make this coarse. The example `seeded_histories` is the fine version.
#[test]
fn promises_hold_and_are_not_late_under_each_kind_of_noise() {
    for (name, noise) in &NOISES[..5] {
        let found = trial(*noise, BATCH, 20, 12, 500).unwrap();
        let (held, ratio) = (found.held, found.median_ratio);
        assert!(held > 0.92 && ratio < 1.35, "{name}: held {held}, ratio {ratio}");
    }
}

/// Jobs of kind `a`, one after another, each stated to take `duration`.
fn promise(estimator: &Estimator, jobs: usize, duration: u64, cv: Option<f64>) -> (f64, RiskModel) {
    let mut batch = Problem::builder([Machine::new()]);
    (0..jobs).for_each(|_| _ = batch.add_job(Job::with_duration(duration)));
    let problem = batch.build().unwrap();
    let job = UncertainJob::new(JobProfile::new("a")).with_duration(duration.max(1) as f64);
    let model = RiskModel::from_history(estimator, vec![job.with_cv(cv); jobs]).with_samples(2000);
    (model.assess(&problem, &dealt(&problem)).unwrap().promise().unwrap(), model)
}

fn history(runs: impl IntoIterator<Item = (Option<u64>, f64)>) -> Estimator {
    let mut estimator = Estimator::new();
    for (run, seconds) in runs {
        estimator.learn(JobProfile::new("a").with_run(run), seconds).unwrap();
    }
    estimator
}

#[test]
fn jobs_are_slow_together_unless_the_runs_show_otherwise() {
    let mut rng = Rng::seed_from_u64(1);
    let times = Vec::from_iter((0..600).map(|_| rng.random_range(50.0..150.0)));
    let named = history((0..).map(|at| Some(at / 20)).zip(times.iter().copied()));
    let (apart, model) = promise(&named, 20, 100, None);
    assert!((2150.0..2400.0).contains(&apart) && model.basis().runs == 30, "{apart}");
    let (together, model) =
        promise(&history(times.into_iter().map(|it| (None, it))), 20, 100, None);
    assert!(
        (2800.0..3200.0).contains(&together) && model.basis().slow_together == 20,
        "{together}"
    );
}

#[test]
fn runs_larger_than_the_memory_still_show_how_they_differ() {
    let nights = [100.0, 130.0, 80.0, 110.0, 90.0, 120.0].into_iter().zip(0..);
    let estimator = history(nights.flat_map(|(seconds, night)| vec![(Some(night), seconds); 1500]));
    let (promise, model) = promise(&estimator, 10, 100, None);
    assert!(promise > 1300.0 && model.basis().runs == 6, "{promise}");
}

#[test]
fn a_stated_duration_does_not_silence_the_history() {
    let estimator = history([590.0, 600.0, 900.0].map(|seconds| (None, seconds)));
    for (duration, cv, least) in [(60, None, 900.0), (0, None, 900.0), (60, Some(0.1), 700.0)] {
        let (promise, model) = promise(&estimator, 1, duration, cv);
        assert!(
            (least..2.0 * least).contains(&promise) && model.basis().contradicted == 1,
            "{promise}"
        );
    }
    // A cv that the history does not contradict means what it does without one.
    assert_near(promise(&estimator, 1, 1000, Some(0.5)).0, 1950.0, 120.0);
}

#[test]
fn a_slow_latest_run_counts_before_it_is_known_to_last() {
    let nights = [100.0; 60].into_iter().chain([300.0]).zip(0..);
    let (promise, _) = promise(&history(nights.map(|(it, night)| (Some(night), it))), 1, 100, None);
    assert!((295.0..400.0).contains(&promise), "{promise}");
}

#[test]
fn a_short_history_promises_later() {
    let after =
        |nights| history((0..nights).map(|night| (Some(night), [95.0, 105.0][night as usize % 2])));
    let [one, few, many] = [1, 4, 40].map(|nights| promise(&after(nights), 1, 1, None).0);
    assert!(one > few && few > many && (105.0..112.0).contains(&many), "{one} {few} {many}");
}

#[test]
fn the_backtest_counts_the_promises_that_broke() {
    let seconds = |night| if night == 15 { 500.0 } else { 100.0 };
    for is_named in [true, false] {
        let estimator = history((0..20).map(|night| (is_named.then_some(night), seconds(night))));
        let found = estimator.backtest(0.95).unwrap().unwrap();
        assert_eq!((found.promises, found.held, found.of_whole_runs), (17, 16, is_named));
    }
    assert_eq!(history([(None, 1.0); 3]).backtest(0.95), Ok(None));
}

#[test]
fn any_history_gives_a_promise() {
    let (mut rng, numbers) =
        (Rng::seed_from_u64(2), [0.0, 1e-300, 0.001, 1.0, 7.0, 7.0, 1e12, 1e100]);
    for _ in 0..60 {
        let rows = (0..rng.random_range(1..12)).map(|_| {
            (rng.random_bool(0.7).then(|| rng.random_range(0..4)), numbers[rng.random_range(0..8)])
        });
        let estimator = history(Vec::from_iter(rows));
        let mut batch = Problem::builder([Machine::new()]);
        (0..2).for_each(|_| _ = batch.add_job(Job::with_duration(10)));
        let (problem, job) = (batch.build().unwrap(), UncertainJob::new(JobProfile::new("a")));
        let model = RiskModel::from_history(&estimator, [job; 2]).with_samples(60);
        let risk = model.assess(&problem, &dealt(&problem)).unwrap();
        assert!(risk.ends().iter().all(|&end| end >= 0.0), "{estimator:?}");
        estimator.backtest(0.9).unwrap();
    }
}
