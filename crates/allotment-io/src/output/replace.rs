//! Output files that are replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Writes a file beside `path` and moves it into place once `write` has succeeded, so that a
/// failure leaves the old file as it was.
///
/// The file keeps its permissions, and its owner as far as the process may set that. A symbolic link
/// keeps pointing at it. A device, a pipe or an open descriptor such as `/dev/stdout` is appended to.
///
/// # Errors
/// The error of `write`, or of the file system.
pub fn replace_file<E: From<io::Error>>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |output: &mut dyn Write| -> Result<(), E> {
        let mut output = BufWriter::new(output);
        write(&mut output)?;
        Ok(output.flush()?)
    };
    let target = follow_links(path.as_ref())?;
    let old = fs::metadata(&target).ok();
    match descriptor(&target) {
        // Opening these again would give a second position in the file, and the two would overwrite.
        Some("1") => return fill(&mut io::stdout().lock()),
        Some("2") => return fill(&mut io::stderr().lock()),
        None if old.as_ref().is_none_or(Metadata::is_file) => {}
        _ => return fill(&mut File::options().append(true).open(target)?),
    }
    // `create_new` gives the permissions of any new file, where a temporary one would be private.
    let mut draft = tempfile::Builder::new()
        .prefix(".allotment-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
    if let Some(old) = old {
        #[cfg(unix)]
        for owner in [None, Some(std::os::unix::fs::MetadataExt::uid(&old))] {
            // Only root may give a file away, but a member may give it to a group.
            let group = std::os::unix::fs::MetadataExt::gid(&old);
            let _ = std::os::unix::fs::fchown(&draft, owner, Some(group));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(target).map_err(io::Error::from)?;
    Ok(())
}

/// Where the links lead, even if nothing is there yet. It stops at an open descriptor.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
        let folder = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        path = folder.join(name);
        match fs::read_link(&path) {
            Ok(next) if descriptor(&path).is_none() => path = folder.join(next),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The number of this process's descriptor, if the path is one. Its folder must be canonical.
fn descriptor(path: &Path) -> Option<&str> {
    let folder = path.parent()?;
    let is_own = ["/dev/fd", "/proc/thread-self/fd"]
        .iter()
        .any(|own| fs::canonicalize(own).is_ok_and(|own| own == folder));
    path.file_name()?.to_str().filter(|_| is_own)
}
