//! The trait that a policy implements, and policies by name.

mod batch;
mod easy;
#[cfg(feature = "logistic")]
mod forecast;
mod queue;

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use allotment_core::Scheduler;

pub use batch::Batching;

use crate::error::{Checked, invalid};
use crate::{Cluster, Job, SimError, Simulation, Time};
use batch::Batches;
use easy::Easy;
use queue::{Fcfs, Ranked, RoundRobin};

/// Decides which waiting job runs where. A policy owns the jobs that wait.
///
/// ```
/// use allotment_sim::{Cluster, Grid, Job, JobRecord, Policies, Policy, SimError};
/// use allotment_sim::{Simulation, Workload};
///
/// /// Last come, first served.
/// struct Stack(Vec<Job>);
///
/// impl Policy for Stack {
///     fn enqueue(&mut self, job: Job) {
///         self.0.push(job);
///     }
///
///     fn decide(&mut self, cluster: &mut Cluster) -> Result<(), SimError> {
///         while let Some(slot) = self.0.last().and_then(|job| cluster.best_idle_slot(job))
///             && let Some(job) = self.0.pop()
///         {
///             cluster.start(job, slot)?;
///         }
///         Ok(())
///     }
/// }
///
/// let jobs = Workload::from_records([JobRecord::new(1, 0.0, 8.0), JobRecord::new(2, 0.0, 2.0)])?;
/// let policies = Policies::new().with("stack", |_| Stack(Vec::new()));
/// let runs = Simulation::new(Grid::identical(1)?, jobs)?.compare(&policies, ["stack"])?.runs;
/// assert_eq!(runs[0].figures.mean_wait, Some(1.0));
/// # Ok::<(), SimError>(())
/// ```
pub trait Policy {
    /// Takes a job that has arrived, used up its quantum or lost its machine. At one moment new
    /// jobs come first, in their [order](Job::order).
    fn enqueue(&mut self, job: Job);

    /// Starts as many jobs as it sees fit. It is called whenever something has happened, after all
    /// events of that moment, and [when it asks](Cluster::wake_at).
    ///
    /// # Errors
    /// An error ends the comparison. [`Cluster::error`] makes one.
    fn decide(&mut self, cluster: &mut Cluster) -> Result<(), SimError>;
}

/// What a policy may know before its run starts.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    pub(crate) simulation: &'a Simulation,
    pub(crate) seed: u64,
}

impl Setup<'_> {
    /// The tenants' names, by [`Job::tenant`].
    pub fn tenants(&self) -> &[String] {
        self.simulation.workload.tenants()
    }

    /// The number of slots in the grid.
    pub fn slot_count(&self) -> usize {
        self.simulation.grid.slot_count()
    }

    /// The simulation's [quantum](Simulation::with_quantum).
    pub fn quantum(&self) -> Time {
        self.simulation.quantum()
    }

    /// A seed for the policy's own random choices. Each replication has another.
    pub fn seed(&self) -> u64 {
        self.seed
    }
}

pub(crate) type Build = dyn Fn(&Setup<'_>) -> Box<dyn Policy> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) build: Arc<Build>,
    /// Whether its decisions are known to be quick and alike.
    pub(crate) is_plain_queue: bool,
}

/// Policies by name. Each run gets a fresh one.
///
/// | built in | next job |
/// |---|---|
/// | `fcfs` | the one that arrived first |
/// | `round-robin` | each in turn, for one [quantum](Simulation::with_quantum) |
/// | `sjf`, `ljf` | the one predicted to be shortest, or longest |
/// | `forecast` | as `fcfs`, but an idle slot gets ready for the tenant that is forecast to be next; needs the feature `logistic` |
/// | `easy` | as `fcfs`, but later jobs backfill around the reservation of the first that does not fit |
///
/// They all put the job on its [best idle slot](Cluster::best_idle_slot).
#[derive(Clone)]
pub struct Policies {
    entries: Vec<Entry>,
}

impl Policies {
    /// The built-in policies.
    pub fn new() -> Self {
        let mut queues = Self { entries: Vec::new() }
            .with("fcfs", |_| Fcfs::default())
            .with("round-robin", |setup| RoundRobin::new(setup.quantum()))
            .with_priority("sjf", Job::predicted_work)
            .with_priority("ljf", |job| Reverse(job.predicted_work()));
        queues.entries.iter_mut().for_each(|entry| entry.is_plain_queue = true);
        #[cfg(feature = "logistic")]
        let queues = queues.with("forecast", forecast::Forecast::new);
        queues.with("easy", |_| Easy::default())
    }

    /// Adds a policy, in place of any other of that name.
    #[must_use]
    pub fn with<P: Policy + 'static>(
        mut self,
        name: impl Into<String>,
        build: impl Fn(&Setup<'_>) -> P + Send + Sync + 'static,
    ) -> Self {
        let name = name.into();
        self.entries.retain(|other| other.name != name);
        let build: Arc<Build> = Arc::new(move |setup| Box::new(build(setup)));
        self.entries.push(Entry { name, build, is_plain_queue: false });
        self
    }

    /// Adds a queue in which the job with the least key goes first, and among equals the one that
    /// arrived first. The key is taken when the job is queued.
    #[must_use]
    pub fn with_priority<Key: Ord + 'static>(
        self,
        name: impl Into<String>,
        key: impl Fn(&Job) -> Key + Clone + Send + Sync + 'static,
    ) -> Self {
        self.with(name, move |_| Ranked::new(key.clone()))
    }

    /// Adds, under the scheduler's name, a policy that gathers jobs as [`Batching`] says and has the
    /// scheduler plan each batch. Every plan is verified. A wide job is an error.
    #[must_use]
    pub fn with_scheduler(self, scheduler: Box<dyn Scheduler>) -> Self {
        self.with_scheduler_as(scheduler.name().to_owned(), scheduler)
    }

    /// As [`with_scheduler`](Self::with_scheduler), under a name of your choice.
    #[must_use]
    pub fn with_scheduler_as(self, name: impl Into<String>, scheduler: Box<dyn Scheduler>) -> Self {
        let scheduler: Arc<dyn Scheduler> = scheduler.into();
        self.with(name, move |setup| Batches::new(Arc::clone(&scheduler), setup))
    }

    /// The names on offer.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    pub(crate) fn choose(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Checked<Vec<&Entry>> {
        let mut chosen: Vec<&Entry> = Vec::new();
        for name in names {
            let name = name.as_ref();
            let Some(entry) = self.entries.iter().find(|entry| entry.name == name) else {
                let known = self.names().map(str::to_owned).collect();
                return Err(SimError::UnknownPolicy { name: name.to_owned(), known });
            };
            if chosen.iter().any(|other| other.name == name) {
                return Err(invalid("policies", format!("`{name}` is named twice")));
            }
            chosen.push(entry);
        }
        if chosen.is_empty() {
            return Err(invalid("policies", "name at least one policy"));
        }
        Ok(chosen)
    }
}

impl Default for Policies {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
