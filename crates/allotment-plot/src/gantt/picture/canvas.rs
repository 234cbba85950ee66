//! The shapes of a Gantt chart. plotters has no tooltips, hatching or fractions of a pixel.

use allotment_io::terminal_safe;
use plotters::style::RGBColor;
use svg::node::element::path::Data;
use svg::node::element::{Path, Pattern, Rectangle, Text};
use svg::{Document, Node};

use crate::gantt::{DowntimeKind, Span};
use crate::style::{FONT, GREY, INK, WIDTH, hex};

/// To a tenth of a pixel, which keeps the file small.
pub(super) fn px(value: f64) -> f64 {
    (10.0 * value).round() / 10.0
}

pub(super) fn rectangle(x: Span, y: Span, fill: &str) -> Rectangle {
    let (x, y) = ((px(x.0), px(x.1)), (px(y.0), px(y.1)));
    let corner = Rectangle::new().set("x", x.0).set("y", y.0);
    corner.set("width", px(x.1 - x.0)).set("height", px(y.1 - y.0)).set("fill", fill)
}

pub(super) fn line(from: (f64, f64), to: (f64, f64), colour: RGBColor) -> Path {
    let data = Data::new().move_to((px(from.0), px(from.1))).line_to((px(to.0), px(to.1)));
    Path::new().set("d", data).set("stroke", hex(colour))
}

/// Text that starts at `x` and has its middle at `y`.
pub(super) fn text((x, y): (f64, f64), colour: RGBColor, text: &str) -> Text {
    let text = Text::new(terminal_safe(text)).set("fill", hex(colour));
    text.set("x", px(x)).set("y", px(y)).set("dy", ".35em")
}

pub(super) fn fill_of(kind: DowntimeKind) -> String {
    match kind {
        DowntimeKind::Away => "url(#away)".to_owned(),
        DowntimeKind::Busy => hex(GREY),
        DowntimeKind::Setup => "url(#setup)".to_owned(),
    }
}

/// A white sheet that knows the fills above. [`finish`] gives it its height.
pub(super) fn sheet(title: &str) -> Document {
    let sheet = Document::new().set("font-family", FONT).set("font-size", 12).set("role", "img");
    let mut sheet = sheet.set("aria-label", &*terminal_safe(title));
    sheet.append(hatching("away", "#f3f4f6", GREY));
    sheet.append(hatching("setup", "#d5d9e0", INK));
    sheet.add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "#fff"))
}

pub(super) fn finish(sheet: Document, height: f64) -> String {
    let sheet = sheet.set("width", WIDTH).set("height", height.ceil());
    format!("{}\n", sheet.set("viewBox", (0, 0, WIDTH, height.ceil())))
}

fn hatching(id: &str, ground: &str, stripe: RGBColor) -> Pattern {
    let pattern = Pattern::new().set("id", id).set("width", 6).set("height", 6);
    pattern
        .set("patternUnits", "userSpaceOnUse")
        .set("patternTransform", "rotate(45)")
        .add(rectangle((0.0, 6.0), (0.0, 6.0), ground))
        .add(line((3.0, 0.0), (3.0, 6.0), stripe).set("stroke-width", 1.5))
}
