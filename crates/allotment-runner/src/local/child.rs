//! An attempt in the care of the supervisor.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::killpg;
use nix::unistd::{self, Pid};

use super::processes::{Group, MARKER, Processes, Termination};
use crate::backend::Attempt;
use crate::exit::{End, Exit};
use crate::time::unix_now;

/// What outlives a command has this long to end by itself, as the reader of `>(...)` does.
const LINGER: Duration = Duration::from_millis(500);

pub(super) enum LaunchError {
    /// The process has too many files or children for now.
    Crowded(io::Error),
    /// The program cannot be run. The log says why.
    Exit(Exit),
    /// Through no fault of the job.
    Broken(io::Error),
}

impl From<io::Error> for LaunchError {
    fn from(error: io::Error) -> Self {
        match error.raw_os_error().map(Errno::from_raw) {
            Some(Errno::EMFILE | Errno::ENFILE | Errno::EAGAIN) => Self::Crowded(error),
            _ => Self::Broken(error),
        }
    }
}

pub(super) struct Child {
    pub(super) id: String,
    pub(super) group: Group,
    process: process::Child,
    /// Its processes inherit the other end, which tells without a search whether any is left.
    pipe: PipeReader,
    began: Instant,
    time_limit: Option<Duration>,
    pub(super) paused: Duration,
    is_overdue: bool,
    /// Once its command has exited.
    end: Option<End>,
    termination: Option<Termination>,
}

impl Child {
    pub(super) fn launch(attempt: &Attempt) -> Result<Self, LaunchError> {
        let no_command = || io::Error::from(ErrorKind::InvalidInput);
        let (program, arguments) = attempt.command.split_first().ok_or_else(no_command)?;
        let mut log = File::create(&attempt.log)?;
        let (pipe, writer) = io::pipe()?;
        let _inherited = unistd::dup(writer).map_err(io::Error::from)?;
        let (began, time) = (Instant::now(), unix_now());
        let process = Command::new(program)
            .args(arguments)
            .envs(attempt.environment.iter().map(|(name, value)| (name, value)))
            .env(MARKER, &attempt.id)
            .env("ALLOTMENT_MACHINE", &attempt.machine)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn();
        let process = match process.map_err(LaunchError::from) {
            Err(LaunchError::Broken(error)) => {
                writeln!(log, "cannot run {program}: {error}")?;
                // The statuses that a shell gives.
                let code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
                return Err(LaunchError::Exit(Exit::Code(code)));
            }
            process => process?,
        };
        let (leader, session) = (process.id().cast_signed(), process::id().cast_signed());
        Ok(Self {
            id: attempt.id.clone(),
            group: Group { leader, session, time },
            process,
            pipe,
            began,
            time_limit: attempt.time_limit,
            paused: Duration::ZERO,
            is_overdue: false,
            end: None,
            termination: None,
        })
    }

    /// When its time is up.
    pub(super) fn due(&self) -> Option<Instant> {
        let limit = self.time_limit.filter(|_| self.termination.is_none())?;
        self.began.checked_add(limit.saturating_add(self.paused))
    }

    pub(super) fn is_ending(&self) -> bool {
        self.termination.is_some()
    }

    /// Looks whether its command has exited, or its time is up.
    pub(super) fn look(&mut self) -> io::Result<()> {
        if self.end.is_some() {
            return Ok(());
        }
        if let Some(status) = self.process.try_wait()? {
            let limit = self.time_limit.filter(|_| self.is_overdue);
            let exit = limit.map_or(Exit::of(status), Exit::time_limit);
            let end = End::new(exit, Some(self.group.time), unix_now());
            self.end = Some(End { paused: self.paused.as_secs_f64(), ..end });
            if self.has_processes() {
                self.termination.get_or_insert(Termination::at(Instant::now() + LINGER));
            }
        } else if self.due().is_some_and(|due| Instant::now() >= due) {
            (self.is_overdue, self.termination) = (true, Some(Termination::at(Instant::now())));
        }
        Ok(())
    }

    fn has_processes(&self) -> bool {
        let mut pipe = [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)];
        poll(&mut pipe, PollTimeout::ZERO) == Ok(0)
            || killpg(Pid::from_raw(self.group.leader), None).is_ok()
    }

    /// Its end once it has no process left, and whether a success left some that had to be ended.
    /// While it is ending, only a list of all processes can tell.
    pub(super) fn end(&mut self, all: Option<&Processes>) -> Option<(End, bool)> {
        let Some(termination) = &mut self.termination else {
            return Some((self.end.clone()?, false));
        };
        let is_left = termination.advance(all?, &self.id, Some(self.group));
        let end = self.end.clone().filter(|_| !is_left)?;
        let has_left_some = end.exit == Exit::SUCCESS && !termination.signalled.is_empty();
        Some((end, has_left_some))
    }
}
