//! A large run in a few lines: one for each kind of job.

use std::cmp::Reverse;
use std::io::{self, Write};

use allotment::JobId;
use allotment::plot::Kinds;
use allotment_runner::JobReport;

use crate::text::Column::{Left, Right};
use crate::text::{MOST_KINDS, duration, rest, table};

/// Writes the largest kinds in the order in which they start, each with the `states` of its jobs.
/// Times that are guessed are not shown.
pub(super) fn write(
    out: &mut dyn Write,
    (kinds, jobs): (&Kinds, &[JobReport]),
    states: fn(&[&JobReport]) -> String,
    is_timed: bool,
) -> io::Result<()> {
    let mut all = Vec::from_iter(kinds.names().iter().map(|name| (name, Vec::new())));
    jobs.iter().zip(0..).for_each(|(job, at)| all[kinds.of_job(JobId::new(at))].1.push(job));
    all.sort_by_key(|(_, jobs)| Reverse(jobs.len()));
    all.truncate(MOST_KINDS);
    let start = |jobs: &[&JobReport]| jobs.iter().filter_map(|job| job.start).reduce(f64::min);
    let order = |jobs: &[&JobReport]| start(jobs).unwrap_or(f64::INFINITY);
    all.sort_by(|a, b| order(&a.1).total_cmp(&order(&b.1)));
    let rows = all.iter().map(|(name, jobs)| {
        let mut lengths = Vec::from_iter(jobs.iter().filter_map(|job| Some(job.end? - job.start?)));
        lengths.sort_by(f64::total_cmp);
        let end = jobs.iter().filter_map(|job| job.end).reduce(f64::max);
        let [median, start, end] = [lengths.get(lengths.len() / 2).copied(), start(jobs), end]
            .map(|time| time.filter(|_| is_timed).map(duration).unwrap_or_default());
        [name.to_string(), states(jobs), median, start, end]
    });
    let [median, start, end] =
        ["median", "first start", "last end"].map(|name| Right(if is_timed { name } else { "" }));
    table(out, &[Left("kind"), Left("jobs"), median, start, end], rows)?;
    rest(out, kinds.names().len(), MOST_KINDS)
}
