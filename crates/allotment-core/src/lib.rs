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

pub mod analysis;
mod budget;
mod builder;
mod certificate;
mod constraints;
mod decode;
mod error;
mod feature;
pub mod follow;
mod ids;
mod job;
mod labels;
mod lane;
mod machine;
mod map;
mod modes;
mod objective;
mod outcome;
mod per_job;
mod problem;
mod reason;
mod run_time;
mod schedule;
mod scheduler;
mod setups;
mod speed;
mod verify;

pub use budget::{Budget, CancelFlag, Meter, Progress, StopReason};
pub use builder::ProblemBuilder;
pub use certificate::{Certificate, Claim, Conflict, Evidence, Price, ResourcePrice};
pub use constraints::{Hold, Link};
pub use error::ProblemError;
pub use feature::{Feature, Features};
pub use ids::{BudgetId, FamilyId, JobId, MachineId, ModeId, ResourceId, TagId};
pub use job::Job;
pub use labels::{Labels, Numbered};
pub use lane::Lane;
pub use machine::{Machine, Window};
pub use map::Mapping;
pub use modes::{JobMode, Mode};
pub use objective::Objective;
pub use outcome::{Outcome, Status};
pub use problem::Problem;
pub use reason::Reason;
pub use run_time::RunTime;
pub use schedule::{Placement, Schedule, Unplaced};
pub use scheduler::{Refusal, Scheduler};
pub use setups::{Changeover, Setups};
pub use speed::Speed;
pub use verify::{Violation, Violations, verify, verify_certificate, verify_outcome};

/// A time or a duration, in a unit of the caller's choice. Whole numbers make verifying exact.
pub type Ticks = u64;
