//! One layer of units, as the fast decoders read it: jobs pass stages of lanes, and need nothing else.
//!
//! For jobs that need only a slot this is nearly the problem itself, and for others an estimate.
//! Times are floats, since every result is decoded again in whole ticks and under every rule.

use std::ops::Range;

use allotment_core::{Link, Meter, Ticks};

use crate::common::DisjointSets;
use crate::sequencing::model::{Instance, NEVER, float_key};
use crate::sequencing::pools::Pools;
use crate::sequencing::tuning::ordering::{LATENESS_PENALTY, MOST_LANES_IN_POOL};
use crate::sequencing::units::Units;

/// A job. Arrays of two are by direction of time, forward first.
#[derive(Clone, Debug)]
pub(super) struct Task {
    pub(super) job: usize,
    pub(super) stage: usize,
    /// In [`Pipeline::options`], and the tasks that it follows in [`Pipeline::links`].
    pub(super) options: Range<usize>,
    pub(super) links: [Range<usize>; 2],
    /// The time that must pass before it.
    pub(super) heads: [f32; 2],
    /// A typical duration, and the time that it takes from all the lanes of its stage together.
    pub(super) duration: f32,
    pub(super) load: f32,
    /// Under a sum, each tick that it ends after `due` costs `weight`, and each after `deadline`
    /// costs [`Pipeline::penalty`].
    pub(super) due: f32,
    pub(super) weight: f32,
    pub(super) deadline: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lane {
    pub(super) pool: usize,
    pub(super) slot: usize,
    /// The machine whose set-ups and windows hold.
    pub(super) machine: usize,
    pub(super) opens: f32,
}

#[derive(Debug)]
pub(super) struct Pipeline<'a> {
    pub(super) instance: &'a Instance<'a>,
    /// Unit by unit, each after its predecessors.
    pub(super) tasks: Vec<Task>,
    pub(super) units: Vec<Range<usize>>,
    /// Some lanes, and the duration there.
    pub(super) options: Vec<(Range<u32>, f32)>,
    /// A task, and the wait between the two.
    pub(super) links: Vec<(u32, f32)>,
    pub(super) lanes: Vec<Lane>,
    /// By stage, how far along its way a unit comes there, from 0 to 1.
    pub(super) depths: Vec<f32>,
    pub(super) penalty: f32,
}

impl<'a> Pipeline<'a> {
    /// A job is on time if it ends at least `makespan` less its deadline before a schedule that is
    /// no longer than that. So for the makespan a deadline is a tail.
    pub(super) fn new(
        pools: &Pools<'a>,
        units: &Units,
        layer: Range<usize>,
        makespan: Ticks,
        meter: &mut Meter,
    ) -> Self {
        let instance = pools.instance;
        meter.spend(
            2 * Pools::work(instance) * units.jobs_in(&layer) as u64 / instance.order.len() as u64,
        );
        let (lanes, lanes_of) = lanes(pools);
        let jobs = || layer.clone().flat_map(|unit| units.jobs(unit));
        let (stage_of, stages) = stages(pools, jobs());
        let stage = |job: usize| pools.of(job).next().map_or(0, |(pool, _)| stage_of[pool]);
        let mut task_of = vec![u32::MAX; instance.jobs.len()];
        jobs().enumerate().for_each(|(task, job)| task_of[job] = task as u32);
        let (mut options, mut links) = (Vec::new(), Vec::new());
        let task = |job: usize| {
            let (data, first, own_stage) = (&instance.jobs[job], options.len(), stage(job));
            options.extend(pools.of(job).map(|(pool, time)| (lanes_of[pool].clone(), time as f32)));
            let own: &[(Range<u32>, f32)] = &options[first..];
            let rate: f32 = own.iter().map(|(lanes, time)| lanes.len() as f32 / time).sum();
            let width: usize = own.iter().map(|option| option.0.len()).sum();
            let mut add_links = |all: &[Link]| {
                let first = links.len();
                for link in all.iter().filter(|link| task_of[link.job.index()] != u32::MAX) {
                    let other = link.job.index();
                    let is_near =
                        link.transfer == 0 || instance.mode(other, 0).0 == instance.mode(job, 0).0;
                    links.push((task_of[other], link.wait(is_near) as f32));
                }
                first..links.len()
            };
            let time = |ticks: Ticks| if ticks == NEVER { f32::INFINITY } else { ticks as f32 };
            Task {
                job,
                stage: own_stage,
                options: first..options.len(),
                links: [add_links(data.predecessors), add_links(data.successors)],
                heads: [
                    data.head as f32,
                    data.tail.max(makespan.saturating_sub(data.deadline)) as f32,
                ],
                duration: if width == 1 { own[0].1 } else { width as f32 / rate },
                load: if width == 1 { own[0].1 } else { 1.0 / rate },
                due: time(data.due),
                weight: if data.due == NEVER { 0.0 } else { data.weight as f32 },
                deadline: time(data.deadline),
            }
        };
        let tasks: Vec<Task> = jobs().map(task).collect();
        let mut paths = vec![(0.0, f32::MIN_POSITIVE); stages];
        for task in &tasks {
            let (data, path) = (&instance.jobs[task.job], &mut paths[task.stage]);
            let head = (data.head - data.release.min(data.head)) as f32;
            *path = (path.0 + head, path.1 + head + data.tail as f32);
        }
        let range = |unit: usize| {
            let first = units.jobs_in(&(layer.start..unit));
            first..first + units.jobs(unit).len()
        };
        let weight: f32 = tasks.iter().map(|task| task.weight).sum();
        Self {
            instance,
            units: layer.clone().map(range).collect(),
            penalty: LATENESS_PENALTY * (weight + 1.0),
            tasks,
            options,
            links,
            lanes,
            depths: paths.iter().map(|(head, path)| head / path).collect(),
        }
    }

    pub(super) fn tasks_of(&self, unit: usize) -> &[Task] {
        &self.tasks[self.units[unit].clone()]
    }

    /// About what a change of the order is worth: a typical duration, or what it costs to delay
    /// some units by one.
    pub(super) fn typical_change(&self) -> f32 {
        let mean =
            |of: fn(&Task) -> f32| self.tasks.iter().map(of).sum::<f32>() / self.tasks.len() as f32;
        let (units, duration) = (self.units.len() as f32, mean(|task| task.duration));
        match self.instance.objective.is_sum() {
            true => {
                mean(|task| task.load) * mean(|task| task.weight) * self.tasks.len() as f32
                    / units.sqrt()
            }
            false => duration,
        }
    }

    /// Orders to start from. For the makespan, units whose work lies late go first (Palmer 1965).
    /// For a sum, units with much weight for their work do (Smith 1956), or those that are due first.
    pub(super) fn rules(&self) -> Vec<Vec<usize>> {
        let total = |unit: usize, of: &dyn Fn(&Task) -> f32| {
            self.tasks_of(unit).iter().map(of).sum::<f32>()
        };
        let least = |unit: usize, of: &dyn Fn(&Task) -> f32| {
            self.tasks_of(unit).iter().map(of).fold(f32::INFINITY, f32::min)
        };
        let load = |unit| total(unit, &|task| task.load) + f32::MIN_POSITIVE;
        let sorted = |key: &dyn Fn(usize) -> f32| {
            let mut order: Vec<usize> = (0..self.units.len()).collect();
            order.sort_by_cached_key(|&unit| float_key(key(unit).into()));
            order
        };
        let mut orders = vec![match self.instance.objective.is_sum() {
            true => sorted(&|unit| -total(unit, &|task| task.weight) / load(unit)),
            false => sorted(&|unit| {
                -total(unit, &|task| task.load * self.depths[task.stage]) / load(unit)
            }),
        }];
        if self.instance.problem.has_deadlines() {
            let is_soft = self.instance.objective.allows_late_jobs();
            orders.push(sorted(&|unit| {
                least(unit, &|task| if is_soft { task.due } else { task.deadline })
            }));
        }
        if self.instance.has_setups {
            // The first rule, with each family in one batch.
            let mut batched = orders[0].clone();
            batched.sort_by_key(|&unit| self.instance.family(self.tasks_of(unit)[0].job));
            orders.push(batched);
        }
        if self.instance.has_releases() {
            orders.push(sorted(&|unit| least(unit, &|task| task.heads[0])));
        }
        orders
    }
}

/// All lanes, and by pool its lanes.
fn lanes(pools: &Pools) -> (Vec<Lane>, Vec<Range<u32>>) {
    let (mut lanes, mut ranges) = (Vec::new(), Vec::new());
    for (at, pool) in pools.all.iter().enumerate() {
        let (first, host) = (lanes.len() as u32, &pools.instance.problem.machines()[pool.machine]);
        lanes.extend((0..pool.lanes().clamp(1, MOST_LANES_IN_POOL)).map(|slot| {
            let opens = if pool.resource.is_none() { host.busy_until(slot) as f32 } else { 0.0 };
            Lane { pool: at, slot, machine: pool.machine, opens }
        }));
        ranges.push(first..lanes.len() as u32);
    }
    (lanes, ranges)
}

/// By pool its stage, and the number of stages. The pools among which a job chooses are one stage.
fn stages(pools: &Pools, jobs: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let (mut sets, mut is_used) =
        (DisjointSets::new(pools.all.len()), vec![false; pools.all.len()]);
    for job in jobs {
        let mut own = pools.of(job).map(|option| option.0);
        let Some(first) = own.next() else { continue };
        is_used[first] = true;
        own.for_each(|pool| sets.join(first, pool));
    }
    let (mut numbers, mut count) = (vec![usize::MAX; is_used.len()], 0);
    for root in (0..is_used.len()).filter(|&pool| is_used[pool]).map(|pool| sets.root(pool)) {
        if numbers[root] == usize::MAX {
            (numbers[root], count) = (count, count + 1);
        }
    }
    ((0..numbers.len()).map(|pool| numbers[sets.root(pool)]).collect(), count)
}
