//! The machines on which each job can run. Jobs that are one number share their lists.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use allotment_core::{JobId, Machine, MachineId, Problem, ResourceId, Speed, TagId, Ticks};

/// A longer list is searched by halves.
const LONGEST_SCAN: usize = 32;

#[derive(Clone, Copy, Debug)]
enum Size {
    /// The durations are in the list.
    Row,
    Fixed(Ticks),
    Work(u64),
}

/// One job's entry in a [`ModeTable`].
#[derive(Clone, Debug)]
pub(crate) struct Modes {
    list: Range<usize>,
    size: Size,
}

impl Modes {
    pub(crate) fn count(&self) -> usize {
        self.list.len()
    }

    /// Whether its durations were given machine by machine.
    pub(crate) fn is_row(&self) -> bool {
        matches!(self.size, Size::Row)
    }

    /// Equal for jobs that share a list.
    pub(crate) fn list_id(&self) -> usize {
        self.list.start
    }
}

#[derive(Debug)]
pub(super) struct ModeTable {
    /// Machines with a duration, shortest first in each list.
    entries: Vec<(u32, Ticks)>,
    speeds: Vec<Speed>,
    /// By machine, its place among all of them, fastest first.
    places: Vec<u32>,
}

type Demands<'a> = (&'a [(ResourceId, u64)], &'a [TagId]);

impl ModeTable {
    /// The table, and each job's entry.
    pub(super) fn new(problem: &Problem) -> (Self, Vec<Modes>) {
        let speeds: Vec<Speed> = problem.machines().iter().map(|machine| machine.speed()).collect();
        let mut by_speed: Vec<MachineId> = problem.machine_ids().collect();
        by_speed.sort_by_key(|id| Reverse(speeds[id.index()]));
        let mut entries = Vec::new();
        let mut by_demands: HashMap<Demands, Range<usize>> = HashMap::new();
        let mut by_machines: HashMap<Vec<bool>, Range<usize>> = HashMap::new();
        // Machines with the same tags and resources take the same jobs, so one of each kind is asked.
        let (mut kinds, mut examples) = (HashMap::new(), Vec::new());
        let kind = |(id, machine): (MachineId, &'_ Machine)| {
            *kinds.entry((machine.tags().to_vec(), machine.resources().to_vec())).or_insert_with(
                || {
                    examples.push(id);
                    examples.len() - 1
                },
            )
        };
        let kind_of: Vec<usize> = problem.machine_ids().zip(problem.machines()).map(kind).collect();
        let modes_of = |job: JobId| {
            let first = entries.len();
            let size = problem.work(job).map(Size::Work);
            let Some(size) = size.or(problem.fixed_duration(job).map(Size::Fixed)) else {
                let options =
                    problem.durations(job).filter(|option| problem.meets_needs(job, option.0));
                entries
                    .extend(options.map(|(machine, duration)| (machine.index() as u32, duration)));
                entries[first..].sort_by_key(|entry| entry.1);
                return Modes { list: first..entries.len(), size: Size::Row };
            };
            let list = by_demands
                .entry((problem.needs(job), problem.requires(job)))
                .or_insert_with(|| {
                    let can_run = |&id: &MachineId| {
                        // Jobs that share a list may differ in their modes, so only their least needs count.
                        let has =
                            |&(resource, need): &(_, u64)| need <= problem.capacity(id, resource);
                        problem.needs(job).iter().all(has) && problem.duration(job, id).is_some()
                    };
                    let list = by_machines
                        .entry(examples.iter().map(can_run).collect())
                        .or_insert_with_key(|takes| {
                            let machines =
                                by_speed.iter().filter(|machine| takes[kind_of[machine.index()]]);
                            entries.extend(machines.map(|machine| (machine.index() as u32, 0)));
                            first..entries.len()
                        });
                    list.clone()
                });
            Modes { list: list.clone(), size }
        };
        let modes = problem.job_ids().map(modes_of).collect();
        let mut places = vec![0; by_speed.len()];
        by_speed.iter().zip(0..).for_each(|(machine, place)| places[machine.index()] = place);
        (Self { entries, speeds, places }, modes)
    }

    /// The machine and the duration at this place in the job's list.
    #[inline(always)]
    pub(super) fn get(&self, modes: &Modes, at: usize) -> (usize, Ticks) {
        let (machine, listed) = self.entries[modes.list.start + at];
        let duration = match modes.size {
            Size::Row => listed,
            Size::Fixed(duration) => duration,
            Size::Work(work) => self.speeds[machine as usize].time_for(work),
        };
        (machine as usize, duration)
    }

    #[inline]
    pub(super) fn duration_on(&self, modes: &Modes, machine: usize) -> Option<Ticks> {
        let entries = &self.entries[modes.list.clone()];
        let at = match modes.is_row() || entries.len() <= LONGEST_SCAN {
            true => entries.iter().position(|entry| entry.0 as usize == machine)?,
            false => {
                let place = self.places.get(machine)?;
                entries.binary_search_by_key(place, |entry| self.places[entry.0 as usize]).ok()?
            }
        };
        Some(self.get(modes, at).1)
    }
}
