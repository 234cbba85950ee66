//! Every tuned constant of the prover.

/// Beyond these sizes a part of the problem takes longer to state than local search needs for it.
pub(crate) const MOST_JOBS: usize = 500;
pub(crate) const MOST_WAYS: usize = 10_000;
/// The most pairs of jobs that are considered for a literal that orders them.
pub(crate) const MOST_PAIRS: usize = 12_000;
/// A task with a choice of ways counts this many times, since it needs more literals and clauses.
pub(crate) const CHOICE_IN_PAIRS: usize = 3;
/// The most windows, summed over the ways.
pub(crate) const MOST_WINDOWS: usize = 50_000;
/// The most for the cube of the families, summed over the machines with set-ups.
pub(crate) const MOST_SETUP_STEPS: u64 = 5_000_000;
/// Up to this many ways, clauses over pairs exclude each other faster than a sum does.
pub(crate) const MOST_PAIRWISE_WAYS: usize = 5;

/// The part of a literal's activity that is left after a conflict.
pub(crate) const ACTIVITY_DECAY: f64 = 0.95;
/// The conflicts between restarts are this times Luby's sequence.
pub(crate) const RESTART_CONFLICTS: u64 = 50;
/// The most long clauses to keep. More of them slow each step down.
pub(crate) const MOST_LONG_CLAUSES: usize = 4_000;

/// The decisions in force at a conflict tell how large the tree of the search is. With no more than
/// this many on average a proof is within reach, and with no more than that a better bound.
pub(crate) const PROOF_DEPTH: f64 = 21.0;
pub(crate) const BOUND_DEPTH: f64 = 45.0;
/// The average is over about this many conflicts. It starts as if there had been a few at a depth
/// of this much for each task.
pub(crate) const DEPTH_MEMORY: f64 = 300.0;
pub(crate) const DEPTH_PRIOR: (f64, f64) = (5.0, 0.5);
/// To raise the bound, the engine tries to close this part of the gap at a time.
pub(crate) const PROBE_PARTS: u128 = 4;

/// A neighbourhood starts with this many jobs, and grows or shrinks by this factor.
pub(crate) const FIRST_NEIGHBOURHOOD: f64 = 10.0;
pub(crate) const NEIGHBOURHOOD_GROWTH: f64 = 1.1;
/// The conflicts after which a neighbourhood counts as too large.
pub(crate) const NEIGHBOURHOOD_CONFLICTS: u64 = 100;

/// What each step costs, in work units.
pub(crate) mod work {
    pub(crate) const WAY: u64 = 300;
    pub(crate) const ENGINE: u64 = 20_000;
    pub(crate) const VARIABLE: u64 = 600;
    pub(crate) const CLAUSE: u64 = 1_000;
    pub(crate) const PAIR: u64 = 20;
    pub(crate) const DECISION: u64 = 300;
    pub(crate) const CONFLICT: u64 = 10_000;
    /// For each bound that takes part in a conflict.
    pub(crate) const RESOLVED: u64 = 1_200;
    /// For each bound that changes.
    pub(crate) const CHANGE: u64 = 300;
    pub(crate) const EDGE: u64 = 6;
    pub(crate) const TASK: u64 = 35;
    pub(crate) const TERM: u64 = 8;
    /// Propagation that takes longer than this is creeping round a cycle, one short job at a time.
    pub(crate) const STALL: u64 = 20_000_000;
}
