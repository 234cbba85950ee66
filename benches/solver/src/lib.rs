//! What the solver benchmarks share.
