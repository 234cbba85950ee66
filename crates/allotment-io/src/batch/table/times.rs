//! The columns of times in a batch's table: their units, and clock times.

use super::header::Columns;
use super::roles::{Field, unit_of};
use crate::batch::ReadOptions;
use crate::batch::clock::Edge;
use crate::batch::draft::Draft;
use crate::error::{Error, Result};
use crate::output::text::listed;
use crate::table::heading::{self, is_among};
use crate::table::{Row, Table, Unit, Units, is_length, is_missing};
use crate::values::decimal::Decimal;

/// A column of times.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) column: usize,
    pub(super) units: Units,
    /// Other columns name a unit and this one does not, so a bare number could mean either.
    lacks_unit: bool,
}

/// The times of each field that holds some, and of each machine. It sets the unit of the results:
/// the header's if it names just one, and otherwise seconds.
pub(super) fn settle(
    table: &mut Table<'_>,
    header: &Row,
    columns: &Columns,
    draft: &mut Draft,
) -> (Vec<(Field, Times)>, Vec<Times>) {
    let fields = || columns.fields.iter().copied().filter(|field| field.0.is_time());
    let planned = fields().filter(|field| field.0 != Field::TimeLimit).map(|field| field.1);
    let planned = planned.chain(columns.machines.iter().copied());
    let named: Vec<_> = planned.filter_map(|at| unit_of(header.get(at))).collect();
    let duration = columns.get(Field::Duration);
    let cells = || {
        let columns = duration.iter().chain(&columns.machines);
        columns.flat_map(|&at| table.preview().iter().map(move |row| row.get(at)))
    };
    // Only planning tools have phases, mark estimates with `?` and write `wks`.
    let is_plan = columns.get(Field::Level).is_some()
        || header
            .cells()
            .any(|name| is_among("taskmode resourcenames outlinenumber", &heading::key(name)))
        || cells().any(|cell| ["?", " wk", " wks"].iter().any(|end| cell.ends_with(end)));
    let is_long = |unit: Unit| unit.seconds() >= Unit::DAY.seconds();
    let in_days = cells().filter_map(last_unit).chain(named.iter().copied()).any(is_long);
    let has_units = cells()
        .any(|cell| cell.contains(':') || last_unit(cell).is_some() || cell.starts_with('P'));
    draft.unit = named.iter().copied().reduce(|a, b| if a == b { a } else { Unit::SECOND });
    if is_plan && in_days {
        draft.unit = draft.unit.filter(|&unit| unit != Unit::SECOND).or(Some(Unit::DAY));
        table.count_working_time();
        draft.warnings.push(
            "as in planning tools, a day is read as 8 hours and a week as 5 days; the plan has no weekends".to_owned(),
        );
    }
    draft.unit = draft.unit.or((has_units || columns.export.is_some()).then_some(Unit::SECOND));

    let wanted = draft.unit.unwrap_or(Unit::SECOND);
    // A header such as `minutes` sets the unit of the whole table.
    let is_settled = duration.is_some_and(|at| Unit::named(header.get(at)) == Some(wanted));
    let is_doubtful = !is_settled && named.iter().chain([&wanted]).any(|&it| it != Unit::SECOND);
    let times = |column| {
        let recorded = columns.export.filter(|_| Some(column) == duration).map(|it| it.unit);
        let unit = unit_of(header.get(column)).or(recorded);
        let units = Units { bare: unit.unwrap_or(wanted), wanted };
        Times { column, units, lacks_unit: unit.is_none() && is_doubtful }
    };
    let machines = columns.machines.iter().copied().map(times).collect();
    (fields().map(|(field, column)| (field, times(column))).collect(), machines)
}

fn last_unit(cell: &str) -> Option<Unit> {
    let cell = cell.trim_end_matches('?');
    Unit::named(&cell[cell.trim_end_matches(char::is_alphabetic).len()..])
}

impl Times {
    #[inline]
    pub(super) fn read(self, table: &mut Table<'_>) -> Result<Option<Decimal>> {
        let cell = table.row().get(self.column);
        if self.lacks_unit
            && !cell.contains(':')
            && cell.ends_with(|c: char| c.is_ascii_digit())
            && cell != "0"
        {
            return Err(Error::new(format!(
                "column {} names no unit, but another does; add one, as in `deadline (s)`",
                listed(table.header().map(|header| header.get(self.column)))
            )));
        }
        table.exact(self.column, Some(self.units))
    }

    /// As [`read`](Self::read), where a word such as `none` is no time.
    pub(super) fn optional(self, table: &mut Table<'_>) -> Result<Option<Decimal>> {
        if is_missing(table.row().get(self.column)) { Ok(None) } else { self.read(table) }
    }

    /// A time from the start, or a clock time.
    pub(super) fn instant(
        self,
        table: &mut Table<'_>,
        edge: Edge,
        options: &ReadOptions,
        draft: &mut Draft,
    ) -> Result<Option<Decimal>> {
        let cell = table.row().get(self.column);
        let default_start = options.default_start.filter(|_| !is_length(cell));
        let start = options.start.or(default_start).filter(|_| !is_missing(cell));
        match start.map_or(Ok(None), |start| start.until(cell, edge, self.units.wanted)) {
            Ok(Some(time)) if options.start.is_some() && edge != Edge::Exact => Ok(Some(time)),
            // The clock's seconds are no finite decimal of a minute.
            Ok(Some(time)) => {
                draft.start = start;
                let digits = if edge == Edge::Closing { time.floor(4) } else { time.ceil(4) };
                Ok(Some(Decimal::new(digits, 4)))
            }
            Ok(None) if cell.contains([':', '-', '/']) => self.optional(table).map_err(|error| {
                let start = options.names.of("start");
                error.with_hint(&format!(
                    "; for clock times, say when the batch begins with {start}"
                ))
            }),
            Ok(None) => self.optional(table),
            Err(error) => Err(table.fault_in(self.column, &error.to_string())),
        }
    }
}
