//! Splits and test suites, through the public API.

mod split;
#[cfg(feature = "io")]
mod suite;
