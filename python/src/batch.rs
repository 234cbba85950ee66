//! A problem that has been read, and what can be done with it.

use std::borrow::Cow;
use std::time::Instant;

use allotment::io::{self, InputFormat, ReadOptions};
use allotment::risk::RiskModel;
use allotment::{
    Budget, ClauseLearning, Objective, Progress, RiskReport, RunHistory, SolveOptions, solve_batch,
};
use pyo3::prelude::*;

use crate::errors::{bad, bad_input, of_solving};
use crate::input::{Cluster, History, Input};
use crate::interrupt::{self, interruptible};
use crate::solution::Solution;
use crate::values::{Time, named, plain, warn};

/// A problem with its names and its unit.
#[pyclass(frozen, module = "allotment._native")]
pub(crate) struct Batch {
    batch: io::Batch,
    history: Option<Py<History>>,
}

/// A schedule in the ids of one batch.
#[pyclass(frozen, module = "allotment._native")]
pub(crate) struct Schedule {
    schedule: allotment::Schedule,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
#[expect(clippy::too_many_arguments, reason = "they are keyword arguments")]
impl Batch {
    #[new]
    #[pyo3(signature = (input, *, machines=None, cores=None, memory=None, cluster=None, objective=None,
                        start=None, input_format=None, machine_columns=None, ignore_columns=None,
                        sheet=None, bandwidth=None, history=None))]
    fn new(
        py: Python<'_>,
        input: Input,
        machines: Option<usize>,
        cores: Option<u64>,
        memory: Option<&str>,
        cluster: Option<&Cluster>,
        objective: Option<&str>,
        start: Option<&str>,
        input_format: Option<&str>,
        machine_columns: Option<Vec<String>>,
        ignore_columns: Option<Vec<String>>,
        sheet: Option<String>,
        bandwidth: Option<u64>,
        history: Option<Py<History>>,
    ) -> PyResult<Self> {
        let format = input_format.map(|name| named("input_format", InputFormat::ALL, name));
        let options = ReadOptions::new()
            .with_option_names(|name| format!("`{name}=`"))
            .with_machines(machines)
            .with_cores(cores)
            .with_memory(memory.map(io::parse_mebibytes).transpose().map_err(bad("memory"))?)
            .with_cluster(cluster.map(|it| it.0.clone()))
            .with_objective(objective.map(|it| named("objective", Objective::ALL, it)).transpose()?)
            .with_start(start.map(str::parse).transpose().map_err(bad("start"))?)
            .with_format(format.transpose()?.or_else(|| InputFormat::of_path(input.path()?)))
            .with_machine_columns(machine_columns.unwrap_or_default())
            .with_ignore_columns(ignore_columns.unwrap_or_default())
            .with_sheet(sheet)
            .with_bandwidth(bandwidth);
        let batch = input.read(py, |file| match &history {
            Some(history) => history.get().0.read_batch(file, &options),
            None => io::Batch::read(file, &options),
        })?;
        Ok(Self { batch, history })
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        let learned = self.history.iter().flat_map(|it| it.get().0.warnings_for(&self.batch));
        self.batch.warnings().iter().cloned().chain(learned).collect()
    }

    #[getter]
    fn seconds_per_unit(&self) -> f64 {
        self.batch.seconds_per_unit().unwrap_or(1.0)
    }

    /// Reads a schedule that must be valid, unless the history has grown since it was made.
    fn schedule(&self, py: Python<'_>, input: Input) -> PyResult<Schedule> {
        let (schedule, is_retimed) =
            input.read(py, |file| self.history().read_plan(&self.batch, file))?;
        let warning = "the schedule's times are not today's estimates, so only its machines and its order are kept";
        Ok(Schedule { schedule, warnings: Vec::from_iter(is_retimed.then(|| warning.to_owned())) })
    }

    /// Reads a schedule that is only a hint.
    fn warm_start(&self, py: Python<'_>, input: Input) -> PyResult<Schedule> {
        let start = input.read(py, |file| io::WarmStart::read(&self.batch, file))?;
        Ok(Schedule { schedule: start.schedule().clone(), warnings: start.warnings().to_vec() })
    }

    /// The fields of a `Verdict`.
    fn check(
        &self,
        py: Python<'_>,
        input: Input,
    ) -> PyResult<(bool, Vec<String>, usize, bool, bool)> {
        let it = input.read(py, |file| io::check_schedule(&self.batch, file))?;
        Ok((
            it.is_valid(),
            it.violations().to_vec(),
            it.certificates_checked(),
            it.is_bound_proved(),
            it.rests_on_prover(),
        ))
    }

    #[pyo3(signature = (*, time_limit, work_limit, seed, threads, solver, warm_start, move_cost,
                        runs_late_jobs, confidence, slowdown, progress))]
    fn solve(
        &self,
        py: Python<'_>,
        time_limit: Option<Time>,
        work_limit: Option<u64>,
        seed: u64,
        threads: usize,
        solver: &str,
        warm_start: Option<&Schedule>,
        move_cost: f64,
        runs_late_jobs: bool,
        confidence: Option<f64>,
        slowdown: f64,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Solution> {
        let model = confidence.map(|it| self.risk_model(py, it, slowdown, seed)).transpose()?;
        let options = SolveOptions::new()
            .with_scheduler(solver)
            .with_prover(ClauseLearning::new())
            .with_seed(seed)
            .with_threads(threads)
            .with_warm_start(warm_start.map(|it| it.schedule.clone()))
            .with_move_cost(move_cost)
            .with_late_jobs(runs_late_jobs)
            .with_risk_model(model);
        let (scale, began) = (self.batch.time_scale(), Instant::now());
        let report = |py: Python<'_>, Progress { makespan, lower_bound, unplaced, .. }| {
            let [makespan, bound] = [makespan, lower_bound].map(|time| scale.to_f64(time));
            let figures = (makespan, bound, unplaced, began.elapsed().as_secs_f64());
            progress.iter().try_for_each(|report| report.call1(py, figures).map(drop))
        };
        let search = |budget| solve_batch(self.batch.clone(), &options.with_budget(budget));
        let budget = interrupt::budget(time_limit, work_limit);
        interruptible(py, budget, report, search)?.map(Solution).map_err(of_solving)
    }

    #[pyo3(signature = (schedule, *, confidence, by, slowdown, samples, seed))]
    fn risk<'py>(
        &self,
        py: Python<'py>,
        schedule: &Schedule,
        confidence: f64,
        by: Option<f64>,
        slowdown: f64,
        samples: Option<usize>,
        seed: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        let model = self.risk_model(py, confidence, slowdown, seed)?.with_samples(samples);
        let (batch, schedule) = (&self.batch, &schedule.schedule);
        let assess = |budget| model.assess_within(batch.problem(), schedule, &budget);
        let risk =
            interruptible(py, Budget::default(), |_, _| Ok(()), assess)?.map_err(bad_input)?;
        plain(py, &RiskReport::new(batch, schedule, &risk, by))
    }
}

impl Batch {
    fn history(&self) -> Cow<'_, RunHistory> {
        self.history.as_ref().map(|it| Cow::Borrowed(&it.get().0)).unwrap_or_default()
    }

    fn risk_model(
        &self,
        py: Python<'_>,
        confidence: f64,
        slowdown: f64,
        seed: u64,
    ) -> PyResult<RiskModel> {
        let model = py.detach(|| self.history().risk_model(&self.batch)).with_slowdown(slowdown);
        let warning =
            "no job has a cv or a history, so the promise takes every run time to be exact";
        warn(py, (!model.is_uncertain()).then_some(warning))?;
        Ok(model.with_confidence(confidence).with_seed(seed))
    }
}
