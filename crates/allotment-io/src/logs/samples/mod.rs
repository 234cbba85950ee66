//! Measured delays.

mod load_tests;

use std::io::Read;

use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::logs::swf::{self, SwfLog};
use crate::output::text::{listed, quoted};
use crate::table::heading::{self, key_and_unit};
use crate::table::{Notation, Row, Table, Unit, header_with, is_numeric};
use crate::values::decimal::BadNumber;
use load_tests::{Metric, Requests, column_called, jmeter_elapsed};

/// What a column of delays is called. Of several, the first in this list counts.
const KEYS: [&str; 8] =
    ["delay", "latency", "wait", "waittime", "waitingtime", "responsetime", "duration", "seconds"];

/// Delays in the file's order: not negative, and at least one finite. That of a failed request is
/// infinite, since it was never answered.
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
    column: Option<String>,
    unit: Option<Unit>,
    warnings: Vec<String>,
}

impl Samples {
    /// Reads one delay a line, a column of a table, or the waits of an SWF log. Unless it is named,
    /// the column is the one called `delay`, `latency`, `wait` or the like, or the only one of numbers.
    ///
    /// Of a JMeter report it reads `elapsed`. Of a k6 report it reads the rows of
    /// `http_req_duration`, or of the metric that `column` names. Both are in milliseconds.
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
        if samples.values.iter().all(|delay| delay.is_infinite()) {
            let count = samples.values.len();
            return Err(Error::new(format!("all {count} requests failed, so none shows a delay")));
        }
        Ok(samples)
    }

    /// The delays.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The name of the column, or of the metric, that was read. `None` for a list without a header.
    pub fn column(&self) -> Option<&str> {
        self.column.as_deref()
    }

    /// The symbol of the delays' unit, such as `ms`, if the file shows it.
    pub fn unit(&self) -> Option<&'static str> {
        self.unit.map(Unit::symbol)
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
    let (values, all) = SwfLog::of(source).waits()?;
    let used = values.len();
    let note = format!("the file is an SWF log, which knows the waits of {used} of its {all} jobs");
    if used == 0 {
        return Err(Error::new(note));
    }
    Ok(Samples {
        values,
        column: Some("wait".into()),
        unit: Some(Unit::SECOND),
        warnings: vec![note],
    })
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
    if let Some(column) = jmeter_elapsed(table).or(column_called(table, &["metricvalue"])) {
        return Ok(column);
    }
    if let Some(best) = header.cells().filter_map(rank).min() {
        return Ok(table.column(|name| rank(name) == Some(best))?.unwrap_or(0));
    }
    let has_numbers = |&at: &usize| table.preview().iter().any(|row| is_numeric(row.get(at)));
    let measures = |&at: &usize| !only_identifies(header.get(at));
    match (0..header.width()).filter(measures).filter(has_numbers).collect::<Vec<_>>()[..] {
        [] => Err(table.lacks("a column `delay`, or one that the option `column` names")),
        [only] => Ok(only),
        ref several => {
            let names = listed(several.iter().map(|&at| header.get(at)));
            let fault = format!("the delays may be in {names}; name one with the option `column`");
            Err(Error::at(header.line, fault))
        }
    }
}

fn from_table(source: Source<'_>, asked: Option<&str>) -> Result<Samples> {
    let mut table = Table::open(source, &|rows| match asked {
        // The name may be a metric's, which stands in a row below the header.
        Some(name) => {
            [name, "metric_name", "metric"].iter().filter_map(|name| header_with(rows, name)).min()
        }
        None => find_header(rows),
    })?;
    let (column, metric) =
        match (asked.map(|name| table.named_column(name)), Metric::of(&table, asked)) {
            (None, metric) => (choose_column(&table)?, metric),
            (Some(Err(_)), metric @ Some(_)) => (choose_column(&table)?, metric),
            (Some(named), _) => (named?, Metric::of(&table, None)),
        };
    let name = table.header().map(|header| header.get(column).to_owned());
    let is_jmeter = jmeter_elapsed(&table).is_some();
    let unit = (name.as_deref())
        .and_then(|name| key_and_unit(name).1.or_else(|| Unit::named(name)))
        .or_else(|| metric.as_ref()?.unit())
        .or(Unit::named("ms").filter(|_| is_jmeter));
    let (mut values, mut has_units, mut requests) = (Vec::new(), false, Requests::new(&table));
    while table.advance()? {
        if !metric.as_ref().map_or(Ok(true), |metric| metric.has_row(&table))?
            || !requests.counts(table.row(), values.len())
        {
            continue;
        }
        if requests.has_failed(table.row()) {
            values.push(f64::INFINITY);
            continue;
        }
        let value = not_negative(table.float(column, unit.unwrap_or(Unit::SECOND))?);
        values.push(value.map_err(|fault| table.bad_number(column, fault))?);
        let cell = table.row().get(column);
        has_units = has_units || cell.ends_with(char::is_alphabetic) || cell.contains(':');
    }
    table.refuse_total()?;
    let mut warnings = table.finish()?;
    warnings.extend(requests.drop_transactions(&mut values));
    let failed = values.iter().filter(|delay| delay.is_infinite()).count();
    if failed > 0 {
        let all = values.len();
        warnings.push(format!("{failed} of {all} requests failed, and count as never answered"));
    }
    let is_guess = asked.is_none() && !is_jmeter && metric.is_none();
    if let Some(name) = name.as_ref().filter(|name| is_guess && rank(name).is_none()) {
        warnings.push(format!("the delays are read from the column {}", quoted(name)));
    }
    if has_units && unit.is_none() {
        warnings.push("the delays have units, so every bare number is in seconds".to_owned());
    }
    if let Some(Metric { name, .. }) = metric.as_ref().filter(|_| values.is_empty()) {
        return Err(Error::new(format!("no column or metric is called {}", quoted(name))));
    }
    let column = metric.map(|metric| metric.name).or(name);
    Ok(Samples { values, column, unit: unit.or(has_units.then_some(Unit::SECOND)), warnings })
}
