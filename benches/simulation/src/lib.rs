//! What the simulation benchmarks share.

use allotment_sim::{
    Arrivals, Distribution, Figures, Grid, Policies, SimError, Simulation, Tenant, Workload,
};

/// Poisson arrivals on identical servers, for a service of mean 1.
///
/// # Errors
/// If a number is out of range.
pub fn queue(
    servers: usize,
    load: f64,
    service: Distribution,
    jobs: u64,
) -> Result<Simulation, SimError> {
    let tenant =
        Tenant::new("all", service).with_arrivals(Arrivals::poisson(load * servers as f64));
    Simulation::new(Grid::identical(servers)?, Workload::generated(jobs, [tenant])?)
}

/// The figures of one built-in policy.
///
/// # Errors
/// If the simulation fails.
pub fn figures(simulation: &Simulation, policy: &str) -> Result<Figures, SimError> {
    Ok(simulation.compare(&Policies::new(), [policy])?.runs.remove(0).figures)
}
