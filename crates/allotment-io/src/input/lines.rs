//! Numbered lines with any line end, without a copy.

use std::io::Read;

use crate::error::Result;
use crate::input::source::{Source, text_of};
use crate::limits::{self, MAX_ALL_NAME_BYTES, MAX_JOBS, MAX_LINE_BYTES};

/// Small enough to stay in the processor's cache.
const CHUNK_BYTES: usize = 64 << 10;

pub(crate) struct Lines<'a> {
    source: Source<'a>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is not yet handed out.
    start: usize,
    end: usize,
    number: u64,
    remarks: usize,
    after_return: bool,
    ended: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(source: Source<'a>) -> Self {
        let buffer = vec![0; CHUNK_BYTES];
        Self {
            source,
            buffer,
            start: 0,
            end: 0,
            number: 0,
            remarks: 0,
            after_return: false,
            ended: false,
        }
    }

    /// The next line that is not empty, with its number and without its end.
    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<(u64, &[u8])>> {
        loop {
            match self.buffer[self.start..self.end].first().copied() {
                Some(byte @ (b'\n' | b'\r')) => {
                    self.number += u64::from(byte == b'\r' || !self.after_return);
                    self.after_return = byte == b'\r';
                    self.start += 1;
                }
                Some(_) => break,
                None if self.refill()? => {}
                None => return Ok(None),
            }
        }
        self.after_return = false;
        let mut searched = 0;
        let length = loop {
            let unread = &self.buffer[self.start..self.end];
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &unread[searched..]) {
                break searched + at;
            }
            searched = unread.len();
            if !self.refill()? {
                break searched;
            }
        };
        self.start += length;
        Ok(Some((self.number + 1, &self.buffer[self.start - length..self.start])))
    }

    /// Notes that the last line held no data, so that a file of such lines is soon refused.
    pub(crate) fn count_remark(&mut self) -> Result<()> {
        self.remarks += 1;
        limits::ensure(self.remarks, MAX_JOBS, "remarks")
            .map_err(|error| error.on_line(self.number + 1))
    }

    /// Reads on behind what is unread; false at the end of the input.
    #[cold]
    fn refill(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        limits::ensure(self.end, MAX_LINE_BYTES, "bytes in a line")
            .map_err(|error| error.on_line(self.number + 1))?;
        if self.end == self.buffer.len() {
            self.buffer.resize(self.end + CHUNK_BYTES, 0);
        }
        if !self.ended {
            let count = self.source.read(&mut self.buffer[self.end..])?;
            self.end += count;
            self.ended = count == 0;
        }
        Ok(!self.ended)
    }
}

/// Reads a list of names: the lines that are not empty, each with its number.
///
/// # Errors
/// If reading fails, or the file is JSON or XML or past a limit.
pub fn read_lines(input: impl Read) -> Result<Vec<(u64, String)>> {
    let (mut input, mut lines, mut bytes) =
        (Lines::new(Source::open(input)?.tabular()?), Vec::new(), 0);
    while let Some((number, line)) = input.next()? {
        bytes += line.len();
        limits::ensure(bytes, MAX_ALL_NAME_BYTES, "bytes in all names")?;
        limits::ensure(number as usize, MAX_JOBS, "lines")?;
        lines.push((number, text_of(line).map_err(|error| error.on_line(number))?.to_owned()));
    }
    Ok(lines)
}

/// The parts of a line between spaces and tabs.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
