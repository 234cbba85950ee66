//! The verifier. It reads only the problem as the user gave it: no lanes, and no solver's code.

mod chain_proofs;
mod constraints;
mod placements;
mod proofs;
mod violation;

pub use placements::verify;
pub use proofs::verify_certificate;
pub use violation::{Violation, Violations};

use crate::{Outcome, Problem, Status};

/// Checks an outcome: its schedule, its certificates, and that no proof contradicts the schedule.
///
/// A bound or a conflict that comes without a certificate is held only against the schedule.
///
/// # Errors
/// Every broken rule.
pub fn verify_outcome(problem: &Problem, outcome: &Outcome) -> Result<(), Violations> {
    let schedule = outcome.schedule();
    let mut found = verify(problem, schedule).err().map_or(Vec::new(), Vec::from_iter);
    let certificates = outcome.certificates().iter();
    found.extend(certificates.filter_map(|proof| verify_certificate(problem, proof).err()));
    let makespan = schedule.makespan();
    if let Some(bound) = outcome.lower_bound().filter(|&bound| bound > makespan) {
        found.push(Violation::BoundAboveMakespan { bound, makespan });
    }
    let objective = problem.objective();
    let value = objective.value(problem, schedule);
    if outcome.objective() != objective {
        // A scheduler that knows only the makespan is wrong only if it claims the optimum.
        let is_claimed = outcome.status() == Status::Optimal || outcome.objective().is_sum();
        found.extend(is_claimed.then_some(Violation::WrongObjective { objective }));
    } else if outcome.objective_value().is_some_and(|stated| stated != value) {
        found.push(Violation::WrongObjective { objective });
    } else if let Some(bound) = outcome.objective_bound().filter(|&bound| bound > value)
        && objective.is_sum()
    {
        found.push(Violation::BoundAboveObjective { bound, value });
    }
    let weight = schedule.on_time_weight(problem);
    if let Some(bound) = outcome.weight_bound().filter(|&bound| bound < weight) {
        found.push(Violation::BoundBelowWeight { bound, weight });
    }
    if let Some(conflict) = outcome.conflict() {
        let unknown = conflict.jobs.iter().filter(|job| job.index() >= problem.job_count());
        found.extend(unknown.map(|&job| Violation::UnknownJob { job }));
        let on_time = |&job| schedule.placement(job).is_some_and(|entry| !entry.late);
        if conflict.jobs.iter().all(on_time) {
            found.push(Violation::ConflictFits);
        }
    }
    Violations::or_ok(found)
}
