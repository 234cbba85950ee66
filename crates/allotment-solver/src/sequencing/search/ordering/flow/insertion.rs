//! Local search by insertion: a unit leaves the order, and all the places near it are rated at once.
//!
//! For the makespan a place is rated from the fronts before and after it (Taillard 1990). For a sum,
//! the units after it are placed again, for a whole vector of places.

use allotment_core::Meter;

use super::shop::Shop;
use super::vector::{Number, Vector};
use crate::common::Random;
use crate::common::vectors::{WIDTH, on_best};
use crate::sequencing::tuning::flow::*;

pub(super) struct Sequence<'s> {
    /// Forward and backward.
    shops: &'s [Shop; 2],
    pub(super) order: Vec<usize>,
    /// For each direction, the fronts after no unit, one unit and so on, as far as they are known.
    fronts: [Vec<f32>; 2],
    length: usize,
    /// By unit, and of all units in the order.
    weights: Vec<f32>,
    starts: Vec<f32>,
    /// Room for three fronts and for the starts of a unit.
    vectors: Vec<Vector>,
    /// Units appended to one front, and to a vector of them.
    appended: (u64, u64),
    work_per_unit: u64,
}

impl<'s> Sequence<'s> {
    pub(super) fn new(shops: &'s [Shop; 2], order: Vec<usize>) -> Self {
        let (length, longest) = (shops[0].front_length(), shops[0].longest_unit());
        Self {
            shops,
            order,
            fronts: [vec![0.0; length], vec![0.0; length]],
            length,
            weights: shops[0]
                .units
                .iter()
                .map(|unit| unit.iter().map(|it| it.weight).sum())
                .collect(),
            starts: vec![0.0; longest],
            vectors: vec![Vector::all(0.0); 2 * length + longest],
            appended: (0, 0),
            work_per_unit: shops[0].work_per_unit(),
        }
    }

    /// Makes the front after so many units known.
    fn reach(&mut self, side: usize, count: usize) {
        let (fronts, length) = (&mut self.fronts[side], self.length);
        for done in fronts.len() / length - 1..count {
            fronts.extend_from_within(done * length..);
            let unit = self.order[if side == 0 { done } else { self.order.len() - 1 - done }];
            self.shops[side].append(unit, &mut fronts[(done + 1) * length..], &mut self.starts);
            self.appended.0 += 1;
        }
    }

    /// Forgets the fronts that are past so many units from the start, and from the end.
    fn forget(&mut self, counts: [usize; 2]) {
        (0..2).for_each(|side| self.fronts[side].truncate((counts[side] + 1) * self.length));
    }

    pub(super) fn value(&mut self) -> f32 {
        let count = self.order.len();
        self.reach(0, count);
        let front = &self.fronts[0][count * self.length..];
        front[self.length - 1]
    }

    pub(super) fn remove(&mut self, place: usize) -> usize {
        self.forget([place, self.order.len() - 1 - place]);
        self.order.remove(place)
    }

    /// Inserts the unit within `reach` vectors of places around `near`. Each place's rating is
    /// lowered at random by about `temperature`. Returns the value, or an estimate for a long sum.
    pub(super) fn insert(
        &mut self,
        unit: usize,
        (near, reach): (usize, usize),
        temperature: f32,
        random: &mut Random,
        meter: &mut Meter,
    ) -> f32 {
        let count = self.order.len();
        let first = near
            .saturating_sub(random.below(reach * WIDTH))
            .min((count + 1).saturating_sub(reach * WIDTH));
        let last = (first + reach * WIDTH - 1).min(count);
        self.reach(0, last);
        if !self.shops[0].is_sum {
            self.reach(1, count - first);
        }
        let mut best = (f32::INFINITY, near, 0.0);
        for from in (first..=last).step_by(WIDTH) {
            let values = on_best(
                #[inline(always)]
                || self.rate(unit, from, last),
            );
            for (place, value) in (from..=last).zip(values.0) {
                if value - LUCK * temperature <= best.0 {
                    let rating = value - temperature * random.exponential();
                    best = if rating <= best.0 { (rating, place, value) } else { best };
                }
            }
        }
        self.forget([best.1, count - best.1]);
        self.order.insert(best.1, unit);
        let (single, vectors) = std::mem::take(&mut self.appended);
        meter.spend(
            self.work_per_unit * (single + 3 * vectors) / 2 + WORK_PER_NODE + count as u64 / 16,
        );
        best.2
    }

    /// The values with the unit at a vector of places from `first` on. None is past `last`.
    #[inline(always)]
    fn rate(&mut self, unit: usize, first: usize, last: usize) -> Vector {
        let (shop, length, count) = (&self.shops[0], self.length, self.order.len());
        let (front, rest) = self.vectors.split_at_mut(length);
        let (other, starts) = rest.split_at_mut(length);
        let place = |at: usize| (first + at).min(last);
        Vector::transpose(|at| &self.fronts[0][place(at) * length..], front);
        shop.append(unit, front, starts);
        self.appended.1 += 4;
        if !shop.is_sum {
            Vector::transpose(|at| &self.fronts[1][(count - place(at)) * length..], other);
            return shop.join(front, other);
        }
        other.copy_from_slice(front);
        let end = count.min(last + LOOK_AHEAD);
        for (at, &next) in self.order[first..end].iter().enumerate() {
            shop.append(next, front, starts);
            // The schedules in which the unit comes later have that one already.
            if at + 1 < WIDTH {
                for (own, fresh) in front.iter_mut().zip(&*other) {
                    *own =
                        Vector::from_fn(|lane| if lane > at { fresh.0[lane] } else { own.0[lane] });
                }
            }
        }
        self.appended.1 += (end - first) as u64;
        // The units beyond are delayed by as much as the stages are.
        let beyond = self.order[end..].iter().take(LOOK_AHEAD).map(|&unit| self.weights[unit]);
        let waiting = beyond.sum::<f32>() * ((count - end) as f32 / LOOK_AHEAD as f32).max(1.0);
        let mut value =
            front[length - 1] - Vector::all(if end < count { front[length - 1].0[0] } else { 0.0 });
        for &free in &front[..shop.stages] {
            value =
                value + (free - Vector::all(free.0[0])) * Vector::all(waiting / shop.stages as f32);
        }
        value
    }
}
