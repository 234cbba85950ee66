//! The solver on the whole model: dependencies, resources, releases and every objective.

mod brute_force;
mod cases;
mod modes_and_setups;
mod pinned;
mod properties;
mod random;
