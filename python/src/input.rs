//! Files, and what is read beside a batch.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use allotment::{Error, RunHistory, io};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::{bad_input, of_file};

/// The bytes of a file, or its path.
#[derive(FromPyObject)]
pub(crate) enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl Input {
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// Other threads run meanwhile.
    pub(crate) fn read<T: Send, E: From<io::Error> + Into<Error> + Send>(
        &self,
        py: Python<'_>,
        reader: impl FnOnce(&mut dyn Read) -> Result<T, E> + Send,
    ) -> PyResult<T> {
        let read = py.detach(|| match self {
            Self::Bytes(bytes) => reader(&mut &**bytes),
            Self::Path(path) => reader(&mut File::open(path).map_err(io::Error::from)?),
        });
        read.map_err(|error| match error.into() {
            Error::File(error) => of_file(error, self.path()),
            other => bad_input(other),
        })
    }
}

/// The machines of a cluster's file.
#[pyclass(frozen, module = "allotment._native")]
pub(crate) struct Cluster(pub(crate) io::Cluster);

#[pymethods]
impl Cluster {
    #[new]
    fn new(py: Python<'_>, input: Input) -> PyResult<Self> {
        input.read(py, |file| io::Cluster::read(file)).map(Self)
    }

    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }
}

/// Past runs.
#[pyclass(frozen, module = "allotment._native")]
pub(crate) struct History(pub(crate) RunHistory);

#[pymethods]
impl History {
    #[new]
    fn new(py: Python<'_>, input: Input) -> PyResult<Self> {
        input.read(py, |file| RunHistory::read(file)).map(Self)
    }

    #[getter]
    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }
}

/// The seconds in a unit of time, such as `min`.
#[pyfunction]
pub(crate) fn seconds_in(unit: &str) -> Option<f64> {
    io::parse_seconds(&format!("1 {unit}")).ok()
}
