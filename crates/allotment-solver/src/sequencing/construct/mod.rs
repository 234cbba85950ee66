//! First plans: priority rules, and serial schedule generation to turn a list into a schedule.

mod batching;
mod first_plan;
mod late;
mod rules;
mod serial;
mod shortlist;
mod skips;
mod whole_units;

pub(super) use batching::batch_families;
pub(super) use first_plan::{first_plan, heft_solution};
pub(crate) use late::run_late;
pub(super) use rules::{Rules, heft};
pub(super) use serial::{Choice, Serial};
pub(super) use whole_units::{Spread, by_density, decode_units, place_unit};
