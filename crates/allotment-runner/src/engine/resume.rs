//! What a run keeps of its state: the jobs that stay done, and the attempts that go on.

use std::mem;
use std::time::{Duration, SystemTime};

use allotment::{JobId, Link, ModeId, Problem};

use super::attempt::{self, Placement};
use super::session::Session;
use super::{events, failures};
use crate::error::{Result, RunError};
use crate::report::{JobState, Update};
use crate::state::{AttemptEntry, JobEntry};
use crate::time::seconds;
use crate::workload::{command_digest, duration};

/// Adopts the attempts that are open, stops those that are of no more use, and forgets every
/// success that is out of date. Returns whether the run is finished once its jobs are settled.
pub(super) fn begin(session: &mut Session) -> Result<bool> {
    let (reuse, run) = (&session.settings.reuse, &session.state.replay.run);
    let (goes_on, after_kill) = (run.goes_on(reuse), session.state.was_abandoned());
    let was_unfinished = goes_on && run.is_unfinished;
    adopt(session)?;
    let problem = session.batch.problem();
    let again = closure(problem, &session.settings.only, Problem::successors);
    let wanted = Vec::from_iter(problem.job_ids().filter(|job| again[job.index()]));
    let wanted = closure(problem, &wanted, Problem::predecessors);
    let stands = loop {
        let stands = standing(session, goes_on, &again);
        let mut stale = session.open();
        stale.retain(|&at| stands.get(at) != Some(&true));
        if stale.is_empty() {
            break stands;
        }
        events::stop_and_wait(session, &stale)?;
    };

    session.done = 0;
    let replay = &mut session.state.replay;
    replay.jobs.truncate(problem.job_count());
    replay.begin(session.backend.now(), session.backend.name(), goes_on, after_kill);
    replay.run.label = reuse.label.clone().or(replay.run.label.take());
    for (job, entry) in problem.job_ids().zip(replay.jobs.values_mut()) {
        if !stands[job.index()] {
            *entry = JobEntry::default();
        }
        let deadline = problem.deadline(job).map(|it| duration(session.batch, it).as_secs_f64());
        // One that is done is late or not by the deadline that it had then.
        if !entry.is_done() {
            entry.deadline = deadline.map(|it| replay.run.origin + it);
        }
        let is_omitted = !session.settings.only.is_empty() && !wanted[job.index()];
        entry.given_up = (is_omitted && !entry.is_done() && entry.open().is_none())
            .then(|| (JobState::Omitted, "not asked for".to_owned()));
        session.done += usize::from(entry.is_done());
        session.given_up += usize::from(entry.given_up.is_some());
    }
    let (began, adopted) = (SystemTime::UNIX_EPOCH + seconds(replay.run.began), replay.open.len());
    let finishes = !was_unfinished || session.given_up == 0;
    session.state.compact()?;
    if goes_on {
        (session.observer)(Update::Resumed { began, done: session.done, adopted });
    }
    for job in problem.topological_order() {
        let entry = session.entry(job);
        if !entry.is_settled() && entry.last().is_some_and(|it| it.end.is_some()) {
            failures::judge(session, job)?;
        }
    }
    Ok(finishes)
}

/// Puts the state's jobs in the order of the batch, and hears what became of the open attempts.
fn adopt(session: &mut Session) -> Result<()> {
    let (batch, replay) = (session.batch, &mut session.state.replay);
    if !replay.open.is_empty() && replay.run.backend != session.backend.name() {
        let backend = replay.run.backend.clone();
        return Err(RunError::State(format!(
            "{} has jobs that may still be running; go on with --on {backend}",
            session.state.folder().display()
        )));
    }
    let mut earlier = mem::take(&mut replay.jobs);
    let names = batch.problem().job_ids().map(|job| batch.job_name(job));
    let entry = |name: &str| {
        earlier.swap_remove_entry(name).unwrap_or_else(|| (name.to_owned(), JobEntry::default()))
    };
    replay.jobs = names.map(entry).collect();
    replay.jobs.extend(earlier.into_iter().filter(|(_, job)| job.open().is_some()));
    replay.index();
    for at in session.open() {
        let Some(entry) = session.state.replay.jobs[at].open() else { continue };
        let attempt = match session.job_at(at).and_then(|job| placement(session, job)) {
            Some(place) => attempt::describe(session, entry, &place),
            None => attempt::bare(session, entry),
        };
        session.backend.adopt(attempt);
    }
    events::wait(session, Duration::ZERO).map(drop)
}

/// Where the job's open attempt is, if the batch still has that machine.
pub(super) fn placement(session: &Session, job: JobId) -> Option<Placement> {
    let start = &session.entry(job).open()?.start;
    let machine = session.batch.machine_id(&start.machine)?;
    Some(Placement {
        job,
        machine,
        mode: ModeId::new(start.mode.unwrap_or(0)),
        gpus: start.gpus.clone(),
    })
}

/// For each job, whether its attempts still count. They do if its command, its predecessors and its
/// files are as they were, and in a new run only if it has made outputs.
fn standing(session: &Session, goes_on: bool, again: &[bool]) -> Vec<bool> {
    let (batch, problem) = (session.batch, session.batch.problem());
    let mut stands = vec![false; problem.job_count()];
    if session.settings.reuse.fresh {
        return stands;
    }
    for job in problem.topological_order().filter(|job| !again[job.index()]) {
        let Some(last) = session.entry(job).last() else { continue };
        let is_kept = goes_on || (last.is_success() && !batch.outputs(job).is_empty());
        stands[job.index()] = is_kept
            && last.start.command == command_digest(batch, job)
            && follows(session, job, last, &stands)
            && match &last.end {
                None => {
                    let is_as_read = |read| read == session.files.fingerprint(job).read;
                    last.stopped.is_none() && last.start.read.is_none_or(is_as_read)
                }
                Some(_) if last.is_success() => {
                    let files = &session.files;
                    files.missing_output(job).is_none() && last.files == files.fingerprint(job).all
                }
                Some(_) => true,
            };
    }
    stands
}

/// Whether the attempt came after those of the job's predecessors that stand.
fn follows(session: &Session, job: JobId, attempt: &AttemptEntry, stands: &[bool]) -> bool {
    let came_first = |link: &Link| {
        let last = session.entry(link.job).last().filter(|_| stands[link.job.index()]);
        last.is_some_and(|it| match attempt.start.after {
            Some(_) => it.is_success() || (it.end.is_none() && attempt.end.is_none()),
            // Version 1 did not record them, so only the order of events tells.
            None => it.is_success() && it.ended_after < attempt.number,
        })
    };
    session.batch.problem().predecessors(job).iter().all(came_first)
        && attempt.start.after.is_none_or(|after| after == session.after_digest(job))
}

/// For each job, whether it is one of these or links lead to it from them.
fn closure(problem: &Problem, from: &[JobId], links: fn(&Problem, JobId) -> &[Link]) -> Vec<bool> {
    let (mut found, mut unvisited) = (vec![false; problem.job_count()], from.to_vec());
    while let Some(job) = unvisited.pop() {
        if !mem::replace(&mut found[job.index()], true) {
            unvisited.extend(links(problem, job).iter().map(|link| link.job));
        }
    }
    found
}
