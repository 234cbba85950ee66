//! Jobs that differ only in their amounts, their times and their ranks.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use super::{Band, DIMENSIONS, Holes, Size, Tree};
use crate::cluster::{Cluster, Machine};
use crate::jobs::JobEntry;
use crate::spec::{Mode, Need, WHOLE_DEVICE};
use crate::time::from_seconds;

/// What decides on which machines a job has room, apart from its size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Constraints<M> {
    pub(crate) requires: BTreeSet<String>,
    pub(crate) pin: Option<M>,
    /// The machines for which it has no run time, by id, if its run times are given by machine.
    pub(crate) barred: Option<Vec<M>>,
    /// Each with an amount of 1.
    pub(crate) needs: Vec<Need>,
    pub(crate) nodes: usize,
}

impl<M: Clone + Ord> Constraints<M> {
    pub(crate) fn of<J>(entry: &JobEntry<J, M>, mode: &Mode<M>, cluster: &Cluster<J, M>) -> Self {
        let barred = cluster.ids().filter(|id| mode.run_time.on(id).is_none()).cloned();
        Self {
            requires: mode.requires.clone(),
            pin: entry.pin.clone(),
            barred: mode.run_time.is_by_machine().then(|| barred.collect()),
            needs: mode.needs.iter().map(|need| Need { amount: 1, ..need.clone() }).collect(),
            nodes: entry.request.nodes,
        }
    }

    pub(crate) fn allow<J>(&self, machine: &Machine<J, M>) -> bool {
        self.requires.is_subset(&machine.spec.tags)
            && self.pin.as_ref().is_none_or(|pin| *pin == machine.id)
            && self.barred.as_ref().is_none_or(|ids| ids.binary_search(&machine.id).is_err())
    }

    /// The speed at which the time in a job's size passes on this machine.
    pub(crate) fn speed_on<J>(&self, machine: &Machine<J, M>) -> f64 {
        if self.barred.is_some() { 1.0 } else { machine.spec.speed_factor() }
    }

    /// The machines that it allows and that have a window, each with all that it has.
    fn idle_room<'a, J>(
        &'a self,
        cluster: &'a Cluster<J, M>,
    ) -> impl Iterator<Item = (&'a Machine<J, M>, [u64; DIMENSIONS])> {
        let machines = cluster.machines[cluster.allowed_by(self.pin.as_ref())].iter();
        machines.filter(|it| self.allow(it) && !it.windows().is_empty()).filter_map(|machine| {
            let mut room = [0; DIMENSIONS];
            for (room, need) in room.iter_mut().zip(&self.needs) {
                let capacity =
                    cluster.usage_for(need, machine).map(|it| it.capacity).filter(|&it| it > 0)?;
                *room = capacity.saturating_mul(if need.is_fraction { WHOLE_DEVICE } else { 1 });
            }
            Some((machine, room))
        })
    }

    /// The room that idle machines have for good.
    pub(super) fn lasting_holes<J>(&self, cluster: &Cluster<J, M>) -> Holes {
        let mut holes = Holes::new(self.nodes);
        let is_lasting =
            |machine: &Machine<J, M>| machine.last_in_window(Duration::ZERO) == Some(Duration::MAX);
        if self.needs.len() <= DIMENSIONS {
            let lasting = self.idle_room(cluster).filter(|(machine, _)| is_lasting(machine));
            lasting.for_each(|(_, needs)| holes.add(Size { needs, ..Size::ANY }));
        }
        holes
    }

    pub(super) fn capacity<J>(&self, cluster: &Cluster<J, M>) -> Capacity {
        let (mut sums, mut count, mut speeds) = ([0.0; DIMENSIONS + 1], 0.0, 0.0);
        for (machine, room) in self.idle_room(cluster) {
            let speed = self.speed_on(machine);
            let amounts = room.into_iter().chain([machine.slots.capacity]);
            sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount as f64 * speed);
            (count, speeds) = (count + 1.0, speeds + speed);
        }
        let is_shared = |at: usize| {
            at < DIMENSIONS && self.needs.get(at).is_some_and(|it| cluster.is_shared(it))
        };
        let mean_speed = if count > 0.0 { speeds / count } else { 1.0 };
        let each = |at: usize| if is_shared(at) { count } else { self.nodes as f64 };
        Capacity { rates: from_fn(|at| sums[at] / each(at)), mean_speed }
    }
}

/// How fast the machines that may run some jobs get through their area.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capacity {
    rates: [f64; DIMENSIONS + 1],
    pub(crate) mean_speed: f64,
}

impl Capacity {
    /// How long those machines together need for it.
    pub(crate) fn load(&self, area: &Area) -> Duration {
        let nanos = area
            .0
            .iter()
            .zip(self.rates)
            .filter(|it| it.1 > 0.0)
            .map(|(&area, rate)| area as f64 / rate);
        from_seconds(nanos.fold(0.0, f64::max) / 1e9)
    }
}

/// Nanoseconds times each need, and lastly times one slot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Area([u128; DIMENSIONS + 1]);

impl Area {
    pub(crate) fn of(needs: &[u64; DIMENSIONS], time: u64) -> Self {
        Self(from_fn(|at| u128::from(needs.get(at).copied().unwrap_or(1)) * u128::from(time)))
    }

    pub(super) fn count(&mut self, other: Self, enters: bool) {
        for (sum, part) in self.0.iter_mut().zip(other.0) {
            *sum = if enters { sum.wrapping_add(part) } else { sum.wrapping_sub(part) };
        }
    }
}

/// What the jobs of a class have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClassKey<M> {
    pub(crate) priority: Reverse<i32>,
    pub(crate) tenant: String,
    pub(crate) band: Band,
    pub(crate) family: Option<String>,
    pub(crate) failed_on: Vec<M>,
    pub(crate) constraints: Constraints<M>,
}

/// Sums over a class. A job with modes counts in the class of one of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub(crate) jobs: usize,
    /// Of each need, on one node.
    pub(crate) amounts: Vec<u128>,
    pub(crate) area: Area,
    /// The part of that area which counts towards the patience, and that of jobs with deadlines.
    pub(super) counted: Area,
    pub(super) due: Area,
}

#[derive(Clone, Debug)]
pub(crate) struct Class<J> {
    pub(crate) tree: Tree<J>,
    pub(crate) sums: Sums,
    pub(crate) capacity: Capacity,
}
