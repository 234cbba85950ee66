//! The paper's three figures, each with the measured values beside its own.

use std::path::Path;

use plotters::chart::SeriesLabelPosition::{UpperLeft, UpperRight};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Pair, Result};

const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(196, 88, 0);
const GRID: RGBColor = RGBColor(225, 225, 225);
const FONT: &str = "sans-serif";

pub(crate) fn draw(folder: &Path, shares: &[Pair], delays: &[Pair]) -> Result {
    std::fs::create_dir_all(folder)?;
    let title = "Fig. 1: utilisation by players C and D";
    figure(&folder.join("utilisation.svg"), title, |area| utilisation(area, shares))?;
    let title = "Fig. 2: total time to predict";
    figure(&folder.join("total-delay.svg"), title, |area| times(area, delays, UpperLeft))?;
    let each: Vec<_> = delays.iter().map(Pair::per_request).collect();
    let title = "Fig. 3: mean time for a request";
    figure(&folder.join("mean-delay.svg"), title, |area| times(area, &each, UpperRight))
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn figure(path: &Path, title: &str, content: impl Fn(&Area<'_>) -> Result) -> Result {
    let page = SVGBackend::new(path, (720, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let note = "Measured on a process calibrated to the paper, whose data is unpublished.";
    content(&page.margin(12, 8, 8, 28).titled(title, (FONT, 24))?.titled(note, (FONT, 15))?)?;
    Ok(page.present()?)
}

/// A stacked bar for the paper and one for here, at each number of requests.
fn utilisation(area: &Area<'_>, shares: &[Pair]) -> Result {
    let mut chart = ChartBuilder::on(area)
        .margin_top(14)
        .x_label_area_size(50)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..shares.len() as f64, 0.0..100.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().disable_x_axis().label_style((FONT, 16));
    mesh.y_label_formatter(&|y| format!("{y}")).y_desc("% of predictions").draw()?;
    let centred = TextStyle::from((FONT, 17)).pos(Pos::new(HPos::Center, VPos::Center));
    for (at, pair) in shares.iter().enumerate() {
        let middle = at as f64 + 0.5;
        let plot = chart.plotting_area();
        let (left, top) = area.get_base_pixel();
        let caption = |x: f64, drop, text| {
            let (x, y) = plot.map_coordinate(&(x, 0.0));
            area.draw(&Text::new(text, (x - left, y - top + drop), centred.clone()))
        };
        caption(middle, 36, format!("{} requests", pair.requests))?;
        for (name, x, c) in
            [("paper", middle - 0.2, pair.paper), ("here", middle + 0.2, pair.measured)]
        {
            caption(x, 14, name.to_owned())?;
            for (player, from, to, colour) in [("C", 0.0, c, BLUE), ("D", c, 100.0, ORANGE)] {
                plot.draw(&Rectangle::new([(x - 0.18, from), (x + 0.18, to)], colour.filled()))?;
                let text = format!("{player} {:.1}", to - from);
                plot.draw(&Text::new(text, (x, (from + to) / 2.0), centred.color(&WHITE)))?;
            }
        }
    }
    Ok(())
}

fn times(area: &Area<'_>, pairs: &[Pair], corner: SeriesLabelPosition) -> Result {
    let values = pairs.iter().flat_map(|pair| [pair.paper, pair.measured]);
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
    let mut chart = ChartBuilder::on(area)
        .margin_top(14)
        .x_label_area_size(50)
        .y_label_area_size(70)
        .build_cartesian_2d((8.0..12_000.0).log_scale(), (low / 3.0..high * 3.0).log_scale())?;
    let plain = |value: &f64| format!("{}", *value as f32);
    let mut mesh = chart.configure_mesh();
    mesh.bold_line_style(GRID).max_light_lines(0).label_style((FONT, 16));
    mesh.x_label_formatter(&plain).y_label_formatter(&plain);
    mesh.x_desc("requests").y_desc("microseconds").draw()?;
    let paper = pairs.iter().map(|pair| (pair.requests as f64, pair.paper)).collect::<Vec<_>>();
    let here = pairs.iter().map(|pair| (pair.requests as f64, pair.measured)).collect();
    for (name, points, colour) in [("paper", paper, ORANGE), ("here", here, BLUE)] {
        let line = colour.filled().stroke_width(2);
        chart
            .draw_series(LineSeries::new(points, line).point_size(4))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(corner).label_font((FONT, 17));
    Ok(legend.background_style(WHITE).border_style(GRID).draw()?)
}
