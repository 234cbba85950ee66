//! Output files that are replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes a file beside `path` and moves it into place once `write` has succeeded, so that a
/// failure leaves the old file as it was.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it. A device or a pipe,
/// which cannot be replaced, is written to directly.
///
/// # Errors
/// The error of `write`, or of the file system.
pub fn replace_file<E: From<io::Error>>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |file: &File| -> Result<(), E> {
        let mut output = BufWriter::new(file);
        write(&mut output)?;
        Ok(output.flush()?)
    };
    let path = path.as_ref();
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&File::options().write(true).open(path)?);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // `create_new` gives the permissions of any new file, where a temporary one would be private.
    let draft = tempfile::Builder::new()
        .prefix(".allotment-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(target).map_err(io::Error::from)?;
    Ok(())
}
