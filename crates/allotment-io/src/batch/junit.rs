//! JUnit XML reports: each test case is a job that takes its recorded time.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::column::Column;
use super::draft::Draft;
use crate::decimal::{Decimal, MAX_PLACES, power};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_DEPTH, MAX_JOBS, MAX_XML_NODE_BYTES};
use crate::names::Names;
use crate::source::{Source, decode};
use crate::table::{Notation, Units};
use crate::text::quoted;

pub(super) fn read(source: Source<'_>, machines: Option<usize>) -> Result<Draft> {
    // Captured output is often not valid in any encoding, so bad bytes are replaced.
    let encoding = declared_encoding(&source).unwrap_or(UTF_8);
    let decoded = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(source);
    let mut reader =
        Reader::from_reader(Counted { input: BufReader::new(decoded), line: 1, node: 0 });
    let mut report = Report::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        reader.get_mut().node = 0;
        report.notation.line = reader.get_ref().line;
        let taken = reader
            .read_event_into(&mut buffer)
            .map_err(explain)
            .and_then(|event| report.take(&event));
        if !taken.map_err(|error| error.on_line(report.notation.line))? {
            return report.into_draft(machines);
        }
    }
}

/// UTF-16 is decoded by now, whatever the declaration says.
fn declared_encoding(source: &Source<'_>) -> Option<&'static Encoding> {
    let first_line = decode(source.first_lines().next()?);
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

#[derive(Default)]
struct Report {
    names: Names,
    times: Column,
    notation: Notation,
    depth: usize,
    nodes: usize,
    has_root: bool,
}

impl Report {
    /// False at the end of the file.
    fn take(&mut self, event: &Event<'_>) -> Result<bool> {
        self.nodes += 1;
        limits::ensure(self.nodes, 5 * MAX_JOBS, "tags and texts")?;
        match event {
            Event::Start(tag) | Event::Empty(tag) => {
                match (tag.local_name().into_inner(), self.depth) {
                    ("testsuites" | "testsuite", _) => self.has_root = true,
                    (name, 0) => {
                        return Err(Error::new(format!(
                            "expected a JUnit report, which starts with <testsuites> or \
                             <testsuite>, found the tag {}",
                            quoted(name)
                        )));
                    }
                    ("testcase", _) => self.add_case(tag)?,
                    _ => {}
                }
                self.depth += usize::from(matches!(event, Event::Start(_)));
                limits::ensure(self.depth, MAX_DEPTH, "levels of nesting")?;
            }
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Eof if self.depth > 0 || !self.has_root => {
                return Err(Error::new("the file ends before its JUnit report does"));
            }
            Event::Eof => return Ok(false),
            _ => {}
        }
        Ok(true)
    }

    fn add_case(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        const KEYS: [&str; 3] = ["classname", "name", "time"];
        let mut values: [Option<Cow<'_, str>>; 3] = Default::default();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| explain(error.into()))?;
            let Some(at) = KEYS.iter().position(|&key| key == attribute.key.0) else { continue };
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(explain)?;
            if values[at].replace(value).is_some() {
                return Err(Error::new(format!("<testcase> has `{}` twice", KEYS[at])));
            }
        }
        let [class, name, time] =
            values.each_ref().map(|value| value.as_deref().unwrap_or("").trim());
        if name.is_empty() {
            return Err(Error::new("<testcase> has no `name`"));
        }
        let seconds = (!time.is_empty()).then(|| self.notation.time(time, Units::SECONDS));
        self.times.push(seconds.transpose().map_err(|fault| {
            Error::new(format!("the time of test {}: {}", quoted(name), fault.describe(time)))
        })?);
        limits::ensure(self.times.len(), MAX_JOBS, "jobs")?;
        if class.is_empty() || class == name {
            self.names.push(name)
        } else {
            self.names.push(&format!("{class}::{name}"))
        }
    }

    /// Cases of one name are one job, because a runner cannot pick just one of them.
    fn into_draft(self, machines: Option<usize>) -> Result<Draft> {
        let mut draft = Draft::default();
        draft.warnings.extend(self.notation.settle()?);
        draft.identical_machines(machines)?;
        let (order, name) = (self.names.order(), |at: u32| self.names.get(at as usize));
        for cases in order.chunk_by(|&a, &b| name(a) == name(b)) {
            let times = cases.iter().filter_map(|&at| self.times.get(at as usize));
            let finest = times.map(|time| {
                time.finest()
                    + if time.cut { u128::from(power(MAX_PLACES - time.places)) } else { 0 }
            });
            let total =
                Decimal::ratio(finest.fold(0, u128::saturating_add), power(MAX_PLACES).into());
            let fault = |_| {
                Error::new(format!(
                    "the times of test {} add up to too much",
                    quoted(name(cases[0]))
                ))
            };
            draft.add_job(name(cases[0]), Some(total.map_err(fault)?), None, None)?;
        }
        let counts = [
            (
                self.names.len() - draft.job_names.len(),
                "repeat a name, so their times are added up",
            ),
            (self.times.len() - self.times.values().count(), "have no time, so they count as 0"),
            (
                self.names.iter().filter(|name| name.contains('\u{fffd}')).count(),
                "have a name that is not valid in the file's encoding",
            ),
        ];
        let warnings = counts.into_iter().filter(|&(count, _)| count > 0);
        let cases = self.names.len();
        draft
            .warnings
            .extend(warnings.map(|(count, what)| format!("{count} of {cases} test cases {what}")));
        if cases == 0 {
            draft.warnings.push("the report has no <testcase>".to_owned());
        }
        Ok(draft)
    }
}
