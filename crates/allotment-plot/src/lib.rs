//! Pictures of plans, runs and their figures. Each call returns the text of a file.
//!
//! ```
//! use allotment_core::Budget;
//! use allotment_io::{Batch, ReadOptions};
//! use allotment_plot::Gantt;
//! use allotment_solver::Solver;
//!
//! let table = "job,minutes,after\nbuild,12,\ntest,30,build\nlint,5,\n";
//! let batch = Batch::read(table.as_bytes(), &ReadOptions::new().with_machines(Some(2)))?;
//! let outcome = Solver::new().solve(batch.problem(), &Budget::default());
//! assert!(Gantt::of_plan(&batch, &outcome).svg().contains("42 min"));
//! # Ok::<(), allotment_io::Error>(())
//! ```
//!
//! The features `logistic` and `sim` add the plots of forecasts and of simulations.
#![forbid(unsafe_code)]

mod axis;
mod capacity;
mod chart;
mod delay;
mod ends;
#[cfg(feature = "logistic")]
mod forecast;
mod gantt;
mod kinds;
#[cfg(feature = "sim")]
mod simulation;
mod style;
pub mod text;

pub use capacity::{capacity, cost};
pub use chart::PlotError;
pub use delay::delay;
pub use ends::ends;
#[cfg(feature = "logistic")]
pub use forecast::forecast;
pub use gantt::{Attempt, Gantt};
pub use kinds::Kinds;
#[cfg(feature = "sim")]
pub use simulation::simulation;
