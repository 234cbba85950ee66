//! `allotment run` and `status`, with real processes. Jobs wait for files, not for the clock.

mod files;
mod local;
mod nights;
mod processes;
mod released;
mod resuming;
mod support;

use serde_json::{Value, json};

use crate::Folder;
use support::{Running, eventually, is_alive, job, outcomes, ran_apart, signal, wait_for};

/// A folder whose `b.json` has these jobs, for one machine with so many cores.
fn batch(cores: u32, jobs: Value) -> Folder {
    let machine = json!({"name": "m", "resources": {"cores": cores, "memory": 1000}});
    Folder::with(&[("b.json", &json!({"machines": [machine], "jobs": jobs}).to_string())])
}
