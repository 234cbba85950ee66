//! Values that cross between the languages.

use std::fmt::{self, Display};
use std::time::Duration;

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::errors::{bad, bad_input};

/// A number of seconds, or a `timedelta`. Infinity is the longest time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Time(pub(crate) Duration);

impl FromPyObject<'_, '_> for Time {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let seconds = seconds(&value)?;
        if seconds == f64::INFINITY {
            return Ok(Self(Duration::MAX));
        }
        let fault = |_| bad_input(format_args!("expected a time of 0 s or more, found {seconds}"));
        Duration::try_from_secs_f64(seconds).map(Self).map_err(fault)
    }
}

/// A `timedelta` in seconds, or a number as it is.
pub(crate) fn seconds(value: &Bound<'_, PyAny>) -> PyResult<f64> {
    let plain = || value.py().import("allotment._sources")?.call_method1("as_seconds", (value,));
    match value.is_instance_of::<pyo3::types::PyFloat>() {
        true => value.extract(),
        false => plain()?.extract(),
    }
}

/// The name of a job, a machine or a player.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, IntoPyObject, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Id {
    Number(i64),
    Text(String),
}

impl FromPyObject<'_, '_> for Id {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let id = value.extract().map(Self::Text).or_else(|_| value.extract().map(Self::Number));
        id.map_err(|_: PyErr| {
            PyTypeError::new_err(format!("expected a str or an int of 64 bits, not {:?}", *value))
        })
    }
}

/// The library's messages show ids this way.
impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// The one of these values that prints as `name`.
pub(crate) fn named<T: Display + Copy>(argument: &str, all: &[T], name: &str) -> PyResult<T> {
    all.iter().copied().find(|it| it.to_string() == name).ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(T::to_string)).join(", ");
        bad(argument)(format!("expected one of {names}, found {name:?}"))
    })
}

/// One of the package's dataclasses, from its fields in order.
pub(crate) fn record<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import("allotment._records")?.call_method1(class, fields)
}

pub(crate) fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(bad_input)
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(bad_input)
}

/// The value as dicts and lists.
pub(crate) fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    py.import("allotment._records")?.call_method1("plain", (to_json(value)?,))
}

/// What `__reduce__` returns for a class that is saved as JSON.
pub(crate) type Pickled<'py> = (Bound<'py, PyAny>, (String,));

pub(crate) fn pickled<'py, T: pyo3::PyTypeInfo>(
    py: Python<'py>,
    json: String,
) -> PyResult<Pickled<'py>> {
    Ok((py.get_type::<T>().getattr("from_json")?, (json,)))
}

pub(crate) fn warn(py: Python<'_>, messages: impl IntoIterator<Item: Display>) -> PyResult<()> {
    let messages = Vec::from_iter(messages.into_iter().map(|it| it.to_string()));
    py.import("allotment._sources")?.call_method1("warn", (messages,)).map(drop)
}
