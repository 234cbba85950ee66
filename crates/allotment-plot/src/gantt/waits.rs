//! Why each job of a plan starts when it does.

use std::collections::HashMap;

use allotment_core::{JobId, MachineId, Placement, Problem, ResourceId, Schedule, Ticks};

/// What a job that was ready still waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// This job to leave its machine.
    Room(JobId),
    /// This job to give back a shared resource.
    Shared(JobId, ResourceId),
    /// Its slot to be set up for it, after this job.
    Setup(Option<JobId>),
    /// Its fixed start.
    FixedStart,
    /// Its machine, which was away or still busy.
    Machine,
    /// Its turn: nothing ends just as it starts.
    Turn,
    /// A cluster's queue.
    Queue,
}

pub(super) struct Wait {
    pub(super) ready: Ticks,
    pub(super) after: Option<JobId>,
    pub(super) cause: Option<Cause>,
}

/// What a job gives back when it ends.
#[derive(PartialEq, Eq, Hash)]
enum Freed {
    Slot(MachineId, usize),
    Resource(Option<MachineId>, ResourceId),
}

/// The wait of each placed job, in the schedule's order.
pub(super) fn waits(problem: &Problem, schedule: &Schedule) -> Vec<Wait> {
    let mut ends = HashMap::new();
    for entry in schedule.placed().iter().filter(|entry| entry.start < entry.end) {
        ends.extend(held(problem, entry).map(|freed| ((entry.end, freed), entry.job)));
    }
    let setups = schedule.changeovers(problem).into_iter();
    let setups: HashMap<_, _> = setups.map(|it| ((it.job, it.from + it.time), it.before)).collect();
    let cause = |entry: &Placement| {
        if problem.fixed_start(entry.job).is_some() {
            return Cause::FixedStart;
        } else if let Some(&before) = setups.get(&(entry.job, entry.start)) {
            return Cause::Setup(before);
        }
        let rival = held(problem, entry).find_map(|freed| {
            let key = (entry.start, freed);
            ends.get(&key).map(|&job| match key.1 {
                Freed::Resource(None, resource) => Cause::Shared(job, resource),
                _ => Cause::Room(job),
            })
        });
        let machine = &problem.machines()[entry.machine.index()];
        let returns = machine.windows().binary_search_by_key(&entry.start, |it| it.from).is_ok()
            || machine.busy_until(entry.slot) == entry.start;
        rival.unwrap_or(if returns { Cause::Machine } else { Cause::Turn })
    };
    let wait = |entry: &Placement| {
        let release = problem.release_on(entry.job, entry.machine);
        let arrivals = problem.predecessors(entry.job).iter().filter_map(|link| {
            let before = schedule.placement(link.job)?;
            Some((before.end + link.wait(before.machine == entry.machine), link.job))
        });
        let last = arrivals.max().filter(|&(arrival, _)| arrival >= release);
        let ready = last.map_or(release, |(arrival, _)| arrival);
        let cause = (ready < entry.start).then(|| cause(entry));
        Wait { ready, after: last.map(|(_, job)| job), cause }
    };
    schedule.placed().iter().map(wait).collect()
}

fn held(problem: &Problem, entry: &Placement) -> impl Iterator<Item = Freed> {
    let has_slots = problem.machines()[entry.machine.index()].slot_limit().is_some();
    let resources = super::needs(problem, entry.job, entry.mode).iter().map(|&(resource, _)| {
        let is_own = problem.shared_capacity(resource).is_none();
        Freed::Resource(is_own.then_some(entry.machine), resource)
    });
    has_slots.then_some(Freed::Slot(entry.machine, entry.slot)).into_iter().chain(resources)
}
