//! Lengths of time and moments, rounded as people say them.

use allotment_io::Batch;

use super::{rounded, seconds};

/// So many seconds in at most two units: `45.3 s`, `11 min 9 s`, `4 h 15 min`, `3 d 4 h`.
pub fn duration(time: f64) -> String {
    let pair = |count: f64, per_large: f64, large: &str, small: &str| match count % per_large {
        0.0 => format!("{} {large}", rounded(count / per_large, 6)),
        rest => format!("{} {large} {rest} {small}", rounded((count / per_large).floor(), 6)),
    };
    match time {
        0.0 => "0 s".to_owned(),
        ..59.95 => seconds(time),
        ..3599.5 => pair(time.round(), 60.0, "min", "s"),
        ..259_170.0 => pair((time / 60.0).round(), 60.0, "h", "min"),
        _ => pair((time / 3600.0).round(), 24.0, "d", "h"),
    }
}

/// Words for times that are given in one unit.
#[derive(Clone, Copy, Debug)]
pub struct Times<'a> {
    /// `None` for seconds.
    batch: Option<&'a Batch>,
}

impl<'a> Times<'a> {
    /// For times in the batch's unit, and by its clock if it has one.
    pub fn of(batch: &'a Batch) -> Self {
        Self { batch: Some(batch) }
    }

    pub(crate) fn in_seconds() -> Self {
        Self { batch: None }
    }

    /// A length of time. Hours and days stay as they are, since they may be those of work.
    pub fn length(self, time: f64) -> String {
        match self.unit() {
            Some((unit @ ..3600.0, _)) => duration(time * unit),
            Some((_, symbol)) => format!("{} {symbol}", rounded(time, 4)),
            None => rounded(time, 6),
        }
    }

    /// A moment: by the clock, or else from 0.
    pub fn moment(self, time: f64) -> String {
        let Some(mut clock) = self.clock(time) else {
            return if time == 0.0 { "0".to_owned() } else { self.length(time) };
        };
        if let Some(at) = clock.rfind(':').filter(|&at| clock[at..].starts_with(":00")) {
            clock.replace_range(at..at + ":00".len(), "");
        }
        clock
    }

    /// The seconds in the unit, and its symbol. Where a clock needs one, a file counts in seconds.
    pub(crate) fn unit(self) -> Option<(f64, &'static str)> {
        let Some(batch) = self.batch else { return Some((1.0, "s")) };
        let stated = batch.seconds_per_unit().zip(batch.unit_symbol());
        stated.or_else(|| batch.clock_time(0).map(|_| (1.0, "s")))
    }

    /// The least difference between two times.
    pub(crate) fn tick(self) -> f64 {
        self.batch.map_or(0.0, |batch| batch.time_scale().to_f64(1))
    }

    pub(crate) fn clock(self, time: f64) -> Option<String> {
        self.batch?.clock_time((time / self.tick()).round() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_up_into_the_next_unit() {
        let said = [0.25, 45.31, 59.96, 668.685, 3599.7, 15_300.0, 259_199.0, 273_600.0];
        assert_eq!(
            said.map(duration),
            ["250 ms", "45.3 s", "1 min", "11 min 9 s", "1 h", "4 h 15 min", "3 d", "3 d 4 h"]
        );
    }
}
