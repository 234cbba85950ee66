//! The solvers of allotment. [`Solver`] is the one to use: it always holds a valid schedule,
//! improves it for as long as the budget lasts, and proves how good it is.
//!
//! ```
//! use allotment_core::{Budget, Job, Machine, Problem, Status, verify_outcome};
//! use allotment_solver::Solver;
//!
//! let problem = Problem::builder([Machine::new(), Machine::new()])
//!     .jobs([[4, 9], [5, 3], [6, 4], [2, 2]].map(Job::with_durations))
//!     .build()?;
//! let outcome = Solver::new().solve(&problem, &Budget::default());
//! assert_eq!((outcome.status(), outcome.makespan()), (Status::Optimal, 7));
//! assert!(verify_outcome(&problem, &outcome).is_ok());
//! # Ok::<(), allotment_core::ProblemError>(())
//! ```
#![forbid(unsafe_code)]

mod assignment;
mod common;
mod cooperation;
pub mod generate;
mod late;
mod sequencing;
mod solver;
mod warm_start;

pub use assignment::ListHeuristic;
pub use cooperation::{Aim, Finding, ProofSearch, Prospect, Prover};
pub use late::run_late;
pub use solver::{Exact, Heft, Solver};
pub use warm_start::WarmStart;
