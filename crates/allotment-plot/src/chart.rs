//! The look that the charts share.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::Axis;
use crate::style::{FONT, INK, MARGIN, MUTED, RULE, WIDTH, label_width};

/// A plot that could not be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot draw the plot: {0}")]
pub struct PlotError(String);

impl From<DrawingAreaErrorKind<std::io::Error>> for PlotError {
    fn from(error: DrawingAreaErrorKind<std::io::Error>) -> Self {
        Self(error.to_string())
    }
}

pub(crate) type Result<T> = std::result::Result<T, PlotError>;
pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Panel<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

const HEADER: u32 = 68;
/// plotters divides a font's size by this.
const FONT_SCALE: f64 = 1.24;

/// Text that starts at its point, and is centred on it from top to bottom.
pub(crate) fn font(pixels: f64, colour: RGBColor) -> TextStyle<'static> {
    (FONT, pixels * FONT_SCALE).into_font().color(&colour).pos(Pos::new(HPos::Left, VPos::Center))
}

fn bold(pixels: f64) -> TextStyle<'static> {
    let plain = font(pixels, INK);
    TextStyle { font: plain.font.style(FontStyle::Bold), ..plain }
}

/// A picture with a heading, under which `draw` gets this much room.
pub(crate) fn figure(
    title: &str,
    subtitle: &str,
    height: u32,
    draw: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<String> {
    let mut svg = String::new();
    {
        let size = (WIDTH, HEADER + height);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw_text(title, &bold(18.0), (MARGIN as i32, 28))?;
        page.draw_text(subtitle, &font(13.0, MUTED), (MARGIN as i32, 51))?;
        draw(&page.margin(HEADER, 0, 0, 0))?;
        page.present()?;
    }
    Ok(svg)
}

/// Axes under a caption, with a note under them.
pub(crate) fn panel<'a, 'b>(
    area: &'a Area<'b>,
    (caption, note): (&str, &str),
    x: &Axis,
    y: &Axis,
) -> Result<Panel<'a, 'b>> {
    area.draw_text(caption, &bold(13.0), (MARGIN as i32, 16))?;
    let mut panel = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_top(40)
        .margin_bottom(12)
        .x_label_area_size(if note.is_empty() { 24 } else { 42 })
        .y_label_area_size(y.label_width().max(28.0) + 10.0)
        .build_cartesian_2d(x.clone(), y.clone())?;
    let mut mesh = panel.configure_mesh();
    if y.is_of_names() {
        mesh.disable_y_mesh();
    }
    mesh.bold_line_style(RULE).axis_style(RULE).label_style(font(12.0, MUTED));
    mesh.x_desc(note).axis_desc_style(font(12.0, MUTED)).draw()?;
    Ok(panel)
}

/// A key on the line of the caption, at the right.
pub(crate) fn key(area: &Area<'_>, entries: &[(&str, RGBColor)]) -> Result<()> {
    let mut x = area.dim_in_pixel().0 as i32 - MARGIN as i32 + 20;
    for &(name, colour) in entries.iter().rev() {
        x -= (0.9 * label_width(name)) as i32 + 40;
        area.draw(&Rectangle::new([(x, 11), (x + 10, 21)], colour.filled()))?;
        area.draw_text(name, &font(12.0, INK), (x + 16, 16))?;
    }
    Ok(())
}

/// A bar from 0 to `value` between two heights, with a label a little past `end`.
#[cfg(any(feature = "logistic", feature = "sim"))]
pub(crate) fn bar(
    panel: &mut Panel<'_, '_>,
    (value, colour): (f64, RGBColor),
    (top, bottom): (f64, f64),
    (end, label): (f64, String),
) -> Result<()> {
    panel.draw_series([Rectangle::new([(0.0, top), (value, bottom)], colour.filled())])?;
    let label = Text::new(label, (6, 0), font(11.0, INK));
    panel.draw_series([EmptyElement::at((end, f64::midpoint(top, bottom))) + label])?;
    Ok(())
}

pub(crate) fn line(
    panel: &mut Panel<'_, '_>,
    colour: RGBColor,
    points: impl IntoIterator<Item = (f64, f64)>,
) -> Result<()> {
    panel.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
    Ok(())
}

pub(crate) fn guide(panel: &mut Panel<'_, '_>, ends: [(f64, f64); 2]) -> Result<()> {
    panel.draw_series(DashedLineSeries::new(ends, 5, 4, MUTED.stroke_width(1)))?;
    Ok(())
}
