//! The model, its verifier and its certificates.

mod budget;
mod certificates;
mod common;
mod constraints;
mod outcome;
mod problem;
mod rules;
mod verify;
