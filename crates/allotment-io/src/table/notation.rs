//! Decimal points and commas.
//!
//! `1,5` and `1,234.5` each have one reading, but `1,234` has two. Such a number is read
//! as the first rows suggest, and the whole file must then bear that out.

use std::borrow::Cow;

use super::Units;
use crate::error::{Error, Result};
use crate::output::text::quoted;

const MARKS: [char; 2] = ['.', ','];
const POINT: usize = 0;
const COMMA: usize = 1;
/// Not the plain space: `100 200` may be two numbers.
const SPACERS: [char; 5] = ['\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];

/// What a file's numbers have shown so far, for each mark.
#[derive(Default)]
pub(crate) struct Notation {
    /// The line being read.
    pub(crate) line: u64,
    /// A day is 8 hours, and a week 5 days.
    pub(super) is_working_time: bool,
    /// The decimal mark of such files.
    usual: usize,
    /// The first cells show the usual mark, so the other stands between thousands.
    other_groups: bool,
    proved: [bool; 2],
    /// The first number that could have this mark in either role.
    doubtful: [Option<(u64, String)>; 2],
}

impl Notation {
    /// Spreadsheets separate cells by semicolons just where they write decimal commas.
    pub(crate) fn of_table<'t>(
        separator: Option<u8>,
        first: impl Iterator<Item = &'t str>,
    ) -> Self {
        let usual = if separator == Some(b';') { COMMA } else { POINT };
        let mut trial = Self::default();
        for cell in first {
            let _ = trial.time(cell, Units::SECONDS);
        }
        Self {
            usual,
            other_groups: trial.proved[usual] && !trial.proved[1 - usual],
            ..Self::default()
        }
    }

    /// The number with a decimal point and nothing between thousands. Other text stays as it is.
    #[inline]
    pub(crate) fn plain<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            match text.bytes().filter(|&byte| byte == b'.').count() {
                0 => return Cow::Borrowed(text),
                1 if self.is_decimal(POINT, text) => return Cow::Borrowed(text),
                _ => {}
            }
        }
        self.rewritten(text).map_or(Cow::Borrowed(text), Cow::Owned)
    }

    /// Takes in digits with at most one point, and tells whether they mean just that.
    #[inline]
    pub(crate) fn reads_as_written(&mut self, number: &str) -> bool {
        !number.bytes().rev().any(|byte| byte == b'.') || self.is_decimal(POINT, number)
    }

    fn rewritten(&mut self, text: &str) -> Option<String> {
        let sign = if text.starts_with(['-', '\u{2212}']) { "-" } else { "" };
        let unsigned = text.strip_prefix(['+', '-', '\u{2212}']).unwrap_or(text);
        let (number, exponent) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let last = number.rfind(MARKS).map(|at| (at, usize::from(number[at..].starts_with(','))));
        let (whole, fraction, mark) = match last {
            Some((at, mark)) if number[..at].contains(MARKS[mark]) => (number, "0", Some(1 - mark)),
            Some((at, mark)) => (&number[..at], &number[at + 1..], Some(mark)),
            None => (number, "0", None),
        };
        let digits =
            ungrouped(whole).filter(|_| number.bytes().any(|byte| byte.is_ascii_digit()))?;
        if !all_digits(fraction) {
            return None;
        }
        if let Some(mark) = mark {
            if digits.len() < whole.len() || !exponent.is_empty() {
                self.proved[mark] = true;
            } else if !self.is_decimal(mark, number) {
                return Some(format!("{sign}{digits}{fraction}"));
            }
        }
        Some(format!("{sign}{digits}.{fraction}{exponent}"))
    }

    /// Takes in digits with one mark, and tells whether that is a decimal mark.
    #[inline]
    fn is_decimal(&mut self, mark: usize, number: &str) -> bool {
        let bytes = number.as_bytes();
        if !(5..=7).contains(&bytes.len())
            || bytes[0] == b'0'
            || bytes[bytes.len() - 4].is_ascii_digit()
        {
            self.proved[mark] = true;
            return true;
        }
        self.doubtful[mark].get_or_insert_with(|| (self.line, number.to_owned()));
        mark == self.usual || !self.other_groups
    }

    /// Refuses a file that leaves a number in doubt, and warns if one had to be read with the
    /// unusual decimal mark.
    pub(crate) fn settle(&self) -> Result<Option<String>> {
        let (usual, other) = (self.usual, 1 - self.usual);
        let shown = (self.proved[usual], self.proved[other]);
        let other_holds = shown == (self.other_groups, !self.other_groups);
        for (mark, holds) in [(other, other_holds), (usual, !self.proved[other])] {
            if let Some((line, number)) = self.doubtful[mark].as_ref().filter(|_| !holds) {
                let (thousands, mark) = (number.replace(MARKS, ""), MARKS[mark]);
                let fault = format!(
                    "{} is ambiguous: `{mark}` may separate thousands or decimals; write \
                     {thousands} or {number}0",
                    quoted(number),
                );
                return Err(Error::at(*line, fault));
            }
        }
        Ok(self.doubtful[other].as_ref().filter(|_| !self.other_groups).map(|(line, number)| {
            format!("line {line}: {number} is read with decimals, as other numbers have that mark")
        }))
    }
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits of a whole number, which may stand in groups of three.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(spacer) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.to_owned());
    };
    let mut groups = whole.split(spacer);
    let first = groups.next()?;
    let is_grouped = (MARKS.contains(&spacer) || SPACERS.contains(&spacer))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && all_digits(group));
    is_grouped.then(|| whole.replace(spacer, ""))
}
