//! The neural engine and its two networks.

#[path = "../../../allotment-core/tests/model/common.rs"]
mod common;
mod engine;
mod network;
mod priced;
mod scheduler;
