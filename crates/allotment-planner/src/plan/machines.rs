//! A planner's machines and limits in the solver's terms.

use std::time::Duration;

use allotment_core::{
    self as model, Problem, ProblemBuilder, ResourceId, Setups, TagId, Ticks, Window,
};

use super::batch::{Batch, Resource};
use super::clock::Clock;
use crate::cluster::{Machine, Usage};
use crate::spec::WHOLE_DEVICE;
use crate::time::HORIZON;

impl<J: Clone + Ord, M: Clone + Ord> Batch<'_, J, M> {
    /// Unless it `has_tables`, every set-up takes as long as the machine's longest.
    pub(super) fn builder(&self, clock: Clock, has_tables: bool) -> ProblemBuilder {
        let machines =
            self.cluster.machines.iter().map(|machine| self.machine(machine, clock, has_tables));
        let mut builder = Problem::builder(machines).objective(self.objective);
        for (at, resource) in self.resources.iter().enumerate() {
            let (capacity, held) = match *resource {
                Resource::Limit(tenant, name) => self.limit(tenant, name, clock),
                Resource::Named(name) => match self.cluster.shared.get(name) {
                    Some(usage) => (usage.capacity, holds(usage, clock).collect()),
                    None => continue,
                },
            };
            let id = ResourceId::new(at);
            builder =
                held.into_iter().fold(builder.shared(id, capacity), |builder, (amount, until)| {
                    builder.held(id, amount, until)
                });
        }
        builder
    }

    /// A tenant's limit, and what its running jobs hold of it until when.
    fn limit(
        &self,
        tenant: &str,
        resource: Option<&str>,
        clock: Clock,
    ) -> (u64, Vec<(u64, Ticks)>) {
        let spec = self.tenants.spec(tenant);
        let limit = resource
            .map_or(spec.max_running.unwrap_or(0) as u64, |name| spec.limits[name])
            .min(Problem::MAX_AMOUNT);
        let attempts = self.cluster.ends.iter().filter_map(|(_, job)| self.jobs[job].attempt());
        let held = attempts.filter(|attempt| attempt.tenant == tenant).filter_map(|attempt| {
            let amount = resource.map_or(Some(1), |name| {
                let need = attempt.needs.iter().find(|need| need.resource == name)?;
                Some(self.cluster.held_by(need, attempt.nodes.len()).div_ceil(WHOLE_DEVICE.into()))
            })?;
            Some((amount.min(limit.into()) as u64, clock.opening(attempt.end)))
        });
        (limit, held.collect())
    }

    fn machine(&self, host: &Machine<J, M>, clock: Clock, has_tables: bool) -> model::Machine {
        let windows = (host.windows_from(clock.now).iter())
            .filter(|window| window.start.saturating_sub(clock.now) <= HORIZON)
            .map(|window| Window::new(clock.opening(window.start), clock.closing(window.end)))
            .filter(|window| window.until.is_none_or(|until| window.from <= until));
        let mut machine = model::Machine::new().with_speed(host.spec.speed).with_windows(windows);
        machine = match host.spec.slots {
            Some(slots) => {
                machine.with_slots(slots).with_busy_until(self.busy_until(host, slots, clock))
            }
            None => machine.without_slot_limit(),
        };
        for (at, resource) in self.resources.iter().enumerate() {
            if let Resource::Named(name) = *resource
                && let Some(usage) =
                    host.resources.get(name).filter(|_| !self.cluster.shared.contains_key(name))
            {
                let id = ResourceId::new(at);
                machine = holds(usage, clock)
                    .fold(machine.with_resource(id, usage.capacity), |machine, (amount, until)| {
                        machine.with_held(id, amount, until)
                    });
            }
        }
        if let Some(table) = &host.spec.setups {
            let id = |name: Option<&str>| {
                name.map_or(Some(None), |name| self.family(Some(name)).map(Some))
            };
            let entries = table.entries().filter_map(|(before, after, time)| {
                Some((id(before)?, id(after)?, clock.ticks(time)))
            });
            let setups = match has_tables {
                true => entries.fold(Setups::new(), |setups, (before, after, time)| {
                    setups.with(before, after, time)
                }),
                false => Setups::new().with(None, None, clock.ticks(table.longest())),
            };
            machine = machine
                .with_setups(setups)
                .with_family(first_family(host).and_then(|name| self.family(name)));
        }
        let tags = host.spec.tags.iter().filter_map(|tag| self.tags.binary_search(&tag).ok());
        tags.map(TagId::new).fold(machine, model::Machine::with_tag)
    }

    /// The solver takes one family for all slots of a machine. A slot of another is held for the
    /// longest set-up instead.
    fn busy_until(&self, host: &Machine<J, M>, slots: usize, clock: Clock) -> Vec<Ticks> {
        let longest = host.spec.setups.as_ref().map_or(Duration::ZERO, |table| table.longest());
        let last = host.occupants.keys().next_back().max(host.families.keys().next_back());
        let count = if host.spec.family.is_some() && has_mixed_slots(host) {
            slots
        } else {
            last.map_or(0, |last| slots.min(last + 1))
        };
        let first = first_family(host);
        let free_at = |slot: usize| {
            let ends =
                host.occupants.get(&slot).map_or(self.now, |occupant| occupant.0.max(self.now));
            let is_other = host.family_of(slot).is_some_and(|family| Some(family) != first);
            clock.opening(if is_other { ends.saturating_add(longest) } else { ends })
        };
        (0..count).map(free_at).collect()
    }
}

/// What the first slot that is set up for anything is set up for.
fn first_family<J, M>(host: &Machine<J, M>) -> Option<Option<&str>> {
    host.family_of(0).or_else(|| host.families.values().next().map(Option::as_deref))
}

/// Whether the machine has set-ups, and its slots are not all set up for the same.
pub(super) fn has_mixed_slots<J, M>(host: &Machine<J, M>) -> bool {
    let slots = host.spec.setups.as_ref().and(host.spec.slots).unwrap_or(0);
    let last = host.families.keys().next_back().map_or(0, |last| last + 1);
    (1..slots.min(last + 1)).any(|slot| host.family_of(slot) != host.family_of(0))
}

/// What running jobs hold, and until when.
fn holds(usage: &Usage, clock: Clock) -> impl Iterator<Item = (u64, Ticks)> {
    usage
        .returns
        .iter()
        .map(move |(&end, &amount)| (amount.min(usage.capacity.into()) as u64, clock.opening(end)))
}
