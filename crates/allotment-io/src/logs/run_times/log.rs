//! Adds runs to the end of a history.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::Path;

use super::PastRun;
use super::columns::Columns;
use super::outcome::status_column;
use crate::error::{Error, Result, csv_error};
use crate::input::source::Source;
use crate::output::text::{csv_cell, csv_writer};
use crate::replace_file;
use crate::table::Unit;

const HEADER: &str = "kind,machine,size,duration,job,run,status,wait,checksum\n";
/// The columns that a history of the first release has.
const FIRST_COLUMNS: usize = 4;

/// A history that is open for more runs. Each is one write, so several programs may share the file.
///
/// A file that exists keeps its columns, separator and unit. What it has no column for is left out.
/// One with just the columns `kind,machine,size,duration` gains the others.
#[derive(Debug)]
pub struct RunTimeLog {
    file: File,
    columns: Columns,
    status: Option<usize>,
    width: usize,
    separator: u8,
    decimal_mark: &'static str,
}

impl RunTimeLog {
    /// Opens a history, or creates it.
    ///
    /// # Errors
    /// If the file cannot be written, is no history, or is gzipped or in UTF-16.
    pub fn append_to(path: impl AsRef<Path>) -> Result<Self> {
        let open = || {
            let file = File::options().read(true).append(true).create(true).open(&path)?;
            // Another program may be writing the header. Where nothing can lock, that race is left.
            let _ = file.lock();
            io::Result::Ok(file)
        };
        // This may replace the file, which is therefore opened again.
        open().map_err(Error::from).and_then(|_lock| add_columns(path.as_ref()))?;
        let mut file = open()?;
        if Source::open(&file)?.filled("a history").is_err() {
            file.write_all(HEADER.as_bytes())?;
        }
        file.rewind()?;
        let mut start = Vec::new();
        (&file).take(4).read_to_end(&mut start)?;
        if start.contains(&0) || matches!(start[..], [0x1f | 0xfe | 0xff, ..]) {
            return Err(Error::new(
                "runs cannot be added to a gzipped or UTF-16 file; save it as plain UTF-8",
            ));
        }
        file.rewind()?;
        let (table, columns) = Columns::open(Source::open(&file)?, true)?;
        let (width, separator) =
            (table.header().map_or(0, |header| header.len()), table.separator());
        let has_commas =
            |column: usize| table.preview().iter().any(|row| row.get(column).contains(','));
        let uses_commas =
            separator == Some(b';') && columns.duration.is_some_and(|time| has_commas(time.0));
        let status = status_column(&table);
        drop(table);

        let mut last = [0];
        file.seek(io::SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
        let _ = file.unlock();
        let (separator, decimal_mark) =
            (separator.unwrap_or(b','), if uses_commas { "," } else { "." });
        Ok(Self { file, columns, status, width, separator, decimal_mark })
    }

    /// Adds a run. A failure is left out if the file has no column to mark it in.
    ///
    /// # Errors
    /// If writing fails, the kind is empty, or a number is negative or not finite.
    pub fn append(&mut self, run: &PastRun) -> Result<()> {
        let (job, at) = (&run.job, &self.columns);
        let mut numbers = [Some(run.seconds), job.size, job.wait].into_iter().flatten();
        if job.kind.trim().is_empty() || !numbers.all(|it| it.is_finite() && it >= 0.0) {
            return Err(Error::new("a run needs a kind, and times and a size of 0 or more"));
        }
        if !run.is_success && self.status.is_none() {
            return Ok(());
        }
        let text = |column: Option<usize>, text: Option<&str>| {
            Some((column?, csv_cell(text?).into_owned()))
        };
        let time = |column: Option<(usize, Unit)>, seconds: Option<f64>| {
            let (column, unit) = column?;
            Some((column, self.number((seconds? / unit.seconds() * 1e9).round() / 1e9)))
        };
        let cells = [
            text(at.kind, Some(&job.kind)),
            text(at.job, job.job.as_deref()),
            text(at.machine, job.machine.as_deref()),
            text(at.run, job.run.as_deref()),
            text(at.checksum, job.command.as_deref()),
            text(self.status, Some(if run.is_success { "done" } else { "failed" })),
            at.size.zip(job.size.map(|size| self.number(size))),
            time(at.duration, Some(run.seconds)),
            time(at.wait, job.wait),
        ];
        let cell = |at| cells.iter().flatten().find(|cell| cell.0 == at).map_or("", |cell| &cell.1);
        let mut row = Vec::new();
        let mut writer = csv_writer().delimiter(self.separator).from_writer(&mut row);
        writer.write_record((0..self.width).map(cell)).map_err(csv_error)?;
        drop(writer);
        Ok(self.file.write_all(&row)?)
    }

    fn number(&self, value: f64) -> String {
        let text = value.abs().to_string();
        // Three decimals could be taken for thousands.
        let padding = if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) {
            "0"
        } else {
            ""
        };
        text.replace('.', self.decimal_mark) + padding
    }
}

/// Gives a history that has only the first columns the others, with empty cells.
fn add_columns(path: &Path) -> Result<()> {
    let names = Vec::from_iter(HEADER.trim_end().split(','));
    let first_header = names[..FIRST_COLUMNS].join(",") + "\n";
    let is_file = fs::metadata(path)?.is_file();
    let mut input = io::BufReader::new(File::open(path)?);
    if !is_file || !input.fill_buf()?.starts_with(first_header.as_bytes()) {
        return Ok(());
    }
    replace_file(path, |out| {
        out.write_all(HEADER.as_bytes())?;
        let mut writer = csv_writer().flexible(true).from_writer(out);
        for row in csv::ReaderBuilder::new().flexible(true).from_reader(input).byte_records() {
            let mut row = row.map_err(csv_error)?;
            if row.len() == FIRST_COLUMNS {
                row.extend(names[FIRST_COLUMNS..].iter().map(|_| ""));
            }
            writer.write_byte_record(&row).map_err(csv_error)?;
        }
        Ok(writer.flush()?)
    })
}
