//! Clause learning for allotment's [`Solver`](allotment_solver::Solver), on the constraint solver
//! [Pumpkin](https://crates.io/crates/pumpkin-core). It proves schedules optimal and deadlines
//! impossible, and finds schedules that local search misses.
//!
//! ```
//! use allotment_core::{Budget, Job, Machine, Problem, Status};
//! use allotment_cp::ClauseLearning;
//! use allotment_solver::Solver;
//!
//! // Ten orders, each of which visits three machines, starting at different ones.
//! let mut shop = Problem::builder(vec![Machine::new(); 3]);
//! for order in 0..10 {
//!     let mut last = None;
//!     for step in 0..3 {
//!         let mut durations = [None; 3];
//!         durations[(order + step) % 3] = Some(1 + (7 * order + 5 * step) as u64 % 11);
//!         let job = last.into_iter().fold(Job::with_durations(durations), Job::after);
//!         last = Some(shop.add_job(job));
//!     }
//! }
//! let solver = Solver::new().with_prover(ClauseLearning::new());
//! assert_eq!(solver.solve(&shop.build()?, &Budget::default()).status(), Status::Optimal);
//! # Ok::<(), allotment_core::ProblemError>(())
//! ```
#![forbid(unsafe_code)]

mod branching;
mod encoding;
mod engine;
mod model;
mod neighbourhoods;
mod propagators;
mod session;
mod subproblem;
mod tuning;
mod variable;

use allotment_core::{Feature, Features, Meter, Outcome, Problem};
use allotment_solver::{ProofSearch, Prover};

use self::model::Model;
use self::session::Session;

/// A [`Prover`] that learns a clause from each dead end (lazy clause generation). It takes problems
/// of up to 500 jobs.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ClauseLearning;

impl ClauseLearning {
    /// The prover, for [`Solver::with_prover`](allotment_solver::Solver::with_prover).
    pub fn new() -> Self {
        Self
    }
}

/// What the model states, or relaxes so that its bounds still hold.
const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
    Feature::Modes,
    Feature::Budgets,
]);

impl Prover for ClauseLearning {
    fn takes(&self, problem: &Problem) -> bool {
        problem.has_only(TAKES) && model::is_small_enough(problem)
    }

    fn start<'a>(
        &self,
        problem: &'a Problem,
        best: &Outcome,
        seed: u64,
        meter: &mut Meter,
    ) -> Box<dyn ProofSearch + 'a> {
        Box::new(Session::new(Model::new(problem, best.schedule(), meter), seed))
    }
}
