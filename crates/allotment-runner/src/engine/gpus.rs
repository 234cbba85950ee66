//! Which of this computer's GPUs a job may use.

use allotment::MachineId;
use allotment::io::Batch;

use crate::error::{Result, RunError};
use crate::workload::{GPUS, whole};

/// The ids of each machine's GPUs. All machines of a local run share this computer's.
pub(super) struct Gpus(Vec<Vec<String>>);

impl Gpus {
    /// `None` if no job needs one. Without ids that are `available`, they count from 0.
    pub(super) fn share_out(batch: &Batch, available: Option<&[String]>) -> Result<Option<Self>> {
        let problem = batch.problem();
        let is_needed = |gpus| {
            problem
                .job_ids()
                .flat_map(|job| problem.modes(job))
                .flat_map(|it| it.needs())
                .any(|it| it.0 == gpus)
        };
        let Some(gpus) = batch.resource_id(GPUS).filter(|&it| is_needed(it)) else {
            return Ok(None);
        };
        if problem.shared_resources().iter().any(|it| it.0 == gpus) {
            let remedy = "give them to a machine, or leave them out and pass --gpus N";
            return Err(RunError::Batch(format!(
                "shared `gpus` have no ids to hand out; {remedy}"
            )));
        }
        let counts = || {
            problem.machine_ids().map(|it| whole(batch, gpus, problem.capacity(it, gpus)) as usize)
        };
        let total: usize = counts().sum();
        if let Some(available) = available.map(<[_]>::len).filter(|&it| it < total) {
            return Err(RunError::Batch(format!(
                "the batch's machines have {total} GPUs, but this run may use {available}"
            )));
        }
        let mut ids =
            (0..).map(|at: usize| available.map_or(at.to_string(), |ids| ids[at].clone()));
        Ok(Some(Self(counts().map(|count| ids.by_ref().take(count).collect()).collect())))
    }

    /// The value of `CUDA_VISIBLE_DEVICES` for these of the machine's GPUs.
    pub(super) fn visible(&self, machine: MachineId, numbers: &[usize]) -> String {
        let ids = numbers.iter().filter_map(|&number| self.0[machine.index()].get(number));
        Vec::from_iter(ids.map(String::as_str)).join(",")
    }
}
