//! What stands below a chart: its key, and the jobs left out.

use svg::Node;

use super::Picture;
use super::bars::frame;
use super::canvas::{fill_of, line, rectangle, text};
use crate::style::{INK, MARGIN, MUTED, RED, WIDTH, fitted, hex, label_width, shortened};
use crate::text::counted;

const MOST_LEFT_OUT: usize = 10;
const LINE_HEIGHT: f64 = 18.0;
const SWATCH: f64 = 14.0;

enum Symbol {
    Fill(String),
    Frame,
    Line,
}

impl Picture<'_> {
    /// Returns where the key ends.
    pub(super) fn key(&mut self, top: f64) -> f64 {
        let chart = self.chart;
        let colours = chart.colours.key.iter().filter(|(label, _)| !label.is_empty());
        let entries = (colours.map(|(label, colour)| (Symbol::Fill(hex(*colour)), label.as_str())))
            .chain(chart.downtime_kinds().map(|kind| (Symbol::Fill(fill_of(kind)), kind.label())))
            .chain((!chart.path.is_empty()).then_some((Symbol::Frame, "critical path")))
            .chain(self.draws_waits().then_some((Symbol::Line, "waiting to start")));
        let (mut x, mut y) = (f64::INFINITY, top + 4.0);
        for (symbol, label) in entries {
            let label = shortened(label, 40);
            let width = SWATCH + 6.0 + label_width(&label);
            if x + width > self.axis.x.1 {
                (x, y) = (self.axis.x.0, y + 22.0);
            }
            let (across, down) = ((x, x + SWATCH), (y - SWATCH / 2.0, y + SWATCH / 2.0));
            match symbol {
                Symbol::Fill(fill) => self.sheet.append(rectangle(across, down, &fill)),
                Symbol::Frame => self.sheet.append(frame(across, down)),
                Symbol::Line => self.sheet.append(line((x, y), (x + SWATCH, y), MUTED)),
            }
            self.sheet.append(text((x + SWATCH + 6.0, y), INK, &label));
            x += width + 14.0;
        }
        y
    }

    /// Lists the heaviest below `top`. Returns where the list ends.
    pub(super) fn left_out(&mut self, top: f64) -> f64 {
        let (batch, all) = (self.chart.batch, &self.chart.left_out);
        if all.is_empty() {
            return top;
        }
        let mut y = top + 30.0;
        let heading = format!("Left out: {}", counted(all.len(), "job"));
        self.sheet.append(text((MARGIN, y), RED, &heading).set("font-size", 13));
        let names = all.iter().take(MOST_LEFT_OUT).map(|it| shortened(batch.job_name(it.0), 32));
        let x = MARGIN + 14.0 + names.clone().map(|name| label_width(&name)).fold(0.0, f64::max);
        for (name, (_, reason)) in names.zip(all) {
            y += LINE_HEIGHT;
            self.sheet.append(text((MARGIN, y), INK, &name));
            self.sheet.append(text((x, y), MUTED, &fitted(reason, f64::from(WIDTH) - MARGIN - x)));
        }
        if all.len() > MOST_LEFT_OUT {
            y += LINE_HEIGHT;
            let more = format!("and {} more", all.len() - MOST_LEFT_OUT);
            self.sheet.append(text((MARGIN, y), MUTED, &more));
        }
        y
    }
}
