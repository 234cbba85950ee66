//! With thousands of machines, a job looks at only a few: for each band of speeds, those with the
//! least load and one more in turn. Otherwise a pass would cost jobs times machines.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use allotment_core::{JobId, MachineId, Ticks};

use crate::sequencing::model::{Instance, Run};
use crate::sequencing::tuning::construct::*;

/// Machines of about one speed, by their places in a list of modes.
#[derive(Clone, Debug)]
struct Band {
    places: Range<usize>,
    /// Other lists share the machines, so a load here may be too low.
    by_load: BinaryHeap<Reverse<(Ticks, usize)>>,
}

#[derive(Clone, Debug)]
pub(super) struct Shortlist {
    /// By machine, how long its jobs would take if they were packed without waste.
    loads: Vec<Ticks>,
    /// By list of modes.
    bands: HashMap<usize, Vec<Band>>,
    turn: usize,
}

impl Shortlist {
    /// `None` if every job can afford to look at all its machines.
    pub(super) fn new(instance: &Instance) -> Option<Self> {
        let machines = instance.machine_count();
        (machines > MOST_MACHINES_TRIED && machines * instance.order.len() > MOST_PAIRS_TRIED).then(
            || {
                let first_free =
                    instance.problem.machines().iter().map(|machine| machine.first_free());
                Self { loads: first_free.collect(), bands: HashMap::new(), turn: 0 }
            },
        )
    }

    pub(super) fn book(&mut self, instance: &Instance, job: usize, run: Run) {
        let (problem, machine) = (instance.problem, run.machine());
        let slots =
            problem.machines()[machine].slot_limit().map_or(0.0, |slots| 1.0 / slots as f64);
        let own = problem
            .needs(JobId::new(job))
            .iter()
            .filter(|need| problem.shared_capacity(need.0).is_none());
        let shares = own.map(|&(resource, need)| {
            need as f64 / problem.capacity(MachineId::new(machine), resource) as f64
        });
        self.loads[machine] +=
            (shares.fold(slots, f64::max) * (run.end - run.start) as f64).ceil() as Ticks;
    }

    /// Adds the machines that the job should try, with its durations. Returns false if those are all.
    pub(super) fn fill(
        &mut self,
        instance: &Instance,
        job: usize,
        tried: &mut Vec<(usize, Ticks)>,
    ) -> bool {
        let modes = &instance.jobs[job].modes;
        if modes.count() <= MOST_MACHINES_TRIED || modes.is_row() {
            return false;
        }
        self.turn += 1;
        let load = |place: usize| self.loads[instance.mode(job, place).0];
        for band in self.bands.entry(modes.list_id()).or_insert_with(|| bands(instance, job)) {
            for _ in 0..LOADS_REFRESHED {
                match band.by_load.peek_mut() {
                    Some(mut least) if least.0.0 < load(least.0.1) => least.0.0 = load(least.0.1),
                    _ => break,
                }
            }
            // The first entries of a heap are its least, and two that are little more.
            let least = band.by_load.iter().take(LEAST_LOADED_TRIED).map(|entry| entry.0.1);
            let next = band.places.start + self.turn % band.places.len();
            tried.extend(least.chain([next]).map(|place| instance.mode(job, place)));
        }
        true
    }
}

fn bands(instance: &Instance, job: usize) -> Vec<Band> {
    let slowness = |place: usize| {
        let (work, ticks) =
            instance.problem.machines()[instance.mode(job, place).0].speed().as_ratio();
        libm::log(ticks as f64 / work as f64)
    };
    let count = instance.modes(job).len();
    let width = (slowness(count - 1) - slowness(0)) / SPEED_BANDS as f64;
    let (mut bands, mut first) = (Vec::new(), 0);
    while first < count {
        let end = (first..count)
            .find(|&place| slowness(place) > slowness(first) + width)
            .unwrap_or(count);
        bands.push(Band {
            places: first..end,
            by_load: (first..end).map(|place| Reverse((0, place))).collect(),
        });
        first = end;
    }
    bands
}
