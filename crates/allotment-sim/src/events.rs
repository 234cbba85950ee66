//! What happens in a run, and the log of it.

use std::fmt::{self, Write as _};
use std::io;

use crate::Time;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A job was submitted.
    Arrive,
    /// A job took a slot. Switching and staging, if any, come first.
    Start,
    /// A job ended.
    Finish,
    /// A job's quantum ran out, and it was queued again.
    Preempt,
    /// A job lost its machine, and with it the work done since it last started.
    Interrupt,
    /// A job was given up.
    Drop,
    /// An idle slot began to get ready for a tenant.
    Prepare,
    /// A machine joined, as announced. Every machine starts with this event.
    Join,
    /// A machine left, as announced.
    Leave,
    /// A machine failed. It can be away at the time.
    Fail,
    /// A failed machine was repaired.
    Repair,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Arrive => "arrive",
            Self::Start => "start",
            Self::Finish => "finish",
            Self::Preempt => "preempt",
            Self::Interrupt => "interrupt",
            Self::Drop => "drop",
            Self::Prepare => "prepare",
            Self::Join => "join",
            Self::Leave => "leave",
            Self::Fail => "fail",
            Self::Repair => "repair",
        })
    }
}

/// One entry of a run's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The policy of the run.
    pub policy: &'a str,
    /// The replication, from 0.
    pub replication: u32,
    /// When it happened.
    pub time: Time,
    /// What happened.
    pub kind: EventKind,
    /// The job's number: that of its record, or its place among generated arrivals, from 1.
    pub job: Option<u64>,
    /// The tenant's name.
    pub tenant: Option<&'a str>,
    /// The site's name.
    pub site: Option<&'a str>,
    /// The machine, counted from 0 through the whole grid.
    pub machine: Option<usize>,
    /// The slot of that machine, from 0.
    pub slot: Option<usize>,
}

/// Writes events as CSV, with a column for each field of [`Event`].
///
/// A name that a spreadsheet would run as a formula gets a leading `'`.
///
/// ```
/// use allotment_sim::{EventLog, Grid, JobRecord, Policies, Simulation, Watch, Workload};
///
/// let jobs = Workload::from_records([JobRecord::new(1, 0.5, 2.0).with_tenant("=1+1")])?;
/// let mut csv = Vec::new();
/// let mut log = EventLog::new(&mut csv)?;
/// let watch = Watch::new().on_event(|event| log.write(event));
/// Simulation::new(Grid::identical(1)?, jobs)?.compare_watched(&Policies::new(), ["fcfs"], watch)?;
/// log.finish()?;
/// assert!(String::from_utf8(csv)?.ends_with("fcfs,0,2.5,finish,1,'=1+1,cluster,0,0\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct EventLog<W: io::Write> {
    writer: csv::Writer<W>,
    cell: String,
}

impl<W: io::Write> EventLog<W> {
    /// Starts a log with its header. The log buffers its output.
    ///
    /// # Errors
    /// If writing fails.
    pub fn new(output: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(
            "policy,replication,time,event,job,tenant,site,machine,slot".split(','),
        )?;
        Ok(Self { writer, cell: String::new() })
    }

    /// Adds a row.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.cell(Some(Inert(event.policy)))?;
        self.cell(Some(event.replication))?;
        self.cell(Some(event.time))?;
        self.cell(Some(event.kind))?;
        self.cell(event.job)?;
        self.cell(event.tenant.map(Inert))?;
        self.cell(event.site.map(Inert))?;
        self.cell(event.machine)?;
        self.cell(event.slot)?;
        self.writer.write_record(None::<&[u8]>).map_err(with_its_kind)
    }

    /// Flushes the log. Dropping it flushes too, but hides an error.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }

    fn cell(&mut self, value: Option<impl fmt::Display>) -> io::Result<()> {
        self.cell.clear();
        if let Some(value) = value {
            write!(self.cell, "{value}").map_err(io::Error::other)?;
        }
        self.writer.write_field(&self.cell).map_err(with_its_kind)
    }
}

/// The crate's own conversion hides the kind, by which a caller tells a closed pipe from a full disk.
fn with_its_kind(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// A name that a spreadsheet shows as text.
struct Inert<'a>(&'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Guarding a leading quote too keeps different names different.
        let risky = self.0.trim_start().starts_with(['=', '+', '-', '@', '\'']);
        if risky || self.0.starts_with(['\t', '\r', '\n']) {
            f.write_char('\'')?;
        }
        f.write_str(self.0)
    }
}
