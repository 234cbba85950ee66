//! A rolling horizon: anneal the next jobs, fix the first of them, and take in more.
//!
//! In a long list nearly every move delays some later job, and so is refused. Here the later jobs
//! are placed afresh afterwards, and meanwhile a price on the capacity used stands in for them.

use allotment_core::{Meter, Ticks};

use super::super::{Cooling, Phase};
use super::annealer::Annealer;
use super::costs::{JobCost, job_costs};
use crate::common::Random;
use crate::sequencing::bounds::Energies;
use crate::sequencing::construct::{Choice, Serial};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, Run, Timetable};
use crate::sequencing::tuning::rolling::*;
use crate::sequencing::tuning::work;

/// A few times the jobs that run at once.
pub(super) fn window_length(incumbent: &Incumbent) -> usize {
    let placed = incumbent.best.runs.iter().filter(|run| run.is_placed());
    let busy: f64 = placed.map(|run| (run.end - run.start) as f64).sum();
    let at_once = busy / incumbent.best.makespan().max(1) as f64;
    (WINDOW_PER_RUNNING_JOB * at_once + LEAST_WINDOW) as usize
}

/// One pass over the incumbent.
#[derive(Debug)]
pub(super) struct Sweep<'s> {
    pub(super) energies: &'s Energies,
    pub(super) window: usize,
    pub(super) phase: Phase,
    /// About what the phase allows.
    pub(super) work_per_job: f64,
}

impl Sweep<'_> {
    pub(super) fn run(&self, incumbent: &mut Incumbent, random: &mut Random, meter: &mut Meter) {
        let (instance, old) = (incumbent.instance, incumbent.best.clone());
        let (list, costs) = (
            old.by_start(instance),
            job_costs(instance, self.energies, incumbent.makespan_bound.saturating_sub(1)),
        );
        let later = Later::new(instance, &list, &old.runs, &costs);
        let mut annealer = Annealer::new(instance, old.runs.clone(), costs.clone());
        let (mut fixed, mut serial) = (Timetable::new(instance), Serial::exact(instance));
        let (stride, mut entered, mut floor) = (self.window / OVERLAP, 0, 0);
        let choice = |run: Run| match run.is_placed() && self.work_per_job < LEAST_WORK_TO_REASSIGN
        {
            true => Choice::Keep(run.machine()),
            false => Choice::EARLIEST_END,
        };
        loop {
            let Annealer { list: inside, runs, .. } = &mut annealer;
            serial.timetable.copy_from(&fixed, floor);
            book(&mut serial.timetable, inside, runs);
            for &job in list[entered..].iter().take(self.window - inside.len()) {
                runs[job as usize] =
                    serial.place(job as usize, choice(old.runs[job as usize]), floor, runs);
                inside.push(job);
                entered += 1;
            }
            if !meter.spend(serial.take_work() + 2 * work::SORTED_JOB * self.window as u64) {
                return;
            }
            later.price(&mut annealer, &costs, self.energies, entered);
            // The last window settles all its jobs, and gets the time for that.
            let is_last = entered == list.len();
            let part = if is_last {
                1.0
            } else {
                stride as f64 / (list.len() - entered + self.window) as f64
            };
            let cooling = Cooling::during(self.phase.part_of_rest(part, meter), TEMPERATURES);
            // The costs only stand in for the makespan, so any move may have shortened it.
            let is_judged =
                is_last && !instance.objective.is_sum() && list.len() < JUDGED_LIST * self.window;
            annealer.cool((&fixed, floor), cooling, random, meter, |runs, _, _| {
                !(is_judged && incumbent.offer_runs(runs) && incumbent.is_proved())
            });
            let Annealer { list: inside, runs, .. } = &mut annealer;
            if is_last {
                incumbent.offer_runs(runs);
                return;
            }
            inside.sort_by_key(|&job| (runs[job as usize].start, instance.jobs[job as usize].rank));
            let first = inside.iter().map(|&job| runs[job as usize]).find(|run| run.is_placed());
            floor = first.map_or(floor, |run| run.start);
            book(&mut fixed, inside.drain(..stride).as_slice(), runs);
        }
    }
}

fn book(timetable: &mut Timetable, jobs: &[u32], runs: &[Run]) {
    for job in jobs.iter().map(|&job| job as usize).filter(|&job| runs[job].is_placed()) {
        timetable.book(job, runs[job]);
    }
}

/// What the jobs after a window stand to lose, judged by the old schedule.
struct Later<'s> {
    instance: &'s Instance<'s>,
    old: &'s [Run],
    /// By job, its place in the old list.
    places: Vec<usize>,
    /// By place, the weight from there on that waits for capacity, up to the end of the busy period.
    queued: Vec<f64>,
    /// By job, the weight that is delayed with it: its own, and that of successors close behind.
    pressing: Vec<f64>,
    typical_duration: f64,
}

impl<'s> Later<'s> {
    fn new(instance: &'s Instance<'s>, list: &[u32], old: &'s [Run], costs: &[JobCost]) -> Self {
        let placed = || old.iter().filter(|run| run.is_placed());
        let typical_duration = placed().map(|run| (run.end - run.start) as f64).sum::<f64>()
            / placed().count().max(1) as f64
            + 1.0;
        let (count, mut first_head) = (instance.jobs.len(), Ticks::MAX);
        let mut later = Self {
            instance,
            old,
            places: vec![usize::MAX; count],
            queued: vec![0.0; list.len() + 1],
            pressing: vec![0.0; count],
            typical_duration,
        };
        for (place, job) in list.iter().map(|&job| job as usize).enumerate().rev() {
            let (data, run) = (&instance.jobs[job], old[job]);
            later.places[job] = place;
            let weight =
                if run.is_placed() && run.end > costs[job].due { costs[job].weight } else { 0.0 };
            later.pressing[job] = weight + later.waiting_for(job, 0);
            let wait = run.start.saturating_sub(data.head) as f64;
            let carried = if first_head <= run.end { later.queued[place + 1] } else { 0.0 };
            later.queued[place] =
                carried + weight * (wait / (FULL_WAIT * typical_duration)).min(1.0);
            first_head = first_head.min(data.head);
        }
        later
    }

    /// The weight that presses on the job's end, from successors at or after this place.
    fn waiting_for(&self, job: usize, first_place: usize) -> f64 {
        let successors = self.instance.jobs[job].successors.iter().map(|link| link.job.index());
        let pressure = successors.filter(|&next| self.places[next] >= first_place).map(|next| {
            let slack = self.old[next].start.saturating_sub(self.old[job].end) as f64;
            self.pressing[next] / (1.0 + slack / (HALVING_SLACK * self.typical_duration))
        });
        pressure.sum::<f64>().min(f64::from(f32::MAX))
    }

    /// Sets the costs of the annealer's jobs, given that so many of the old list have entered.
    fn price(
        &self,
        annealer: &mut Annealer,
        costs: &[JobCost],
        energies: &Energies,
        entered: usize,
    ) {
        let jobs = || annealer.list.iter().map(|&job| job as usize);
        let span = jobs().map(|job| energies.time(job)).sum::<f64>().max(f64::MIN_POSITIVE);
        let is_makespan = !self.instance.objective.is_sum();
        let queued = match is_makespan {
            true => {
                if entered + 1 < self.queued.len() {
                    1.0
                } else {
                    LAST_PACKING_WEIGHT
                }
            }
            false => QUEUE_WEIGHT * self.queued[entered],
        };
        for job in jobs() {
            let packing = queued * energies.time(job) / span / 2.0;
            let successors =
                if is_makespan { 0.0 } else { SUCCESSOR_WEIGHT * self.waiting_for(job, entered) };
            annealer.costs[job] =
                JobCost { per_start: packing, per_end: packing + successors, ..costs[job] };
        }
    }
}
