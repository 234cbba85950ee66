//! Numbers and times in cells: `90`, `1.5s`, `250 ms`, `1h30m`, `0:01:30`, `1-02:00:00` or `PT1H30M`.

use super::notation::Notation;
use crate::limits::MAX_NUMBER_LENGTH;
use crate::values::decimal::{BadNumber, Decimal, power};

/// A unit of time, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unit(u64);

impl Unit {
    pub(crate) const MILLISECOND: Self = Self(1_000_000);
    pub(crate) const SECOND: Self = Self(1_000_000_000);
    const MINUTE: Self = Self(60 * Self::SECOND.0);
    const HOUR: Self = Self(60 * Self::MINUTE.0);
    pub(crate) const DAY: Self = Self(24 * Self::HOUR.0);
    const WEEK: Self = Self(7 * Self::DAY.0);

    pub(crate) fn named(name: &str) -> Option<Self> {
        let mut buffer = [0; "milliseconds".len()];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        Some(match str::from_utf8(lower).ok()? {
            // A lone capital M may be months or millions.
            _ if name == "M" => return None,
            "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => Self(1),
            "us" | "µs" | "μs" | "usec" | "micros" | "microsecond" | "microseconds" => {
                Self(1_000)
            }
            "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => Self(1_000_000),
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECOND,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::MINUTE,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::HOUR,
            "d" | "dy" | "day" | "days" => Self::DAY,
            "w" | "wk" | "wks" | "week" | "weeks" => Self::WEEK,
            _ => return None,
        })
    }

    pub(crate) fn symbol(self) -> &'static str {
        let is_it = |name: &&str| Self::named(name) == Some(self);
        ["ns", "µs", "ms", "min", "h", "d", "wk"].into_iter().find(is_it).unwrap_or("s")
    }

    /// So many seconds, in this unit.
    pub(crate) fn of_seconds(self, seconds: u64) -> Result<Decimal, BadNumber> {
        sum(&[(Decimal::new(seconds, 0), Self::SECOND)], self)
    }

    pub(crate) fn seconds(self) -> f64 {
        self.0 as f64 / Self::SECOND.0 as f64
    }
}

/// The unit of a column's bare numbers, and the unit in which its times are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Units {
    pub(crate) bare: Unit,
    pub(crate) wanted: Unit,
}

impl Units {
    pub(crate) const SECONDS: Self = Self::both(Unit::SECOND);

    pub(crate) const fn both(unit: Unit) -> Self {
        Self { bare: unit, wanted: unit }
    }
}

impl Notation {
    #[inline]
    pub(crate) fn decimal(&mut self, text: &str) -> Result<Decimal, BadNumber> {
        match Decimal::leading(text.as_bytes()) {
            Some((number, [])) if self.reads_as_written(text) => Ok(number),
            _ => self.any_decimal(text),
        }
    }

    fn any_decimal(&mut self, text: &str) -> Result<Decimal, BadNumber> {
        if text.len() > MAX_NUMBER_LENGTH && text.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(BadNumber::TooLong);
        }
        Decimal::parse(self.plain(text).as_bytes())
    }

    /// An exact time.
    #[inline]
    pub(crate) fn time(&mut self, text: &str, units: Units) -> Result<Decimal, BadNumber> {
        if let Some((amount, rest)) = Decimal::leading(text.as_bytes()) {
            let (number, name) = text.split_at(text.len() - rest.len());
            let unit =
                if name.is_empty() { Some(units.bare) } else { Unit::named(name.trim_start()) };
            if let Some(unit) = unit.filter(|_| self.reads_as_written(number)) {
                return if unit == units.wanted {
                    Ok(amount)
                } else {
                    self.sum(vec![(amount, unit)], units.wanted)
                };
            }
        }
        match self.decimal(text) {
            Ok(bare) if units.bare != units.wanted => {
                self.sum(vec![(bare, units.bare)], units.wanted)
            }
            Err(BadNumber::Malformed) => {
                // Planning tools mark an estimate so.
                let parts = self.parts(text.strip_suffix('?').unwrap_or(text))?;
                self.sum(parts, units.wanted)
            }
            bare => bare,
        }
    }

    /// A finite number of any sign, or a time.
    pub(crate) fn float(&mut self, text: &str, unit: Unit) -> Result<f64, BadNumber> {
        if text.len() > MAX_NUMBER_LENGTH {
            return self.decimal(text).and(Err(BadNumber::TooLong));
        }
        match self.plain(text).parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            Ok(_) if text.contains(|c: char| c.is_ascii_digit()) => Err(BadNumber::NotFinite),
            _ => self.time(text, Units::both(unit)).map(Decimal::to_f64),
        }
    }

    fn sum(&self, mut parts: Vec<(Decimal, Unit)>, wanted: Unit) -> Result<Decimal, BadNumber> {
        let length = |unit| match unit {
            Unit::DAY if self.is_working_time => Unit(8 * Unit::HOUR.0),
            Unit::WEEK if self.is_working_time => Unit(40 * Unit::HOUR.0),
            unit => unit,
        };
        parts.iter_mut().for_each(|part| part.1 = length(part.1));
        sum(&parts, length(wanted))
    }

    fn parts(&mut self, text: &str) -> Result<Vec<(Decimal, Unit)>, BadNumber> {
        if text.len() > 2 * MAX_NUMBER_LENGTH {
            return Err(BadNumber::Malformed);
        } else if let Some(period) = text.strip_prefix('P') {
            // Before the T, an M is a month, which has no one length.
            let (days, time) = period.split_once('T').unwrap_or((period, ""));
            return self.parts(&(days.to_owned() + &time.to_lowercase()));
        } else if let Some((days, clock)) =
            text.rsplit_once(' ').filter(|it| it.1.contains(':') && it.0.contains("day"))
        {
            // As pandas and Python print it: `2 days 01:30:00`.
            return Ok([self.parts(days.trim_end_matches(','))?, clock_parts(clock)?].concat());
        } else if text.contains(':') {
            return match text.split_once('-') {
                Some((days, clock)) => day_parts(days, clock),
                None => clock_parts(text),
            };
        }
        let (mut rest, mut parts) = (text, Vec::<(Decimal, Unit)>::new());
        while !rest.is_empty() || parts.is_empty() {
            // No unit starts with an e, which is an exponent's.
            let starts_unit = |c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E');
            let (number, after) =
                rest.split_at(rest.find(starts_unit).ok_or(BadNumber::Malformed)?);
            let end = after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len());
            let unit = Unit::named(&after[..end]).ok_or(BadNumber::Malformed)?;
            if parts.last().is_some_and(|(_, larger)| larger.0 <= unit.0) {
                return Err(BadNumber::Malformed);
            }
            parts.push((self.decimal(number.trim())?, unit));
            rest = &after[end..];
        }
        Ok(parts)
    }
}

/// Slurm's `1-02:00:00` and `1-02:00`, in which hours follow the days.
fn day_parts(days: &str, clock: &str) -> Result<Vec<(Decimal, Unit)>, BadNumber> {
    let days = days.parse().map_err(|_| BadNumber::Malformed)?;
    let seconds = if clock.matches(':').count() == 1 { ":00" } else { "" };
    let mut parts = clock_parts(&format!("{clock}{seconds}"))?;
    if parts[0].0.digits >= 24 {
        return Err(BadNumber::Malformed);
    }
    parts.push((Decimal::new(days, 0), Unit::DAY));
    Ok(parts)
}

fn clock_parts(text: &str) -> Result<Vec<(Decimal, Unit)>, BadNumber> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b":.,".contains(&byte)) {
        return Err(BadNumber::Malformed);
    }
    let fields = text.rsplit(':').map(|field| Decimal::parse(field.replace(',', ".").as_bytes()));
    let fields = fields.take(4).collect::<Result<Vec<_>, _>>()?;
    let (under_60, whole) =
        (|field: Decimal| field.floor(0) < 60, |field: Decimal| field.places == 0);
    match fields[..] {
        [_, _] if !text.contains(['.', ',']) => Err(BadNumber::TwoPartClock),
        [seconds, minutes] if under_60(seconds) && whole(minutes) => {
            Ok(vec![(minutes, Unit::MINUTE), (seconds, Unit::SECOND)])
        }
        [seconds, minutes, hours]
            if under_60(seconds) && under_60(minutes) && whole(minutes) && whole(hours) =>
        {
            Ok(vec![(hours, Unit::HOUR), (minutes, Unit::MINUTE), (seconds, Unit::SECOND)])
        }
        _ => Err(BadNumber::Malformed),
    }
}

fn sum(parts: &[(Decimal, Unit)], wanted: Unit) -> Result<Decimal, BadNumber> {
    // A unit would magnify the digits that were cut off, so no rounding could be called safe.
    if parts.iter().any(|(amount, _)| amount.cut) {
        return Err(BadNumber::TooPrecise);
    }
    let places = parts.iter().map(|(amount, _)| amount.places).max().unwrap_or(0);
    let total = parts.iter().try_fold(0u128, |total, (amount, unit)| {
        let digits = u128::from(amount.digits) * u128::from(power(places - amount.places));
        total.checked_add(digits.checked_mul(unit.0.into())?)
    });
    let one = u128::from(wanted.0) * u128::from(power(places));
    Decimal::ratio(total.ok_or(BadNumber::TooLarge)?, one)
}

/// Whether the cell is meant as a number or a time, even if it is not a usable one.
pub(crate) fn is_numeric(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
        || Notation::default().time(cell, Units::SECONDS) != Err(BadNumber::Malformed)
}

/// Whether the cell is a length of time, which `06:00` and a date are not.
pub(crate) fn is_length(cell: &str) -> bool {
    Notation::default().time(cell, Units::SECONDS).is_ok()
}
