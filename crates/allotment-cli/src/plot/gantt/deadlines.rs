//! How a Gantt chart shows deadlines: by the colour of each job.

use std::collections::BTreeSet;

use allotment::{Placement, Problem, Ticks};
use plotters::style::RGBColor;

use crate::plot::{BLUE, GREEN, ORANGE, PALETTE, PURPLE, RED, blend};

/// Jobs with no deadline, among jobs that have one.
pub(super) const UNHURRIED: RGBColor = RGBColor(0x6b, 0x7a, 0x8f);
const RAMP: [RGBColor; 4] = [ORANGE, GREEN, BLUE, PURPLE];

/// The different deadlines of a batch, in order.
pub(super) struct Deadlines(Vec<Ticks>);

impl Deadlines {
    pub(super) fn new(problem: &Problem) -> Self {
        let all = BTreeSet::from_iter(problem.job_ids().filter_map(|job| problem.deadline(job)));
        Self(all.into_iter().collect())
    }

    pub(super) fn all(&self) -> &[Ticks] {
        &self.0
    }

    /// Whether each can have a colour and a line of its own.
    pub(super) fn are_few(&self) -> bool {
        self.0.len() < PALETTE.len()
    }

    pub(super) fn colour(&self, deadline: Ticks) -> RGBColor {
        let rank = self.0.partition_point(|&other| other < deadline);
        if self.are_few() { PALETTE[rank] } else { ramp(rank as f64 / self.0.len() as f64) }
    }

    pub(super) fn colour_of(&self, problem: &Problem, entry: &Placement) -> RGBColor {
        match problem.deadline(entry.job) {
            _ if entry.late => RED,
            Some(deadline) => self.colour(deadline),
            None if self.0.is_empty() => BLUE,
            None => UNHURRIED,
        }
    }
}

/// The colour of a deadline from the first, at 0, to the last, at 1.
pub(super) fn ramp(share: f64) -> RGBColor {
    let place = share * (RAMP.len() - 1) as f64;
    let step = (place as usize).min(RAMP.len() - 2);
    blend(RAMP[step], RAMP[step + 1], place - step as f64)
}
