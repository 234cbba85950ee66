//! Reading and writing, with the file's name on every error and warning.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use allotment::CancelFlag;
use allotment::io::{Batch, ReadOptions, open_input, replace_file};
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::terminal;

/// Whether the path is `-`, which stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub(crate) fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".to_owned() } else { path.display().to_string() }
}

pub(crate) fn read<T, E: Into<anyhow::Error>>(
    path: &Path,
    reader: impl FnOnce(Box<dyn Read>) -> Result<T, E>,
) -> Result<T> {
    let input = open_input(path).with_context(|| name(path))?;
    reader(input).map_err(Into::into).with_context(|| name(path))
}

pub(crate) fn warn_about(path: &Path, warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        terminal::warn(format_args!("{}: {warning}", name(path)));
    }
}

pub(crate) fn read_batch_with(path: &Path, options: &ReadOptions) -> Result<Batch> {
    let batch = read(path, |input| Batch::read(input, options))?;
    warn_about(path, batch.warnings());
    Ok(batch)
}

pub(crate) fn check_inputs<const N: usize>(paths: [Option<&Path>; N]) -> Result<()> {
    let standard = paths.iter().flatten().filter(|path| is_standard(path)).count();
    ensure!(standard <= 1, "only one of the files can be standard input");
    Ok(())
}

/// Refuses, before the work is done, outputs that have no folder or would destroy an input or
/// each other.
pub(crate) fn check_outputs(inputs: &[Option<&Path>], outputs: &[Option<&Path>]) -> Result<()> {
    let inputs = inputs.iter().flatten();
    let inputs = inputs.map(|&path| if is_standard(path) { Path::new("/dev/stdin") } else { path });
    let mut taken: Vec<_> = inputs.filter_map(|path| fs::canonicalize(path).ok()).collect();
    for &path in outputs.iter().flatten().filter(|path| !is_standard(path)) {
        let cannot = || format!("cannot write {}", path.display());
        ensure!(!path.is_dir(), "{}: it is a folder", cannot());
        let is_device = path.exists() && !path.is_file();
        if !is_device {
            let place = fs::canonicalize(path).or_else(|_| place_of_new_file(path));
            let place = place.with_context(cannot)?;
            ensure!(!taken.contains(&place), "{}: this command already uses that file", cannot());
            taken.push(place);
        }
    }
    Ok(())
}

fn place_of_new_file(path: &Path) -> io::Result<std::path::PathBuf> {
    let path = std::path::absolute(path)?;
    let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

/// Replaces the file whole, or else writes to standard output. A reader that leaves early, as
/// `head` does, is no error.
pub(crate) fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let (result, target) = match path.filter(|path| !is_standard(path)) {
        Some(path) => (replace(path, content), path.display().to_string()),
        None => {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            (content(&mut out).and_then(|()| Ok(out.flush()?)), "the result".to_owned())
        }
    };
    match result {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        result => result.with_context(|| format!("cannot write {target}")),
    }
}

/// Ctrl-C ends the program only once the unfinished file is removed.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    terminal::stoppable(|cancel| {
        let result = replace_file(path, |out| content(&mut Stoppable { out, cancel }));
        if cancel.is_cancelled() {
            terminal::exit_interrupted();
        }
        result
    })
}

struct Stoppable<'a> {
    out: &'a mut dyn Write,
    cancel: &'a CancelFlag,
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("stopped by Ctrl-C"));
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(allotment::io::Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes JSON in which no name can steer a terminal.
pub(crate) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    // serde_json escapes only the control characters below a space. The others can stand only
    // inside strings, where an escape means the same.
    let steers = |letter: char| {
        letter > '~' && allotment::io::terminal_safe(letter.encode_utf8(&mut [0; 4])).is_ascii()
    };
    for piece in serde_json::to_string_pretty(value)?.split_inclusive(steers) {
        match piece.char_indices().next_back().filter(|&(_, last)| steers(last)) {
            Some((at, last)) => write!(out, "{}\\u{:04x}", &piece[..at], u32::from(last))?,
            None => out.write_all(piece.as_bytes())?,
        }
    }
    Ok(writeln!(out)?)
}
