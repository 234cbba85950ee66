//! A comparison of policies as text for people.

use std::io::{self, Write};
use std::iter::once;

use allotment::sim::{Comparison, Figures, Run};
use allotment::stats::Interval;

use super::Findings;
use crate::text::Column::{Left, Right};
use crate::text::unit_for;
use crate::text::{
    counted, fact, fine_percent, level, percent, percent_at_most, rounded, seconds, table,
};

/// The name of a figure, and how to show it. A figure that no one has is left out.
type Measure<T> = (&'static str, fn(&T) -> Option<String>);

const OF_JOBS: [Measure<Figures>; 13] = [
    ("completed", |it| Some(it.completed.to_string())),
    ("dropped", |it| (it.dropped > 0).then(|| it.dropped.to_string())),
    ("never ran", |it| (it.waiting > 0).then(|| it.waiting.to_string())),
    ("mean wait", |it| estimate(it.mean_wait, it.intervals.mean_wait)),
    ("95% wait at most", |it| estimate(it.p95_wait, None)),
    ("longest wait", |it| estimate(it.max_wait, None)),
    ("mean response", |it| estimate(it.mean_response, it.intervals.mean_response)),
    ("mean slowdown", |it| estimate(it.mean_slowdown, it.intervals.mean_slowdown)),
    ("deadlines missed", |it| {
        (it.with_deadline > 0).then(|| percent(it.deadline_misses as f64 / it.with_deadline as f64))
    }),
    ("reached the threshold", |it| Some(fine_percent(it.delay.as_ref()?.measured))),
    ("  upper limit", |it| {
        Some(it.delay.as_ref()?.upper_limit.map_or("withheld".to_owned(), percent_at_most))
    }),
    ("share of the use", |it| it.share.filter(|&share| share < 1.0).map(percent)),
    ("utilisation", |it| it.utilization.map(percent)),
];

const OF_RUNS: [Measure<Run>; 5] = [
    ("  of it overhead", |it| it.overhead.filter(|&share| share > 0.0).map(percent)),
    ("makespan", |it| estimate(it.makespan, None)),
    ("fairness", |it| it.fairness.map(|index| format!("{index:.3}"))),
    ("wait against the first", |it| {
        let difference = it.wait_difference?;
        let sign = if difference.mean > 0.0 { "+" } else { "" };
        Some(format!("{sign}{}", estimate(Some(difference.mean), Some(difference))?))
    }),
    ("time spent deciding", |it| Some(seconds(it.deciding_seconds))),
];

fn estimate(value: Option<f64>, interval: Option<Interval>) -> Option<String> {
    let margin = interval.map(|it| format!(" ± {}", rounded(it.half_width, 2)));
    Some(rounded(value?, 4) + &margin.unwrap_or_default())
}

pub(super) fn write(out: &mut dyn Write, findings: &Findings<'_>, tenants: bool) -> io::Result<()> {
    let Comparison { seed, replications, confidence, runs, .. } = findings.comparison;
    let Some(first) = runs.first() else { return Ok(()) };
    let jobs = first.figures.submitted / u64::from(*replications);
    fact(out, "jobs", format_args!("{jobs} from {}", counted(first.tenants.len(), "tenant")))?;
    if findings.skipped > 0 {
        fact(out, "skipped", findings.skipped)?;
    }
    if *replications > 1 {
        let confidence = level(*confidence);
        fact(out, "replications", format_args!("{replications}; ± is a {confidence} interval"))?;
    }
    fact(out, "seed", seed)?;
    if let Some(unit) = findings.unit {
        fact(out, "times in", unit_for(unit).1)?;
    }
    if let Some(delay) = &first.figures.delay {
        fact(out, "threshold", delay.threshold)?;
    }

    let columns = Vec::from_iter(once(Left("")).chain(runs.iter().map(|run| Right(&run.policy))));
    let mut overall = rows(&OF_JOBS, &Vec::from_iter(runs.iter().map(|run| &run.figures)));
    overall.extend(rows(&OF_RUNS, &Vec::from_iter(runs)));
    table(out, &columns, overall.iter())?;
    for (at, tenant) in first.tenants.iter().enumerate().filter(|_| tenants) {
        let (heading, mut columns) = (format!("tenant {}", tenant.tenant), columns.clone());
        columns[0] = Left(&heading);
        let figures = Vec::from_iter(runs.iter().map(|run| &run.tenants[at].figures));
        table(out, &columns, rows(&OF_JOBS, &figures).iter())?;
    }
    let withheld = runs.iter().filter_map(|run| {
        Some([run.policy.clone(), run.figures.delay.as_ref()?.withheld.clone()?])
    });
    match withheld.clone().next() {
        Some(_) => table(out, &[Left("policy"), Left("why its limit is withheld")], withheld),
        None => Ok(()),
    }
}

/// A row for each measure, with a cell for each policy.
fn rows<T>(measures: &[Measure<T>], policies: &[&T]) -> Vec<Vec<String>> {
    let row = |(name, show): &Measure<T>| {
        let cells: Vec<_> = policies.iter().map(|policy| show(policy)).collect();
        cells.iter().any(Option::is_some).then(|| {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
            once((*name).to_owned()).chain(cells).collect()
        })
    };
    measures.iter().filter_map(row).collect()
}
