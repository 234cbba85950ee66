//! Plans that place whole units, one after another.

use allotment_core::Meter;

use super::{Choice, Serial};
use crate::sequencing::bounds::Energies;
use crate::sequencing::model::{Instance, NEVER, Run, Score, Solution, Tally};
use crate::sequencing::units::Units;

/// How the jobs of a unit get their machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    /// Each where it ends first.
    Apart,
    /// As far as they can, on the machine where all of them would end first. That needs no
    /// transfers, and leaves no gaps.
    Together,
}

/// Books the jobs, unless one that has weight would be left out. Then all are. Returns the work.
pub(crate) fn place_unit(
    serial: &mut Serial,
    jobs: impl ExactSizeIterator<Item = usize> + Clone,
    spread: Spread,
    runs: &mut [Run],
) -> u64 {
    let (instance, mut work) = (serial.instance, 0);
    let mut pass = |books: bool, runs: &mut [Run]| {
        let mut choice = Choice::EARLIEST_END;
        jobs.clone().enumerate().all(|(at, job)| {
            if at == 0 && spread == Spread::Together {
                let whole: f64 = jobs.clone().map(|job| instance.shortest(job) as f64).sum();
                choice = Choice::Least(whole / instance.shortest(job).max(1) as f64);
            }
            let run = if books {
                serial.place(job, choice, 0, runs)
            } else {
                serial.find(job, choice, 0, runs)
            };
            if run.is_placed() && spread == Spread::Together {
                choice = Choice::Keep(run.machine());
            }
            (runs[job], work) = (run, work + serial.take_work());
            books || run.is_placed() || instance.jobs[job].weight == 0
        })
    };
    // The trial books nothing, so it misses only how the unit's own jobs hinder each other.
    let may_fail =
        instance.has_windows || jobs.clone().any(|job| instance.jobs[job].deadline != NEVER);
    if may_fail && jobs.len() > 1 && !pass(false, runs) {
        jobs.clone().for_each(|job| runs[job] = Run::OUT);
    } else {
        pass(true, runs);
    }
    work
}

/// Places the units in this order, and then what fits of those that did not fit whole. It gives up
/// once the score is no better than `to_beat`, or when `goes_on` says so.
pub(crate) fn decode_units(
    serial: &mut Serial,
    (units, order): (&Units, &[usize]),
    spread: Spread,
    to_beat: Score,
    meter: &mut Meter,
    goes_on: impl Fn(&Meter) -> bool,
) -> Option<Solution> {
    let instance = serial.instance;
    let (mut runs, mut tally) = (vec![Run::OUT; instance.jobs.len()], Tally::default());
    serial.reset(false);
    for &unit in order {
        meter.spend(place_unit(serial, units.jobs(unit), spread, &mut runs));
        let placed = units.jobs(unit).filter(|&job| runs[job].is_placed());
        placed.for_each(|job| tally.add(instance, job, runs[job]));
        (goes_on(meter) && tally.score() < to_beat).then_some(())?;
    }
    // A part of a unit is worth most where its first jobs have weight.
    let mut rest = order.to_vec();
    rest.sort_by_key(|&unit| units.jobs(unit).take(1).all(|job| instance.jobs[job].weight == 0));
    for job in rest.into_iter().flat_map(|unit| units.jobs(unit)) {
        if !runs[job].is_placed() {
            runs[job] = serial.place(job, Choice::EARLIEST_END, 0, &runs);
            meter.spend(serial.take_work());
            goes_on(meter).then_some(())?;
        }
    }
    Some(Solution::new(instance, runs))
}

/// The units with the most weight for their energy first.
pub(crate) fn by_density(instance: &Instance, units: &Units, energies: &Energies) -> Vec<usize> {
    units.sorted_by(|unit| {
        let weight: f64 = units.jobs(unit).map(|job| instance.jobs[job].weight as f64).sum();
        -weight / (units.jobs(unit).map(|job| energies.time(job)).sum::<f64>() + f64::MIN_POSITIVE)
    })
}

pub(crate) fn longest_first(instance: &Instance, units: &Units) -> Vec<usize> {
    units.sorted_by(|unit| -units.jobs(unit).map(|job| instance.shortest(job) as f64).sum::<f64>())
}

/// Palmer's rule: first the units whose later jobs are the longer ones.
pub(crate) fn by_slope(instance: &Instance, units: &Units) -> Vec<usize> {
    units.sorted_by(|unit| {
        let middle = (units.jobs(unit).len() as f64 - 1.0) / 2.0;
        let jobs = units.jobs(unit).enumerate();
        jobs.map(|(at, job)| (middle - at as f64) * instance.shortest(job) as f64).sum::<f64>()
    })
}
