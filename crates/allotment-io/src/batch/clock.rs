//! Clock times, and how they map to a batch's times. There are no time zones or summer time.

use std::str::FromStr;
use std::time::SystemTime;

use chrono::{
    DateTime, Datelike, Local, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta,
};

use crate::error::{Error, Result};
use crate::output::text::quoted;
use crate::table::{Unit, is_date, is_length};
use crate::values::decimal::Decimal;

const DAY: i64 = 86_400;

/// What the clock shows at time 0: a time of day such as `22:00`, or a date and time such as
/// `2026-03-01 22:00`. A date alone is its midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    date: Option<NaiveDate>,
    time: NaiveTime,
}

impl FromStr for Start {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        // `03/02/2026` could be either of two days, and two digits would pass for the first century.
        let dates = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y"];
        let mut dates =
            dates.iter().filter_map(|form| NaiveDate::parse_and_remainder(text, form).ok());
        let dated = dates.find(|(date, _)| date.year() >= 1000);
        let (date, time) = dated.map_or((None, text), |(date, rest)| {
            (Some(date), rest.trim_start_matches(['T', ' ', ',']))
        });
        let is_date_alone = time.is_empty();
        let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
        let time = forms.iter().find_map(|form| NaiveTime::parse_from_str(time, form).ok());
        let time = time.or(date.filter(|_| is_date_alone).map(|_| NaiveTime::MIN));
        time.map(|time| Self { date, time }).ok_or_else(|| {
            Error::new(format!(
                "expected a time such as 06:00 or 2026-03-01 06:00, without a zone, found {}",
                quoted(text)
            ))
        })
    }
}

/// Whether a clock time opens a span or closes one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edge {
    Opening,
    Closing,
    /// A fixed start.
    Exact,
}

impl Start {
    /// What this computer's clock shows at that moment, to the second.
    pub fn at(moment: SystemTime) -> Self {
        let local = DateTime::<Local>::from(moment).naive_local().trunc_subsecs(0);
        Self { date: Some(local.date()), time: local.time() }
    }

    /// The time from the start to this clock time; `None` if the text is a number or a duration.
    /// A time of day is its next occurrence, which for a closing lies after the start.
    pub(super) fn until(self, text: &str, edge: Edge, unit: Unit) -> Result<Option<Decimal>> {
        let then = match text.parse::<Self>() {
            Ok(then) => then,
            Err(_) if is_length(text) || !text.contains(':') && !is_date(text) => return Ok(None),
            Err(error) => return Err(error),
        };
        // A due date is met until that day ends.
        let rest_of_day = if edge == Edge::Closing && !text.contains(':') { DAY } else { 0 };
        let seconds = match (self.date, then.date) {
            (_, None) => match (then.time - self.time).num_seconds().rem_euclid(DAY) {
                0 if edge == Edge::Closing => DAY,
                seconds => seconds,
            },
            (Some(first), Some(date)) => {
                (date - first + (then.time - self.time)).num_seconds() + rest_of_day
            }
            (None, Some(_)) => {
                return Err(Error::new(format!(
                    "{} has a date, so the start needs one",
                    quoted(text)
                )));
            }
        };
        if seconds < 0 && edge != Edge::Opening {
            return Err(Error::new(format!("{} is before the start", quoted(text))));
        }
        let time = unit.of_seconds(seconds.max(0).unsigned_abs());
        time.map(Some).map_err(|fault| Error::new(fault.describe(text)))
    }

    /// What the clock shows this long after the start, to the nearest second.
    pub(super) fn after(self, seconds: f64) -> Option<String> {
        let start = NaiveDateTime::new(self.date.unwrap_or_default(), self.time);
        let then = start.checked_add_signed(TimeDelta::try_seconds(seconds.round() as i64)?)?;
        Some(match (self.date, (then.date() - start.date()).num_days()) {
            (Some(_), _) => then.to_string(),
            (None, 0) => then.time().to_string(),
            (None, days) => format!("{} +{days}d", then.time()),
        })
    }
}
