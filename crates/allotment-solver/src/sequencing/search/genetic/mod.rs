//! For the makespan of a project, whose jobs share resources and have no choice of machine: a
//! genetic algorithm on lists, with forward-backward improvement of every child.

mod breeder;
mod list;
pub(crate) mod modes;
mod ticks;
mod timeline;

use allotment_core::{Feature, Features, Meter};

use self::breeder::Breeder;
use self::list::Lists;
use super::population::Population;
use super::{Context, Phase};
use crate::common::Random;
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, by_priority, float_key};
use crate::sequencing::tuning::genetic::*;
use crate::sequencing::tuning::work;

pub(super) fn suits(instance: &Instance) -> bool {
    use Feature::{Dependencies, Lags, Releases, Resources};
    instance.problem.has_only(Features::BASIC.with(&[Releases, Dependencies, Resources, Lags]))
        && !instance.objective.is_sum()
        && !instance.has_windows
        && !instance.has_deadlines()
        && !instance.charges_moves()
        && instance.live_jobs().all(|job| instance.modes(job).len() == 1)
}

/// One worker's share of the search. The workers exchange their new members after each epoch.
struct Island<'a> {
    breeder: Breeder<'a>,
    population: Population<Lists>,
    incumbent: Incumbent<'a>,
    random: Random,
    /// How far apart random schedules are.
    spread: f64,
    founders_left: usize,
}

pub(super) fn evolve(context: &mut Context, until: f64) {
    let instance = context.incumbent.instance;
    if !context.goes_on(until) {
        return;
    }
    let jobs = instance.order.len() as f64;
    let children =
        context.work_left(until) * context.workers.size() as f64 / (CHILD_WORK_PER_JOB * jobs);
    let size =
        ((POPULATION_FACTOR * children.sqrt() / jobs) as usize).clamp(POPULATION.0, POPULATION.1);
    let island = |_| Island {
        breeder: Breeder::new(instance),
        population: Population::new(size),
        incumbent: context.incumbent.silent_copy(),
        random: Random::new(context.random.bits()),
        spread: 0.0,
        founders_left: size,
    };
    let mut islands: Vec<Island> = (0..context.workers.size()).map(island).collect();
    let whole = Phase::new(context.meter, until, f64::INFINITY);
    while context.goes_on(until) {
        let epoch = Phase::new(
            context.meter,
            until,
            CHILD_WORK_PER_JOB * jobs * GENERATIONS_PER_EPOCH * size as f64,
        );
        let radius = RADIUS * (1.0 - whole.progress(context.meter).unwrap_or(1.0));
        context
            .workers
            .each(&mut islands, context.meter, |island, meter| island.breed(epoch, radius, meter));
        if let [first, others @ ..] = &mut islands[..] {
            for other in others.iter_mut() {
                other
                    .population
                    .members
                    .drain(..)
                    .for_each(|member| first.population.insert(member, radius * first.spread));
            }
            others.iter_mut().for_each(|other| other.population.clone_from(&first.population));
        }
        islands.iter().for_each(|island| _ = context.incumbent.offer(&island.incumbent.best));
    }
}

impl Island<'_> {
    /// `radius` is the share of the first spread that members keep between them.
    fn breed(&mut self, epoch: Phase, radius: f64, meter: &mut Meter) {
        let instance = self.incumbent.instance;
        while epoch.progress(meter).is_some() && !self.incumbent.is_proved() {
            let is_founding = self.founders_left > 0;
            self.founders_left = self.founders_left.saturating_sub(1);
            let mut is_backward = false;
            if self.population.members.is_empty() {
                self.breeder.found(self.incumbent.best.by_start(instance));
            } else if is_founding {
                // Longest tail first, with noise.
                let noise = FOUNDER_NOISE * self.incumbent.best.makespan() as f64;
                let keys: Vec<f64> = instance
                    .jobs
                    .iter()
                    .map(|job| noise * f64::from(self.random.share()) - job.tail as f64)
                    .collect();
                meter.spend(work::SORTED_JOB * keys.len() as u64);
                self.breeder.found(by_priority(instance, |job| float_key(keys[job])));
            } else {
                is_backward = self.breeder.cross(&self.population, &mut self.random);
            }
            if let Some(child) =
                self.breeder.raise(is_backward, &self.population, &mut self.incumbent, meter)
            {
                self.population.insert(child, if is_founding { 0.0 } else { radius * self.spread });
            }
            if is_founding && self.founders_left == 0 {
                self.spread = self.population.spread();
            }
        }
    }
}
