//! Decides which job runs on which machine and when.
#![forbid(unsafe_code)]

pub use allotment_core::{
    Budget, CancelFlag, Certificate, Claim, Conflict, Evidence, Job, JobId, Labels, Lane, Machine,
    MachineId, Meter, Numbered, Outcome, Placement, Price, Problem, ProblemBuilder, ProblemError,
    Progress, Reason, Refusal, Schedule, Scheduler, Speed, Status, StopReason, Ticks, Unplaced,
    Violation, Window, verify, verify_certificate, verify_outcome,
};
#[cfg(feature = "io")]
pub use allotment_io as io;
#[cfg(feature = "logistic")]
pub use allotment_logistic as logistic;
pub use allotment_neural as neural;
pub use allotment_neural::Hysteresis;
#[cfg(feature = "sim")]
pub use allotment_sim as sim;
pub use allotment_solver::{Exact, ListHeuristic, Solver, WarmStart, generate, run_late};
#[cfg(feature = "stats")]
pub use allotment_stats as stats;
