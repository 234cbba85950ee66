//! The prover alone, and beside the search.

mod brute_force;
mod cases;
mod cooperation;
mod properties;
mod random;
