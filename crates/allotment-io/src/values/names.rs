//! Many names in one allocation, and their natural order.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::error::{Error, Result};
use crate::limits::{self, MAX_ALL_NAME_BYTES, MAX_NAME_BYTES};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    /// `j0`, `j1` and so on. The count is within the limits.
    pub(crate) fn numbered(prefix: char, count: usize) -> Self {
        let mut text = String::new();
        let ends = (0..count).map(|number| {
            let _ = write!(text, "{prefix}{number}");
            text.len() as u32
        });
        Self { ends: ends.collect(), text }
    }

    /// The different ones among these names, in natural order.
    pub(crate) fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (mut names, mut sorted) = (Vec::from_iter(names), Self::default());
        names.sort_unstable_by(|a, b| natural(a, b));
        names.dedup();
        names.into_iter().try_for_each(|name| sorted.push(name)).map(|()| sorted)
    }

    pub(crate) fn push(&mut self, name: &str) -> Result<()> {
        check_name(name)?;
        limits::ensure(self.text.len() + name.len(), MAX_ALL_NAME_BYTES, "bytes in all names")?;
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The name at this position; empty if there is none.
    #[inline]
    pub(crate) fn get(&self, at: usize) -> &str {
        let Some(&end) = self.ends.get(at) else { return "" };
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The positions in natural order; those of equal names in rising order.
    pub(crate) fn order(&self) -> Vec<u32> {
        let keyed = self.iter().enumerate().map(|(at, name)| sort_key(name) | at as u128);
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        let name = |key: &u128| self.get(*key as u32 as usize);
        for tied in keyed.chunk_by_mut(|a, b| a >> u32::BITS == b >> u32::BITS) {
            tied.sort_by(|a, b| natural(name(a), name(b)));
        }
        keyed.iter().map(|&key| key as u32).collect()
    }

    /// The names at these positions.
    pub(crate) fn arranged(&self, order: &[u32]) -> Self {
        let mut text = String::with_capacity(self.text.len());
        let ends = order.iter().map(|&at| {
            text.push_str(self.get(at as usize));
            text.len() as u32
        });
        Self { ends: ends.collect(), text }
    }

    /// Finds a name among names that are in natural order.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match natural(self.get(middle), name) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

#[inline]
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::new("the name is empty"));
    }
    limits::ensure(name.len(), MAX_NAME_BYTES, "bytes in a name")
}

/// Compares runs of digits as numbers, so that `j2` comes before `j10`. Of two equal numbers the
/// one with fewer leading zeros comes first, so only equal names are equal.
pub(crate) fn natural(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let start = shared - a[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (x, y) = (leading_digits(&a[start..]), leading_digits(&b[start..]));
    if x.is_empty() || y.is_empty() || x == y {
        return a.get(shared).cmp(&b.get(shared));
    }
    let zeros = |digits: &[u8]| digits.iter().take_while(|&&digit| digit == b'0').count();
    let (x_value, y_value) = (&x[zeros(x)..], &y[zeros(y)..]);
    (x_value.len(), x_value, x.len()).cmp(&(y_value.len(), y_value, y.len()))
}

/// The name's start, spelled so that keys that differ compare as [`natural`] does. Sorting by it
/// spares most looks at the names. The low 32 bits are 0.
fn sort_key(name: &str) -> u128 {
    const USED: usize = 12;
    const LONG: usize = 9;
    let (mut key, mut used, mut rest) = ([0; 32], 0, name.as_bytes());
    while let (Some(&byte), true) = (rest.first(), used < USED) {
        let digits = leading_digits(rest);
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        let value = &digits[zeros..];
        key[used] = if digits.is_empty() { byte } else { b'0' + value.len().min(LONG) as u8 };
        used += 1;
        if value.len() >= LONG {
            break;
        } else if !digits.is_empty() {
            key[used..][..value.len()].copy_from_slice(value);
            key[used + value.len()] = zeros.min(LONG) as u8;
            used += value.len() + 1;
        }
        rest = if zeros >= LONG { &[] } else { &rest[digits.len().max(1)..] };
    }
    key[..USED].iter().fold(0, |sum, &byte| sum << 8 | u128::from(byte)) << u32::BITS
}

fn leading_digits(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn keys_sort_as_names_do(pieces in proptest::collection::vec(
            proptest::collection::vec(proptest::sample::select(&PIECES[..]), 1..7),
            50,
        )) {
            let mut names = Names::default();
            pieces.iter().for_each(|name| names.push(&name.concat()).unwrap());
            let mut expected: Vec<u32> = (0..50).collect();
            expected.sort_by(|&a, &b| natural(names.get(a as usize), names.get(b as usize)));
            assert_eq!(names.order(), expected);
        }
    }

    const PIECES: [&str; 8] = ["0", "00000", "1", "9", "12345", "-", "a", "\0"];

    #[test]
    fn the_order_is_total_and_natural() {
        let sorted = [
            "-", "0", "00", "1", "1.5", "1.10", "1a", "01", "9", "10", "j", "j-", "j2", "j2-",
            "j2a", "j02", "j10", "j100", "ja", "é",
        ];
        for (i, a) in sorted.iter().enumerate() {
            for (j, b) in sorted.iter().enumerate() {
                assert_eq!(natural(a, b), i.cmp(&j), "{a} and {b}");
            }
        }
    }
}
