//! Finds and signals the processes of an attempt.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{self, Pid};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::error::{Result, RunError};

/// The environment variable that holds the attempt's id. It gives away processes that left the
/// group, and those whose start was never noted.
pub(super) const MARKER: &str = "ALLOTMENT_ATTEMPT";
/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How often processes are looked for while they are being ended.
pub(super) const POLL_PERIOD: Duration = Duration::from_millis(25);

/// The process group of an attempt. The session and the time tell it from a later group that got
/// the same number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Group {
    pub(super) leader: i32,
    pub(super) session: i32,
    pub(super) time: f64,
}

/// The live processes of this computer at one moment.
#[derive(Default)]
pub(super) struct Processes {
    all: HashSet<Pid>,
    by_attempt: HashMap<String, Vec<Pid>>,
    /// By session and leader.
    by_group: HashMap<(Pid, Pid), Vec<Pid>>,
    by_parent: HashMap<Pid, Vec<Pid>>,
    booted: f64,
}

impl Processes {
    pub(super) fn list() -> Result<Self> {
        let mut system = system()?;
        let details =
            ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let booted = System::boot_time().map_or(f64::INFINITY, |time| time as f64);
        let mut list = Self { booted, ..Self::default() };
        let native = |pid: sysinfo::Pid| Pid::from_raw(pid.as_u32().cast_signed());
        for (&pid, process) in system.processes() {
            let pid = native(pid);
            if matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead) {
                continue;
            }
            list.all.insert(pid);
            let mut variables = process.environ().iter().filter_map(|it| it.to_str());
            if let Some(id) = variables.find_map(|it| it.strip_prefix(MARKER)?.strip_prefix('=')) {
                list.by_attempt.entry(id.to_owned()).or_default().push(pid);
            }
            if let (Ok(session), Ok(leader)) =
                (unistd::getsid(Some(pid)), unistd::getpgid(Some(pid)))
            {
                list.by_group.entry((session, leader)).or_default().push(pid);
            }
            if let Some(parent) = process.parent() {
                list.by_parent.entry(native(parent)).or_default().push(pid);
            }
        }
        Ok(list)
    }

    /// The processes that have the attempt's marker, are in its group or are known to be its own,
    /// with all their descendants.
    pub(super) fn of(&self, id: &str, group: Option<Group>, known: &HashSet<Pid>) -> HashSet<Pid> {
        let group = group.filter(|group| self.booted <= group.time);
        let group = group.map(|it| (Pid::from_raw(it.session), Pid::from_raw(it.leader)));
        let lists = [self.by_attempt.get(id), group.and_then(|it| self.by_group.get(&it))];
        let roots = lists.into_iter().flatten().flatten().chain(known.intersection(&self.all));
        let (mut unvisited, mut found) = (Vec::from_iter(roots.copied()), HashSet::new());
        while let Some(pid) = unvisited.pop() {
            if found.insert(pid) {
                unvisited.extend(self.by_parent.get(&pid).into_iter().flatten());
            }
        }
        // One that runs as another user cannot be ended, so waiting for it is no use.
        found.retain(|&pid| kill(pid, None).is_ok());
        found
    }
}

/// Asks the processes of an attempt to end, and later makes them.
#[derive(Debug)]
pub(super) struct Termination {
    since: Instant,
    pub(super) signalled: HashSet<Pid>,
}

impl Termination {
    /// One that sends nothing until this time.
    pub(super) fn at(since: Instant) -> Self {
        Self { since, signalled: HashSet::new() }
    }

    /// Sends the signals that are due, and returns whether any process is left.
    pub(super) fn advance(&mut self, all: &Processes, id: &str, group: Option<Group>) -> bool {
        let left = all.of(id, group, &self.signalled);
        match Instant::now().checked_duration_since(self.since) {
            None => return !left.is_empty(),
            Some(time) if time > GRACE => signal(&left, Signal::SIGKILL),
            Some(_) => signal(left.difference(&self.signalled), Signal::SIGTERM),
        }
        self.signalled.extend(&left);
        !left.is_empty()
    }
}

pub(super) fn signal<'a>(processes: impl IntoIterator<Item = &'a Pid>, signal: Signal) {
    // Parents tend to have the lower ids. A shell that outlived its child would go on.
    let mut processes = Vec::from_iter(processes);
    processes.sort();
    for &pid in processes {
        // It may have ended in the meantime.
        let _ = kill(pid, signal);
    }
}

/// Stops the processes of these attempts, also those that they start meanwhile, and returns them.
pub(super) fn pause(attempts: &[(&str, Option<Group>)]) -> Result<HashSet<Pid>> {
    let mut paused = HashSet::new();
    loop {
        let all = Processes::list()?;
        let found = attempts.iter().flat_map(|&(id, group)| all.of(id, group, &HashSet::new()));
        let new = Vec::from_iter(found.filter(|pid| !paused.contains(pid)));
        if new.is_empty() {
            return Ok(paused);
        }
        signal(&new, Signal::SIGSTOP);
        paused.extend(new);
    }
}

pub(super) fn system() -> Result<System> {
    System::new()
        .map_err(|error| RunError::Backend(format!("cannot inspect this computer: {error}")))
}
