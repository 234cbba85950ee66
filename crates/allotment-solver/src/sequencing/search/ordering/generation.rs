//! Decodes an order of units by serial generation, which keeps every rule exactly.

use allotment_core::Meter;

use super::annealing::{Decoder, Rating};
use crate::sequencing::bounds::Energies;
use crate::sequencing::construct::{Serial, Spread, place_unit};
use crate::sequencing::model::{Instance, Run, Timetable};
use crate::sequencing::tuning::ordering::{CHECKPOINTS, LEAST_STRIDE};
use crate::sequencing::units::Units;

/// A schedule of the first units.
#[derive(Clone, Debug)]
struct State<'a> {
    timetable: Timetable<'a>,
    rating: Rating,
}

#[derive(Debug)]
pub(super) struct Generator<'s, 'a> {
    instance: &'a Instance<'a>,
    units: &'s Units,
    energies: &'s Energies,
    spread: Spread,
    /// What it costs to leave out a unit of weight.
    loss_penalty: f64,
    total_time: f64,
    serial: Serial<'a>,
    /// The states before every `stride`th unit, and the runs: of the accepted order, and of the last
    /// one rated.
    states: [Vec<State<'a>>; 2],
    runs: [Vec<Run>; 2],
    stride: usize,
    first_rated: usize,
}

impl<'s, 'a> Generator<'s, 'a> {
    pub(super) fn new(
        instance: &'a Instance<'a>,
        units: &'s Units,
        energies: &'s Energies,
        spread: Spread,
        loss_penalty: f64,
    ) -> Self {
        let serial = Serial::exact(instance);
        // A timetable is slow to copy, so there are few of them.
        let stride = units.count().div_ceil(CHECKPOINTS / 4).max(LEAST_STRIDE);
        let state =
            State { timetable: serial.timetable.clone(), rating: Rating { value: 0.0, cost: 0.0 } };
        Self {
            instance,
            units,
            energies,
            spread,
            loss_penalty,
            total_time: energies.total_time().max(f64::MIN_POSITIVE),
            serial,
            states: [(); 2].map(|()| vec![state.clone(); units.count().div_ceil(stride)]),
            runs: [(); 2].map(|()| vec![Run::OUT; instance.jobs.len()]),
            stride,
            first_rated: 0,
        }
    }
}

impl Decoder for Generator<'_, '_> {
    fn rate(
        &mut self,
        order: &[usize],
        unchanged: usize,
        limit: f64,
        meter: &mut Meter,
    ) -> Option<Rating> {
        let (instance, [accepted, rated], [kept, runs]) =
            (self.instance, &mut self.states, &mut self.runs);
        self.first_rated = unchanged / self.stride;
        self.serial.timetable.copy_from(&accepted[self.first_rated].timetable, 0);
        let mut rating = accepted[self.first_rated].rating;
        runs.copy_from_slice(kept);
        meter.spend(runs.len() as u64);
        for (at, units) in order.chunks(self.stride).enumerate().skip(self.first_rated) {
            rated[at].timetable.copy_from(&self.serial.timetable, 0);
            rated[at].rating = rating;
            meter.spend(
                rated[at].timetable.take_work() + 2 * (at * runs.len() / rated.len()) as u64,
            );
            for &unit in units {
                let work = place_unit(&mut self.serial, self.units.jobs(unit), self.spread, runs);
                for job in self.units.jobs(unit) {
                    let (data, run) = (&instance.jobs[job], runs[job]);
                    let (rise, packing) = if !run.is_placed() {
                        (self.loss_penalty * data.weight as f64, 0.0)
                    } else if instance.objective.is_sum() {
                        (data.weight as f64 * run.end.saturating_sub(data.due) as f64, 0.0)
                    } else {
                        // Work done early leaves room at the end.
                        let packing = run.end as f64 * self.energies.time(job) / self.total_time;
                        ((run.end as f64 - rating.value).max(0.0), packing)
                    };
                    rating =
                        Rating { value: rating.value + rise, cost: rating.cost + rise + packing };
                }
                (meter.spend(work) && rating.cost <= limit).then_some(())?;
            }
        }
        Some(rating)
    }

    fn accept(&mut self) {
        let [accepted, rated] = &mut self.states;
        accepted[self.first_rated..].swap_with_slice(&mut rated[self.first_rated..]);
        self.runs.swap(0, 1);
    }
}
