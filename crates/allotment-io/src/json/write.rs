//! Writes JSON with exact numbers, an entry on each line, and no character that steers a terminal.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::error::Result;
use crate::output::text::steers;
use crate::values::decimal::Decimal;

pub(crate) fn write(output: impl Write, document: &impl Serialize) -> Result<()> {
    let mut output = BufWriter::new(output);
    let mut writer = serde_json::Serializer::with_formatter(&mut output, EntryPerLine::default());
    document.serialize(&mut writer).map_err(io::Error::from)?;
    output.write_all(b"\n")?;
    Ok(output.flush()?)
}

/// Exact numbers reach [`EntryPerLine`] as bytes. A `RawValue` would parse each again, which is slow
/// for a matrix of millions.
impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.places == 0 {
            return serializer.serialize_u64(self.digits);
        }
        serializer.serialize_bytes(self.spell(&mut Default::default()).as_bytes())
    }
}

/// A list whose items are made as they are written, so that it takes no memory.
pub(crate) struct List<F>(pub(crate) F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Gives a line to each key of the top object, and to each entry of a list under such a key.
#[derive(Default)]
struct EntryPerLine {
    depth: usize,
    has_entries: bool,
}

impl Formatter for EntryPerLine {
    #[inline]
    fn begin_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth += 1;
        output.write_all(b"{")
    }

    #[inline]
    fn end_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth -= 1;
        output.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    #[inline]
    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        first: bool,
    ) -> io::Result<()> {
        match (self.depth, first) {
            (1, _) => output.write_all(if first { b"\n  " } else { b",\n  " }),
            (_, true) => Ok(()),
            (_, false) => output.write_all(b", "),
        }
    }

    #[inline]
    fn begin_object_value<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        output.write_all(b": ")
    }

    #[inline]
    fn begin_array_value<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.has_entries |= self.depth == 1;
        match (self.depth, first) {
            (1, _) => output.write_all(if first { b"\n    " } else { b",\n    " }),
            (_, true) => Ok(()),
            (_, false) => output.write_all(b", "),
        }
    }

    #[inline]
    fn end_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        let ends_lines = self.depth == 1 && std::mem::take(&mut self.has_entries);
        output.write_all(if ends_lines { b"\n  ]" } else { b"]" })
    }

    #[inline]
    fn write_byte_array<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        number: &[u8],
    ) -> io::Result<()> {
        output.write_all(number)
    }

    /// serde_json escapes only the control characters below a space.
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte <= b'~') {
            return output.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|letter| match steers(letter) {
            true => write!(output, "\\u{:04x}", u32::from(letter)),
            false => write!(output, "{letter}"),
        })
    }
}
