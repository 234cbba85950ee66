//! Decides which job runs on which machine and when: first the most weight on time, then the
//! earliest finish, with a bound that says how much better any plan could be.
//!
//! ```
//! use allotment::{Budget, JobSpec, MachineSpec, Planner, Status};
//! use std::time::Duration;
//!
//! let secs = Duration::from_secs;
//! let mut planner = Planner::new();
//! planner.add_machine("small", MachineSpec::new())?;
//! planner.add_machine("large", MachineSpec::new().with_speed(2.0))?;
//! planner.add_job("build", JobSpec::new(secs(90)))?;
//! planner.add_job("test", JobSpec::new(secs(50)))?;
//! planner.add_job("lint", JobSpec::new(secs(20)).with_deadline(secs(15)))?;
//!
//! let plan = planner.replan(Duration::ZERO, &Budget::default());
//! assert_eq!((plan.status(), plan.makespan()), (Status::Optimal, secs(55)));
//! assert_eq!(plan.assignment("lint").unwrap().machine, "large");
//! # Ok::<(), allotment::PlannerError>(())
//! ```
//!
//! # Where to start
//!
//! | To | Use |
//! |---|---|
//! | split named durations into even parts | [`shard`] |
//! | split a test suite by its JUnit reports | `shard_suite`, with the feature `io` |
//! | plan and replan your own jobs, pipelines and machines | [`Planner`] |
//! | hand out jobs that keep arriving, with short waits | [`Planner::dispatch`] |
//! | solve a file, as the program does | `solve_file` and `solve_batch`, with the feature `io` |
//! | find how many machines a batch needs | the module `capacity`, with the feature `io` |
//! | find a schedule's critical path, or its use of resources | [`analysis`] |
//! | solve one batch in whole ticks, with certificates | [`Problem`], [`Solver`], [`verify_outcome`] |
//! | limit, watch or cancel a search | [`Budget`], [`CancelFlag`] |
//! | write or compare schedulers | [`Scheduler`], [`ListHeuristic`], [`Exact`], [`Hysteresis`] |
//!
//! # Features
//!
//! Everything above is there with `default-features = false`.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `logistic` | yes | the module `logistic`: regression, and forecasts of who wins a resource |
//! | `risk` | yes | the module `risk`: learned run times, and what a plan can promise |
//! | `sim` | yes | the module `sim`: simulation of scheduling policies, and `PlannerPolicy`; turns on `stats` |
//! | `stats` | yes | the module `stats`: summaries, quantiles and limits on delay |
//! | `cp` | no | `ClauseLearning`, a [`Prover`] for [`Solver::with_prover`]; the program uses it |
//! | `io` | no | the module `io`: problem, schedule, history and trace files |
//! | `plot` | no | the module `plot`: Gantt charts as SVG or as one HTML page, and plots; turns on `io` |
//! | `scenario` | no | scenario files for `sim`; turns on `sim` |
//! | `serde` | no | `Serialize` for plans, outcomes and reports; saving and loading of planners and models |
//! | `rayon` | no | `Solver::with_threads` |
#![forbid(unsafe_code)]

#[cfg(feature = "io")]
pub mod capacity;
#[cfg(feature = "io")]
mod error;
#[cfg(all(feature = "io", feature = "risk"))]
mod history;
#[cfg(feature = "sim")]
mod planner_policy;
#[cfg(all(feature = "io", feature = "sim"))]
pub mod replay;
mod schedulers;
#[cfg(feature = "io")]
mod solve;

pub use allotment_core::analysis;
pub use allotment_core::{
    Budget, BudgetId, CancelFlag, Certificate, Changeover, Claim, Conflict, Evidence, FamilyId,
    Feature, Features, Hold, Job, JobId, JobMode, Labels, Lane, Link, Machine, MachineId, Mapping,
    Meter, Mode, ModeId, Numbered, Objective, Outcome, Placement, Price, Problem, ProblemBuilder,
    ProblemError, Progress, Reason, Refusal, ResourceId, ResourcePrice, RunTime, Schedule,
    Scheduler, Setups, Speed, Status, StopReason, TagId, Ticks, Unplaced, Violation, Violations,
    Window, verify, verify_certificate, verify_outcome,
};
#[cfg(feature = "cp")]
pub use allotment_cp::ClauseLearning;
#[cfg(feature = "logistic")]
pub use allotment_logistic as logistic;
pub use allotment_neural as neural;
pub use allotment_neural::Hysteresis;
pub use allotment_planner::{
    Assignment, Device, Dispatch, Explanation, JobSpec, JobState, LeftOut, MachineSpec, ModeSpec,
    Node, Obstacle, Plan, PlanConflict, Planner, PlannerError, ProblemOptions, ResourceStats,
    Stats, TenantSpec, TenantStats, WaitReason,
};
#[cfg(feature = "plot")]
pub use allotment_plot as plot;
#[cfg(feature = "risk")]
pub use allotment_risk as risk;
#[cfg(feature = "io")]
pub use allotment_shard::shard_suite;
pub use allotment_shard::{Shard, ShardError, shard};
#[cfg(feature = "sim")]
pub use allotment_sim as sim;
pub use allotment_solver::{
    Aim, Exact, Finding, Heft, ListHeuristic, ProofSearch, Prospect, Prover, Solver, WarmStart,
    generate, run_late,
};
#[cfg(feature = "stats")]
pub use allotment_stats as stats;
#[cfg(feature = "io")]
pub use error::Error;
#[cfg(all(feature = "io", feature = "risk"))]
pub use history::{
    ByTime, CriticalJob, DeadlineRisk, EndQuantile, NoPromise, Odds, RiskReport, RunHistory,
    RunSnapshot,
};
#[cfg(feature = "sim")]
pub use planner_policy::PlannerPolicy;
pub use schedulers::schedulers;
#[cfg(feature = "io")]
pub use solve::{Solution, SolveOptions, solve_batch, solve_file};

/// Problem, schedule, history and trace files, and the lists and reports of test runners.
#[cfg(feature = "io")]
pub mod io {
    pub use allotment_io::*;
    pub use allotment_shard::{Grouping, TestGroup, TestList, TestSuite};
}

// Packaging moves the README, and rewrites this variable to match.
#[cfg(doctest)]
#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")))]
struct Readme;
