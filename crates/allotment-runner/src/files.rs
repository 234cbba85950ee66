//! The inputs and outputs of jobs: whether they have changed, and which may be removed.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::{fs, io};

use allotment::JobId;
use allotment::io::Batch;
use walkdir::WalkDir;

use crate::digest::Digest;
use crate::error::{Result, at};
use crate::time::unix_seconds;

/// The digest of a job without files, and of one whose inputs changed while it ran.
pub(crate) const NO_DIGEST: u64 = 0;

/// The names, sizes and times of change of a job's inputs, and the names of its outputs.
pub(crate) struct Fingerprint {
    /// Of what the job only reads.
    pub(crate) read: u64,
    /// Also of the inputs that it changes in place.
    pub(crate) all: u64,
    /// The last change to what it only reads.
    pub(crate) newest: f64,
}

pub(crate) struct Files<'a> {
    batch: &'a Batch,
    folder: PathBuf,
    state: PathBuf,
    /// What no output that is removed may hold.
    protected: Vec<PathBuf>,
    /// Those of all jobs.
    outputs: BTreeSet<PathBuf>,
}

impl<'a> Files<'a> {
    /// `file` is the batch's own.
    pub(crate) fn new(batch: &'a Batch, state: &Path, file: Option<&Path>) -> Result<Self> {
        let folder = fs::canonicalize(".").map_err(at(".".as_ref()))?;
        let state = fs::canonicalize(state).unwrap_or_else(|_| folder.join(state));
        let protected = [Some(&*folder), Some(&state), file].into_iter().flatten();
        let protected = protected.map(Path::to_owned).collect();
        let mut files = Self { batch, folder, state, protected, outputs: BTreeSet::new() };
        let outputs = batch.problem().job_ids().flat_map(|job| batch.outputs(job));
        files.outputs = outputs.map(|path| files.place(path)).collect();
        Ok(files)
    }

    /// The entry that a path names. Links on the way to it are followed, but not the entry itself.
    fn place(&self, path: &str) -> PathBuf {
        let path = PathBuf::from_iter(self.folder.join(path).components());
        let resolved = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => fs::canonicalize(parent).map(|it| it.join(name)),
            _ => fs::canonicalize(&path),
        };
        resolved.unwrap_or(path)
    }

    /// The entry, and where it leads if it is a link.
    fn target(&self, path: &str) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| self.place(path))
    }

    pub(crate) fn fingerprint(&self, job: JobId) -> Fingerprint {
        let [inputs, outputs] = [self.batch.inputs(job), self.batch.outputs(job)];
        if inputs.is_empty() && outputs.is_empty() {
            return Fingerprint { read: NO_DIGEST, all: NO_DIGEST, newest: 0.0 };
        }
        let (mut read, mut written, mut newest) = (Digest::default(), Digest::default(), 0.0_f64);
        BTreeSet::from_iter(outputs).into_iter().for_each(|output| read.add(output));
        let outputs = Vec::from_iter(outputs.iter().map(|path| self.target(path)));
        for input in BTreeSet::from_iter(inputs) {
            read.add(input);
            let root = self.target(input);
            let walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| entry.path() != self.state).flatten() {
                let Some(file) = entry.metadata().ok().filter(|it| it.is_file()) else { continue };
                let changed = file.modified().map_or(0.0, unix_seconds);
                let digest = if outputs.iter().any(|output| entry.path().starts_with(output)) {
                    &mut written
                } else {
                    newest = newest.max(changed);
                    &mut read
                };
                let name = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                digest.add(name.as_os_str().as_encoded_bytes());
                digest.add(file.len().to_le_bytes());
                digest.add(changed.to_le_bytes());
            }
        }
        written.add(read.finish().to_le_bytes());
        Fingerprint { read: read.finish(), all: written.finish(), newest }
    }

    pub(crate) fn missing_input(&self, job: JobId) -> Option<&'a str> {
        missing(self.batch.inputs(job))
    }

    pub(crate) fn missing_output(&self, job: JobId) -> Option<&'a str> {
        missing(self.batch.outputs(job))
    }

    /// The job's outputs, without those that are or hold one of its inputs, another output, the
    /// working folder, the state or the batch, and without devices such as `/dev/null`.
    pub(crate) fn removable(&self, job: JobId) -> Vec<PathBuf> {
        let own = Vec::from_iter(self.batch.outputs(job).iter().map(|path| self.place(path)));
        if own.is_empty() {
            return own;
        }
        let inputs = self.batch.inputs(job).iter();
        let inputs = Vec::from_iter(inputs.flat_map(|it| [self.place(it), self.target(it)]));
        let is_removable = |output: &&PathBuf| {
            let later =
                self.outputs.range::<PathBuf, _>((Bound::Excluded(*output), Bound::Unbounded));
            let mut inside = later.take_while(|other| other.starts_with(output));
            let is_device = fs::metadata(output).is_ok_and(|it| !it.is_file() && !it.is_dir());
            !inputs.iter().chain(&self.protected).any(|kept| kept.starts_with(output))
                && inside.all(|other| own.contains(other))
                && !is_device
                && output.parent() != Some("/dev".as_ref())
        };
        own.iter().filter(is_removable).cloned().collect()
    }

    pub(crate) fn remove_outputs(&self, job: JobId) -> Result<(), String> {
        self.removable(job).iter().try_for_each(|path| {
            let is_folder = fs::symlink_metadata(path).is_ok_and(|it| it.is_dir());
            match if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    Err(format!("cannot remove its output {}: {error}", path.display()))
                }
                _ => Ok(()),
            }
        })
    }
}

fn missing(paths: &[String]) -> Option<&str> {
    paths.iter().map(String::as_str).find(|path| !Path::new(path).exists())
}
