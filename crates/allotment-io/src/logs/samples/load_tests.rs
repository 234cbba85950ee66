//! The reports of load tests: JMeter's and k6's.

use std::collections::HashMap;

use crate::error::Result;
use crate::output::text::listed;
use crate::table::heading::{self, key_and_unit};
use crate::table::{Row, Table, Unit, is_numeric};

/// The metric of a k6 report that is read unless another is asked for.
const K6_METRIC: &str = "http_req_duration";
/// How JMeter's message begins for a row that sums up other rows. Their number follows.
const TRANSACTION: &str = "Number of samples in transaction : ";

pub(super) fn column_called(table: &Table<'_>, keys: &[&str]) -> Option<usize> {
    table.header()?.cells().position(|name| keys.contains(&&*heading::key(name)))
}

/// In JMeter's reports `elapsed` is the response time, and `Latency` only that to the first byte.
pub(super) fn jmeter_elapsed(table: &Table<'_>) -> Option<usize> {
    let stamp = column_called(table, &["timestamp"])?;
    let is_epoch_millis = |row: &Row| row.get(stamp).len() == 13 && is_numeric(row.get(stamp));
    let is_jmeter =
        table.header()?.get(stamp) == "timeStamp" || is_epoch_millis(table.preview().first()?);
    column_called(table, &["elapsed"]).filter(|_| is_jmeter)
}

/// The metric to read from a table that has a row for each value of several.
pub(super) struct Metric {
    column: usize,
    pub(super) name: String,
    /// Otherwise it is just the first row's, and the table must have no other.
    is_chosen: bool,
}

impl Metric {
    pub(super) fn of(table: &Table<'_>, asked: Option<&str>) -> Option<Self> {
        let column = column_called(table, &["metricname", "metric"])?;
        let mut names = table.preview().iter().map(|row| row.get(column));
        let chosen = asked.or_else(|| names.clone().find(|&name| name == K6_METRIC));
        let name = chosen.or_else(|| names.next().filter(|name| !is_numeric(name)))?.to_owned();
        Some(Self { column, name, is_chosen: chosen.is_some() })
    }

    pub(super) fn has_row(&self, table: &Table<'_>) -> Result<bool> {
        match table.row().get(self.column) {
            name if name == self.name || self.is_chosen => Ok(name == self.name),
            other => {
                let names = listed([&*self.name, other]);
                let fault = format!(
                    "the metrics {names} are mixed; name the one to read with the option `column`"
                );
                Err(table.fault(self.column, &fault))
            }
        }
    }

    /// k6 gives its own timings in milliseconds.
    pub(super) fn unit(&self) -> Option<Unit> {
        let is_timing = self.name.ends_with("_duration") || self.name.starts_with("http_req_");
        key_and_unit(&self.name).1.or(Unit::named("ms").filter(|_| is_timing))
    }
}

/// Tells which rows are failed requests, and which only repeat the time of other rows.
pub(super) struct Requests {
    success: Option<usize>,
    /// k6's, which is 0 for a request that got no answer.
    status: Option<usize>,
    message: Option<usize>,
    label: Option<(usize, usize)>,
    /// By JMeter's thread, the label of its latest request.
    latest: HashMap<String, String>,
    /// The positions of the transactions among the delays, and how many requests they sum up.
    transactions: Vec<usize>,
    summed: usize,
}

impl Requests {
    pub(super) fn new(table: &Table<'_>) -> Self {
        let column = |key| column_called(table, &[key]);
        Self {
            success: column_called(table, &["success", "expectedresponse"]),
            status: column("status").filter(|_| column("metricname").is_some()),
            message: column("responsemessage"),
            label: column("label").zip(column("threadname")),
            latest: HashMap::new(),
            transactions: Vec::new(),
            summed: 0,
        }
    }

    pub(super) fn has_failed(&self, row: &Row) -> bool {
        let is_error = |code: u16| code == 0 || code >= 400;
        match self.success.map(|at| row.get(at)).filter(|cell| !cell.is_empty()) {
            Some(cell) => ["false", "0", "no"].iter().any(|no| cell.eq_ignore_ascii_case(no)),
            None => self.status.is_some_and(|at| row.get(at).parse().is_ok_and(is_error)),
        }
    }

    /// Whether the row counts, as the delay at this position. JMeter lists each redirect and
    /// embedded resource of a request after it, as `LABEL-0` and so on.
    pub(super) fn counts(&mut self, row: &Row, position: usize) -> bool {
        if let Some(rest) = self.message.and_then(|at| row.get(at).strip_prefix(TRANSACTION)) {
            let count = rest.split(',').next().and_then(|count| count.parse().ok());
            self.summed = self.summed.saturating_add(count.unwrap_or(0));
            self.transactions.push(position);
        } else if let Some((label, thread)) = self.label.map(|it| (row.get(it.0), row.get(it.1))) {
            let tail =
                self.latest.get(thread).and_then(|it| label.strip_prefix(it)?.strip_prefix('-'));
            if tail.is_some_and(|tail| tail.split('-').all(|part| part.parse::<u32>().is_ok())) {
                return false;
            }
            self.latest.insert(thread.to_owned(), label.to_owned());
        }
        true
    }

    /// Drops the transactions if the report has their requests too, and says so.
    pub(super) fn drop_transactions(self, delays: &mut Vec<f64>) -> Option<String> {
        let count = self.transactions.len();
        if count == 0 || delays.len() - count < self.summed.max(1) {
            return None;
        }
        let (mut positions, mut dropped) = (0.., self.transactions.into_iter().peekable());
        delays.retain(|_| positions.next().and_then(|at| dropped.next_if_eq(&at)).is_none());
        Some(format!("transactions are passed over, since their requests are listed too: {count}"))
    }
}
