//! The policies that the program offers.

use allotment::sim::{Batching, Policies};
use allotment::{PlannerPolicy, Solver};

/// `auto` is the planner, unless a scenario sets how batches are planned: then it is the solver.
pub(crate) fn policies(seed: u64, batching: Batching) -> Policies {
    let policies = allotment::schedulers(seed).fold(Policies::new(), Policies::with_scheduler);
    let policies = policies.with_scheduler_as("makespan", Box::new(Solver::new().with_seed(seed)));
    let policies = policies.with("fair", |_| PlannerPolicy::new().with_tenants());
    match batching == Batching::default() {
        true => policies.with("auto", |_| PlannerPolicy::new()),
        false => policies,
    }
}

pub(crate) fn policy_names() -> Vec<String> {
    policies(0, Batching::default()).names().map(str::to_owned).collect()
}
