//! The parent of a run's local jobs.
//!
//! Only a parent learns how a process ended. This one is a process apart from the run, so that jobs
//! still count, and still keep to their time limits, after the run was killed. One for all jobs
//! costs less than a wrapper around each.

use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::mem;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::unistd::{self, Pid};
use serde::{Deserialize, Serialize};
use signal_hook::consts::SIGCHLD;

use super::child::{Child, LaunchError};
use super::processes::{self, POLL_PERIOD, Processes, Termination};
use super::spool::Note;
use crate::backend::Attempt;
use crate::exit::{End, Exit};
use crate::state::write_line;
use crate::time::unix_now;

/// A daemon that has cut every tie to its attempt is found by a search, this long after the end.
const SWEEP_PERIOD: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Start(Box<Attempt>),
    /// Drops the attempt if it has not started.
    Withdraw(String),
    Pause(bool),
}

struct Supervisor {
    /// `None` once the run is gone.
    socket: Option<BufReader<UnixStream>>,
    partial: Vec<u8>,
    /// The notes that the run has not taken yet.
    outbox: Vec<u8>,
    spool: File,
    /// Gets a byte when a child ends.
    wakeup: UnixStream,
    /// The attempts that wait until this process may have more files or children.
    pending: VecDeque<Attempt>,
    children: Vec<Child>,
    /// The attempts that have ended since the last search, and those whose daemons are being ended.
    unswept: Vec<(String, Option<Termination>)>,
    searched: Instant,
    paused: Option<(Instant, HashSet<Pid>)>,
}

/// Does the work of the process that [`Local`](crate::Local) starts, until the run is gone and its
/// jobs have ended.
///
/// # Errors
/// If this process was not started by `Local`.
pub fn supervise() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    // Signals from the terminal, or to the run's process group, must reach neither it nor the jobs.
    unistd::setsid()?;
    let (wakeup, waker) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(SIGCHLD, waker)?;
    socket.set_nonblocking(true)?;
    wakeup.set_nonblocking(true)?;
    let spool = io::stdout().as_fd().try_clone_to_owned()?.into();
    let (socket, searched) = (Some(BufReader::new(socket)), Instant::now());
    let (partial, outbox, pending, children, unswept, paused) = Default::default();
    let mut it = Supervisor {
        socket,
        partial,
        outbox,
        spool,
        wakeup,
        pending,
        children,
        unswept,
        searched,
        paused,
    };
    while it.socket.is_some() || !it.children.is_empty() || !it.unswept.is_empty() {
        it.wait();
        it.take_orders()?;
        if it.paused.is_none() {
            it.look()?;
            it.launch();
        }
        it.reply();
    }
    Ok(())
}

impl Supervisor {
    /// When the list of all processes is needed next.
    fn next_search(&self) -> Option<Instant> {
        let is_ending = self.children.iter().any(Child::is_ending)
            || self.unswept.first().is_some_and(|(_, termination)| termination.is_some());
        let is_last = self.socket.is_none() && self.children.is_empty();
        match (is_ending, self.unswept.is_empty()) {
            (true, _) => Some(self.searched + POLL_PERIOD),
            (_, false) if is_last => Some(self.searched),
            (_, false) => Some(self.searched + SWEEP_PERIOD),
            _ => None,
        }
    }

    fn wait(&mut self) {
        let times = self.children.iter().filter_map(Child::due).chain(self.next_search());
        let timeout = times.min().filter(|_| self.paused.is_none()).map(|time| {
            let left = time.saturating_duration_since(Instant::now()) + Duration::from_millis(1);
            PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX)
        });
        let mut flags = PollFlags::POLLIN;
        flags.set(PollFlags::POLLOUT, !self.outbox.is_empty());
        let mut files = vec![PollFd::new(self.wakeup.as_fd(), PollFlags::POLLIN)];
        files.extend(self.socket.as_ref().map(|it| PollFd::new(it.get_ref().as_fd(), flags)));
        // Whatever ends the wait, everything is looked at next.
        let _ = poll(&mut files, timeout.unwrap_or(PollTimeout::NONE));
        let _ = self.wakeup.read(&mut [0; 256]);
    }

    fn take_orders(&mut self) -> io::Result<()> {
        while let Some(socket) = &mut self.socket {
            match socket.read_until(b'\n', &mut self.partial) {
                Ok(_) if self.partial.ends_with(b"\n") => {
                    match serde_json::from_slice(&mem::take(&mut self.partial))? {
                        Order::Start(attempt) => self.pending.push_back(*attempt),
                        Order::Withdraw(id) => self.withdraw(id),
                        Order::Pause(is_paused) => self.set_paused(is_paused)?,
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                _ => {
                    self.socket = None;
                    self.pending.clear();
                    self.set_paused(false)?;
                    self.note(&Note::Closed);
                }
            }
        }
        Ok(())
    }

    fn withdraw(&mut self, id: String) {
        if let Some(at) = self.pending.iter().position(|attempt| attempt.id == id) {
            self.pending.remove(at);
            self.tell(&Note::Ended { id, end: End::new(Exit::NotStarted, None, unix_now()) });
        }
    }

    fn set_paused(&mut self, is_paused: bool) -> io::Result<()> {
        if let Some((since, paused)) = self.paused.take() {
            processes::signal(&paused, Signal::SIGCONT);
            self.children.iter_mut().for_each(|child| child.paused += since.elapsed());
        }
        if is_paused {
            let attempts = self.children.iter().map(|it| (it.id.as_str(), Some(it.group)));
            let paused = processes::pause(&Vec::from_iter(attempts)).map_err(io::Error::other)?;
            self.paused = Some((Instant::now(), paused));
        }
        Ok(())
    }

    fn launch(&mut self) {
        while let Some(attempt) = self.pending.pop_front() {
            let (id, now) = (attempt.id.clone(), unix_now());
            match Child::launch(&attempt) {
                Ok(child) => {
                    self.note(&Note::Started { id, group: child.group });
                    self.children.push(child);
                }
                Err(LaunchError::Crowded(_)) if !self.children.is_empty() => {
                    return self.pending.push_front(attempt);
                }
                Err(LaunchError::Exit(exit)) => {
                    self.tell(&Note::Ended { id, end: End::new(exit, Some(now), now) })
                }
                Err(LaunchError::Crowded(error) | LaunchError::Broken(error)) => {
                    let cause = format!("{}: {error}", attempt.log.display());
                    self.tell(&Note::Broken { id, cause });
                }
            }
        }
    }

    /// Tells of the attempts that are over, and ends the processes that must go.
    fn look(&mut self) -> io::Result<()> {
        self.children.iter_mut().try_for_each(Child::look)?;
        let is_due = self.next_search().is_some_and(|time| Instant::now() >= time);
        let all = is_due.then(Processes::list).transpose().map_err(io::Error::other)?;
        if let Some(all) = &all {
            self.searched = Instant::now();
            self.unswept.retain_mut(|(id, termination)| {
                termination.get_or_insert(Termination::at(Instant::now())).advance(all, id, None)
            });
        }
        let mut ended = Vec::new();
        self.children.retain_mut(|child| {
            let Some(end) = child.end(all.as_ref()) else { return true };
            ended.push((mem::take(&mut child.id), end));
            false
        });
        for (id, (end, has_left_some)) in ended {
            if has_left_some {
                self.tell(&Note::LeftProcesses { id: id.clone() });
            }
            self.unswept.push((id.clone(), None));
            self.tell(&Note::Ended { id, end });
        }
        Ok(())
    }

    fn note(&self, note: &Note) {
        // On a full disk the run fails to write its own record, and says so.
        let _ = write_line(&self.spool, note);
    }

    /// If the run is gone, the next one reads the note.
    fn tell(&mut self, note: &Note) {
        self.note(note);
        let _ = write_line(&mut self.outbox, note);
    }

    /// It never waits for the run, which may itself be waiting to send orders.
    fn reply(&mut self) {
        if let Some(socket) = self.socket.as_mut().filter(|_| !self.outbox.is_empty()) {
            let sent = socket.get_mut().write(&self.outbox).unwrap_or(0);
            self.outbox.drain(..sent);
        }
    }
}
