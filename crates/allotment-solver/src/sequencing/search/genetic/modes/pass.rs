//! Serial schedule generation in which some jobs choose their mode anew.

use allotment_core::Ticks;

use super::super::ticks::Neighbours;
use super::super::timeline::{Shape, Timeline};
use super::tasks::{Choice, Tasks};
use crate::common::Random;
use crate::common::vectors::{Loop, Vectors, run_on_best};
use crate::sequencing::model::{Arrival, Instance, NEVER, Run, Timetable};
use crate::sequencing::tuning::work;

/// How the jobs of a pass choose: by the least sum of these prices.
#[derive(Clone, Debug, Default)]
pub(super) struct Rates {
    /// The share of the jobs that choose.
    pub(super) chance: f32,
    /// Factors on the prices of each job's time, and on those of the budgets.
    pub(super) time: f32,
    pub(super) money: Vec<f32>,
    /// For each tick that a job ends after its target.
    pub(super) overrun: f32,
    /// By job.
    pub(super) targets: Vec<Ticks>,
}

/// Where tasks find room.
trait Room {
    /// The task's run that ends first, after the jobs in `runs`.
    fn earliest(&mut self, job: usize, task: usize, runs: &[Run]) -> Run;
    fn book(&mut self, task: usize, run: Run);
}

#[derive(Debug)]
pub(super) struct Decoder<'a> {
    instance: &'a Instance<'a>,
    /// It has a job for each task, at the place that `place_of` gives.
    expanded: &'a Instance<'a>,
    place_of: Vec<usize>,
    timetables: [Timetable<'a>; 2],
    ticks: Option<(Timeline, Vec<Shape>, Vec<Neighbours>)>,
    last_end: Ticks,
}

/// One pass. `runs` has an entry for each job, and a last one that ends at 0.
pub(super) struct Pass<'s> {
    pub(super) tasks: &'s Tasks,
    pub(super) list: &'s [u32],
    pub(super) is_backward: bool,
    pub(super) rates: &'s Rates,
    pub(super) choice: &'s mut Choice,
    pub(super) runs: &'s mut [Run],
    pub(super) random: &'s mut Random,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        instance: &'a Instance<'a>,
        expanded: &'a Instance<'a>,
        tasks: &Tasks,
    ) -> Self {
        let mut place_of = vec![0; tasks.all.len()];
        tasks.in_problem_order().enumerate().for_each(|(place, task)| place_of[task] = place);
        let has_lags = instance.problem.has(allotment_core::Feature::Lags);
        let ticks = Timeline::new(expanded).filter(|_| !has_lags).map(|(timeline, shapes)| {
            (
                timeline,
                place_of.iter().map(|&place| shapes[place]).collect(),
                Neighbours::all(instance),
            )
        });
        let timetables = [Timetable::new(expanded), Timetable::new(expanded)];
        Self { instance, expanded, place_of, timetables, ticks, last_end: 0 }
    }

    /// Returns the last end, and the work done.
    pub(super) fn decode(&mut self, pass: Pass) -> (Ticks, u64) {
        let (is_backward, mut result) = (pass.is_backward, (0, 0));
        if let Some((timeline, shapes, neighbours)) = &mut self.ticks {
            timeline.clear(self.last_end as usize);
            run_on_best(TickPass { pass, timeline, shapes, neighbours, result: &mut result });
        } else {
            let [timetable, empty] = &mut self.timetables;
            timetable.copy_from(empty, 0);
            let (instance, expanded, place_of) = (self.instance, self.expanded, &self.place_of[..]);
            let mut room = Machines { instance, expanded, place_of, timetable, is_backward };
            result = pass.run(&mut room);
            result.1 += room.timetable.take_work();
        }
        self.last_end = result.0;
        result
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn run(self, room: &mut impl Room) -> (Ticks, u64) {
        let Self { tasks, list, rates, choice, runs, random, .. } = self;
        let (mut last_end, mut looks) = (0, list.len() as u64);
        for job in list.iter().map(|&job| job as usize) {
            let (kept, mut task) = (choice.task_of[job] as usize, choice.task_of[job] as usize);
            let mut run = room.earliest(job, task, runs);
            if random.share() < rates.chance || !run.is_placed() {
                let mut least = rates.cost(tasks, job, task, run.end);
                for other in tasks.of_job[job].clone() {
                    if other != kept && choice.affords(tasks, job, other) {
                        let found = room.earliest(job, other, runs);
                        let cost = rates.cost(tasks, job, other, found.end);
                        if cost < least {
                            (least, task, run) = (cost, other, found);
                        }
                        looks += 1;
                    }
                }
                choice.set(tasks, job, task);
            }
            if run.is_placed() {
                room.book(task, run);
                last_end = last_end.max(run.end);
            }
            runs[job] = run;
        }
        (last_end, work::JOB * looks)
    }
}

impl Rates {
    #[inline(always)]
    fn cost(&self, tasks: &Tasks, job: usize, task: usize, end: Ticks) -> f32 {
        if end == NEVER {
            return f32::INFINITY;
        }
        // Signed numbers convert faster.
        let float = |amount: u64| amount as i64 as f32;
        let spends = tasks.spends(task).iter().zip(&self.money);
        tasks.all[task].load
            + spends.map(|(&amount, price)| float(amount) * price).sum::<f32>()
            + self.time * tasks.time[job] * float(end)
            + self.overrun * float(end.saturating_sub(self.targets[job]))
    }
}

struct Machines<'s, 'a> {
    instance: &'a Instance<'a>,
    expanded: &'a Instance<'a>,
    place_of: &'s [usize],
    timetable: &'s mut Timetable<'a>,
    is_backward: bool,
}

impl Room for Machines<'_, '_> {
    fn earliest(&mut self, job: usize, task: usize, runs: &[Run]) -> Run {
        let (data, task) = (&self.instance.jobs[job], self.place_of[task]);
        let mut arrival = Arrival::of(self.instance, job);
        for link in if self.is_backward { data.successors } else { data.predecessors } {
            let run = runs[link.job.index()];
            if !run.is_placed() {
                return Run::OUT;
            }
            arrival.add(run.machine(), run.end + link.lag, run.end + link.transfer);
        }
        let mut best = Run::OUT;
        for (machine, duration) in self.expanded.modes(task) {
            let (ready, sooner) = (arrival.on(machine), best.end.checked_sub(duration + 1));
            if let Some(latest) = data.latest_start(duration).min(sooner).filter(|&it| ready <= it)
            {
                let run = self.timetable.earliest_run(
                    task,
                    (machine, Run::ANY_SLOT),
                    duration,
                    ready,
                    latest,
                );
                best = if run.start <= latest { run } else { best };
            }
        }
        best
    }

    fn book(&mut self, task: usize, run: Run) {
        self.timetable.book(self.place_of[task], run);
    }
}

struct TickPass<'s> {
    pass: Pass<'s>,
    timeline: &'s mut Timeline,
    shapes: &'s [Shape],
    neighbours: &'s [Neighbours],
    result: &'s mut (Ticks, u64),
}

impl Loop for TickPass<'_> {
    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Self { pass, timeline, shapes, neighbours, result } = self;
        let is_backward = pass.is_backward;
        let mut room =
            OneMachine { vectors, timeline, shapes, neighbours, is_backward, searched: 0 };
        let (last_end, work) = pass.run(&mut room);
        *result = (last_end, work + work::MODE * room.searched);
    }
}

struct OneMachine<'s, V> {
    vectors: V,
    timeline: &'s mut Timeline,
    shapes: &'s [Shape],
    neighbours: &'s [Neighbours],
    is_backward: bool,
    searched: u64,
}

impl<V: Vectors> Room for OneMachine<'_, V> {
    #[inline(always)]
    fn earliest(&mut self, job: usize, task: usize, runs: &[Run]) -> Run {
        let ready = self.neighbours[job].ready(self.is_backward, |other| runs[other].end);
        let shape = &self.shapes[task];
        let start = self.timeline.earliest(self.vectors, shape, ready, &mut self.searched);
        Run::new(0, start as Ticks, shape.duration.into())
    }

    #[inline(always)]
    fn book(&mut self, task: usize, run: Run) {
        self.timeline.book(&self.shapes[task], run.start as usize);
    }
}
