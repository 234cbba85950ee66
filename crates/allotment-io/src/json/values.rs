//! The values of the JSON formats that serde has no type for.

use std::fmt;
use std::marker::PhantomData;

use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::limits::MAX_NUMBER_LENGTH;
use crate::output::text::quoted;
use crate::values::decimal::{BadNumber, Decimal, plain, wide};
use crate::values::names::check_name;

/// A value as it is written, so that a number keeps every digit.
#[derive(Deserialize, Serialize)]
pub(crate) struct Raw(Box<RawValue>);

impl Raw {
    /// The number `digits / 10^places`.
    pub(crate) fn of(digits: impl Into<u128>, places: u8) -> Self {
        Self(RawValue::from_string(plain(&wide(digits.into(), places))).unwrap_or_default())
    }

    /// A number with more digits than a [`Decimal`] holds.
    pub(crate) fn wide(&self, key: &str) -> Result<BigDecimal> {
        let is_short = |number: &BigDecimal| {
            number.fractional_digit_count().unsigned_abs() <= MAX_NUMBER_LENGTH as u64
        };
        let text = Some(self.text()).filter(|text| text.len() <= MAX_NUMBER_LENGTH);
        text.and_then(|text| text.parse().ok()).filter(is_short).ok_or_else(|| {
            let found = quoted(self.text());
            Error::new(format!(
                "{key}: expected a number of up to {MAX_NUMBER_LENGTH} digits, found {found}"
            ))
        })
    }

    pub(crate) fn text(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn number(&self, key: &str) -> Result<Decimal> {
        number(self.text()).map_err(|error| under(key, error))
    }

    /// A whole number, also if it is written as `2.0`.
    pub(crate) fn count(&self, key: &str) -> Result<usize> {
        let whole = self.number(key)?.exactly(0).and_then(|count| usize::try_from(count).ok());
        let fault = || Error::new(format!("{key}: expected a whole number, found {}", self.text()));
        whole.ok_or_else(fault)
    }

    /// Hands over each number or null of a list.
    pub(crate) fn each_number(
        &self,
        key: &str,
        mut take: impl FnMut(Option<Decimal>) -> Result<()>,
    ) -> Result<()> {
        let inside = self.text().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let Some(inside) = inside.map(str::trim_ascii) else {
            let found = quoted(self.text());
            return Err(Error::new(format!("{key}: expected a list of numbers, found {found}")));
        };
        let (mut rest, mut at) = (inside, 0);
        while !rest.is_empty() {
            let (value, after) = first_item(rest);
            value.and_then(&mut take).map_err(|error| under(&format!("{key}[{at}]"), error))?;
            (rest, at) = (after.trim_ascii_start(), at + 1);
        }
        Ok(())
    }
}

/// The number or null that starts a list's items, and the text after its comma.
#[inline]
fn first_item(items: &str) -> (Result<Option<Decimal>>, &str) {
    if let Some((number, [b',', after @ ..])) = Decimal::leading(items.as_bytes()) {
        return (Ok(Some(number)), &items[items.len() - after.len()..]);
    }
    // The text is valid JSON, so a comma that is no separator follows the start of a bad item.
    let (item, after) = items.split_once(',').unwrap_or((items, ""));
    let item = item.trim_ascii_end();
    ((item != "null").then(|| number(item)).transpose(), after)
}

#[inline]
pub(super) fn number(text: &str) -> Result<Decimal> {
    Decimal::parse(text.as_bytes()).map_err(|fault| match text.strip_prefix('"') {
        Some(string) => {
            let found = quoted(string.trim_end_matches('"'));
            Error::new(format!("expected a number without quotes, found the text {found}"))
        }
        None => Error::new(BadNumber::describe(fault, text)),
    })
}

/// The number under an optional key.
pub(crate) fn optional(value: &Option<Raw>, key: &str) -> Result<Option<Decimal>> {
    value.as_ref().map(|raw| raw.number(key)).transpose()
}

pub(crate) fn under(key: &str, error: Error) -> Error {
    Error::new(format!("{key}: {error}"))
}

/// A struct that must be written as an object. Serde alone would also take a list of its values.
#[derive(Serialize)]
pub(crate) struct Object<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

/// An object whose keys are names, in the file's order.
pub(crate) struct Amounts<N>(pub(crate) Vec<(String, N)>);

impl<N: Serialize> Serialize for Amounts<N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, amount)| (name, amount)))
    }
}

impl<'de, N: Deserialize<'de>> Deserialize<'de> for Amounts<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, N: Deserialize<'de>> Visitor<'de> for Amounts<N> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of names and amounts")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut entries = IndexMap::new();
        while let Some((name, amount)) = map.next_entry::<String, N>()? {
            if entries.contains_key(&name) {
                return Err(de::Error::custom(format!("duplicate key {}", quoted(&name))));
            }
            check_name(&name).map_err(de::Error::custom)?;
            entries.insert(name, amount);
        }
        Ok(Self(entries.into_iter().collect()))
    }
}
