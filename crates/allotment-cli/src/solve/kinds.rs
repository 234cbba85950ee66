//! Many jobs in a few lines: one for each kind.

use std::io::{self, Write};

use allotment::JobId;
use allotment::plot::Kinds;

use crate::text::Column::{Left, Right};
use crate::text::{MOST_KINDS, Times, percent, rest, table};

/// A line of names is cut to about this many letters.
const LINE_WIDTH: usize = 84;

/// A job from its start to its end.
pub(super) type Span = (JobId, f64, f64);

/// Writes a table of the kinds that run longest, in the order in which they start. `path` holds the
/// jobs of the critical path, if there is one.
pub(super) fn write(
    out: &mut dyn Write,
    kinds: &Kinds,
    times: Times<'_>,
    spans: impl Iterator<Item = Span>,
    path: &[Span],
) -> io::Result<()> {
    #[derive(Clone, Default)]
    struct Kind {
        lengths: Vec<f64>,
        start: Option<f64>,
        end: f64,
        critical: Option<f64>,
    }
    let mut all = vec![Kind::default(); kinds.names().len()];
    for (job, start, end) in spans {
        let kind = &mut all[kinds.of_job(job)];
        kind.lengths.push(end - start);
        (kind.start, kind.end) = (Some(start.min(kind.start.unwrap_or(start))), end.max(kind.end));
    }
    for &(job, start, end) in path {
        *all[kinds.of_job(job)].critical.get_or_insert(0.0) += end - start;
    }
    all.iter_mut().for_each(|kind| kind.lengths.sort_by(f64::total_cmp));
    let total = |kind: &Kind| kind.lengths.iter().sum::<f64>();
    let whole = all.iter().map(total).sum::<f64>().max(f64::MIN_POSITIVE);

    let mut listed = Vec::from_iter(kinds.names().iter().zip(&all));
    listed.retain(|(_, kind)| kind.start.is_some());
    let count = listed.len();
    listed.sort_by(|a, b| total(b.1).total_cmp(&total(a.1)));
    listed.truncate(MOST_KINDS);
    listed.sort_by(|a, b| a.1.start.unwrap_or(0.0).total_cmp(&b.1.start.unwrap_or(0.0)));
    let rows = listed.iter().map(|&(name, kind)| {
        [
            name.clone(),
            kind.lengths.len().to_string(),
            times.length(kind.lengths[kind.lengths.len() / 2]),
            percent(total(kind) / whole),
            times.moment(kind.start.unwrap_or(0.0)),
            times.moment(kind.end),
            kind.critical.map(|time| times.length(time)).unwrap_or_default(),
        ]
    });
    let critical = if path.is_empty() { "" } else { "critical" };
    let figures = ["jobs", "median", "of all time", "first start", "last end", critical];
    table(out, &Vec::from_iter([Left("kind")].into_iter().chain(figures.map(Right))), rows)?;
    rest(out, count, MOST_KINDS)
}

/// A chain of jobs on one line: by name if that fits, and otherwise by kind, as in `align ×14`.
pub(super) fn chain(jobs: &[(JobId, &str)], kinds: Option<&Kinds>) -> String {
    let mut steps = Vec::from_iter(jobs.iter().map(|(_, name)| (name.to_string(), 1)));
    let width = |step: &(String, usize)| step.0.chars().count() + " → ".chars().count();
    if let Some(kinds) = kinds.filter(|_| steps.iter().map(width).sum::<usize>() > LINE_WIDTH) {
        let runs = jobs.chunk_by(|a, b| kinds.of_job(a.0) == kinds.of_job(b.0));
        steps = Vec::from_iter(runs.map(|run| match &kinds.names()[kinds.of_job(run[0].0)] {
            name if run.len() == 1 => (name.clone(), 1),
            name => (format!("{name} ×{}", run.len()), run.len()),
        }));
    }
    // Steps are taken from both ends in turn, at least one from each. A single one is not left out.
    let (mut middle, mut used) = (0..steps.len(), 0);
    for turn in 0..steps.len() {
        used += width(&steps[if turn % 2 == 0 { middle.start } else { middle.end - 1 }]);
        match turn % 2 {
            _ if used > LINE_WIDTH && turn >= 2 && middle.len() > 1 => break,
            0 => middle.start += 1,
            _ => middle.end -= 1,
        }
    }
    let skipped: usize = steps[middle.clone()].iter().map(|step| step.1).sum();
    steps.splice(middle, (skipped > 0).then(|| (format!("({skipped} more)"), 0)));
    Vec::from_iter(steps.into_iter().map(|step| step.0)).join(" → ")
}
