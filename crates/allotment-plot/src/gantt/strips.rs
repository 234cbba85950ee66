//! Strips below the machines: how much of each resource is in use, and how many jobs wait.

use allotment_core::analysis::{self, Usage};
use allotment_io::Batch;
use serde::Serialize;

use super::Bar;
use crate::style::shortened;
use crate::text::amount;

const MOST_RESOURCES: usize = 4;

#[derive(Debug, Serialize)]
pub(super) struct Strip {
    pub(super) label: String,
    /// What its full height stands for.
    pub(super) size: String,
    /// Each time at which it changes, with its share of the full height from then on.
    pub(super) steps: Vec<(f64, f32)>,
}

/// The resources that are used most, each on all machines together.
pub(super) fn usage(batch: &Batch, bars: &[Bar<'_>]) -> Vec<Strip> {
    let spans = bars.iter().map(|bar| (bar.job, bar.mode, bar.machine, bar.start, bar.end));
    let all = analysis::usage(batch.problem(), spans);
    let sums = all.chunk_by(|a, b| a.resource == b.resource).filter_map(Usage::sum);
    let mut sums = Vec::from_iter(sums.filter(|sum| sum.peak() > 0));
    let end = bars.iter().map(|bar| bar.end).fold(0.0, f64::max);
    sums.sort_by(|a, b| b.share(end).total_cmp(&a.share(end)));
    let strip = |sum: &Usage| {
        let share = |(time, used)| (time, (used as f32 / sum.capacity as f32).min(1.0));
        Strip {
            label: format!("{} in use", shortened(batch.resource_name(sum.resource), 16)),
            size: format!("of {}", amount(batch, sum.resource, sum.capacity)),
            steps: sum.steps().into_iter().map(share).collect(),
        }
    };
    sums.iter().take(MOST_RESOURCES).map(strip).collect()
}

/// The jobs that are ready and have not started. `None` if no job waits.
pub(super) fn queue(bars: &[Bar<'_>]) -> Option<Strip> {
    let waiting = bars.iter().filter(|bar| bar.cause.is_some());
    let mut changes = Vec::from_iter(waiting.flat_map(|bar| [(bar.ready, 1), (bar.start, -1)]));
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut length = 0;
    let steps = Vec::from_iter(changes.chunk_by(|a, b| a.0 == b.0).map(|at_once| {
        length += at_once.iter().map(|change| change.1).sum::<i32>();
        (at_once[0].0, length)
    }));
    let longest = steps.iter().map(|step| step.1).max().filter(|&longest| longest > 0)?;
    Some(Strip {
        label: "jobs waiting".to_owned(),
        size: format!("up to {longest}"),
        steps: steps.iter().map(|&(time, length)| (time, length as f32 / longest as f32)).collect(),
    })
}
