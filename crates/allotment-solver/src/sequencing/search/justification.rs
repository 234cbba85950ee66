//! Forward-backward improvement (Valls, Ballestín and Quintanilla 2005): push every job as late as
//! it can go, then as early, each time in the order of the schedule before.

use allotment_core::{Feature, Features, Meter};

use super::Context;
use crate::sequencing::construct::{Choice, Serial};
use crate::sequencing::model::{Instance, NEVER, Run, Solution, by_priority};
use crate::sequencing::tuning::construct::JUSTIFICATION_PATIENCE;
use crate::sequencing::tuning::work;

const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Lags,
]);

pub(super) fn justify(context: &mut Context, until: f64) {
    let instance = context.incumbent.instance;
    let suits =
        instance.problem.has_only(TAKES) && !instance.objective.is_sum() && !instance.has_windows;
    if !suits
        || instance.charges_moves()
        || !context.incumbent.places_all()
        || !context.goes_on(until)
    {
        return;
    }
    let (mut serial, mut current) = (Serial::new(instance), context.incumbent.best.clone());
    let mut failures = 0;
    while failures < JUSTIFICATION_PATIENCE && context.goes_on(until) {
        // Keeping the machines never does harm. Choosing afresh often gains more.
        let keeps_machines = failures % 2 == 1;
        let Some(next) = justified(instance, &mut serial, &current, keeps_machines, context.meter)
        else {
            return;
        };
        if next.score.loss() != (0, 0) {
            return;
        }
        failures = if context.incumbent.offer(&next) { 0 } else { failures + 1 };
        current = next;
    }
}

fn justified(
    instance: &Instance,
    serial: &mut Serial,
    solution: &Solution,
    keeps_machines: bool,
    meter: &mut Meter,
) -> Option<Solution> {
    let choice =
        |run: Run| if keeps_machines { Choice::Keep(run.machine()) } else { Choice::EARLIEST_END };
    meter.spend(2 * work::SORTED_JOB * instance.order.len() as u64);
    let mut by_end = by_priority(instance, |job| solution.runs[job].end);
    by_end.reverse();
    let backward = serial.decode_backward(&by_end, |job| choice(solution.runs[job]), meter)?;
    let by_start = by_priority(instance, |job| NEVER - backward[job].end);
    serial.try_decode(&by_start, |job| choice(backward[job]), meter)
}
