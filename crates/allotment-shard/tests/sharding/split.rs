//! The one-call split.

use std::time::Duration;

use allotment_shard::{ShardError, shard};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn sizes(durations: &[Duration], count: usize) -> Vec<usize> {
    let shards = shard(durations.iter().copied().enumerate(), count).unwrap();
    shards.iter().map(|shard| shard.jobs.len()).collect()
}

#[test]
fn no_shard_stays_empty() {
    assert_eq!(sizes(&[10, 1, 1].map(secs), 3), [1, 1, 1]);
}

#[test]
fn spare_shards_are_empty() {
    assert_eq!(sizes(&[secs(4)], 3), [1, 0, 0]);
    assert_eq!(sizes(&[], 2), [0, 0]);
}

#[test]
fn the_shortest_and_the_longest_durations_spread_out() {
    assert_eq!(sizes(&[Duration::ZERO; 9], 3), [3, 3, 3]);
    assert_eq!(sizes(&[Duration::MAX; 9], 3), [3, 3, 3]);
}

#[test]
fn jobs_of_no_time_even_out_the_counts() {
    let mut durations = vec![Duration::ZERO; 1000];
    durations.extend([9, 1, 1, 1, 1, 1, 1, 1].map(secs));
    assert_eq!(sizes(&durations, 4), [252; 4]);
}

#[test]
fn bad_input_is_named() {
    let repeated = shard([("x", secs(1)), ("x", secs(2))], 2).unwrap_err();
    assert!(matches!(repeated, ShardError::RepeatedJob { job, .. } if job == "\"x\""));
    for count in [0, usize::MAX] {
        assert!(matches!(shard([("x", secs(1))], count), Err(ShardError::BadCount { .. })));
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shuffled_jobs_land_in_the_same_shards(
        mut jobs in prop::collection::vec((0..30_u64).prop_map(secs), 0..40)
            .prop_map(|durations| durations.into_iter().enumerate().collect::<Vec<_>>())
            .prop_shuffle(),
        count in 1..8_usize,
    ) {
        let shards = shard(jobs.clone(), count).unwrap();
        jobs.sort();
        prop_assert_eq!(&shard(jobs.clone(), count).unwrap(), &shards);

        let mut all: Vec<usize> = shards.iter().flat_map(|shard| shard.jobs.clone()).collect();
        all.sort();
        prop_assert!(all.into_iter().eq(0..jobs.len()));
        for shard in shards {
            prop_assert!(jobs.len() < count || !shard.jobs.is_empty());
            prop_assert_eq!(shard.total, shard.jobs.iter().map(|&at| jobs[at].1).sum());
        }
    }
}
