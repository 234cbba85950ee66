//! Where jobs run.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::exit::End;
use crate::time::unix_now;

/// A place where jobs run.
///
/// Each attempt that it starts or adopts gets exactly one [`Event::Ended`]. After any end but a
/// success the job may start again, so none of the attempt's processes may be left by then.
pub trait Backend {
    /// A short name. The state keeps it, so that attempts are adopted where they run.
    fn name(&self) -> &str;

    /// Starts an attempt, or queues it.
    ///
    /// # Errors
    /// If no job can run any more.
    fn start(&mut self, attempt: Attempt) -> Result<()>;

    /// Takes over an attempt from an earlier run. It may have ended since, or never started.
    fn adopt(&mut self, attempt: Attempt);

    /// Begins to end an attempt, with all its processes.
    fn stop(&mut self, attempt: &str);

    /// Tells what has happened. If nothing has, it may wait about this long for something.
    ///
    /// # Errors
    /// If no job can run any more.
    fn wait(&mut self, timeout: Duration) -> Result<Vec<Event>>;

    /// The queue in which its attempts wait, if they do not start at once.
    fn queue(&self) -> Option<Queue> {
        None
    }

    /// Pauses all attempts, or lets them go on.
    ///
    /// # Errors
    /// If no job can run any more.
    fn set_paused(&mut self, _is_paused: bool) -> Result<()> {
        Ok(())
    }

    /// The clock of the run, in seconds since 1970.
    fn now(&self) -> f64 {
        unix_now()
    }
}

/// What a run must know of a backend whose attempts wait their turn.
///
/// Such a backend sends [`Event::Started`] and hands out GPUs. It also removes an attempt's
/// [`removable`](Attempt::removable) files before the command, and fails a command that has not
/// made its [`outputs`](Attempt::outputs).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Queue {
    /// If the backend chooses machines and keeps to [`Attempt::after`], how many attempts it takes
    /// at once. Otherwise it gets each attempt when the plan starts it.
    pub ahead: Option<usize>,
    /// The shared resources, such as licences, whose limits it keeps by itself.
    pub shared: Vec<String>,
}

/// One try at running a job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// Letters, digits and hyphens that no other attempt of any run has.
    pub id: String,
    /// Its job's name, which may be any text.
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The variables to add to its environment.
    pub environment: Vec<(String, String)>,
    /// The machine that the plan chose.
    pub machine: String,
    /// All the machines on which the job may run; empty if the backend chooses.
    pub eligible: Vec<String>,
    /// The cores that it needs; at least one.
    pub cores: u64,
    /// The MiB that it needs; 0 if the batch does not say.
    pub memory: u64,
    /// Its other needs, such as `gpus`, rounded up.
    pub needs: Vec<(String, u64)>,
    /// The tags that its machine must have.
    pub requires: Vec<String>,
    /// The attempts that must succeed first. Its own end is told after theirs, unless it is stopped.
    pub after: Vec<String>,
    /// How long it may run.
    pub time_limit: Option<Duration>,
    /// How long it should take, if anything tells.
    pub expected: Option<Duration>,
    /// The last limit that the backend guessed, and that was too short.
    pub too_short: Option<Duration>,
    /// The files that it must make.
    pub outputs: Vec<String>,
    /// Those of them that are to be removed first.
    pub removable: Vec<String>,
    /// The absolute path for its standard output and standard error.
    pub log: PathBuf,
}

/// What a backend tells of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The attempt of this id has left the queue for this machine, at this time.
    Started(String, String, f64),
    /// The attempt of this id has ended.
    Ended(String, End),
    /// The attempt of this id runs on this machine, which is not the planned one.
    Moved(String, String),
    /// The attempt of this id left processes behind, which were ended.
    LeftProcesses(String),
    /// Whether this machine takes jobs from now on.
    Available(String, bool),
    /// Trouble that the user should hear of, and that the run survives.
    Warning(String),
}

/// A machine as a backend finds it, for batches that list none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub name: String,
    /// Its cores.
    pub cores: u64,
    /// Its memory in MiB.
    pub memory: u64,
    /// Its other resources, such as `gpus`.
    pub resources: Vec<(String, u64)>,
    /// Its features.
    pub tags: Vec<String>,
}

impl Node {
    /// The amount of each resource, cores and memory too.
    pub fn amounts(&self) -> impl Iterator<Item = (&str, u64)> {
        let others = self.resources.iter().map(|(name, amount)| (name.as_str(), *amount));
        [("cores", self.cores), ("memory", self.memory)].into_iter().chain(others)
    }
}
