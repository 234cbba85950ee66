//! The curves of a search for capacity.

use plotters::prelude::{Circle, Color, EmptyElement, Text};

use crate::axis::Axis;
use crate::chart::{Result, figure, font, guide, key, line, panel};
use crate::style::{BLUE, INK, MUTED, ORANGE, WIDTH, label_width, shortened};
use crate::text::shown_unit;

/// How a time falls as the cluster grows, with the limit on it and the size that was chosen.
pub fn capacity(
    (title, subtitle): (&str, &str),
    (size_name, time_name): (&str, &str),
    curve: &[(usize, f64)],
    (limit, chosen): (f64, Option<usize>),
    seconds_per_unit: Option<f64>,
) -> Result<String> {
    // Far above the limit the curve would flatten the part that matters.
    let shortest = curve.iter().map(|point| point.1).fold(f64::INFINITY, f64::min);
    let is_near = |point: &&(usize, f64)| limit == 0.0 || point.1 <= 20.0 * limit.max(shortest);
    let curve =
        Vec::from_iter(curve.iter().filter(is_near).map(|&(size, time)| (size as f64, time)));
    let longest = curve.iter().map(|point| point.1).fold(limit, f64::max);
    let (factor, unit) = shown_unit(longest, seconds_per_unit);
    let [low, high] = [curve.first(), curve.last()].map(|point| point.map_or(1.0, |it| it.0));
    let (low, high) = (low - 1.0, high + 1.0);
    figure(title, subtitle, 380, |area| {
        let x = Axis::linear(low, high, ((high - low) as usize).clamp(2, 10));
        let y = Axis::linear(0.0, 1.05 * longest * factor, 7);
        let mut panel = panel(area, (&format!("{time_name}, in {unit}"), size_name), &x, &y)?;
        guide(&mut panel, [(low, limit * factor), (high, limit * factor)])?;
        let points = curve.iter().map(|&(size, time)| (size, time * factor));
        line(&mut panel, BLUE, points.clone())?;
        panel.draw_series(points.map(|point| match chosen == Some(point.0 as usize) {
            true => Circle::new(point, 6, ORANGE.filled()),
            false => Circle::new(point, 3, BLUE.filled()),
        }))?;
        key(area, &[("tried", BLUE), ("fewest that are enough", ORANGE), ("limit", MUTED)])
    })
}

/// What it costs to be done by each time. `curve` has mixes of machines, fastest first, each with its
/// name, its end and its cost. The limit is marked, and the cheapest mix within it.
pub fn cost(
    (title, subtitle): (&str, &str),
    curve: &[(String, f64, f64)],
    limit: f64,
    seconds_per_unit: Option<f64>,
) -> Result<String> {
    let chosen = curve.iter().rposition(|mix| mix.1 <= limit);
    // Far above the answer's cost, the curve would flatten the part that matters.
    let dearest = chosen.or(curve.len().checked_sub(1)).map_or(0.0, |at| 3.0 * curve[at].2);
    let shown = Vec::from_iter(curve.iter().enumerate().filter(|(_, mix)| mix.2 <= dearest));
    let latest = curve.last().map_or(limit, |mix| mix.1.max(limit));
    let (factor, unit) = shown_unit(latest, seconds_per_unit);
    let x = Axis::linear(0.0, 1.15 * latest * factor, 10);
    let y = Axis::linear(0.0, 1.15 * shown.first().map_or(0.0, |(_, mix)| mix.2), 7);
    let (title, subtitle) = (shortened(title, 100), shortened(subtitle, 160));
    figure(&title, &subtitle, 440, |area| {
        let mut panel = panel(area, ("Cost", &format!("done after, in {unit}")), &x, &y)?;
        guide(&mut panel, [(limit * factor, 0.0), (limit * factor, y.value(1.0))])?;
        let ends = shown.iter().skip(1).map(|(_, mix)| mix.1 * factor).chain([x.value(1.0)]);
        let steps =
            shown.iter().zip(ends).map(|((_, it), end)| [(it.1 * factor, it.2), (end, it.2)]);
        line(&mut panel, BLUE, steps.flatten())?;
        // Names stand above and to the right of their points, where the curve leaves room.
        let mut named: Vec<(i32, i32, i32)> = Vec::new();
        for &(at, (name, end, cost)) in shown.iter().filter(|it| Some(it.0) == chosen).chain(&shown)
        {
            let (point, name) = ((end * factor, *cost), shortened(name, 40));
            let (size, colour) = if Some(at) == chosen { (6, ORANGE) } else { (3, BLUE) };
            panel.draw_series([Circle::new(point, size, colour.filled())])?;
            let ((left, top), width) = (panel.backend_coord(&point), label_width(&name) as i32);
            let is_clear = |it: &(i32, i32, i32)| {
                (it.2 - top).abs() > 14 || it.1 < left || left + width < it.0
            };
            if named.iter().all(is_clear) && left + width < WIDTH as i32 {
                named.push((left, left + width, top));
                panel.draw_series([
                    EmptyElement::at(point) + Text::new(name, (7, -10), font(11.0, INK))
                ])?;
            }
        }
        key(area, &[("tried", BLUE), ("cheapest in time", ORANGE), ("limit", MUTED)])
    })
}
