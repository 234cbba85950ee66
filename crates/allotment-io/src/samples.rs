//! Measured delays.

use std::io::Read;

use crate::decimal::BadNumber;
use crate::error::{Error, Result};
use crate::source::Source;
use crate::swf::{self, SwfLog};
use crate::table::heading::{self, key_and_unit};
use crate::table::{Notation, Row, Table, Unit, header_with, is_numeric};
use crate::text::{listed, quoted};

/// What a column of delays is called. Of several, the first in this list counts.
const KEYS: [&str; 8] =
    ["delay", "latency", "wait", "waittime", "waitingtime", "responsetime", "duration", "seconds"];

/// Delays in the file's order: finite, not negative, and at least one.
///
/// Their unit is the one that the header names, as in `delay (ms)`, and otherwise the second.
///
/// ```
/// let samples = allotment_io::Samples::read("delay (ms)\n20\n1.5s\n".as_bytes(), None)?;
/// assert_eq!(samples.values(), [20.0, 1500.0]);
/// assert_eq!(samples.parse_delay("0.1s")?, 100.0);
/// # Ok::<(), allotment_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    values: Vec<f64>,
    unit: Option<Unit>,
    warnings: Vec<String>,
}

impl Samples {
    /// Reads one delay a line, a column of a table, or the waits of an SWF log. Unless it is named,
    /// the column is the one called `delay`, `latency`, `wait` or the like, or the only one of numbers.
    ///
    /// # Errors
    /// If reading fails, or the content is empty, malformed, ambiguous or past a limit.
    pub fn read(input: impl Read, column: Option<&str>) -> Result<Self> {
        let source = Source::open(input)?.filled("one delay a line")?.tabular()?;
        let is_log = column.is_none() && swf::is_log(&source);
        let samples = if is_log { from_log(source)? } else { from_table(source, column)? };
        if samples.values.is_empty() {
            return Err(Error::new("the file has no samples of delay"));
        }
        Ok(samples)
    }

    /// The delays.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Whether the file shows its unit. If not, [`parse_delay`](Self::parse_delay) can only assume
    /// seconds.
    pub fn has_unit(&self) -> bool {
        self.unit.is_some()
    }

    /// Reads a delay such as a threshold, `0.25` or `250ms`, in the unit of the values.
    ///
    /// # Errors
    /// If the text is no delay.
    pub fn parse_delay(&self, text: &str) -> Result<f64> {
        let mut notation = Notation::default();
        let read =
            notation.float(text.trim(), self.unit.unwrap_or(Unit::SECOND)).and_then(not_negative);
        notation.settle().map_err(Error::without_line)?;
        read.map_err(|fault| Error::new(fault.describe(text)))
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn not_negative(value: f64) -> Result<f64, BadNumber> {
    if value < 0.0 { Err(BadNumber::Negative) } else { Ok(value.abs()) }
}

fn from_log(source: Source<'_>) -> Result<Samples> {
    let mut log = SwfLog::of(source);
    let jobs = log.arrivals()?;
    let values: Vec<_> = jobs.iter().filter_map(|job| job.wait).collect();
    let (used, all) = (values.len(), jobs.len() + log.skipped());
    let note = format!("the file is an SWF log, which knows the waits of {used} of its {all} jobs");
    if used == 0 {
        return Err(Error::new(note));
    }
    Ok(Samples { values, unit: Some(Unit::SECOND), warnings: vec![note] })
}

fn rank(name: &str) -> Option<usize> {
    let key = key_and_unit(name).0;
    KEYS.iter().position(|&known| key == known || key.strip_suffix('s') == Some(known))
}

/// A row of text that names a column of delays, or else stands just above the first numbers.
fn find_header(rows: &[Row]) -> Option<(usize, usize)> {
    let is_datum = |cell: &str| is_numeric(cell) || cell.starts_with(|c: char| c.is_ascii_digit());
    let above = rows.iter().take_while(|row| !row.filled().all(is_datum)).count();
    let named =
        |row: &Row| row.filled().any(|name| rank(name).is_some()) && !row.filled().any(is_datum);
    // A title may be called `Delays` too, but the header is wider, or comes later.
    let headers = rows[..above].iter().enumerate().filter(|(_, row)| named(row));
    let best = headers.map(|(at, row)| (at, 1 + row.filled().count())).max_by_key(|found| found.1);
    best.or_else(|| {
        let first_data = rows.iter().position(|row| row.filled().any(is_numeric))?;
        let header = first_data.checked_sub(1)?;
        (header < above && !rows[header].get(0).starts_with('#')).then_some((header, 1))
    })
}

/// Whether the numbers in a column of this name tell rows apart, and measure nothing.
fn only_identifies(name: &str) -> bool {
    let last = heading::words(name).last().unwrap_or_default().to_ascii_lowercase();
    heading::is_nameless(name)
        || heading::is_row_number(name)
        || matches!(last.as_str(), "id" | "timestamp" | "date")
}

fn choose_column(table: &Table<'_>) -> Result<usize> {
    let Some(header) = table.header() else {
        return match table.preview().iter().any(|row| row.width() > 1) {
            true => Err(table.lacks(
                "one number a line; several columns, or decimal commas, need a header such as `delay`",
            )),
            false => Ok(0),
        };
    };
    if let Some(best) = header.cells().filter_map(rank).min() {
        return Ok(table.column(|name| rank(name) == Some(best))?.unwrap_or(0));
    }
    let has_numbers = |&at: &usize| table.preview().iter().any(|row| is_numeric(row.get(at)));
    let measures = |&at: &usize| !only_identifies(header.get(at));
    match (0..header.width()).filter(measures).filter(has_numbers).collect::<Vec<_>>()[..] {
        [] => Err(table.lacks("a column `delay`, or one that --column names")),
        [only] => Ok(only),
        ref several => {
            let names = listed(several.iter().map(|&at| header.get(at)));
            let fault = format!("the delays may be in {names}; pass --column NAME");
            Err(Error::at(header.line, fault))
        }
    }
}

fn from_table(source: Source<'_>, asked: Option<&str>) -> Result<Samples> {
    let mut table = Table::open(source, &|rows| match asked {
        Some(name) => header_with(rows, name),
        None => find_header(rows),
    })?;
    let column = asked.map_or_else(|| choose_column(&table), |name| table.named_column(name))?;
    let name = table.header().map(|header| header.get(column).to_owned());
    let unit = name.as_deref().and_then(|name| key_and_unit(name).1.or_else(|| Unit::named(name)));
    let (mut values, mut has_units) = (Vec::new(), false);
    while table.advance()? {
        let value = not_negative(table.float(column, unit.unwrap_or(Unit::SECOND))?);
        values.push(value.map_err(|fault| table.bad_number(column, fault))?);
        let cell = table.row().get(column);
        has_units = has_units || cell.ends_with(char::is_alphabetic) || cell.contains(':');
    }
    table.refuse_total()?;
    let mut warnings = table.finish()?;
    if let Some(name) = name.filter(|name| asked.is_none() && rank(name).is_none()) {
        warnings.push(format!("the delays are read from the column {}", quoted(&name)));
    }
    if has_units && unit.is_none() {
        warnings.push("the delays have units, so every bare number is in seconds".to_owned());
    }
    Ok(Samples { values, unit: unit.or(has_units.then_some(Unit::SECOND)), warnings })
}
