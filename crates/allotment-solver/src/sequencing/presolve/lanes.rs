//! Makes each pool a machine with slots, and machines that no job can tell apart one machine.

use std::collections::HashMap;

use allotment_core::{Job, JobId, Machine, MachineId, Meter, Problem, ResourceId, TagId};

use super::times::Times;
use crate::sequencing::model::Instance;
use crate::sequencing::pools::Pools;

/// A machine of the presolved problem.
#[derive(Debug)]
struct Class {
    original: usize,
    resource: Option<ResourceId>,
    /// The real machines, if they matter, each with its slots.
    members: Vec<(Option<usize>, usize)>,
}

#[derive(Debug)]
pub(super) struct Lanes {
    classes: Vec<Class>,
    /// By resource and real machine.
    class_of: HashMap<(Option<ResourceId>, Option<usize>), usize>,
    bottlenecks: Vec<Option<ResourceId>>,
    /// The tags from this one on are free, and tie each job to the pools of its resource.
    first_tag: usize,
    pub(super) has_dropped_resources: bool,
}

impl Lanes {
    /// `None` if the problem is no matter of slots alone, or has that form already.
    pub(super) fn new(
        instance: &Instance,
        times: &Times,
        drops_resources: bool,
        most_work: f64,
        meter: &mut Meter,
    ) -> Option<Self> {
        let problem = instance.problem;
        let has_holds = !problem.shared_holds().is_empty()
            || problem.machines().iter().any(|it| !it.holds().is_empty());
        if has_holds || 2.0 * Pools::work(instance) as f64 > most_work {
            return None;
        }
        let pools = Pools::new(instance, meter);
        let needs = |job: usize| problem.needs(JobId::new(job)).iter().map(|need| Some(need.0));
        let has_more = instance.live_jobs().any(|job| {
            let has_slots = problem.machines()[instance.mode(job, 0).0].slot_limit().is_some();
            needs(job)
                .chain(has_slots.then_some(None))
                .any(|resource| resource != pools.bottlenecks[job])
        });
        if (has_more && !drops_resources) || pools.all.iter().any(|pool| !pool.is_exact()) {
            return None;
        }
        let is_local = instance.has_inputs || instance.has_setups || instance.has_transfers();
        let (mut classes, mut known) = (Vec::<Class>::new(), HashMap::new());
        let mut class_of = HashMap::new();
        for ((at, pool), column) in pools.all.iter().enumerate().zip(columns(&pools, meter)) {
            let host = &problem.machines()[pool.machine];
            let windows = times.without_far_windows(host, host.clone());
            let windows: Vec<_> = windows.windows().iter().map(|it| (it.from, it.until)).collect();
            let apart = (is_local || !host.busy_times().is_empty()).then_some(at);
            let class =
                *known.entry((pool.resource, column, windows, apart)).or_insert(classes.len());
            if class == classes.len() {
                classes.push(Class {
                    original: pool.machine,
                    resource: pool.resource,
                    members: Vec::new(),
                });
            }
            classes[class]
                .members
                .push((pools.machine(at), pool.lanes().max(host.busy_times().len())));
            class_of.insert((pool.resource, pools.machine(at)), class);
        }
        let mut originals: Vec<usize> = classes.iter().map(|class| class.original).collect();
        originals.sort_unstable();
        // Two parts of one machine would need transfers between them.
        let is_split = originals.windows(2).any(|pair| pair[0] == pair[1]);
        let is_new = classes.len() < pools.all.len() || !instance.has_only_slots();
        let tags = problem.machines().iter().flat_map(Machine::tags);
        let first_tag = tags
            .chain(problem.job_ids().flat_map(|job| problem.requires(job)))
            .max()
            .map_or(0, |tag| tag.index() + 1);
        (is_new && !(is_split && is_local)).then_some(Self {
            classes,
            class_of,
            bottlenecks: pools.bottlenecks,
            first_tag,
            has_dropped_resources: has_more,
        })
    }

    pub(super) fn originals(&self) -> Vec<MachineId> {
        self.classes.iter().map(|class| MachineId::new(class.original)).collect()
    }

    fn tag(&self, resource: Option<ResourceId>) -> TagId {
        TagId::new(self.first_tag + resource.map_or(0, |resource| resource.index() + 1))
    }

    /// Completes the copy of a class's original.
    pub(super) fn machine(&self, class: usize, copy: Machine) -> Machine {
        let class = &self.classes[class];
        copy.with_slots(class.members.iter().map(|member| member.1).sum())
            .with_tag(self.tag(class.resource))
    }

    /// Completes the copy of a job.
    pub(super) fn job(&self, real: &Problem, id: JobId, copy: Job) -> Job {
        let copy = real.needs(id).iter().fold(copy, |copy, need| copy.with_need(need.0, 0));
        copy.requiring(self.tag(self.bottlenecks[id.index()]))
    }

    /// The machine that stands for a real one, for this job.
    pub(super) fn merged(&self, job: usize, machine: usize) -> Option<usize> {
        let class = |machine| self.class_of.get(&(self.bottlenecks[job], machine)).copied();
        class(Some(machine)).or_else(|| class(None))
    }

    /// The real machine of a slot; `None` if any will do.
    pub(super) fn real(&self, class: usize, mut slot: usize) -> Option<usize> {
        let mut members = self.classes[class].members.iter();
        members.find(|member| slot.checked_sub(member.1).map(|rest| slot = rest).is_none())?.0
    }
}

/// By pool, a hash of its jobs and their durations.
fn columns(pools: &Pools, meter: &mut Meter) -> Vec<u64> {
    meter.spend(Pools::work(pools.instance));
    let mut hashes = vec![0_u64; pools.all.len()];
    let mix =
        |hash: u64, value: u64| (hash.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    for job in pools.instance.live_jobs() {
        for (pool, duration) in pools.of(job) {
            hashes[pool] = mix(mix(hashes[pool], job as u64 + 1), duration);
        }
    }
    hashes
}
