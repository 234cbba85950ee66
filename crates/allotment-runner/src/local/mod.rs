//! Runs jobs as processes of this computer.

mod child;
mod computer;
mod link;
mod processes;
mod spool;
mod supervisor;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::backend::{Attempt, Backend, Event, Node};
use crate::error::{Result, RunError, at};
use crate::exit::{End, Exit};
use crate::state::State;
use crate::time::unix_now;
use link::Link;
use processes::{POLL_PERIOD, Processes, Termination};
use spool::{Note, Spool};
use supervisor::Order;
pub use supervisor::supervise;

pub(crate) const NAME: &str = "local";

/// Runs jobs as processes of this computer, in its current folder and environment.
#[derive(Debug)]
pub struct Local {
    folder: PathBuf,
    command: Command,
    link: Option<Link>,
    /// Those of earlier supervisors too.
    spools: Vec<Spool>,
    /// The attempts that the supervisor will tell of.
    running: HashSet<String>,
    /// The others: adopted, orphaned or being stopped.
    watched: HashMap<String, Watch>,
    /// The processes of those, while they are paused.
    paused: HashSet<Pid>,
    next_poll: Instant,
}

#[derive(Debug, Default)]
struct Watch {
    end: Option<End>,
    termination: Option<Termination>,
    /// Whether this run's supervisor has it, and so may not have started it yet.
    is_own: bool,
}

impl Local {
    /// This computer, with the cores and memory that this process may use.
    ///
    /// # Errors
    /// If the operating system does not tell.
    pub fn node() -> Result<Node> {
        computer::node()
    }

    /// The ids of the GPUs that this process may use, by `CUDA_VISIBLE_DEVICES` or else by
    /// `nvidia-smi`; `None` if neither tells.
    pub fn gpus() -> Option<Vec<String>> {
        computer::gpus()
    }

    /// `supervisor` must start a program that calls [`supervise`], usually this same one.
    ///
    /// # Errors
    /// If the state's folder cannot be used.
    pub fn new(state: &State, supervisor: Command) -> Result<Self> {
        let folder = state.folder().join(NAME);
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let mut spools = Spool::all_in(&folder)?;
        if state.replay.open.is_empty() {
            spools.drain(..).for_each(|spool| spool.remove());
        }
        let (link, running, watched, paused) = Default::default();
        let next_poll = Instant::now();
        Ok(Self { folder, command: supervisor, link, spools, running, watched, paused, next_poll })
    }

    fn connect(&mut self, name: &str) -> Result<Link> {
        let path = self.folder.join(format!("{name}.spool"));
        let spool = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        // The supervisor inherits the lock, so it is never alive without it.
        spool.lock().map_err(at(&path))?;
        self.spools.push(Spool::open(path)?);
        Link::start(&mut self.command, spool)
            .map_err(|error| RunError::Backend(format!("cannot start the supervisor: {error}")))
    }

    /// Waits for the supervisor's next note.
    fn receive(&mut self, timeout: Duration) -> Result<Option<Note>> {
        let Some(link) = &mut self.link else {
            thread::sleep(timeout);
            return Ok(None);
        };
        link.receive(timeout).or_else(|code| {
            self.link = None;
            self.watched.values_mut().for_each(|watch| watch.is_own = false);
            self.watched.extend(self.running.drain().map(|id| (id, Watch::default())));
            // One that was killed is replaced. One that gave up would only do so again.
            let gave_up = |code| RunError::Backend(format!("the supervisor exited with {code}"));
            code.map(gave_up).map_or(Ok(None), Err)
        })
    }

    /// Looks at the watched attempts, and tells of those that are over.
    fn poll(&mut self) -> Result<Vec<Event>> {
        self.spools.iter_mut().try_for_each(Spool::refresh)?;
        let own = self.spools.len() - usize::from(self.link.is_some());
        let may_yet_start = self.spools[..own].iter().any(|spool| spool.is_open);
        let (mut processes, mut ended) = (None, Vec::new());
        for (id, watch) in &mut self.watched {
            let noted = self.spools.iter().find_map(|it| Some((it.attempts.get(id)?, it.is_alive)));
            let (group, end) = noted.map(|(noted, _)| noted.clone()).unwrap_or_default();
            let end = watch.end.clone().or(end);
            let is_supervised = watch.is_own || noted.map_or(may_yet_start, |(_, alive)| alive);
            let is_awaited = end.is_none() && is_supervised;
            let succeeded = end.as_ref().is_some_and(|end| end.exit == Exit::SUCCESS);
            if watch.termination.is_some() || !(is_awaited || succeeded) {
                let all = match &processes {
                    Some(all) => all,
                    None => processes.insert(Processes::list()?),
                };
                if watch.terminate().advance(all, id, group) {
                    continue;
                }
            }
            if !is_awaited {
                let was_found =
                    watch.termination.as_ref().is_some_and(|it| !it.signalled.is_empty());
                let has_run = group.is_some() || was_found;
                let exit = if has_run { Exit::Lost } else { Exit::NotStarted };
                let lost = End::new(exit, group.map(|group| group.time), unix_now());
                ended.push((id.clone(), end.unwrap_or(lost)));
            }
        }
        ended.iter().for_each(|(id, _)| drop(self.watched.remove(id)));
        self.next_poll = Instant::now() + POLL_PERIOD;
        Ok(ended.into_iter().map(|(id, end)| Event::Ended(id, end)).collect())
    }
}

impl Watch {
    fn terminate(&mut self) -> &mut Termination {
        self.termination.get_or_insert_with(|| Termination::at(Instant::now()))
    }
}

impl Backend for Local {
    fn name(&self) -> &str {
        NAME
    }

    fn start(&mut self, attempt: Attempt) -> Result<()> {
        let link = match self.link.take() {
            Some(link) => link,
            None => self.connect(&attempt.id)?,
        };
        self.running.insert(attempt.id.clone());
        self.link.insert(link).send(&Order::Start(Box::new(attempt)));
        Ok(())
    }

    fn adopt(&mut self, attempt: Attempt) {
        self.watched.insert(attempt.id, Watch::default());
    }

    fn stop(&mut self, attempt: &str) {
        if let Some(id) = self.running.take(attempt) {
            self.link.iter().for_each(|link| link.send(&Order::Withdraw(id.clone())));
            self.watched.insert(id, Watch { is_own: true, ..Watch::default() });
        }
        if let Some(watch) = self.watched.get_mut(attempt) {
            watch.terminate();
        }
    }

    fn wait(&mut self, mut timeout: Duration) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        if !self.watched.is_empty() {
            if Instant::now() >= self.next_poll {
                events = self.poll()?;
            }
            timeout = if events.is_empty() { timeout.min(POLL_PERIOD) } else { Duration::ZERO };
        }
        while let Some(note) = self.receive(timeout)? {
            match note {
                Note::Ended { id, end } if self.running.remove(&id) => {
                    events.push(Event::Ended(id, end))
                }
                Note::Ended { id, end } => {
                    self.watched.entry(id).and_modify(|watch| watch.end = Some(end));
                }
                Note::LeftProcesses { id } => events.push(Event::LeftProcesses(id)),
                Note::Broken { id, cause } => {
                    self.running.remove(&id);
                    let end = Some(End::new(Exit::NotStarted, None, unix_now()));
                    self.watched.insert(id, Watch { end, ..Watch::default() });
                    // The error must not swallow the ends that came before it.
                    for event in events {
                        if let Event::Ended(id, end) = event {
                            self.watched.insert(id, Watch { end: Some(end), ..Watch::default() });
                        }
                    }
                    return Err(RunError::Backend(format!("cannot start a job: {cause}")));
                }
                Note::Started { .. } | Note::Closed => {}
            }
            if !self.link.as_ref().is_some_and(Link::has_note) {
                break;
            }
            timeout = Duration::ZERO;
        }
        Ok(events)
    }

    fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.link.iter().for_each(|link| link.send(&Order::Pause(is_paused)));
        processes::signal(&std::mem::take(&mut self.paused), Signal::SIGCONT);
        if is_paused && !self.watched.is_empty() {
            let group = |id| self.spools.iter().find_map(|spool| spool.attempts.get(id)?.0);
            let adopted = self.watched.keys().map(|id| (id.as_str(), group(id)));
            self.paused = processes::pause(&Vec::from_iter(adopted))?;
        }
        Ok(())
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if let Some(link) = self.link.take() {
            link.close(self.running.is_empty() && self.watched.is_empty());
        }
    }
}

/// The ends of the state's open attempts that their supervisors noted, or did not live to note.
pub(crate) fn unheard(state: &State) -> Result<Vec<Event>> {
    let mut spools = Spool::all_in(&state.folder().join(NAME))?;
    spools.iter_mut().try_for_each(Spool::refresh)?;
    let end = |id: &String| {
        let noted = spools.iter().find_map(|it| Some((it.attempts.get(id)?, it.is_alive)));
        match noted {
            Some(((_, Some(end)), _)) => Some(end.clone()),
            Some((_, true)) => None,
            Some((_, false)) => Some(End::new(Exit::Lost, None, unix_now())),
            None => Some(End::new(Exit::NotStarted, None, unix_now())),
        }
    };
    let open = state.replay.open.keys();
    Ok(open.filter_map(|id| Some(Event::Ended(id.clone(), end(id)?))).collect())
}
