//! Simulated annealing on an order of units, with any decoder.

use std::ops::Range;

use allotment_core::Meter;

use super::super::Cooling;
use crate::common::Random;
use crate::sequencing::tuning::ordering::*;
use crate::sequencing::tuning::work;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rating {
    /// The objective's value, with a penalty for what is late or left out.
    pub(super) value: f64,
    /// What the search minimises. For the makespan it also shows progress that the value does not.
    pub(super) cost: f64,
}

pub(super) trait Decoder {
    /// Rates an order whose first `unchanged` units are those of the last one that was accepted.
    /// `None` if its cost is above `limit`, or the budget ends.
    fn rate(
        &mut self,
        order: &[usize],
        unchanged: usize,
        limit: f64,
        meter: &mut Meter,
    ) -> Option<Rating>;

    /// Goes on from the order that was rated last.
    fn accept(&mut self);

    /// The order with the least value.
    fn best_of(&mut self, orders: Vec<Vec<usize>>, meter: &mut Meter) -> Option<Vec<usize>> {
        let rated = orders
            .into_iter()
            .filter_map(|it| Some((self.rate(&it, 0, f64::INFINITY, meter)?.value, it)));
        rated.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}

/// Where the units may move, and what temperatures are parts of.
#[derive(Clone, Debug)]
pub(super) struct Moves {
    pub(super) places: Range<usize>,
    pub(super) typical_change: f64,
    /// For the makespan, the first and the last units matter most.
    pub(super) favours_ends: bool,
}

impl Moves {
    /// Swaps two units, or moves one. Returns the places that changed.
    fn make(&self, order: &mut [usize], random: &mut Random) -> Range<usize> {
        let count = self.places.len();
        let mut from = random.below(count);
        if self.favours_ends && random.share() < END_CHANCE {
            from = (random.share() * random.share() * count.min(END_UNITS) as f32) as usize;
            from = [from, count - 1 - from][random.below(2)];
        }
        let reach = if random.share() < NEAR_CHANCE { NEAR_UNITS } else { count };
        let others = from.saturating_sub(reach)..(from + reach).min(count - 1);
        let to = others.start + random.below(others.len());
        let (first, last) = if to < from { (to, from) } else { (from, to + 1) };
        let changed = self.places.start + first..self.places.start + last + 1;
        let part = &mut order[changed.clone()];
        match random.below(4) {
            0 => part.rotate_left(1),
            1 => part.rotate_right(1),
            _ => part.swap(0, last - first),
        }
        changed
    }

    /// Leaves the last order in `order`. Returns the best one, with its value.
    pub(super) fn anneal(
        &self,
        decoder: &mut impl Decoder,
        order: &mut [usize],
        mut cooling: Cooling,
        random: &mut Random,
        meter: &mut Meter,
    ) -> Option<(f64, Vec<usize>)> {
        let mut current = decoder.rate(order, 0, f64::INFINITY, meter)?;
        decoder.accept();
        let (mut best, mut trial) = ((current.value, order.to_vec()), order.to_vec());
        while let Some(temperature) = cooling.temperature(meter) {
            let changed = self.make(&mut trial, random);
            meter.spend(work::MOVE + changed.len() as u64);
            let limit =
                current.cost + self.typical_change * temperature * f64::from(random.exponential());
            let Some(rating) = decoder.rate(&trial, changed.start, limit, meter) else {
                trial[changed.clone()].copy_from_slice(&order[changed]);
                continue;
            };
            decoder.accept();
            order[changed.clone()].copy_from_slice(&trial[changed]);
            current = rating;
            if rating.value < best.0 {
                best = (rating.value, order.to_vec());
            }
        }
        Some(best)
    }
}
