//! Spares a pass over the jobs from asking each of thousands of like machines.

use std::collections::HashMap;
use std::hash::Hash;

use crate::{JobId, MachineId, Problem, Ticks};

/// Groups of machines that a job of one size cannot tell apart.
pub(crate) struct LikeMachines<'a> {
    problem: &'a Problem,
    groups: Vec<Vec<MachineId>>,
}

impl<'a> LikeMachines<'a> {
    /// Machines are alike if their speeds, tags, resources and these keys are.
    pub(crate) fn new<K: Eq + Hash>(problem: &'a Problem, key: impl Fn(MachineId) -> K) -> Self {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (id, it) in problem.machine_ids().zip(problem.machines()) {
            groups.entry((it.speed(), it.tags(), it.resources(), key(id))).or_default().push(id);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_unstable();
        Self { problem, groups }
    }

    /// The job's durations on the `named` machines, which are in order, and on `count` others of
    /// each group. `None` if its machines must be asked one by one.
    pub(crate) fn sample<'s>(
        &'s self,
        job: JobId,
        named: &'s [MachineId],
        count: usize,
    ) -> Option<impl Iterator<Item = (MachineId, Ticks)> + 's> {
        let problem = self.problem;
        let has_one_size = problem.work(job).or(problem.fixed_duration(job)).is_some();
        let is_fewer = self.groups.len() < problem.machine_count();
        (is_fewer && has_one_size && !problem.has_modes(job)).then(|| {
            let others = self.groups.iter().flat_map(move |group| {
                group.iter().filter(|id| named.binary_search(id).is_err()).take(count)
            });
            others.chain(named).filter_map(move |&id| Some((id, problem.duration(job, id)?)))
        })
    }
}
