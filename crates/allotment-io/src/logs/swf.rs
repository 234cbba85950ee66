//! Cluster logs in the Standard Workload Format.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::input::lines::{Lines, words};
use crate::input::source::Source;
use crate::limits::{self, MAX_JOBS};
use crate::values::decimal::{BadNumber, Decimal};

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

/// The statuses of a line that is one part of a preempted job.
const PARTS: RangeInclusive<u64> = 2..=4;
/// Preempted jobs are held until the end of the log.
const MAX_PREEMPTED: usize = 1_000_000;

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
    /// How many processors its user asked for.
    pub requested_processors: Option<u64>,
    /// How it ended: 1 if it completed, 0 if it failed, 5 if it was cancelled.
    pub status: Option<u64>,
    /// Its user's number.
    pub user: Option<u64>,
    /// Its queue's number.
    pub queue: Option<u64>,
}

impl SwfJob {
    /// The processors that it had, or else those that it asked for; `None` if the log has neither.
    pub fn width(&self) -> Option<u64> {
        [self.processors, self.requested_processors].into_iter().flatten().find(|&count| count > 0)
    }
}

/// A line of a log, or the parts of a preempted job put together.
struct Record {
    /// Its times and its number mean nothing where they are unknown.
    job: SwfJob,
    /// The submit time plus any wait, in the finest unit; `None` if the submit time is unknown.
    start: Option<u128>,
    has_run: bool,
}

impl Record {
    fn add_part(&mut self, part: &Self) {
        self.job.run_time += part.job.run_time;
        self.job.status = part.job.status;
        self.has_run |= part.has_run;
    }
}

/// The jobs of a log, plain or gzipped, one at a time in the file's order. Jobs whose run time or
/// submit time is unknown are skipped and counted. The first error ends the stream.
///
/// A preempted job counts once. Its parts, the lines with status 2, 3 or 4, are passed over if it
/// has a summary line. Otherwise they come last, as one job with the sum of their run times.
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
    /// The preempted jobs, by number.
    preempted: BTreeMap<u64, Record>,
    /// The numbers of the jobs that have a line of their own.
    whole: Vec<RangeInclusive<u64>>,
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
        let (preempted, whole) = (BTreeMap::new(), Vec::new());
        Self { lines: Some(Lines::new(source)), jobs: 0, skipped: 0, preempted, whole }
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

    /// The known waits by submit time and then number, also of jobs that never ran, and the count
    /// of all jobs.
    pub(crate) fn waits(mut self) -> Result<(Vec<f64>, usize)> {
        let (mut waits, mut count) = (Vec::new(), 0);
        while let Some(Record { job, start, .. }) = self.next_record()? {
            waits.extend(start.and(job.wait).map(|wait| (job.submit, job.number, wait)));
            count += 1;
        }
        waits.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Ok((waits.into_iter().map(|(.., wait)| wait).collect(), count))
    }

    /// The next job, with its exact start: its submit time plus any wait, in the finest unit.
    pub(crate) fn next_with_start(&mut self) -> Result<Option<(SwfJob, u128)>> {
        while let Some(Record { job, start, has_run }) = self.next_record()? {
            match start.filter(|_| has_run) {
                Some(start) => return Ok(Some((job, start))),
                None => self.skipped += 1,
            }
        }
        Ok(None)
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        while let Some(record) = self.next_line()? {
            let number = record.job.number;
            if !record.job.status.is_some_and(|status| PARTS.contains(&status)) {
                match self.whole.last_mut() {
                    Some(last) if last.contains(&number) => {}
                    Some(last) if number.checked_sub(1) == Some(*last.end()) => {
                        *last = *last.start()..=number
                    }
                    _ => self.whole.push(number..=number),
                }
                return Ok(Some(record));
            }
            let line = record.job.line;
            self.preempted
                .entry(number)
                .and_modify(|first| first.add_part(&record))
                .or_insert(record);
            limits::ensure(self.preempted.len(), MAX_PREEMPTED, "preempted jobs")
                .map_err(|error| error.on_line(line))?;
        }
        for numbers in self.whole.drain(..) {
            self.preempted.extract_if(numbers, |_, _| true).for_each(drop);
        }
        Ok(self.preempted.pop_first().map(|(_, mut record)| {
            record.job.status = match record.job.status {
                Some(3) => Some(1),
                Some(4) => Some(0),
                _ => None,
            };
            record
        }))
    }

    fn next_line(&mut self) -> Result<Option<Record>> {
        let Some(lines) = &mut self.lines else { return Ok(None) };
        while let Some((number, line)) = lines.next()? {
            let data = &line[..memchr::memchr(b';', line).unwrap_or(line.len())];
            if data.trim_ascii().is_empty() {
                lines.count_remark()?;
                continue;
            }
            self.jobs += 1;
            let record =
                limits::ensure(self.jobs, MAX_JOBS, "jobs").and_then(|()| parse(number, data));
            return record.map(Some).map_err(|error| error.on_line(number));
        }
        self.lines = None;
        Ok(None)
    }
}

impl Iterator for SwfLog<'_> {
    type Item = Result<SwfJob>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_with_start().inspect_err(|_| {
            self.lines = None;
            self.preempted.clear();
        });
        Some(next.transpose()?.map(|(job, _)| job))
    }
}

impl fmt::Debug for SwfLog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SwfLog").field("skipped", &self.skipped).finish_non_exhaustive()
    }
}

fn parse(line: u64, data: &[u8]) -> Result<Record> {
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
            Some(Err(cause)) => {
                return Err(fault(at, &cause.describe(&String::from_utf8_lossy(word))));
            }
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
    let (submit, wait, run_time) = (fields[1], fields[2], fields[3]);
    // Nothing is asked of a job that is skipped, nor of the fields that few readers use.
    let is_skipped = submit.is_none() || run_time.is_none();
    let whole =
        |at: usize| whole(at).or_else(|error| if is_skipped { Ok(None) } else { Err(error) });
    let if_whole = |at: usize| fields[at].and_then(|number| number.exactly(0));
    let number = whole(0)?.or(is_skipped.then_some(u64::MAX));
    let job = SwfJob {
        line,
        number: number.ok_or_else(|| fault(0, "expected a number of at least 0"))?,
        submit: submit.map_or(0.0, Decimal::to_f64),
        wait: wait.map(Decimal::to_f64),
        run_time: run_time.map_or(0.0, Decimal::to_f64),
        requested_time: fields[8].map(Decimal::to_f64),
        processors: whole(4)?,
        requested_processors: if_whole(7),
        status: if_whole(10),
        user: whole(11)?,
        queue: whole(14)?,
    };
    let start = submit.map(|submit| submit.finest() + wait.map_or(0, Decimal::finest));
    Ok(Record { job, start, has_run: run_time.is_some() })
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
