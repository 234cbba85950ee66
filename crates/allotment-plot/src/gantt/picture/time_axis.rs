//! The axis of time: by the clock, in a real unit, or in the file's own.

use svg::{Document, Node};

use super::canvas::{line, text};
use crate::axis::Axis;
use crate::gantt::Span;
use crate::style::{MUTED, RULE};
use crate::text::Times;

const MOST_TICKS: usize = 14;
/// The seconds between two ticks that a clock's axis may have.
const CLOCK_STEPS: [u32; 15] =
    [1, 5, 15, 30, 60, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
/// A longer unit is taken once the chart spans this many of it.
const FEWEST_UNITS: f64 = 6.0;

pub(super) struct TimeAxis {
    /// In the chart's unit.
    axis: Axis,
    title: String,
    pub(super) x: Span,
}

impl TimeAxis {
    /// From 0 to a little past `end`.
    pub(super) fn new(end: f64, times: Times<'_>, x: Span) -> Self {
        let mut axis = Axis::linear(0.0, 1.02 * end, MOST_TICKS);
        let Some((unit, _)) = times.unit() else {
            return Self { axis, title: "time, in the file's unit".to_owned(), x };
        };
        let span = axis.value(1.0) * unit;
        if let (Some(start), Some(ticks)) = (times.clock(0.0), clock_ticks(times, span, unit)) {
            axis.ticks = ticks;
            return Self { axis, title: format!("clock time, from {start}"), x };
        }
        let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0)];
        // A file in hours may count those of work, which do not make days.
        let is_fit = |&(_, seconds): &(&str, f64)| {
            seconds == unit || span >= FEWEST_UNITS * seconds && (unit < 3600.0 || seconds < unit)
        };
        let (name, seconds) = units.into_iter().find(is_fit).unwrap_or(("seconds", 1.0));
        let ticks = Axis::linear(0.0, span / seconds, MOST_TICKS).ticks;
        axis.ticks = ticks.into_iter().map(|(at, label)| (at * seconds / unit, label)).collect();
        Self { axis, title: format!("time in {name}"), x }
    }

    pub(super) fn x_at(&self, time: f64) -> f64 {
        self.x.0 + (self.x.1 - self.x.0) * self.axis.share(time)
    }

    /// Draws lines over this height, and labels below it. Returns where those end.
    pub(super) fn draw(&self, sheet: &mut Document, y: Span) -> f64 {
        for (time, label) in &self.axis.ticks {
            let x = self.x_at(*time);
            sheet.append(line((x, y.0), (x, y.1 + 6.0), RULE));
            sheet.append(text((x, y.1 + 17.0), MUTED, label).set("text-anchor", "middle"));
        }
        let middle = (f64::midpoint(self.x.0, self.x.1), y.1 + 35.0);
        sheet.append(text(middle, MUTED, &self.title).set("text-anchor", "middle"));
        middle.1
    }
}

/// Ticks by the clock over `span` seconds; `None` if even days are too short a step.
fn clock_ticks(times: Times<'_>, span: f64, unit: f64) -> Option<Vec<(f64, String)>> {
    let is_fit = |step: &f64| *step >= times.tick() * unit && span / step < MOST_TICKS as f64;
    let step = CLOCK_STEPS.into_iter().map(f64::from).find(is_fit)?;
    let tick = |count: u32| {
        let time = f64::from(count) * step / unit;
        let clock = times.clock(time)?;
        let hour = &clock[clock.find(':')?.checked_sub(2)?..][.."00:00:00".len()];
        let label = match step {
            ..60.0 => hour.to_owned(),
            ..86_400.0 => hour[.."00:00".len()].to_owned(),
            _ => clock.replace(hour, "").trim().to_owned(),
        };
        Some((time, label))
    };
    (0..=(span / step) as u32).map(tick).collect()
}
