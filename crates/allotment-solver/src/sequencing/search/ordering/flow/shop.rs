//! A flow shop in the widest sense: each stage serves the units in one order.
//!
//! All that matters of a partial schedule is then its front, the time at which each stage is free,
//! and many fronts advance side by side in vector registers. Times are floats, since every order is
//! decoded again in whole ticks.

use std::ops::Range;

use super::vector::Number;
use crate::sequencing::tuning::flow::{WORK_PER_OPERATION, WORK_PER_SETUP};
use crate::sequencing::tuning::work;

/// One job of a unit.
#[derive(Clone, Debug)]
pub(super) struct Operation {
    pub(super) stage: usize,
    pub(super) duration: f32,
    /// For how long it blocks its stage: less than its duration if that runs several jobs at once.
    pub(super) load: f32,
    /// The least time since the start of the operation before it; minus infinity if there is none.
    pub(super) delay: f32,
    /// The other operations that it follows, in [`Shop::links`].
    pub(super) links: Range<usize>,
    /// Whether its unit has not been at its stage before.
    pub(super) is_first_visit: bool,
    /// The time that must pass before it, and after it.
    pub(super) head: f32,
    pub(super) tail: f32,
    pub(super) family: usize,
    /// As in the pipeline.
    pub(super) due: f32,
    pub(super) weight: f32,
    pub(super) deadline: f32,
}

/// The shop in one direction of time.
#[derive(Clone, Debug, Default)]
pub(super) struct Shop {
    /// Each unit's operations, each after its predecessors.
    pub(super) units: Vec<Vec<Operation>>,
    /// An operation's place in its unit, and the least time since its start.
    pub(super) links: Vec<(usize, f32)>,
    pub(super) stages: usize,
    /// As in the pipeline.
    pub(super) depths: Vec<f32>,
    pub(super) penalty: f32,
    /// Whether the operations' costs are added up. Otherwise the makespan counts.
    pub(super) is_sum: bool,
    /// By stage, family and the family before. Family 0 is the stage's start. Empty without set-ups.
    pub(super) setups: Vec<f32>,
    pub(super) families: usize,
}

impl Shop {
    pub(super) fn work_to_build(&self) -> u64 {
        4 * work::JOB * self.operations().count() as u64 + work::MODE * self.setups.len() as u64
    }

    /// A front holds each stage's time; with set-ups, each stage's family; and last the cost so far,
    /// or the longest path through an operation.
    pub(super) fn front_length(&self) -> usize {
        1 + if self.setups.is_empty() { self.stages } else { 2 * self.stages }
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.units.iter().flatten()
    }

    pub(super) fn longest_unit(&self) -> usize {
        self.units.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// About what it costs to append a unit to a vector of fronts.
    pub(super) fn work_per_unit(&self) -> u64 {
        let each = WORK_PER_OPERATION + if self.setups.is_empty() { 0 } else { WORK_PER_SETUP };
        let operations: usize = self.units.iter().map(Vec::len).sum();
        (each * operations as u64 + self.links.len() as u64).div_ceil(self.units.len() as u64)
    }

    /// The set-ups for a family at a stage, by the family before.
    #[inline(always)]
    pub(super) fn setups_for(&self, stage: usize, family: usize) -> &[f32] {
        &self.setups[(stage * self.families + family) * self.families..][..self.families]
    }

    /// Finds the starts of a unit that follows this front. `visit` sees each operation with its start.
    #[inline(always)]
    pub(super) fn start_unit<T: Number>(
        &self,
        unit: usize,
        front: &[T],
        starts: &mut [T],
        mut visit: impl FnMut(&Operation, T),
    ) {
        let (free, families) = front[..front.len() - 1].split_at(self.stages);
        let mut last = T::all(0.0);
        for (at, operation) in self.units[unit].iter().enumerate() {
            let mut start = free[operation.stage];
            if let Some(family) = families.get(operation.stage) {
                start = start + family.look_up(self.setups_for(operation.stage, operation.family));
            }
            start = start.larger(T::all(operation.head)).larger(last + T::all(operation.delay));
            if !operation.links.is_empty() {
                for &(before, delay) in &self.links[operation.links.clone()] {
                    start = start.larger(starts[before] + T::all(delay));
                }
            }
            (starts[at], last) = (start, start);
            visit(operation, start);
        }
    }

    /// Moves the front past a unit. `starts` is room for the unit's starts.
    #[inline(always)]
    pub(super) fn append<T: Number>(&self, unit: usize, front: &mut [T], starts: &mut [T]) {
        self.start_unit(unit, front, starts, |_, _| ());
        let last = front.len() - 1;
        let mut value = front[last];
        let (free, families) = front[..last].split_at_mut(self.stages);
        for (operation, &start) in self.units[unit].iter().zip(&*starts) {
            free[operation.stage] = start + T::all(operation.load);
            if let Some(family) = families.get_mut(operation.stage) {
                *family = T::all(operation.family as u32 as f32);
            }
            if !self.is_sum {
                value = value.larger(start + T::all(operation.duration + operation.tail));
                continue;
            }
            let after = |time: f32| (start + T::all(operation.duration - time)).larger(T::all(0.0));
            if operation.weight > 0.0 {
                value = value + T::all(operation.weight) * after(operation.due);
            }
            if operation.deadline < f32::INFINITY {
                value = value + T::all(self.penalty) * after(operation.deadline);
            }
        }
        front[last] = value;
    }

    /// The makespan when a front of this shop meets one of the shop that runs backward.
    #[inline(always)]
    pub(super) fn join<T: Number>(&self, forward: &[T], backward: &[T]) -> T {
        let (last, pairs) = (forward.len() - 1, self.families * self.families);
        let mut makespan = forward[last].larger(backward[last]);
        for stage in 0..self.stages {
            let mut through = forward[stage] + backward[stage];
            if !self.setups.is_empty() {
                let family = self.stages + stage;
                let pair = backward[family] * T::all(self.families as f32) + forward[family];
                through = through + pair.look_up(&self.setups[stage * pairs..][..pairs]);
            }
            makespan = makespan.larger(through);
        }
        makespan
    }
}
