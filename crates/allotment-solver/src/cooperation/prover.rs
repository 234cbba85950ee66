//! What [`Solver`](crate::Solver) asks of a prover, such as that of the crate `allotment-cp`.

use std::fmt::Debug;

use allotment_core::{Meter, Outcome, Placement, Problem};

/// An exact method that shares the budget with the solver's own search.
///
/// The solver rebuilds every schedule that a prover proposes, and survives its panics. It takes
/// proofs on trust, unless a schedule contradicts them.
pub trait Prover: Debug + Send + Sync {
    /// Whether its proofs hold for every [feature](Problem::features) of the problem, and the
    /// problem is small enough.
    fn takes(&self, problem: &Problem) -> bool;

    /// Starts work on a problem that it takes. No later outcome that it is shown is worse than `best`.
    fn start<'a>(
        &self,
        problem: &'a Problem,
        best: &Outcome,
        seed: u64,
        meter: &mut Meter,
    ) -> Box<dyn ProofSearch + 'a>;
}

/// A prover's work on one problem.
pub trait ProofSearch {
    /// Works until its first finding, or until the share `until` of the budget is used. It charges
    /// the meter and reads no clock, so that a seed keeps its meaning.
    fn step(&mut self, aim: Aim, best: &Outcome, meter: &mut Meter, until: f64) -> Finding;

    /// What its search of the whole problem promises so far.
    fn prospect(&self) -> Prospect;
}

/// What the solver wants of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Search the whole problem for a better schedule, or a proof that there is none.
    Prove,
    /// Raise the bound on the objective.
    Bound,
    /// Search one part of the best schedule at a time for a better one.
    Improve,
}

/// What is within a prover's reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prospect {
    /// A proof that the best schedule is best.
    Proof,
    /// A better bound.
    Bound,
    /// Neither.
    Nothing,
}

/// What a step of a [`ProofSearch`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// Machines, modes and times that may be better than the best. They need not be valid.
    Proposal(Vec<Placement>),
    /// No complete schedule has a lower value of the objective.
    ValueAtLeast(u128),
    /// No schedule is complete.
    Infeasible,
    /// No schedule keeps more weight than the best, which is not complete.
    MostWeight,
    /// No schedule is better than the best.
    Best,
    /// The share is used, or this aim can give no more.
    Nothing,
}
