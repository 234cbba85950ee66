//! A Gantt chart as SVG. It uses nothing that only browsers can draw.

mod bars;
mod canvas;
mod notes;
mod raster;
mod time_axis;

use svg::node::element::path::Data;
use svg::node::element::{Group, Path, Title};
use svg::{Document, Node};

use self::canvas::{fill_of, line, px, rectangle, text};
use self::time_axis::TimeAxis;
use super::layout::Band;
use super::{Downtime, Gantt, Span};
use crate::style::{
    BLUE, GROUND, INK, MARGIN, MUTED, WIDTH, blend, fitted, hex, label_width, shortened,
};

const MOST_MACHINES: usize = 1000;
const LONGEST_NAME: usize = 24;
const LINE_HEIGHT: f64 = 15.0;
const STRIP_HEIGHT: f64 = 40.0;
const STRIP_GAP: f64 = 12.0;

struct Picture<'a> {
    chart: &'a Gantt<'a>,
    sheet: Document,
    axis: TimeAxis,
    /// Of the machines that are drawn.
    y: Span,
}

pub(super) fn draw(chart: &Gantt<'_>) -> String {
    let bands = &chart.layout.bands[..chart.layout.bands.len().min(MOST_MACHINES)];
    let names = chart.batch.problem().machine_ids().map(|id| chart.batch.machine_name(id));
    let names = Vec::from_iter(names.take(bands.len()).map(|name| shortened(name, LONGEST_NAME)));
    let sizes = bands.iter().map(|band| &band.size);
    let strips = chart.strips.iter().flat_map(|strip| [&strip.label, &strip.size]);
    let labels = names.iter().chain(sizes).chain(strips).map(|label| label_width(label));
    let x = (MARGIN + labels.fold(0.0, f64::max).round() + 10.0, f64::from(WIDTH) - MARGIN);
    let top = if chart.limits.is_empty() { 76.0 } else { 100.0 };
    let mut picture = Picture {
        chart,
        sheet: canvas::sheet(&chart.title),
        axis: TimeAxis::new(chart.end, chart.times, x),
        y: (top, top + bands.last().map_or(0.0, |band| band.y.1)),
    };
    picture.heading();
    picture.bands(bands, &names);
    let bottom = picture.y.1 + chart.strips.len() as f64 * (STRIP_GAP + STRIP_HEIGHT);
    picture.strips();
    let bottom = picture.axis.draw(&mut picture.sheet, (top, bottom));
    picture.downtimes();
    picture.bars();
    let bottom = picture.key(bottom);
    let bottom = picture.left_out(bottom);
    canvas::finish(picture.sheet, bottom + MARGIN)
}

impl Picture<'_> {
    fn x_of(&self, time: Span) -> Span {
        (self.axis.x_at(time.0), self.axis.x_at(time.1))
    }

    /// `None` for a machine that is not drawn.
    fn y_of(&self, y: Span) -> Option<Span> {
        Some((self.y.0 + y.0, self.y.0 + y.1)).filter(|y| y.0 < self.y.1)
    }

    fn heading(&mut self) {
        let (mut subtitle, machines) = (self.chart.subtitle.clone(), self.chart.layout.bands.len());
        if machines > MOST_MACHINES {
            subtitle += &format!("; the first {MOST_MACHINES} of {machines} machines are drawn");
        }
        let room = (f64::from(WIDTH) - 2.0 * MARGIN) * 12.0 / 18.0;
        let title = text((MARGIN, 28.0), INK, &fitted(&self.chart.title, room));
        self.sheet.append(title.set("font-size", 18).set("font-weight", "bold"));
        self.sheet.append(text((MARGIN, 51.0), MUTED, &subtitle).set("font-size", 13));
    }

    /// A label to the left of this height, with a second line if there is room.
    fn label(&mut self, y: Span, name: &str, size: &str) {
        let (x, middle) = (self.axis.x.0 - 10.0, f64::midpoint(y.0, y.1));
        let has_size = !size.is_empty() && y.1 - y.0 >= 2.0 * LINE_HEIGHT;
        let shift = if has_size { LINE_HEIGHT / 2.0 } else { 0.0 };
        self.sheet.append(text((x, middle - shift), INK, name).set("text-anchor", "end"));
        if has_size {
            self.sheet.append(text((x, middle + shift), MUTED, size).set("text-anchor", "end"));
        }
    }

    fn bands(&mut self, bands: &[Band], names: &[String]) {
        // Bands that touch share one ground.
        for run in bands.chunk_by(|a, b| a.y.1 == b.y.0) {
            let y = (self.y.0 + run[0].y.0, self.y.0 + run[run.len() - 1].y.1);
            self.sheet.append(rectangle(self.axis.x, y, &hex(GROUND)));
        }
        let mut labelled = f64::MIN;
        for (band, name) in bands.iter().zip(names) {
            let y = (self.y.0 + band.y.0, self.y.0 + band.y.1);
            if f64::midpoint(y.0, y.1) - labelled >= LINE_HEIGHT {
                labelled = f64::midpoint(y.0, y.1);
                self.label(y, name, &band.size);
            }
        }
    }

    fn downtimes(&mut self) {
        let (all, times) = (&self.chart.downtimes, self.chart.times);
        let touch = |a: &Downtime, b: &Downtime| {
            (a.kind, a.y) == (b.kind, b.y) && self.x_of(b.time).0 - self.x_of(a.time).1 < 0.5
        };
        let areas = all.chunk_by(touch).filter_map(|run| {
            let (first, until) = (&run[0], run[run.len() - 1].time.1.min(self.chart.end));
            let x = self.x_of((first.time.0, run[run.len() - 1].time.1));
            let [from, until] = [first.time.0, until].map(|time| times.moment(time));
            let tooltip = Title::new(format!("{}: {from} to {until}", first.kind.label()));
            Some(rectangle(x, self.y_of(first.y)?, &fill_of(first.kind)).add(tooltip))
        });
        self.sheet.append(areas.fold(Group::new(), Group::add));
    }

    fn strips(&mut self) {
        let mut bottom = self.y.1;
        for strip in &self.chart.strips {
            bottom += STRIP_GAP + STRIP_HEIGHT;
            let y = (bottom - STRIP_HEIGHT, bottom);
            self.label(y, &strip.label, &strip.size);
            self.sheet.append(rectangle(self.axis.x, y, &hex(GROUND)));
            let steps = strip.steps.iter().map(|&(time, share)| {
                (self.axis.x_at(time), bottom - STRIP_HEIGHT * f64::from(share))
            });
            let (steps, mut outline) =
                (Vec::from_iter(steps), Data::new().move_to((self.axis.x.0, bottom)));
            // Within one pixel only the last step shows.
            for steps in steps.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
                let (x, y) = steps[steps.len() - 1];
                outline = outline.horizontal_line_to(px(x)).vertical_line_to(px(y));
            }
            let area = Path::new().set("d", outline.vertical_line_to(bottom).close());
            self.sheet.append(area.set("fill", hex(blend(BLUE, GROUND, 0.5))));
        }
    }

    /// Dashed lines, with labels as far as those fit.
    fn limits(&mut self) {
        let mut taken: Vec<(Span, f64)> = Vec::new();
        for limit in &self.chart.limits {
            let (x, half) = (self.axis.x_at(limit.time), label_width(&limit.label) / 2.0);
            let middle = x.min(f64::from(WIDTH) - 8.0 - half).max(8.0 + half);
            let span = (middle - half, middle + half);
            let is_free = |y: &f64| {
                taken.iter().all(|(other, at)| at != y || other.1 < span.0 || span.1 < other.0)
            };
            if let Some(y) = [self.y.0 - 16.0, self.y.0 - 30.0].into_iter().find(is_free) {
                let label = text((middle, y), INK, &limit.label);
                self.sheet.append(label.set("text-anchor", "middle"));
                taken.push((span, y));
            }
            let line = line((x, self.y.0 - 7.0), (x, self.y.1 + 6.0), INK);
            self.sheet.append(line.set("stroke-dasharray", "5 4"));
        }
    }
}
