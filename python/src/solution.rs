//! What stands behind a `Result`.

use std::io::Write;
use std::path::PathBuf;

use allotment::analysis::critical_path;
use allotment::io::{self, replace_file};
use allotment::plot::Gantt;
use pyo3::prelude::*;

use crate::errors::{bad_input, of_file};

/// A verified schedule with its batch.
#[pyclass(frozen, module = "allotment._native")]
pub(crate) struct Solution(pub(crate) allotment::Solution);

impl Solution {
    fn write(&self, kind: &str, out: &mut dyn Write) -> Result<(), io::Error> {
        let chart = || Gantt::of_plan(self.0.batch(), self.0.outcome());
        match kind {
            "svg" => Ok(out.write_all(chart().svg().as_bytes())?),
            "html" => Ok(out.write_all(chart().html().as_bytes())?),
            "csv" => self.0.write_csv(out),
            _ => self.0.write_json(out),
        }
    }
}

#[pymethods]
impl Solution {
    #[getter]
    fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.0.rounding_caveat())
    }

    fn critical_path(&self) -> Vec<&str> {
        let batch = self.0.batch();
        let path = critical_path(batch.problem(), self.0.outcome().schedule());
        path.iter().map(|entry| batch.job_name(entry.job)).collect()
    }

    /// The text of a file with this extension.
    fn render(&self, py: Python<'_>, kind: &str) -> PyResult<String> {
        let mut text = Vec::new();
        py.detach(|| self.write(kind, &mut text)).map_err(|error| of_file(error, None))?;
        String::from_utf8(text).map_err(bad_input)
    }

    fn save(&self, py: Python<'_>, path: PathBuf, kind: &str) -> PyResult<()> {
        let saved = py.detach(|| replace_file(&path, |out| self.write(kind, out)));
        saved.map_err(|error| of_file(error, Some(&path)))
    }
}
