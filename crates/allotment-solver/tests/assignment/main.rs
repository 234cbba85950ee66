//! The engine for independent jobs.

mod cases;
mod common;
mod list;
mod proofs;
mod properties;
mod quality;
mod wide;
