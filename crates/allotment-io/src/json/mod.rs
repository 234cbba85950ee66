//! What the JSON formats share: exact numbers, lists read an entry at a time, errors with a key.

mod values;
mod write;

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_path_to_error::{Path, Track};

use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_LINE_BYTES};
use crate::output::text::quoted;

use values::number;
pub(crate) use values::{Amounts, Object, Raw, optional, under};
pub(crate) use write::{List, write};

/// The version of the formats that this crate reads and writes.
pub(crate) const VERSION: u64 = 1;

/// A file below this size is parsed in memory, which serde_json does faster than from a stream.
const MOST_HELD: usize = 32 << 20;

/// The bytes that the current value may still take. Serde buffers it whole, so this bounds memory.
#[derive(Default)]
pub(crate) struct ByteBudget(Cell<usize>);

impl ByteBudget {
    /// Lets the next value be this much longer than the limit.
    pub(crate) fn allow(&self, extra: usize) {
        self.0.set(MAX_LINE_BYTES + extra);
    }

    /// Reads the value of the current key, a list of objects, and hands them over one at a time.
    pub(crate) fn each<'de, A: MapAccess<'de>, T: DeserializeOwned>(
        &self,
        map: &mut A,
        take: impl FnMut(T) -> Result<()>,
    ) -> Result<(), A::Error> {
        map.next_value_seed(Entries(self, Entry(take, PhantomData)))
    }
}

struct Entries<'a, T, F>(&'a ByteBudget, Entry<T, F>);

impl<'de, T: DeserializeOwned, F: FnMut(T) -> Result<()>> DeserializeSeed<'de>
    for Entries<'_, T, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: DeserializeOwned, F: FnMut(T) -> Result<()>> Visitor<'de> for Entries<'_, T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(&mut self.1)?.is_some() {
            self.0.allow(0);
        }
        Ok(())
    }
}

/// Takes an entry while it is being read, so that an error has the entry's path.
struct Entry<T, F>(F, PhantomData<T>);

impl<'de, T: DeserializeOwned, F: FnMut(T) -> Result<()>> DeserializeSeed<'de>
    for &mut Entry<T, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0(Object::deserialize(deserializer)?.0).map_err(de::Error::custom)
    }
}

/// A file that is one JSON object.
pub(crate) trait Document {
    /// What the file is, with its article.
    const NAME: &'static str;
    /// The keys that it must have.
    const REQUIRED: &'static [&'static str];

    /// Reads the value of a key other than `version`.
    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error>;
}

struct Root<'a, D>(&'a mut D, &'a ByteBudget);

impl<'de, D: Document> Visitor<'de> for Root<'_, D> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: an object with the key `{}`", D::NAME, D::REQUIRED.join("`, `"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        /// More keys than any version will have; it matters where unknown ones are passed over.
        const MAX_KEYS: usize = 64;
        let (Root(document, bytes), mut seen) = (self, Vec::new());
        while let Some(key) = map.next_key::<String>()? {
            if seen.contains(&key) {
                return Err(de::Error::custom(format!("duplicate key {}", quoted(&key))));
            }
            limits::ensure(seen.len() + 1, MAX_KEYS, "keys").map_err(de::Error::custom)?;
            bytes.allow(0);
            if key == "version" {
                let checked = check_version(&map.next_value()?);
                checked.map_err(|error| de::Error::custom(under("version", error)))?;
            } else {
                document.read_value(&key, &mut map, bytes)?;
            }
            seen.push(key);
        }
        match D::REQUIRED.iter().find(|&key| !seen.iter().any(|other| other == key)) {
            Some(key) => Err(de::Error::missing_field(key)),
            None => Ok(()),
        }
    }
}

fn check_version(version: &Raw) -> Result<()> {
    match number(version.text())?.exactly(0) {
        Some(VERSION) => Ok(()),
        Some(later) if later > VERSION => Err(Error::new(format!(
            "{later} is later than {VERSION}, which this release reads; update allotment"
        ))),
        _ => Err(Error::new(format!("expected {VERSION}, found {}", version.text()))),
    }
}

struct Metered<'a, R>(R, &'a ByteBudget);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, bytes) = (self.0.read(buffer)?, &self.1.0);
        let fault = || io::Error::other(limits::passed(MAX_LINE_BYTES, "bytes in an entry"));
        bytes.set(bytes.get().checked_sub(count).ok_or_else(fault)?);
        Ok(count)
    }
}

pub(crate) fn read<D: Document>(source: Source<'_>, document: &mut D) -> Result<()> {
    let mut source = source.filled(D::NAME)?;
    if source.head().trim_ascii_start().starts_with(b"```") {
        return Err(Error::new("the file starts with a code fence; remove the ``` lines"));
    }
    let (bytes, mut start) = (ByteBudget::default(), Vec::new());
    bytes.allow(0);
    source.by_ref().take(MOST_HELD as u64).read_to_end(&mut start)?;
    if start.len() < MOST_HELD {
        return parse(serde_json::Deserializer::from_slice(&start), Root(document, &bytes));
    }
    let stream = BufReader::new(Metered(start.as_slice().chain(source), &bytes));
    parse(serde_json::Deserializer::from_reader(stream), Root(document, &bytes))
}

fn parse<'de, R: serde_json::de::Read<'de>>(
    mut parser: serde_json::Deserializer<R>,
    root: Root<'_, impl Document>,
) -> Result<()> {
    let mut track = Track::new();
    let tracked = serde_path_to_error::Deserializer::new(&mut parser, &mut track);
    let read = tracked.deserialize_map(root).and_then(|()| parser.end());
    read.map_err(|error| explain(error, &track.path()))
}

fn explain(error: serde_json::Error, path: &Path) -> Error {
    let (line, column, text) = (error.line(), error.column(), error.to_string());
    let cause = text.trim_end_matches(&format!(" at line {line} column {column}"));
    // Serde repeats a bad key or text in full, however long.
    let cause = match error.classify() {
        Category::Io => return io::Error::from(error).into(),
        Category::Data => format!("{cause:.600}"),
        Category::Eof => "the file ends before its JSON does".to_owned(),
        Category::Syntax => format!(
            "{cause} at column {column}; JSON is UTF-8, and has no comments, NaN, single quotes or \
             no-break spaces"
        ),
    };
    let place = path.iter().next().map(|_| format!("{:.200}: ", path.to_string()));
    Error::at(line.max(1) as u64, place.unwrap_or_default() + &cause)
}
