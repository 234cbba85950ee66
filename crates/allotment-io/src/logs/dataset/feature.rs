//! Whether a column is a feature, and what its cells are worth.

use crate::error::{Error, Result};
use crate::table::heading::{is_for_notes, is_nameless, is_row_number, key, key_and_unit};
use crate::table::{Row, Table, Unit, is_numeric};

/// A column with this many cells of text is a column of text. One alone is more likely a slip.
const ENOUGH_WORDS: usize = 2;

/// A column that may be a feature. Only its last row settles that.
pub(super) struct Feature {
    pub(super) column: usize,
    pub(super) has_gaps: bool,
    unit: Unit,
    has_numbers: bool,
    words: usize,
    /// What is wrong with the first cell that is no usable number.
    fault: Option<Error>,
}

impl Feature {
    /// Whether the column's name and first rows leave it a chance.
    pub(super) fn may_be(name: &str, column: usize, first_rows: &[Row]) -> bool {
        let cells = first_rows.iter().map(|row| row.get(column));
        let numbers = Vec::from_iter(cells.clone().map(|cell| cell.parse::<u64>().ok()));
        let counts_rows = matches!(numbers[..], [Some(0 | 1), _, _, ..])
            && numbers.is_sorted_by(|a, b| a.is_some() && a < b);
        let names_rows =
            matches!(key(name).as_str(), "rownames" | "rowname" | "rowid" | "rownumber")
                || is_row_number(name) && counts_rows;
        let is_notes = is_for_notes(name) && !cells.clone().any(is_numeric);
        let words = cells.filter(|cell| is_word(cell)).count();
        !(is_nameless(name) || names_rows || is_notes) && words < ENOUGH_WORDS
    }

    pub(super) fn new(name: &str, column: usize) -> Self {
        let unit = key_and_unit(name).1.unwrap_or(Unit::SECOND);
        Self { column, has_gaps: false, unit, has_numbers: false, words: 0, fault: None }
    }

    /// The value in the table's current row; NaN if it has none.
    pub(super) fn read(&mut self, table: &mut Table<'_>) -> Result<f64> {
        let cell = table.row().get(self.column);
        // Most cells of a large table are whole numbers, which need no notation.
        if let Ok(whole) = cell.parse::<u32>() {
            self.has_numbers = true;
            return Ok(whole.into());
        }
        if !cell.starts_with(|first: char| first.is_ascii_digit()) {
            if let Some(value) = truth(cell) {
                self.has_numbers = true;
                return Ok(value);
            } else if is_gap(cell) {
                self.has_gaps = true;
                return Ok(f64::NAN);
            }
        }
        if self.words >= ENOUGH_WORDS {
            return Ok(f64::NAN);
        }
        match table.float(self.column, self.unit) {
            Ok(value) => {
                self.has_numbers = true;
                Ok(value)
            }
            Err(fault) if is_numeric(table.row().get(self.column)) => Err(fault),
            Err(fault) => {
                self.words += 1;
                self.fault.get_or_insert(fault);
                Ok(f64::NAN)
            }
        }
    }

    /// Once every row is read, whether the column is a feature.
    pub(super) fn holds_numbers(&mut self) -> Result<bool> {
        let is_feature = self.has_numbers && self.words < ENOUGH_WORDS;
        self.fault.take().filter(|_| is_feature).map_or(Ok(is_feature), Err)
    }
}

/// How R, pandas, SQL, Excel and the UCI data sets write a missing value.
pub(super) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 9] = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "\\N", "?"];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Among numbers, these are missing too. Elsewhere they may be classes.
fn is_gap(cell: &str) -> bool {
    is_missing(cell) || matches!(cell, "-" | "." | "None" | "missing")
}

fn is_word(cell: &str) -> bool {
    !(is_gap(cell) || is_numeric(cell) || truth(cell).is_some())
}

fn truth(cell: &str) -> Option<f64> {
    const WORDS: [(&str, f64); 4] = [("true", 1.0), ("false", 0.0), ("yes", 1.0), ("no", 0.0)];
    WORDS.iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}
