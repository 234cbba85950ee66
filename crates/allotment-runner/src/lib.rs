//! Runs a batch as allotment plans it, on local processes or on Slurm.
//!
//! A [`Runner`] asks a [`Planner`](allotment::Planner) what to start, has a [`Backend`] start it, and
//! records every step in a [`State`], from which an interrupted run goes on. The two backends that
//! come with it need Unix.
//!
//! ```
//! use allotment::io::{Batch, ReadOptions};
//! use allotment_runner::Runner;
//!
//! let file = r#"{"machines": [{"name": "here", "slots": 2}], "jobs": [
//!     {"name": "build", "work": 60, "command": "make"},
//!     {"name": "test", "work": 30, "after": ["build"], "command": ["make", "test"]}]}"#;
//! let batch = Batch::read(file.as_bytes(), &ReadOptions::new())?;
//! let plan = Runner::new(&batch)?.dry_run("state".as_ref())?;
//! assert_eq!(plan.makespan, 90.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Runner::run`] carries that plan out.
#![forbid(unsafe_code)]

mod backend;
mod digest;
mod engine;
mod error;
mod exit;
mod files;
#[cfg(unix)]
mod local;
mod report;
mod runner;
mod settings;
#[cfg(unix)]
mod slurm;
mod state;
mod status;
mod time;
mod workload;

pub use backend::{Attempt, Backend, Event, Node, Queue};
pub use error::RunError;
pub use exit::{End, Exit};
#[cfg(unix)]
pub use local::{Local, supervise};
pub use report::{AttemptReport, JobReport, JobState, Promise, Report, Update};
pub use runner::Runner;
pub use settings::{Request, Reuse};
#[cfg(unix)]
pub use slurm::{Partition, Slurm};
pub use state::State;
pub use status::status;
