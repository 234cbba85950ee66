//! The engine for the whole model: dependencies, resources, releases and every objective.

mod bounds;
mod branch_and_bound;
mod construct;
mod driver;
mod incumbent;
mod model;
pub(crate) mod multimode;
mod pools;
mod presolve;
mod search;
mod tuning;
mod units;

pub(crate) use construct::run_late;
pub(crate) use driver::{default_work, heft, solve};
pub(crate) use tuning::exact::MOST_EXACT_JOBS;
