//! Search over the order of whole units. Moving one job at a time cannot move a whole chain.

mod annealing;
mod dispatch;
mod flow;
mod generation;
mod pipeline;

use std::ops::Range;

use allotment_core::{Feature, Features, Meter};

use self::annealing::{Decoder, Moves};
use self::dispatch::Dispatcher;
use self::generation::Generator;
use self::pipeline::Pipeline;
use super::{Context, Cooling, Phase};
use crate::common::Random;
use crate::sequencing::construct::{Choice, Serial, Spread, by_density, decode_units};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, NEVER, Run, by_priority, float_key};
use crate::sequencing::pools::{Pools, runs_alone};
use crate::sequencing::tuning::ordering::*;
use crate::sequencing::tuning::work;
use crate::sequencing::units::Units;

/// Each order is decoded under these rules, though the fast decoders only estimate some of them.
const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
]);

/// Whether the order of units decides enough of the schedule.
pub(super) fn suits(instance: &Instance, units: &Units) -> bool {
    let jobs: usize = units.orderable().map(|layer| units.jobs_in(layer)).sum();
    instance.problem.has_only(TAKES)
        && jobs as f64 > LEAST_SHARE_OF_JOBS * instance.order.len() as f64
}

/// Whether many jobs have their stage to themselves, so that units can seldom overtake.
pub(super) fn has_narrow_stages(instance: &Instance) -> bool {
    let narrow = instance.live_jobs().filter(|&job| runs_alone(instance, job)).count();
    narrow as f64 > LEAST_SHARE_OF_JOBS * instance.order.len() as f64
}

/// By task of a pipeline: its start, and its lane if the decoder chose one.
type Plan = Vec<(f32, Option<u32>)>;

/// Every stage serves the units in one order.
pub(super) fn permute(context: &mut Context, units: &Units, until: f64) {
    on_each_layer(context, units, until, flow::search);
}

/// Stages serve whoever comes first.
pub(super) fn dispatch(context: &mut Context, units: &Units, until: f64) {
    on_each_layer(context, units, until, anneal_dispatching);
}

/// Lets `search` plan each layer from some orders, and decodes its plans.
fn on_each_layer(
    context: &mut Context,
    units: &Units,
    until: f64,
    search: impl Fn(&Pipeline, Vec<Vec<usize>>, Phase, &mut Random, &mut Meter) -> Option<Plan> + Sync,
) {
    let instance = context.incumbent.instance;
    let decoding = (WORK_TO_DECODE * instance.order.len() as u64) as f64;
    if 3.0 * Pools::work(instance) as f64 + decoding > context.work_left(until) {
        return;
    }
    let pools = Pools::new(instance, context.meter);
    let mut jobs_left: usize = units.orderable().map(|layer| units.jobs_in(layer)).sum();
    for layer in units.orderable() {
        let until = context.share_of(units.jobs_in(layer) as f64 / jobs_left as f64, until);
        jobs_left -= units.jobs_in(layer);
        if context.work_left(until) < decoding || !context.goes_on(until) {
            continue;
        }
        let best = &context.incumbent.best;
        let pipeline = Pipeline::new(&pools, units, layer.clone(), best.makespan(), context.meter);
        let mut orders = pipeline.rules();
        orders.push(
            units.by_start(&best.runs)[layer.clone()]
                .iter()
                .map(|unit| unit - layer.start)
                .collect(),
        );
        let phase = Phase::new(context.meter, context.reserve(decoding, until), f64::INFINITY);
        context.on_each_worker(|incumbent, random, meter| {
            if let Some(plan) = search(&pipeline, orders.clone(), phase, random, meter) {
                decode(incumbent, (units, layer), (&pools, &pipeline), &plan, meter);
            }
        });
    }
}

/// Offers the schedule that follows the plan in one layer, and the incumbent in the others.
fn decode(
    incumbent: &mut Incumbent,
    (units, layer): (&Units, &Range<usize>),
    (pools, pipeline): (&Pools, &Pipeline),
    plan: &Plan,
    meter: &mut Meter,
) {
    let (instance, runs) = (incumbent.instance, &incumbent.best.runs);
    let kept = |run: &Run| {
        if run.is_placed() {
            Choice::KeepSlot(run.machine(), run.slot)
        } else {
            Choice::EARLIEST_END
        }
    };
    let mut choices: Vec<Choice> = runs.iter().map(kept).collect();
    let mut keys: Vec<f64> = runs.iter().map(|run| run.start as f64).collect();
    // Earlier layers come first and later ones last, each in its old order.
    let far = 4.0 * (incumbent.best.makespan() + 1) as f64;
    (0..layer.start).flat_map(|unit| units.jobs(unit)).for_each(|job| keys[job] -= far);
    (layer.end..units.count()).flat_map(|unit| units.jobs(unit)).for_each(|job| keys[job] += far);
    for (task, &(start, lane)) in pipeline.tasks.iter().zip(plan) {
        let lane = lane.map(|lane| pipeline.lanes[lane as usize]);
        let place = lane.and_then(|lane| Some((pools.machine(lane.pool)?, lane.slot as u32)));
        choices[task.job] =
            place.map_or(Choice::EARLIEST_END, |(machine, slot)| Choice::KeepSlot(machine, slot));
        keys[task.job] = start.into();
    }
    // The decoders keep no room for a job with a fixed start, so it takes that first.
    let fixed = instance.live_jobs().filter(|&job| instance.jobs[job].fixed_start != NEVER);
    fixed.for_each(|job| keys[job] = f64::NEG_INFINITY);
    meter.spend(2 * work::SORTED_JOB * keys.len() as u64);
    let list = by_priority(instance, |job| float_key(keys[job]));
    let to_beat = incumbent.best.score;
    if let Some(found) =
        Serial::new(instance).decode(&list, |job| choices[job], to_beat, meter, true)
    {
        incumbent.offer(&found);
    }
}

/// A change near the start of an order upsets all that follows, and one near its end does not. So
/// for the makespan, the search turns the direction of time now and then.
fn anneal_dispatching(
    pipeline: &Pipeline,
    orders: Vec<Vec<usize>>,
    phase: Phase,
    random: &mut Random,
    meter: &mut Meter,
) -> Option<Plan> {
    let (instance, count) = (pipeline.instance, pipeline.units.len());
    let is_sum = instance.objective.is_sum();
    let moves = Moves {
        places: 0..count,
        typical_change: pipeline.typical_change().into(),
        favours_ends: !is_sum,
    };
    let has_first_setups =
        instance.problem.machines().iter().any(|machine| machine.family().is_some());
    let turns = if is_sum || !instance.starts_empty() || has_first_setups { 1 } else { TURNS };
    let mut decoders = [0, 1].map(|side| Dispatcher::new(pipeline, side));
    let mut order = decoders[0].best_of(orders, meter)?;
    let (first, last) = if is_sum { SUM_TEMPERATURES } else { MAKESPAN_TEMPERATURES };
    let temperature = |turn: usize| first * libm::pow(last / first, turn as f64 / turns as f64);
    let mut best = (f64::INFINITY, order.clone(), 0);
    for turn in 0..turns {
        let (side, part) = (turn % 2, phase.part_of_rest(1.0 / (turns - turn) as f64, meter));
        let cooling = Cooling::during(part, (temperature(turn), temperature(turn + 1)));
        let (value, found) =
            moves.anneal(&mut decoders[side], &mut order, cooling, random, meter)?;
        best = if value < best.0 { (value, found, side) } else { best };
        if phase.progress(meter).is_none() {
            break;
        }
        decoders[side].rate(&order, 0, f64::INFINITY, meter)?;
        let ends =
            |unit: usize| decoders[side].places[pipeline.units[unit].clone()].iter().map(|it| it.1);
        order.sort_by_cached_key(|&unit| float_key((-ends(unit).fold(0.0, f32::max)).into()));
    }
    let (_, order, side) = best;
    let makespan = decoders[side].rate(&order, 0, f64::INFINITY, meter)?.value as f32;
    let start = |(task, &(lane, end)): (&pipeline::Task, &(u32, f32))| {
        let mut options = pipeline.options[task.options.clone()].iter();
        let duration =
            options.find(|option| option.0.contains(&lane)).map_or(0.0, |option| option.1);
        ([end - duration, makespan - end][side], Some(lane))
    };
    Some(pipeline.tasks.iter().zip(&decoders[side].places).map(start).collect())
}

/// Each unit in turn takes the earliest room. This is the slowest decoder, but it is exact where
/// jobs compete for resources, and it leaves out whole units in overload.
pub(super) fn generate(context: &mut Context, units: &Units, until: f64) {
    let (instance, energies) = (context.incumbent.instance, context.energies);
    let Some(places) = units.orderable().max_by_key(|layer| units.jobs_in(layer)).cloned() else {
        return;
    };
    let total = |of: &dyn Fn(usize) -> f64| instance.live_jobs().map(of).sum::<f64>();
    let (jobs, weight) =
        (instance.order.len() as f64, total(&|job| instance.jobs[job].weight as f64));
    let is_sum = instance.objective.is_sum();
    let (typical_change, temperatures) = match is_sum {
        true => (
            energies.total_time() / jobs * weight / (units.count() as f64).sqrt(),
            SUM_TEMPERATURES,
        ),
        false => (total(&|job| instance.shortest(job) as f64) / jobs, MAKESPAN_TEMPERATURES),
    };
    let moves = Moves { places, typical_change, favours_ends: false };
    let loss_penalty = (context.incumbent.best.score.cost as f64 + 1.0) * 2.0;
    let orders =
        vec![by_density(instance, units, energies), units.by_start(&context.incumbent.best.runs)];
    let decoding = 2.0 * WORK_TO_DECODE as f64 * jobs;
    let phase = Phase::new(context.meter, context.reserve(decoding, until), f64::INFINITY);
    if context.work_left(until) < 4.0 * decoding {
        return;
    }
    context.on_each_worker(|incumbent, random, meter| {
        let start = |spread| {
            let mut decoder = Generator::new(instance, units, energies, spread, loss_penalty);
            let order = decoder.best_of(orders.clone(), meter)?;
            Some((decoder.rate(&order, 0, f64::INFINITY, meter)?.value, spread, decoder, order))
        };
        let goes_on = |meter: &Meter| meter.stop_reason().is_none();
        let starts = [Spread::Apart, Spread::Together].into_iter().filter_map(start);
        if let Some((_, spread, mut decoder, mut order)) = starts.min_by(|a, b| a.0.total_cmp(&b.0))
            && let cooling = Cooling::during(phase, temperatures)
            && let Some((_, best)) = moves.anneal(&mut decoder, &mut order, cooling, random, meter)
            && let Some(found) = decode_units(
                &mut Serial::new(instance),
                (units, &best),
                spread,
                incumbent.best.score,
                meter,
                goes_on,
            )
        {
            incumbent.offer(&found);
        }
    });
}
