//! What this process may use of this computer.

use std::process::{Command, Stdio};
use std::{env, thread};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate};

use super::processes;
use crate::backend::Node;
use crate::error::Result;
use crate::state::host;

pub(super) fn node() -> Result<Node> {
    let (mut system, own) = (processes::system()?, Pid::from_u32(std::process::id()));
    system.refresh_memory();
    let only = ProcessesToUpdate::Some(&[own]);
    system.refresh_processes_specifics(only, false, ProcessRefreshKind::nothing());
    let limits = system.process(own).and_then(|it| it.cgroup_limits());
    let bytes = limits.map_or(system.total_memory(), |it| it.total_memory);
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    Ok(Node { name: host(), cores, memory: bytes >> 20, resources: Vec::new(), tags: Vec::new() })
}

pub(super) fn gpus() -> Option<Vec<String>> {
    if let Ok(visible) = env::var("CUDA_VISIBLE_DEVICES") {
        // CUDA ignores an id that cannot be one, such as -1, and all that follow.
        let is_id = |id: &&str| id.parse::<u32>().is_ok() || id.find('-').is_some_and(|at| at > 0);
        return Some(
            visible.split(',').map(str::trim).take_while(is_id).map(str::to_owned).collect(),
        );
    }
    let listing = Command::new("nvidia-smi").arg("-L").stdin(Stdio::null()).output().ok()?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let count = listing.lines().filter(|line| line.starts_with("GPU ")).count();
    (count > 0).then(|| (0..count).map(|id| id.to_string()).collect())
}
