//! Validates a problem once, so that solvers need not.

mod checks;
mod run_times;

use std::collections::BTreeMap;

use self::checks::{check_budgets, check_machine, check_resources, check_setups};
use crate::constraints::{Constraints, cap_holds, link_jobs, set_amount};
use crate::job::Conditions;
use crate::run_time::Stored;
use crate::{
    BudgetId, Features, Hold, Job, JobId, Lane, Link, Machine, MachineId, Mode, Objective, Problem,
    ProblemError, ResourceId, RunTime, Setups, Speed, TagId, Ticks,
};

/// Collects jobs for a [`Problem`]. [`build`](Self::build) reports the first bad machine or job.
#[derive(Clone, Debug)]
pub struct ProblemBuilder {
    problem: Problem,
    slowest: Speed,
    /// No left-justified schedule ends later than this after the latest opening.
    serial_time: Ticks,
    /// Pairs of a job and its predecessor.
    links: Vec<(JobId, Link)>,
    /// Positions in `Problem::tagged`.
    tag_sets: BTreeMap<Vec<TagId>, u32>,
    error: Option<ProblemError>,
}

impl ProblemBuilder {
    pub(crate) fn new(machines: Vec<Machine>) -> Self {
        let mut lane_count = 0;
        let error = machines.iter().enumerate().find_map(|(at, machine)| {
            check_machine(MachineId::new(at), machine, &mut lane_count).err()
        });
        let (mut lanes, mut first_lane) = (Vec::new(), vec![0]);
        for (at, machine) in machines.iter().enumerate().filter(|_| error.is_none()) {
            lanes.extend(Lane::all_of(MachineId::new(at), machine));
            first_lane.push(lanes.len());
        }
        let slowest = machines.iter().map(Machine::speed).min();
        let holds = machines.iter().flat_map(Machine::holds).map(|hold| hold.until);
        let constraints = Constraints {
            has_machine_without_slot_limit: machines.iter().any(|host| host.slot_limit().is_none()),
            ..Constraints::default()
        };
        Self {
            slowest: slowest.unwrap_or(Speed::ONE),
            serial_time: 0,
            links: Vec::new(),
            tag_sets: BTreeMap::new(),
            error,
            problem: Problem {
                latest_opening: lanes.iter().map(|lane| lane.opens).chain(holds).max().unwrap_or(0),
                best_lanes: Lane::best_of(&lanes, &machines),
                machines,
                lanes,
                first_lane,
                jobs: Vec::new(),
                dense: Vec::new(),
                sparse: Vec::new(),
                deadlines: Vec::new(),
                weights: Vec::new(),
                total_weight: 0,
                tagged: Vec::new(),
                constraints,
                features: Features::default(),
            },
        }
    }

    /// Adds a job.
    pub fn add_job(&mut self, job: Job) -> JobId {
        let id = JobId::new(self.problem.jobs.len());
        let stored = self.store(id, job).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            Stored::Duration(0)
        });
        self.problem.jobs.push(stored);
        id
    }

    /// Adds a job whose duration on each machine comes from a closure (`None`: it may not run
    /// there). `settings` gives it a deadline or weight; pass `|job| job` for neither.
    pub fn add_job_with(
        &mut self,
        duration_on: impl FnMut(MachineId) -> Option<Ticks>,
        settings: impl FnOnce(Job) -> Job,
    ) -> JobId {
        let job = Job::with_durations(self.problem.machine_ids().map(duration_on));
        self.add_job(settings(job))
    }

    /// Adds these jobs, in order.
    #[must_use]
    pub fn jobs(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        for job in jobs {
            self.add_job(job);
        }
        self
    }

    /// Makes `job` wait for the job of the link, as [`Job::after_link`] does. Either may be added
    /// later.
    pub fn add_dependency(&mut self, job: JobId, predecessor: Link) {
        self.links.push((job, predecessor));
    }

    /// Adds a budget: the jobs that are placed [spend](Job::with_spend) at most this amount of it.
    #[must_use]
    pub fn budget(mut self, budget: BudgetId, amount: u64) -> Self {
        set_amount(&mut self.problem.constraints.budgets, budget, amount);
        self
    }

    /// Sets the set-up times of the machines that have [none of their own](Machine::with_setups).
    #[must_use]
    pub fn setups(mut self, setups: Setups) -> Self {
        self.problem.constraints.setups = setups;
        self
    }

    /// Adds a resource that all machines share, such as licences.
    #[must_use]
    pub fn shared(mut self, resource: ResourceId, capacity: u64) -> Self {
        set_amount(&mut self.problem.constraints.shared, resource, capacity);
        self
    }

    /// Says that earlier work holds an amount of a shared resource until then.
    #[must_use]
    pub fn held(mut self, resource: ResourceId, amount: u64, until: Ticks) -> Self {
        self.problem.constraints.holds.push(Hold { resource, amount, until });
        self.problem.latest_opening = self.problem.latest_opening.max(until);
        self
    }

    /// Sets what to minimise. The default is the makespan.
    #[must_use]
    pub fn objective(mut self, objective: Objective) -> Self {
        self.problem.constraints.objective = objective;
        self
    }

    /// Finishes the problem.
    ///
    /// # Errors
    /// If a machine or job is malformed, if dependencies form a cycle, or if times or weights could
    /// overflow. A batch that does not fit its machines is no error.
    pub fn build(mut self) -> Result<Problem, ProblemError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.problem.dense.shrink_to_fit();
        check_resources(&self.problem)?;
        check_budgets(&self.problem)?;
        let longest_setup = check_setups(&self.problem)?;
        let Constraints { holds, shared, .. } = &mut self.problem.constraints;
        cap_holds(holds, shared);
        self.problem.machines.iter_mut().for_each(Machine::cap_holds);
        let (job_count, links) = (self.problem.job_count(), std::mem::take(&mut self.links));
        link_jobs(&mut self.problem.constraints, job_count, links)?;
        for job in self.problem.job_ids() {
            let transfers = self.problem.predecessors(job).iter().map(|link| link.transfer);
            let setups = longest_setup.saturating_mul(self.problem.modes(job).len() as u64);
            self.add_time(job, transfers.max().unwrap_or(0).saturating_add(setups))?;
            if self.problem.has_modes(job) {
                self.store_least_run_time(job)?;
            }
        }
        self.problem.features = Features::found_in(&self.problem);
        Ok(self.problem)
    }

    #[inline]
    fn add_time(&mut self, job: JobId, ticks: Ticks) -> Result<(), ProblemError> {
        self.serial_time = self.serial_time.saturating_add(ticks);
        match self.serial_time.saturating_add(self.problem.latest_opening) > Problem::MAX_TIME {
            true => Err(ProblemError::TimeOverflow { job }),
            false => Ok(()),
        }
    }

    fn store(&mut self, id: JobId, job: Job) -> Result<Stored, ProblemError> {
        let Job { run_time, deadline, weight, conditions } = job;
        if id.index() >= Problem::MAX_JOBS {
            return Err(ProblemError::TooManyJobs);
        }
        let stored = match conditions {
            Some(conditions) => self.store_conditions(id, run_time, *conditions)?,
            None => self.store_run_time(id, run_time, &[])?,
        };
        let problem = &mut self.problem;
        problem.total_weight = problem.total_weight.saturating_add(weight);
        if problem.total_weight > Problem::MAX_WEIGHT {
            return Err(ProblemError::WeightOverflow { job: id });
        }
        push_unless(None, &mut problem.deadlines, id, deadline);
        push_unless(1, &mut problem.weights, id, weight);
        Ok(stored)
    }

    fn store_conditions(
        &mut self,
        job: JobId,
        run_time: RunTime,
        given: Conditions,
    ) -> Result<Stored, ProblemError> {
        let Conditions {
            release,
            fixed_start,
            inputs,
            after,
            needs,
            requires,
            spends,
            modes,
            family,
        } = given;
        let mut own = Mode { run_time, needs, requires, spends };
        own.requires.sort_unstable();
        own.requires.dedup();
        if !modes.is_empty() {
            self.store_modes(job, modes, &mut own)?;
        }
        let Problem { constraints: tables, latest_opening, machines, .. } = &mut self.problem;
        push_unless(0, &mut tables.releases, job, release);
        push_unless(None, &mut tables.fixed_starts, job, fixed_start);
        push_unless(None, &mut tables.families, job, family);
        *latest_opening = release.max(fixed_start.unwrap_or(0)).max(*latest_opening);
        for (machine, arrives) in inputs.into_iter().filter(|input| input.1 > release) {
            if machine.index() >= machines.len() {
                return Err(ProblemError::UnknownMachine { job, machine });
            }
            tables.inputs.push(job, (machine, arrives));
            *latest_opening = arrives.max(*latest_opening);
        }
        self.links.extend(after.into_iter().map(|link| (job, link)));
        own.needs.iter().filter(|it| it.1 > 0).for_each(|&need| tables.needs.push(job, need));
        own.spends.iter().filter(|it| it.1 > 0).for_each(|&spend| tables.spends.push(job, spend));
        own.requires.iter().for_each(|&tag| tables.requires.push(job, tag));
        self.store_run_time(job, own.run_time, &own.requires)
    }
}

/// Adds to a table that ends at the last job which differs from the default.
#[inline]
fn push_unless<T: Copy + PartialEq>(default: T, table: &mut Vec<T>, job: JobId, value: T) {
    if value != default {
        table.resize(job.index(), default);
        table.push(value);
    }
}
