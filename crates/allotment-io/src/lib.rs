//! The files of allotment. A [`Batch`] is a problem with the names and the unit of its file; its
//! schedule is written, and checked, in the same names and unit.
//!
//! ```
//! use allotment_core::{Budget, Outcome, Schedule};
//! use allotment_io::{Batch, ReadOptions, check_schedule, write_schedule_json};
//!
//! let file = r#"{"machines": [{"name": "a"}],
//!                "jobs": [{"name": "x", "work": 0.1}, {"name": "y", "work": 0.2}]}"#;
//! let batch = Batch::read(file.as_bytes(), &ReadOptions::new())?;
//!
//! // Any scheduler would do. This puts every job in the first lane.
//! let schedule = Schedule::from_lanes(batch.problem(), |_| Some(0));
//! let outcome = Outcome::new(schedule, &Budget::default().start(0));
//! assert_eq!(batch.time_scale().show(outcome.makespan()).to_string(), "0.3");
//!
//! let mut json = Vec::new();
//! write_schedule_json(&batch, &outcome, None, &mut json)?;
//! assert!(check_schedule(&batch, json.as_slice())?.is_valid());
//! # Ok::<(), allotment_io::Error>(())
//! ```
//!
//! Every reader takes any [`Read`](std::io::Read), such as a file or standard input, plain or
//! gzipped, and keeps to the [`limits`]. Readers and writers bring their own buffers.
#![forbid(unsafe_code)]

mod batch;
mod error;
mod input;
mod json;
pub mod junit;
pub mod limits;
mod logs;
mod output;
mod schedule;
mod table;
mod values;

pub use batch::{Batch, Cluster, Command, InputFormat, ReadOptions, Start};
pub use error::Error;
pub use input::lines::read_lines;
pub use input::source::{open_input, read_text};
pub use junit::TestReport;
pub use logs::dataset::Dataset;
pub use logs::history::History;
pub use logs::run_times::{JobRow, JobRows, PastRun, RunTimeLog, RunTimes};
pub use logs::samples::Samples;
pub use logs::swf::{SwfJob, SwfLog};
pub use output::replace::replace_file;
pub use output::text::{quoted, terminal_safe};
pub use schedule::{
    PromisedEnd, Verdict, WarmStart, check_schedule, read_schedule, write_schedule_csv,
    write_schedule_json,
};
pub use table::{parse_mebibytes, parse_seconds};
pub use values::decimal::Scale;
