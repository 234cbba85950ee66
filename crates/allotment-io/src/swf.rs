//! Cluster logs in the Standard Workload Format.

use std::fmt;
use std::io::Read;

use crate::decimal::{BadNumber, Decimal};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_JOBS};
use crate::lines::{Lines, words};
use crate::source::{Source, decode};

const FIELDS: [&str; 18] = [
    "job number",
    "submit time",
    "wait",
    "run time",
    "processors",
    "CPU time",
    "memory",
    "requested processors",
    "requested time",
    "requested memory",
    "status",
    "user",
    "group",
    "program",
    "queue",
    "partition",
    "preceding job",
    "think time",
];

/// A job of a log. Times are in seconds, and what the log does not know is `None`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SwfJob {
    /// Its line in the file, from 1.
    pub line: u64,
    /// Its number.
    pub number: u64,
    /// When it was submitted.
    pub submit: f64,
    /// How long it waited.
    pub wait: Option<f64>,
    /// How long it ran.
    pub run_time: f64,
    /// The run time that its user asked for.
    pub requested_time: Option<f64>,
    /// How many processors it had.
    pub processors: Option<u64>,
    /// Its user's number.
    pub user: Option<u64>,
    /// Its queue's number.
    pub queue: Option<u64>,
}

/// The jobs of a log, plain or gzipped, one at a time in the file's order. Jobs whose run time or
/// submit time is unknown are skipped and counted. The first error ends the stream.
///
/// ```
/// let log = "; a remark\n7 60 -1 90.5 1 -1 -1 -1 -1 -1 1 3 1 -1 -1 -1 -1 -1\n";
/// let jobs = allotment_io::SwfLog::new(log.as_bytes())?.arrivals()?;
/// assert_eq!((jobs[0].number, jobs[0].run_time, jobs[0].user), (7, 90.5, Some(3)));
/// # Ok::<(), allotment_io::Error>(())
/// ```
pub struct SwfLog<'a> {
    lines: Option<Lines<'a>>,
    jobs: usize,
    skipped: usize,
}

impl<'a> SwfLog<'a> {
    /// Starts to read a log.
    ///
    /// # Errors
    /// If reading fails, or the file is empty or not text.
    pub fn new(input: impl Read + 'a) -> Result<Self> {
        Ok(Self::of(Source::open(input)?.filled("a log in the Standard Workload Format")?))
    }

    pub(crate) fn of(source: Source<'a>) -> Self {
        Self { lines: Some(Lines::new(source)), jobs: 0, skipped: 0 }
    }

    /// How many jobs were skipped so far.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// All the remaining jobs, by submit time and then number.
    ///
    /// # Errors
    /// If reading fails, or a line is malformed.
    pub fn arrivals(&mut self) -> Result<Vec<SwfJob>> {
        let mut jobs = self.collect::<Result<Vec<_>>>()?;
        jobs.sort_unstable_by(|a, b| {
            a.submit.total_cmp(&b.submit).then((a.number, a.line).cmp(&(b.number, b.line)))
        });
        Ok(jobs)
    }

    /// The next job, with its exact start: its submit time plus any wait, in the finest unit.
    pub(crate) fn next_with_start(&mut self) -> Result<Option<(SwfJob, u128)>> {
        let Some(lines) = &mut self.lines else { return Ok(None) };
        while let Some((number, line)) = lines.next()? {
            let data = &line[..memchr::memchr(b';', line).unwrap_or(line.len())];
            if data.trim_ascii().is_empty() {
                lines.count_remark()?;
                continue;
            }
            self.jobs += 1;
            let job =
                limits::ensure(self.jobs, MAX_JOBS, "jobs").and_then(|()| parse(number, data));
            match job.map_err(|error| error.on_line(number))? {
                None => self.skipped += 1,
                job => return Ok(job),
            }
        }
        Ok(None)
    }
}

impl Iterator for SwfLog<'_> {
    type Item = Result<SwfJob>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_with_start().inspect_err(|_| self.lines = None);
        Some(next.transpose()?.map(|(job, _)| job))
    }
}

impl fmt::Debug for SwfLog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SwfLog").field("skipped", &self.skipped).finish_non_exhaustive()
    }
}

fn parse(line: u64, data: &[u8]) -> Result<Option<(SwfJob, u128)>> {
    let fault =
        |at: usize, cause: &str| Error::new(format!("field {} ({}): {cause}", at + 1, FIELDS[at]));
    let miscounted = || {
        let found = words(data).count();
        Error::new(format!("expected the {} fields of an SWF job, found {found}", FIELDS.len()))
    };
    let (mut fields, mut rest) = ([None; FIELDS.len()], words(data));
    for (at, field) in fields.iter_mut().enumerate() {
        let word = rest.next().ok_or_else(miscounted)?;
        *field = match (word != b"-1").then(|| Decimal::parse(word)) {
            None | Some(Err(BadNumber::Negative)) => None,
            Some(Ok(number)) => Some(number),
            Some(Err(_)) if words(data).count() != FIELDS.len() => return Err(miscounted()),
            Some(Err(cause)) => return Err(fault(at, &cause.describe(&decode(word)))),
        };
    }
    if rest.next().is_some() {
        return Err(miscounted());
    }
    let whole = |at: usize| {
        let exact = |number: Decimal| {
            number
                .exactly(0)
                .ok_or_else(|| fault(at, &format!("expected a whole number, found {number}")))
        };
        fields[at].map(exact).transpose()
    };
    let (Some(submit), wait, Some(run_time)) = (fields[1], fields[2], fields[3]) else {
        return Ok(None);
    };
    let job = SwfJob {
        line,
        number: whole(0)?.ok_or_else(|| fault(0, "expected a number of at least 0"))?,
        submit: submit.to_f64(),
        wait: wait.map(Decimal::to_f64),
        run_time: run_time.to_f64(),
        requested_time: fields[8].map(Decimal::to_f64),
        processors: whole(4)?,
        user: whole(11)?,
        queue: whole(14)?,
    };
    Ok(Some((job, submit.finest() + wait.map_or(0, Decimal::finest))))
}

/// Whether the file starts like a log: with `; Key: value` remarks, or a long line of numbers.
/// A damaged line still counts, so that it is reported as a log's.
pub(crate) fn is_log(source: &Source<'_>) -> bool {
    let is_remark = |line: &&[u8]| line.starts_with(b";");
    let has_remarks = source.first_lines().next().is_some_and(|line| line.starts_with(b"; "));
    let is_number = |word: &&[u8]| Decimal::parse(word) != Err(BadNumber::Malformed);
    let lines = source.first_lines().filter(|line| !is_remark(line));
    let mut numbers = lines.map(|line| words(line).filter(is_number).count());
    match numbers.next() {
        None => has_remarks,
        Some(first) if has_remarks => first >= 2 || numbers.any(|count| count == FIELDS.len()),
        Some(first) => first >= FIELDS.len() / 2,
    }
}
