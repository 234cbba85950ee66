//! What each machine has free now, in columns, so that thousands are searched in microseconds.

use std::collections::BTreeMap;
use std::time::Duration;

use super::machine::Machine;
use crate::spec::{Need, WHOLE_DEVICE};

/// What a machine has free of one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Free {
    units: u64,
    /// The largest free share of a device that is in use.
    partial: u32,
    is_numbered: bool,
}

impl Free {
    /// The most that a need of this kind can take.
    #[inline]
    pub(crate) fn amount_for(self, need: &Need) -> u64 {
        match need.is_fraction {
            false => self.units,
            true if self.units > 0 && self.is_numbered => WHOLE_DEVICE,
            true => self.partial.into(),
        }
    }

    /// What a need that has room would leave, in copies of itself, or in devices for a fraction.
    fn left_after(self, need: &Need) -> f64 {
        match u64::from(self.partial).checked_sub(need.amount) {
            _ if !need.is_fraction => (self.units - need.amount) as f64 / need.amount as f64,
            Some(left) => left as f64 / WHOLE_DEVICE as f64,
            None => self.units as f64,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FreeTable {
    /// None on a drained machine.
    pub(crate) slots: Vec<u64>,
    /// When the machine is next expected to get something back.
    pub(crate) next_end: Vec<Duration>,
    columns: BTreeMap<String, Vec<Free>>,
}

impl FreeTable {
    pub(super) fn insert(&mut self, at: usize) {
        self.slots.insert(at, 0);
        self.next_end.insert(at, Duration::MAX);
        self.columns.values_mut().for_each(|column| column.insert(at, Free::default()));
    }

    pub(super) fn remove(&mut self, at: usize) {
        self.slots.remove(at);
        self.next_end.remove(at);
        self.columns.values_mut().for_each(|column| _ = column.remove(at));
    }

    /// Empties a machine's row, and keeps the columns of these resources only.
    pub(super) fn clear(&mut self, at: usize, exists: impl Fn(&str) -> bool) {
        self.columns.retain(|name, _| exists(name));
        let cells = self.columns.values_mut().filter_map(|column| column.get_mut(at));
        cells.for_each(|cell| *cell = Free::default());
    }

    pub(super) fn update<J, M>(&mut self, at: usize, machine: &Machine<J, M>) {
        self.slots[at] = if machine.is_drained { 0 } else { machine.slots.free().max(0) as u64 };
        let usages = machine.resources.values().chain([&machine.slots]);
        let ends = usages.filter_map(|usage| usage.returns.keys().next());
        self.next_end[at] = ends.min().copied().unwrap_or(Duration::MAX);
        for name in machine.spec.resources.keys() {
            if !self.columns.contains_key(name) {
                self.columns.insert(name.clone(), vec![Free::default(); self.slots.len()]);
            }
            let (usage, is_numbered) =
                (&machine.resources[name], machine.spec.numbered.contains(name));
            let partial = usage.used_devices().map(|device| device.1).max().filter(|_| is_numbered);
            let (units, partial) = (usage.free().max(0) as u64, partial.unwrap_or(0) as u32);
            self.columns.get_mut(name).expect("it was just added")[at] =
                Free { units, partial, is_numbered };
        }
    }

    pub(crate) fn column(&self, resource: &str) -> Option<&[Free]> {
        self.columns.get(resource).map(Vec::as_slice)
    }
}

/// The columns that decide where a job has room.
pub(crate) struct Screen<'a> {
    pub(super) slots: &'a [u64],
    pub(super) own: Vec<(&'a [Free], &'a Need)>,
    /// Whether enough is free of the shared resources.
    pub(crate) has_shared: bool,
}

impl Screen<'_> {
    #[inline]
    pub(crate) fn has_room(&self, at: usize) -> bool {
        self.slots[at] > 0
            && self.own.iter().all(|(free, need)| free[at].amount_for(need) >= need.amount)
    }

    /// What the job would leave free of this machine's scarcest resource, in copies of itself.
    /// `None` if the machine has no room for it.
    #[inline]
    pub(crate) fn room_left(&self, at: usize) -> Option<f64> {
        let left = self.own.iter().map(|(free, need)| free[at].left_after(need));
        self.has_room(at).then(|| left.fold((self.slots[at] - 1) as f64, f64::min))
    }
}
