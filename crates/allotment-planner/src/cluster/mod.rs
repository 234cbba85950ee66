//! The machines, and what is free on them.

mod attempt;
mod changes;
mod free;
mod holds;
mod machine;
mod totals;
mod usage;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

pub(crate) use attempt::Attempt;
pub use attempt::{Device, Node};
use free::FreeTable;
pub(crate) use free::Screen;
pub(crate) use holds::Held;
pub(crate) use machine::Machine;
use totals::Totals;
pub(crate) use usage::Usage;

use crate::sets::{set_keyed_member, set_member};
use crate::spec::{Need, WHOLE_DEVICE};

#[derive(Clone, Debug)]
pub(crate) struct Cluster<J, M> {
    /// In order of id. A machine's position holds until one is added or removed.
    pub(crate) machines: Vec<Machine<J, M>>,
    pub(crate) shared: BTreeMap<String, Usage>,
    /// Each with its end, the latest first.
    pub(crate) holds: Vec<(Duration, Held<M>)>,
    pub(crate) free: FreeTable,
    pub(crate) totals: Totals,
    /// The running jobs, by expected end.
    pub(crate) ends: BTreeSet<(Duration, J)>,
    /// The sum of those ends, in nanoseconds.
    pub(crate) sum_of_ends: u128,
    /// The running jobs that may be preempted, by priority and tenant.
    pub(crate) preemptible: BTreeMap<(i32, String), BTreeSet<J>>,
}

impl<J, M> Cluster<J, M> {
    pub(crate) fn new() -> Self {
        Self {
            machines: Vec::new(),
            shared: BTreeMap::new(),
            holds: Vec::new(),
            free: FreeTable::default(),
            totals: Totals::default(),
            ends: BTreeSet::new(),
            sum_of_ends: 0,
            preemptible: BTreeMap::new(),
        }
    }

    pub(crate) fn position<Q: Ord + ?Sized>(&self, id: &Q) -> Option<usize>
    where
        M: Borrow<Q>,
    {
        self.machines.binary_search_by(|machine| machine.id.borrow().cmp(id)).ok()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &M> + Clone {
        self.machines.iter().map(|machine| &machine.id)
    }

    /// The positions of the machines that a pin allows.
    pub(crate) fn allowed_by(&self, pin: Option<&M>) -> Range<usize>
    where
        M: Ord,
    {
        pin.map_or(0..self.machines.len(), |pin| self.position(pin).map_or(0..0, |at| at..at + 1))
    }

    pub(crate) fn is_shared(&self, need: &Need) -> bool {
        !need.is_fraction && self.shared.contains_key(&need.resource)
    }

    /// The usage that a need draws on, on this machine.
    pub(crate) fn usage_for<'a>(&'a self, need: &Need, on: &'a Machine<J, M>) -> Option<&'a Usage> {
        self.shared.get(&need.resource).filter(|_| !need.is_fraction).or_else(|| on.usage_for(need))
    }

    /// Whether the machine would have room if nothing ran.
    pub(crate) fn fits_when_idle(&self, needs: &[Need], machine: &Machine<J, M>) -> bool {
        let fits = |need: &Need| {
            self.usage_for(need, machine).is_some_and(|it| it.capacity >= need.units())
        };
        needs.iter().all(fits)
    }

    /// A need for which the machine has no room now.
    pub(crate) fn lacking<'a>(
        &self,
        needs: &'a [Need],
        machine: &Machine<J, M>,
    ) -> Option<&'a Need> {
        needs
            .iter()
            .find(|need| !self.usage_for(need, machine).is_some_and(|it| has_room(it, need)))
    }

    /// Whether a need would have room on the machine once these attempts had ended.
    pub(crate) fn has_room_without(
        &self,
        need: &Need,
        machine: &Machine<J, M>,
        ended: &[&Attempt<M>],
    ) -> bool
    where
        M: PartialEq,
    {
        let Some(usage) = self.usage_for(need, machine) else { return false };
        if has_room(usage, need) {
            return true;
        }
        let mut usage = usage.clone();
        for attempt in ended {
            let mut nodes = attempt.nodes.iter();
            let node = nodes.find(|node| node.machine == machine.id || self.is_shared(need));
            let held = attempt.needs.iter().find(|held| held.resource == need.resource);
            if let Some((node, held)) = node.zip(held) {
                machine::hold_need(&mut usage, attempt, node, held, false);
            }
        }
        has_room(&usage, need)
    }

    /// `None` if no machine has one of the resources.
    pub(crate) fn screen<'a>(&'a self, needs: &'a [Need]) -> Option<Screen<'a>> {
        let mut screen = Screen { slots: &self.free.slots, own: Vec::new(), has_shared: true };
        for need in needs {
            match self.shared.get(&need.resource).filter(|_| !need.is_fraction) {
                Some(usage) => screen.has_shared &= has_room(usage, need),
                None => screen.own.push((self.free.column(&need.resource)?, need)),
            }
        }
        Some(screen)
    }

    /// What a job holds of a resource over all its nodes, in millionths.
    pub(crate) fn held_by(&self, need: &Need, nodes: usize) -> u128 {
        need.millionths().saturating_mul(if self.is_shared(need) { 1 } else { nodes as u128 })
    }

    /// So many millionths of a resource, as a share of all that there is.
    pub(crate) fn share_of(&self, resource: &str, millionths: u128) -> f64 {
        let shared = || Some(self.shared.get(resource)?.capacity.into());
        match self.totals.resources.get(resource).map(|it| it.1).or_else(shared) {
            Some(total) if total > 0 => millionths as f64 / (total as f64 * WHOLE_DEVICE as f64),
            _ => 0.0,
        }
    }

    /// So many slots, as a share of all. They are not scarce if any machine has no limit on them.
    pub(crate) fn share_of_slots(&self, slots: usize) -> f64 {
        let Totals { slots: total, without_slot_limit, .. } = self.totals;
        if without_slot_limit > 0 || total == 0 { 0.0 } else { slots as f64 / total as f64 }
    }

    /// The largest share of any resource that a job holds.
    pub(crate) fn dominant_share(&self, needs: &[Need], nodes: usize) -> f64 {
        let shares =
            needs.iter().map(|need| self.share_of(&need.resource, self.held_by(need, nodes)));
        shares.fold(self.share_of_slots(nodes), f64::max)
    }

    /// When a window next opens, or earlier work ends.
    pub(crate) fn next_opening(&self, now: Duration) -> Option<Duration> {
        let machines = self.machines.iter().take_while(|_| self.totals.with_later_windows > 0);
        let openings = machines.filter_map(|machine| {
            machine.windows_from(now).iter().map(|window| window.start).find(|&start| start > now)
        });
        openings.chain(self.holds.iter().rev().map(|hold| hold.0).find(|&end| end > now)).min()
    }
}

impl<J: Clone + Ord, M: Clone + Ord> Cluster<J, M> {
    /// Completes a node on a machine that has room: its slot, unless one is given, and its
    /// devices. The slot is then set up for the family. Also returns the time for that.
    pub(crate) fn prepare(
        &mut self,
        at: usize,
        (mut node, slot): (Node<M>, Option<usize>),
        needs: &[Need],
        family: Option<&str>,
    ) -> (Node<M>, Duration) {
        let machine = &mut self.machines[at];
        let slot = slot.filter(|&slot| machine.is_free(slot));
        node.slot =
            slot.or_else(|| Some(machine.best_slot(family)?.0)).expect("the caller found room");
        let setup = machine.setup_on(node.slot, family);
        if machine.spec.setups.is_some() {
            machine.set_family(node.slot, family.map(str::to_owned));
        }
        (machine.choose_devices(node, needs), setup)
    }

    /// Compares what is free with a rebuild from these attempts.
    pub(crate) fn assert_consistent<'a>(
        &self,
        attempts: impl Iterator<Item = (&'a J, &'a Attempt<M>)>,
    ) where
        J: std::fmt::Debug + 'a,
        M: 'a,
    {
        let mut rebuilt = Self::new();
        for (at, machine) in self.machines.iter().enumerate() {
            rebuilt.totals.count(&machine.spec, 1);
            rebuilt.machines.push(Machine::new(machine.id.clone(), machine.spec.clone()));
            rebuilt.machines[at].is_drained = machine.is_drained;
            rebuilt.free.insert(at);
            rebuilt.free.update(at, &rebuilt.machines[at]);
        }
        for (name, usage) in &self.shared {
            rebuilt.shared.entry(name.clone()).or_default().capacity = usage.capacity;
        }
        self.holds.iter().for_each(|(until, held)| _ = rebuilt.add_hold(*until, held.clone()));
        attempts.for_each(|(job, attempt)| rebuilt.hold(job, attempt, true));
        assert_eq!(
            (&self.free, &self.totals, &self.shared),
            (&rebuilt.free, &rebuilt.totals, &rebuilt.shared)
        );
        assert_eq!((&self.ends, self.sum_of_ends), (&rebuilt.ends, rebuilt.sum_of_ends));
        assert_eq!(self.preemptible, rebuilt.preemptible);
    }

    /// Records that an attempt holds its room, or takes that record back.
    pub(crate) fn hold(&mut self, job: &J, attempt: &Attempt<M>, holds: bool) {
        for (count, node) in attempt.nodes.iter().enumerate() {
            let at = self.position(&node.machine).expect("attempts end when their machines leave");
            let machine = &mut self.machines[at];
            machine.hold_slot(node.slot, Some(job.clone()), attempt.held_until(), holds);
            for need in &attempt.needs {
                match self.shared.get_mut(&need.resource) {
                    Some(_) if count > 0 => {}
                    Some(usage) => machine::hold_need(usage, attempt, node, need, holds),
                    None => machine.hold(attempt, node, need, holds),
                }
            }
            self.free.update(at, machine);
        }
        set_member(&mut self.ends, (attempt.end, job.clone()), holds);
        let end = attempt.end.as_nanos() as i128;
        self.sum_of_ends = self.sum_of_ends.wrapping_add_signed(if holds { end } else { -end });
        if let Some(priority) = attempt.preemptible_at {
            set_keyed_member(
                &mut self.preemptible,
                &(priority, attempt.tenant.clone()),
                job.clone(),
                holds,
            );
        }
    }
}

fn has_room(usage: &Usage, need: &Need) -> bool {
    usage.free() >= need.units().into()
        || (need.is_fraction && usage.device_to_share(need.amount).is_some())
}
