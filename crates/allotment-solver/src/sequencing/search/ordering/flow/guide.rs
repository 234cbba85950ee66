//! How beam search ranks partial orders: by a bound on the makespan, and by the share of each
//! stage's time that is wasted. The bound says little until most units are placed.

use super::shop::Shop;
use crate::sequencing::tuning::flow::*;

#[derive(Debug)]
pub(super) struct Guide {
    /// By stage, the load of all units.
    pub(super) loads: Vec<f32>,
    /// By stage, how far along its way a unit comes there, from 0 to 1.
    depths: Vec<f32>,
    units: f32,
    /// The mean load of a unit at a stage.
    typical: f32,
    thrift: f32,
}

/// The weights for one level of the search.
#[derive(Debug)]
pub(super) struct Weights {
    pub(super) bound: f32,
    /// By stage and direction, for the time wasted over the time taken plus `offset`.
    pub(super) waste: Vec<[f32; 2]>,
    pub(super) offset: f32,
}

impl Guide {
    pub(super) fn new(shop: &Shop, thrift: f32) -> Self {
        let mut loads = vec![0.0; shop.stages];
        shop.operations().for_each(|operation| loads[operation.stage] += operation.load);
        let (units, stages) = (shop.units.len() as f32, shop.stages as f32);
        Self {
            typical: (loads.iter().sum::<f32>() / units / stages).max(1e-3),
            loads,
            depths: shop.depths.clone(),
            units,
            thrift: thrift * THRIFT * libm::cbrtf(units / stages),
        }
    }

    /// For the level that places a unit after so many. `wasted` is by stage, in a good node.
    pub(super) fn weights(&self, placed: usize, wasted: impl Fn(usize) -> f32) -> Weights {
        let bounds: Vec<f32> =
            self.loads.iter().enumerate().map(|(at, load)| load + wasted(at)).collect();
        let highest = bounds.iter().copied().fold(0.0, f32::max);
        // A stage with slack can afford waste. Chance takes up slack with the root of what is left.
        let chance = CHANCE * self.typical * (self.units - placed as f32 + OFFSET).sqrt();
        let urgencies: Vec<f32> =
            bounds.iter().map(|bound| chance / (chance + highest - bound)).collect();
        let progress = (placed + 1) as f32 / self.units;
        let scale = self.thrift * self.typical * self.units / urgencies.iter().sum::<f32>()
            * (1.0 + LAST_THRIFT - progress)
            * (1.0 + THRIFT_GROWTH * progress);
        let waste = urgencies.iter().zip(&self.depths).map(|(urgency, &depth)| {
            [depth, 1.0 - depth].map(|depth| scale * urgency * (1.0 - DOWNSTREAM_DISCOUNT * depth))
        });
        Weights {
            bound: FIRST_BOUND_WEIGHT + progress,
            waste: waste.collect(),
            offset: OFFSET * self.typical,
        }
    }
}
