//! The problem as the searches read it, and the schedules that they build.

mod arrival;
mod heads;
mod instance;
mod lists;
mod modes;
mod packing;
mod profile;
mod setups;
mod solution;
mod timetable;

pub(super) use arrival::Arrival;
pub(super) use instance::Instance;
pub(super) use lists::{by_priority, float_key};
pub(super) use solution::{NEVER, Run, Score, Solution, Tally};
pub(super) use timetable::Timetable;
