//! Tries the estimator, and its promises, on remembered runs that are hidden from it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Estimator, JobProfile, Kind, Observation, in_order, median};
use crate::error::{RiskError, check_confidence};
use crate::noise::{Noise, UncertainJob};

/// The held-out trial takes evenly spread kinds with about this many runs in all.
const HELD_OUT_RUNS: usize = 200_000;
/// The backtest takes the kinds with the most work, until they have this many runs.
const BACKTEST_RUNS: usize = 3000;
/// It promises each of this many latest runs, with this many samples and this share of the effort.
const BACKTEST_STEPS: usize = 30;
const BACKTEST_SAMPLES: usize = 500;
const BACKTEST_EFFORT: f64 = 0.01;
/// A run is only promised if this many came before it.
const EARLIER_RUNS: usize = 3;

/// The error of estimates for runs that the estimator was not shown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct HeldOut {
    /// How many runs were hidden.
    pub runs: usize,
    /// The median of |estimated median - duration| / duration.
    pub median_error: f64,
    /// The share that took at most their `p90`.
    pub within_p90: f64,
}

/// How often a promise from the earlier part of a history held for what came next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Backtest {
    /// The chance with which each promise was to hold.
    pub confidence: f64,
    /// How many promises were made.
    pub promises: usize,
    /// How many of them held.
    pub held: usize,
    /// Whether each was for a whole run of a batch. Where no runs are named, each is for one job.
    pub of_whole_runs: bool,
}

type Row<'a> = (&'a str, &'a Observation);

impl Estimator {
    /// Hides every fourth size of each kind, from the third on, and estimates those runs from the
    /// rest. A kind with under four sizes has every fourth run hidden. `None` if nothing is hidden.
    pub fn held_out(&self) -> Option<HeldOut> {
        let all: usize = self.kinds.iter().map(|kind| kind.observations.len()).sum();
        let step = all.div_ceil(HELD_OUT_RUNS).max(1);
        let (mut shown, mut hidden) = (Vec::new(), Vec::new());
        for (name, Kind { observations, .. }) in self.named_kinds().step_by(step) {
            let mut sizes = Vec::from_iter(observations.iter().filter_map(|it| it.size));
            sizes.sort_unstable_by(f64::total_cmp);
            sizes.dedup();
            for (at, run) in observations.iter().enumerate() {
                let size = run.size.filter(|_| sizes.len() >= 4);
                let rank = size.map_or(at, |size| sizes.partition_point(|&other| other < size));
                if rank % 4 == 2 { hidden.push((name, run)) } else { shown.push((name, run)) }
            }
        }
        let (machines, mut errors, mut within) = (in_order(&self.machine_ids), Vec::new(), 0);
        let estimator = self.relearned(&shown, 1.0 / step as f64);
        // A run of no time has no relative error.
        for &row in hidden.iter().filter(|row| row.1.duration > 0.0) {
            let estimate = estimator.estimate(profile(row, &machines))?;
            errors.push((estimate.median / row.1.duration - 1.0).abs());
            within += usize::from(row.1.duration <= estimate.p90);
        }
        let runs = errors.len();
        Some(HeldOut {
            runs,
            median_error: median(errors)?,
            within_p90: within as f64 / runs as f64,
        })
    }

    /// Goes back to before each of the last 30 runs, promises from what was known then how long the
    /// busiest machine would work, and looks whether that held. Where no runs are named, it promises
    /// the last 30 jobs of each kind, one by one. `None` if the history is too short.
    ///
    /// # Errors
    /// If the confidence is out of range.
    pub fn backtest(&self, confidence: f64) -> Result<Option<Backtest>, RiskError> {
        check_confidence(confidence)?;
        let rows = self.weightiest_rows();
        let mut named = BTreeMap::<u64, u64>::new();
        for (run, order) in rows.iter().filter_map(|(_, it)| Some((it.run?, it.order))) {
            named.entry(run).and_modify(|first| *first = order.min(*first)).or_insert(order);
        }
        let mut starts = Vec::from_iter(named.iter().map(|(&run, &order)| (order, run)));
        starts.sort_unstable();
        let (of_whole_runs, mut results) = (starts.len() > EARLIER_RUNS, Vec::new());
        if of_whole_runs {
            for &(first, run) in starts[EARLIER_RUNS..].iter().rev().take(BACKTEST_STEPS) {
                let pick = |is_it: &dyn Fn(&Observation) -> bool| {
                    Vec::from_iter(rows.iter().copied().filter(|row| is_it(row.1)))
                };
                let before = self.relearned(&pick(&|it| it.order < first), BACKTEST_EFFORT);
                results.extend(before.holds(&pick(&|it| it.run == Some(run)), confidence));
            }
        }
        for back in (1..=BACKTEST_STEPS).filter(|_| !of_whole_runs) {
            let kinds = rows.chunk_by(|a, b| a.0 == b.0);
            let kinds = kinds.filter(|kind| kind.len() >= EARLIER_RUNS + back);
            let (before, after): (Vec<_>, Vec<_>) =
                kinds.map(|kind| kind.split_at(kind.len() - back)).unzip();
            let before = self.relearned(&before.concat(), BACKTEST_EFFORT);
            results.extend(after.iter().filter_map(|after| before.holds(&after[..1], confidence)));
        }
        let (promises, held) = (results.len(), results.iter().filter(|&&held| held).count());
        Ok((promises > 0).then_some(Backtest { confidence, promises, held, of_whole_runs }))
    }

    fn named_kinds(&self) -> impl Iterator<Item = (&str, &Kind)> {
        self.kind_ids.iter().map(|(name, &id)| (name.as_str(), &self.kinds[id]))
    }

    /// Kind by kind.
    fn weightiest_rows(&self) -> Vec<Row<'_>> {
        let work = |kind: &Kind| kind.observations.iter().map(|it| it.duration).sum::<f64>();
        let mut kinds = Vec::from_iter(self.named_kinds().map(|kind| (work(kind.1), kind)));
        kinds.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut rows = Vec::new();
        for (_, (name, kind)) in kinds {
            if rows.len() < BACKTEST_RUNS {
                rows.extend(kind.observations.iter().map(|it| (name, it)));
            }
        }
        rows
    }

    /// An estimator of the same machines that has learned just these rows.
    fn relearned(&self, rows: &[Row<'_>], effort: f64) -> Self {
        let machine_ids = self.machine_ids.clone();
        let mut other = Self { machine_ids, effort, ..Self::with_memory(self.memory) };
        for &(name, &observation) in rows {
            let id = super::intern(&mut other.kind_ids, name);
            other.kinds.resize_with(other.kind_ids.len(), Kind::default);
            other.kinds[id].add(observation, self.memory.get());
        }
        other
    }

    /// Whether the promise for these jobs, one after another on each machine, held.
    fn holds(&self, rows: &[Row<'_>], confidence: f64) -> Option<bool> {
        let machines = in_order(&self.machine_ids);
        let jobs = Vec::from_iter(rows.iter().map(|&row| profile(row, &machines)));
        let means = jobs.iter().map(|&job| Some(self.estimate(job)?.mean));
        let means: Vec<f64> = means.collect::<Option<_>>()?;
        let used = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.1.machine)));
        let busiest = |time: &dyn Fn(usize) -> f64| {
            let mut loads = vec![0.0; used.len()];
            for (at, row) in rows.iter().enumerate() {
                loads[used.partition_point(|&other| other < row.1.machine)] += time(at);
            }
            loads.into_iter().fold(0.0, f64::max)
        };
        let took = busiest(&|at| rows[at].1.duration);
        let noise = Noise::learned(self, jobs.into_iter().map(UncertainJob::new), None);
        let mut draws = noise.draws(rows[0].1.order);
        let earlier = (0..BACKTEST_SAMPLES).filter(|_| {
            let factors = draws.next();
            busiest(&|at| means[at] * factors[at]) < took * (1.0 - 1e-9)
        });
        Some(earlier.count() as f64 <= confidence * BACKTEST_SAMPLES as f64)
    }
}

fn profile<'a>((kind, seen): Row<'a>, machines: &[&'a str]) -> JobProfile<'a> {
    JobProfile::new(kind).with_machine(machines[seen.machine]).with_size(seen.size)
}
