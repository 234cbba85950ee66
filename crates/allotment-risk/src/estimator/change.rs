//! Lasting changes in the level of a kind's run times.
//!
//! Binary segmentation (Scott and Knott 1974) of the mean error in each run, where a split needs
//! good odds under Zellner's g-prior. A promise survives a level that is too high and not one that
//! is too low, so a fall needs more evidence than a rise.

use std::collections::{HashMap, VecDeque};
use std::f64::consts::LN_2;
use std::ops::Range;

use super::{Observation, median};

/// The odds of a change between two runs, before they are seen.
const PRIOR_ODDS: f64 = 0.04;
/// A short history has not shown that changes are so rare. Its odds are this over its runs.
const SHORT_ODDS: f64 = 0.4;
/// The variance of a change, as a multiple of that of the runs.
const CHANGE_VARIANCE: f64 = 25.0;
/// The odds that a rise needs and the runs that must have followed it; then the same for a fall.
const RISE: (f64, usize) = (10.0, 3);
const FALL: (f64, usize) = (100.0, 5);
/// Rows that name no run may all be of one good night. A fall by less than half needs this many.
const UNNAMED_FALL: usize = 20;
/// A smaller change in log time stays among the errors.
const SMALLEST: f64 = 0.03;
/// The odds from which the latest runs count as a possible rise, and not as errors.
const SUSPECTED: f64 = 0.25;
const MOST_CHANGES: usize = 16;

/// A rise that the latest runs suggest. They may as well be a few wild ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rise {
    /// The position of the first of those runs.
    pub(crate) at: usize,
    /// Whether so many runs have followed it that they are hardly just wild ones.
    pub(crate) has_lasted: bool,
    pub(crate) size: f64,
    /// The standard error of its size.
    pub(crate) deviation: f64,
}

pub(super) struct Changes {
    /// By observation, what must be added to its log time to bring it to the present level.
    pub(super) shifts: Vec<f64>,
    /// The standard error of a level that only the runs since the last change show.
    pub(super) deviation: f64,
}

/// The observations of one run, or one that names no run.
#[derive(Default)]
struct Group {
    members: Vec<usize>,
    sum: f64,
    changed: usize,
}

struct Split {
    at: usize,
    odds: f64,
    rise: f64,
}

/// `errors` are in order, each with the position of its observation.
pub(super) fn find(
    observations: &VecDeque<Observation>,
    errors: impl Iterator<Item = (usize, f64)>,
) -> Changes {
    let (mut groups, mut of_run) = (Vec::<Group>::new(), HashMap::new());
    for (at, error) in errors {
        let (seen, new) = (&observations[at], groups.len());
        let place = seen.run.map_or(new, |run| *of_run.entry(run).or_insert(new));
        groups.resize_with(new.max(place + 1), Group::default);
        let group = &mut groups[place];
        group.members.push(at);
        group.sum += error;
        group.changed += usize::from(seen.is_changed);
    }
    let means = Vec::from_iter(groups.iter().map(|group| group.sum / group.members.len() as f64));
    let declared =
        (1..groups.len()).filter(|&at| 2 * groups[at].changed > groups[at].members.len());
    let cuts = cuts(&means, declared.collect(), 2 * of_run.len() > groups.len());

    let levels = Vec::from_iter(segments(&cuts, means.len()).map(|it| level(&means[it])));
    let (mut shifts, mut squares) = (vec![0.0; observations.len()], 0.0);
    for (segment, level) in segments(&cuts, means.len()).zip(&levels) {
        let members = groups[segment.clone()].iter().flat_map(|group| &group.members);
        members.for_each(|&at| shifts[at] = levels[cuts.len()] - level);
        squares += squares_around(&means[segment], *level);
    }
    let latest = means.len() - cuts.last().copied().unwrap_or(0);
    let variance = squares / means.len().saturating_sub(levels.len()).max(1) as f64;
    Changes {
        shifts,
        deviation: if cuts.is_empty() { 0.0 } else { (variance / latest as f64).sqrt() },
    }
}

/// Takes the mean error of each run, oldest first.
pub(crate) fn suspected_rise(means: &[f64]) -> Option<Rise> {
    let Split { at, .. } = best_split(means).filter(|it| it.rise > 0.0 && it.odds >= SUSPECTED)?;
    let (before, after) = means.split_at(at);
    let squares = squares_around(before, level(before)) + squares_around(after, level(after));
    let deviation = (squares / ((means.len() - 2).max(1) * after.len()) as f64).sqrt();
    Some(Rise {
        at,
        has_lasted: after.len() >= RISE.1,
        size: (level(after) - level(before)).max(0.0),
        deviation,
    })
}

fn squares_around(means: &[f64], level: f64) -> f64 {
    means.iter().map(|mean| (mean - level).powi(2)).sum()
}

/// Where the level changes, in order. `declared` are the changes that need no evidence.
fn cuts(means: &[f64], declared: Vec<usize>, are_runs: bool) -> Vec<usize> {
    let (mut open, mut found) = (Vec::from_iter(segments(&declared, means.len())), Vec::new());
    let mut tries = 0..4 * MOST_CHANGES + declared.len();
    while let Some((Range { start, end }, _)) = open.pop().zip(tries.next()) {
        let Some(Split { at, odds, rise }) = best_split(&means[start..end]) else { continue };
        let (needed, mut runs) = if rise > 0.0 { RISE } else { FALL };
        if !are_runs && -LN_2 < rise && rise < 0.0 {
            runs = UNNAMED_FALL;
        }
        if odds >= needed && at > 1 && end - (start + at) >= runs {
            found.push((start + at, rise > 0.0));
        }
        // A split that is refused may hide another.
        if odds >= RISE.0 {
            open.extend([start..start + at, start + at..end]);
        }
    }
    // Among rows that name no run, a level that keeps going up and down is that of each run.
    let rises = found.iter().filter(|cut| cut.1).count();
    if !are_runs && found.len() > 2 && 0 < rises && rises < found.len() {
        found.clear();
    }
    let mut cuts = Vec::from_iter(found.iter().map(|cut| cut.0).chain(declared));
    cuts.sort_unstable();
    cuts
}

fn segments(cuts: &[usize], count: usize) -> impl Iterator<Item = Range<usize>> {
    let ends = cuts.iter().copied().chain([count]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

fn level(means: &[f64]) -> f64 {
    median(means.iter().copied()).unwrap_or_default()
}

/// The likeliest change. The ranks show one that a wild run hides in the values.
fn best_split(values: &[f64]) -> Option<Split> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let rank = |value: &f64| {
        sorted.partition_point(|it| it < value) + sorted.partition_point(|it| it <= value)
    };
    let ranks = Vec::from_iter(values.iter().map(|value| rank(value) as f64));
    let splits = [values, &ranks].map(likeliest).into_iter().flatten().map(|(at, odds)| {
        // One slow run that a usual one has followed is no change.
        let after = &values[at..];
        let new = if after.len() == 2 { after[1] } else { level(after) };
        Split { at, odds, rise: new - level(&values[..at]) }
    });
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let is_lasting = |&Split { at, rise, .. }: &Split| {
        let of_means = mean(&values[at..]) - mean(&values[..at]);
        rise.abs() >= SMALLEST && (rise.abs() >= of_means.abs() / 2.0 || values.len() - at > 5)
    };
    splits.filter(is_lasting).max_by(|a, b| a.odds.total_cmp(&b.odds))
}

/// The split that explains most of the variance, and the odds that it is a change.
fn likeliest(values: &[f64]) -> Option<(usize, f64)> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let weight = |at: usize| at as f64 * (count - at as f64) / count;
    let explained = (1..values.len()).zip(values).scan(0.0, |sum: &mut f64, (at, value)| {
        *sum += value - mean;
        Some((at, sum.powi(2) / weight(at)))
    });
    let (at, explained) = explained.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| squares > 0.0)?;
    let (g, left) = (CHANGE_VARIANCE * weight(at), (1.0 - explained / squares).max(0.0));
    let evidence = (count - 2.0) * libm::log1p(g) - (count - 1.0) * libm::log1p(g * left);
    Some((at, PRIOR_ODDS.max(SHORT_ODDS / count) * libm::exp(evidence / 2.0)))
}
