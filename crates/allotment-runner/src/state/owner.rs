//! The file and the working folder that a state belongs to.

use std::fs;
use std::path::{self, Path, PathBuf};

use pathdiff::diff_paths;
use serde::{Deserialize, Serialize};

use crate::error::{Result, at};

/// Absolute paths, as they were when the state was last used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Owner {
    pub(super) state: String,
    pub(super) folder: String,
    /// `None` for a batch from a pipe, or from no file at all.
    pub(super) file: Option<String>,
}

impl Owner {
    pub(super) fn here(state: &Path, file: Option<&Path>) -> Result<Self> {
        let folder = fs::canonicalize(".").map_err(at(".".as_ref()))?;
        let state = fs::canonicalize(state).unwrap_or_else(|_| folder.join(state));
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        Ok(Self { state: text(state), folder: text(folder), file: file.and_then(place).map(text) })
    }

    /// Whether both are one project, which may have been moved or copied as a whole.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let folder = |it: &Self| diff_paths(&it.folder, &it.state);
        (self.folder == other.folder || folder(self) == folder(other))
            && (self.file == other.file || self.relative_file() == other.relative_file())
    }

    pub(super) fn relative_file(&self) -> Option<PathBuf> {
        diff_paths(self.file.as_ref()?, &self.folder)
    }
}

/// A link counts as a file of its own, so that it can lead to each new version of a batch.
fn place(file: &Path) -> Option<PathBuf> {
    let file = path::absolute(file).ok().filter(|it| it.is_file())?;
    Some(fs::canonicalize(file.parent()?).ok()?.join(file.file_name()?))
}
