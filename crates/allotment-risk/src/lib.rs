//! Learned run times, and what a schedule can promise when run times are uncertain.
//!
//! ```
//! use allotment_core::{Job, Machine, Problem, Schedule};
//! use allotment_risk::RiskModel;
//!
//! let mut batch = Problem::builder([Machine::new()]);
//! batch.add_job(Job::with_duration(100));
//! let problem = batch.build()?;
//! let schedule = Schedule::from_lanes(&problem, |_| Some(0));
//!
//! // The job takes 100 on average, give or take 50. That supports a promise of about 195.
//! let risk = RiskModel::new([0.5]).assess(&problem, &schedule)?;
//! assert!((190.0..205.0).contains(&risk.promise().unwrap()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | need | use |
//! |---|---|
//! | a run time and its spread, from past runs | [`Estimator`] |
//! | how a batch's run times vary, from past runs | [`RiskModel::from_history`] |
//! | when a schedule will be done | [`RiskModel::assess`] |
//! | the schedule with the earliest promise | [`RiskModel::plan`] |
//! | when a run that is under way will be done | [`RiskModel::promise_backlog`] |
#![forbid(unsafe_code)]

mod dispatch;
mod error;
mod estimator;
mod model;
mod noise;
mod normal;
mod retime;
mod risk;
mod sampler;
mod search;

pub use dispatch::{Backlog, Pending};
pub use error::RiskError;
pub use estimator::{Backtest, Estimate, Estimator, HeldOut, JobProfile};
pub use model::RiskModel;
pub use noise::{Basis, UncertainJob};
pub use retime::retimed;
pub use risk::{Chance, JobRisk, Risk};
