//! The verifier. It reads only the problem as the user gave it: no lanes, and no solver's code.

mod placements;
mod proofs;
mod violation;

pub use placements::verify;
pub use proofs::verify_certificate;
pub use violation::Violation;

use crate::{Outcome, Problem};

/// Checks an outcome: its schedule, its certificates, and that no proof contradicts the schedule.
///
/// # Errors
/// Every broken rule.
pub fn verify_outcome(problem: &Problem, outcome: &Outcome) -> Result<(), Vec<Violation>> {
    let schedule = outcome.schedule();
    let mut found = verify(problem, schedule).err().unwrap_or_default();
    let certificates = outcome.certificates().iter();
    found.extend(certificates.filter_map(|proof| verify_certificate(problem, proof).err()));
    let makespan = schedule.makespan();
    if let Some(bound) = outcome.lower_bound().filter(|&bound| bound > makespan) {
        found.push(Violation::BoundAboveMakespan { bound, makespan });
    }
    let weight = schedule.on_time_weight(problem);
    if let Some(bound) = outcome.weight_bound().filter(|&bound| bound < weight) {
        found.push(Violation::BoundBelowWeight { bound, weight });
    }
    if outcome.conflict().is_some_and(|conflict| {
        conflict.jobs.iter().all(|&job| schedule.placement(job).is_some_and(|entry| !entry.late))
    }) {
        found.push(Violation::ConflictFits);
    }
    if found.is_empty() { Ok(()) } else { Err(found) }
}
