//! The time that a slot needs between jobs of two families.

use std::collections::BTreeMap;

use crate::{FamilyId, JobId, MachineId, Placement, Problem, Schedule, Ticks};

/// A table of set-up times. A set-up holds only the slot, and may happen before the job is ready.
///
/// ```
/// use allotment_core::{FamilyId, Setups};
///
/// let (rust, go) = (FamilyId::new(0), FamilyId::new(1));
/// let setups = Setups::new().with(None, None, 60).with(rust, go, 20);
/// assert_eq!([(rust, go), (go, rust), (go, go)].map(|(a, b)| setups.between(a, b)), [20, 60, 0]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setups {
    times: BTreeMap<(Option<FamilyId>, Option<FamilyId>), Ticks>,
}

impl Setups {
    /// A table without set-ups.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the time from one family to another. Here `None` stands for any other family.
    #[must_use]
    pub fn with(
        mut self,
        before: impl Into<Option<FamilyId>>,
        after: impl Into<Option<FamilyId>>,
        time: Ticks,
    ) -> Self {
        self.times.insert((before.into(), after.into()), time);
        self
    }

    /// The least gap between two jobs of a slot. Here `None` is the family of the jobs that name
    /// none. Within a family only an entry for that very pair counts. Between two, an entry that
    /// names the first wins over one that names the second.
    pub fn between(
        &self,
        before: impl Into<Option<FamilyId>>,
        after: impl Into<Option<FamilyId>>,
    ) -> Ticks {
        let (before, after) = (before.into(), after.into());
        let pairs = [(before, after), (before, None), (None, after), (None, None)];
        let pairs = match (before, after) {
            (None, None) => &[],
            _ if before == after => &pairs[..1],
            // A family without a name has no row of its own.
            (None, _) => &pairs[2..],
            _ => &pairs[..],
        };
        pairs.iter().find_map(|pair| self.times.get(pair)).copied().unwrap_or(0)
    }

    /// The entries as [`with`](Self::with) takes them, in order.
    pub fn entries(
        &self,
    ) -> impl ExactSizeIterator<Item = (Option<FamilyId>, Option<FamilyId>, Ticks)> {
        self.times.iter().map(|(&(before, after), &time)| (before, after, time))
    }

    /// The longest time in it.
    pub fn longest(&self) -> Ticks {
        self.times.values().copied().max().unwrap_or(0)
    }

    pub(crate) fn is_void(&self) -> bool {
        self.times.values().all(|&time| time == 0)
    }

    pub(crate) fn map(&self, mut change: impl FnMut(Ticks) -> Ticks) -> Self {
        Self { times: self.times.iter().map(|(&pair, &time)| (pair, change(time))).collect() }
    }
}

impl Problem {
    /// The job's family.
    #[inline]
    pub fn family(&self, job: JobId) -> Option<FamilyId> {
        self.constraints.families.get(job.index()).copied().flatten()
    }

    /// The table for the machines that have none of their own.
    pub fn default_setups(&self) -> &Setups {
        &self.constraints.setups
    }

    /// The table that holds on this machine; `None` if the machine needs no set-ups.
    pub fn setups(&self, machine: MachineId) -> Option<&Setups> {
        let own = self.machines.get(machine.index())?.setups();
        Some(own.unwrap_or(self.default_setups())).filter(|table| !table.is_void())
    }

    /// The set-up before `job` on a slot of this machine: after the job `before`, or for the slot's
    /// first job if that is `None`.
    pub fn setup(&self, machine: MachineId, before: Option<JobId>, job: JobId) -> Ticks {
        let Some(table) = self.setups(machine) else { return 0 };
        match (before, self.machines[machine.index()].family()) {
            (Some(before), _) => table.between(self.family(before), self.family(job)),
            (None, Some(first)) => table.between(first, self.family(job)),
            (None, None) => 0,
        }
    }
}

/// A set-up in a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changeover {
    /// The job for which the slot is set up.
    pub job: JobId,
    /// The job before it on the slot.
    pub before: Option<JobId>,
    /// When the slot is free for the set-up.
    pub from: Ticks,
    /// How long the set-up takes.
    pub time: Ticks,
}

impl Schedule {
    /// The set-ups that take time, slot by slot. Jobs of no duration at one instant of one slot
    /// follow each other in the problem's order.
    pub fn changeovers(&self, problem: &Problem) -> Vec<Changeover> {
        let on_hosts = self.placed().iter().filter(|entry| problem.setups(entry.machine).is_some());
        let mut placed: Vec<&Placement> = on_hosts.collect();
        placed.sort_by_key(|entry| (entry.machine, entry.slot, entry.start, entry.end));
        let mut found = Vec::new();
        for slot in placed.chunk_by(|a, b| (a.machine, a.slot) == (b.machine, b.slot)) {
            let host = &problem.machines()[slot[0].machine.index()];
            let (mut before, mut from) = (None, host.busy_until(slot[0].slot));
            for &&Placement { job, machine, end, .. } in slot {
                let time = problem.setup(machine, before, job);
                found.extend((time > 0).then_some(Changeover { job, before, from, time }));
                (before, from) = (Some(job), end);
            }
        }
        found
    }
}
