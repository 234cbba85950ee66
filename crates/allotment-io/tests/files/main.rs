//! The readers and writers, through the public API.

mod columns;
mod commands;
mod csv;
mod etc;
mod junit;
mod limits;
mod logs;
mod modes_and_setups;
mod output;
mod pipeline_checks;
mod pipeline_tables;
mod pipelines;
mod planning_tools;
mod problem_json;
mod published;
mod released;
mod rounding;
mod run_times;
mod schedule_json;
mod schemas;
mod tables;
mod workbooks;

use allotment_core::{Budget, Labels, Outcome, Schedule};
use allotment_io::{Batch, Error, ReadOptions, write_schedule_json};

fn try_read(file: impl AsRef<[u8]>, machines: Option<usize>) -> Result<Batch, Error> {
    Batch::read(file.as_ref(), &ReadOptions::new().with_machines(machines))
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Batch {
    try_read(file, None).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "`{message}` lacks `{expected}`");
}

/// Each job as `name: its durations`, in the file's unit, with `-` where it may not run.
fn rows(batch: &Batch) -> Vec<String> {
    let problem = batch.problem();
    let row = |job| {
        let cells = problem.machine_ids().map(|machine| problem.duration(job, machine));
        let cells = cells.map(|cell| cell.map_or("-".to_owned(), |ticks| batch.time(ticks)));
        format!("{}: {}", batch.job_name(job), cells.collect::<Vec<_>>().join(" "))
    };
    problem.job_ids().map(row).collect()
}

/// Each job as `name: its release, predecessors, needs and tags`.
fn rules(batch: &Batch) -> Vec<String> {
    let problem = batch.problem();
    let row = |job| {
        let release = Some(problem.release(job)).filter(|&time| time > 0);
        let mut rules = Vec::from_iter(release.map(|time| format!("from {}", batch.time(time))));
        rules.extend(problem.predecessors(job).iter().map(|link| match link.transfer {
            0 => format!("after {}", batch.job_name(link.job)),
            time => format!("after {}+{}", batch.job_name(link.job), batch.time(time)),
        }));
        let need =
            |&(id, amount): &_| format!("{} {}", batch.amount(id, amount), batch.resource(id));
        rules.extend(problem.needs(job).iter().map(need));
        rules
            .extend(problem.requires(job).iter().map(|&tag| format!("on {}", batch.tag_name(tag))));
        format!("{}: {}", batch.job_name(job), rules.join(", "))
    };
    problem.job_ids().map(row).collect()
}

/// Deals the jobs out over the lanes.
fn dealt(batch: &Batch) -> Outcome {
    let lanes = batch.problem().lanes().len();
    let schedule = Schedule::from_lanes(batch.problem(), |job| job.index().checked_rem(lanes));
    Outcome::new(schedule, &Budget::default().start(0))
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>) -> String {
    let mut output = Vec::new();
    write(&mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn schedule_json(batch: &Batch, outcome: &Outcome) -> String {
    written(|output| write_schedule_json(batch, outcome, None, output))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A table with commas and points, in every way that it may be saved.
fn as_saved(table: &str) -> Vec<Vec<u8>> {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let semicolons = table.replace(',', ";").replace('.', ",");
    let quoted = format!("\"{}\"", table.trim_end().replace(',', "\", \"").replace('\n', "\"\n\""));
    let texts = [
        format!("\u{feff}{table}"),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        table.replace(',', "\t"),
        table.replace(',', " | "),
        table.replace('\n', ",\n\n,,\n"),
        table.replace('é', "e\u{301}"),
        format!("Export, 3 March\nName,Q3\n\n{table}"),
        format!("sep=;\n{semicolons}"),
        format!("```csv\n{table}```\n"),
        semicolons,
        format!(
            "|{}|",
            table
                .trim_end()
                .replace(',', "|")
                .replacen('\n', "\n---|---:\n", 1)
                .replace('\n', "|\n|")
        ),
        quoted,
    ];
    let binary = [
        gzip(table),
        [gzip(&table[..4]), gzip(&table[4..])].concat(),
        utf16(&format!("\u{feff}{table}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{table}"), u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(table).0.into_owned(),
    ];
    texts.map(String::into_bytes).into_iter().chain(binary).collect()
}
