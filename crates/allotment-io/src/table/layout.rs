//! Finds a table's separator and header from its first rows.

use std::cmp::Reverse;

use super::heading::same_name;
use super::records::{Records, Row};
use crate::input::source::Source;
use crate::limits::MAX_COLUMNS;

/// In order of preference: a comma is the likeliest to be part of a cell.
const SEPARATORS: [u8; 4] = *b"\t;,|";
/// The header is among this many rows.
const TITLE_ROWS: usize = 30;
/// This many rows show what kind each column is.
const PREVIEW_ROWS: usize = 200;

/// Looks at the first rows and gives the header's position and how sure that is.
pub(crate) type HeaderFinder<'a> = &'a dyn Fn(&[Row]) -> Option<(usize, usize)>;

pub(super) struct Layout {
    pub(super) separator: Option<u8>,
    /// Where each column starts, if they have fixed widths.
    pub(super) starts: Vec<usize>,
    pub(super) rows: Vec<Row>,
    pub(super) header: Option<usize>,
}

impl Layout {
    pub(super) fn of(source: &Source<'_>, find_header: HeaderFinder<'_>) -> Self {
        let starts = column_starts(source).unwrap_or_default();
        let preview = |separator, count| {
            let (mut records, mut row) =
                (Records::new(source.preview(), separator, starts.clone()), Row::default());
            // A fault is reported when the rows are read in earnest.
            let rows = std::iter::from_fn(|| records.next(&mut row).ok()?.then(|| row.clone()));
            rows.take(count).collect::<Vec<_>>()
        };
        let present =
            SEPARATORS.into_iter().filter(|mark| starts.is_empty() && source.head().contains(mark));
        let separators = [None].into_iter().chain(present.map(Some));
        let tries: Vec<_> = separators.map(|mark| (mark, preview(mark, TITLE_ROWS))).collect();
        let headed = tries.iter().filter_map(|(separator, rows)| {
            let (at, score) = find_header(rows)?;
            let width = rows[at].len();
            let agreeing = rows[at..].iter().filter(|row| row.len() == width).count();
            // Any table is one column of whole lines, so a separator must explain most rows.
            let splits = width > 1 && agreeing * 2 >= rows.len() - at;
            (separator.is_none() || width > 1).then_some(((score, splits), *separator, at))
        });
        let (separator, header) = match headed.min_by_key(|found| Reverse(found.0)) {
            Some((_, separator, at)) => (separator, Some(at)),
            None => {
                let splits_all = |rows: &[Row]| {
                    let titles =
                        rows.iter().take_while(|row| row.len() == 1 && row.words() == 1).count();
                    let below = &rows[titles..];
                    below.len() > titles && below.iter().all(|row| row.len() > 1)
                };
                (tries.iter().find(|(_, rows)| splits_all(rows)).and_then(|found| found.0), None)
            }
        };
        Self { separator, rows: preview(separator, PREVIEW_ROWS), header, starts }
    }
}

/// A second line such as `----- ---`, as `sacct` prints it, shows columns of fixed widths.
fn column_starts(source: &Source<'_>) -> Option<Vec<usize>> {
    let mut lines = source.first_lines();
    let (header, rule) = (lines.next()?, lines.next()?);
    let starts =
        (0..rule.len()).filter(|&at| rule[at] == b'-' && (at == 0 || rule[at - 1] == b' '));
    let is_rule = rule.starts_with(b"---")
        && rule.contains(&b' ')
        && rule.iter().all(|it| b"- ".contains(it));
    (is_rule && !header.iter().any(|it| SEPARATORS.contains(it)))
        .then(|| starts.take(MAX_COLUMNS).collect())
}

/// The first row with the highest score above 0, for a [`HeaderFinder`].
pub(crate) fn best_row(rows: &[Row], score: impl Fn(&Row) -> usize) -> Option<(usize, usize)> {
    let scores = rows.iter().map(score).enumerate().filter(|&(_, score)| score > 0);
    scores.min_by_key(|&(_, score)| Reverse(score))
}

/// The wordiest row that has a column of this name, for a [`HeaderFinder`].
pub(crate) fn header_with(rows: &[Row], name: &str) -> Option<(usize, usize)> {
    let has_name = |row: &Row| row.cells().any(|cell| same_name(cell, name));
    best_row(rows, |row| if has_name(row) { row.words().max(1) } else { 0 })
}
