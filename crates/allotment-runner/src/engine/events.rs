//! Takes in what the backend tells.

use std::mem;
use std::time::Duration;

use allotment::io::PastRun;
use allotment::{JobId, Labels, MachineId};

use super::session::{Session, TICK};
use crate::backend::Event;
use crate::error::Result;
use crate::exit::{End, Exit};
use crate::files::NO_DIGEST;
use crate::report::Update;
use crate::state::{AttemptEntry, Record};
use crate::time::rounded;
use crate::workload::command_digest;

/// What the plan must hear of.
pub(super) enum Change {
    Ended(JobId, Exit),
    Moved(JobId),
    Available(MachineId, bool),
}

/// Waits for news, and takes in all of it even if a write fails.
pub(super) fn wait(session: &mut Session, timeout: Duration) -> Result<Vec<Change>> {
    let news =
        session.backend.wait(if session.events.is_empty() { timeout } else { Duration::ZERO })?;
    take_all(session, news)
}

/// Stops the attempts of the jobs at these positions and waits until they are gone, even if nothing
/// can be recorded.
pub(super) fn stop_and_wait(session: &mut Session, jobs: &[usize]) -> Result<()> {
    let mut result = take_all(session, Vec::new()).map(drop);
    for &at in jobs.iter().rev() {
        result = result.and(session.stop(at));
    }
    while jobs.iter().any(|&at| session.state.replay.jobs[at].open().is_some()) {
        let news = session.backend.wait(TICK)?;
        result = result.and(take_all(session, news).map(drop));
    }
    result
}

fn take_all(session: &mut Session, news: Vec<Event>) -> Result<Vec<Change>> {
    let events = mem::take(&mut session.events).into_iter().chain(news);
    Vec::from_iter(events.filter_map(|event| take(session, event).transpose()))
        .into_iter()
        .collect()
}

fn take(session: &mut Session, event: Event) -> Result<Option<Change>> {
    let batch = session.batch;
    let job_of = |id| session.job_at(*session.state.replay.open.get::<String>(id)?);
    match event {
        Event::Ended(id, end) => ended(session, id, end),
        Event::Started(id, machine, time) => {
            let entry = job_of(&id).and_then(|job| Some((job, session.entry(job).open()?)));
            let Some((job, entry)) = entry.filter(|it| it.1.dequeued.is_none()) else {
                return Ok(None);
            };
            let has_moved = entry.start.machine != machine;
            (session.observer)(Update::Started { job, machine: &machine });
            session.state.record(Record::Move { id, machine, time: Some(time) })?;
            Ok(has_moved.then_some(Change::Moved(job)))
        }
        Event::Moved(id, machine) => {
            let job = job_of(&id);
            session.state.record(Record::Move { id, machine, time: None })?;
            Ok(job.map(Change::Moved))
        }
        Event::LeftProcesses(id) => {
            if let Some(job) = job_of(&id).map(|job| batch.job(job)) {
                let warning =
                    format!("{job} left processes running, which were ended; `wait` for them");
                (session.observer)(Update::Warning(&warning));
            }
            Ok(None)
        }
        Event::Available(name, is_available) => {
            let Some(machine) = batch.machine_id(&name) else { return Ok(None) };
            match is_available {
                true => session.unavailable.remove(&machine),
                false => session.unavailable.insert(machine),
            };
            Ok(Some(Change::Available(machine, is_available)))
        }
        Event::Warning(warning) => {
            (session.observer)(Update::Warning(&warning));
            Ok(None)
        }
    }
}

fn ended(session: &mut Session, id: String, mut end: End) -> Result<Option<Change>> {
    let Some(&at) = session.state.replay.open.get(&id) else { return Ok(None) };
    let is_current = |&job: &JobId| {
        session
            .entry(job)
            .last()
            .is_some_and(|it| it.start.command == command_digest(session.batch, job))
    };
    let current = session.job_at(at).filter(is_current);
    let Some((job, entry)) = current.and_then(|job| Some((job, session.entry(job).last()?))) else {
        return session
            .state
            .record(Record::End { id, end, files: NO_DIGEST, wait: 0.0 })
            .map(|()| None);
    };
    end.exit = true_exit(session, job, entry, &end);
    let (exit, started) =
        (end.exit.clone(), end.start.or(entry.dequeued).unwrap_or(entry.start.time));
    let (mut files, wait) = (NO_DIGEST, queue_wait(session, job, entry, started));
    let (machine, queued) = (entry.start.machine.clone(), entry.start.queued);
    let has_run =
        exit != Exit::NotStarted && (end.start.is_some() || !matches!(exit, Exit::Failed(_)));
    if exit == Exit::SUCCESS {
        let now = session.files.fingerprint(job);
        let is_as_read = entry.start.read.map_or(now.newest <= started, |read| read == now.read);
        files = if is_as_read { now.all } else { NO_DIGEST };
    } else if has_run
        && !session.state.is_read_only()
        && let Err(cause) = session.files.remove_outputs(job)
    {
        (session.observer)(Update::Warning(&format!("{}: {cause}", session.batch.job(job))));
    }

    let is_measured = has_run && (exit == Exit::SUCCESS || exit.is_failure());
    let row = is_measured.then(|| {
        let row = PastRun::of(session.batch, job, rounded(end.end - started - end.paused));
        let row = row.with_machine(&machine).with_run(&session.run_id());
        let row = row.with_wait(queued.then_some(wait));
        if exit == Exit::SUCCESS { row } else { row.failed() }
    });
    session.done += usize::from(exit == Exit::SUCCESS);
    session.state.record(Record::End { id, end, files, wait })?;
    if let Some(row) = &row {
        // A row that it cannot use teaches it nothing.
        let _ = session.history.learn(row);
    }
    let last = session.entry(job).last().filter(|_| exit != Exit::NotStarted);
    if let Some(attempt) = &last.and_then(|it| session.state.attempt_report(it)) {
        (session.observer)(Update::Ended { job, attempt, row: row.as_ref() });
    }
    Ok(Some(Change::Ended(job, exit)))
}

/// How the attempt counts, whatever its command said.
fn true_exit(session: &Session, job: JobId, entry: &AttemptEntry, end: &End) -> Exit {
    let was_ahead = entry.start.queued && entry.start.read.is_none();
    let has_lost_ground = was_ahead
        && !(session.is_ready(job) && entry.start.after == Some(session.after_digest(job)));
    // A queue looks for the outputs where they were made. Here they may take a while to show.
    let is_checked = end.exit == Exit::SUCCESS && !entry.start.queued;
    match is_checked.then(|| session.files.missing_output(job)).flatten() {
        _ if has_lost_ground && end.start.is_none() => Exit::NotStarted,
        _ if has_lost_ground || entry.was_cut(end) => Exit::Stopped,
        Some(output) => Exit::missing_output(output),
        None => end.exit.clone(),
    }
}

/// The seconds from when it was both submitted and ready until it started.
fn queue_wait(session: &Session, job: JobId, entry: &AttemptEntry, started: f64) -> f64 {
    if !entry.start.queued {
        return 0.0;
    }
    let links = session.batch.problem().predecessors(job).iter();
    let ends = links.filter_map(|it| Some(session.entry(it.job).last()?.end.as_ref()?.end));
    rounded(started - ends.fold(entry.start.time, f64::max))
}
