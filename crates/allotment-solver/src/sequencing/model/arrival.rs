//! When a job is ready on each machine, in constant space.

use allotment_core::{JobId, Ticks};

use super::Instance;

/// The time is the same on all machines but the one that holds the input that arrives last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    machine: usize,
    /// No machine has it sooner.
    pub(crate) there: Ticks,
    elsewhere: Ticks,
}

impl Arrival {
    pub(crate) fn at(release: Ticks) -> Self {
        Self { machine: usize::MAX, there: release, elsewhere: release }
    }

    /// For a job's release and inputs.
    #[inline]
    pub(crate) fn of(instance: &Instance, job: usize) -> Self {
        let mut arrival = Self::at(instance.jobs[job].release);
        if instance.has_inputs {
            let inputs = instance.problem.inputs(JobId::new(job));
            inputs.iter().for_each(|&(machine, arrives)| arrival.add(machine.index(), 0, arrives));
        }
        arrival
    }

    /// Adds an input that is on one machine at one time, and on the others at a later one.
    #[inline]
    pub(crate) fn add(&mut self, machine: usize, there: Ticks, elsewhere: Ticks) {
        if machine == self.machine {
            self.there = self.there.max(there);
        } else if elsewhere > self.elsewhere {
            (self.machine, self.there) = (machine, self.elsewhere.max(there));
        } else {
            self.there = self.there.max(elsewhere);
        }
        self.elsewhere = self.elsewhere.max(elsewhere);
    }

    /// The machine on which the job may be ready sooner than on the others.
    pub(crate) fn machine(&self) -> Option<usize> {
        Some(self.machine).filter(|&machine| machine != usize::MAX)
    }

    #[inline(always)]
    pub(crate) fn on(&self, machine: usize) -> Ticks {
        if machine == self.machine { self.there } else { self.elsewhere }
    }
}
