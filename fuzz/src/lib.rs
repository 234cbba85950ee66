//! What the fuzz targets assert, beyond the absence of a panic.

pub mod pipelines;
pub mod problems;

use allotment_core::{Budget, Labels, Outcome, Problem, Schedule, verify_outcome};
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

/// Reads a batch with and without machines from the options, and puts it through every writer. One
/// function reads every format, so each target keeps to files that start like its own.
pub fn batch_starting(file: &[u8], is_own: fn(u8) -> bool) -> Corpus {
    if !file.first().copied().is_some_and(is_own) {
        return Corpus::Reject;
    }
    let (plain, two) = (ReadOptions::new(), ReadOptions::new().with_machines(2));
    let equipped =
        two.clone().with_cores(4).with_memory(1024).with_start("2026-03-01 22:00".parse().ok());
    assert_batch(Batch::read(file, &plain));
    assert_batch(Batch::read(file, &two));
    assert_batch(Batch::read(
        file,
        &equipped.clone().with_estimate(|_, size, _, _| Some((size?, 0.5))),
    ));
    Corpus::Keep
}

/// Asserts that a batch survives every writer, or that its refusal can be shown.
pub fn assert_batch(read: Result<Batch, Error>) {
    /// Larger batches only slow the fuzzer down.
    const MAX_LANES: usize = 256;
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

/// Asserts that the outcome is valid, and that no way to deal the jobs out belies its claims.
pub fn assert_sound(problem: &Problem, outcome: &Outcome) {
    const MAX_ASSIGNMENTS: usize = 1024;
    assert_eq!(verify_outcome(problem, outcome), Ok(()));
    // The choice past the last lane leaves a job out.
    let choices = problem.lanes().len() + 1;
    let assignments = choices.checked_pow(problem.job_count() as u32);
    for code in 0..assignments.filter(|&count| count <= MAX_ASSIGNMENTS).unwrap_or(0) {
        let lane_of = |job: usize| Some(code / choices.pow(job as u32) % choices);
        let rival = Schedule::from_lanes(problem, |job| lane_of(job.index()));
        let with_same_claims = outcome.clone().with_schedule(rival).with_objective_of(problem);
        assert_eq!(verify_outcome(problem, &with_same_claims), Ok(()), "a claim is false");
    }
}

/// Asserts that the written outcome passes the check, with every certificate.
pub fn assert_checks(batch: &Batch, outcome: &Outcome) {
    let mut json = Vec::new();
    write_schedule_json(batch, outcome, None, &mut json).unwrap();
    write_schedule_csv(batch, outcome, std::io::sink()).unwrap();
    let verdict = check_schedule(batch, json.as_slice()).unwrap();
    assert!(verdict.is_valid(), "{verdict:?} for {}", String::from_utf8_lossy(&json));
    assert_eq!(verdict.certificates_checked(), outcome.certificates().len());
    let start = WarmStart::read(batch, json.as_slice()).unwrap();
    assert_eq!(start.schedule().placed(), outcome.schedule().placed());
}

/// Asserts that the written problem can be read, with the same names, durations and rules.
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
        let rules = |batch: &Batch| {
            let problem = batch.problem();
            let links = problem.predecessors(job).iter().map(|link| link.job);
            let needs = problem.needs(job).iter().map(|need| batch.resource(need.0));
            let tags = problem.requires(job).iter().map(|&tag| batch.tag(tag));
            let spends =
                problem.modes(job).flat_map(|mode| mode.spends()).map(|it| batch.budget(it.0));
            let family = problem.family(job).map(|id| batch.family_name(id).to_owned());
            let names = Vec::from_iter(needs.chain(tags).chain(spends).chain(family));
            let ways = (problem.modes(job).len(), problem.fixed_start(job).is_some());
            (Vec::from_iter(links), names, ways, batch.command(job).cloned())
        };
        assert_eq!(rules(batch), rules(&again));
        if again.warnings().is_empty() && problem.work(job).is_none() && !problem.has_modes(job) {
            let shown = |batch: &Batch| -> Vec<_> {
                batch.problem().durations(job).map(|(on, time)| (on, batch.time(time))).collect()
            };
            assert_eq!(shown(batch), shown(&again));
        }
    }
    accepted(batch.write_etc(std::io::sink()));
    accepted(batch.write_csv(std::io::sink()));
}
