//! The one reader of tables, as spreadsheets and people save them.

mod cells;
mod columns;
mod duration;
pub(crate) mod heading;
mod layout;
mod notation;
mod records;
mod sheets;

use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_JOBS};
use crate::output::text::quoted;
use crate::values::decimal::{BadNumber, Decimal};

pub(crate) use cells::{byte_unit, is_missing, list_items, paths, yes_or_no};
pub use cells::{parse_mebibytes, parse_seconds};
pub(crate) use duration::{Unit, Units, is_length, is_numeric};
pub(crate) use heading::same_name;
use layout::{HeaderFinder, Layout};
pub(crate) use layout::{best_row, header_with};
pub(crate) use notation::Notation;
use records::Records;
pub(crate) use records::Row;

pub(crate) struct Table<'a> {
    records: Records<'a>,
    separator: Option<u8>,
    header: Option<Row>,
    /// The columns that every row must have.
    width: usize,
    /// The first rows below the header.
    preview: Vec<Row>,
    row: Row,
    /// The row after it, if that has been looked at.
    ahead: Option<Row>,
    rows: usize,
    notation: Notation,
    /// Columns that are passed over because they seem to hold no numbers.
    text_columns: Vec<usize>,
    /// The first line and the count of remarks and repeated headers.
    passed_over: Option<(u64, usize)>,
    /// The first line that starts like a sum, and whether it is the last so far.
    total: Option<(u64, bool)>,
    warnings: Vec<String>,
}

impl<'a> Table<'a> {
    pub(crate) fn open(source: Source<'a>, find_header: HeaderFinder<'_>) -> Result<Self> {
        let (source, remark) =
            source.with_table(|sheet| Layout::of(sheet, find_header).header.is_some())?;
        let Layout { separator, rows: mut preview, header, starts } =
            Layout::of(&source, find_header);
        let encoding = source.encoding_warning();
        let (mut records, mut row) = (Records::new(source, separator, starts), Row::default());
        let above: Vec<_> = preview.drain(..header.map_or(0, |at| at + 1)).collect();
        for _ in &above {
            records.next(&mut row)?;
        }
        let titles = above.iter().rev().skip(1).filter(|row| !row.get(0).starts_with("sep="));
        let warnings = titles.take(1).map(|_| {
            format!("the header is on line {}; what stands above it is passed over", row.line)
        });
        Ok(Self {
            records,
            separator,
            warnings: remark.into_iter().chain(encoding).chain(warnings).collect(),
            width: row.width().max(1),
            header: header.map(|_| row),
            notation: Notation::of_table(separator, preview.iter().flat_map(Row::filled)),
            preview,
            row: Row::default(),
            ahead: None,
            rows: 0,
            text_columns: Vec::new(),
            passed_over: None,
            total: None,
        })
    }

    pub(crate) fn header(&self) -> Option<&Row> {
        self.header.as_ref()
    }

    pub(crate) fn separator(&self) -> Option<u8> {
        self.separator
    }

    pub(crate) fn preview(&self) -> &[Row] {
        &self.preview
    }

    pub(crate) fn notation(&mut self) -> &mut Notation {
        &mut self.notation
    }

    /// Makes a day 8 hours, and a week 5 days.
    pub(crate) fn count_working_time(&mut self) {
        self.notation.is_working_time = true;
    }

    /// Moves to the next row of data; false at the end.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        match self.ahead.take() {
            Some(row) => self.row = row,
            None if self.fetch()? => {}
            None => return Ok(false),
        }
        let row = &self.row;
        (self.rows, self.notation.line) = (self.rows + 1, row.line);
        self.total = match self.total {
            None if row.filled().take(1).any(heading::is_total) => Some((row.line, true)),
            earlier => earlier.map(|(line, _)| (line, false)),
        };
        self.check_row().map(|()| true).map_err(|error| error.on_line(self.row.line))
    }

    /// The row of data after the current one.
    pub(crate) fn peek(&mut self) -> Result<Option<&Row>> {
        if self.ahead.is_none() {
            let current = std::mem::take(&mut self.row);
            let has_more = self.fetch()?;
            self.ahead = Some(std::mem::replace(&mut self.row, current)).filter(|_| has_more);
        }
        Ok(self.ahead.as_ref())
    }

    fn fetch(&mut self) -> Result<bool> {
        while self.records.next(&mut self.row)? {
            let row = &self.row;
            let is_remark =
                row.get(0).starts_with("# ") && (row.len() < self.width || self.width == 1);
            if !is_remark && self.header.as_ref().is_none_or(|header| !row.repeats(header)) {
                return Ok(true);
            }
            self.passed_over.get_or_insert((row.line, 0)).1 += 1;
        }
        Ok(false)
    }

    fn check_row(&self) -> Result<()> {
        limits::ensure(self.rows, MAX_JOBS, "rows")?;
        let (row, width) = (&self.row, self.width);
        if row.len() < width || row.width() > width {
            let cause = match self.separator {
                _ if row.len() < width => "",
                _ if self.header.is_none() => "; a table of several columns needs a header",
                Some(b',') => "; put a name or a number that holds a comma in quotes",
                _ => "; give each column a name",
            };
            let found = if row.len() < width { row.len() } else { row.width() };
            return Err(Error::new(format!(
                "expected {width} cells in a row, found {found}{cause}"
            )));
        }
        match self.text_columns.iter().find(|&&column| is_numeric(row.get(column))) {
            Some(&column) => Err(self.fault(column, "a number, but the cells above it hold text")),
            None => Ok(()),
        }
    }

    pub(crate) fn row(&self) -> &Row {
        &self.row
    }

    /// An error about a cell of the current row.
    #[cold]
    pub(crate) fn fault(&self, column: usize, message: &str) -> Error {
        let is_unit = |cell: &str| Unit::named(cell.trim_matches(['(', ')', '[', ']'])).is_some();
        let is_words = self.rows == 1 && !self.row.filled().any(is_numeric);
        let hint = if self.total == Some((self.row.line, true)) {
            "; if this is a row of totals, remove it"
        } else if is_words && self.row.filled().any(|cell| cell == "-" || is_unit(cell)) {
            "; remove a row of units, and put them in the header: `duration (ms)`"
        } else if is_date(self.row.get(column)) {
            "; give the time from the start instead of a date, as in 90, 1.5h or 0:01:30"
        } else {
            ""
        };
        self.fault_in(column, message).with_hint(hint)
    }

    /// As [`fault`](Self::fault), without a guess at the remedy.
    #[cold]
    pub(crate) fn fault_in(&self, column: usize, message: &str) -> Error {
        let name = self.header().map(|header| format!("column {}: ", quoted(header.get(column))));
        Error::at(self.row.line, name.unwrap_or_default() + message)
    }

    /// The cell, which must not be empty.
    pub(crate) fn text(&self, column: usize) -> Result<&str> {
        let cell = Some(self.row.get(column)).filter(|cell| !cell.is_empty());
        cell.ok_or_else(|| self.fault(column, "the cell is empty; fill it in or remove the row"))
    }

    /// An exact time, or without units a plain number; `None` if the cell is empty.
    #[inline]
    pub(crate) fn exact(&mut self, column: usize, units: Option<Units>) -> Result<Option<Decimal>> {
        let read = match (self.row.get(column), units) {
            ("", _) => return Ok(None),
            (cell, Some(units)) => self.notation.time(cell, units),
            (cell, None) => self.notation.decimal(cell),
        };
        read.map(Some).map_err(|fault| self.bad_number(column, fault))
    }

    /// A finite number, or a time in this unit.
    pub(crate) fn float(&mut self, column: usize, unit: Unit) -> Result<f64> {
        self.text(column)?;
        let read = self.notation.float(self.row.get(column), unit);
        read.map_err(|fault| self.bad_number(column, fault))
    }

    #[cold]
    pub(crate) fn bad_number(&self, column: usize, fault: BadNumber) -> Error {
        self.fault(column, &fault.describe(self.row.get(column)))
    }

    /// Refuses a last row that is the only one to start with a word such as `Total`.
    pub(crate) fn refuse_total(&self) -> Result<()> {
        match self.total {
            Some((line, true)) if self.rows > 1 => Err(total_error(line)),
            _ => Ok(()),
        }
    }

    /// The warnings, once every row is read.
    pub(crate) fn finish(mut self) -> Result<Vec<String>> {
        self.warnings.extend(self.notation.settle()?);
        self.warnings.extend(self.passed_over.map(|(line, count)| {
            format!("remarks and repeated headers are passed over: {count}, from line {line}")
        }));
        self.warnings.extend(self.records.warning());
        Ok(self.warnings)
    }
}

pub(crate) fn is_date(cell: &str) -> bool {
    let day = cell.split([' ', 'T']).next().unwrap_or(cell);
    let is_field = |field: &str| field.len() <= 4 && field.parse::<u16>().is_ok();
    ['-', '/', '.'].iter().any(|&mark| day.split(mark).map(is_field).eq([true; 3]))
}

pub(crate) fn total_error(line: u64) -> Error {
    Error::at(line, "this looks like a row of totals; remove it, or give it another name")
}
