//! Search for one order of the units that every stage keeps, as in a permutation flow shop.

mod beam;
mod build;
mod guide;
mod insertion;
mod shop;
mod vector;

use allotment_core::Meter;

use self::beam::{Beam, Size};
use self::insertion::Sequence;
use self::shop::Shop;
use super::Plan;
use super::pipeline::Pipeline;
use crate::common::Random;
use crate::sequencing::search::{Cooling, Phase};
use crate::sequencing::tuning::flow::*;

/// Improves on the best of these orders until the phase ends.
pub(super) fn search(
    pipeline: &Pipeline,
    orders: Vec<Vec<usize>>,
    phase: Phase,
    random: &mut Random,
    meter: &mut Meter,
) -> Option<Plan> {
    let shops = [0, 1].map(|side| Shop::new(pipeline, side));
    meter.spend(2 * shops[0].work_to_build());
    let rated =
        orders.into_iter().map(|order| (Sequence::new(&shops, order.clone()).value(), order));
    let mut best = rated.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let typical = pipeline.typical_change();
    if shops[0].is_sum {
        anneal(&shops, &mut best, typical, phase, random, meter);
    } else {
        for (part, thrift) in BEAMS {
            let size = Size::for_work(&shops[0], phase.work_left(meter) * part);
            // Each run, and each worker, searches a little differently.
            let beam = Beam::new(&shops, thrift * (0.75 + 0.5 * random.share()));
            if let Some((order, makespan)) = beam.search(size, best.0, meter) {
                best = (makespan, order);
            }
        }
        iterate_greedily(&shops, &mut best, typical, phase, random, meter);
    }
    let (shop, mut plan) = (&shops[0], vec![(0.0, None); pipeline.tasks.len()]);
    let (mut front, mut starts) = (vec![0.0; shop.front_length()], vec![0.0; shop.longest_unit()]);
    for unit in best.1 {
        shop.append(unit, &mut front, &mut starts);
        plan[pipeline.units[unit].clone()]
            .iter_mut()
            .zip(&starts)
            .for_each(|(task, &start)| task.0 = start);
    }
    Some(plan)
}

/// Each unit in turn moves to a place near it, and the likelier to a good one the colder it is.
fn anneal(
    shops: &[Shop; 2],
    best: &mut (f32, Vec<usize>),
    typical: f32,
    phase: Phase,
    random: &mut Random,
    meter: &mut Meter,
) {
    let (count, mut sequence) = (best.1.len(), Sequence::new(shops, best.1.clone()));
    // A run of few sweeps has no time to cool down again.
    let sweep = (count * count.min(LOOK_AHEAD)) as f64 * shops[0].work_per_unit() as f64;
    let heat = typical * (phase.work_left(meter) / sweep / SWEEPS_FOR_FULL_HEAT).min(1.0) as f32;
    let (mut cooling, mut is_over) = (Cooling::during(phase, SUM_TEMPERATURES), false);
    while !is_over {
        is_over = (0..count).any(|place| {
            let Some(temperature) = cooling.temperature(meter) else { return true };
            let unit = sequence.remove(place);
            sequence.insert(unit, (place, 1), heat * temperature as f32, random, meter);
            false
        });
        if sequence.value() < best.0 {
            *best = (sequence.value(), sequence.order.clone());
        }
    }
}

/// Iterated greedy (Ruiz and Stützle 2007): take out a few units, put each back at its best place,
/// and then move single units for as long as that gains.
fn iterate_greedily(
    shops: &[Shop; 2],
    best: &mut (f32, Vec<usize>),
    typical: f32,
    phase: Phase,
    random: &mut Random,
    meter: &mut Meter,
) {
    let (count, mut current, ties) = (best.1.len(), best.clone(), TIE_TEMPERATURE * typical);
    // The first round only moves single units.
    let mut removed = 0;
    while phase.progress(meter).is_some() {
        let mut sequence = Sequence::new(shops, current.1.clone());
        let take = |gone: usize| {
            let place = random.below(count - gone);
            (sequence.remove(place), place)
        };
        for (unit, place) in (0..removed).map(take).collect::<Vec<_>>().into_iter().rev() {
            sequence.insert(unit, (place, REACH), ties, random, meter);
        }
        let (mut value, mut failures) = (sequence.value(), 0);
        while failures < count && phase.progress(meter).is_some() {
            let place = random.below(count);
            let unit = sequence.remove(place);
            let found = sequence.insert(unit, (place, REACH), ties, random, meter);
            (value, failures) = (found, if found < value { 0 } else { failures + 1 });
        }
        if value <= current.0 + GREEDY_TEMPERATURE * typical * random.exponential() {
            current = (value, sequence.order);
        }
        if current.0 < best.0 {
            best.clone_from(&current);
        }
        removed = REMOVED_UNITS.min(count - 1);
    }
}
