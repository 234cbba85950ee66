//! Jobs and machines from keyword arguments.

use std::collections::BTreeMap;
use std::time::Duration;

use allotment::{JobSpec, MachineSpec};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::bad_input;
use crate::values::{Id, Time};

type Keywords<'a, 'py> = Option<&'a Bound<'py, PyDict>>;

pub(super) fn job(
    id: &Id,
    run_time: Option<&Bound<'_, PyAny>>,
    keywords: Keywords<'_, '_>,
) -> PyResult<JobSpec<Id>> {
    let place = format!("job {id:?}");
    let spec = match run_time {
        None => Ok(JobSpec::unknown()),
        Some(times) if times.is_instance_of::<PyDict>() => times
            .extract::<BTreeMap<Id, Time>>()
            .map(|times| JobSpec::from_fn(move |machine| Some(times.get(machine)?.0))),
        Some(value) => time(value).map(JobSpec::new),
    };
    let spec = spec.map_err(|error| bad_input(format!("{place}: run_time: {error}")))?;
    fold(&place, spec, keywords, |spec, key, value| {
        Ok(Some(match key {
            "deadline" => spec.with_deadline(time(value)?),
            "soft_deadline" => spec.with_soft_deadline(time(value)?),
            "release" => spec.with_release(time(value)?),
            "time_limit" => spec.with_time_limit(time(value)?),
            "weight" => spec.with_weight(value.extract()?),
            "priority" => spec.with_priority(value.extract()?),
            "nodes" => spec.with_nodes(value.extract()?),
            "tenant" => spec.with_tenant(value.extract::<String>()?),
            "group" => spec.with_group(value.extract::<String>()?),
            "family" => spec.with_family(value.extract::<String>()?),
            "kind" => spec.with_kind(value.extract::<String>()?),
            "preemptible" => {
                if value.extract()? {
                    spec.preemptible()
                } else {
                    spec
                }
            }
            "requires" => names(value)?.into_iter().fold(spec, JobSpec::requiring),
            "needs" => amounts(value)?.fold(spec, |spec, (name, it)| spec.with_need(name, it)),
            "fractions" => {
                amounts(value)?.fold(spec, |spec, (name, it)| spec.with_fraction(name, it))
            }
            _ => return Ok(None),
        }))
    })
}

pub(super) fn machine(id: &Id, keywords: Keywords<'_, '_>) -> PyResult<MachineSpec> {
    fold(&format!("machine {id:?}"), MachineSpec::new(), keywords, |spec, key, value| {
        Ok(Some(match key {
            "slots" => spec.with_slots(value.extract()?),
            "speed" => spec.with_speed(value.extract()?),
            "setup" => spec.with_setup(time(value)?),
            "family" => spec.with_family(value.extract::<String>()?),
            "tags" => names(value)?.into_iter().fold(spec, MachineSpec::with_tag),
            "resources" => {
                amounts(value)?.fold(spec, |spec, (name, it)| spec.with_resource(name, it))
            }
            "devices" => amounts(value)?.fold(spec, |spec, (name, it)| spec.with_devices(name, it)),
            "windows" => {
                let windows: Vec<(Time, Option<Time>)> = value.extract()?;
                spec.with_windows(
                    windows
                        .iter()
                        .map(|(from, until)| from.0..until.map_or(Duration::MAX, |it| it.0)),
                )
            }
            _ => return Ok(None),
        }))
    })
}

/// Applies each keyword that is not `None`. `apply` gives `None` for one that it does not know.
fn fold<S>(
    place: &str,
    mut spec: S,
    keywords: Keywords<'_, '_>,
    apply: impl Fn(S, &str, &Bound<'_, PyAny>) -> PyResult<Option<S>>,
) -> PyResult<S> {
    for (key, value) in keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
        let key: String = key.extract()?;
        spec = apply(spec, &key, &value)
            .map_err(|error| bad_input(format!("{place}: {key}: {}", error.value(value.py()))))?
            .ok_or_else(|| {
                PyTypeError::new_err(format!("{place}: unexpected keyword argument {key:?}"))
            })?;
    }
    Ok(spec)
}

fn time(value: &Bound<'_, PyAny>) -> PyResult<Duration> {
    value.extract().map(|Time(time)| time)
}

fn amounts<'py, T: FromPyObjectOwned<'py>>(
    value: &Bound<'py, PyAny>,
) -> PyResult<impl Iterator<Item = (String, T)> + use<T>> {
    Ok(value.extract::<BTreeMap<String, T>>()?.into_iter())
}

/// A lone string is one name, not a list of letters.
fn names(value: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    match value.is_instance_of::<PyString>() {
        true => Ok(vec![value.extract()?]),
        false => value.try_iter()?.map(|name| name?.extract()).collect(),
    }
}
