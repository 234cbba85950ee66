//! What all machines have together.

use std::collections::BTreeMap;

use allotment_core::Speed;

use crate::spec::CheckedMachine;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    /// Slots times windows.
    pub(super) lanes: usize,
    /// The slots of the machines that have a limit on them.
    pub(crate) slots: usize,
    pub(crate) without_slot_limit: usize,
    pub(crate) with_setups: usize,
    pub(super) with_later_windows: usize,
    /// How many machines have each resource, and how much of it.
    pub(crate) resources: BTreeMap<String, (usize, u128)>,
    speeds: BTreeMap<Speed, usize>,
}

impl Totals {
    /// Counts a machine in with a `sign` of 1, and out with -1.
    pub(super) fn count(&mut self, spec: &CheckedMachine, sign: isize) {
        let add = |total: &mut usize, amount: usize| {
            *total = total.wrapping_add_signed(sign * amount as isize);
        };
        add(&mut self.lanes, spec.lanes());
        add(&mut self.slots, spec.slots.unwrap_or(0));
        add(&mut self.without_slot_limit, spec.slots.is_none().into());
        add(&mut self.with_setups, spec.setups.is_some().into());
        let opens_later = spec.windows.last().is_some_and(|window| !window.start.is_zero());
        add(&mut self.with_later_windows, opens_later.into());
        add(self.speeds.entry(spec.speed).or_default(), 1);
        if self.speeds[&spec.speed] == 0 {
            self.speeds.remove(&spec.speed);
        }
        for (name, &capacity) in &spec.resources {
            let (owners, total) = self.resources.entry(name.clone()).or_default();
            add(owners, 1);
            *total = total.wrapping_add_signed(sign as i128 * i128::from(capacity));
            if *owners == 0 {
                self.resources.remove(name);
            }
        }
    }

    pub(crate) fn speeds_differ(&self) -> bool {
        self.speeds.len() > 1
    }

    pub(crate) fn top_speed(&self) -> f64 {
        let (work, ticks) = self.speeds.keys().next_back().unwrap_or(&Speed::ONE).as_ratio();
        work as f64 / ticks as f64
    }
}
