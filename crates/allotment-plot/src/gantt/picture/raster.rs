//! Very many bars as areas of colour, so that the file's size does not grow with their number.

use svg::Node;
use svg::node::element::Path;
use svg::node::element::path::Data;

use super::Picture;
use super::bars::Placed;
use crate::style::{WIDTH, hex};

/// A cell is this wide and one pixel high.
const CELL_WIDTH: usize = 2;

impl Picture<'_> {
    /// Each cell takes the colour of the bar at its centre, so a machine looks as full as it is.
    pub(super) fn raster(&mut self, placed: &[Placed]) {
        let (colours, columns) = (&self.chart.colours, WIDTH as usize / CELL_WIDTH);
        let mut cells = vec![vec![None; columns]; self.y.1.ceil() as usize];
        for Placed { bar, x, pieces } in placed {
            let [left, right] = [x.0, x.1].map(|x| (x / CELL_WIDTH as f64).round() as usize);
            for y in pieces {
                let rows = &mut cells[y.0.round() as usize..y.1.round() as usize];
                rows.iter_mut().for_each(|row| row[left..right].fill(Some(colours.of_bar[*bar])));
            }
        }
        let (mut areas, mut top) = (vec![Data::new(); colours.key.len()], 0);
        for rows in cells.chunk_by(|a, b| a == b) {
            let mut left = 0;
            for run in rows[0].chunk_by(|a, b| a == b) {
                let width = run.len() * CELL_WIDTH;
                if let Some(entry) = run[0] {
                    let area = std::mem::take(&mut areas[entry]).move_to((left, top));
                    let area = area.horizontal_line_by(width).vertical_line_by(rows.len());
                    areas[entry] = area.horizontal_line_to(left).close();
                }
                left += width;
            }
            top += rows.len();
        }
        for (area, (_, colour)) in areas.into_iter().zip(&colours.key) {
            self.sheet.append(Path::new().set("d", area).set("fill", hex(*colour)));
        }
    }
}
