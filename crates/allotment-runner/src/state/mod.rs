//! The folder in which a run keeps what has happened.

mod journal;
mod lock;
mod logs;
mod owner;
mod record;
mod replay;
mod report;

use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use crate::digest::Digest;
use crate::error::{Result, RunError, at};
use crate::exit::{End, Exit};
use crate::settings::Reuse;
use crate::time::{seconds, unix_now};
use journal::Journal;
#[cfg(unix)]
pub(crate) use journal::write_line;
#[cfg(unix)]
pub(crate) use lock::host;
use lock::{Holder, Lock};
use owner::Owner;
pub(crate) use record::{Record, Start};
pub(crate) use replay::{AttemptEntry, JobEntry, Replay};

/// The record of a run, from which a later one goes on. One run at a time can have it open.
///
/// It belongs to one file and one working folder, also after they are moved together with it.
#[derive(Debug)]
pub struct State {
    folder: PathBuf,
    pub(crate) replay: Replay,
    owner: Owner,
    /// Whom it belonged to, if that is another.
    stranger: Option<Owner>,
    /// `None` if the state is only being looked at.
    writer: Option<(Journal, Lock)>,
}

impl State {
    /// The folder in `.allotment` for the batch in this file. It has the file's name, and more
    /// after that if another file of that name came first.
    ///
    /// # Errors
    /// If the working folder is gone.
    pub fn default_folder(file: Option<&Path>) -> Result<PathBuf> {
        let name = file.and_then(Path::file_name).unwrap_or("stdin".as_ref());
        let plain = Path::new(".allotment").join(name);
        let owner = Owner::here(&plain, file)?;
        let digest = Digest::of(owner.relative_file().map(|it| it.display().to_string()));
        let own = plain.with_added_extension(format!("{:08x}", digest >> 32));
        let is_taken = journal::owner(&plain).is_some_and(|other| !other.is_same(&owner));
        Ok(if is_taken || own.exists() { own } else { plain })
    }

    /// Opens the state in this folder for a batch that has no file.
    ///
    /// # Errors
    /// As for [`open_for`](Self::open_for).
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_for(folder, None)
    }

    /// Opens the state of the batch in this file. The folder is made if need be, and a torn last
    /// record is dropped.
    ///
    /// # Errors
    /// If another run has it open, it cannot be written, or it is damaged or of a later release.
    pub fn open_for(folder: &Path, file: Option<&Path>) -> Result<Self> {
        let logs = folder.join(logs::FOLDER);
        fs::create_dir_all(&logs).map_err(at(&logs))?;
        let lock = Lock::take(folder)?;
        let (state, length) = Self::read(folder, file)?;
        let journal = match length {
            0 => Journal::compact(folder, Some(state.owner.clone()), &state.replay)?,
            _ => Journal::open(folder, length)?,
        };
        Ok(Self { writer: Some((journal, lock)), ..state })
    }

    /// Reads the state in this folder, if there is one. It takes no lock and changes nothing.
    ///
    /// # Errors
    /// If it cannot be read, or is damaged or of a later release.
    pub fn peek(folder: &Path, file: Option<&Path>) -> Result<Self> {
        Ok(Self::read(folder, file)?.0)
    }

    fn read(folder: &Path, file: Option<&Path>) -> Result<(Self, u64)> {
        let journal::Contents { owner: earlier, mut replay, length } = journal::read(folder)?;
        let owner = Owner::here(folder, file)?;
        let folder = path::absolute(folder).map_err(at(folder))?;
        if folder.to_str().is_none() {
            return Err(RunError::State(format!("{}: the path is not UTF-8", folder.display())));
        }
        let is_copy = |it: &Owner| it.state != owner.state && Path::new(&it.state).exists();
        if earlier.as_ref().is_some_and(is_copy) {
            // The jobs that were running belong to the original.
            for id in Vec::from_iter(replay.open.keys().cloned()) {
                let end = End::new(Exit::NotStarted, None, unix_now());
                replay.apply(Record::End { id, end, files: 0, wait: 0.0 });
            }
        }
        let stranger = earlier.filter(|it| !it.is_same(&owner) && replay.run.exists());
        Ok((Self { folder, replay, owner, stranger, writer: None }, length))
    }

    /// The folder, as an absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The time from which releases, deadlines and windows count, if that is not now.
    pub fn origin(&self, reuse: &Reuse) -> Option<SystemTime> {
        let run = &self.replay.run;
        let is_kept = run.is_unfinished && run.goes_on(reuse);
        is_kept.then(|| SystemTime::UNIX_EPOCH + seconds(run.origin))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.owner.file.as_deref().map(Path::new)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.writer.is_none()
    }

    /// Whether a program is working on the run.
    pub(crate) fn is_watched(&self) -> bool {
        Holder::of(&self.folder).is_some_and(|holder| holder.is_alive())
    }

    /// Whether the last program on it was killed, or left its jobs running.
    pub(crate) fn was_abandoned(&self) -> bool {
        !self.replay.open.is_empty() || self.writer.as_ref().is_some_and(|it| it.1.was_abandoned)
    }

    /// Refuses the state of another file or folder. A fresh start may take it over once it is idle.
    ///
    /// # Errors
    /// If it is refused.
    pub fn check_owner(&self, is_fresh: bool) -> Result<()> {
        let may_take_over = is_fresh && self.replay.open.is_empty();
        let Some(other) = self.stranger.as_ref().filter(|_| !may_take_over) else { return Ok(()) };
        let file = other.file.as_deref().unwrap_or("a batch without a file");
        Err(RunError::State(format!(
            "{} is the state of {file}, run in {}; give another --state",
            self.folder.display(),
            other.folder
        )))
    }

    /// Makes the journal as short as the replay, and removes old logs.
    pub(crate) fn compact(&mut self) -> Result<()> {
        let Some((journal, _)) = &mut self.writer else { return Ok(()) };
        *journal = Journal::compact(&self.folder, Some(self.owner.clone()), &self.replay)?;
        self.stranger = None;
        logs::prune(&self.folder, &self.replay);
        Ok(())
    }

    /// Keeps the lock, and the records safe from a power cut. To be called every second or so.
    pub(crate) fn maintain(&mut self) -> Result<()> {
        let Some((journal, lock)) = &mut self.writer else { return Ok(()) };
        lock.renew()?;
        journal.sync_if_due()
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.writer.as_mut().map_or(Ok(()), |(journal, _)| journal.sync())
    }

    /// The replay takes the record even if the file does not, so that a run can still wind up.
    pub(crate) fn record(&mut self, record: Record) -> Result<()> {
        let written = self.writer.as_mut().map_or(Ok(()), |(journal, _)| journal.append(&record));
        if written.is_ok() || !matches!(record, Record::Start(_)) {
            self.replay.apply(record);
        }
        written
    }

    pub(crate) fn log(&self, attempt: &AttemptEntry) -> PathBuf {
        logs::path(&self.folder, attempt)
    }
}
