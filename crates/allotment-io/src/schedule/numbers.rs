//! The numbers of a schedule that is being checked.

use crate::error::{Error, Result};
use crate::json::Raw;
use crate::output::text::quoted;
use crate::values::decimal::{BadNumber, Decimal};

/// `None` for a negative number.
pub(super) fn unless_negative<T>(
    value: &Raw,
    key: &str,
    read: fn(&Raw, &str) -> Result<T>,
) -> Result<Option<T>> {
    let is_negative = Decimal::parse(value.text().as_bytes()) == Err(BadNumber::Negative);
    (!is_negative).then(|| read(value, key)).transpose()
}

/// A slot or a mode, which is the first if left out; `None` if it is negative.
pub(super) fn position(value: &Option<Raw>, key: &str) -> Result<Option<usize>> {
    value.as_ref().map_or(Ok(Some(0)), |value| unless_negative(value, key, Raw::count))
}

/// The number in the finest unit.
pub(super) fn finest(value: &Raw, key: &str) -> Result<u128> {
    match value.number(key)? {
        number if number.cut => Err(Error::new(format!(
            "{key}: {} is past the limit of 19 digits and 18 decimals that can be checked",
            value.text()
        ))),
        number => Ok(number.finest()),
    }
}

pub(super) fn float(value: &Raw, key: &str) -> Result<f64> {
    let fault = |_| Error::new(format!("{key}: expected a number, found {}", quoted(value.text())));
    serde_json::from_str(value.text()).map_err(fault)
}
