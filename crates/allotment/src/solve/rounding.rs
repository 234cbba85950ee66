//! Keeps the rounding of a file's times from passing for a proof.

use crate::io::Batch;
use crate::{Claim, Outcome, SolveOptions, Status};

/// The most work spent on proving again that not all jobs fit: about a twentieth of a second.
const SECOND_PROOF_WORK: u64 = 50_000_000;

/// Withdraws the proof that not all jobs fit, unless it holds for the file's exact times too.
pub(super) fn without_unsound_proofs(
    batch: &Batch,
    outcome: Outcome,
    options: &SolveOptions,
) -> Outcome {
    if outcome.status() != Status::Infeasible || !batch.is_rounded() {
        return outcome;
    }
    let mut proofs = outcome.certificates().iter().filter(|proof| proof.claim == Claim::Infeasible);
    // A prover is started only within a budget of some size.
    let work = if outcome.rests_on_prover() { u64::MAX } else { 2 * outcome.work() };
    // The relaxation's schedules are not the batch's, so nobody hears of them.
    let budget = options.budget.clone().with_work(SECOND_PROOF_WORK.min(work)).with_progress(drop);
    let holds = proofs.any(|proof| batch.holds_unrounded(proof))
        || batch.relaxation().is_some_and(|relaxed| {
            options.solver.solve(&relaxed, &budget).status() == Status::Infeasible
        });
    if holds { outcome } else { outcome.without_proofs() }
}

pub(super) fn caveat(batch: &Batch, status: Status) -> Option<String> {
    let effect = match status {
        Status::Unknown => "the rounding may be why not every job fits",
        Status::Optimal => {
            "`optimal` and the bounds hold for those, and may not for the exact times"
        }
        _ => "the bounds hold for those, and may not for the exact times",
    };
    let decimals = batch.time_scale().decimals();
    batch.is_rounded().then(|| format!("times are rounded to {decimals} decimals; {effect}"))
}
