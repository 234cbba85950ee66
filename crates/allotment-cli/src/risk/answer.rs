//! The text of `risk`.

use std::io::{self, Write};

use allotment::{ByTime, DeadlineRisk, Odds, RiskReport};

use super::Promise;
use crate::text::Column::{Left, Right};
use crate::text::{counted, fact, level, percent, rest, rounded, table};

/// The text lists this many deadlines, and this many jobs that decide the end.
const LISTED: usize = 10;

pub(super) fn write(out: &mut dyn Write, source: &Promise<'_>) -> io::Result<()> {
    let (report, risk, unit) = (&source.report, source.risk, source.unit());
    writeln!(out, "{}\n", source.sentence())?;
    if let Some(ByTime { by, odds, .. }) = &report.by {
        let [chance, at_least] = shown(odds);
        let by = rounded(*by, 9);
        fact(
            out,
            "chance",
            format_args!("{chance} to end by {by}{unit}; at least {at_least} after sampling error"),
        )?;
    }
    let planned = source.schedule.makespan() as f64;
    let [kept, _] = shown(&risk.chance_by(planned).into());
    fact(
        out,
        "planned end",
        format_args!("{}, kept with a chance of {kept}", source.show(planned)),
    )?;
    fact(out, "mean end", source.show(risk.mean().unwrap_or(f64::INFINITY)))?;
    if report.never_ends > 0.0 {
        let share = rounded(100.0 * report.never_ends, 3);
        fact(
            out,
            "never ends",
            format_args!("in {share}% of the samples, as a job overruns the last window"),
        )?;
    }
    if !report.deadlines.is_empty() {
        let [chance, _] = shown(&risk.all_on_time().into());
        fact(out, "deadlines", format_args!("all kept with a chance of {chance}"))?;
    }
    let margin = "the promise allows for sampling error, and the times below do not";
    fact(out, "samples", format_args!("{}; {margin}", report.samples))?;
    for assumption in assumptions(report) {
        fact(out, "assumes", assumption)?;
    }

    let rows = report
        .quantiles
        .iter()
        .map(|it| [level(it.quantile), source.show(risk.quantile(it.quantile))]);
    table(out, &[Right("chance"), Right("ends by")], rows)?;
    if !report.deadlines.is_empty() {
        let rows = report.deadlines.iter().take(LISTED).map(
            |DeadlineRisk { job, deadline, odds, .. }| {
                let [chance, at_least] = shown(odds);
                [(*job).to_owned(), rounded(*deadline, 9) + &unit, chance, at_least]
            },
        );
        table(out, &[Left("job"), Right("deadline"), Right("on time"), Right("at least")], rows)?;
        rest(out, report.deadlines.len(), LISTED)?;
    }
    let rows = report
        .critical
        .iter()
        .take(LISTED)
        .map(|job| [job.job.to_owned(), percent(job.critical), percent(job.largest_overrun)]);
    table(
        out,
        &[Left("decides the end"), Right("on the critical path"), Right("as its largest overrun")],
        rows,
    )?;
    rest(out, report.critical.len(), LISTED)
}

/// Rounded down, so that only a certainty is 100%.
fn shown(odds: &Odds) -> [String; 2] {
    [odds.chance, odds.chance_at_least].map(|chance| percent((1e3 * chance + 1e-9).floor() / 1e3))
}

fn assumptions(report: &RiskReport<'_>) -> impl Iterator<Item = String> {
    let basis = report.basis;
    let as_before = format!("run times vary as in {} of the history", counted(basis.runs, "run"));
    let by_jobs = [
        (basis.learned - basis.slow_together, &*as_before),
        (
            basis.slow_together,
            "run times vary as in the history, but all together, as no column `run` tells its runs apart",
        ),
        (basis.guessed, "a wide guess from the other kinds"),
        (
            basis.with_cv,
            "run times are lognormal and vary independently; --history learns how they do",
        ),
        (basis.exact, "run times are exact"),
        (basis.contradicted, "the history is right, and not the shorter durations of the file"),
    ];
    let lines = by_jobs.into_iter().filter(|line| line.0 > 0);
    let mut lines =
        Vec::from_iter(lines.map(|(jobs, what)| format!("for {}: {what}", counted(jobs, "job"))));
    let cv = report.slowdown;
    lines.extend((cv > 0.0).then(|| format!("a further slowdown of each machine, with cv {cv}")));
    lines.into_iter()
}
