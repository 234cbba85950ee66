//! Histories of run times, and tables of jobs to estimate.

mod columns;
mod log;
mod outcome;
mod row;

use std::collections::BTreeSet;
use std::io::Read;

use crate::error::Result;
use crate::input::source::Source;
use crate::values::labels::Labelled;
use columns::Columns;
use outcome::Sieve;

pub use log::RunTimeLog;
pub use row::{JobRow, PastRun};

/// Past runs that succeeded, oldest first: a table with the columns `kind` (or `job`) and
/// `duration`, or the log of sacct, Nextflow, Snakemake or GNU parallel.
///
/// ```
/// let table = "kind,machine,duration (min)\nalign,a,1.5\nalign,b,45s\n";
/// let history = allotment_io::RunTimes::read(table.as_bytes())?;
/// let (job, seconds) = &history.runs()[0];
/// assert_eq!((job.machine.as_deref(), *seconds), (Some("a"), 90.0));
/// # Ok::<(), allotment_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunTimes {
    runs: Vec<(JobRow, f64)>,
    warnings: Vec<String>,
}

impl RunTimes {
    /// Reads a history. An empty file is an empty history. Rows of failed or unfinished runs, of
    /// totals, and without a duration are passed over.
    ///
    /// # Errors
    /// If reading fails, or the content is malformed, ambiguous or past a limit.
    pub fn read(input: impl Read) -> Result<Self> {
        let mut runs = Vec::new();
        let warnings = Self::read_each(input, |run| runs.push((run.job, run.seconds)))?;
        Ok(Self { runs, warnings })
    }

    /// As [`read`](Self::read), but hands each run over and keeps none. Returns the warnings.
    ///
    /// # Errors
    /// As `read`.
    pub fn read_each(input: impl Read, mut take: impl FnMut(PastRun)) -> Result<Vec<String>> {
        let Ok(source) = Source::open(input)?.filled("a history") else { return Ok(Vec::new()) };
        let (mut table, columns) = Columns::open(source, true)?;
        let (mut sieve, mut names) = (Sieve::new(&table), [BTreeSet::new(), BTreeSet::new()]);
        while table.advance()? {
            let Some(seconds) = sieve.seconds(&mut table, &columns)? else { continue };
            let job = columns.job(&mut table)?;
            for (seen, name) in names.iter_mut().zip([Some(&job.kind), job.machine.as_ref()]) {
                seen.extend(name.filter(|&name| !seen.contains(name)).cloned());
            }
            take(PastRun { job, seconds, is_success: true });
        }
        let mut warnings = table.finish()?;
        warnings.extend(sieve.warnings());
        warnings.extend(names.into_iter().filter_map(|names| {
            Labelled { names: Vec::from_iter(names), items: Vec::new() }.lookalike_warning()
        }));
        Ok(warnings)
    }

    /// Each run with its duration in seconds, which is finite and not negative.
    pub fn runs(&self) -> &[(JobRow, f64)] {
        &self.runs
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Jobs to estimate: a table like that of [`RunTimes`], which needs no durations.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRows {
    rows: Vec<JobRow>,
    warnings: Vec<String>,
}

impl JobRows {
    /// Reads the table.
    ///
    /// # Errors
    /// If reading fails, or the content is empty, malformed, ambiguous or past a limit.
    pub fn read(input: impl Read) -> Result<Self> {
        let source = Source::open(input)?.filled("a table with the column `kind`")?;
        let (mut table, columns) = Columns::open(source, false)?;
        let mut rows = Vec::new();
        while table.advance()? {
            rows.push(columns.job(&mut table)?);
        }
        Ok(Self { rows, warnings: table.finish()? })
    }

    /// The rows, in the file's order.
    pub fn rows(&self) -> &[JobRow] {
        &self.rows
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
