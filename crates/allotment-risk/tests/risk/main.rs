//! The crate's tests, in one program.

mod backlog;
mod estimator;
mod histories;
#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/shared/noises.rs"]
mod noises;
mod promises;
mod rules;
#[path = "../../examples/shared/mod.rs"]
mod shared;
