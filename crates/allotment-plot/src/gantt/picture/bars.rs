//! The jobs: their waits, their bars, the critical path, and on top of all lines their names.

use allotment_io::terminal_safe;
use plotters::style::WHITE;
use svg::Node;
use svg::node::element::{Group, Rectangle, Title};

use super::Picture;
use super::canvas::{line, px, rectangle, text};
use crate::gantt::{Bar, Span};
use crate::kinds::path_ends;
use crate::style::{INK, MUTED, blend, fitted, hex, ink_on, label_width, shortened};

/// More pieces than this are too small to point at, so they are drawn as areas of colour.
const MOST_PIECES: usize = 8000;
/// With more bars than this, lines for their waits would hide the idle time.
const MOST_WAITS: usize = 400;
/// Of a longer critical path only the end is framed...
const MOST_FRAMES: usize = 2000;
/// ...and its jobs are joined by lines up to this many.
const MOST_LINKS: usize = 60;
const NAME_SIZE: f64 = 11.0;
/// The height of a name with its descenders.
const NAME_HEIGHT: f64 = 13.0;
/// A name that is cut to fewer letters says nothing.
const FEWEST_LETTERS: usize = 7;

/// A bar's place on the sheet. Its highest piece comes first.
pub(super) struct Placed {
    pub(super) bar: usize,
    pub(super) x: Span,
    pub(super) pieces: Vec<Span>,
}

pub(super) fn frame(x: Span, y: Span) -> Rectangle {
    let thickness = ((y.1 - y.0).min(x.1 - x.0) / 6.0).clamp(0.8, 2.0);
    rectangle(x, y, "none").set("stroke", hex(INK)).set("stroke-width", px(thickness))
}

impl Picture<'_> {
    pub(super) fn bars(&mut self) {
        let chart = self.chart;
        let placed = chart.layout.bars().filter_map(|(bar, pieces)| {
            let pieces = pieces.into_iter().map(|y| self.y_of(y)).collect::<Option<_>>()?;
            let x = self.x_of((chart.bars[bar].start, chart.bars[bar].end));
            Some(Placed { bar, x, pieces })
        });
        let mut placed = Vec::from_iter(placed);
        placed.sort_unstable_by_key(|it| it.bar);
        if self.draws_waits() {
            placed.iter().for_each(|it| self.wait(it));
        }
        if chart.layout.pieces.len() > MOST_PIECES {
            self.raster(&placed);
        } else {
            let pieces = placed.iter().flat_map(|it| it.pieces.iter().map(move |&y| (it, y)));
            let group = pieces.fold(Group::new(), |group, (it, y)| group.add(self.piece(it, y)));
            self.sheet.append(group.set("shape-rendering", "crispEdges"));
        }
        self.limits();
        self.critical_path(&placed);
        let names = placed.iter().filter_map(|it| self.name(it));
        let names = names.fold(Group::new(), Group::add).set("pointer-events", "none");
        self.sheet.append(names.set("font-size", NAME_SIZE).set("text-anchor", "middle"));
    }

    /// A run's waits show as lines wherever the machine was idle meanwhile.
    pub(super) fn draws_waits(&self) -> bool {
        let bars = &self.chart.bars;
        bars.len() <= MOST_WAITS && bars.iter().any(|bar| bar.slot.is_none() && bar.cause.is_some())
    }

    fn wait(&mut self, placed: &Placed) {
        let (bar, y) = (&self.chart.bars[placed.bar], placed.pieces[0]);
        if bar.cause.is_some() {
            let (left, middle) = (self.axis.x_at(bar.ready), f64::midpoint(y.0, y.1));
            self.sheet.append(line((left, middle), (placed.x.0, middle), MUTED));
            self.sheet.append(line((left, middle - 3.0), (left, middle + 3.0), MUTED));
        }
    }

    /// Large pieces are told apart by a gap. Gaps would eat small ones, so those differ in shade.
    fn piece(&self, placed: &Placed, y: Span) -> Rectangle {
        let inset = |(from, to): Span| match to - from {
            8.0.. => (from.round(), to.round() - 1.0),
            size => (from, from + size.max(1.0)),
        };
        let is_small = (placed.x.1 - placed.x.0).min(y.1 - y.0) < 8.0;
        let paleness = if is_small { 0.09 * (placed.bar % 3) as f64 } else { 0.0 };
        let fill = hex(blend(self.chart.colours.of(placed.bar), WHITE, paleness));
        let tooltip = Title::new(self.tooltip(&self.chart.bars[placed.bar]));
        rectangle(inset(placed.x), inset(y), &fill).add(tooltip)
    }

    fn tooltip(&self, bar: &Bar<'_>) -> String {
        let (name, times) = (shortened(self.chart.batch.job_name(bar.job), 200), self.chart.times);
        let mut text = format!("{name}: {} to {}", times.moment(bar.start), times.moment(bar.end));
        text.extend(bar.deadline.map(|due| format!(", due {}", times.moment(due))));
        if bar.cause.is_some() && (bar.ready > 0.0 || bar.slot.is_none()) {
            text += &format!(", waited {}", times.length(bar.start - bar.ready));
        }
        text
    }

    fn critical_path(&mut self, placed: &[Placed]) {
        let path = &self.chart.path[self.chart.path.len().saturating_sub(MOST_FRAMES)..];
        let find = |bar: &usize| placed.binary_search_by_key(bar, |it| it.bar).ok();
        let mut last = None;
        for Placed { x, pieces, .. } in path.iter().filter_map(find).map(|at| &placed[at]) {
            let middle = f64::midpoint(pieces[0].0, pieces[0].1);
            if let Some(from) = last.replace((x.1, middle)).filter(|_| path.len() <= MOST_LINKS) {
                self.sheet.append(line(from, (x.0, middle), INK));
            }
            for &y in pieces {
                self.sheet.append(frame((x.0, x.1.max(x.0 + 0.5)), y));
            }
        }
    }

    /// The job's name along its bar, or upright if it only fits so. A patch in the bar's colour
    /// keeps lines off it.
    fn name(&self, placed: &Placed) -> Option<Group> {
        let (x, y) = (placed.x, placed.pieces[0]);
        let (width, height) = (x.1 - x.0, y.1 - y.0);
        let name = self.chart.batch.job_name(self.chart.bars[placed.bar].job);
        let fit = |name: &str, is_upright: bool, may_cut: bool| {
            let (along, across) = if is_upright { (height, width) } else { (width, height) };
            let room = (along - 7.0) * 12.0 / NAME_SIZE;
            let label = (across >= NAME_HEIGHT + 2.0).then(|| fitted(name, room))?;
            let says_enough = may_cut && label.chars().count() >= FEWEST_LETTERS;
            (says_enough || label == terminal_safe(name)).then_some((label, is_upright))
        };
        // The colour tells the kind, so the rest of the name says more than a cut one.
        let kind = &self.chart.colours.key[self.chart.colours.of_bar[placed.bar]].0;
        let end = path_ends(name).next().unwrap_or(name);
        let rest = end.strip_prefix(kind).or_else(|| end.strip_suffix(kind));
        let rest = rest.map(|rest| rest.trim_matches(|it: char| !it.is_alphanumeric()));
        let rest = rest.filter(|rest| rest.contains(char::is_alphabetic)).unwrap_or(end);
        let (label, is_upright) =
            [(name, false), (end, false), (rest, false), (rest, true)].into_iter().find_map(
                |(name, may_cut)| fit(name, false, may_cut).or_else(|| fit(name, true, may_cut)),
            )?;

        let colour = self.chart.colours.of(placed.bar);
        let middle = (px(f64::midpoint(x.0, x.1) - 0.5), px(f64::midpoint(y.0, y.1) - 0.5));
        let around = |middle: f64, size: f64| (middle - size / 2.0, middle + size / 2.0);
        let along = around(middle.0, label_width(&label) * NAME_SIZE / 12.0);
        let patch = rectangle(along, around(middle.1, NAME_HEIGHT - 1.0), &hex(colour));
        let group = Group::new().add(patch).add(text(middle, ink_on(colour), &label));
        Some(match is_upright {
            true => group.set("transform", format!("rotate(-90 {} {})", middle.0, middle.1)),
            false => group,
        })
    }
}
