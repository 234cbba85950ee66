//! A genetic algorithm on a list of jobs and a mode for each, for the whole model.
//!
//! A job inherits its mode with its place. In a second pass over each child, the other way in time
//! where that is possible, some jobs choose again: one with slack takes a mode that is cheaper in
//! load and money, and one without takes a faster mode.

mod pass;
mod tasks;

use allotment_core::{JobId, MachineId, Meter, Placement, Ticks};

use self::pass::{Decoder, Pass, Rates};
use self::tasks::Choice;
pub(crate) use self::tasks::{Task, Tasks};
use super::super::Phase;
use super::super::population::{Member, Population, scaled};
use super::list::{List, Lists};
use crate::common::Random;
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, Run, Score, by_priority, float_key};
use crate::sequencing::tuning::genetic::modes::*;
use crate::sequencing::tuning::genetic::{CHILD_WORK_PER_JOB, FOUNDER_NOISE, POPULATION};
use crate::sequencing::tuning::work;

type Genes = (Lists, Choice);

/// Searches up to the share `until`, which is about this much work. Returns a schedule if it finds
/// one that beats the incumbent.
pub(crate) fn evolve_modes(
    incumbent: &Incumbent,
    tasks: &Tasks,
    (until, work): (f64, f64),
    random: &mut Random,
    meter: &mut Meter,
) -> Option<Vec<Placement>> {
    let (instance, problem) = (incumbent.instance, tasks.problem(incumbent.instance.problem));
    let expanded = Instance::new(&problem, true);
    let mut breeder = Breeder::new(incumbent, &expanded, tasks);
    let jobs = instance.order.len() as f64;
    let size = POPULATION_FACTOR * (work / (CHILD_WORK_PER_JOB * jobs)).sqrt() / jobs;
    let size = (size as usize).clamp(POPULATION.0, POPULATION.1);
    let (mut population, mut spread, mut born) = (Population::<Genes>::new(size), 0.0, 0);
    let phase = Phase::new(meter, until, f64::INFINITY);
    while let Some(progress) = phase.progress(meter).filter(|_| breeder.best.0 > incumbent.bound) {
        born += 1;
        let is_founding = born <= size || population.members.is_empty();
        let is_backward = match is_founding {
            true => {
                breeder.found(born == 1, random, meter);
                Some(false)
            }
            false => breeder.cross(&population, random, meter),
        };
        let child =
            is_backward.and_then(|it| breeder.raise(it, is_founding, &population, random, meter));
        if let Some(child) = child {
            population
                .insert(child, if is_founding { 0.0 } else { RADIUS * (1.0 - progress) * spread });
        }
        if born == size {
            spread = population.spread();
        }
    }
    breeder.best.1
}

struct Breeder<'s, 'a> {
    incumbent: &'s Incumbent<'a>,
    tasks: &'s Tasks,
    decoder: Decoder<'a>,
    /// Whether a schedule that is built backward in time is valid, and as good, when it is mirrored.
    is_reversible: bool,
    list: List,
    choice: Choice,
    runs: Vec<Run>,
    rates: Rates,
    mean_duration: f32,
    best: (Score, Option<Vec<Placement>>),
}

impl<'s, 'a> Breeder<'s, 'a> {
    fn new(incumbent: &'s Incumbent<'a>, expanded: &'a Instance<'a>, tasks: &'s Tasks) -> Self {
        let (instance, count) = (incumbent.instance, incumbent.instance.jobs.len());
        let is_free = !instance.has_releases() && !instance.has_deadlines() && !instance.has_setups;
        let total: f32 = instance.live_jobs().map(|job| instance.shortest(job) as f32).sum();
        let mut runs = vec![Run::OUT; count];
        runs.push(Run::new(0, 0, 0));
        Self {
            incumbent,
            tasks,
            decoder: Decoder::new(instance, expanded, tasks),
            is_reversible: !instance.objective.is_sum()
                && instance.starts_empty()
                && is_free
                && instance.order.len() == count,
            list: List::default(),
            choice: Choice::first(tasks),
            runs,
            rates: Rates {
                money: tasks.money.clone(),
                targets: vec![0; count],
                ..Rates::default()
            },
            mean_duration: total / instance.order.len() as f32,
            best: (incumbent.best.score, None),
        }
    }

    /// Starts a child from the incumbent's order, or from that with noise.
    fn found(&mut self, is_exact: bool, random: &mut Random, meter: &mut Meter) {
        let (instance, best) = (self.incumbent.instance, &self.incumbent.best);
        let noise = if is_exact { 0.0 } else { 2.0 * FOUNDER_NOISE * best.makespan() as f64 };
        let start = |run: &Run| run.start.min(best.makespan()) as f64;
        let keys = Vec::from_iter(
            best.runs.iter().map(|run| start(run) + noise * f64::from(random.share())),
        );
        self.list.jobs = by_priority(instance, |job| float_key(keys[job]));
        self.choice = Choice::first(self.tasks);
        for _ in 0..if is_exact { 0 } else { keys.len().div_ceil(3) } {
            self.mutate(true, random);
        }
        meter.spend(2 * work::SORTED_JOB * keys.len() as u64);
    }

    fn mutate(&mut self, keeps_budgets: bool, random: &mut Random) {
        let job = self.list.jobs[random.below(self.list.jobs.len())] as usize;
        let task = self.tasks.of_job[job].start + random.below(self.tasks.of_job[job].len());
        if !keeps_budgets || self.choice.affords(self.tasks, job, task) {
            self.choice.set(self.tasks, job, task);
        }
    }

    /// Starts a child from two parents. Returns whether its list runs backward in time; `None` if
    /// the budgets cannot pay for it.
    fn cross(
        &mut self,
        population: &Population<Genes>,
        random: &mut Random,
        meter: &mut Meter,
    ) -> Option<bool> {
        let is_backward = self.is_reversible && random.below(2) == 0;
        let [outer, inner] = population.parents(random).map(|parent| &parent.genes);
        let (tasks, choice) = (self.tasks, &mut self.choice);
        choice.clone_from(&outer.1);
        self.list.cross(
            self.incumbent.instance,
            [&outer.0, &inner.0],
            is_backward,
            random,
            |jobs| {
                for job in jobs.iter().map(|&job| job as usize) {
                    if choice.task_of[job] != inner.1.task_of[job] {
                        choice.set(tasks, job, inner.1.task_of[job] as usize);
                    }
                }
            },
        );
        for _ in 0..random.below(MOST_MUTATIONS + 1) {
            self.mutate(false, random);
        }
        let parents = [&outer.1.task_of[..], &inner.1.task_of[..]];
        let tried = self.choice.repair(tasks, &self.list.jobs, parents, random);
        meter.spend(
            work::MODE
                * (self.list.jobs.len() as u64 + tried.unwrap_or(3 * self.list.jobs.len() as u64)),
        );
        tried.map(|_| is_backward)
    }

    /// Decodes the child twice. Returns it if the population may take it.
    fn raise(
        &mut self,
        mut is_backward: bool,
        is_founding: bool,
        population: &Population<Genes>,
        random: &mut Random,
        meter: &mut Meter,
    ) -> Option<Member<Genes>> {
        self.rates.chance = 0.0;
        let mut makespan = self.decode(is_backward, random, meter);
        for _ in 0..if is_founding { FOUNDER_PASSES } else { 1 } {
            self.aim(makespan, is_founding, random);
            is_backward ^= self.is_reversible;
            makespan = self.decode(is_backward, random, meter);
        }
        let instance = self.incumbent.instance;
        let score = instance.score(&self.runs);
        // A job that is lost outweighs any cost that a member could have.
        let loss = (2 * score.lost_weight).saturating_add(score.lost_weightless as u64);
        let penalty = u128::from(loss).saturating_mul(4 * (self.incumbent.best.score.cost + 1));
        let value = Ticks::try_from(score.cost.saturating_add(penalty)).unwrap_or(Ticks::MAX);
        meter.spend(work::PASSED_JOB * self.runs.len() as u64);
        (population.admits(value) || score < self.best.0).then_some(())?;
        let mut own = self.list.jobs.clone();
        own.sort_by_key(|&job| self.runs[job as usize].start);
        let mut lists = [own, Vec::new()];
        if self.is_reversible {
            self.list.turn(|job| self.runs[job].end, makespan);
            lists[1].clone_from(&self.list.jobs);
        }
        if is_backward {
            lists.swap(0, 1);
            for run in &mut self.runs[..instance.jobs.len()] {
                (run.start, run.end) = (makespan - run.end, makespan - run.start);
            }
        }
        if score < self.best.0 {
            self.best = (score, Some(self.placements()));
        }
        let runs = instance.live_jobs().map(|job| self.runs[job]);
        let times =
            runs.flat_map(|run| [run.start, run.end].map(|it| scaled(it.min(makespan), makespan)));
        meter.spend(
            2 * work::JOB * self.runs.len() as u64 + work::MODE * population.members.len() as u64,
        );
        Some(Member {
            makespan: value,
            times: times.collect(),
            genes: (lists, self.choice.clone()),
        })
    }

    /// Prepares the next pass, in which each job aims to end a little before where it is now.
    fn aim(&mut self, makespan: Ticks, is_founding: bool, random: &mut Random) {
        let mut factor = || libm::expf(2.0 * random.share() - 1.0);
        (self.rates.time, self.rates.overrun) = (TIME_FACTOR * factor(), OVERRUN_PRICE * factor());
        self.rates
            .money
            .iter_mut()
            .zip(&self.tasks.money)
            .for_each(|(rate, price)| *rate = price * MONEY_FACTOR * factor());
        self.rates.chance = if is_founding { FOUNDER_CHANCE } else { MOST_CHANCE * random.share() };
        let gain = (MOST_GAIN * self.mean_duration * random.share()) as Ticks;
        for (target, run) in self.rates.targets.iter_mut().zip(&self.runs) {
            let end = if self.is_reversible { makespan.saturating_sub(run.start) } else { run.end };
            *target = end.saturating_sub(gain);
        }
        match self.is_reversible {
            true => self.list.turn(|job| self.runs[job].end, makespan),
            false => self.list.jobs.sort_by_key(|&job| self.runs[job as usize].start),
        }
    }

    fn decode(&mut self, is_backward: bool, random: &mut Random, meter: &mut Meter) -> Ticks {
        let Self { tasks, list, rates, choice, runs, .. } = self;
        let pass = Pass { tasks, list: &list.jobs, is_backward, rates, choice, runs, random };
        let (makespan, work) = self.decoder.decode(pass);
        meter.spend(work + work::MODE * list.jobs.len() as u64);
        makespan
    }

    fn placements(&self) -> Vec<Placement> {
        let placed = self.incumbent.instance.live_jobs().filter(|&job| self.runs[job].is_placed());
        let entry = |job: usize| {
            let Run { machine, slot, start, end } = self.runs[job];
            let entry = Placement::new(
                JobId::new(job),
                MachineId::new(machine as usize),
                slot as usize,
                start,
                end,
            );
            entry.in_mode(self.tasks.all[self.choice.task_of[job] as usize].mode)
        };
        placed.map(entry).collect()
    }
}
