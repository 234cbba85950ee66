//! Runs jobs on a Slurm cluster, through Slurm's own commands.
//!
//! Jobs are submitted ahead, with dependencies, and Slurm chooses their nodes. A batch that lists
//! machines has limits that Slurm could not keep, so each of its jobs is submitted when the plan
//! starts it, for the planned node.

mod client;
mod job;
mod marks;
mod options;
mod pace;
mod partition;
mod pinning;
mod polling;
mod sinfo;
mod squeue;
mod submission;
mod time_limits;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, mem, thread};

use allotment::io::Batch;
use indexmap::IndexMap;

use crate::backend::{Attempt, Backend, Event, Queue};
use crate::error::{Result, RunError, at};
use crate::exit::Exit;
use crate::state::State;
use client::Failure;
use job::{Job, Stage};
use marks::Marks;
use pace::Pace;
pub use partition::Partition;
use pinning::Pinning;
pub(crate) use polling::unheard;

pub(crate) const NAME: &str = "slurm";
const SCRIPT: &str = "job";

/// Runs jobs on a Slurm cluster, in the current folder. The nodes must share that folder and the
/// state's with this computer.
#[derive(Debug)]
pub struct Slurm {
    partition: Partition,
    marks_folder: PathBuf,
    work_folder: String,
    most_jobs: usize,
    /// The licences of which the batch may use all that Slurm has.
    licences: Vec<String>,
    /// `None` if Slurm chooses the nodes.
    pinning: Option<Pinning>,
    /// By the attempt's id, each after those that it waits for.
    jobs: IndexMap<String, Job>,
    /// The attempts that were given up. Each is cancelled if it shows in the queue.
    abandoned: HashSet<String>,
    /// The attempts that have ended, and whose marks are still there.
    ended: Vec<String>,
    /// Nothing is submitted between a command that got no answer and the next that does.
    is_answering: bool,
    pace: Pace,
    /// Each is given once.
    warnings: HashSet<String>,
    events: Vec<Event>,
}

impl Slurm {
    /// How many jobs a run has in Slurm at once, unless it is told otherwise.
    pub const MOST_JOBS: NonZeroUsize = NonZeroUsize::new(500).unwrap();

    /// A backend for this batch, whose machines are nodes of the partition.
    ///
    /// # Errors
    /// If the batch fails [`Partition::check`], or the state's folder cannot be used.
    pub fn new(state: &State, partition: Partition, batch: &Batch) -> Result<Self> {
        partition.check(batch)?;
        let marks_folder = state.folder().join(NAME);
        if state.replay.open.is_empty() {
            // Old marks do no harm.
            let _ = fs::remove_dir_all(&marks_folder);
        }
        let script = marks_folder.join(SCRIPT);
        fs::create_dir_all(&marks_folder).map_err(at(&marks_folder))?;
        fs::write(&script, include_str!("job.sh")).map_err(at(&script))?;
        let folder = env::current_dir().map_err(at(".".as_ref()))?;
        let not_text = || RunError::Backend(format!("{}: the path is not UTF-8", folder.display()));
        let shared = batch.problem().shared_resources();
        let licences = shared.iter().filter_map(|&(resource, amount)| {
            let (name, scale) = (batch.resource_name(resource), batch.resource_scale(resource));
            let is_all = |it: &&(String, u64)| it.0 == name && scale.to_f64(amount) >= it.1 as f64;
            Some(partition.licences().iter().find(is_all)?.0.clone())
        });
        let mut slurm = Self {
            marks_folder,
            work_folder: folder.to_str().ok_or_else(not_text)?.to_owned(),
            most_jobs: Self::MOST_JOBS.get(),
            licences: licences.collect(),
            pinning: (!partition.describes(batch)).then(Pinning::default),
            partition,
            jobs: IndexMap::new(),
            abandoned: HashSet::new(),
            ended: Vec::new(),
            is_answering: true,
            pace: Pace::new(),
            warnings: HashSet::new(),
            events: Vec::new(),
        };
        if let Err(cause) = slurm.partition.licences.clone() {
            slurm.warn(format!("{cause}; no job asks Slurm for a licence"));
        }
        slurm.events.extend(slurm.pinning.iter_mut().flat_map(|it| it.changes(&slurm.partition)));
        Ok(slurm)
    }

    /// Keeps at most this many jobs in Slurm at once, running or pending.
    #[must_use]
    pub fn with_most_jobs(self, most: NonZeroUsize) -> Self {
        Self { most_jobs: most.get(), ..self }
    }

    fn add(&mut self, attempt: Attempt, stage: Stage) {
        let (id, guess) = (attempt.id.clone(), self.guess(&attempt).unwrap_or(attempt.too_short));
        let job = Job::new(attempt, Marks(self.marks_folder.join(&id)), stage);
        self.jobs.insert(id, Job { guess, ..job });
    }

    fn lose_touch(&mut self, failure: &Failure) {
        self.is_answering = false;
        self.warn(format!("{}; the run goes on when Slurm answers", failure.message));
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.insert(warning.clone()) {
            self.events.push(Event::Warning(warning));
        }
    }
}

impl Backend for Slurm {
    fn name(&self) -> &str {
        NAME
    }

    fn queue(&self) -> Option<Queue> {
        let ahead = self.pinning.is_none().then_some(self.most_jobs);
        Some(Queue { ahead, shared: self.licences.clone() })
    }

    fn start(&mut self, attempt: Attempt) -> Result<()> {
        self.add(attempt, Stage::Unsent);
        Ok(())
    }

    fn adopt(&mut self, attempt: Attempt) {
        self.add(attempt, Stage::Sent(None));
        self.pace.hurry();
    }

    fn stop(&mut self, attempt: &str) {
        let Some(job) = self.jobs.get_mut(attempt) else { return };
        job.is_stopped = true;
        job.marks.revoke_lease();
        match job.stage {
            Stage::Unsent => job.fence(Exit::NotStarted),
            _ => self.pace.hurry(),
        }
    }

    fn wait(&mut self, timeout: Duration) -> Result<Vec<Event>> {
        let began = Instant::now();
        while self.submit()? && began.elapsed() < timeout {}
        if self.pace.takes_look() {
            self.look_at_marks();
        }
        let is_sent = |job: &&Job| !matches!(job.stage, Stage::Unsent);
        let mut sent = self.jobs.values().filter(is_sent).peekable();
        if self.pace.is_poll_due(sent.peek().is_some() && sent.all(|job| job.has_exited)) {
            self.remove_old_marks();
            if let Err(failure) = self.poll() {
                self.lose_touch(&failure);
                let is_stopping =
                    |job: &&mut Job| job.is_stopped && matches!(job.stage, Stage::Sent(_));
                self.jobs.values_mut().filter(is_stopping).for_each(|job| job.fence(Exit::Stopped));
            }
            self.pace.note_poll();
        }
        self.collect();
        if self.events.is_empty() {
            thread::sleep(timeout.saturating_sub(began.elapsed()));
        }
        Ok(mem::take(&mut self.events))
    }
}
