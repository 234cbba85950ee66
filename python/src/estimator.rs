//! `Estimator`.

use allotment::risk::{self, JobProfile};
use pyo3::prelude::*;

use crate::errors::bad_input;
use crate::values::{Pickled, from_json, pickled, record, seconds, to_json};

/// Predicts run times from past runs, which it learns one at a time.
///
/// Kinds share what they show about the machines, and a few wild runs barely move an estimate.
#[pyclass(module = "allotment")]
pub(crate) struct Estimator(risk::Estimator);

#[pymethods]
impl Estimator {
    #[new]
    fn new() -> Self {
        Self(risk::Estimator::new())
    }

    /// Learns a run. `size` is that of its input, in any unit that the whole kind shares.
    #[pyo3(signature = (kind, duration, *, size=None, machine=None))]
    fn learn(
        &mut self,
        kind: &str,
        #[pyo3(from_py_with = seconds)] duration: f64,
        size: Option<f64>,
        machine: Option<&str>,
    ) -> PyResult<()> {
        let job = JobProfile::new(kind).with_size(size).with_machine(machine);
        self.0.learn(job, duration).map_err(|error| bad_input(format!("kind {kind:?}: {error}")))
    }

    /// The run time of such a job, or `None` if no run is known.
    #[pyo3(signature = (kind, *, size=None, machine=None))]
    fn estimate<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        size: Option<f64>,
        machine: Option<&str>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let found = self.0.estimate(JobProfile::new(kind).with_size(size).with_machine(machine));
        found
            .map(|it| record(py, "Estimate", (it.mean, it.median, it.p90, it.cv, it.runs)))
            .transpose()
    }

    /// Saves it, in a form that every later release loads.
    fn to_json(&self) -> PyResult<String> {
        to_json(&self.0)
    }

    /// Loads what `to_json` saved.
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        from_json(text).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        pickled::<Self>(py, self.to_json()?)
    }
}
