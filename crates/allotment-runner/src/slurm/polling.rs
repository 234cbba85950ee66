//! Finds out what has become of the jobs, from Slurm and from their marks.

use std::collections::HashSet;
use std::fs;

use super::client::{self, Cause, Failure};
use super::job::{Job, Stage};
use super::marks::Marks;
use super::{NAME, Slurm, sinfo, squeue};
use crate::backend::{Attempt, Event};
use crate::exit::{End, Exit};
use crate::state::State;

impl Slurm {
    /// Asks the controller about all jobs, and about all nodes if the run chooses among them.
    pub(super) fn poll(&mut self) -> Result<(), Failure> {
        let rows = squeue::jobs()?;
        if self.pinning.is_some() {
            self.partition.update(&sinfo::nodes()?);
        }
        self.is_answering = true;
        let mut obstacles = Vec::new();
        for (id, job) in &mut self.jobs {
            let row = rows.get(id);
            job.hear(row);
            if let (Some(row), Stage::Sent(_)) =
                (row.filter(|it| it.state == "PENDING"), &job.stage)
            {
                let is_too_long = row.obstacle.as_deref().map(Cause::of) == Some(Cause::TimeLimit);
                if let Some(guess) = job.guess.filter(|_| is_too_long) {
                    self.partition.limits.note_refusal(guess);
                    job.fence(Exit::NotStarted);
                } else if self.pinning.as_mut().is_some_and(|it| it.gives_up(job, &self.partition))
                {
                    job.fence(Exit::NotStarted);
                } else {
                    obstacles.extend(&row.obstacle);
                }
            }
            if matches!(job.stage, Stage::Over { is_confirmed: false, .. }) {
                self.abandoned.insert(id.clone());
            }
        }
        for obstacle in obstacles {
            self.warn(format!("Slurm keeps a job waiting, for the reason {obstacle}"));
        }
        self.events.extend(self.pinning.iter_mut().flat_map(|it| it.changes(&self.partition)));
        let abandoned = self.abandoned.iter().filter_map(|id| rows.get(id));
        let alive = abandoned.filter(|it| it.exit.is_none() && it.state != "COMPLETING");
        if let Err(failure) = client::cancel(&Vec::from_iter(alive.map(|it| it.id.as_str()))) {
            // Without its lease such a job ends by itself.
            self.warn(format!("cannot cancel jobs: {}", failure.message));
        }
        Ok(())
    }

    /// One listing of the folder tells of all jobs.
    pub(super) fn look_at_marks(&mut self) {
        for entry in fs::read_dir(&self.marks_folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some((id, mark)) = name.to_str().and_then(|it| it.split_once('.')) else {
                continue;
            };
            let Some(job) = self.jobs.get_mut(id) else { continue };
            if mark == "exit" && !job.has_exited {
                job.has_exited = true;
                self.pace.note_mark();
            } else if mark == "start" && !job.has_started {
                self.events.extend(started(job));
                self.pace.note_mark();
            }
        }
    }

    /// Tells of the jobs that are over.
    pub(super) fn collect(&mut self) {
        let over = self.jobs.iter().filter(|(_, job)| matches!(job.stage, Stage::Over { .. }));
        for id in Vec::from_iter(over.map(|(id, _)| id.clone())) {
            let job = &self.jobs[&id];
            if job.may_be_victim() && job.attempt.after.iter().any(|it| self.jobs.contains_key(it))
            {
                continue;
            }
            let Some(end) = job.end() else { continue };
            self.events.extend(self.jobs.shift_remove(&id).and_then(|mut job| started(&mut job)));
            self.events.push(Event::Ended(id.clone(), end));
            self.ended.push(id);
            self.pace.note_end();
        }
    }

    /// By now the run has recorded their ends. A job that waits for one still reads its mark.
    pub(super) fn remove_old_marks(&mut self) {
        let awaited =
            HashSet::<&String>::from_iter(self.jobs.values().flat_map(|it| &it.attempt.after));
        for id in self.ended.extract_if(.., |id| !awaited.contains(id)) {
            Marks(self.marks_folder.join(id)).remove();
        }
    }
}

/// The news of its start, once.
fn started(job: &mut Job) -> Option<Event> {
    let (node, time) = (!job.has_started).then(|| job.marks.start())??;
    job.has_started = true;
    Some(Event::Started(job.attempt.id.clone(), node, time))
}

/// What the marks of the state's open attempts tell.
pub(crate) fn unheard(state: &State) -> Vec<Event> {
    let mut events = Vec::new();
    for id in state.replay.open.keys() {
        let marks = Marks(state.folder().join(NAME).join(id));
        let Some((node, start)) = marks.start() else { continue };
        events.push(Event::Started(id.clone(), node, start));
        events.extend(marks.exit(&Attempt::default()).map(|(exit, end)| {
            Event::Ended(id.clone(), End::new(exit.unwrap_or(Exit::Lost), Some(start), end))
        }));
    }
    events
}
