//! Splits a test suite over CI runners. Every runner runs this with the same timings, and prints
//! its own tests: `ci_shards 2 4` is runner 2 of 4.

use std::error::Error;
use std::time::Duration;

use allotment::Shard;

/// The last run's seconds for each test; `None` for a test that is new.
const TIMINGS: [(&str, Option<f64>); 12] = [
    ("api::orders", Some(94.2)),
    ("api::users", Some(61.0)),
    ("auth::login", Some(12.7)),
    ("auth::tokens", None),
    ("billing::invoices", Some(130.4)),
    ("billing::refunds", Some(48.9)),
    ("db::migrations", Some(117.5)),
    ("db::pool", Some(8.1)),
    ("search::index", Some(75.3)),
    ("search::query", Some(33.6)),
    ("ui::checkout", Some(88.8)),
    ("ui::profile", Some(27.2)),
];

fn my_shard(runner: usize, runners: usize) -> Result<Shard<&'static str>, Box<dyn Error>> {
    let known: Vec<f64> = TIMINGS.iter().filter_map(|&(_, seconds)| seconds).collect();
    let mean = known.iter().sum::<f64>() / known.len().max(1) as f64;
    let tests = TIMINGS.map(|(name, time)| (name, Duration::from_secs_f64(time.unwrap_or(mean))));
    let mut numbered = (1..).zip(allotment::shard(tests, runners)?);
    let mine = numbered.find_map(|(number, shard)| (number == runner).then_some(shard));
    mine.ok_or_else(|| format!("there is no runner {runner}; expected 1 to {runners}").into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [runner, runners] = &arguments[..] else {
        return Err("usage: ci_shards RUNNER RUNNERS".into());
    };
    let shard = my_shard(runner.parse()?, runners.parse()?)?;
    eprintln!("runner {runner} of {runners}: about {:.0?}", shard.total);
    println!("{}", shard.jobs.join("\n"));
    Ok(())
}

#[test]
fn the_runners_together_run_each_test_once() {
    let mut tests: Vec<_> = (1..=4).flat_map(|runner| my_shard(runner, 4).unwrap().jobs).collect();
    tests.sort();
    assert_eq!(tests, TIMINGS.map(|(name, _)| name));
    assert!(my_shard(0, 4).is_err() && my_shard(5, 4).is_err());
}
