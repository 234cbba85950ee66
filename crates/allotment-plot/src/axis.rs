//! One type of axis for numbers, powers of ten, shares and names.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::style::label_width;
use crate::text::rounded;

#[derive(Clone)]
pub(crate) struct Axis {
    range: Range<f64>,
    is_log: bool,
    pub(crate) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From `low` to `high`, or to one more if they are equal.
    pub(crate) fn linear(low: f64, high: f64, most_ticks: usize) -> Self {
        let span = if high > low { high - low } else { 1.0 };
        // plotters loses its way among huge and tiny numbers, so it gets those of one digit.
        let unit = 10_f64.powi(span.log10().floor().max(-300.0) as i32);
        let points = RangedCoordf64::from(low / unit..(low + span) / unit).key_points(most_ticks);
        let ticks = points.into_iter().map(|point| (point * unit, short(point * unit))).collect();
        Self { range: low..low + span, is_log: false, ticks }
    }

    /// From the power of ten at or below `low`, which must be above 0, to `high`.
    pub(crate) fn log(low: f64, high: f64) -> Self {
        let first = low.log10().floor().max(-300.0) as i32;
        let last = (high.log10().floor() as i32).max(first + 1);
        let powers = (first..=last).rev().step_by((last - first) as usize / 9 + 1);
        let ticks = powers.map(|power| 10_f64.powi(power)).map(|at| (at, short(at))).collect();
        Self { range: 10_f64.powi(first)..high.max(10_f64.powi(last)), is_log: true, ticks }
    }

    /// Name number `n` lies at `-n`, so that the first is on top.
    #[cfg(any(feature = "logistic", feature = "sim"))]
    pub(crate) fn names<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        const LONGEST_NAME: usize = 22;
        let tick = |(at, name)| (-(at as f64), crate::style::shortened(name, LONGEST_NAME));
        let ticks: Vec<_> = names.enumerate().map(tick).collect();
        Self { range: 0.5 - ticks.len().max(1) as f64..0.5, is_log: false, ticks }
    }

    pub(crate) fn is_of_names(&self) -> bool {
        self.range.start < 0.0
    }

    pub(crate) fn in_percent(mut self) -> Self {
        for (share, label) in &mut self.ticks {
            *label = format!("{}%", rounded(100.0 * *share, 6));
        }
        self
    }

    /// Where the value lies, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let Range { start, end } = self.range;
        let warp = |value: f64| if self.is_log { value.ln() } else { value };
        (warp(value.clamp(start, end)) - warp(start)) / (warp(end) - warp(start))
    }

    /// The value that lies there.
    pub(crate) fn value(&self, share: f64) -> f64 {
        let Range { start, end } = self.range;
        if self.is_log {
            start.powf(1.0 - share) * end.powf(share)
        } else {
            start + share * (end - start)
        }
    }

    pub(crate) fn label_width(&self) -> f64 {
        self.ticks.iter().map(|(_, label)| label_width(label)).fold(0.0, f64::max)
    }
}

/// `250`, `250k`, `2.5M`.
fn short(value: f64) -> String {
    // A tick can fall a hair short of a million.
    match rounded(value, 6).parse().unwrap_or(value) {
        1e3..1e6 => rounded(value / 1e3, 6) + "k",
        1e6..1e9 => rounded(value / 1e6, 6) + "M",
        1e9..1e12 => rounded(value / 1e9, 6) + "G",
        1e12..1e15 => rounded(value / 1e12, 6) + "T",
        _ => rounded(value, 6),
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * self.share(*value)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_wanted = !hint.weight().allow_light_points();
        self.ticks.iter().map(|&(at, _)| at).filter(|_| is_wanted).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(at, _)| at == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        Vec::from_iter(axis.ticks.iter().map(|(_, label)| label.as_str())).join(" ")
    }

    #[test]
    fn ticks_are_round_at_any_size() {
        assert_eq!(labels(&Axis::linear(0.0, 0.0, 3)), "0 0.5 1");
        assert_eq!(labels(&Axis::linear(0.0, 1.2e6, 3)), "0 500k 1M");
        assert!(labels(&Axis::linear(0.0, 1.39e6, 14)).contains("900k 1M"));
        assert_eq!(labels(&Axis::linear(0.0, 2.2e100, 3)), "0 1e100 2e100");
        assert_eq!(labels(&Axis::linear(0.0, 2.2e-30, 3)), "0 1e-30 2e-30");
        assert_eq!(labels(&Axis::log(0.02, 1.0).in_percent()), "100% 10% 1%");
    }
}
