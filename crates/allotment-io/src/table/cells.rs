//! Cells that hold a list, an amount of memory, or a word for nothing.

use super::Table;
use super::notation::Notation;
use crate::error::{Error, Result};
use crate::values::decimal::{BadNumber, Decimal, power};

const MEBIBYTE: u64 = 1 << 20;

/// Whether the cell is empty, or says so.
#[inline]
pub(crate) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 10] = ["", "-", "–", "—", "none", "na", "n/a", "null", "(null)", "nan"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

pub(crate) fn yes_or_no(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    is_any(["yes", "true", "y"]).then_some(true).or(is_any(["no", "false", "n"]).then_some(false))
}

/// The names between commas, semicolons or line ends, also as Python prints a list: `['a', 'b']`.
pub(crate) fn list_items(cell: &str) -> impl Iterator<Item = &str> {
    split_list(cell, &[',', ';', '\n'])
}

/// As [`list_items`], but a comma is part of a file's name.
pub(crate) fn paths(cell: &str) -> impl Iterator<Item = &str> {
    if cell.starts_with("['") { split_list(cell, &[',']) } else { split_list(cell, &[';', '\n']) }
}

fn split_list<'a>(cell: &'a str, marks: &'static [char]) -> impl Iterator<Item = &'a str> {
    let inside = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let items = inside.unwrap_or(cell).split(marks).map(str::trim);
    let items =
        items.map(move |item| if inside.is_some() { item.trim_matches(['\'', '"']) } else { item });
    items.filter(|item| !item.is_empty())
}

/// The bytes in a unit such as `G`, `GB` or `GiB`. All are powers of 1024, as in Slurm.
fn bytes_in(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    let prefix =
        ["ib", "b", "i", "bytes"].iter().find_map(|end| unit.strip_suffix(end)).unwrap_or(&unit);
    let steps = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix)?;
    (steps > 0 || unit.starts_with('b')).then_some(1 << (10 * steps))
}

/// The start of a column's name, and the bytes in the unit that ends it: `mem (GB)` or `memGB`.
pub(crate) fn byte_unit(name: &str) -> Option<(&str, u64)> {
    let name = name.trim_end_matches([')', ']', ' ']);
    let mut starts = name.char_indices().map(|(at, _)| at).rev().take("bytes".len() + 1);
    let found = starts.by_ref().filter_map(|at| {
        let (rest, unit) = name.split_at(at);
        let is_hump = rest.ends_with(char::is_lowercase) && unit.starts_with(char::is_uppercase);
        let is_word = is_hump || rest.ends_with(|c: char| !c.is_alphanumeric());
        Some((rest, bytes_in(unit).filter(|_| is_word)?))
    });
    found.last()
}

impl Notation {
    /// An amount such as `512` or `1.5 GB`, in units of `wanted` bytes.
    fn bytes(&mut self, text: &str, bare: u64, wanted: u64) -> Result<Decimal, BadNumber> {
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = match &text[number.len()..] {
            "" => bare,
            unit => bytes_in(unit).ok_or(BadNumber::Malformed)?,
        };
        let amount = self.decimal(number.trim_end())?;
        if unit == wanted {
            return Ok(amount);
        }
        let exact = Decimal::ratio(
            u128::from(amount.digits) * u128::from(unit),
            u128::from(wanted) * u128::from(power(amount.places)),
        )?;
        // A byte is no short decimal of a mebibyte.
        Ok(if exact.places > 3 { Decimal::new(exact.ceil(3), 3) } else { exact })
    }
}

impl Table<'_> {
    /// An amount of memory in MiB. A bare number is in the header's unit, or else in units of `bare`
    /// bytes or MiB. Slurm writes `4Gc` for each of the cores, and `4Gn` or `4G?` for the job.
    pub(crate) fn memory_for(
        &mut self,
        column: usize,
        cores: Decimal,
        bare: Option<u64>,
    ) -> Result<Option<Decimal>> {
        let named = self.header().and_then(|header| byte_unit(header.get(column)));
        let (cell, bare) =
            (self.row.get(column), named.map(|it| it.1).or(bare).unwrap_or(MEBIBYTE));
        let times = if cell.ends_with('c') { cores.ceil(0) } else { 1 };
        let amount =
            self.notation.bytes(cell.strip_suffix(['c', 'n', '?']).unwrap_or(cell), bare, MEBIBYTE);
        let amount = amount.map_err(|fault| self.bad_number(column, fault))?;
        Ok(Some(Decimal::new(amount.digits.saturating_mul(times), amount.places)))
    }

    /// A number, perhaps with the sign of a currency.
    pub(crate) fn money(&mut self, column: usize) -> Result<Option<Decimal>> {
        let cell = Some(self.row.get(column)).filter(|cell| !is_missing(cell));
        let number = cell.map(|cell| cell.trim_matches(['$', '€', '£', '¥']).trim());
        let read = number.map(|number| self.notation.decimal(number)).transpose();
        read.map_err(|fault| self.bad_number(column, fault))
    }

    /// A plain number, or the bytes in an amount such as `2GB`.
    pub(crate) fn size(&mut self, column: usize) -> Result<Option<Decimal>> {
        let cell = Some(self.row.get(column)).filter(|cell| !is_missing(cell));
        let read = cell.map(|cell| self.notation.bytes(cell, 1, 1)).transpose();
        read.map_err(|fault| self.bad_number(column, fault))
    }
}

/// Reads an amount of memory such as `512` or `16GB`, in whole MiB, rounded down.
///
/// # Errors
/// If the text is no such amount.
pub fn parse_mebibytes(text: &str) -> Result<u64> {
    Notation::alone(text, |notation, text| notation.bytes(text, MEBIBYTE, MEBIBYTE))
        .map(|amount| amount.floor(0))
}

/// Reads a time such as `90`, `500ms`, `10min` or `1:30:00`, in seconds.
///
/// # Errors
/// If the text is no time, or a negative one.
pub fn parse_seconds(text: &str) -> Result<f64> {
    Notation::alone(text, |notation, text| notation.time(text, super::Units::SECONDS))
        .map(Decimal::to_f64)
}

impl Notation {
    /// Reads one number that stands in no table, such as a flag's.
    pub(crate) fn alone(
        text: &str,
        read: impl FnOnce(&mut Self, &str) -> Result<Decimal, BadNumber>,
    ) -> Result<Decimal> {
        let mut notation = Self::default();
        let number = read(&mut notation, text.trim());
        notation.settle().map_err(Error::without_line)?;
        number.map_err(|fault| Error::new(fault.describe(text)))
    }
}
