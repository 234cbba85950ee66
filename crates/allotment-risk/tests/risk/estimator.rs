//! The estimator on seeded histories whose truth is known.

use approx::assert_abs_diff_eq;
use std::num::NonZeroUsize;

use allotment_risk::{Estimate, Estimator, JobProfile};
use rand::{RngExt, SeedableRng};
use rand_distr::LogNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

const MACHINES: [(&str, f64); 3] = [("slow", 2.0), ("usual", 1.0), ("fast", 0.5)];

fn noise(rng: &mut Rng, cv: f64) -> f64 {
    rng.sample(LogNormal::from_mean_cv(1.0, cv).unwrap())
}

fn job<'a>(kind: &'a str, machine: &'a str, size: f64) -> JobProfile<'a> {
    JobProfile::new(kind).with_machine(machine).with_size(size)
}

/// A start-up time and then a time in proportion to size, which no line of logarithms fits.
fn truth(size: f64) -> f64 {
    20.0 + size
}

/// Kind `c` never runs on the slow machine.
fn history(rng: &mut Rng, runs: usize, wild_share: f64) -> Estimator {
    let mut estimator = Estimator::new();
    for (kind, machines) in [("a", &MACHINES[..]), ("b", &MACHINES[..]), ("c", &MACHINES[1..])] {
        for &(machine, slowness) in machines.iter().cycle().take(runs) {
            let size = rng.random_range(0.0..7.0_f64).exp();
            let wild = if rng.random_bool(wild_share) { 100.0 } else { 1.0 };
            estimator
                .learn(job(kind, machine, size), truth(size) * slowness * noise(rng, 0.1) * wild)
                .unwrap();
        }
    }
    estimator
}

#[track_caller]
fn assert_within(value: f64, expected: f64, share: f64) {
    assert_abs_diff_eq!(value / expected, 1.0, epsilon = share);
}

#[test]
fn it_finds_the_curve_despite_wild_runs() {
    for (runs, wild_share) in [(60, 0.0), (60, 0.08), (600, 0.08)] {
        let estimator = history(&mut Rng::seed_from_u64(1), runs, wild_share);
        for size in [2.0, 30.0, 700.0] {
            let Estimate { median, cv, .. } = estimator.estimate(job("a", "slow", size)).unwrap();
            assert_within(median, 2.0 * truth(size), 0.15);
            // Wild runs that recur belong to the spread.
            let cvs = if wild_share > 0.0 { 2.0..6.0 } else { 0.06..0.25 };
            assert!(cvs.contains(&cv), "{runs} {wild_share} {size}: {cv}");
        }
    }
}

#[test]
fn what_was_never_seen_gets_a_wider_estimate() {
    let estimator = history(&mut Rng::seed_from_u64(2), 60, 0.0);
    let jobs = [("c", "fast"), ("c", "slow"), ("c", "new"), ("new", "slow")];
    let [seen, pair, machine, kind] =
        jobs.map(|(kind, on)| estimator.estimate(job(kind, on, 100.0)).unwrap());
    assert_within(pair.median, 2.0 * truth(100.0), 0.2);
    assert_within(kind.median, 2.0 * truth(100.0), 0.5);
    assert!(seen.cv < pair.cv && pair.cv < machine.cv && pair.cv < kind.cv);
    assert_eq!((seen.runs, kind.runs), (60, 0));
    assert!(estimator.estimate(job("c", "fast", 1e6)).unwrap().cv > 2.0 * seen.cv);
}

#[test]
fn p90_covers_nine_runs_in_ten_from_few_runs_or_many() {
    let mut rng = Rng::seed_from_u64(3);
    for runs in [3, 10, 100] {
        let kinds =
            Vec::from_iter((0..200).map(|kind| (kind.to_string(), rng.random_range(0.05..0.6))));
        let mut estimator = Estimator::new();
        for (kind, cv) in kinds.iter().cycle().take(runs * kinds.len()) {
            estimator.learn(JobProfile::new(kind), noise(&mut rng, *cv)).unwrap();
        }
        let p90 = |kind: &str| estimator.estimate(JobProfile::new(kind)).unwrap().p90;
        let trials = kinds.iter().cycle().take(4000);
        let covered = trials.filter(|(kind, cv)| noise(&mut rng, *cv) <= p90(kind)).count();
        assert!((3440..3800).contains(&covered), "{runs} runs: {covered} of 4000");
    }
}

#[test]
fn an_erratic_kind_keeps_its_mean_and_spread() {
    let (mut rng, mut estimator) = (Rng::seed_from_u64(4), Estimator::new());
    let kinds = [("erratic", 0.8), ("steady", 0.05)];
    for (kind, cv) in kinds.repeat(800) {
        estimator.learn(JobProfile::new(kind), 100.0 * noise(&mut rng, cv)).unwrap();
    }
    for (kind, cv) in kinds {
        let estimate = estimator.estimate(JobProfile::new(kind)).unwrap();
        assert_within(estimate.mean, 100.0, 0.08);
        assert_within(estimate.cv, cv, 0.1);
    }
}

#[test]
fn it_follows_a_change_within_its_memory() {
    let mut estimator = Estimator::with_memory(NonZeroUsize::new(5).unwrap());
    assert_eq!(estimator.estimate(JobProfile::new("a")), None);
    for duration in [10.0, 50.0] {
        (0..5).for_each(|_| estimator.learn(JobProfile::new("a"), duration).unwrap());
        assert_within(estimator.estimate(job("a", "any", 3.0)).unwrap().median, duration, 0.01);
    }
}

fn estimate_after(durations: impl IntoIterator<Item = f64>) -> Estimate {
    let mut estimator = Estimator::new();
    for (at, duration) in durations.into_iter().enumerate() {
        estimator
            .learn(JobProfile::new("a"), duration * (1.0 + 0.01 * (at * 7 % 5) as f64))
            .unwrap();
    }
    estimator.estimate(JobProfile::new("a")).unwrap()
}

#[test]
fn slow_runs_count_if_they_recur() {
    let often = estimate_after([100.0, 100.0, 300.0, 100.0].repeat(20));
    assert_within(often.median, 102.0, 0.05);
    assert_within(often.mean, 153.0, 0.05);
    assert_within(often.p90, 306.0, 0.05);
    let once = estimate_after([[100.0; 20], [100.0; 20]].join(&86_400.0));
    assert_within(once.mean, 102.0, 0.03);
}

#[test]
fn it_follows_a_lasting_change_but_not_one_odd_run() {
    for (levels, expected) in [
        (&[(100.0, 100), (300.0, 30)][..], 300.0),
        (&[(100.0, 100), (300.0, 3)], 300.0),
        (&[(300.0, 100), (100.0, 8)], 100.0),
        (&[(100.0, 40), (300.0, 40), (200.0, 25)], 200.0),
        (&[(100.0, 30), (1e6, 1), (100.0, 30), (125.0, 20)], 125.0),
        (&[(100.0, 100), (300.0, 1)], 100.0),
        (&[(100.0, 100), (300.0, 1), (100.0, 2)], 100.0),
        (&[(300.0, 100), (100.0, 2)], 300.0),
    ] {
        let durations = levels.iter().flat_map(|&(level, runs)| vec![level; runs]);
        assert_within(estimate_after(durations).median, 1.02 * expected, 0.03);
    }
}

#[test]
fn one_run_of_a_changed_job_sets_its_level() {
    let (mut estimator, job) = (Estimator::new(), JobProfile::new("a"));
    (0..20).for_each(|night| estimator.learn(job.with_run(night), 100.0).unwrap());
    estimator.learn(job.with_run(20).with_change(true), 7.0).unwrap();
    assert_within(estimator.estimate(job).unwrap().median, 7.0, 0.02);
}

/// The figure is that of the first release, whose linear algebra was its own.
#[test]
fn a_fit_of_sizes_is_pinned() {
    let mut estimator = Estimator::new();
    for at in 0..24 {
        let (size, noise) = (f64::from(1 << (at * 5 % 8)), 1.0 + 0.03 * f64::from(at * 7 % 5));
        estimator.learn(job("a", "slow", size), truth(size) * noise).unwrap();
    }
    assert_within(
        estimator.estimate(job("a", "slow", 48.0)).unwrap().median,
        74.46002537984594,
        1e-7,
    );
}

#[test]
fn any_history_gives_finite_and_ordered_estimates() {
    let mut rng = Rng::seed_from_u64(5);
    let numbers = [0.0, 1e-300, 0.001, 1.0, 1.0 + 1e-12, 7.0, 1e12, 1e100];
    for _ in 0..200 {
        let mut estimator = Estimator::new();
        for _ in 0..rng.random_range(1..12) {
            let [kind, machine, other] = [(); 3].map(|()| ["a", "b", "c"][rng.random_range(0..3)]);
            let [size, duration, asked] =
                [(); 3].map(|()| numbers.get(rng.random_range(0..10)).copied());
            let run = JobProfile::new(kind).with_machine(machine).with_size(size);
            estimator.learn(run, duration.unwrap_or(3.0)).unwrap();
            let estimate = estimator
                .estimate(JobProfile::new(other).with_machine(kind).with_size(asked))
                .unwrap();
            let Estimate { mean, median, p90, cv, .. } = estimate;
            assert!(
                0.0 <= median && median <= p90 && 0.0 <= mean && (mean + p90 + cv).is_finite(),
                "{estimate:?}"
            );
        }
    }
    assert!(Estimator::new().learn(JobProfile::new("a"), f64::NAN).is_err());
    assert!(Estimator::new().learn(JobProfile::new("a").with_size(-1.0), 1.0).is_err());
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_estimator_gives_the_same_estimates() {
    let estimator = history(&mut Rng::seed_from_u64(6), 12, 0.0);
    let loaded: Estimator =
        serde_json::from_str(&serde_json::to_string(&estimator).unwrap()).unwrap();
    assert_eq!(loaded.estimate(job("c", "slow", 9.0)), estimator.estimate(job("c", "slow", 9.0)));
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_estimator_goes_on_like_the_original() {
    let mut original = Estimator::with_memory(NonZeroUsize::new(40).unwrap());
    let feed = |estimator: &mut Estimator, jobs: std::ops::Range<u64>| {
        for at in jobs {
            let job = JobProfile::new("a").with_run(at / 30).with_change(at / 30 == 2);
            estimator.learn(job, (at * 37 % 101) as f64).unwrap();
        }
    };
    let saved = |estimator: &Estimator| serde_json::to_string(estimator).unwrap();
    feed(&mut original, 0..100);
    let mut loaded: Estimator = serde_json::from_str(&saved(&original)).unwrap();
    feed(&mut original, 100..130);
    feed(&mut loaded, 100..130);
    assert_eq!(saved(&loaded), saved(&original));
}

#[cfg(feature = "serde")]
#[test]
fn an_estimator_of_the_first_release_opens_whole() {
    let stored = include_str!("estimator-v1.json");
    let loaded: Estimator = serde_json::from_str(stored).unwrap();
    assert_within(loaded.estimate(job("align", "b", 2.0)).unwrap().median, 60.0, 0.1);
    let [before, after] = [stored, &serde_json::to_string(&loaded).unwrap()]
        .map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    assert_eq!(before["machines"], after["machines"]);
    assert!((0..2).all(|kind| before["kinds"][kind]["runs"] == after["kinds"][kind]["runs"]));
    for (old, new) in [("\"version\":1", "\"version\":3"), ("[1,2.0", "[9,2.0"), ("60.0", "-60.0")]
    {
        assert!(serde_json::from_str::<Estimator>(&stored.replace(old, new)).is_err(), "{new}");
    }
}
