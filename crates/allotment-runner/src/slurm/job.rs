//! An attempt on its way through Slurm.

use std::time::{Duration, Instant};

use super::marks::{FENCE_TIME, Marks};
use super::squeue::JobRow;
use crate::backend::Attempt;
use crate::exit::{End, Exit};
use crate::time::unix_now;

#[derive(Debug)]
pub(super) enum Stage {
    Unsent,
    /// `sbatch` has run. Without an answer, only the queue can tell the job's id.
    Sent(Option<String>),
    /// Its lease is revoked. It ends in this way once its processes are gone, which Slurm may have
    /// confirmed.
    Over {
        end: End,
        is_confirmed: bool,
    },
}

#[derive(Debug)]
pub(super) struct Job {
    pub(super) attempt: Attempt,
    pub(super) marks: Marks,
    pub(super) stage: Stage,
    /// When it reached its stage.
    pub(super) since: Instant,
    /// The time limit that it asks for, if that is a guess.
    pub(super) guess: Option<Duration>,
    pub(super) is_stopped: bool,
    /// Whether the marks of its start and its exit were seen.
    pub(super) has_started: bool,
    pub(super) has_exited: bool,
}

impl Job {
    pub(super) fn new(attempt: Attempt, marks: Marks, stage: Stage) -> Self {
        let (guess, is_stopped, has_started, has_exited) = Default::default();
        let since = Instant::now();
        Self { attempt, marks, stage, since, guess, is_stopped, has_started, has_exited }
    }

    pub(super) fn id(&self) -> Option<&str> {
        match &self.stage {
            Stage::Sent(id) => id.as_deref(),
            _ => None,
        }
    }

    pub(super) fn enter(&mut self, stage: Stage) {
        (self.stage, self.since) = (stage, Instant::now());
    }

    /// Ends it without a word from Slurm.
    pub(super) fn fence(&mut self, exit: Exit) {
        self.marks.revoke_lease();
        self.enter(Stage::Over { end: End::new(exit, None, unix_now()), is_confirmed: false });
    }

    /// Takes in what the queue says of it, or that it says nothing. Slurm's word outranks the
    /// marks: a command may exit with 0 after a part of it was killed for its memory.
    pub(super) fn hear(&mut self, row: Option<&JobRow>) {
        let said = row.and_then(|row| row.exit.as_ref());
        let is_gone = said.is_some_and(|exit| *exit != Exit::Lost);
        match &mut self.stage {
            Stage::Unsent => return,
            Stage::Over { is_confirmed, .. } => return *is_confirmed |= is_gone,
            Stage::Sent(id) => *id = row.map(|row| row.id.clone()),
        }
        let marked = || self.marks.exit(&self.attempt).and_then(|(exit, _)| exit);
        let Some(row) = row else { return self.fence(marked().unwrap_or(Exit::Lost)) };
        let exit = match (said, self.guess) {
            (None, _) if self.is_stopped => return self.fence(Exit::Stopped),
            (None, _) => return,
            (Some(_), Some(guess)) if row.state == "TIMEOUT" => {
                let ran = row.end.zip(row.start).map_or(0.0, |(end, start)| end - start);
                // An adopted job may have asked for more than today's guess.
                Exit::NeedsMoreTime(guess.max(Duration::from_mins((ran / 120.0) as u64)))
            }
            (Some(exit), _) if exit.is_failure() && !self.attempt.log.exists() => {
                Exit::Failed(format!(
                    "{exit}, with no log; every node must be able to write to the state's folder"
                ))
            }
            (Some(exit), _) if row.state == "FAILED" => {
                marked().filter(|it| *it != Exit::SUCCESS).unwrap_or(exit.clone())
            }
            (Some(exit), _) => exit.clone(),
        };
        self.marks.revoke_lease();
        let end = End::new(exit, row.start, row.end.unwrap_or_else(unix_now));
        self.enter(Stage::Over { end, is_confirmed: is_gone });
    }

    /// Its end, if it is over.
    pub(super) fn end(&self) -> Option<End> {
        let Stage::Over { end, is_confirmed } = &self.stage else { return None };
        let start = self.marks.start().map(|(_, time)| time);
        let exited = start.and_then(|_| self.marks.exit(&self.attempt)).map(|(_, time)| time);
        if !is_confirmed && start.is_some() && exited.is_none() && self.since.elapsed() < FENCE_TIME
        {
            return None;
        }
        let exit = match &end.exit {
            Exit::NotStarted if start.is_some() => Exit::Lost,
            Exit::Stopped | Exit::Lost if start.is_none() => Exit::NotStarted,
            _ if self.is_stopped && start.is_none() => Exit::NotStarted,
            exit => exit.clone(),
        };
        Some(End::new(exit, start, exited.unwrap_or(end.end)))
    }

    /// Whether a job before it may be the cause of its end, so that the run must hear of that first.
    pub(super) fn may_be_victim(&self) -> bool {
        !self.is_stopped && matches!(self.stage, Stage::Over { .. })
    }
}
