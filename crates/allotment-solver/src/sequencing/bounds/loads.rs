//! In one pass, about how long each resource is busy: on all machines, and on each set of machines to
//! which jobs are confined.

use std::collections::BTreeMap;

use allotment_core::{JobId, MachineId, Meter, ResourceId};

use crate::sequencing::model::Instance;
use crate::sequencing::tuning::work;

/// Some machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Set {
    All,
    One(usize),
    /// Those of a list of modes.
    List(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    /// `None` for slots.
    pub(super) resource: Option<ResourceId>,
    /// A job that may run on just its machines; `None` for all machines.
    pub(super) confined: Option<usize>,
    time: f64,
}

#[derive(Debug)]
pub(crate) struct Loads(BTreeMap<(Option<ResourceId>, Set), Load>);

impl Loads {
    pub(crate) fn new(instance: &Instance, meter: &mut Meter) -> Self {
        let problem = instance.problem;
        let speed = |machine: usize| {
            let (work, ticks) = problem.machines()[machine].speed().as_ratio();
            work as f64 / ticks as f64
        };
        let shared = |resource: Option<ResourceId>| problem.shared_capacity(resource?);
        let mut loads = BTreeMap::new();
        for job in instance.live_jobs() {
            let (machine, duration) = instance.mode(job, 0);
            for (key @ (resource, set), need) in uses(instance, job) {
                let confined = (set != Set::All).then_some(job);
                let energy = need as f64
                    * duration as f64
                    * if shared(resource).is_some() { 1.0 } else { speed(machine) };
                loads.entry(key).or_insert(Load { resource, confined, time: 0.0 }).time += energy;
            }
        }
        meter.spend(work::SORTED_JOB * instance.order.len() as u64);
        for load in loads.values_mut() {
            let amount = |machine: usize| match load.resource {
                Some(resource) => problem.capacity(MachineId::new(machine), resource) as f64,
                None => problem.machines()[machine]
                    .slot_limit()
                    .map_or(f64::INFINITY, |slots| slots as f64),
            };
            let rate = |machine| amount(machine) * speed(machine);
            load.time /= match (shared(load.resource), load.confined) {
                (Some(capacity), _) => capacity as f64,
                (None, Some(job)) => instance.modes(job).map(|mode| rate(mode.0)).sum(),
                (None, None) => (0..instance.machine_count()).map(rate).sum(),
            };
        }
        Self(loads)
    }

    pub(super) fn busiest(&self) -> Option<Load> {
        self.0
            .values()
            .copied()
            .filter(|load| load.time > 0.0)
            .max_by(|a, b| a.time.total_cmp(&b.time))
    }

    pub(crate) fn longest(&self) -> f64 {
        self.busiest().map_or(0.0, |load| load.time)
    }

    /// The longest load of a shared resource that the job needs, or of the machines that it is confined to.
    pub(crate) fn longest_for(&self, instance: &Instance, job: usize) -> f64 {
        let is_special = |key: &(Option<ResourceId>, Set)| {
            key.1 != Set::All
                || key.0.is_some_and(|it| instance.problem.shared_capacity(it).is_some())
        };
        uses(instance, job)
            .map(|it| it.0)
            .filter(is_special)
            .map(|key| self.0[&key].time)
            .fold(0.0, f64::max)
    }
}

/// What the job adds to, with its need.
fn uses(instance: &Instance, job: usize) -> impl Iterator<Item = ((Option<ResourceId>, Set), u64)> {
    let modes = &instance.jobs[job].modes;
    let own = match modes.count() {
        count if count == instance.machine_count() => None,
        1 => Some(Set::One(instance.mode(job, 0).0)),
        _ => (!modes.is_row()).then_some(Set::List(modes.list_id())),
    };
    let needs = instance
        .problem
        .needs(JobId::new(job))
        .iter()
        .map(|&(resource, need)| (Some(resource), need));
    needs.chain([(None, 1)]).flat_map(move |(resource, need)| {
        let is_own = resource.is_none_or(|it| instance.problem.shared_capacity(it).is_none());
        [Set::All].into_iter().chain(own.filter(|_| is_own)).map(move |set| ((resource, set), need))
    })
}
