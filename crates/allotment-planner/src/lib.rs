//! Keeps jobs and machines under your own ids, plans batches and dispatches streams of jobs.
//!
//! ```
//! use allotment_planner::{JobSpec, MachineSpec, Planner};
//! use std::time::Duration;
//!
//! let mut planner = Planner::new();
//! planner.add_machine("worker", MachineSpec::new())?;
//! planner.add_job("export", JobSpec::new(Duration::from_secs(600)))?;
//! planner.add_job("thumbnail", JobSpec::new(Duration::from_secs(2)))?;
//! assert_eq!(planner.dispatch(Duration::ZERO).started[0].job, "thumbnail");
//! # Ok::<(), allotment_planner::PlannerError>(())
//! ```
#![forbid(unsafe_code)]

mod assignment;
mod cluster;
mod dispatch;
mod error;
mod explanation;
mod jobs;
mod learning;
mod obstacle;
mod plan;
mod planner;
mod queue;
#[cfg(feature = "serde")]
mod saved;
mod sets;
mod spec;
mod tenants;
mod time;

pub use allotment_core::{Budget, Objective, Status};
pub use assignment::Assignment;
pub use cluster::{Device, Node};
pub use error::PlannerError;
pub use explanation::{Explanation, WaitReason};
pub use jobs::JobState;
pub use obstacle::{LeftOut, Obstacle};
pub use plan::{Plan, PlanConflict};
pub use planner::{Dispatch, Planner, ProblemOptions, ResourceStats, Stats, TenantStats};
pub use spec::{JobSpec, MachineSpec, ModeSpec, TenantSpec};
