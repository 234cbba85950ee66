//! A machine in a planner: what it has, and what is in use.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use allotment_core::Problem;

use super::attempt::{Attempt, Node};
use super::usage::Usage;
use crate::spec::{CheckedMachine, Need, WHOLE_DEVICE};

#[derive(Clone, Debug)]
pub(crate) struct Machine<J, M> {
    pub(crate) id: M,
    pub(crate) spec: CheckedMachine,
    pub(crate) is_drained: bool,
    pub(crate) slots: Usage,
    pub(crate) resources: BTreeMap<String, Usage>,
    /// Each busy slot with its expected end, and its job unless it runs work from before.
    pub(crate) occupants: BTreeMap<usize, (Duration, Option<J>)>,
    /// The family of each slot's last job, on a machine with set-ups.
    pub(crate) families: BTreeMap<usize, Option<String>>,
    /// The free slots below `unused_slot`. No job has had that slot or a later one.
    free_slots: BTreeSet<usize>,
    unused_slot: usize,
}

impl<J, M> Machine<J, M> {
    pub(super) fn new(id: M, spec: CheckedMachine) -> Self {
        let mut machine = Self {
            id,
            spec,
            is_drained: false,
            slots: Usage::default(),
            resources: BTreeMap::new(),
            occupants: BTreeMap::new(),
            families: BTreeMap::new(),
            free_slots: BTreeSet::new(),
            unused_slot: 0,
        };
        machine.set_capacities();
        machine
    }

    pub(super) fn set_capacities(&mut self) {
        self.slots.capacity = self.spec.slots.map_or(u64::MAX, |slots| slots as u64);
        self.resources.values_mut().for_each(|usage| usage.capacity = 0);
        self.resources.retain(|_, usage| usage.is_used());
        for (name, capacity) in &self.spec.resources {
            self.resources.entry(name.clone()).or_default().capacity = *capacity;
        }
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = &J> {
        self.occupants.values().filter_map(|(_, job)| job.as_ref())
    }

    pub(crate) fn windows(&self) -> &[Range<Duration>] {
        if self.is_drained { &[] } else { &self.spec.windows }
    }

    /// The windows that have not closed by then.
    pub(crate) fn windows_from(&self, time: Duration) -> &[Range<Duration>] {
        let windows = self.windows();
        &windows[windows.partition_point(|window| window.end < time)..]
    }

    /// The first time from `from` on at which a job can start and end inside one window.
    pub(crate) fn first_in_window(&self, from: Duration, span: Duration) -> Option<Duration> {
        self.windows_from(from).iter().find_map(|window| {
            let start = window.start.max(from);
            (span <= window.end - start).then_some(start)
        })
    }

    /// The last time at which a job can start; `Duration::MAX` if its last window never closes.
    pub(crate) fn last_in_window(&self, span: Duration) -> Option<Duration> {
        let window = self.windows().iter().rfind(|window| span <= window.end - window.start)?;
        Some(if window.end == Duration::MAX { window.end } else { window.end - span })
    }

    /// What a slot is set up for; `None` if that is anything.
    pub(crate) fn family_of(&self, slot: usize) -> Option<Option<&str>> {
        let last = self.families.get(&slot).map(Option::as_deref);
        last.or(self.spec.family.as_deref().map(Some))
    }

    pub(crate) fn setup_on(&self, slot: usize, family: Option<&str>) -> Duration {
        match (&self.spec.setups, self.family_of(slot)) {
            (Some(table), Some(before)) => table.between(before, family),
            _ => Duration::ZERO,
        }
    }

    /// The free slot that is set up soonest for this family, with that time.
    pub(crate) fn best_slot(&self, family: Option<&str>) -> Option<(usize, Duration)> {
        let limit = self.spec.slots.unwrap_or(usize::MAX);
        let free = self.free_slots.iter().copied().chain([self.unused_slot]);
        let mut free = free.take_while(|&slot| slot < limit);
        if self.spec.setups.is_none() {
            return Some((free.next()?, Duration::ZERO));
        }
        // A slot that is ready for anything is kept for a family that has no slot yet.
        let timed = free.map(|slot| (slot, self.setup_on(slot, family)));
        timed.min_by_key(|&(slot, setup)| (setup, self.family_of(slot).is_none()))
    }

    /// The least set-up for this family on any slot, free or not.
    pub(crate) fn least_setup(&self, family: Option<&str>) -> Duration {
        let slots = self.spec.setups.as_ref().and(self.spec.slots).unwrap_or(0);
        let slots = 0..slots.min(self.unused_slot + 1);
        slots.map(|slot| self.setup_on(slot, family)).min().unwrap_or_default()
    }

    pub(crate) fn is_free(&self, slot: usize) -> bool {
        self.spec.slots.is_some_and(|slots| slot < slots) && !self.occupants.contains_key(&slot)
    }

    /// Whether a slot can be busy with earlier work. It may be one that the machine has lost since.
    pub(crate) fn can_restore(&self, slot: usize) -> bool {
        slot < Problem::MAX_LANES && !self.occupants.contains_key(&slot)
    }

    /// Says what a slot's last job was.
    pub(crate) fn set_family(&mut self, slot: usize, family: Option<String>) {
        self.free_slots.extend(self.unused_slot..=slot);
        self.unused_slot = self.unused_slot.max(slot + 1);
        self.families.insert(slot, family);
    }

    /// The usage that a need draws on. Only devices have fractions.
    pub(crate) fn usage_for(&self, need: &Need) -> Option<&Usage> {
        let usage = self.resources.get(&need.resource);
        usage.filter(|_| !need.is_fraction || self.spec.numbered.contains(&need.resource))
    }

    /// Gives a node the devices that it lacks. The machine must have room.
    pub(super) fn choose_devices(&self, mut node: Node<M>, needs: &[Need]) -> Node<M> {
        for need in needs.iter().filter(|need| self.spec.numbered.contains(&need.resource)) {
            if node.indices(&need.resource).next().is_some() {
                continue;
            }
            let usage = &self.resources[&need.resource];
            let shared = usage.device_to_share(need.amount).filter(|_| need.is_fraction);
            let indices = shared.map(|device| device.0).into_iter().chain(usage.idle_devices());
            node = node.with_devices(&need.resource, indices.take(need.units() as usize));
        }
        node
    }

    /// A resource of which the node names other devices than these needs can have.
    pub(crate) fn wrong_devices<'a>(&self, node: &'a Node<M>, needs: &[Need]) -> Option<&'a str> {
        let is_right = |resource: &str| {
            let indices = BTreeSet::from_iter(node.indices(resource));
            let need = needs.iter().find(|need| need.resource == resource);
            need.zip(self.resources.get(resource)).is_some_and(|(need, usage)| {
                self.spec.numbered.contains(resource)
                    && indices.len() == node.indices(resource).count()
                    && indices.len() as u64 == need.units()
                    && indices.iter().all(|&index| usage.device_has_room(index, share_of(need)))
            })
        };
        node.devices.iter().map(|it| it.resource.as_str()).find(|resource| !is_right(resource))
    }

    pub(super) fn hold_slot(&mut self, slot: usize, job: Option<J>, end: Duration, holds: bool) {
        self.slots.hold(if holds { 1 } else { -1 }, end);
        if holds {
            self.free_slots.extend(self.unused_slot..slot);
            self.unused_slot = self.unused_slot.max(slot + 1);
            self.free_slots.remove(&slot);
            self.occupants.insert(slot, (end, job));
        } else {
            self.free_slots.insert(slot);
            self.occupants.remove(&slot);
        }
    }

    /// Records that an attempt holds one of its needs here, or takes that record back.
    pub(super) fn hold(&mut self, attempt: &Attempt<M>, node: &Node<M>, need: &Need, holds: bool) {
        if !self.resources.contains_key(&need.resource) {
            self.resources.insert(need.resource.clone(), Usage::default());
        }
        let usage = self.resources.get_mut(&need.resource).expect("it was just added");
        hold_need(usage, attempt, node, need, holds);
        if !usage.is_used() && !self.spec.resources.contains_key(&need.resource) {
            self.resources.remove(&need.resource);
        }
    }
}

fn share_of(need: &Need) -> u64 {
    if need.is_fraction { need.amount } else { WHOLE_DEVICE }
}

pub(super) fn hold_need<M>(
    usage: &mut Usage,
    attempt: &Attempt<M>,
    node: &Node<M>,
    need: &Need,
    holds: bool,
) {
    let (mut indices, end) = (node.indices(&need.resource).peekable(), attempt.held_until());
    if indices.peek().is_none() {
        usage.hold(i128::from(need.units()) * if holds { 1 } else { -1 }, end);
    }
    indices.for_each(|index| usage.hold_device(index, share_of(need), end, holds));
}
