//! Learns how much the jobs of one run vary together.
//!
//! Each kind counts by its share of the batch's work, so a run's error is that of its total work.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::errors::{Errors, mean, squares};
use super::history::KindHistory;
use super::split::{RunSums, correlation};
use super::{Noise, RunNoise};
use crate::estimator::{Rise, suspected_rise};

/// The standard errors by which the correlation within a run is raised.
const CAUTION: f64 = 1.0;
/// A past run counts as one of this batch if it has the kinds of this share of the batch's work.
const LEAST_COVER: f64 = 0.5;
/// With fewer such runs, they must hold most of a kind's errors to speak for it.
const ENOUGH_RUNS: usize = 3;
/// The jobs that end first are the quick ones, so a good start counts only by this share.
const TRUST_IN_START: f64 = 0.5;

/// By run, when it began and its sums.
type Runs = BTreeMap<u64, (u64, RunSums)>;

/// Sets the errors of the run and of each kind.
pub(super) fn separate(noise: &mut Noise, mut kinds: Vec<KindHistory>, present: Option<u64>) {
    infer_runs(&mut kinds);
    let (mut past, mut so_far) = sum_runs(&kinds, present);
    let compared = Vec::from_iter(kinds.iter().map(|kind| is_compared(kind, &past, present)));
    let runs = in_order(&past);
    let rise = suspected_rise(&Vec::from_iter(runs.iter().map(|run| run.1.mean())));
    if let Some(rise) = rise {
        let risen = kinds.iter_mut().zip(&compared).filter(|kind| *kind.1);
        risen.for_each(|(kind, _)| kind.remove(rise.size, runs[rise.at].0));
        (past, so_far) = sum_runs(&kinds, present);
    }

    let runs = Vec::from_iter(in_order(&past).into_iter().map(|run| run.1));
    let together = correlation(&runs, CAUTION);
    let mut errors = Vec::from_iter(runs.iter().map(|run| run.split(together).0));
    let recent = if rise.is_none() { recent_excess(&errors) } else { 0.0 };
    errors.iter_mut().for_each(|error| *error += recent);
    let errors = Errors::of_runs(errors, true);
    let (shift, narrowing) = so_far.map_or((0.0, 0.0), |run| {
        // The rise was taken out of this run's errors too.
        let (known, mean) =
            (run.reliability(together), run.mean() + rise.map_or(0.0, |it| it.size));
        let trust = if mean < 0.0 { TRUST_IN_START } else { 1.0 };
        (trust * known * mean, 1.0 - (1.0 - TRUST_IN_START * known).sqrt())
    });
    let taken_now = so_far.map_or(0.0, |run| run.split(together).1);
    let rise = rise.map(|rise| Rise { size: (rise.size - shift.max(0.0)).max(0.0), ..rise });
    noise.run = RunNoise { errors, shift, narrowing, rise };
    noise.basis.runs = runs.len();

    for (kind, _) in kinds.iter_mut().zip(&compared).filter(|kind| *kind.1) {
        for it in &mut kind.errors {
            let taken = it.run.and_then(|run| past.get(&run)).map(|run| run.1.split(together).1);
            it.error -= taken.unwrap_or(if it.run.is_some() && it.run == present {
                taken_now
            } else {
                0.0
            });
        }
    }
    let mut excesses = Vec::from_iter(kinds.iter().flat_map(KindHistory::excesses));
    excesses.sort_unstable_by(f64::total_cmp);
    for (mut kind, is_compared) in kinds.into_iter().zip(compared) {
        kind.find_rise(&excesses);
        noise.basis.slow_together +=
            if is_compared || kind.errors.is_empty() { 0 } else { kind.jobs };
        noise.kinds.push(kind.into_noise(is_compared));
    }
    pool(noise);
}

/// How much slower than all runs the latest quarter was, less half a standard error. That covers a
/// rise that is too small to stand out.
fn recent_excess(errors: &[f64]) -> f64 {
    let (count, latest) = (errors.len() as f64, &errors[errors.len() - errors.len().div_ceil(4)..]);
    let variance = squares(errors) / (count - 1.0) * (1.0 / latest.len() as f64 - 1.0 / count);
    (mean(latest) - mean(errors) - variance.sqrt() / 2.0).max(0.0)
}

fn is_compared(kind: &KindHistory, past: &Runs, present: Option<u64>) -> bool {
    let runs = Vec::from_iter(
        kind.errors.iter().filter_map(|it| it.run.filter(|run| past.contains_key(run))),
    );
    let earlier = kind.errors.iter().filter(|it| it.run.is_none() || it.run != present);
    2 * runs.len() > earlier.count() || HashSet::<_>::from_iter(runs).len() >= ENOUGH_RUNS
}

fn in_order(runs: &Runs) -> Vec<(u64, RunSums)> {
    let mut runs = Vec::from_iter(runs.values().copied());
    runs.sort_by_key(|&(first, _)| first);
    runs
}

/// Where no row names its run and each kind is one job, a kind that comes again begins a new run.
fn infer_runs(kinds: &mut [KindHistory]) {
    let is_named = |kind: &KindHistory| kind.errors.iter().any(|it| it.run.is_some());
    if kinds.iter().any(|kind| kind.jobs > 1 || is_named(kind)) {
        return;
    }
    let mut last_runs = vec![None; kinds.len()];
    let mut rows = Vec::new();
    for (id, kind) in kinds.iter_mut().enumerate() {
        rows.extend(kind.errors.iter_mut().map(|it| (id, it)));
    }
    rows.sort_unstable_by_key(|(_, it)| it.order);
    // Far from any number that a run in progress may have.
    let mut run = u64::MAX;
    for (id, row) in rows {
        run -= u64::from(last_runs[id] == Some(run));
        (last_runs[id], row.run) = (Some(run), Some(run));
    }
}

/// The past runs of this batch, and the sums of the present one.
fn sum_runs(kinds: &[KindHistory], present: Option<u64>) -> (Runs, Option<RunSums>) {
    let known = || kinds.iter().filter(|kind| !kind.errors.is_empty());
    let (work, mut runs) = (known().map(|kind| kind.work).sum::<f64>(), Runs::new());
    for kind in known() {
        let named = || kind.errors.iter().filter_map(|it| Some((it.run?, it)));
        let mut counts = HashMap::new();
        named().for_each(|(run, _)| *counts.entry(run).or_insert(0.0) += 1.0);
        for (run, it) in named() {
            let (first, sums) = runs.entry(run).or_insert((it.order, RunSums::default()));
            *first = it.order.min(*first);
            sums.add(it.error, (kind.work / work / counts[&run]).max(1e-50));
        }
    }
    let so_far = present.and_then(|run| runs.remove(&run)).map(|(_, sums)| sums);
    runs.retain(|_, (_, sums)| sums.weight() >= LEAST_COVER);
    (runs, so_far)
}

/// Pools the own errors of all kinds, and weighs for each kind whether it could be a sample of them.
fn pool(noise: &mut Noise) {
    let all = noise.kinds.iter().flat_map(|kind| kind.own.values());
    noise.pooled = Errors::of_jobs(all.copied().collect());
    let (all, spread) = (noise.pooled.values(), noise.pooled.scale_of_largest());
    for kind in &mut noise.kinds {
        // Slow runs widen a kind's errors, but need not make the slowest of them any slower.
        kind.own.limit_scale(spread.unwrap_or(f64::MAX));
        let own = kind.own.values();
        let Some(largest) = own.last() else { continue };
        let below = all.partition_point(|other| other <= largest) as f64 / all.len() as f64;
        let likelihood = libm::pow(below, own.len() as f64);
        kind.likeness = likelihood / (1.0 + likelihood);
    }
}
