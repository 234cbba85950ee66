//! Neural networks for scheduling.
#![forbid(unsafe_code)]

pub mod engine;
mod error;
pub mod priced;

pub use error::SettingError;
