//! `Planner`.

mod records;
mod specs;

use std::collections::BTreeMap;

use allotment::{ClauseLearning, Objective, Solver, TenantSpec};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::refused;
use crate::interrupt::{budget, interruptible};
use crate::values::{Id, Pickled, Time, from_json, named, pickled, plain, record, to_json};
use records::{Record, seconds};

/// Plans and dispatches jobs and machines that come and go.
///
/// It has no clock and no thread: every time is in seconds since an origin of your choice, or a
/// `timedelta`. Ids are strings or integers. A call that it refuses raises `PlannerError` and
/// changes nothing. Threads that share a planner need a lock.
#[pyclass(module = "allotment")]
pub(crate) struct Planner(allotment::Planner<Id, Id>);

fn solver() -> Solver {
    Solver::new().with_prover(ClauseLearning::new())
}

#[pymethods]
impl Planner {
    #[new]
    #[pyo3(signature = (objective="makespan", *, patience=None, move_cost=None))]
    fn new(objective: &str, patience: Option<Time>, move_cost: Option<Time>) -> PyResult<Self> {
        let planner = allotment::Planner::new()
            .with_solver(solver())
            .with_objective(named("objective", Objective::ALL, objective)?)
            .with_move_cost(move_cost.unwrap_or_default().0);
        Ok(Self(patience.into_iter().fold(planner, |it, Time(time)| it.with_patience(time))))
    }

    /// Adds a machine. `MachineSpec` lists the keywords.
    #[pyo3(signature = (machine, **spec))]
    fn add_machine(&mut self, machine: Id, spec: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
        let spec = specs::machine(&machine, spec)?;
        self.0.add_machine(machine, spec).map_err(refused)
    }

    /// Replaces all that was said of a machine.
    #[pyo3(signature = (machine, **spec))]
    fn update_machine(&mut self, machine: Id, spec: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
        self.0.update_machine(&machine, specs::machine(&machine, spec)?).map_err(refused)
    }

    /// Removes a machine, and returns the jobs that ran on it, which wait again.
    fn remove_machine(&mut self, machine: Id) -> PyResult<Vec<Id>> {
        self.0.remove_machine(&machine).map_err(refused)
    }

    /// Starts no more jobs on the machine until `resume`.
    fn drain(&mut self, machine: Id) -> PyResult<()> {
        self.0.drain(&machine).map_err(refused)
    }

    /// Undoes `drain`.
    fn resume(&mut self, machine: Id) -> PyResult<()> {
        self.0.resume(&machine).map_err(refused)
    }

    /// Sets how much there is of a resource that all machines share, such as licences.
    fn set_shared(&mut self, resource: &str, capacity: u64) -> PyResult<()> {
        self.0.set_shared(resource, capacity).map_err(refused)
    }

    /// Sets a tenant's share of the cluster, and its limits on resources and on running jobs.
    #[pyo3(signature = (tenant, *, share=1, limits=None, max_running=None))]
    fn set_tenant(
        &mut self,
        tenant: &str,
        share: u32,
        limits: Option<BTreeMap<String, u64>>,
        max_running: Option<usize>,
    ) {
        let spec = max_running.into_iter().fold(TenantSpec::new(), TenantSpec::with_max_running);
        let spec =
            limits.into_iter().flatten().fold(spec, |it, (name, most)| it.with_limit(name, most));
        self.0.set_tenant(tenant, spec.with_share(share));
    }

    /// Adds a job. `run_time` is that at speed 1, or a dict of the machines that may run it; without
    /// it the planner learns run times. `JobSpec` lists the keywords.
    #[pyo3(signature = (job, run_time=None, **spec))]
    fn add_job(
        &mut self,
        job: Id,
        run_time: Option<&Bound<'_, PyAny>>,
        spec: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        let spec = specs::job(&job, run_time, spec)?;
        self.0.add_job(job, spec).map_err(refused)
    }

    /// Replaces all that was said of a job.
    #[pyo3(signature = (job, run_time=None, **spec))]
    fn update_job(
        &mut self,
        job: Id,
        run_time: Option<&Bound<'_, PyAny>>,
        spec: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        self.0.update_job(&job, specs::job(&job, run_time, spec)?).map_err(refused)
    }

    /// The job waits until the other has finished, and then for `lag`; on another machine, for at
    /// least `transfer`.
    #[pyo3(signature = (job, predecessor, *, lag=None, transfer=None))]
    fn add_dependency(
        &mut self,
        job: Id,
        predecessor: Id,
        lag: Option<Time>,
        transfer: Option<Time>,
    ) -> PyResult<()> {
        let planner = &mut self.0;
        planner
            .add_transfer(&job, &predecessor, transfer.unwrap_or_default().0)
            .map_err(refused)?;
        lag.map_or(Ok(()), |Time(lag)| planner.add_lag(&job, &predecessor, lag)).map_err(refused)
    }

    /// Drops a job that is no longer wanted, and returns the jobs that are skipped with it.
    fn cancel(&mut self, job: Id) -> PyResult<Vec<Id>> {
        self.0.cancel(&job).map_err(refused)
    }

    /// Plans all waiting jobs, from the last plan. Other threads run meanwhile.
    #[pyo3(signature = (now, *, time_limit=None, work_limit=None))]
    fn replan<'py>(
        &mut self,
        py: Python<'py>,
        now: Time,
        time_limit: Option<Time>,
        work_limit: Option<u64>,
    ) -> Record<'py> {
        let search = |budget| self.0.replan(now.0, &budget);
        records::plan(
            py,
            &interruptible(py, budget(time_limit, work_limit), |_, _| Ok(()), search)?,
        )
    }

    /// Marks as started every job that should start now. Call it after each event.
    fn dispatch<'py>(&mut self, py: Python<'py>, now: Time) -> Record<'py> {
        records::dispatch(py, &self.0.dispatch(now.0))
    }

    /// Starts the job that this machine should run next, if there is one.
    fn start_next<'py>(
        &mut self,
        py: Python<'py>,
        machine: Id,
        now: Time,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let started = self.0.start_next(&machine, now.0).map_err(refused)?;
        started.map(|it| records::assignment(py, &it)).transpose()
    }

    /// Starts a job on a machine of your choice.
    fn start<'py>(&mut self, py: Python<'py>, job: Id, machine: Id, now: Time) -> Record<'py> {
        records::assignment(py, &self.0.start(&job, &machine, now.0).map_err(refused)?)
    }

    /// When to ask again if nothing happens before then.
    fn next_call(&self, now: Time) -> Option<f64> {
        seconds(self.0.next_call(now.0))
    }

    /// The job succeeded. With `attempt`, a late report about an earlier one is refused.
    #[pyo3(signature = (job, attempt=None))]
    fn finish(&mut self, job: Id, attempt: Option<u64>) -> PyResult<()> {
        match attempt {
            Some(attempt) => self.0.finish_attempt(&job, attempt).map_err(refused),
            None => self.0.finish(&job).map_err(refused),
        }
    }

    /// The attempt failed, and the job should run again, on another machine if it can.
    #[pyo3(signature = (job, attempt, not_before=None))]
    fn retry(&mut self, job: Id, attempt: u64, not_before: Option<Time>) -> PyResult<()> {
        self.0.retry(&job, attempt, not_before.unwrap_or_default().0).map_err(refused)
    }

    /// The running job waits again, through no fault of its machine.
    fn requeue(&mut self, job: Id) -> PyResult<()> {
        self.0.requeue(&job).map_err(refused)
    }

    /// The job failed for good. Returns the jobs that are skipped.
    fn fail(&mut self, job: Id, attempt: u64) -> PyResult<Vec<Id>> {
        self.0.fail(&job, attempt).map_err(refused)
    }

    /// How the job stands, such as `"waiting"`; `None` if it is not known.
    fn state(&self, job: Id) -> Option<String> {
        self.0.state(&job).map(|state| state.to_string())
    }

    /// Why the job waits, and when it should start.
    fn explain<'py>(&self, py: Python<'py>, job: Id, now: Time) -> Record<'py> {
        let it = self.0.explain(&job, now.0).map_err(refused)?;
        record(py, "Explanation", (it.to_string(), seconds(it.expected_start), it.jobs_ahead))
    }

    /// Counts of jobs, and supply and demand by resource and by tenant.
    fn stats<'py>(&self, py: Python<'py>) -> Record<'py> {
        plain(py, &self.0.stats())
    }

    /// Whether no job waits or runs.
    fn is_idle(&self) -> bool {
        self.0.is_idle()
    }

    /// Saves it, in a form that every later release loads.
    fn to_json(&self) -> PyResult<String> {
        to_json(&self.0)
    }

    /// Loads what `to_json` saved.
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        Ok(Self(from_json::<allotment::Planner<Id, Id>>(text)?.with_solver(solver())))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        pickled::<Self>(py, self.to_json()?)
    }
}
