//! Units: the parts of the dependency graph that can be ordered as wholes, such as the steps of one
//! sample or of one build.

use std::cmp::Reverse;
use std::ops::Range;

use allotment_core::{Link, Meter};

use super::model::{Instance, Run, float_key};
use super::tuning::work;
use crate::common::DisjointSets;

/// The connected parts of the graph, once the few jobs that join everything are set aside.
#[derive(Debug)]
pub(super) struct Units {
    /// The live jobs, unit by unit. Each comes after its predecessors.
    jobs: Vec<u32>,
    /// Where each unit starts in `jobs`, and where the last one ends.
    starts: Vec<usize>,
    /// Units of one layer do not wait for each other, but may for those of earlier layers. Between
    /// two layers, the jobs that were set aside are a layer of one unit.
    pub(super) layers: Vec<Range<usize>>,
}

impl Units {
    pub(super) fn find(instance: &Instance, meter: &mut Meter) -> Self {
        meter.spend(4 * work::SORTED_JOB * instance.order.len() as u64);
        let is_shared = shared_jobs(instance, most_links(instance));
        // Shared jobs get even layers, and the others odd ones.
        let (mut layer, mut parts) = (vec![0; is_shared.len()], DisjointSets::new(is_shared.len()));
        for job in instance.live_jobs() {
            let before = linked(instance.jobs[job].predecessors);
            let least = before.clone().map(|other| layer[other]).max().unwrap_or(0);
            layer[job] = least + usize::from((least % 2 == 0) != is_shared[job]);
            before
                .filter(|&other| layer[other] == layer[job])
                .for_each(|other| parts.join(job, other));
        }
        let key = |job: usize| {
            let (data, part) =
                (&instance.jobs[job], if is_shared[job] { 0 } else { parts.root(job) });
            ((layer[job], part), Reverse(data.tail + instance.shortest(job)), data.rank, job as u32)
        };
        let mut keys: Vec<_> = instance.live_jobs().map(key).collect();
        keys.sort_unstable();
        let (mut starts, mut layers) = (vec![0], Vec::new());
        for layer in keys.chunk_by(|a, b| a.0.0 == b.0.0) {
            let first = starts.len() - 1;
            for unit in layer.chunk_by(|a, b| a.0 == b.0) {
                starts.push(starts[starts.len() - 1] + unit.len());
            }
            layers.push(first..starts.len() - 1);
        }
        Self { jobs: keys.iter().map(|key| key.3).collect(), starts, layers }
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn jobs(
        &self,
        unit: usize,
    ) -> impl ExactSizeIterator<Item = usize> + Clone + use<'_> {
        self.jobs[self.starts[unit]..self.starts[unit + 1]].iter().map(|&job| job as usize)
    }

    pub(super) fn jobs_in(&self, units: &Range<usize>) -> usize {
        self.starts[units.end] - self.starts[units.start]
    }

    /// The layers whose order is more than an order of jobs.
    pub(super) fn orderable(&self) -> impl Iterator<Item = &Range<usize>> {
        self.layers
            .iter()
            .filter(|layer| layer.len() > 2 && 4 * self.jobs_in(layer) > 5 * layer.len())
    }

    /// All units, layer by layer, and there by rising key.
    pub(super) fn sorted_by(&self, key: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.count()).collect();
        for layer in &self.layers {
            order[layer.clone()].sort_by_cached_key(|&unit| float_key(key(unit)));
        }
        order
    }

    /// The units by their first start in a schedule. Those that it does not finish come last.
    pub(super) fn by_start(&self, runs: &[Run]) -> Vec<usize> {
        self.sorted_by(|unit| match self.jobs(unit).all(|job| runs[job].is_placed()) {
            true => self.jobs(unit).map(|job| runs[job].start).min().unwrap_or(0) as f64,
            false => f64::INFINITY,
        })
    }
}

fn linked(links: &[Link]) -> impl Iterator<Item = usize> + Clone {
    links.iter().map(|link| link.job.index())
}

/// The most predecessors, or successors, of a job inside a unit. Setting aside the jobs with more
/// gives the least sum of their number and the size of a typical job's unit.
fn most_links(instance: &Instance) -> usize {
    let links = |job: usize| {
        let data = &instance.jobs[job];
        data.predecessors.len().max(data.successors.len()).max(2)
    };
    let mut jobs: Vec<usize> = instance.live_jobs().collect();
    jobs.sort_by_key(|&job| links(job));
    let (mut parts, mut is_in) =
        (DisjointSets::new(instance.jobs.len()), vec![false; instance.jobs.len()]);
    let (mut pairs, mut left, mut best) = (0.0, jobs.len(), (f64::INFINITY, usize::MAX));
    for equals in jobs.chunk_by(|&a, &b| links(a) == links(b)) {
        for &job in equals {
            is_in[job] = true;
            let data = &instance.jobs[job];
            for other in linked(data.predecessors).chain(linked(data.successors)) {
                if is_in[other] && parts.root(job) != parts.root(other) {
                    pairs += parts.size(job) as f64 * parts.size(other) as f64;
                    parts.join(job, other);
                }
            }
        }
        left -= equals.len();
        let cost = 2.0 * pairs / jobs.len() as f64 + left as f64;
        best = if cost <= best.0 { (cost, links(equals[0])) } else { best };
    }
    best.1
}

/// By job: whether it has more links than `most`, prepares a wide fork, or follows a wide join.
fn shared_jobs(instance: &Instance, most: usize) -> Vec<bool> {
    let forks = |job: usize| instance.jobs[job].successors.len() > most;
    let joins = |job: usize| instance.jobs[job].predecessors.len() > most;
    let (mut leads, mut trails) =
        (vec![false; instance.jobs.len()], vec![false; instance.jobs.len()]);
    for job in instance.live_jobs().rev() {
        let mut after = linked(instance.jobs[job].successors);
        leads[job] = forks(job) || after.any(|next| leads[next] && !joins(next));
    }
    for job in instance.live_jobs() {
        let mut before = linked(instance.jobs[job].predecessors);
        trails[job] = joins(job) || before.any(|other| trails[other] && !forks(other));
    }
    leads.iter().zip(trails).map(|(&leads, trails)| leads || trails).collect()
}

#[cfg(test)]
mod tests {
    use allotment_core::{Budget, Job, JobId, Machine, Problem};

    use super::*;

    #[test]
    fn shared_jobs_are_set_aside_and_a_barrier_splits_each_sample() {
        let mut builder = Problem::builder([Machine::new()]);
        let mut add = |before: &[JobId]| {
            builder.add_job(before.iter().fold(Job::with_duration(1), |job, &it| job.after(it)))
        };
        let download = add(&[]);
        let index = add(&[download]);
        let merges = [(); 9].map(|()| {
            let split = add(&[index]);
            let parts = [(); 3].map(|()| add(&[split]));
            add(&parts)
        });
        let joint = add(&merges);
        let plots = merges.map(|merge| {
            let filter = add(&[joint, merge]);
            add(&[filter])
        });
        let report = add(&plots);
        add(&[report]);
        let problem = builder.build().unwrap();
        let units = Units::find(&Instance::new(&problem, true), &mut Budget::default().start(0));
        let sizes: Vec<_> = units.layers.iter().map(|it| (it.len(), units.jobs_in(it))).collect();
        assert_eq!(sizes, [(1, 2), (9, 45), (1, 1), (9, 18), (1, 2)]);
    }
}
