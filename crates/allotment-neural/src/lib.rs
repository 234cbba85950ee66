//! Neural networks for scheduling.
#![forbid(unsafe_code)]

pub mod priced;
