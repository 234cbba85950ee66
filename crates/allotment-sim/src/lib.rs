//! Try a scheduling policy on a grid, a contested resource or a cluster log before trusting it.
//!
//! A [`Simulation`] gives the same [`Workload`] and the same failures to each policy, and one seed
//! gives one run.
//!
//! ```
//! use allotment_sim::{Arrivals, Distribution, Grid, Policies, Simulation, Tenant, Workload};
//!
//! let tenant = Tenant::new("ci", Distribution::exponential(1.0));
//! let jobs = Workload::generated(10_000, [tenant.with_arrivals(Arrivals::poisson(0.8))])?;
//! let simulation = Simulation::new(Grid::identical(1)?, jobs)?.with_replications(5);
//!
//! let comparison = simulation.compare(&Policies::new(), ["fcfs", "sjf"])?;
//! let (fcfs, sjf) = (&comparison.runs[0].figures, &comparison.runs[1].figures);
//! // Shortest job first waits less on average, and its longest jobs pay for it.
//! assert!(sjf.mean_wait < fcfs.mean_wait && sjf.max_wait > fcfs.max_wait);
//! # Ok::<(), allotment_sim::SimError>(())
//! ```
//!
//! | need | use |
//! |---|---|
//! | machines, churn, links | [`Grid`], [`Site`], [`Machines`], [`Predictor`] |
//! | jobs | [`Workload`], from [`Tenant`]s or [`JobRecord`]s |
//! | both from a TOML file | `Scenario`, with the feature `scenario` |
//! | a batch scheduler as a policy | [`Policies::with_scheduler`], [`Batching`] |
//! | a policy of your own | [`Policies::with_priority`], [`Policy`] |
//! | progress, cancelling, events | [`Watch`], [`EventLog`] |
//! | results | [`Comparison`], which the feature `serde` serializes |
#![forbid(unsafe_code)]

mod cluster;
mod engine;
mod error;
#[cfg(feature = "risk")]
mod estimators;
mod events;
mod grid;
mod job;
mod like_jobs;
mod measure;
mod policy;
mod predictor;
mod random;
mod report;
#[cfg(feature = "scenario")]
mod scenario;
mod simulation;
mod time;
mod watch;
mod workload;

pub use cluster::{Cluster, MachineGroup, Slot};
pub use error::SimError;
pub use events::{Event, EventKind, EventLog};
pub use grid::{Grid, Machines, Site};
pub use job::Job;
pub use policy::{Batching, Policies, Policy, Setup};
pub use predictor::Predictor;
pub use report::{Comparison, Delay, Figures, Intervals, Period, Run, TenantFigures};
#[cfg(feature = "scenario")]
pub use scenario::Scenario;
pub use simulation::Simulation;
pub use time::Time;
pub use watch::{Progress, Watch};
pub use workload::{Arrivals, Bids, Distribution, JobRecord, Tenant, Workload};
