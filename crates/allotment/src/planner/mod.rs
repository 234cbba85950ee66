//! The planner, and the calls that tell it of machines and jobs.

mod batch;
mod clock;
mod dispatch;
mod error;
mod job;
mod machine;
mod plan;
mod replan;

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Problem;
use allotment_solver::Solver;

pub(crate) use clock::HORIZON;
pub use error::PlannerError;
use error::{name, unknown_job, unknown_machine};
pub use job::JobSpec;
use job::{JobEntry, State};
pub use machine::MachineSpec;
use machine::{MachineEntry, Offer};
pub use plan::{Assignment, LeftOut, Obstacle, Plan, PlanConflict};

/// Keeps your machines and jobs, under your own ids `M` and `J`, and plans them on request.
///
/// Tell it what happens, and call [`replan`](Self::replan) when the plan should catch up. Each plan
/// starts from the last one and never moves a running job.
///
/// Every time is a [`Duration`] since an origin of your choice, such as `started.elapsed()`. The
/// planner has no clock and no thread. Under a work budget, the default, the same calls give the
/// same plans, whatever the order in which machines and jobs were added.
///
/// ```
/// use allotment::{Budget, JobSpec, MachineSpec, Planner};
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
/// # Ok::<(), allotment::PlannerError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Planner<J, M> {
    jobs: BTreeMap<J, JobEntry<M>>,
    machines: BTreeMap<M, MachineEntry<J>>,
    /// Slots times windows, over all machines.
    lanes: usize,
    solver: Solver,
    move_cost: Duration,
}

impl<J, M> Default for Planner<J, M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<J, M> Planner<J, M> {
    /// A planner with no machines and no jobs.
    pub fn new() -> Self {
        let (jobs, machines) = (BTreeMap::new(), BTreeMap::new());
        Self { jobs, machines, lanes: 0, solver: Solver::new(), move_cost: Duration::ZERO }
    }

    /// Plans with this solver, to set its seed or threads.
    #[must_use]
    pub fn with_solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Moves waiting jobs from the machines of the last plan only where the last of them then
    /// ends sooner by more than this for each. Meeting deadlines still comes first. The default is zero.
    #[must_use]
    pub fn with_move_cost(self, move_cost: Duration) -> Self {
        Self { move_cost, ..self }
    }

    /// Whether no job waits or runs.
    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// The machines, by id.
    pub fn machines(&self) -> impl Iterator<Item = &M> {
        self.machines.keys()
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// The jobs that wait, by id, including those that the last plan left out.
    pub fn waiting(&self) -> impl Iterator<Item = &J> {
        self.jobs.iter().filter(|(_, entry)| entry.running().is_none()).map(|(job, _)| job)
    }

    /// The jobs that run, each with its machine, by machine and slot.
    pub fn running(&self) -> impl Iterator<Item = (&J, &M)> {
        self.machines
            .iter()
            .flat_map(|(id, entry)| entry.running.values().map(move |job| (job, id)))
    }

    /// Adds a machine.
    ///
    /// # Errors
    /// If the id is taken, or the slots, speed or windows make no sense.
    pub fn add_machine(&mut self, machine: M, spec: MachineSpec) -> Result<(), PlannerError> {
        if self.machines.contains_key(&machine) {
            return Err(PlannerError::RepeatedMachine { machine: name(&machine) });
        }
        let offer = Offer::new(&machine, spec, self.lanes)?;
        self.lanes += offer.lanes();
        self.machines.insert(machine, MachineEntry::new(offer));
        Ok(())
    }

    /// Replaces a machine's slots, speed and windows. Its running jobs stay.
    ///
    /// # Errors
    /// If the machine is unknown, the spec makes no sense, or it lacks a slot that runs a job.
    pub fn update_machine<Q>(&mut self, machine: &Q, spec: MachineSpec) -> Result<(), PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let entry = self.machines.get_mut(machine).ok_or_else(|| unknown_machine(machine))?;
        let other_lanes = self.lanes - entry.offer.lanes();
        let offer = Offer::new(machine, spec, other_lanes)?;
        if let Some((&slot, job)) = entry.running.range(offer.slots..).next() {
            return Err(PlannerError::SlotInUse { machine: name(machine), slot, job: name(job) });
        }
        self.lanes = other_lanes + offer.lanes();
        entry.set_offer(offer);
        Ok(())
    }

    /// Removes a machine, and returns the jobs that it was running. They wait again, in full. Jobs
    /// pinned to it are left out until you unpin them or a machine of this id joins.
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn remove_machine<Q>(&mut self, machine: &Q) -> Result<Vec<J>, PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let entry = self.machines.remove(machine).ok_or_else(|| unknown_machine(machine))?;
        self.lanes -= entry.offer.lanes();
        for job in entry.running.values() {
            if let Some(job) = self.jobs.get_mut(job) {
                job.state = State::Unplanned;
            }
        }
        Ok(entry.running.into_values().collect())
    }

    /// Adds a job, which waits for the next plan.
    ///
    /// # Errors
    /// If a waiting or running job has this id.
    pub fn add_job(&mut self, job: J, spec: JobSpec<M>) -> Result<(), PlannerError> {
        if self.jobs.contains_key(&job) {
            return Err(PlannerError::RepeatedJob { job: name(&job) });
        }
        if self.jobs.len() == Problem::MAX_JOBS {
            return Err(PlannerError::TooManyJobs);
        }
        self.jobs.insert(job, JobEntry { spec, pin: None, state: State::Unplanned });
        Ok(())
    }

    /// Replaces a job's run time, deadline and weight. A running job stays where it is, and its new
    /// run time counts from when it started.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn update_job<Q>(&mut self, job: &Q, spec: JobSpec<M>) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.jobs.get_mut(job).ok_or_else(|| unknown_job(job))?.spec = spec;
        Ok(())
    }

    /// Forgets a job, whether it waits or runs.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn remove_job<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let entry = self.jobs.remove(job).ok_or_else(|| unknown_job(job))?;
        self.vacate(entry.state);
        Ok(())
    }

    /// Lets a waiting job run on this machine only.
    ///
    /// # Errors
    /// If the job or the machine is unknown, or the job is running.
    pub fn pin<Q, R>(&mut self, job: &Q, machine: &R) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        M: Borrow<R>,
        Q: Ord + Debug + ?Sized,
        R: Ord + Debug + ?Sized,
    {
        let entry = waiting_job(&mut self.jobs, job)?;
        let known = self.machines.get_key_value(machine).ok_or_else(|| unknown_machine(machine))?;
        entry.pin = Some(known.0.clone());
        Ok(())
    }

    /// Takes away a job's pin, if it has one.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn unpin<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.jobs.get_mut(job).ok_or_else(|| unknown_job(job))?.pin = None;
        Ok(())
    }

    /// Frees the slot of a job that leaves this state.
    fn vacate(&mut self, state: State<M>) {
        if let State::Running(seat) = state
            && let Some(machine) = self.machines.get_mut(&seat.machine)
        {
            machine.vacate(seat.slot);
        }
    }
}

fn waiting_job<'a, J, M, Q>(
    jobs: &'a mut BTreeMap<J, JobEntry<M>>,
    job: &Q,
) -> Result<&'a mut JobEntry<M>, PlannerError>
where
    J: Ord + Borrow<Q>,
    M: Ord + Debug,
    Q: Ord + Debug + ?Sized,
{
    let entry = jobs.get_mut(job).ok_or_else(|| unknown_job(job))?;
    match entry.running().map(|seat| name(&seat.machine)) {
        Some(machine) => Err(PlannerError::AlreadyRunning { job: name(job), machine }),
        None => Ok(entry),
    }
}
