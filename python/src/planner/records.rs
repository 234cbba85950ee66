//! What the planner returns, as the dataclasses of `_records.py`.

use std::collections::BTreeMap;
use std::time::Duration;

use allotment::{Assignment, Dispatch, LeftOut, Plan};
use pyo3::prelude::*;

use crate::values::{Id, record};

pub(super) type Record<'py> = PyResult<Bound<'py, PyAny>>;

pub(super) fn seconds(time: Option<Duration>) -> Option<f64> {
    time.as_ref().map(Duration::as_secs_f64)
}

pub(super) fn assignment<'py>(py: Python<'py>, it: &Assignment<Id, Id>) -> Record<'py> {
    let nodes = it.nodes.iter().map(|node| {
        let mut devices = BTreeMap::<&str, Vec<usize>>::new();
        node.devices.iter().for_each(|it| devices.entry(&it.resource).or_default().push(it.index));
        record(py, "Node", (node.machine.clone(), node.slot, devices))
    });
    let nodes = nodes.collect::<PyResult<Vec<_>>>()?;
    let [start, end, setup] = [it.start, it.end, it.setup].map(|time| time.as_secs_f64());
    let (job, machine) = (it.job.clone(), it.machine.clone());
    record(
        py,
        "Assignment",
        (job, machine, it.slot, start, end, setup, it.running, it.late, it.attempt, nodes),
    )
}

fn assignments<'py>(
    py: Python<'py>,
    all: &[Assignment<Id, Id>],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    all.iter().map(|it| assignment(py, it)).collect()
}

fn reasons(left_out: &[LeftOut<Id>]) -> BTreeMap<Id, String> {
    left_out.iter().map(|it| (it.job.clone(), it.to_string())).collect()
}

pub(super) fn dispatch<'py>(py: Python<'py>, it: &Dispatch<Id, Id>) -> Record<'py> {
    let (started, preempted) = (assignments(py, &it.started)?, assignments(py, &it.preempted)?);
    record(py, "Dispatch", (started, preempted, reasons(&it.left_out), seconds(it.next_call)))
}

pub(super) fn plan<'py>(py: Python<'py>, it: &Plan<Id, Id>) -> Record<'py> {
    let (status, makespan) = (it.status().to_string(), it.makespan().as_secs_f64());
    let [bound, sum, sum_bound] = [it.lower_bound(), it.sum(), it.sum_bound()].map(seconds);
    let (placed, left_out) = (assignments(py, it.assignments())?, reasons(it.left_out()));
    let conflict = it.conflict().map(|conflict| conflict.jobs.clone());
    record(py, "Plan", (status, makespan, bound, sum, sum_bound, placed, left_out, conflict))
}
