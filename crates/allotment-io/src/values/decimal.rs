//! Decimal numbers that never pass through a float.

use std::fmt;

use bigdecimal::BigDecimal;

use crate::limits::MAX_NUMBER_LENGTH;
use crate::output::text::quoted;

/// The most decimal places that are kept.
pub(crate) const MAX_PLACES: u8 = 18;

const POWERS: [u64; MAX_PLACES as usize + 1] = {
    let (mut powers, mut at) = ([1; MAX_PLACES as usize + 1], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// Ten to this power, which is at most [`MAX_PLACES`].
#[inline]
pub(crate) fn power(places: u8) -> u64 {
    POWERS[usize::from(places)]
}

/// Appends the digits that start the text to the number, which may wrap, and returns the rest.
#[inline]
fn append_digits<'t>(number: &mut u64, mut text: &'t [u8]) -> &'t [u8] {
    while let [byte @ b'0'..=b'9', rest @ ..] = text {
        *number = number.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
        text = rest;
    }
    text
}

/// Why a text is not a number that can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadNumber {
    Malformed,
    Negative,
    TooLarge,
    TooLong,
    TooPrecise,
    NotFinite,
    TwoPartClock,
}

impl BadNumber {
    pub(crate) fn describe(self, text: &str) -> String {
        let text = quoted(text);
        match self {
            Self::Malformed => format!("expected a number, found {text}"),
            Self::Negative => format!("expected a number of at least 0, found {text}"),
            Self::TooLarge => format!("{text} is past the limit of {} for a number", u64::MAX),
            Self::TooPrecise => {
                format!("{text} is past the limit of 19 digits for a time with a unit")
            }
            Self::NotFinite => format!("{text} is past the limit of {:e} for a number", f64::MAX),
            Self::TwoPartClock => format!(
                "{text} is ambiguous: it may be hours and minutes, or minutes and seconds; write \
                 all three, as in 0:01:30"
            ),
            Self::TooLong => {
                format!("{text} is past the limit of {MAX_NUMBER_LENGTH} characters for a number")
            }
        }
    }
}

/// `digits / 10^places`, with no zero that could be dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub(crate) digits: u64,
    pub(crate) places: u8,
    /// Further digits were cut off, so the value is above this by less than one last place.
    pub(crate) cut: bool,
}

impl Decimal {
    pub(crate) const ONE: Self = Self { digits: 1, places: 0, cut: false };

    #[inline]
    pub(crate) fn new(mut digits: u64, mut places: u8) -> Self {
        while places > 0 && digits.is_multiple_of(10) {
            (digits, places) = (digits / 10, places - 1);
        }
        Self { digits, places, cut: false }
    }

    /// Reads digits with an optional sign, point and exponent.
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Result<Self, BadNumber> {
        match Self::leading(text) {
            Some((number, [])) => Ok(number),
            _ => Self::parse_any(text),
        }
    }

    /// The short, plain number that the text starts with, and what follows it. Nearly every number
    /// is one, and a large matrix has millions, so this finds its end and its value in one pass.
    #[inline]
    pub(crate) fn leading(text: &[u8]) -> Option<(Self, &[u8])> {
        let mut digits = 0;
        let (rest, places) = match append_digits(&mut digits, text) {
            rest if rest.len() == text.len() => return None,
            [b'.', fraction @ ..] => {
                let rest = append_digits(&mut digits, fraction);
                (rest, fraction.len() - rest.len())
            }
            rest => (rest, 0),
        };
        let has_not_wrapped = text.len() - rest.len() <= usize::from(MAX_PLACES) + 1;
        has_not_wrapped.then(|| (Self::new(digits, places as u8), rest))
    }

    #[cold]
    fn parse_any(text: &[u8]) -> Result<Self, BadNumber> {
        let text = str::from_utf8(text).map_err(|_| BadNumber::Malformed)?;
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let size = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let written = || whole.bytes().chain(fraction.bytes());
        let all_digits = written().chain(size.bytes()).all(|byte| byte.is_ascii_digit());
        if !all_digits || size.is_empty() || written().next().is_none() {
            return Err(BadNumber::Malformed);
        } else if text.len() > MAX_NUMBER_LENGTH {
            return Err(BadNumber::TooLong);
        } else if written().all(|byte| byte == b'0') {
            return Ok(Self::default());
        } else if text.starts_with('-') {
            return Err(BadNumber::Negative);
        }
        let size = i32::from(size.parse::<u16>().unwrap_or(u16::MAX));
        let point = whole.len() as i32 + if exponent.starts_with('-') { -size } else { size };
        let (mut digits, mut taken, mut cut) = (0u64, 0, false);
        let mut rest = written().map(|byte| u64::from(byte - b'0'));
        while taken < point + i32::from(MAX_PLACES) {
            let next = rest.next().unwrap_or(0);
            match digits.checked_mul(10).and_then(|tens| tens.checked_add(next)) {
                Some(more) => (digits, taken) = (more, taken + 1),
                None if taken < point => return Err(BadNumber::TooLarge),
                None => {
                    cut = next != 0;
                    break;
                }
            }
        }
        let places = (taken - point).min(MAX_PLACES.into()) as u8;
        Ok(Self::cut_if(cut || rest.any(|digit| digit != 0), digits, places))
    }

    fn cut_if(cut: bool, digits: u64, places: u8) -> Self {
        if cut { Self { digits, places, cut } } else { Self::new(digits, places) }
    }

    /// `above / below`, cut off where its digits no longer fit.
    pub(crate) fn ratio(above: u128, below: u128) -> Result<Self, BadNumber> {
        let whole = above.checked_div(below).and_then(|whole| u64::try_from(whole).ok());
        let (mut digits, mut places) = (whole.ok_or(BadNumber::TooLarge)?, 0);
        let mut rest = above % below;
        while rest != 0 && places < MAX_PLACES {
            let Some(tens) = rest.checked_mul(10) else { break };
            let Ok(more) = u64::try_from(u128::from(digits) * 10 + tens / below) else { break };
            (digits, places, rest) = (more, places + 1, tens % below);
        }
        Ok(Self::cut_if(rest != 0, digits, places))
    }

    /// The value in the finest unit, 10^-18, in which any two compare.
    #[inline]
    pub(crate) fn finest(self) -> u128 {
        u128::from(self.digits) * u128::from(power(MAX_PLACES - self.places))
    }

    /// The value in units of this place, rounded down; `u64::MAX` if it is more.
    pub(crate) fn floor(self, places: u8) -> u64 {
        match places.checked_sub(self.places) {
            Some(finer) => self.digits.saturating_mul(power(finer)),
            None => self.digits / power(self.places - places),
        }
    }

    /// The value in units of this place, rounded up; `u64::MAX` if it is more.
    #[inline]
    pub(crate) fn ceil(self, places: u8) -> u64 {
        let digits = self.digits.saturating_add(self.cut.into());
        match places.checked_sub(self.places) {
            Some(finer) => digits.saturating_mul(power(finer)),
            None => digits.div_ceil(power(self.places - places)),
        }
    }

    /// The value in units of this place, if it is a whole number of them.
    pub(crate) fn exactly(self, places: u8) -> Option<u64> {
        self.digits.checked_mul(power(places.checked_sub(self.places)?)).filter(|_| !self.cut)
    }

    pub(crate) fn to_f64(self) -> f64 {
        self.digits as f64 / power(self.places) as f64
    }

    /// The number as text, in the buffer.
    #[inline]
    pub(crate) fn spell(self, text: &mut [u8; 24]) -> &str {
        let (mut rest, mut start, point) =
            (self.digits, text.len(), text.len() - usize::from(self.places));
        while rest > 0 || start >= point {
            if start == point && self.places > 0 {
                start -= 1;
                text[start] = b'.';
            }
            start -= 1;
            text[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        str::from_utf8(&text[start..]).unwrap_or_default()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad_integral(true, "", self.spell(&mut Default::default()))
    }
}

/// `digits / 10^places`, for sums of weight times time, which have twice the digits of a [`Decimal`].
pub(crate) fn wide(digits: u128, places: u8) -> BigDecimal {
    BigDecimal::new(digits.into(), places.into())
}

/// The number without an exponent or trailing zeros.
pub(crate) fn plain(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}

/// How a file's decimals map to the model's whole numbers: with 2 decimals, `1.5` is 150.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scale {
    pub(crate) places: u8,
}

impl Scale {
    /// The number of decimal places, at most 18.
    pub fn decimals(self) -> u32 {
        self.places.into()
    }

    /// The value in the file's unit, exact and without trailing zeros.
    pub fn show(self, value: u64) -> impl fmt::Display + use<> {
        self.decimal(value)
    }

    /// The value in the file's unit, as a float for a plot or a ratio.
    pub fn to_f64(self, value: u64) -> f64 {
        self.decimal(value).to_f64()
    }

    /// Reads a number in the file's unit, rounded up. `None` if it is no number, or negative.
    pub fn parse(self, text: &str) -> Option<u64> {
        Decimal::parse(text.trim().as_bytes()).ok().map(|number| number.ceil(self.places))
    }

    pub(crate) fn decimal(self, value: u64) -> Decimal {
        Decimal::new(value, self.places)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Decimal, BadNumber> {
        Decimal::parse(text.as_bytes())
    }

    #[test]
    fn every_spelling_is_read_exactly() {
        for (text, shown) in [
            ("0", "0"),
            ("-0.0", "0"),
            ("0e99999999999", "0"),
            ("007.250", "7.25"),
            (".5", "0.5"),
            ("5.", "5"),
            ("+1.5E+3", "1500"),
            ("25e-3", "0.025"),
            ("1e-18", "0.000000000000000001"),
            ("0.30000000000000004", "0.30000000000000004"),
            ("18446744073709551615", "18446744073709551615"),
            ("1.000000000000000000000000000", "1"),
            ("0.000000000000000000000000012e27", "12"),
        ] {
            let number = parse(text).unwrap();
            assert_eq!((number.to_string().as_str(), number.cut), (shown, false), "{text}");
        }
    }

    #[test]
    fn cut_digits_still_round_the_right_way() {
        let tiny = parse("1e-400").unwrap();
        assert_eq!((tiny.floor(18), tiny.ceil(18), tiny.ceil(0)), (0, 1, 1));
        let long = parse("2.0000000000000000000000001").unwrap();
        assert_eq!((long.floor(3), long.ceil(3), long.exactly(18)), (2000, 2001, None));
        let third = Decimal::ratio(100, 3).unwrap();
        assert_eq!((third.floor(2), third.ceil(2)), (3333, 3334));
    }

    #[test]
    fn each_fault_has_its_cause() {
        for text in ["", ".", "e5", "1e", "1.2.3", "1,5", "--1", "NaN", "inf", "0x10", "1 "] {
            assert_eq!(parse(text), Err(BadNumber::Malformed), "{text}");
        }
        assert_eq!(parse("-1e-400"), Err(BadNumber::Negative));
        assert_eq!(parse("18446744073709551616"), Err(BadNumber::TooLarge));
        assert_eq!(parse("1e99999999999"), Err(BadNumber::TooLarge));
        assert_eq!(parse(&"0".repeat(101)), Err(BadNumber::TooLong));
    }
}
