//! Turns any input into bounded UTF-8, whether it is gzipped, in another encoding, or a workbook.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::workbook::{self, Sheet};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_BYTES, MAX_TEXT_BYTES};

/// How much of a file's start is looked at to tell its format.
const HEAD_BYTES: u64 = 1 << 20;

const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1f\x8b";

/// The starts of files that people try by mistake, each with its remedy.
const FOREIGN: [(&[u8], &str); 8] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook; save it as .xlsx or CSV"),
    (GZIP, "gzipped twice; unpack it once"),
    (b"BZh91AY", "compressed with bzip2; unpack it or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it or use gzip"),
    (b"%PDF-", "a PDF document; expected text"),
    (b"\xff\xfe\0\0", "UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32; save it as UTF-8"),
];

#[derive(Clone, Copy)]
pub(crate) enum Markup {
    Json,
    Xml,
}

/// An input whose start can be looked at before it is read.
pub(crate) struct Source<'a> {
    head: Cursor<Vec<u8>>,
    /// The head is all there is.
    is_whole: bool,
    rest: Box<dyn Read + 'a>,
    /// What the text was converted from, unless that is UTF-8 or a byte-order mark told it.
    guessed: Option<&'static Encoding>,
    /// Those of a workbook, of which the text is the first.
    pub(crate) sheets: Vec<Sheet>,
}

impl<'a> Source<'a> {
    pub(crate) fn open(input: impl Read + 'a) -> Result<Self> {
        let mut source = Self::peeking(input)?;
        if source.head().starts_with(GZIP) {
            source = Self::peeking(Gzip(MultiGzDecoder::new(source)))?;
        }
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| source.head().starts_with(magic))
        {
            return Err(Error::new(format!("the file is {what}")));
        }
        if source.head().starts_with(ZIP) {
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes)?;
            let sheets = workbook::sheets(bytes)?;
            return Ok(Self { sheets: sheets.clone(), ..Self::of_sheet(sheets.first())? });
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(source.head(), source.is_whole);
        // The domain makes Windows-1252 the choice where the bytes leave a doubt.
        let guessed = Some(detector.guess(Some(b"uk"), Utf8Detection::Allow));
        let is_text = |_: &_| {
            Encoding::for_bom(source.head()).is_none()
                && !matches!(source.markup(), Some(Markup::Xml))
        };
        let guessed = guessed.filter(|&encoding| encoding != UTF_8).filter(is_text);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(guessed).utf8_passthru(true).strip_bom(true);
        let source = Self { guessed, ..Self::peeking(decoder.build(source))? };
        if source
            .first_lines()
            .take(1)
            .any(|line| line.iter().filter(|&&byte| byte <= 8).count() > 1)
            && source.head().contains(&0)
        {
            return Err(Error::new(
                "the file holds binary data, or UTF-16 without a byte-order mark; expected text",
            ));
        }
        Ok(source)
    }

    pub(crate) fn of_sheet(sheet: Option<&Sheet>) -> Result<Self> {
        Self::peeking(Cursor::new(sheet.map(|sheet| sheet.table.clone()).unwrap_or_default()))
    }

    pub(crate) fn is_workbook(&self) -> bool {
        !self.sheets.is_empty()
    }

    pub(crate) fn encoding_warning(&self) -> Option<String> {
        self.guessed.map(|it| format!("the file is not UTF-8, so it is read as {}", it.name()))
    }

    /// Refuses a file with nothing in it.
    pub(crate) fn filled(self, expected: &str) -> Result<Self> {
        if self.is_whole && self.first_lines().next().is_none() {
            return Err(Error::new(format!("the file is empty; expected {expected}")));
        }
        Ok(self)
    }

    /// Refuses JSON and XML, whose lines would pass for names.
    pub(crate) fn tabular(self) -> Result<Self> {
        match self.markup() {
            Some(Markup::Json) => Err(Error::new("the file is JSON; expected a list or a table")),
            Some(Markup::Xml) if self.head().trim_ascii_start().starts_with(b"<?xml") => {
                Err(Error::new("the file is XML; expected a list or a table"))
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn markup(&self) -> Option<Markup> {
        let line = self.first_content()?;
        match (line[0], line[1..].trim_ascii_start().first()) {
            (b'{', _) | (b'[', None | Some(b'{' | b'[' | b']' | b'"')) => Some(Markup::Json),
            (b'<', _) => Some(Markup::Xml),
            _ => None,
        }
    }

    /// The first line that is no remark.
    pub(crate) fn first_content(&self) -> Option<&[u8]> {
        let is_remark =
            |line: &[u8]| [&b"#"[..], b"//", b"```"].iter().any(|mark| line.starts_with(mark));
        self.first_lines().find(|line| !is_remark(line))
    }

    /// The head alone, to be read without using it up.
    pub(crate) fn preview(&self) -> Source<'_> {
        let rest = Box::new(self.head());
        Source { head: Cursor::default(), is_whole: false, rest, guessed: None, sheets: Vec::new() }
    }

    fn peeking(input: impl Read + 'a) -> Result<Self> {
        let (mut head, mut rest) = (Vec::new(), Bounded { input, count: 0 });
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        // A terminal would wait for a second end of input.
        let ended = (head.len() as u64) < HEAD_BYTES;
        let rest: Box<dyn Read> = if ended { Box::new(io::empty()) } else { Box::new(rest) };
        Ok(Self {
            head: Cursor::new(head),
            is_whole: ended,
            rest,
            guessed: None,
            sheets: Vec::new(),
        })
    }

    pub(crate) fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// The trimmed lines of the head that are not blank. The last may be cut short.
    pub(crate) fn first_lines(&self) -> impl Iterator<Item = &[u8]> {
        let lines = self.head().split(|byte| matches!(byte, b'\n' | b'\r'));
        lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

struct Bounded<R> {
    input: R,
    count: usize,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = loop {
            match self.input.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => break other?,
            }
        };
        self.count += count;
        limits::ensure(self.count, MAX_BYTES, "bytes").map_err(io::Error::other)?;
        Ok(count)
    }
}

/// Names the cause of its errors.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        self.0.read(buffer).map_err(|error| match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => io::Error::other(Error::new(format!(
                "the gzip data is damaged or cut short ({error})"
            ))),
            _ => error,
        })
    }
}

/// A part of a source as text. Only the start of a file tells its encoding.
pub(crate) fn text_of(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes)
        .map_err(|_| Error::new("this is not UTF-8, as the file's start is; save it as UTF-8"))
}

/// Opens a file for one of the readers; `-` is standard input.
///
/// # Errors
/// If the file cannot be opened.
pub fn open_input(path: impl AsRef<Path>) -> io::Result<Box<dyn Read>> {
    let path = path.as_ref();
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Reads a small text file, such as a scenario, whole: plain or gzipped, in any common encoding.
///
/// # Errors
/// If reading fails, or the text is longer than [`MAX_TEXT_BYTES`].
pub fn read_text(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    Source::open(input)?.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    limits::ensure(bytes.len(), MAX_TEXT_BYTES, "bytes")?;
    text_of(&bytes).map(str::to_owned)
}
