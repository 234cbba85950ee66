//! A batch, in the terms of a run.

use std::time::Duration;

use allotment::io::{Batch, Command};
use allotment::{Feature, Features, JobId, Labels, MachineId, ModeId, ResourceId, Ticks};

use crate::digest::Digest;
use crate::error::{Result, RunError};
use crate::time::seconds;

pub(crate) const GPUS: &str = "gpus";
/// A run has no command for a set-up, cannot promise a fixed start, and would spend a budget again
/// with each retry.
const TAKEN: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::Modes,
]);

/// Refuses what cannot be run.
pub(crate) fn check(batch: &Batch) -> Result<()> {
    if let Some(feature) = batch.problem().features().beyond(TAKEN).next() {
        return Err(RunError::Batch(format!(
            "a run cannot keep to {feature}; `solve` plans with them"
        )));
    }
    for job in batch.problem().job_ids() {
        let words = words(batch, job);
        let files = batch.inputs(job).iter().chain(batch.outputs(job)).map(String::as_str);
        let fault = match words.iter().copied().chain(files).any(|it| it.contains('\0')) {
            _ if words.is_empty() => "has no command; to be run, every job needs one",
            true => "has a NUL in its command or a path",
            false => continue,
        };
        return Err(RunError::Batch(format!("{} {fault}", batch.job(job))));
    }
    Ok(())
}

/// What tells one command from another. The choice of shell does not, so that it changes no state.
fn words(batch: &Batch, job: JobId) -> Vec<&str> {
    match batch.command(job) {
        Some(Command::Shell(script)) => vec!["/bin/sh", "-c", script],
        Some(Command::List(words)) => words.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}

pub(crate) fn command_digest(batch: &Batch, job: JobId) -> u64 {
    Digest::of(words(batch, job))
}

/// Times without a unit are seconds.
pub(crate) fn duration(batch: &Batch, ticks: Ticks) -> Duration {
    seconds(batch.time_scale().to_f64(ticks) * batch.seconds_per_unit().unwrap_or(1.0))
}

/// The ways in which the job can run.
pub(crate) fn options(batch: &Batch, job: JobId) -> impl Iterator<Item = (ModeId, MachineId)> {
    let modes = batch.problem().modes(job).enumerate();
    modes.flat_map(|(at, mode)| mode.options().map(move |(machine, _)| (ModeId::new(at), machine)))
}

/// What the job holds while it runs in this mode.
pub(crate) fn needs(batch: &Batch, job: JobId, mode: ModeId) -> &[(ResourceId, u64)] {
    batch.problem().mode(job, mode).map_or(&[], |mode| mode.needs())
}

/// An amount of the problem in the file's units, rounded up.
pub(crate) fn whole(batch: &Batch, resource: ResourceId, amount: u64) -> u64 {
    batch.resource_scale(resource).to_f64(amount).ceil() as u64
}
