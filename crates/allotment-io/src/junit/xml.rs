//! The tags of an XML file, within the limits.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_DEPTH, MAX_JOBS, MAX_XML_NODE_BYTES};

/// Calls `visit` with each tag as it opens, and with `None` as it closes.
pub(super) fn walk(
    source: Source<'_>,
    mut visit: impl FnMut(Option<&BytesStart<'_>>) -> Result<()>,
) -> Result<()> {
    // Captured output is often not valid in any encoding, so bad bytes are replaced.
    let encoding = declared_encoding(&source).unwrap_or(UTF_8);
    let decoded = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(source);
    let mut reader =
        Reader::from_reader(Counted { input: BufReader::new(decoded), line: 1, node: 0 });
    let (mut buffer, mut depth, mut nodes) = (Vec::new(), 0_usize, 0);
    let mut take = |event: Event<'_>| {
        nodes += 1;
        limits::ensure(nodes, 5 * MAX_JOBS, "tags and texts")?;
        match &event {
            Event::Start(tag) => {
                depth += 1;
                limits::ensure(depth, MAX_DEPTH, "levels of nesting")?;
                visit(Some(tag))?;
            }
            Event::Empty(tag) => visit(Some(tag)).and_then(|()| visit(None))?,
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                visit(None)?;
            }
            Event::Eof if depth > 0 => {
                return Err(Error::new("the file ends before its JUnit report does"));
            }
            _ => {}
        }
        Ok(matches!(event, Event::Eof))
    };
    loop {
        buffer.clear();
        reader.get_mut().node = 0;
        let line = reader.get_ref().line;
        let ended = reader.read_event_into(&mut buffer).map_err(explain).and_then(&mut take);
        if ended.map_err(|error| error.on_line(line))? {
            return Ok(());
        }
    }
}

/// The values of these attributes, and empty text for those that the tag lacks. Test names hold
/// anything, and not every writer escapes them, so a value that cannot be unescaped stays as it is.
pub(super) fn attributes<'t, const N: usize>(
    tag: &'t BytesStart<'_>,
    keys: [&str; N],
) -> [Cow<'t, str>; N] {
    let mut values = [const { Cow::Borrowed("") }; N];
    for attribute in tag.attributes().with_checks(false).flatten() {
        if let Some(at) = keys.iter().position(|&key| key == attribute.key.0) {
            values[at] =
                attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value);
        }
    }
    values
}

/// UTF-16 is decoded by now, whatever the declaration says.
fn declared_encoding(source: &Source<'_>) -> Option<&'static Encoding> {
    let first_line = String::from_utf8_lossy(source.first_lines().next()?);
    let Event::Decl(declaration) = Reader::from_str(&first_line).read_event().ok()? else {
        return None;
    };
    let encoding = Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
    Some(encoding.output_encoding())
}

fn explain(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(error) => match std::sync::Arc::try_unwrap(error) {
            Ok(error) => error.into(),
            Err(error) => Error::Io(io::Error::new(error.kind(), error)),
        },
        error => {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::new(format!("not valid XML: {:.400}", cause.to_string()))
        }
    }
}

/// Counts lines, and bounds the tag or text that the parser buffers.
struct Counted<R> {
    input: BufReader<R>,
    line: u64,
    node: usize,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: Read> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        limits::ensure(self.node, MAX_XML_NODE_BYTES, "bytes in a tag or text")
            .map_err(io::Error::other)?;
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.input.buffer()[..count]).count() as u64;
        self.node += count;
        self.input.consume(count);
    }
}
