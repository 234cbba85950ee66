//! Beam search for the makespan, from both ends of the schedule in turn (Libralesso, Focke, Secardin
//! and Jost 2022). It keeps the partial orders that waste the least time.

use std::array::from_fn;

use allotment_core::Meter;

use super::guide::{Guide, Weights};
use super::shop::Shop;
use super::vector::{Number, Vector};
use crate::common::vectors::{WIDTH, on_best};
use crate::sequencing::tuning::flow::*;

/// How much is searched.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    /// The partial orders that are kept.
    pub(super) width: usize,
    /// The units that are tried as the next one.
    pub(super) choices: usize,
}

impl Size {
    /// The largest search that takes about this much work.
    pub(super) fn for_work(shop: &Shop, work: f64) -> Self {
        let units = shop.units.len() as f64;
        let (per_choice, per_node) = work_per_step(shop);
        let (per_choice, per_block) = (per_choice as f64, (per_node * WIDTH as u64) as f64);
        let blocks = work / units / (per_block + per_choice * CHOICES_LEFT * units);
        let choices = if blocks < 1.0 { (work / units - per_block) / per_choice } else { units };
        let most = (MOST_NODES / shop.units.len().max(shop.stages)).max(WIDTH);
        Self {
            width: (WIDTH * (blocks as usize).max(1)).min(most),
            choices: (choices as usize).max(1),
        }
    }
}

/// The work of trying a unit on a vector of nodes, and that of making a node.
fn work_per_step(shop: &Shop) -> (u64, u64) {
    let (unit, stages) = (shop.work_per_unit(), shop.stages as u64);
    let bits = shop.units.len() as u64 / 128;
    (WORK_PER_CHOICE + unit, WORK_PER_NODE + unit + 10 * stages + bits)
}

#[derive(Clone, Copy, Debug)]
struct Child {
    guide: f32,
    parent: u32,
    unit: u32,
}

/// The nodes of one level.
#[derive(Clone, Debug, Default)]
struct Level {
    count: usize,
    /// For each direction and node, a row: the front, and each stage's load so far.
    sides: [Vec<f32>; 2],
    /// For each node, a bit for each unit that it holds.
    held: Vec<u32>,
}

/// One stage in a vector of nodes.
struct Stage {
    free: Vector,
    /// The least time from then to the end.
    rest: Vector,
    /// What a tick of waste adds to the guide, and what a tick of load takes from it.
    price: Vector,
    refund: Vector,
}

pub(super) struct Beam<'s> {
    /// Forward and backward.
    shops: &'s [Shop; 2],
    /// The lengths of a front, of a row, and of a node's bits.
    front: usize,
    row: usize,
    words: usize,
    longest_unit: usize,
    guide: Guide,
}

impl<'s> Beam<'s> {
    /// `thrift` scales how much waste counts beside the bound.
    pub(super) fn new(shops: &'s [Shop; 2], thrift: f32) -> Self {
        let shop = &shops[0];
        let (front, words) = (shop.front_length(), shop.units.len().div_ceil(32));
        let (row, longest_unit) = (front + shop.stages, shop.longest_unit());
        Self { shops, front, row, words, longest_unit, guide: Guide::new(shop, thrift) }
    }

    /// An order and its makespan. `None` if it finds none below `to_beat`, or the budget ends.
    pub(super) fn search(
        &self,
        size: Size,
        to_beat: f32,
        meter: &mut Meter,
    ) -> Option<(Vec<usize>, f32)> {
        let (count, (per_choice, per_node)) =
            (self.shops[0].units.len(), work_per_step(&self.shops[0]));
        let sides = from_fn(|_| vec![0.0; self.row]);
        let mut level = Level { count: 1, sides, held: vec![0; self.words] };
        let (mut next, mut history) = (Level::default(), Vec::with_capacity(count));
        // The units that some node lacks. The last ones are tried.
        let mut open: Vec<usize> = (0..count).collect();
        for depth in 0..count {
            // The ends of a schedule matter most, and get more choice.
            let tried = open.len().saturating_sub(size.choices.max(count / (1 + depth / 2)));
            let wasted = |stage: usize| {
                level.sides.iter().map(|rows| rows[stage] - rows[self.front + stage]).sum()
            };
            let weights = self.guide.weights(depth, wasted);
            let (mut children, mut limit) = (Vec::new(), f32::INFINITY);
            for first in (0..level.count).step_by(WIDTH) {
                let rated = on_best(
                    #[inline(always)]
                    || {
                        self.rate(
                            (&level, first),
                            depth % 2,
                            &weights,
                            &open[tried..],
                            (to_beat, limit),
                            &mut children,
                        )
                    },
                );
                meter.spend(per_choice * rated + per_node * WIDTH as u64).then_some(())?;
                if children.len() >= 2 * size.width {
                    limit = keep_best(&mut children, size.width);
                }
            }
            if children.is_empty() {
                return None;
            }
            keep_best(&mut children, size.width);
            // Nodes of one parent hold the same units, so their vector tries fewer.
            children.sort_unstable_by_key(|child| (child.parent, child.unit));
            self.grow(&level, &children, depth % 2, &mut next);
            std::mem::swap(&mut level, &mut next);
            history.push(children.iter().map(|it| (it.parent, it.unit)).collect::<Vec<_>>());
            let mut common = vec![u32::MAX; self.words];
            for held in level.held.chunks(self.words) {
                common.iter_mut().zip(held).for_each(|(common, held)| *common &= held);
            }
            let left = open.split_off(tried).into_iter();
            open.extend(left.filter(|unit| common[unit / 32] >> (unit % 32) & 1 == 0));
        }
        let front = |side: usize, node: usize| &level.sides[side][node * self.row..][..self.front];
        let joined =
            (0..level.count).map(|node| (self.shops[0].join(front(0, node), front(1, node)), node));
        let (makespan, mut node) = joined.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut order = vec![0; count];
        for (depth, children) in history.iter().enumerate().rev() {
            order[[depth / 2, count - 1 - depth / 2][depth % 2]] = children[node].1 as usize;
            node = children[node].0 as usize;
        }
        (makespan < to_beat).then_some((order, makespan))
    }

    /// Adds the children of a vector of nodes whose bound and guide are below the limits. Returns
    /// how many units it tried.
    #[inline(always)]
    fn rate(
        &self,
        (level, first): (&Level, usize),
        side: usize,
        weights: &Weights,
        units: &[usize],
        (to_beat, limit): (f32, f32),
        children: &mut Vec<Child>,
    ) -> u64 {
        let nodes: [usize; WIDTH] = from_fn(|at| (first + at).min(level.count - 1));
        let mut rows = vec![Vector::all(0.0); 2 * self.row];
        for (columns, side) in rows.chunks_mut(self.row).zip([side, 1 - side]) {
            Vector::transpose(|at| &level.sides[side][nodes[at] * self.row..], columns);
        }
        let (own, other) = rows.split_at(self.row);
        let mut least_bound = own[self.front - 1].larger(other[self.front - 1]);
        let (mut least_waste, mut stages) = (Vector::all(0.0), Vec::with_capacity(self.row));
        for (stage, &load) in self.guide.loads.iter().enumerate() {
            let (done, other_done) = (own[self.front + stage], other[self.front + stage]);
            let (wasted, other_wasted) = (own[stage] - done, other[stage] - other_done);
            let [price, other_price] =
                [side, 1 - side].map(|side| Vector::all(weights.waste[stage][side]));
            let offset = Vector::all(weights.offset);
            let (share, other_share) =
                (wasted / (own[stage] + offset), other_wasted / (other[stage] + offset));
            let (price_of_tick, rest) =
                (price / (own[stage] + offset), Vector::all(load) - done + other_wasted);
            least_bound = least_bound.larger(own[stage] + rest);
            least_waste = least_waste + price * share + other_price * other_share;
            stages.push(Stage {
                free: own[stage],
                rest,
                price: price_of_tick,
                refund: price_of_tick * share,
            });
        }
        let mut starts = vec![Vector::all(0.0); self.longest_unit];
        let held = |word: usize| {
            from_fn(|at| {
                if first + at < level.count {
                    level.held[nodes[at] * self.words + word]
                } else {
                    u32::MAX
                }
            })
        };
        let (mut word, mut bits, mut rated): (_, [u32; WIDTH], _) = (0, held(0), 0);
        for &unit in units {
            if unit / 32 != word {
                (word, bits) = (unit / 32, held(unit / 32));
            }
            let bit = 1 << (unit % 32);
            if bits.iter().fold(bit, |all, bits| all & bits) != 0 {
                continue;
            }
            rated += 1;
            let (mut bound, mut waste) = (least_bound, least_waste);
            self.shops[side].start_unit(
                unit,
                &own[..self.front],
                &mut starts,
                #[inline(always)]
                |operation, start| {
                    let stage = &stages[operation.stage];
                    let mut after = Vector::all(operation.duration + operation.tail);
                    if operation.is_first_visit {
                        after = after.larger(stage.rest);
                        waste = waste + stage.price * (start - stage.free)
                            - stage.refund * Vector::all(operation.load);
                    }
                    bound = bound.larger(start + after);
                },
            );
            let guide = bound * Vector::all(weights.bound) + waste;
            let guide = Vector::from_fn(|at| {
                if (bits[at] & bit == 0) & (bound.0[at] < to_beat) {
                    guide.0[at]
                } else {
                    f32::INFINITY
                }
            })
            .0;
            if guide.iter().fold(false, |any, &guide| any | (guide < limit)) {
                let good = (0..WIDTH).filter(|&at| guide[at] < limit);
                children.extend(good.map(|at| Child {
                    guide: guide[at],
                    parent: (first + at) as u32,
                    unit: unit as u32,
                }));
            }
        }
        rated
    }

    fn grow(&self, level: &Level, children: &[Child], side: usize, next: &mut Level) {
        next.count = children.len();
        next.sides.iter_mut().for_each(Vec::clear);
        next.held.clear();
        let (shop, mut starts) = (&self.shops[side], vec![0.0; self.longest_unit]);
        for (node, child) in children.iter().enumerate() {
            let (parent, unit) = (child.parent as usize, child.unit as usize);
            for (rows, old) in next.sides.iter_mut().zip(&level.sides) {
                rows.extend_from_slice(&old[parent * self.row..][..self.row]);
            }
            next.held.extend_from_slice(&level.held[parent * self.words..][..self.words]);
            next.held[node * self.words + unit / 32] |= 1 << (unit % 32);
            let (front, loads) = next.sides[side][node * self.row..].split_at_mut(self.front);
            shop.append(unit, front, &mut starts);
            shop.units[unit].iter().for_each(|operation| loads[operation.stage] += operation.load);
        }
    }
}

/// Returns the guide that a further child must beat.
fn keep_best(children: &mut Vec<Child>, width: usize) -> f32 {
    if children.len() <= width {
        return f32::INFINITY;
    }
    let key = |a: &Child, b: &Child| {
        a.guide.total_cmp(&b.guide).then((a.parent, a.unit).cmp(&(b.parent, b.unit)))
    };
    let limit = children.select_nth_unstable_by(width, key).1.guide;
    children.truncate(width);
    limit
}
