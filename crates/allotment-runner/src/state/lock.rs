//! Keeps a second run out of a state.
//!
//! The file is locked, and names its holder's process and host. Hosts may not share their locks, so
//! the holder also keeps the file's time current. A name that is found there tells of a killed run.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crate::error::{Result, RunError, at};

const NAME: &str = "lock";
const HEARTBEAT: Duration = Duration::from_secs(5);
/// A holder on another host that is silent for this long counts as dead.
const SILENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(super) struct Lock {
    path: PathBuf,
    file: File,
    /// What this process has written into the file.
    holder: String,
    heartbeat: Instant,
    pub(super) was_abandoned: bool,
    _name: Option<Name>,
}

impl Lock {
    pub(super) fn take(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let file = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        // A run that was killed a moment ago may not have let go yet.
        for _ in 0..25 {
            match (file.try_lock(), claim_name(folder)) {
                (Err(TryLockError::Error(error)), _) => return Err(at(&path)(error)),
                (Ok(()), Ok(name)) => return Self::hold(folder, file, name),
                _ => thread::sleep(Duration::from_millis(10)),
            }
        }
        Err(in_use(folder, Holder::of(folder)))
    }

    fn hold(folder: &Path, mut file: File, name: Option<Name>) -> Result<Self> {
        let (path, earlier) = (folder.join(NAME), Holder::of(folder));
        if earlier.as_ref().is_some_and(|it| it.is_elsewhere() && it.is_alive()) {
            return Err(in_use(folder, earlier));
        }
        let holder = format!("{} {}\n", std::process::id(), host());
        file.set_len(0).and_then(|()| file.write_all(holder.as_bytes())).map_err(at(&path))?;
        let (heartbeat, was_abandoned) = (Instant::now(), earlier.is_some());
        Ok(Self { path, file, holder, heartbeat, was_abandoned, _name: name })
    }

    /// Fails if the state is no longer this run's.
    pub(super) fn renew(&mut self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        match fs::read_to_string(&self.path) {
            Ok(holder) if holder != self.holder => return Err(in_use(folder, Holder::of(folder))),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                let cause = "was removed or moved during the run, so the jobs were stopped";
                return Err(RunError::State(format!("{} {cause}", folder.display())));
            }
            _ => {}
        }
        if self.heartbeat.elapsed() > HEARTBEAT {
            self.heartbeat = Instant::now();
            // Only another host could be misled, and then the check above ends this run.
            let _ = self.file.set_modified(SystemTime::now());
        }
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Emptying a file works even on a full disk.
        if !fs::read_to_string(&self.path).is_ok_and(|holder| holder != self.holder) {
            let _ = self.file.set_len(0);
        }
    }
}

pub(super) struct Holder {
    process: u32,
    /// Version 1 names none.
    host: Option<String>,
    silence: Duration,
}

impl Holder {
    pub(super) fn of(folder: &Path) -> Option<Self> {
        let path = folder.join(NAME);
        let text = fs::read_to_string(&path).ok()?;
        let mut words = text.lines().last()?.splitn(2, ' ');
        let silence = fs::metadata(&path).ok()?.modified().ok()?.elapsed().unwrap_or_default();
        let process = words.next()?.parse().ok()?;
        Some(Self { process, host: words.next().map(str::to_owned), silence })
    }

    fn is_elsewhere(&self) -> bool {
        self.host.as_ref().is_some_and(|it| *it != host())
    }

    pub(super) fn is_alive(&self) -> bool {
        #[cfg(unix)]
        if !self.is_elsewhere() {
            let process = nix::unistd::Pid::from_raw(self.process.cast_signed());
            return nix::sys::signal::kill(process, None) != Err(nix::errno::Errno::ESRCH);
        }
        self.silence < SILENCE
    }
}

fn in_use(folder: &Path, holder: Option<Holder>) -> RunError {
    let holder = holder.map_or_else(String::new, |Holder { process, host: other, .. }| {
        format!(" (process {process} on {})", other.unwrap_or_else(host))
    });
    RunError::StateInUse { folder: folder.to_owned(), holder }
}

pub(crate) fn host() -> String {
    sysinfo::System::host_name().unwrap_or_else(|_| "local".to_owned())
}

#[cfg(target_os = "linux")]
type Name = std::os::unix::net::UnixDatagram;
#[cfg(not(target_os = "linux"))]
type Name = ();

/// A name in the kernel, which keeps others out even while a run whose state was removed is ending
/// its jobs. It is an error only if another process has it.
fn claim_name(folder: &Path) -> std::io::Result<Option<Name>> {
    #[cfg(target_os = "linux")]
    {
        use std::os::linux::net::SocketAddrExt;
        let path = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        let digest = crate::digest::Digest::of([path.as_os_str().as_encoded_bytes()]);
        let name = format!("allotment-{}-{digest:x}", host());
        let address = std::os::unix::net::SocketAddr::from_abstract_name(name);
        match address.and_then(|address| Name::bind_addr(&address)) {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => Err(error),
            name => Ok(name.ok()),
        }
    }
    #[cfg(not(target_os = "linux"))]
    Ok(None)
}
