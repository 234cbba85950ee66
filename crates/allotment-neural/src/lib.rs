//! Neural networks that schedule a batch of jobs on unlike machines.
//!
//! ```
//! use allotment_core::{Budget, Job, Machine, Problem, Scheduler, verify_outcome};
//! use allotment_neural::Hysteresis;
//!
//! let machines = [Machine::new(), Machine::new().with_window(2, None)];
//! let jobs = [[4, 6], [3, 3], [5, 2]].map(|row| Job::with_durations(row).with_deadline(9));
//! let problem = Problem::builder(machines).jobs(jobs).build()?;
//!
//! let outcome = Hysteresis::new().with_seed(1).schedule(&problem, &Budget::default())?;
//! assert_eq!(outcome.makespan(), 7);
//! assert!(verify_outcome(&problem, &outcome).is_ok());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`engine`]: neuron models, Euler steps and the run loop, for networks of your own.
//! - [`hysteresis`]: Kalantari and Akbari's network, with a neuron for each job, machine and tick.
//! - [`priced`]: the same idea without the time axis, on which the default solver is built.
#![forbid(unsafe_code)]

pub mod engine;
mod error;
pub mod hysteresis;
pub mod priced;

pub use error::SettingError;
pub use hysteresis::Hysteresis;
