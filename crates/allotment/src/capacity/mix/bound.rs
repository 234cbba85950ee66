//! A bound on the makespan of any mix of some kinds, quick enough to ask of a million mixes.
//!
//! It is the critical path, and energetic reasoning: between a time `h` after the start and a time
//! `q` before the end, the machines must offer the energy that the jobs cannot spend elsewhere.
//! Every other rule is passed over, which can only lower the bound.

use super::kinds::{Kind, Kinds};
use crate::{JobId, JobMode, Problem, ResourceId, Ticks};

/// How many values of `h`, and of `q`, are tried.
const CUTS: usize = 8;
/// More than the error of summing floats.
const SLACK: f64 = 1.0 - 1e-9;

pub(super) struct Bound {
    /// Infinite if some job can run on none of the kinds.
    critical_path: f64,
    energies: Vec<Energy>,
}

/// The demand for one resource or for slots, where a whole machine counts as its kind's weight.
struct Energy {
    weights: Vec<f64>,
    /// The time outside an interval, and the energy inside it.
    intervals: Vec<(f64, f64)>,
}

/// A way to run a job.
struct Way<'a> {
    kind: usize,
    mode: JobMode<'a>,
    duration: f64,
}

impl Bound {
    /// For mixes of the kinds whose bits are set.
    pub(super) fn new(problem: &Problem, kinds: &Kinds, used: u64) -> Self {
        let ways = |job| {
            let kinds = kinds.all().iter().enumerate().filter(|(at, _)| used >> at & 1 == 1);
            let pairs = kinds.flat_map(|kind| problem.modes(job).map(move |mode| (kind, mode)));
            Vec::from_iter(pairs.filter_map(|((at, kind), mode)| {
                let duration =
                    mode.duration(kind.machine).filter(|_| mode.meets_needs(kind.machine));
                Some(Way { kind: at, mode, duration: duration? as f64 })
            }))
        };
        let ways = Vec::from_iter(problem.job_ids().map(ways));
        let shortest =
            |ways: &Vec<Way<'_>>| ways.iter().map(|it| it.duration).fold(f64::INFINITY, f64::min);
        let shortest = Vec::from_iter(ways.iter().map(shortest));
        let (heads, tails) = heads_and_tails(problem, &shortest);
        let ends = heads.iter().zip(&shortest).map(|(head, time)| head + time);
        let critical_path = ends.fold(0.0, f64::max);
        if critical_path.is_infinite() {
            return Self { critical_path, energies: Vec::new() };
        }

        let machine = |kind: &Kind| &problem.machines()[kind.machine.index()];
        let resources = kinds.all().iter().flat_map(|kind| machine(kind).resources());
        let mut resources = Vec::from_iter(resources.map(|it| Some(it.0)).chain([None]));
        resources.sort_unstable();
        resources.dedup();
        let (after, before, mut energies) = (cuts(&heads), cuts(&tails), Vec::new());
        for resource in resources {
            let capacity = |kind: &Kind| match resource {
                Some(resource) => problem.capacity(kind.machine, resource) as f64,
                None => machine(kind).slot_limit().unwrap_or(0) as f64,
            };
            let capacities = Vec::from_iter(kinds.all().iter().map(capacity));
            let throughput = |(kind, capacity): (&Kind, &f64)| {
                let (work, ticks) = machine(kind).speed().as_ratio();
                capacity * work as f64 / ticks as f64
            };
            let throughputs = Vec::from_iter(kinds.all().iter().zip(&capacities).map(throughput));
            for weights in [throughputs, kinds.all().iter().map(|kind| kind.price).collect()] {
                let power = |way: &Way<'_>| match capacities[way.kind] {
                    0.0 => 0.0,
                    all => weights[way.kind] * need(way.mode, resource) / all,
                };
                let energy = |h: f64, q: f64| {
                    let jobs = ways.iter().zip(heads.iter().zip(&tails));
                    let least = jobs.map(|(ways, (head, tail))| {
                        let outside = (h - head).max(0.0) + (q - tail).max(0.0);
                        let inside =
                            ways.iter().map(|it| power(it) * (it.duration - outside).max(0.0));
                        inside.fold(f64::INFINITY, f64::min)
                    });
                    (h + q, SLACK * least.sum::<f64>())
                };
                let pairs = after.iter().flat_map(|&h| before.iter().map(move |&q| (h, q)));
                let intervals = undominated(pairs.map(|(h, q)| energy(h, q)).collect());
                energies.push(Energy { weights, intervals });
            }
        }
        Self { critical_path, energies }
    }

    /// No schedule on this mix ends earlier.
    pub(super) fn makespan(&self, counts: &[usize]) -> Ticks {
        let times = self.energies.iter().flat_map(|energy| {
            let power: f64 = energy.weights.iter().zip(counts).map(|(it, &n)| it * n as f64).sum();
            energy.intervals.iter().map(move |(outside, energy)| outside + energy / power)
        });
        times.fold(self.critical_path, f64::max).ceil() as Ticks
    }

    /// No mix of at least this price per hour costs less, as a price times ticks.
    pub(super) fn cost(&self, kinds: &Kinds, rate: f64) -> f64 {
        let costs = self.energies.iter().flat_map(|energy| {
            let prices = kinds.all().iter().zip(&energy.weights).filter(|it| *it.1 > 0.0);
            let price =
                prices.map(|(kind, weight)| kind.price / weight).fold(f64::INFINITY, f64::min);
            energy.intervals.iter().map(move |(outside, energy)| rate * outside + price * energy)
        });
        costs.fold(rate * self.critical_path, f64::max)
    }
}

/// `None` stands for slots.
fn need(mode: JobMode<'_>, resource: Option<ResourceId>) -> f64 {
    let amount = |id| mode.needs().iter().find(|need| need.0 == id).map_or(0, |need| need.1);
    resource.map_or(1, amount) as f64
}

/// The least time before each job starts, and after it ends.
fn heads_and_tails(problem: &Problem, shortest: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (mut heads, mut tails) = (vec![0.0; shortest.len()], vec![0.0; shortest.len()]);
    let beyond =
        |times: &[f64], job: JobId, wait| times[job.index()] + shortest[job.index()] + wait as f64;
    for job in problem.topological_order() {
        let earlier =
            problem.predecessors(job).iter().map(|it| beyond(&heads, it.job, it.wait(true)));
        heads[job.index()] = earlier.fold(problem.release(job) as f64, f64::max);
    }
    for job in problem.topological_order().rev() {
        let later = problem.successors(job).iter().map(|it| beyond(&tails, it.job, it.wait(true)));
        tails[job.index()] = later.fold(0.0, f64::max);
    }
    (heads, tails)
}

/// 0, and the times that part these into even groups.
fn cuts(times: &[f64]) -> Vec<f64> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let firsts =
        sorted.chunks(sorted.len().div_ceil(CUTS).max(1)).map(|group| group[group.len() / 8]);
    let mut cuts = Vec::from_iter([0.0].into_iter().chain(firsts));
    cuts.dedup();
    cuts
}

/// Those with energy that no other exceeds in both time and energy.
fn undominated(mut intervals: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    intervals.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut most = 0.0;
    intervals.retain(|&(_, energy)| {
        let is_more = energy > most;
        most = energy.max(most);
        is_more
    });
    intervals
}
