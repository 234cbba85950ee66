//! Pools: each job counted only where it takes the largest share of a capacity. A pool is then a
//! number of like lanes, whether it was given as slots, as cores or as a licence.

use std::collections::BTreeMap;

use allotment_core::{JobId, MachineId, Meter, ResourceId, Ticks};

use super::model::Instance;
use super::tuning::work;

#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// For a shared resource, a machine of its first job.
    pub(super) machine: usize,
    /// `None` for slots.
    pub(super) resource: Option<ResourceId>,
    capacity: u64,
    /// The least and the most that a job needs of it.
    needs: (u64, u64),
    total_need: u128,
    jobs: usize,
}

impl Pool {
    /// How many of its jobs typically run at once.
    pub(super) fn lanes(&self) -> usize {
        let lanes = u128::from(self.capacity) * self.jobs as u128 / self.total_need.max(1);
        lanes.min(self.jobs as u128) as usize
    }

    /// Whether that does not depend on which they are.
    pub(super) fn is_exact(&self) -> bool {
        self.capacity / self.needs.0 == self.capacity / self.needs.1
    }
}

#[derive(Debug)]
pub(super) struct Pools<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) all: Vec<Pool>,
    /// By job, the resource of its pools.
    pub(super) bottlenecks: Vec<Option<ResourceId>>,
    /// By resource and machine.
    positions: BTreeMap<Option<ResourceId>, Vec<usize>>,
}

impl<'a> Pools<'a> {
    /// The work of finding them, and of each pass over the jobs' options.
    pub(super) fn work(instance: &Instance) -> u64 {
        let modes: usize = instance.live_jobs().map(|job| instance.modes(job).len()).sum();
        2 * work::MODE * modes as u64 + 2 * work::JOB * instance.order.len() as u64
    }

    pub(super) fn new(instance: &'a Instance<'a>, meter: &mut Meter) -> Self {
        meter.spend(Self::work(instance));
        let (problem, mut all) = (instance.problem, Vec::<Pool>::new());
        let (mut bottlenecks, mut positions) = (vec![None; instance.jobs.len()], BTreeMap::new());
        for job in instance.live_jobs() {
            let (_, (resource, need)) = bottleneck(instance, job);
            bottlenecks[job] = resource;
            let known: &mut Vec<usize> = positions.entry(resource).or_default();
            known.resize(instance.machine_count(), usize::MAX);
            let is_shared = is_shared(instance, resource);
            for (machine, _) in instance.modes(job).take(if is_shared { 1 } else { usize::MAX }) {
                if known[machine] == usize::MAX {
                    known[if is_shared {
                        0..instance.machine_count()
                    } else {
                        machine..machine + 1
                    }]
                    .fill(all.len());
                    let capacity = match resource {
                        Some(resource) => problem.capacity(MachineId::new(machine), resource),
                        None => slots(instance, machine),
                    };
                    all.push(Pool {
                        machine,
                        resource,
                        capacity,
                        needs: (need, need),
                        total_need: 0,
                        jobs: 0,
                    });
                }
                let pool = &mut all[known[machine]];
                pool.needs = (pool.needs.0.min(need), pool.needs.1.max(need));
                (pool.total_need, pool.jobs) = (pool.total_need + u128::from(need), pool.jobs + 1);
            }
        }
        Self { instance, all, bottlenecks, positions }
    }

    /// The pools of a live job, each with the duration there, shortest first.
    pub(super) fn of(&self, job: usize) -> impl Iterator<Item = (usize, Ticks)> {
        let (resource, modes) = (self.bottlenecks[job], self.instance.modes(job));
        let count = if is_shared(self.instance, resource) { 1 } else { usize::MAX };
        let positions = &self.positions[&resource];
        modes.take(count).map(|(machine, duration)| (positions[machine], duration))
    }

    /// The machine that a job of this pool runs on; `None` if that may be any.
    pub(super) fn machine(&self, pool: usize) -> Option<usize> {
        let pool = &self.all[pool];
        Some(pool.machine).filter(|_| !is_shared(self.instance, pool.resource))
    }
}

fn is_shared(instance: &Instance, resource: Option<ResourceId>) -> bool {
    resource.is_some_and(|resource| instance.problem.shared_capacity(resource).is_some())
}

fn slots(instance: &Instance, machine: usize) -> u64 {
    instance.problem.machines()[machine].slot_limit().unwrap_or(instance.jobs.len()) as u64
}

/// Whether the job has one pool, and shares it with no job like itself.
pub(super) fn runs_alone(instance: &Instance, job: usize) -> bool {
    bottleneck(instance, job).0 > 0.5 * instance.modes(job).len() as f64
}

/// The largest share that the job takes of a machine's resource, or of that machine's part of a
/// shared one. Then the resource and the need. Slots win a tie.
fn bottleneck(instance: &Instance, job: usize) -> (f64, (Option<ResourceId>, u64)) {
    let (machine, machines) = (instance.mode(job, 0).0, instance.modes(job).len() as f64);
    let mut best = (1.0 / slots(instance, machine) as f64, (None, 1));
    for &(resource, need) in instance.problem.needs(JobId::new(job)) {
        let share =
            need as f64 / instance.problem.capacity(MachineId::new(machine), resource) as f64;
        let share = if is_shared(instance, Some(resource)) { share * machines } else { share };
        if share > best.0 {
            best = (share, (Some(resource), need));
        }
    }
    best
}
