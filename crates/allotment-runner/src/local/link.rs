//! The run's end of its connection to the supervisor.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::spool::Note;
use super::supervisor::Order;
use crate::state::write_line;

#[derive(Debug)]
pub(super) struct Link {
    supervisor: Child,
    socket: BufReader<UnixStream>,
    partial: Vec<u8>,
}

impl Link {
    pub(super) fn start(command: &mut Command, spool: File) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let supervisor =
            command.stdin(OwnedFd::from(theirs)).stdout(spool).stderr(Stdio::null()).spawn();
        // The command would keep both open.
        command.stdin(Stdio::null()).stdout(Stdio::null());
        Ok(Self { supervisor: supervisor?, socket: BufReader::new(ours), partial: Vec::new() })
    }

    pub(super) fn send(&self, order: &Order) {
        // If the supervisor has died, `receive` finds out.
        let _ = write_line(self.socket.get_ref(), order);
    }

    /// Whether more has arrived.
    pub(super) fn has_note(&self) -> bool {
        !self.socket.buffer().is_empty()
    }

    /// Waits for the next note. If the supervisor is gone, the error is its exit status.
    pub(super) fn receive(&mut self, timeout: Duration) -> Result<Option<Note>, Option<i32>> {
        let timeout = Some(timeout.max(Duration::from_micros(1)));
        let set = self.socket.get_ref().set_read_timeout(timeout);
        match set.and_then(|()| self.socket.read_until(b'\n', &mut self.partial)) {
            Ok(_) if self.partial.ends_with(b"\n") => {
                Ok(serde_json::from_slice(&std::mem::take(&mut self.partial)).ok())
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(None)
            }
            _ => {
                let status = self.supervisor.kill().and_then(|()| self.supervisor.wait());
                Err(status.ok().and_then(|status| status.code()))
            }
        }
    }

    /// With no job left, the supervisor ends their stray processes and then itself.
    pub(super) fn close(mut self, is_idle: bool) {
        drop(self.socket);
        if is_idle {
            let _ = self.supervisor.wait();
        }
    }
}
