//! Set-up times on a single slot, as gaps between any two jobs.

use std::collections::BTreeMap;

use allotment_core::{JobId, MachineId, Problem, Ticks};

/// The least time from one job's end to another's start, also if other jobs run in between. If that
/// is never faster, as is usual, these are just the set-up times and the model is exact.
#[derive(Debug)]
pub(crate) struct Setups {
    /// By job, the number of its family.
    families: Vec<usize>,
    /// From each family, and last from the slot's first state, to each family.
    times: Vec<Vec<Ticks>>,
}

impl Setups {
    /// Whether the machine has set-ups that the model states. On several slots it leaves them out.
    pub(super) fn are_stated(problem: &Problem, machine: MachineId) -> bool {
        problem.setups(machine).is_some()
            && problem.machines()[machine.index()].slot_limit() == Some(1)
    }

    /// For each family that may run on the machine, its shortest duration with the job that has it.
    pub(super) fn shortest(problem: &Problem, machine: MachineId) -> Vec<(Ticks, JobId)> {
        let mut shortest = BTreeMap::new();
        for job in problem.job_ids() {
            if let Some(duration) = problem.duration(job, machine) {
                let known = shortest.entry(problem.family(job)).or_insert((duration, job));
                *known = (duration, job).min(*known);
            }
        }
        shortest.into_values().collect()
    }

    pub(super) fn new(problem: &Problem, machine: MachineId) -> Self {
        let shortest = Self::shortest(problem, machine);
        let number =
            |job| shortest.partition_point(|it| problem.family(it.1) < problem.family(job));
        let row = |before| shortest.iter().map(|it| problem.setup(machine, before, it.1)).collect();
        let mut times: Vec<Vec<Ticks>> =
            shortest.iter().map(|it| Some(it.1)).chain([None]).map(row).collect();
        // Shortest paths, after Floyd and Warshall.
        for (through, &(duration, _)) in shortest.iter().enumerate() {
            let onward = times[through].clone();
            for row in &mut times {
                let reached = row[through].saturating_add(duration);
                row.iter_mut()
                    .zip(&onward)
                    .for_each(|(time, rest)| *time = reached.saturating_add(*rest).min(*time));
            }
        }
        Self { families: problem.job_ids().map(number).collect(), times }
    }

    pub(super) fn between(&self, before: JobId, after: JobId) -> Ticks {
        self.times[self.families[before.index()]][self.families[after.index()]]
    }

    /// From the time at which the slot is free.
    pub(super) fn first(&self, job: JobId) -> Ticks {
        self.times[self.times.len() - 1][self.families[job.index()]]
    }
}
