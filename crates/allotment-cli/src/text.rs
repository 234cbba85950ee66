//! Tables for people.

use std::fmt::Display;
use std::io::{self, Write};

use allotment::io::terminal_safe;
pub(crate) use allotment::plot::text::*;
use unicode_width::UnicodeWidthStr;

/// A table of kinds of job lists this many.
pub(crate) const MOST_KINDS: usize = 20;
/// A longer cell pushes its own row to the right, but not the others.
const WIDEST_COLUMN: usize = 72;

#[derive(Clone, Copy)]
pub(crate) enum Column<'a> {
    Left(&'a str),
    Right(&'a str),
}

/// Writes a blank line and a table, with every cell safe for a terminal. It passes over the rows
/// twice, so that a million of them take no memory.
pub(crate) fn table(
    out: &mut dyn Write,
    columns: &[Column<'_>],
    rows: impl Iterator<Item = impl AsRef<[String]>> + Clone,
) -> io::Result<()> {
    let headings = columns.iter().map(|(Column::Left(name) | Column::Right(name))| name);
    let headings: Vec<String> = headings.map(ToString::to_string).collect();
    let mut widths = vec![0; columns.len()];
    let mut measure = |row: &[String]| {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = terminal_safe(cell).width().min(WIDEST_COLUMN).max(*width);
        }
    };
    measure(&headings);
    rows.clone().for_each(|row| measure(row.as_ref()));

    writeln!(out)?;
    let mut write_row = |row: &[String]| {
        let mut line = String::new();
        for ((column, width), cell) in columns.iter().zip(&widths).zip(row) {
            let cell = terminal_safe(cell);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            line.extend(match column {
                Column::Left(_) => [&cell, &*padding, "  "],
                Column::Right(_) => [&*padding, &cell, "  "],
            });
        }
        writeln!(out, "{}", line.trim_end())
    };
    write_row(&headings)?;
    rows.into_iter().try_for_each(|row| write_row(row.as_ref()))
}

/// Says how many rows a table has left off.
pub(crate) fn rest(out: &mut dyn Write, all: usize, listed: usize) -> io::Result<()> {
    if all > listed { writeln!(out, "({} more)", all - listed) } else { Ok(()) }
}

/// Writes one line of a summary, safe for a terminal.
pub(crate) fn fact(out: &mut dyn Write, name: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{name:<13}{}", terminal_safe(&value.to_string()))
}

pub(crate) fn bar(share: f64) -> String {
    const CELLS: usize = 30;
    let full = (share.clamp(0.0, 1.0) * CELLS as f64).round() as usize;
    "█".repeat(full) + &"░".repeat(CELLS - full)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_behind_wide_and_escaped_names() {
        let rows = [["日本", "1"], ["a\n", "22"]].map(|row| row.map(String::from));
        let mut out = Vec::new();
        table(&mut out, &[Column::Left("x"), Column::Right("n")], rows.iter()).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "\nx      n\n日本   1\na\\n   22\n");
    }
}
