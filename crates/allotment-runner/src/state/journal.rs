//! The file of a state, in lines of JSON: a header, how things stood when the program was last
//! started, and a record for each event since. Version 1 has only the header and records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use allotment::io::replace_file;
use serde::{Deserialize, Serialize};

use super::owner::Owner;
use super::replay::Replay;
use crate::error::{Result, RunError, at};

const NAME: &str = "journal.jsonl";
const VERSION: u64 = 2;
/// A record outlives the program once it is written. Only a power cut can take the unsynced ones.
const SYNC_PERIOD: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Header {
    allotment_run_state: u64,
    #[serde(default)]
    owner: Option<Owner>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub(super) owner: Option<Owner>,
    pub(super) replay: Replay,
    /// Without a last record that is torn.
    pub(super) length: u64,
}

/// Whose journal the folder has, if it can be told.
pub(super) fn owner(folder: &Path) -> Option<Owner> {
    let line = BufReader::new(File::open(folder.join(NAME)).ok()?).lines().next()?.ok()?;
    serde_json::from_str::<Header>(&line).ok()?.owner
}

pub(super) fn read(folder: &Path) -> Result<Contents> {
    let (path, mut contents) = (folder.join(NAME), Contents::default());
    let mut reader = match File::open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(contents),
        file => BufReader::new(file.map_err(at(&path))?),
    };
    let refuse = |cause: String| {
        let remedy = "to run every job again, remove the folder or give another --state";
        RunError::State(format!("{}: {cause}; {remedy}", path.display()))
    };
    let (mut line, mut has_snapshot) = (Vec::new(), false);
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line).map_err(at(&path))?;
        let damaged = || refuse(format!("line {number} is damaged"));
        match number {
            2 if has_snapshot => {
                contents.replay = serde_json::from_slice(&line).map_err(|_| damaged())?;
                contents.replay.index();
            }
            _ if !line.ends_with(b"\n") => break,
            1 => {
                let header: Header = serde_json::from_slice(&line)
                    .map_err(|_| refuse("it is not the state of a run".to_owned()))?;
                let version = header.allotment_run_state;
                if version > VERSION {
                    return Err(refuse(format!("version {version} needs a later release")));
                }
                (contents.owner, has_snapshot) = (header.owner, version > 1);
            }
            _ => match serde_json::from_slice(&line) {
                Ok(record) => contents.replay.apply(record),
                Err(_) if reader.fill_buf().is_ok_and(<[u8]>::is_empty) => break,
                Err(_) => return Err(damaged()),
            },
        }
        contents.length += line.len() as u64;
    }
    Ok(contents)
}

#[derive(Debug)]
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// The bytes of its whole records.
    length: u64,
    /// When the oldest record was written that a power cut could take.
    unsynced: Option<Instant>,
}

impl Journal {
    /// Opens the file to add records after its first `length` bytes.
    pub(super) fn open(folder: &Path, length: u64) -> Result<Self> {
        let path = folder.join(NAME);
        let file = File::options().append(true).open(&path).map_err(at(&path))?;
        file.set_len(length).map_err(at(&path))?;
        Ok(Self { path, file, length, unsynced: None })
    }

    /// Replaces the file, in one step, by one that has no records.
    pub(super) fn compact(folder: &Path, owner: Option<Owner>, replay: &Replay) -> Result<Self> {
        let (path, mut length) = (folder.join(NAME), 0);
        let header = Header { allotment_run_state: VERSION, owner };
        replace_file(&path, |out| -> io::Result<()> {
            length = write_line(&mut *out, &header)? + write_line(out, replay)?;
            Ok(())
        })
        .map_err(at(&path))?;
        let mut journal = Self::open(folder, length as u64)?;
        journal.sync().map(|()| journal)
    }

    pub(super) fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let written = write_line(&self.file, record).inspect_err(|_| {
            // A later record must not follow half of this one.
            let _ = self.file.set_len(self.length);
        });
        self.length += written.map_err(at(&self.path))? as u64;
        self.unsynced.get_or_insert_with(Instant::now);
        Ok(())
    }

    pub(super) fn sync_if_due(&mut self) -> Result<()> {
        if self.unsynced.is_some_and(|it| it.elapsed() > SYNC_PERIOD) {
            self.sync()
        } else {
            Ok(())
        }
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        self.unsynced = None;
        self.file.sync_data().map_err(at(&self.path))
    }
}

/// Writes a line of JSON in one call, and returns its length.
pub(crate) fn write_line(mut out: impl Write, value: &impl Serialize) -> io::Result<usize> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line).map(|()| line.len())
}
