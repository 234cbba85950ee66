//! Splits named durations, such as those of tests, into shards that end at the same time.
//!
//! ```
//! use std::time::Duration;
//!
//! let tests = [("api", 3), ("auth", 3), ("cache", 2), ("cli", 2), ("db", 2)];
//! let shards = allotment_shard::shard(tests.map(|(name, s)| (name, Duration::from_secs(s))), 2)?;
//! assert!(shards.iter().all(|shard| shard.total == Duration::from_secs(6)));
//! # Ok::<(), allotment_shard::ShardError>(())
//! ```
//!
//! With the feature `io`, `shard_suite` splits what a test runner lists, by the times in its JUnit
//! reports.
#![forbid(unsafe_code)]

mod error;
mod split;
#[cfg(feature = "io")]
mod suite;

pub use error::ShardError;
#[cfg(feature = "io")]
pub use split::shard_suite;
pub use split::{Shard, shard};
#[cfg(feature = "io")]
pub use suite::{Grouping, TestGroup, TestList, TestSuite};
