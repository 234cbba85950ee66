//! The first plan: the best of a few passes, each of which is right for some kind of problem.

use allotment_core::{Meter, StopReason};

use super::rules::{heft, scarce_first};
use super::whole_units::{Spread, by_density, by_slope, decode_units, longest_first};
use super::{Choice, Rules, Serial};
use crate::sequencing::bounds::{Loads, rough_energies};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, Run, Score, Solution};
use crate::sequencing::tuning::{construct::JOBS_FOR_SLOPE, work};
use crate::sequencing::units::Units;

/// `None` if it is no better than `to_beat`.
pub(crate) fn heft_solution(
    serial: &mut Serial,
    to_beat: Score,
    meter: &mut Meter,
) -> Option<Solution> {
    meter.spend(work::SORTED_JOB * 4 * serial.instance.jobs.len() as u64);
    serial.decode(&heft(serial.instance), |_| Choice::EARLIEST_END, to_beat, meter, false)
}

/// Whatever the work limit, these passes are made. Only the clock and cancelling cut them short.
fn has_time(meter: &Meter) -> bool {
    matches!(meter.stop_reason(), None | Some(StopReason::WorkLimit))
}

/// On a tie the jobs stay where they were in the hints.
pub(crate) fn first_plan<'a>(
    instance: &'a Instance<'a>,
    hints: Option<&[Option<Run>]>,
    meter: &mut Meter,
) -> Incumbent<'a> {
    let (mut serial, is_sum) = (Serial::new(instance), instance.objective.is_sum());
    let start = hints.map_or_else(|| Solution::none(instance), |hints| serial.follow(hints, meter));
    let (mut incumbent, mut energies) = (Incumbent::new(instance, start), None);
    let mut offer = |pass: &mut dyn FnMut(Score) -> Option<Solution>| {
        pass(incumbent.best.score).inspect(|found| _ = incumbent.offer(found));
        incumbent.places_all()
    };
    if is_sum {
        let rules = Rules::new(instance, energies.insert(rough_energies(instance, meter)));
        offer(&mut |to_beat| rules.decode(rules.classic()[0], &mut serial, to_beat, meter, false));
    }
    let places_all = offer(&mut |to_beat| heft_solution(&mut serial, to_beat, meter));
    if !is_sum
        && has_time(meter)
        && let Some(list) = scarce_first(instance, &Loads::new(instance, meter))
    {
        offer(&mut |to_beat| serial.decode(&list, |_| Choice::EARLIEST_END, to_beat, meter, false));
    }
    if !places_all && instance.has_deadlines() && has_time(meter) {
        let rules =
            Rules::new(instance, energies.get_or_insert_with(|| rough_energies(instance, meter)));
        offer(&mut |to_beat| {
            rules.decode(rules.earliest_deadline(), &mut serial, to_beat, meter, false)
        });
    }
    let is_overloaded = !offer(&mut |_| None);
    let has_chains = instance.live_jobs().any(|job| !instance.jobs[job].predecessors.is_empty());
    let spreads = [
        (Spread::Together, has_chains && (is_overloaded || instance.has_heavy_transfers())),
        (Spread::Apart, is_overloaded || (is_sum && has_chains)),
    ];
    let tries_slope =
        has_chains && !is_sum && !is_overloaded && instance.order.len() >= JOBS_FOR_SLOPE;
    if (tries_slope || spreads.iter().any(|spread| spread.1)) && has_time(meter) {
        let units = Units::find(instance, meter);
        let order = match is_sum || is_overloaded {
            true => by_density(
                instance,
                &units,
                energies.get_or_insert_with(|| rough_energies(instance, meter)),
            ),
            false => longest_first(instance, &units),
        };
        let sloped =
            (tries_slope && units.orderable().next().is_some()).then(|| by_slope(instance, &units));
        let passes = spreads.into_iter().filter(|spread| spread.1).map(|it| (it.0, &order));
        for (spread, order) in passes.chain(sloped.iter().map(|order| (Spread::Apart, order))) {
            offer(&mut |to_beat| {
                decode_units(&mut serial, (&units, order), spread, to_beat, meter, has_time)
            });
        }
    }
    incumbent
}
