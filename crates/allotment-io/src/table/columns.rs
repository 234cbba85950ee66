//! Finds a table's columns by name and by what they hold.

use super::{Table, heading, is_numeric, same_name};
use crate::error::{Error, Result};
use crate::output::text::{listed, quoted};

impl Table<'_> {
    /// The error for a table without the header that was looked for.
    pub(crate) fn lacks(&self, expected: &str) -> Error {
        match self.header().or(self.preview.first()) {
            Some(row) => {
                Error::at(row.line, format!("expected {expected}, found {}", listed(row.filled())))
            }
            None => Error::new(format!("the file has no complete row; expected {expected}")),
        }
    }

    /// The column whose name passes the test, if there is one.
    pub(crate) fn column(&self, is_it: impl Fn(&str) -> bool) -> Result<Option<usize>> {
        let Some(header) = self.header() else { return Ok(None) };
        let mut found = (0..header.len()).filter(|&column| is_it(header.get(column)));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => {
                let names = listed([header.get(first), header.get(second)]);
                Err(Error::at(header.line, format!("two columns mean the same: {names}; keep one")))
            }
            (column, _) => Ok(column),
        }
    }

    /// The column that the user named: exactly, or else in any case and spacing.
    pub(crate) fn named_column(&self, name: &str) -> Result<usize> {
        let column = match self.column(|cell| !cell.is_empty() && cell == name)? {
            None => self.column(|cell| same_name(cell, name))?,
            exact => exact,
        };
        column.ok_or_else(|| self.lacks(&format!("a header with the column {}", quoted(name))))
    }

    /// Splits these columns into those of numbers and those to pass over, with a warning: the
    /// nameless, and those that show only text. A number further down in one is an error.
    pub(crate) fn keep_numeric(&mut self, columns: &mut Vec<usize>) {
        let mut unused = Vec::new();
        columns.retain(|&column| {
            let name = self.header.as_ref().map_or("", |header| header.get(column));
            let cells =
                self.preview.iter().map(|row| row.get(column)).filter(|cell| !cell.is_empty());
            // One word alone is more likely a slip than a column of text.
            let is_text = cells.clone().nth(1).is_some() && !cells.clone().any(is_numeric);
            let is_notes = heading::is_for_notes(name) && !cells.clone().any(is_numeric);
            if is_text && !heading::is_nameless(name) && !heading::is_for_notes(name) {
                self.text_columns.push(column);
            }
            let keep = !(heading::is_nameless(name) || is_text || is_notes);
            unused.extend((!keep).then_some(column));
            keep
        });
        self.warn_unused(unused);
    }

    pub(crate) fn warn_unused(&mut self, columns: impl IntoIterator<Item = usize>) {
        let Some(header) = &self.header else { return };
        let names = columns.into_iter().filter_map(|column| match header.get(column) {
            "" if self.preview.iter().all(|row| row.get(column).is_empty()) => None,
            "" => Some(format!("column {}", column + 1)),
            name => Some(name.to_owned()),
        });
        let names: Vec<_> = names.collect();
        if !names.is_empty() {
            let names = listed(names.iter().map(String::as_str));
            self.warnings.push(format!("these columns are not used: {names}"));
        }
    }
}
