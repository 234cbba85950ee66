//! The file in which a supervisor notes what became of its attempts. It is locked for as long as
//! the supervisor lives.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::processes::Group;
use crate::error::{Result, at};
use crate::exit::End;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Note {
    Started {
        id: String,
        group: Group,
    },
    Ended {
        id: String,
        end: End,
    },
    LeftProcesses {
        id: String,
    },
    /// The attempt could not be set up, through no fault of the job.
    Broken {
        id: String,
        cause: String,
    },
    /// The run is gone, and every attempt that it asked for has been noted.
    Closed,
}

#[derive(Debug)]
pub(super) struct Spool {
    path: PathBuf,
    reader: BufReader<File>,
    partial: Vec<u8>,
    /// The attempts that have started, each with its end if it has one.
    pub(super) attempts: HashMap<String, (Option<Group>, Option<End>)>,
    pub(super) is_alive: bool,
    /// Whether more attempts may yet start.
    pub(super) is_open: bool,
}

impl Spool {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let reader = BufReader::new(File::open(&path).map_err(at(&path))?);
        let (partial, attempts) = Default::default();
        Ok(Self { path, reader, partial, attempts, is_alive: true, is_open: true })
    }

    pub(super) fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let entries = fs::read_dir(folder).map_err(at(folder))?;
        let paths = entries.flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension() == Some("spool".as_ref())).map(Self::open).collect()
    }

    /// Reads the new notes.
    pub(super) fn refresh(&mut self) -> Result<()> {
        // The lock comes first: once it is free, the notes are complete.
        self.is_alive = self.is_alive && self.reader.get_ref().try_lock_shared().is_err();
        self.is_open &= self.is_alive;
        loop {
            self.reader.read_until(b'\n', &mut self.partial).map_err(at(&self.path))?;
            if !self.partial.ends_with(b"\n") {
                return Ok(());
            }
            match serde_json::from_slice(&std::mem::take(&mut self.partial)) {
                Ok(Note::Started { id, group }) => {
                    self.attempts.entry(id).or_default().0 = Some(group)
                }
                Ok(Note::Ended { id, end }) => self.attempts.entry(id).or_default().1 = Some(end),
                Ok(Note::Closed) => self.is_open = false,
                // Without its note an attempt counts as lost.
                Ok(Note::Broken { .. } | Note::LeftProcesses { .. }) | Err(_) => {}
            }
        }
    }

    pub(super) fn remove(&self) {
        // One that stays is only read again.
        let _ = fs::remove_file(&self.path);
    }
}
