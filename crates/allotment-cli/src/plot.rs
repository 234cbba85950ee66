//! Writes the pictures that a command is asked for.

use std::path::Path;

pub(crate) use allotment::plot::*;
use anyhow::Result;

use crate::files;

/// Draws and writes the picture, if one was asked for.
pub(crate) fn save(
    path: Option<&Path>,
    draw: impl FnOnce() -> Result<String, PlotError>,
) -> Result<()> {
    match path {
        Some(_) => files::write(path, |out| Ok(out.write_all(draw()?.as_bytes())?)),
        None => Ok(()),
    }
}

/// Writes a Gantt chart, as a page if the path asks for one.
pub(crate) fn save_gantt<'a>(path: Option<&Path>, chart: impl FnOnce() -> Gantt<'a>) -> Result<()> {
    path.map_or(Ok(()), |path| save(Some(path), || Ok(chart().for_file(path))))
}
