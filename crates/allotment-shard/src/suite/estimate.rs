//! The durations of groups: what was measured, and typical times for the rest.

use std::collections::HashMap;
use std::time::Duration;

use allotment_io::junit::{SECOND, Time};

use super::measured::{Measured, median};
use super::{Test, TestGroup};

/// A guess rests on at least this many like tests, so that one slow test does not set it.
const ENOUGH_ALIKE: usize = 3;
/// A guess is at least this, so that new tests count even where all known ones take no time.
const LEAST_GUESS: Time = SECOND / 1000;

const NANOSECOND: Time = SECOND / 1_000_000_000;

pub(super) fn groups(tests: &[Test], measured: &Measured, group_of: &[usize]) -> Vec<TestGroup> {
    // For each group the time of its tests, and whether all of it is guessed.
    let mut sums = vec![(0, true); measured.set_ups.len()];
    for (at, time) in with_guesses(tests, &measured.tests).into_iter().enumerate() {
        let (sum, is_guessed) = &mut sums[group_of[at]];
        *sum += time;
        *is_guessed &= measured.tests[at].is_none();
    }
    let groups = || sums.iter().copied().zip(measured.set_ups.iter().copied());
    // A new file needs setting up too.
    let known = groups().filter(|&((_, is_guessed), _)| !is_guessed);
    let typical_set_up = median(known.map(|(_, set_up)| set_up.unwrap_or(0)));
    let groups = groups().map(|((sum, is_guessed), set_up)| {
        let time = sum + set_up.unwrap_or(if is_guessed { typical_set_up } else { 0 });
        let duration = Duration::from_nanos((time / NANOSECOND).try_into().unwrap_or(u64::MAX));
        TestGroup { duration, is_guessed }
    });
    groups.collect()
}

/// Gives each test without a time the median of those most like it: the same function with other
/// parameters, or else the same file, or else all.
fn with_guesses(tests: &[Test], times: &[Option<Time>]) -> Vec<Time> {
    fn function(test: &Test) -> (&str, Option<&str>) {
        (&test.file, test.name.split('[').next())
    }
    let kinds = |test| [function(test), (&*test.file, None)];
    let untimed = tests.iter().zip(times).filter(|(_, time)| time.is_none());
    let mut alike: HashMap<_, Vec<Time>> =
        untimed.flat_map(|(test, _)| kinds(test)).map(|kind| (kind, Vec::new())).collect();
    for (test, &time) in tests.iter().zip(times) {
        for kind in kinds(test) {
            alike.entry(kind).and_modify(|times| times.extend(time));
        }
    }
    let alike = alike.into_iter().filter(|(_, times)| times.len() >= ENOUGH_ALIKE);
    let typical: HashMap<_, _> = alike.map(|(kind, times)| (kind, median(times))).collect();
    let overall = median(times.iter().flatten().copied());
    let guess = |test| kinds(test).iter().find_map(|kind| typical.get(kind)).unwrap_or(&overall);
    let times = tests.iter().zip(times);
    let times = times.map(|(test, time)| match time {
        Some(time) => *time,
        // Go lists benchmarks among the tests, but runs them only when asked.
        None if test.id.starts_with("Benchmark") && test.id == test.name => 0,
        None => LEAST_GUESS.max(*guess(test)),
    });
    times.collect()
}
