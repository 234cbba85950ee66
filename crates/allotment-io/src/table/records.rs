//! Splits lines into rows of clean cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::is_numeric;
use crate::error::{Error, Result};
use crate::input::lines::Lines;
use crate::input::source::{Source, text_of};
use crate::limits::{self, MAX_CELLS, MAX_COLUMNS, MAX_JOBS, MAX_LINE_BYTES};
use crate::output::text::unguarded;

/// The cells of one record: decoded, trimmed and with accents composed.
#[derive(Clone, Default)]
pub(crate) struct Row {
    pub(crate) line: u64,
    text: String,
    /// Where each cell lies in the text.
    spans: Vec<Range<usize>>,
}

impl Row {
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The cell in this column; empty past the row's end.
    #[inline]
    pub(crate) fn get(&self, column: usize) -> &str {
        self.spans.get(column).map_or("", |span| &self.text[span.clone()])
    }

    /// The spaces before the cell's text.
    pub(crate) fn indent(&self, column: usize) -> usize {
        let from =
            column.checked_sub(1).and_then(|it| self.spans.get(it)).map_or(0, |span| span.end);
        let before = self.spans.get(column).map_or("", |span| &self.text[from..span.start]);
        before.len() - before.trim_end_matches(' ').len()
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.get(column))
    }

    /// The cells that are not empty.
    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// How many cells hold something other than a number, as those of a header do.
    pub(crate) fn words(&self) -> usize {
        self.filled().filter(|cell| !is_numeric(cell)).count()
    }

    /// The number of columns up to the last cell that is not empty.
    pub(crate) fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.get(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.cells().eq(other.cells())
    }

    #[inline]
    fn push(&mut self, cell: &str) {
        self.text.push_str(&cell[..cell.len() - cell.trim_start_matches(' ').len()]);
        let (start, cell) = (self.text.len(), unguarded(cell.trim_matches(is_padding)));
        // No letter before the combining accents is changed by composing.
        if cell.bytes().all(|byte| byte < 0xcc) || is_nfc_quick(cell.chars()) == IsNormalized::Yes {
            self.text.push_str(cell)
        } else {
            self.text.extend(cell.nfc())
        }
        self.spans.push(start..self.text.len());
    }

    /// Fills the empty row from columns that start at these letters.
    fn split_at(&mut self, mut line: &str, starts: &[usize]) -> Result<()> {
        for width in starts.windows(2).map(|pair| pair[1] - pair[0]).chain([usize::MAX]) {
            let (cell, rest) =
                line.split_at(line.char_indices().nth(width).map_or(line.len(), |it| it.0));
            if !rest.is_empty() && !cell.ends_with(' ') {
                return Err(Error::new(
                    "a cell is wider than the line of dashes under its heading",
                ));
            }
            self.push(cell);
            line = rest;
        }
        Ok(())
    }

    /// Fills the empty row from a line that [`as_plain`] accepts, with one copy for all its cells.
    fn split_plain(&mut self, line: &str, separator: u8) -> Result<()> {
        self.text.push_str(line);
        let (bytes, mut from) = (line.as_bytes(), 0);
        for until in memchr::memchr_iter(separator, bytes).chain([bytes.len()]) {
            let (mut start, mut end) = (from, until);
            while start < end && is_padding(bytes[start].into()) {
                start += 1;
            }
            while start < end && is_padding(bytes[end - 1].into()) {
                end -= 1;
            }
            self.spans.push(start..end);
            limits::ensure(self.len(), MAX_COLUMNS, "columns")?;
            from = until + 1;
        }
        Ok(())
    }
}

#[inline]
fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}')
}

/// The line, if no cell of it needs unquoting or composing.
fn as_plain(line: &[u8]) -> Option<&str> {
    let is_plain = line.is_ascii() && memchr::memchr2(b'"', b'\'', line).is_none();
    str::from_utf8(line).ok().filter(|_| is_plain)
}

pub(super) struct Records<'a> {
    lines: Lines<'a>,
    separator: u8,
    /// Where each column starts, if they have fixed widths.
    starts: Vec<usize>,
    splitter: Splitter,
    rows: usize,
    cells: usize,
    /// The first and last line of the first record that may be several, joined by stray quotes.
    joined: Option<(u64, u64)>,
}

impl<'a> Records<'a> {
    /// Without a separator, each line is one cell.
    pub(super) fn new(source: Source<'a>, separator: Option<u8>, starts: Vec<usize>) -> Self {
        const UNIT_SEPARATOR: u8 = 0x1f;
        let separator = separator.unwrap_or(UNIT_SEPARATOR);
        let parser = ReaderBuilder::new().delimiter(separator).build();
        let splitter = Splitter { parser, cell: Vec::new(), used: 0 };
        Self {
            lines: Lines::new(source),
            separator,
            starts,
            splitter,
            rows: 0,
            cells: 0,
            joined: None,
        }
    }

    /// What was doubtful in the lines so far.
    pub(super) fn warning(&self) -> Option<String> {
        self.joined.map(|(first, last)| {
            format!("quotes join lines {first} to {last} into one row; if they are several, remove the stray ones")
        })
    }

    /// Fills the row with the next record that is not empty; false at the end.
    pub(super) fn next(&mut self, row: &mut Row) -> Result<bool> {
        while self.next_record(row).map_err(|error| error.on_line(row.line))? {
            let is_fence = row.len() == 1 && row.get(0).starts_with("```");
            let is_rule = row.len() > 1
                && row
                    .filled()
                    .all(|cell| cell.contains("---") && cell.trim_matches(['-', ':']).is_empty());
            if row.width() > 0 && !is_fence && !is_rule {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn next_record(&mut self, row: &mut Row) -> Result<bool> {
        row.text.clear();
        row.spans.clear();
        let (mut open, mut first_width) = (false, 0);
        while let Some((number, line)) = self.lines.next()? {
            if !open {
                row.line = number;
            }
            // Empty rows and unused columns count too, so that no file takes long to refuse.
            self.rows += 1;
            limits::ensure(self.rows, 2 * MAX_JOBS, "lines in a table")?;
            if !self.starts.is_empty() {
                row.split_at(text_of(line)?, &self.starts)?;
            } else if let Some(line) = as_plain(line).filter(|_| !open) {
                row.split_plain(line, self.separator)?;
            } else {
                self.splitter.feed(line, row)?;
                open = !self.splitter.feed(b"\n", row)?;
                let width = || 1 + memchr::memchr_iter(self.separator, line).count();
                if open && number == row.line {
                    first_width = width();
                } else if !open && row.len() > 1 && first_width >= row.len() && width() >= row.len()
                {
                    self.joined.get_or_insert((row.line, number));
                }
            }
            if !open {
                self.cells += row.len();
                limits::ensure(self.cells, 2 * MAX_CELLS, "cells in a table")?;
                return Ok(true);
            }
        }
        if open { Err(Error::new("a quote opens here and never closes")) } else { Ok(false) }
    }
}

struct Splitter {
    parser: csv_core::Reader,
    /// `cell[..used]` is the cell so far.
    cell: Vec<u8>,
    used: usize,
}

impl Splitter {
    /// Adds the cells that end in these bytes; true if the record ends too.
    fn feed(&mut self, mut bytes: &[u8], row: &mut Row) -> Result<bool> {
        limits::ensure(row.text.len() + self.used + bytes.len(), MAX_LINE_BYTES, "bytes in a row")?;
        if self.cell.len() <= self.used + bytes.len() {
            self.cell.resize(self.used + bytes.len() + 1, 0);
        }
        while !bytes.is_empty() {
            // The parser would take a quote after a space for text.
            while let (0, [b' ', rest @ ..]) = (self.used, bytes)
                && !rest.is_empty()
            {
                row.text.push(' ');
                bytes = rest;
            }
            let (result, read, written) =
                self.parser.read_field(bytes, &mut self.cell[self.used..]);
            (bytes, self.used) = (&bytes[read..], self.used + written);
            if let ReadFieldResult::Field { record_end } = result {
                row.push(text_of(&self.cell[..std::mem::take(&mut self.used)])?);
                limits::ensure(row.len(), MAX_COLUMNS, "columns")?;
                if record_end {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
