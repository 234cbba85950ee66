//! Schedule files: written from an outcome, and read back to be checked or to start from.

mod certificate;
mod check;
mod claims;
mod entries;
mod numbers;
mod read;
mod timeline;
mod verdict;
mod warm_start;
mod write;

pub use check::check_schedule;
pub use read::read_schedule;
pub use verdict::Verdict;
pub use warm_start::WarmStart;
pub use write::{PromisedEnd, write_schedule_csv, write_schedule_json};
