//! When a job is tried again, and when it is given up.

use allotment::{JobId, Labels};

use super::session::Session;
use crate::error::Result;
use crate::exit::{End, Exit};
use crate::report::JobState;
use crate::state::Record;

/// A job that loses its machine this often is taken to be the cause.
const MOST_LOSSES: usize = 10;

/// Gives the job up if its attempts leave it no other, and stops the attempts that were queued
/// behind its last one.
pub(super) fn judge(session: &mut Session, job: JobId) -> Result<()> {
    let mut unvisited = vec![job];
    while let Some(job) = unvisited.pop() {
        for link in session.batch.problem().successors(job) {
            if session.entry(link.job).open().is_some_and(|it| it.stopped.is_none()) {
                session.stop(link.job.index())?;
                unvisited.push(link.job);
            }
        }
    }
    verdict(session, job).map_or(Ok(()), |(state, reason)| give_up(session, job, state, reason))
}

fn verdict(session: &Session, job: JobId) -> Option<(JobState, String)> {
    let (entry, resumed) = (session.entry(job), session.state.replay.run.resumed);
    // Whatever killed an earlier run may have killed its jobs too.
    let was_killed = |end: &End| end.end < resumed && end.exit.code() > Some(128);
    let count = |is_such: fn(&Exit) -> bool| {
        let ends = entry.attempts.iter().filter(|it| session.counts(it)).flat_map(|it| &it.end);
        ends.filter(|end| is_such(&end.exit) && !was_killed(end)).count()
    };
    let exit = entry.last()?.exit()?;
    if count(Exit::is_failure) > session.settings.retries {
        Some((JobState::Failed, exit.to_string()))
    } else if count(|it| *it == Exit::Cancelled) > 0 {
        Some((JobState::Cancelled, exit.to_string()))
    } else {
        let is_cause = count(|it| *it == Exit::Lost) >= MOST_LOSSES;
        is_cause.then(|| (JobState::Failed, format!("lost its machine {MOST_LOSSES} times")))
    }
}

/// Settles a job that will not be done, and skips all that depend on it.
pub(super) fn give_up(
    session: &mut Session,
    job: JobId,
    state: JobState,
    reason: String,
) -> Result<()> {
    let batch = session.batch;
    let skipped = (JobState::Skipped, format!("depends on {} ({state})", batch.job(job)));
    let mut unsettled = vec![(job, (state, reason))];
    while let Some((job, (state, reason))) = unsettled.pop() {
        if !session.entry(job).is_settled() {
            session.given_up += 1;
            session.state.record(Record::GiveUp {
                job: batch.job_name(job).to_owned(),
                state,
                reason,
            })?;
            let successors = batch.problem().successors(job).iter();
            unsettled.extend(successors.map(|link| (link.job, skipped.clone())));
        }
    }
    Ok(())
}
