//! A batch's times as real time.

use allotment_core::Ticks;

use super::Batch;
use super::clock::Edge;
use crate::error::Result;
use crate::table::{Notation, Unit, Units};
use crate::values::decimal::Decimal;

impl Batch {
    /// The seconds in the file's unit of time, if it names one. Where real time matters, a file
    /// that names none counts in seconds.
    pub fn seconds_per_unit(&self) -> Option<f64> {
        self.origin.unit.map(Unit::seconds)
    }

    /// The symbol of the file's unit of time, such as `min`, if it names one.
    pub fn unit_symbol(&self) -> Option<&'static str> {
        self.origin.unit.map(Unit::symbol)
    }

    /// Reads a length of time, such as `90` or `1.5h`, in the file's unit.
    ///
    /// # Errors
    /// If the text is no time, or a negative one.
    pub fn parse_time(&self, text: &str) -> Result<f64> {
        let units = Units::both(self.unit());
        Notation::alone(text, |notation, text| notation.time(text, units)).map(Decimal::to_f64)
    }

    /// Reads a deadline in the file's unit: a time from the start, or a clock time if the batch was
    /// read with a [`Start`](super::Start).
    ///
    /// # Errors
    /// If the text is neither.
    pub fn parse_instant(&self, text: &str) -> Result<f64> {
        let clock = self.origin.start.map(|start| start.until(text, Edge::Closing, self.unit()));
        clock.transpose()?.flatten().map_or_else(|| self.parse_time(text), |time| Ok(time.to_f64()))
    }

    /// What the clock shows at this time, if the batch was read with a [`Start`](super::Start):
    /// `06:00:00`, `06:00:00 +1d` or `2026-03-02 06:00:00`.
    pub fn clock_time(&self, time: Ticks) -> Option<String> {
        self.origin.start?.after(self.time_scale().to_f64(time) * self.unit().seconds())
    }

    pub(super) fn unit(&self) -> Unit {
        self.origin.unit.unwrap_or(Unit::SECOND)
    }

    /// The decimals of the objective's value.
    pub(crate) fn objective_places(&self) -> u8 {
        let is_weighted = self.problem.objective().is_sum();
        self.labels.time.places + if is_weighted { self.labels.weight.places } else { 0 }
    }
}
