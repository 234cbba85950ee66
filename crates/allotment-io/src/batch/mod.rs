//! A problem with the names and the unit of its file.

mod catalog;
mod clock;
mod cluster;
mod details;
mod draft;
mod format;
mod formats;
mod labels;
mod options;
mod read;
mod rounding;
mod table;
mod units;
mod write;

use allotment_core::{JobId, MachineId, Problem};

use crate::error::Result;
use crate::limits::{self, MAX_JOBS, MAX_MACHINES};
use crate::table::Unit;
use crate::values::decimal::{Decimal, MAX_PLACES, Scale};
use crate::values::names::Names;

use catalog::Catalog;
pub use clock::Start;
pub use cluster::Cluster;
pub use details::Command;
use details::Details;
pub(crate) use draft::scaling::QUOTIENT_PLACES;
pub use format::InputFormat;
pub use options::ReadOptions;
use rounding::Rounding;

/// The resources that tables and options have names for.
const CORES: &str = "cores";
const MEMORY: &str = "memory";

/// A [`Problem`] with the names of its jobs and machines, and the scale of its numbers.
///
/// Jobs and machines are numbered in the natural order of their names (`j2` before `j10`), so the
/// order of a file never changes a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    problem: Problem,
    labels: NamesAndScales,
    /// By job; empty if no job has any.
    details: Vec<Option<Box<Details>>>,
    /// By machine; empty if none has one.
    prices: Vec<Option<Decimal>>,
    /// The scale of the jobs that are given as work.
    work: Scale,
    rounding: Rounding,
    origin: Origin,
    warnings: Vec<String>,
}

/// How the file was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Origin {
    unit: Option<Unit>,
    start: Option<Start>,
    has_machine_columns: bool,
    has_default_cluster: bool,
}

/// The names and units, which errors need before there is a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
struct NamesAndScales {
    jobs: Names,
    machines: Names,
    catalog: Catalog,
    time: Scale,
    weight: Scale,
}

impl Batch {
    /// Names the jobs `j0`, `j1`... and the machines `m0`, `m1`...; likewise resources `r0`, tags
    /// `t0`, families `f0` and budgets `b0`.
    /// Times are written with this many decimals: with 2, 150 ticks are `1.5`.
    ///
    /// # Errors
    /// If there are more than 18 decimals, or more jobs or machines than a file may have.
    pub fn from_problem(problem: Problem, decimals: u32) -> Result<Self> {
        limits::ensure(decimals as usize, MAX_PLACES.into(), "decimals")?;
        limits::ensure(problem.job_count(), MAX_JOBS, "jobs")?;
        limits::ensure(problem.machine_count(), MAX_MACHINES, "machines")?;
        let time = Scale { places: decimals as u8 };
        let jobs = Names::numbered('j', problem.job_count());
        let machines = Names::numbered('m', problem.machine_count());
        let catalog = Catalog::numbered(&problem)?;
        let labels = NamesAndScales { jobs, machines, catalog, time, weight: Scale::default() };
        let (details, prices, rounding, origin, warnings) = Default::default();
        Ok(Self { problem, labels, details, prices, work: time, rounding, origin, warnings })
    }

    /// The problem, for a scheduler.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The job's name as the file has it; empty for an id of another problem. Pass it through
    /// [`terminal_safe`](crate::terminal_safe) before printing it.
    pub fn job_name(&self, job: JobId) -> &str {
        self.labels.jobs.get(job.index())
    }

    /// The machine's name as the file has it; empty for an id of another problem.
    pub fn machine_name(&self, machine: MachineId) -> &str {
        self.labels.machines.get(machine.index())
    }

    /// The job of this name.
    pub fn job_id(&self, name: &str) -> Option<JobId> {
        self.labels.jobs.position(name).map(JobId::new)
    }

    /// The machine of this name.
    pub fn machine_id(&self, name: &str) -> Option<MachineId> {
        self.labels.machines.position(name).map(MachineId::new)
    }

    /// What an hour of the machine costs, if the file says so.
    pub fn price(&self, machine: MachineId) -> Option<f64> {
        self.prices.get(machine.index()).copied().flatten().map(Decimal::to_f64)
    }

    /// Whether the machines are the columns of a table.
    pub fn has_machine_columns(&self) -> bool {
        self.origin.has_machine_columns
    }

    /// Whether the machines are those of [`ReadOptions::with_default_cluster`].
    pub fn has_default_cluster(&self) -> bool {
        self.origin.has_default_cluster
    }

    /// How ticks map to the file's unit of time.
    pub fn time_scale(&self) -> Scale {
        self.labels.time
    }

    /// How the problem's weights map to the file's.
    pub fn weight_scale(&self) -> Scale {
        self.labels.weight
    }

    /// What the reader assumed, rounded or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
