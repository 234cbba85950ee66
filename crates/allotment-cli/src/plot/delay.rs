//! The tail of the delays, and its bounds.

use allotment::stats::{DelayReport, cantelli_estimate, markov_estimate, thin, upper_limit};
use anyhow::Result;
use plotters::prelude::{Circle, Color};

use super::axis::Axis;
use super::chart::{figure, guide, key, line, panel};
use super::{BLUE, GREEN, GREY, ORANGE};
use crate::text::{counted, level, percent_at_most, rounded};

const POINTS: u32 = 500;
/// Delays that reach this many times their median get a logarithmic axis.
const LONG_TAIL: f64 = 100.0;

pub(crate) fn delay(samples: &[f64], report: &DelayReport) -> Result<String> {
    let DelayReport { threshold, count, mean, confidence, .. } = *report;
    let mut sorted = thin(samples, report.stride);
    sorted.sort_unstable_by(f64::total_cmp);
    let x = delay_axis(&sorted, threshold);
    let y = Axis::log((0.99 / count as f64).min(report.upper_limit), 1.0).in_percent();
    let reaching = |delay: f64| count - sorted.partition_point(|&other| other < delay) as u64;
    let curve = |chance: &dyn Fn(f64) -> Option<f64>| {
        let delays = (1..=POINTS).map(|at| x.value(f64::from(at) / f64::from(POINTS)));
        let points = delays.filter_map(|delay| Some((delay, chance(delay)?)));
        Vec::from_iter(points.filter(|&(_, chance)| y.share(chance) > 0.0))
    };
    let cantelli = |delay| cantelli_estimate(mean, report.std_dev?.powi(2), delay).ok();
    let limit = |delay| upper_limit(reaching(delay), count, confidence).ok();
    let curves = [
        ("measured", BLUE, curve(&|delay| Some(reaching(delay) as f64 / count as f64))),
        ("upper limit", ORANGE, curve(&limit)),
        ("Cantelli's estimate", GREEN, curve(&cantelli)),
        ("Markov's estimate", GREY, curve(&|delay| markov_estimate(mean, delay).ok())),
    ];

    let (chance, shown) = (percent_at_most(report.upper_limit), rounded(threshold, 9));
    let doubt = if report.warnings.is_empty() { "" } else { ", if they are independent" };
    let title = format!("At most {chance} of delays reach {shown}{doubt}");
    let (samples, sure) = (counted(count as usize, "sample"), level(confidence.level()));
    let subtitle = format!("{} of {samples} did; the limit has {sure} confidence", report.exceeded);
    figure(&title, &subtitle, 440, |area| {
        key(area, &curves.each_ref().map(|&(name, colour, _)| (name, colour)))?;
        let mut panel = panel(area, ("Chance of reaching a delay", "delay"), &x, &y)?;
        guide(&mut panel, [(threshold, 0.0), (threshold, 1.0)])?;
        for (_, colour, points) in curves.into_iter().rev() {
            line(&mut panel, colour, points)?;
        }
        panel.draw_series([Circle::new((threshold, report.upper_limit), 5, ORANGE.filled())])?;
        Ok(())
    })
}

fn delay_axis(sorted: &[f64], threshold: f64) -> Axis {
    let positive = &sorted[sorted.partition_point(|&delay| delay <= 0.0)..];
    let high = 1.05 * positive.last().map_or(threshold, |longest| longest.max(threshold));
    match positive.get(positive.len() / 2) {
        Some(median) if high > LONG_TAIL * median => {
            Axis::log(positive[positive.len() / 10].min(threshold), high)
        }
        _ => Axis::linear(0.0, high, 12),
    }
}
