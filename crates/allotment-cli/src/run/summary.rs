//! A run as text, and as a chart.

use std::io::{self, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use allotment::ModeId;
use allotment::io::Batch;
use allotment_runner::{Exit, JobReport, JobState, Promise, Report};
use chrono::{DateTime, Local};

use crate::plot::{Attempt, Gantt, Kinds};
use crate::text::Column::{Left, Right};
use crate::text::{counted, duration, fact, level, rest, table};

const MOST_LISTED: usize = 30;
/// In the order of the list: what went wrong comes first.
const STATES: [JobState; 8] = [
    JobState::Failed,
    JobState::Running,
    JobState::Skipped,
    JobState::Cancelled,
    JobState::Waiting,
    JobState::Done,
    JobState::Planned,
    JobState::Omitted,
];

pub(super) fn has(report: &Report, states: &[JobState]) -> bool {
    report.jobs.iter().any(|job| states.contains(&job.state))
}

pub(super) fn has_failures(report: &Report) -> bool {
    has(report, &[JobState::Failed, JobState::Skipped, JobState::Cancelled])
}

/// By this computer's clock.
pub(super) fn clock(time: SystemTime) -> String {
    DateTime::<Local>::from(time).format("%F %T").to_string()
}

pub(super) fn write(
    out: &mut dyn Write,
    report: &Report,
    kinds: Option<Kinds>,
    dry: bool,
    list: bool,
) -> io::Result<()> {
    let at = |time: f64| {
        clock(UNIX_EPOCH + Duration::try_from_secs_f64(report.began + time).unwrap_or_default())
    };
    fact(out, "jobs", counts(&Vec::from_iter(&report.jobs)))?;
    if !dry {
        let label = report.label.as_ref().map(|it| format!(", as {it:?}")).unwrap_or_default();
        fact(out, "began", at(0.0) + &label)?;
    }
    let reused = report.jobs.iter().filter(|job| job.reused).count();
    if reused > 0 {
        fact(
            out,
            "reused",
            format_args!("{} done earlier; --fresh runs all", counted(reused, "job")),
        )?;
    }
    let (makespan, is_guessed) = (duration(report.makespan), report.planned_makespan.is_none());
    let goes_on = has(report, &[JobState::Running, JobState::Waiting]);
    match report.planned_makespan.filter(|_| reused == 0 && !report.interrupted) {
        _ if dry && is_guessed => fact(
            out,
            "makespan",
            "unknown until each job has a duration or has run; nothing was run",
        )?,
        _ if dry => {
            fact(out, "makespan", format_args!("{makespan}, if all goes to plan; nothing was run"))?
        }
        _ if goes_on || report.jobs.iter().all(|job| job.end.is_none()) => {}
        Some(planned) => {
            fact(out, "makespan", format_args!("{makespan}, planned {}", duration(planned)))?
        }
        None => fact(out, "makespan", makespan)?,
    }
    if let Some(Promise { end, confidence, .. }) = report.promise {
        fact(
            out,
            "promise",
            format_args!("{} certain to end by {}", level(confidence), at(end.ceil())),
        )?;
    }
    if let Some(logs) = report.jobs.iter().find_map(|job| job.log.as_ref()?.parent()) {
        fact(out, "output", logs.display())?;
    }
    if report.interrupted && goes_on {
        fact(out, "interrupted", "its jobs go on, and the same command picks them up")?;
    } else if report.interrupted {
        fact(out, "interrupted", "the same command goes on from here")?;
    } else if !dry && !goes_on && has_failures(report) && has(report, &[JobState::Done]) {
        fact(out, "next", "--resume runs only the jobs that are not done")?;
    }

    let mut jobs = Vec::from_iter(&report.jobs);
    if let Some(kinds) = kinds.filter(|_| !list && jobs.len() > MOST_LISTED) {
        super::kinds::write(out, (&kinds, &report.jobs), counts, !(dry && is_guessed))?;
        jobs.retain(|job| job.late || [JobState::Failed, JobState::Running].contains(&job.state));
        if jobs.is_empty() {
            return writeln!(out, "\nAdd --list for every job.");
        }
    }
    let rank = |job: &JobReport| STATES.iter().position(|&state| state == job.state);
    let start = |job: &JobReport| job.start.unwrap_or(f64::INFINITY);
    jobs.sort_by(|a, b| rank(a).cmp(&rank(b)).then(start(a).total_cmp(&start(b))));
    let listed = if list { jobs.len() } else { jobs.len().min(MOST_LISTED) };
    let columns =
        [Left("job"), Left("state"), Left("machine"), Right("start"), Right("end"), Left("")];
    table(out, &columns, jobs[..listed].iter().map(|job| row(job, !(dry && is_guessed))))?;
    rest(out, jobs.len(), listed)
}

fn counts(jobs: &[&JobReport]) -> String {
    let counts = STATES.iter().rev().filter_map(|&state| {
        let count = jobs.iter().filter(|job| job.state == state).count();
        (count > 0).then(|| format!("{count} {state}"))
    });
    Some(Vec::from_iter(counts).join(", ")).filter(|it| !it.is_empty()).unwrap_or("none".to_owned())
}

fn row(job: &JobReport, is_timed: bool) -> [String; 6] {
    let time = |time: Option<f64>| time.filter(|_| is_timed).map(duration).unwrap_or_default();
    let mode = job.mode.map(|mode| format!("mode {mode}"));
    let attempts = (job.attempts > 1).then(|| counted(job.attempts, "attempt"));
    let wait = job.wait.filter(|&it| it >= 1.0).map(|it| format!("queued for {}", duration(it)));
    let is_up_to_date = job.reused && job.start.is_none();
    let reason = job.reason.clone().or(is_up_to_date.then(|| "up to date".to_owned()));
    let notes = [reason, mode, attempts, wait, job.late.then(|| "late".to_owned())];
    let notes = Vec::from_iter(notes.into_iter().flatten()).join("; ");
    let machine = job.machine.clone().unwrap_or_default();
    [job.job.clone(), job.state.to_string(), machine, time(job.start), time(job.end), notes]
}

pub(super) fn gantt<'a>(batch: &'a Batch, report: &Report, dry: bool) -> Gantt<'a> {
    let mut bars = Vec::new();
    for (job, entry) in batch.problem().job_ids().zip(&report.jobs) {
        let mut add = |machine: &str, mode, start, end, failed, wait| {
            let attempt = |machine| {
                Attempt::new(job, machine, start, end)
                    .in_mode(ModeId::new(mode))
                    .with_failure(failed)
                    .with_queue_wait(wait)
            };
            bars.extend(batch.machine_id(machine).map(attempt));
        };
        for it in &entry.history {
            add(&it.machine, it.mode, it.start, it.end, it.exit != Exit::Code(0), it.wait);
        }
        if let (JobState::Planned, Some(machine), Some(start), Some(end)) =
            (entry.state, &entry.machine, entry.start, entry.end)
        {
            add(machine, entry.mode.unwrap_or(0), start, end, false, 0.0);
        }
    }
    let length = match (dry, report.planned_makespan) {
        (true, None) => "Planned with guessed run times".to_owned(),
        (true, _) => format!("Planned for {}", duration(report.makespan)),
        _ => format!("Ran for {}", duration(report.makespan)),
    };
    Gantt::of_run(batch, &format!("{length}: {}", counts(&Vec::from_iter(&report.jobs))), &bars)
}
