//! The model that every part of allotment shares: a [`Problem`] goes into a [`Scheduler`] with a
//! [`Budget`], an [`Outcome`] comes out, and [`verify`] checks it without trusting the scheduler.
//!
//! ```
//! use allotment_core::{Job, Machine, Placement, Problem, Schedule, verify};
//!
//! let mut batch = Problem::builder([Machine::new(), Machine::new().with_window(5, 20)]);
//! let build = batch.add_job(Job::with_durations([Some(7), Some(3)]).with_deadline(8));
//! let problem = batch.build()?;
//!
//! let second = problem.machine_ids().last().unwrap();
//! let schedule = Schedule::new(vec![Placement::new(build, second, 0, 5, 8)], vec![]);
//! assert!(verify(&problem, &schedule).is_ok());
//! # Ok::<(), allotment_core::ProblemError>(())
//! ```
#![forbid(unsafe_code)]

mod budget;
mod builder;
mod certificate;
mod error;
mod ids;
mod job;
mod labels;
mod lane;
mod machine;
mod outcome;
mod problem;
mod schedule;
mod scheduler;
mod verify;

pub use budget::{Budget, CancelFlag, Meter, Progress, StopReason};
pub use builder::ProblemBuilder;
pub use certificate::{Certificate, Claim, Conflict, Evidence, Price};
pub use error::ProblemError;
pub use ids::{JobId, MachineId};
pub use job::Job;
pub use labels::{Labels, Numbered};
pub use lane::Lane;
pub use machine::{Machine, Speed, Window};
pub use outcome::{Outcome, Status};
pub use problem::Problem;
pub use schedule::{Placement, Reason, Schedule, Unplaced};
pub use scheduler::{Refusal, Scheduler};
pub use verify::{Violation, Violations, verify, verify_certificate, verify_outcome};

/// A time or a duration, in a unit of the caller's choice. Whole numbers make verifying exact.
pub type Ticks = u64;
