//! The pieces of JSON that the writers share.

use std::fmt;
use std::io::{self, Write};

use crate::text::steers;

/// Shows text as a JSON string that is also safe on a terminal.
pub(crate) struct Text<'a>(pub(crate) &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        let mut written = 0;
        for (at, letter) in self.0.char_indices() {
            if steers(letter) {
                write!(f, "{}\\u{:04x}", &self.0[written..at], u32::from(letter))?;
                written = at + letter.len_utf8();
            } else if matches!(letter, '"' | '\\') {
                write!(f, "{}\\", &self.0[written..at])?;
                written = at;
            }
        }
        f.write_str(&self.0[written..])?;
        f.write_str("\"")
    }
}

/// Shows a value, or `null`.
pub(crate) struct OrNull<T>(pub(crate) Option<T>);

impl<T: fmt::Display> fmt::Display for OrNull<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("null"),
        }
    }
}

/// Writes a key of the top object, after another, whose value is a list with an entry on each line.
pub(crate) fn write_entries<W: Write, T>(
    output: &mut W,
    key: &str,
    entries: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(output, ",\n  \"{key}\": [")?;
    let mut first = true;
    for entry in entries {
        output.write_all(if first { b"\n    " } else { b",\n    " })?;
        write(output, entry)?;
        first = false;
    }
    output.write_all(if first { b"]" } else { b"\n  ]" })
}

/// Writes a list on one line.
pub(crate) fn write_list<T: fmt::Display>(
    output: &mut impl Write,
    items: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    output.write_all(b"[")?;
    for (at, item) in items.into_iter().enumerate() {
        output.write_all(if at == 0 { b"" } else { b", " })?;
        write!(output, "{item}")?;
    }
    output.write_all(b"]")
}
