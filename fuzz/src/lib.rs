//! What the fuzz targets assert, beyond the absence of a panic.

pub mod problems;

use allotment_core::{Budget, Labels, Outcome, Schedule};
use allotment_io::{
    Batch, Error, ReadOptions, WarmStart, check_schedule, terminal_safe, write_schedule_csv,
    write_schedule_json,
};
use libfuzzer_sys::Corpus;

/// The value, after asserting that an error's message is short and safe for a terminal.
pub fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    result.map_err(|error| assert_printable(&[error.to_string()])).ok()
}

/// Asserts that messages are short and safe for a terminal.
pub fn assert_printable(messages: &[String]) {
    for message in messages {
        assert!(!message.is_empty() && message.len() < 20_000, "{message:?}");
        assert_eq!(&terminal_safe(message), message);
    }
}

/// Reads a batch with and without a number of machines, and puts it through every writer. One
/// function reads every format, so each target keeps to files that start like its own.
pub fn batch_starting(file: &[u8], is_own: fn(u8) -> bool) -> Corpus {
    /// Larger batches only slow the fuzzer down.
    const MAX_LANES: usize = 256;
    if !file.first().copied().is_some_and(is_own) {
        return Corpus::Reject;
    }
    for machines in [None, Some(2)] {
        let read = Batch::read(file, &ReadOptions::new().with_machines(machines));
        if let Some(batch) = accepted(read)
            && batch.problem().lanes().len() <= MAX_LANES
        {
            assert_printable(batch.warnings());
            assert_round_trip(&batch);
            let lanes = batch.problem().lanes().len();
            let dealt = Schedule::from_lanes(batch.problem(), |job| job.index().checked_rem(lanes));
            assert_checks(&batch, &Outcome::new(dealt, &Budget::default().start(0)));
        }
    }
    Corpus::Keep
}

/// Asserts that the written outcome passes the check, with every certificate.
pub fn assert_checks(batch: &Batch, outcome: &Outcome) {
    let mut json = Vec::new();
    write_schedule_json(batch, outcome, &mut json).unwrap();
    write_schedule_csv(batch, outcome, std::io::sink()).unwrap();
    let verdict = check_schedule(batch, json.as_slice()).unwrap();
    assert!(verdict.is_valid(), "{verdict:?} for {}", String::from_utf8_lossy(&json));
    assert_eq!(verdict.certificates_checked(), outcome.certificates().len());
    let start = WarmStart::read(batch, json.as_slice()).unwrap();
    assert_eq!(start.schedule().placed(), outcome.schedule().placed());
}

/// Asserts that the written problem can be read, with the same names and durations.
fn assert_round_trip(batch: &Batch) {
    let rewritten = |batch: &Batch| {
        let mut json = Vec::new();
        batch.write_json(&mut json).unwrap();
        Batch::read(json.as_slice(), &ReadOptions::new()).unwrap()
    };
    let again = rewritten(batch);
    let problem = batch.problem();
    for job in problem.job_ids() {
        assert_eq!(batch.job_name(job), again.job_name(job));
        if again.warnings().is_empty() && problem.work(job).is_none() {
            let shown = |batch: &Batch| -> Vec<_> {
                batch.problem().durations(job).map(|(on, time)| (on, batch.time(time))).collect()
            };
            assert_eq!(shown(batch), shown(&again));
        }
    }
    accepted(batch.write_etc(std::io::sink()));
    accepted(batch.write_csv(std::io::sink()));
}
