//! Waits and utilisation under each policy.

use allotment_sim::{Comparison, Period, Run};
use allotment_stats::{Interval, Summary};
use plotters::prelude::{Color, PathElement, RGBColor, WHITE};

use crate::axis::Axis;
use crate::chart::{Area, Result, bar, figure, line, panel};
use crate::style::{BLUE, GREEN, INK, ORANGE, PURPLE, RED, blend};
use crate::text::{counted, level, percent, rounded, shown_unit};

/// More points than this over time show noise, not the policies.
const POINTS: usize = 48;
const PALETTE: [RGBColor; 7] =
    [BLUE, ORANGE, GREEN, PURPLE, RGBColor(0x8f, 0x6b, 0x4a), RGBColor(0xc2, 0x5a, 0x9e), RED];

/// Waits and utilisation under each policy. Times are in a unit of so many seconds, if known.
pub fn simulation(comparison: &Comparison, seconds_per_unit: Option<f64>) -> Result<String> {
    let Comparison { runs, replications, confidence, .. } = comparison;
    let jobs = runs.first().map_or(0, |run| run.figures.submitted / u64::from(*replications));
    let mut subtitle = format!("Each policy gets the same {}", counted(jobs as usize, "job"));
    if *replications > 1 {
        subtitle += &format!(
            ". Bars are means of {replications} replications with {} intervals; lines follow the \
             first",
            level(*confidence)
        );
    }
    let longest = |time: fn(&Run) -> Option<f64>| runs.iter().filter_map(time).fold(0.0, f64::max);
    let (factor, wait_unit) = shown_unit(longest(|run| run.figures.mean_wait), seconds_per_unit);
    let clock = shown_unit(longest(|run| run.makespan), seconds_per_unit);
    let bars_height = 90 + 28 * runs.len() as u32;
    figure("Waits and utilisation by policy", &subtitle, bars_height + 320, |area| {
        let (top, bottom) = area.split_vertically(bars_height);
        let (top, bottom) = (top.split_evenly((1, 2)), bottom.split_evenly((1, 2)));
        let wait = |run: &Run| (run.figures.mean_wait, run.figures.intervals.mean_wait);
        let usage = |run: &Run| (run.figures.utilization, run.figures.intervals.utilization);
        bars(&top[0], &format!("Mean wait, in {wait_unit}"), runs, (Unit::Number, factor), wait)?;
        bars(&top[1], "Utilisation", runs, (Unit::Share, 1.0), usage)?;
        lines(&bottom[0], "Jobs waiting", runs, Unit::Number, clock, |period| Some(period.queue))?;
        lines(&bottom[1], "Utilisation over time", runs, Unit::Share, clock, |period| {
            period.utilization
        })
    })
}

#[derive(Clone, Copy)]
enum Unit {
    Number,
    Share,
}

impl Unit {
    /// An axis that holds the values, and this much more for their labels.
    fn axis(self, values: impl Iterator<Item = f64>, room: f64) -> Axis {
        match self {
            Self::Number => Axis::linear(0.0, room * values.fold(0.0, f64::max), 7),
            Self::Share => Axis::linear(0.0, room, 6).in_percent(),
        }
    }

    /// An interval from few replications can reach past all that is possible.
    fn capped(self, value: f64) -> f64 {
        match self {
            Self::Number => value,
            Self::Share => value.min(1.0),
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Number => rounded(value, 3),
            Self::Share => percent(value),
        }
    }
}

fn colour(policy: usize) -> RGBColor {
    let paleness = 0.35 * (policy / PALETTE.len()).min(2) as f64;
    blend(PALETTE[policy % PALETTE.len()], WHITE, paleness)
}

fn bars(
    area: &Area<'_>,
    caption: &str,
    runs: &[Run],
    (unit, factor): (Unit, f64),
    figure: impl Fn(&Run) -> (Option<f64>, Option<Interval>),
) -> Result<()> {
    let end = |(value, interval): (Option<f64>, Option<Interval>)| {
        unit.capped(factor * interval.map(|it| it.high()).or(value).unwrap_or(0.0))
    };
    let x = unit.axis(runs.iter().map(&figure).map(end), 1.17);
    let y = Axis::names(runs.iter().map(|run| run.policy.as_str()));
    let mut panel = panel(area, (caption, ""), &x, &y)?;
    for (at, figure @ (value, interval)) in runs.iter().map(figure).enumerate() {
        let (middle, label) =
            (-(at as f64), value.map_or("none".to_owned(), |it| unit.show(factor * it)));
        let edges = (middle + 0.32, middle - 0.32);
        bar(&mut panel, (factor * value.unwrap_or(0.0), colour(at)), edges, (end(figure), label))?;
        let ends = interval.map(|it| [(factor * it.low(), middle), (end(figure), middle)]);
        panel.draw_series(ends.map(|ends| PathElement::new(ends, INK.stroke_width(2))))?;
    }
    Ok(())
}

fn lines(
    area: &Area<'_>,
    caption: &str,
    runs: &[Run],
    unit: Unit,
    (factor, clock): (f64, &str),
    figure: impl Fn(&Period) -> Option<f64>,
) -> Result<()> {
    let point = |periods: &[Period]| {
        let mean = Summary::of(periods.iter().filter_map(&figure)).ok()?.mean()?;
        Some((f64::midpoint(periods.first()?.from, periods.last()?.until), mean))
    };
    let curve = |run: &Run| {
        let merged = run.timeline.len().div_ceil(POINTS).max(1);
        Vec::from_iter(run.timeline.chunks(merged).filter_map(point))
    };
    let curves = Vec::from_iter(runs.iter().map(curve));
    let periods = runs.iter().flat_map(|run| &run.timeline);
    let start = periods.clone().map(|it| it.from).reduce(f64::min).unwrap_or(0.0);
    let x = Axis::linear(0.0, factor * periods.map(|it| it.until - start).fold(0.0, f64::max), 7);
    let y = unit.axis(curves.iter().flatten().map(|&(_, value)| value), 1.02);
    let mut panel =
        panel(area, (caption, &format!("time since the first arrival, in {clock}")), &x, &y)?;
    for (at, curve) in curves.into_iter().enumerate() {
        line(
            &mut panel,
            colour(at),
            curve.into_iter().map(|(time, value)| (factor * (time - start), value)),
        )?;
    }
    Ok(())
}
