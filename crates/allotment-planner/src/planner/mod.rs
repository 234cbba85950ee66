//! The planner: its settings, and the calls that tie its parts together.

mod attempts;
mod dependencies;
mod dispatch;
mod enqueue;
mod explain;
mod from_problem;
mod jobs;
mod machines;
mod replan;
mod start;
mod stats;
mod time;
mod transitions;

use std::borrow::Borrow;
use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Objective;
use allotment_solver::Solver;

pub use dispatch::Dispatch;
pub use from_problem::ProblemOptions;
pub(crate) use machines::MachineChanges;
pub use stats::{ResourceStats, Stats, TenantStats};

use crate::cluster::Cluster;
use crate::jobs::Jobs;
use crate::learning::Learning;
use crate::plan::Timetable;
use crate::queue::Queue;
use crate::tenants::Tenants;
use crate::{Assignment, JobState};

/// Keeps your machines and jobs, under your own ids `M` and `J`, and plans them on request.
///
/// Tell it what happens. For a batch, call [`replan`](Self::replan) when the plan should catch up;
/// each plan starts from the last one and never moves a running job. For jobs that keep arriving,
/// call [`dispatch`](Self::dispatch) after each event; it needs no plan.
///
/// Every time is a [`Duration`] since an origin of your choice, such as `started.elapsed()`. The
/// planner has no clock and no thread. Under a work budget, the default, the same calls give the
/// same plans, whatever the order in which machines and jobs were added.
///
/// ```
/// use allotment_planner::{Budget, JobSpec, MachineSpec, Planner};
/// use std::time::Duration;
///
/// let secs = Duration::from_secs;
/// let mut planner = Planner::new();
/// planner.add_machine("east", MachineSpec::new())?;
/// planner.add_machine("west", MachineSpec::new())?;
/// planner.add_job(1, JobSpec::new(secs(60)))?;
/// planner.add_job(2, JobSpec::new(secs(30)))?;
/// assert_eq!(planner.replan(secs(0), &Budget::default()).makespan(), secs(60));
///
/// // Each machine takes its first job. Ten seconds later one machine is gone.
/// let east = planner.start_next("east", secs(0))?.unwrap();
/// let west = planner.start_next("west", secs(0))?.unwrap();
/// assert_eq!(planner.remove_machine("west")?, [west.job]);
///
/// let plan = planner.replan(secs(10), &Budget::default());
/// assert_eq!(plan.assignment(&west.job).unwrap().start, east.end);
/// # Ok::<(), allotment_planner::PlannerError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Planner<J, M> {
    solver: Solver,
    pub(crate) objective: Objective,
    pub(crate) move_cost: Duration,
    pub(crate) jobs: Jobs<J, M>,
    pub(crate) cluster: Cluster<J, M>,
    pub(crate) tenants: Tenants,
    pub(crate) queue: Queue<J, M>,
    pub(crate) timetable: Timetable<J, M>,
    pub(crate) learning: Learning,
    pub(crate) machine_changes: MachineChanges,
    /// How many attempts were started, and how many of them were preempted.
    pub(crate) attempts: u64,
    pub(crate) preemptions: u64,
    /// Whether the last pass over the queue kept a job from room that is free.
    pub(crate) holds_room: bool,
}

impl<J, M> Default for Planner<J, M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<J, M> Planner<J, M> {
    /// A planner with no machines and no jobs.
    pub fn new() -> Self {
        Self {
            solver: Solver::new(),
            objective: Objective::Makespan,
            move_cost: Duration::ZERO,
            jobs: Jobs::new(),
            cluster: Cluster::new(),
            tenants: Tenants::default(),
            queue: Queue::new(),
            timetable: Timetable::new(),
            learning: Learning::default(),
            machine_changes: MachineChanges::default(),
            attempts: 0,
            preemptions: 0,
            holds_room: false,
        }
    }

    /// Plans with this solver, to set its seed or threads.
    #[must_use]
    pub fn with_solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Sets what plans minimise once the most weight is on time. The default, the makespan, suits a
    /// batch. The queue of [`dispatch`](Self::dispatch) aims at short waits whatever it is. Under
    /// [`Objective::Tardiness`] every deadline is soft.
    #[must_use]
    pub fn with_objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// Lets a job that has waited this long go ahead of all but those that would miss a deadline.
    /// Until then, short and heavy jobs pass it. `Duration::MAX` turns this off.
    ///
    /// By default the patience follows the work: it grows with the mean run time of the jobs, and
    /// with the backlog.
    #[must_use]
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.learning.patience.given = Some(patience);
        self
    }

    /// Moves waiting jobs from the machines of the last plan only where the objective then gains
    /// more than this for each. Meeting deadlines still comes first. The default is zero.
    #[must_use]
    pub fn with_move_cost(self, move_cost: Duration) -> Self {
        Self { move_cost, ..self }
    }

    /// Whether no job waits or runs.
    pub fn is_idle(&self) -> bool {
        self.jobs.entries.is_empty()
    }

    /// The machines, by id.
    pub fn machines(&self) -> impl Iterator<Item = &M> {
        self.cluster.ids()
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// The jobs that wait, by id, including those that are blocked or left out.
    pub fn waiting(&self) -> impl Iterator<Item = &J> {
        self.jobs.entries.iter().filter(|(_, entry)| entry.attempt().is_none()).map(|(job, _)| job)
    }

    /// The jobs that run, each with its machine, by machine and slot. A job of several nodes
    /// comes once for each.
    pub fn running(&self) -> impl Iterator<Item = (&J, &M)> {
        self.cluster
            .machines
            .iter()
            .flat_map(|machine| machine.jobs().map(|job| (job, &machine.id)))
    }

    /// Where a running job is, with its attempt and its expected end.
    pub fn attempt<Q: Ord + ?Sized>(&self, job: &Q) -> Option<Assignment<J, M>>
    where
        J: Borrow<Q>,
    {
        let (job, entry) = self.jobs.entries.get_key_value(job)?;
        Assignment::of_running(job, entry)
    }

    /// Where a job stands. The planner remembers the last 10,000 jobs that ended. For an earlier
    /// one, and for one that was [removed](Self::remove_job), this is `None`.
    pub fn state<Q: Ord + ?Sized>(&self, job: &Q) -> Option<JobState>
    where
        J: Borrow<Q>,
    {
        Some(match self.jobs.entries.get(job) {
            Some(entry) if entry.attempt().is_some() => JobState::Running,
            Some(entry) if entry.after.is_empty() => JobState::Waiting,
            Some(_) => JobState::Blocked,
            None => self.jobs.ended.get(job)?.state,
        })
    }
}
