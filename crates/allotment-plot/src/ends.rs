//! The chance that a plan has ended, over time.

use plotters::prelude::{Circle, Color};

use crate::axis::Axis;
use crate::chart::{Result, figure, guide, key, line, panel};
use crate::style::{BLUE, GREEN, GREY, ORANGE};
use crate::text::counted;

const POINTS: u32 = 500;
/// The axis leaves off this share of the latest ends, which can be far out.
const CUT_TAIL: f64 = 0.005;

/// The chance that a batch has ended, over time. `ends` are its simulated ends in rising order,
/// infinite where it never ended. They and the three marks are in the unit of this symbol.
pub fn ends(
    title: &str,
    ends: &[f64],
    unit: Option<&str>,
    planned: f64,
    promise: Option<f64>,
    asked_for: Option<f64>,
) -> Result<String> {
    let marks = [
        ("planned end", GREY, Some(planned)),
        ("promise", ORANGE, promise),
        ("asked for", GREEN, asked_for),
    ];
    let marks =
        Vec::from_iter(marks.iter().filter_map(|&(name, colour, at)| Some((name, colour, at?))));
    let ended = &ends[..ends.partition_point(|end| end.is_finite())];
    let latest =
        ended.get((ended.len() as f64 * (1.0 - CUT_TAIL)) as usize).map_or(0.0, |&end| end);
    let latest = marks.iter().fold(latest, |latest, mark| latest.max(mark.2));
    let x = Axis::linear(0.0, if latest > 0.0 { 1.05 * latest } else { 1.0 }, 12);
    let y = Axis::linear(0.0, 1.0, 6).in_percent();
    let chance = |by: f64| ended.partition_point(|&end| end <= by) as f64 / ends.len() as f64;

    let samples = counted(ends.len(), "simulation");
    let subtitle = format!("From {samples} of the schedule with random run times");
    let note = unit.map_or_else(|| "time".to_owned(), |unit| format!("time, {unit}"));
    figure(title, &subtitle, 440, |area| {
        key(area, &Vec::from_iter(marks.iter().map(|&(name, colour, _)| (name, colour))))?;
        let mut panel = panel(area, ("Chance that the batch has ended", &note), &x, &y)?;
        let times = (0..=POINTS).map(|at| x.value(f64::from(at) / f64::from(POINTS)));
        line(&mut panel, BLUE, times.map(|by| (by, chance(by))))?;
        for &(_, colour, at) in &marks {
            guide(&mut panel, [(at, 0.0), (at, chance(at))])?;
            panel.draw_series([Circle::new((at, chance(at)), 5, colour.filled())])?;
        }
        Ok(())
    })
}
