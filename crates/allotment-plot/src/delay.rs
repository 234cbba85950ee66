//! The tail of the delays, and its bounds.

use allotment_io::Samples;
use allotment_stats::{
    DelayReport, QuantileReport, cantelli_estimate, markov_estimate, upper_limit,
};
use plotters::prelude::{Circle, Color};

use crate::axis::Axis;
use crate::chart::{Result, figure, guide, key, line, panel};
use crate::style::{BLUE, GREEN, GREY, ORANGE};
use crate::text::{counted, level};

const POINTS: u32 = 500;
/// Delays that reach this many times their median get a logarithmic axis.
const LONG_TAIL: f64 = 100.0;

/// The chance of reaching each delay, with marks at a promised quantile and at a threshold.
pub fn delay(
    title: &str,
    samples: &Samples,
    report: &DelayReport,
    promise: Option<&QuantileReport>,
    threshold: Option<f64>,
) -> Result<String> {
    let DelayReport { count, kept, mean, confidence, .. } = *report;
    let promised = promise.and_then(|at| Some((at.upper_limit?, 1.0 - at.quantile)));
    let bounded = threshold.map(|threshold| (threshold, report.upper_limit));
    let marks =
        Vec::from_iter(promised.into_iter().chain(bounded).filter(|mark| mark.0.is_finite()));
    let mut sorted = samples.values().to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let answered = &sorted[..sorted.partition_point(|delay| delay.is_finite())];
    let x =
        delay_axis(answered, threshold.unwrap_or(if report.max > 0.0 { report.max } else { 1.0 }));
    let rarest = marks.iter().fold(0.99 / count as f64, |rarest, mark| rarest.min(mark.1));
    let y = Axis::log(rarest, 1.0).in_percent();
    let reaching = |delay: f64| count - sorted.partition_point(|&other| other < delay) as u64;
    let curve = |chance: &dyn Fn(f64) -> Option<f64>| {
        let delays = (1..=POINTS).map(|at| x.value(f64::from(at) / f64::from(POINTS)));
        let points = delays.filter_map(|delay| Some((delay, chance(delay)?)));
        Vec::from_iter(points.filter(|&(_, chance)| y.share(chance) > 0.0))
    };
    let cantelli = |delay| cantelli_estimate(mean, report.std_dev?.powi(2), delay).ok();
    let limit =
        |delay| upper_limit((reaching(delay) * kept).div_ceil(count), kept, confidence).ok();
    let curves = [
        ("measured", BLUE, curve(&|delay| Some(reaching(delay) as f64 / count as f64))),
        ("upper limit", ORANGE, curve(&limit)),
        ("Cantelli's estimate", GREEN, curve(&cantelli)),
        ("Markov's estimate", GREY, curve(&|delay| markov_estimate(mean, delay).ok())),
    ];

    let (size, sure) = (counted(count as usize, "sample"), level(confidence.level()));
    let subtitle = format!("{size}; the limit has {sure} confidence if they are independent");
    let axis = samples.unit().map_or_else(|| "delay".to_owned(), |unit| format!("delay, {unit}"));
    figure(title, &subtitle, 440, |area| {
        key(area, &curves.each_ref().map(|&(name, colour, _)| (name, colour)))?;
        let mut panel = panel(area, ("Chance of reaching a delay", &axis), &x, &y)?;
        for (_, colour, points) in curves.into_iter().rev() {
            line(&mut panel, colour, points)?;
        }
        for (delay, chance) in marks {
            guide(&mut panel, [(delay, 0.0), (delay, 1.0)])?;
            panel.draw_series([Circle::new((delay, chance), 5, ORANGE.filled())])?;
        }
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
