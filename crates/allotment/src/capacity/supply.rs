//! The machines from which a cluster of any size is made, where one number tells which.

use std::cmp::Reverse;

use super::trial::most_copies;
use crate::io::Batch;
use crate::{JobId, Machine, MachineId, Problem, Refusal, RunTime, Speed};

pub(super) enum Supply {
    /// Any number like the batch's own, which are all alike.
    Copies,
    /// The batch's own, which differ in speed only, fastest first.
    Fastest(Vec<MachineId>),
}

impl Supply {
    pub(super) fn of(batch: &Batch) -> Result<Self, Refusal> {
        let problem = batch.problem();
        let machines = problem.machines();
        let first = machines
            .first()
            .ok_or_else(|| Refusal::new("the batch has no machine to take as a model"))?;
        let but_for_speed = |machine: &Machine| machine.clone().with_speed(Speed::ONE);
        let is_uneven = |&job: &JobId| {
            problem.modes(job).any(|mode| {
                let first = mode.duration(MachineId::new(0));
                !matches!(mode.run_time(), RunTime::Work(_))
                    && problem.machine_ids().any(|machine| mode.duration(machine) != first)
            })
        };
        let model = but_for_speed(first);
        let cause = if let Some(other) = machines.iter().position(|it| but_for_speed(it) != model) {
            let [first, other] = [0, other].map(|at| batch.machine_name(MachineId::new(at)));
            format!("machines {first:?} and {other:?} differ in more than speed")
        } else if let Some(job) = problem.job_ids().find(is_uneven) {
            format!("job {:?} has its own duration on each machine", batch.job_name(job))
        } else if machines.iter().all(|machine| machine == first) {
            return Ok(Self::Copies);
        } else {
            let mut order = Vec::from_iter(problem.machine_ids());
            order.sort_by_key(|id| Reverse(machines[id.index()].speed()));
            return Ok(Self::Fastest(order));
        };
        Err(Refusal::new(format!(
            "{cause}, so a number of machines does not say which; describe one kind of machine, or \
             give each kind a price"
        )))
    }

    /// The largest cluster that is tried, and whether no larger one can do better.
    pub(super) fn most(&self, problem: &Problem) -> (usize, bool) {
        match self {
            Self::Copies => {
                let most = most_copies(problem, MachineId::new(0), 1);
                (most, most >= problem.job_count())
            }
            Self::Fastest(order) => (order.len(), true),
        }
    }

    pub(super) fn cluster(&self, count: usize) -> Vec<MachineId> {
        match self {
            Self::Copies => vec![MachineId::new(0); count],
            Self::Fastest(order) => order[..count].to_vec(),
        }
    }
}
