//! Phases: rows of a planning tool that sum up the deeper rows below them. They are no work.

use super::header::Columns;
use super::links::Links;
use super::roles::Field;
use crate::error::Result;
use crate::table::heading::same_name;
use crate::table::{Row, Table, is_missing};
use crate::values::decimal::Decimal;

/// A release and a deadline.
pub(super) type Span = (Option<Decimal>, Option<Decimal>);

/// The phases that the current row is in, the outermost first.
#[derive(Default)]
pub(super) struct Phases {
    /// Each one's level, its row among the links, and the times between which its jobs must lie.
    open: Vec<(usize, usize, Span)>,
    pub(super) count: usize,
}

fn level(columns: &Columns, row: &Row) -> Option<usize> {
    match (columns.get(Field::Level), columns.get(Field::Outline)) {
        (Some(at), _) => row.get(at).trim_end_matches(".0").parse().ok(),
        (_, Some(at)) => Some(row.get(at).trim_end_matches(".0").split('.').count()),
        _ => None,
    }
}

impl Phases {
    /// Closes the phases that the current row is not in. Returns its level, if it is a phase itself.
    pub(super) fn enter(
        &mut self,
        table: &mut Table<'_>,
        columns: &Columns,
    ) -> Result<Option<usize>> {
        let Some(column) = columns.get(Field::Level).or(columns.get(Field::Outline)) else {
            return Ok(None);
        };
        let own = level(columns, table.row());
        let own = own.ok_or_else(|| table.fault(column, "expected a whole number"))?;
        while self.open.pop_if(|phase| phase.0 >= own).is_some() {}
        // The row below `1.2` is in it only if it is `1.2.1` or the like.
        let outer = table.row().get(column).trim_end_matches(".0").to_owned() + ".";
        let is_inside =
            |row: &Row| columns.get(Field::Level).is_some() || row.get(column).starts_with(&outer);
        let next = table.peek()?.filter(|row| is_inside(row)).and_then(|row| level(columns, row));
        Ok(next.is_some_and(|next| next > own).then_some(own))
    }

    /// Opens the current row as a phase. Only its links and times can pass to its subtasks.
    pub(super) fn open(
        &mut self,
        table: &Table<'_>,
        columns: &Columns,
        phase: (usize, usize, Span),
    ) -> Result<()> {
        use Field::{Deadline, Duration, Lag, Level, Outline, Release};
        let rules = columns
            .fields
            .iter()
            .filter(|it| ![Duration, Release, Deadline, Lag, Level, Outline].contains(&it.0));
        let amounts = columns.needs.iter().chain(&columns.spends).map(|it| it.0);
        match rules.map(|it| it.1).chain(amounts).find(|&at| !is_missing(table.row().get(at))) {
            Some(at) => {
                Err(table.fault_in(at, "this summary row is no job; fill in its subtasks instead"))
            }
            None => {
                self.count += 1;
                self.open.push(phase);
                Ok(())
            }
        }
    }

    /// The part of a row's span that lies in that of its phase.
    pub(super) fn narrow(&self, (release, deadline): Span) -> Span {
        let Some(&(_, _, outer)) = self.open.last() else { return (release, deadline) };
        (
            release.into_iter().chain(outer.0).max_by_key(|time| time.finest()),
            deadline.into_iter().chain(outer.1).min_by_key(|time| time.finest()),
        )
    }

    /// Notes that the open phases have one more job.
    pub(super) fn add_job(&self, links: &mut Links) {
        self.open.iter().for_each(|phase| links.jobs[phase.1].end += 1);
    }
}

/// Refuses a plan in which only spaces before the names show the phases.
pub(super) fn refuse_indented(table: &Table<'_>, header: &Row, columns: &Columns) -> Result<()> {
    let is_plan = columns.predecessors.iter().any(|&at| same_name(header.get(at), "predecessors"));
    let rows = table.preview();
    let indent = |row: &Row| row.indent(columns.job);
    // Names that are aligned to the right end in one place.
    let end = |row: &Row| indent(row) + row.get(columns.job).chars().count();
    let is_aligned = rows.iter().all(|row| end(row) == end(header));
    let is_subtask = |pair: &&[Row]| !is_aligned && indent(&pair[1]) > indent(&pair[0]) + 1;
    match rows.windows(2).find(is_subtask) {
        Some(pair)
            if is_plan && columns.get(Field::Level).or(columns.get(Field::Outline)).is_none() =>
        {
            Err(crate::Error::at(
                pair[0].line,
                "this looks like a summary row, as the next name is indented; add the column `outline level`, or remove the spaces",
            ))
        }
        _ => Ok(()),
    }
}
