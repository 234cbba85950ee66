//! A plan or a run as a Gantt chart. This model is laid out once, for the picture and the page.

mod colours;
mod layout;
mod packing;
mod page;
mod picture;
mod plan;
mod run;
mod strips;
mod waits;

use std::path::Path;

use allotment_core::{JobId, JobMode, MachineId, ModeId, Problem, ResourceId};
use allotment_io::Batch;
pub use run::Attempt;
use serde::Serialize;

use self::colours::Colours;
use self::layout::Layout;
use self::strips::Strip;
use self::waits::Cause;
use crate::text::Times;

/// A Gantt chart of a plan or of a run: a band for each machine, in which a job is as high as its
/// cores and has the colour of its kind.
#[derive(Debug)]
pub struct Gantt<'a> {
    batch: &'a Batch,
    title: String,
    subtitle: String,
    /// The unit of every time below.
    times: Times<'a>,
    /// The last moment that must show.
    end: f64,
    bars: Vec<Bar<'a>>,
    layout: Layout,
    colours: Colours,
    downtimes: Vec<Downtime>,
    limits: Vec<Limit>,
    strips: Vec<Strip>,
    /// The bars of the critical path, in order.
    path: Vec<usize>,
    /// The heaviest first, each with its reason.
    left_out: Vec<(JobId, String)>,
}

/// A job of a plan, or one attempt of a run.
#[derive(Debug)]
struct Bar<'a> {
    job: JobId,
    mode: ModeId,
    machine: MachineId,
    /// A run does not tell.
    slot: Option<usize>,
    needs: &'a [(ResourceId, u64)],
    /// When it could have started, had there been room.
    ready: f64,
    start: f64,
    end: f64,
    deadline: Option<f64>,
    /// It is late, or it failed.
    is_bad: bool,
    /// The predecessor that it was ready after.
    after: Option<JobId>,
    /// Why it did not start as soon as it was ready.
    cause: Option<Cause>,
}

/// What a job takes in this mode.
fn needs(problem: &Problem, job: JobId, mode: ModeId) -> &[(ResourceId, u64)] {
    problem.mode(job, mode).map_or(&[], JobMode::needs)
}

/// From left to right, or from top to bottom.
type Span = (f64, f64);

/// A time in which a machine or one of its slots can run no job.
#[derive(Debug, Serialize)]
struct Downtime {
    kind: DowntimeKind,
    time: Span,
    y: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
enum DowntimeKind {
    Away,
    Busy,
    Setup,
}

impl DowntimeKind {
    const ALL: [Self; 3] = [Self::Away, Self::Busy, Self::Setup];

    fn label(self) -> &'static str {
        match self {
            Self::Away => "machine away",
            Self::Busy => "still busy",
            Self::Setup => "set-up",
        }
    }
}

/// A line at the lower bound or at a deadline.
#[derive(Debug, Serialize)]
struct Limit {
    label: String,
    time: f64,
}

impl Gantt<'_> {
    /// The chart as an SVG picture.
    pub fn svg(&self) -> String {
        picture::draw(self)
    }

    /// The chart as one HTML page that needs no network. There a user can zoom, find a job by its
    /// name, and see what it waited for.
    pub fn html(&self) -> String {
        page::write(self)
    }

    /// The page if the path ends in `.html` or `.htm`, and otherwise the picture.
    pub fn for_file(&self, path: impl AsRef<Path>) -> String {
        let extension = path.as_ref().extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "html" || extension == "htm" { self.html() } else { self.svg() }
    }

    /// The kinds of downtime that the key must explain.
    fn downtime_kinds(&self) -> impl Iterator<Item = DowntimeKind> {
        let is_drawn = |kind: &DowntimeKind| self.downtimes.iter().any(|it| it.kind == *kind);
        DowntimeKind::ALL.into_iter().filter(is_drawn)
    }
}
