//! Starts an attempt.

use std::process;

use super::attempt::{self, Placement};
use super::session::Session;
use crate::backend::Event;
use crate::error::Result;
use crate::exit::{End, Exit};
use crate::report::Update;
use crate::state::{Record, Start};
use crate::time::seconds;
use crate::workload::command_digest;

/// Records an attempt and hands it to the backend. One that cannot run ends at once.
pub(super) fn start(session: &mut Session, place: Placement) -> Result<()> {
    let (batch, job, time) = (session.batch, place.job, session.backend.now());
    let replay = &session.state.replay;
    let resumed = seconds(replay.run.resumed).as_micros();
    let id = format!("{resumed:x}-{:x}-{}", process::id(), replay.started + 1);
    let (machine, is_ready) = (batch.machine_name(place.machine), session.is_ready(job));
    let queued = session.queue.is_some();
    session.state.record(Record::Start(Start {
        id: id.clone(),
        job: batch.job_name(job).to_owned(),
        command: command_digest(batch, job),
        machine: machine.to_owned(),
        time,
        after: Some(session.after_digest(job)),
        read: is_ready.then(|| session.files.fingerprint(job).read),
        queued,
        mode: batch.problem().has_modes(job).then(|| place.mode.index()),
        gpus: place.gpus.clone(),
    }))?;

    let prepared = match is_ready.then(|| session.files.missing_input(job)).flatten() {
        Some(input) => Err(format!("its input {input:?} does not exist")),
        None if queued => Ok(()),
        None => session.files.remove_outputs(job),
    };
    if let Err(cause) = prepared {
        session.events.push(Event::Ended(id, End::new(Exit::Failed(cause), None, time)));
        return Ok(());
    }
    hand_over(session, &place).inspect_err(|_| {
        session.events.push(Event::Ended(id, End::new(Exit::NotStarted, None, time)));
    })?;
    if !queued {
        (session.observer)(Update::Started { job, machine });
    }
    Ok(())
}

fn hand_over(session: &mut Session, place: &Placement) -> Result<()> {
    let Some(entry) = session.entry(place.job).open() else { return Ok(()) };
    let mut attempt = attempt::describe(session, entry, place);
    attempt.command = attempt::command(session, place.job, &attempt)?;
    session.backend.start(attempt)
}
