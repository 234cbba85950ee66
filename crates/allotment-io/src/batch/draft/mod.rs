//! A batch as a file gives it: in the file's order, with decimals. Every format fills one.

mod build;
mod column;
mod cores;
mod estimates;
mod files;
mod jobs;
mod links;
mod machines;
mod references;
mod resources;
pub(super) mod scaling;
mod setups;

use allotment_core::Objective;

use super::details::Details;
use crate::batch::Start;
use crate::batch::options::OptionNames;
use crate::error::{Error, Result};
use crate::limits::{self, MAX_CELLS, MAX_JOBS, MAX_MACHINES, MAX_TAGS};
use crate::output::text::quoted;
use crate::table::Unit;
use crate::values::decimal::Decimal;
use crate::values::names::{Names, check_name};
use column::Column;
pub(crate) use references::References;

pub(crate) use setups::SetupsDraft;

/// One way to run a job.
pub(crate) struct ModeDraft {
    /// The job's position.
    pub(crate) job: usize,
    pub(crate) work: Option<Decimal>,
    /// Where its row starts in `mode_cells`, if it has no work.
    pub(crate) first_cell: usize,
    pub(crate) needs: Vec<(String, Decimal)>,
    pub(crate) requires: Vec<String>,
    pub(crate) spends: Vec<(String, Decimal)>,
}

#[derive(Clone, Debug)]
pub(crate) struct MachineDraft {
    /// If not given, one slot, or no limit where resources limit the jobs.
    pub(crate) slots: Option<usize>,
    pub(crate) speed: Decimal,
    pub(crate) busy_until: Vec<Decimal>,
    pub(crate) windows: Option<Vec<(Decimal, Option<Decimal>)>>,
    pub(crate) resources: Option<Vec<(String, Decimal)>>,
    pub(crate) tags: Vec<String>,
    pub(crate) family: Option<String>,
    pub(crate) setups: Option<SetupsDraft>,
    pub(crate) price: Option<Decimal>,
    /// Its file says that it has no limit on slots, whatever the jobs need.
    pub(crate) is_unlimited: bool,
}

impl MachineDraft {
    pub(crate) const PLAIN: Self = Self {
        slots: None,
        speed: Decimal::ONE,
        busy_until: Vec::new(),
        windows: None,
        resources: None,
        tags: Vec::new(),
        family: None,
        setups: None,
        price: None,
        is_unlimited: false,
    };

    pub(crate) fn has(&self, resource: &str) -> bool {
        self.resources.iter().flatten().any(|(name, _)| name == resource)
    }

    pub(crate) fn set_amount(&mut self, resource: &str, amount: Decimal) {
        let resources = self.resources.get_or_insert_default();
        resources.retain(|(name, _)| name != resource);
        resources.push((resource.to_owned(), amount));
    }
}

#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) machine_names: Names,
    pub(crate) machines: Vec<MachineDraft>,
    /// The file says which machines there are, even if that is none.
    pub(crate) lists_machines: bool,
    pub(crate) has_machine_columns: bool,
    pub(crate) has_default_cluster: bool,
    /// The tags and resources that the machines list.
    pub(crate) properties: usize,
    pub(crate) shared: Vec<(String, Decimal)>,
    pub(crate) budgets: Vec<(String, Decimal)>,
    pub(crate) setups: Option<SetupsDraft>,
    /// The set-up times come from a cluster, which serves other batches too.
    pub(crate) has_cluster_setups: bool,
    pub(crate) job_names: Names,
    /// Each job's line, in formats that have lines.
    pub(crate) lines: Vec<u32>,
    /// By job: its one duration or its work. A job without has the next row of `cells`, and one
    /// with modes has 0.
    pub(crate) sizes: Column,
    pub(crate) sizes_are_work: bool,
    /// Rows with a duration for each machine.
    pub(crate) cells: Column,
    /// In the order of their jobs.
    pub(crate) modes: Vec<ModeDraft>,
    pub(crate) mode_cells: Column,
    pub(crate) deadlines: Column,
    pub(crate) weights: Column,
    /// The job and length of the first row, and of the first that differs from it. The machines
    /// may come after the jobs, so the right length is known only at the end.
    pub(crate) row_lengths: Vec<(usize, usize)>,
    pub(crate) releases: Column,
    pub(crate) fixed_starts: Column,
    /// The wait after each of a job's predecessors, however the link came about.
    pub(crate) job_lags: Column,
    /// By link.
    pub(crate) lags: Column,
    /// Predecessors, with their transfers.
    pub(crate) links: References,
    pub(crate) needs: References,
    pub(crate) requires: References,
    pub(crate) spends: References,
    pub(crate) families: References,
    /// By job, up to the last that has any.
    pub(crate) details: Vec<Option<Box<Details>>>,
    pub(crate) objective: Objective,
    pub(crate) unit: Option<Unit>,
    pub(crate) start: Option<Start>,
    pub(crate) option_names: OptionNames,
    pub(crate) is_table: bool,
    pub(crate) warnings: Vec<String>,
}

impl Draft {
    pub(crate) fn machine_count(&self) -> usize {
        self.machines.len()
    }

    pub(crate) fn add_machine(&mut self, name: &str, machine: MachineDraft) -> Result<()> {
        limits::ensure(self.machines.len() + 1, MAX_MACHINES, "machines")?;
        self.properties += machine.tags.len() + machine.resources.as_ref().map_or(0, Vec::len);
        limits::ensure(self.properties, MAX_TAGS, "tags and resources on all machines")?;
        machine.tags.iter().try_for_each(|tag| check_name(tag))?;
        machine.family.iter().try_for_each(|family| check_name(family))?;
        self.machines.push(machine);
        self.machine_names.push(name)
    }

    /// Sets this many plain machines, `m0`, `m1` and so on.
    pub(crate) fn number_machines(&mut self, count: usize) -> Result<()> {
        limits::ensure(count, MAX_MACHINES, "machines")?;
        self.machine_names = Names::numbered('m', count);
        self.machines = vec![MachineDraft::PLAIN; count];
        Ok(())
    }

    #[inline]
    pub(crate) fn add_cell(&mut self, duration: Option<Decimal>) -> Result<()> {
        self.cells.reserve(1)?;
        self.cells.push(duration);
        limits::ensure(self.cells.len(), MAX_CELLS, "durations")
    }

    /// Makes the job at this position wait for another.
    pub(crate) fn add_link(
        &mut self,
        job: usize,
        predecessor: &str,
        transfer: Option<Decimal>,
        lag: Option<Decimal>,
    ) -> Result<()> {
        self.lags.push_at(self.links.iter().len(), lag);
        self.links.push(job, predecessor, transfer)
    }

    /// The modes of the job at this position.
    pub(crate) fn modes_of(&self, job: usize) -> &[ModeDraft] {
        let later = &self.modes[self.modes.partition_point(|mode| mode.job < job)..];
        &later[..later.partition_point(|mode| mode.job == job)]
    }

    /// Each need of a job or a mode: the job's position, the resource and the amount.
    pub(crate) fn all_needs(&self) -> impl Iterator<Item = (usize, &str, Decimal)> {
        self.needs.named().chain(self.of_modes(|mode| &mode.needs))
    }

    /// As [`all_needs`](Self::all_needs), for budgets.
    pub(crate) fn all_spends(&self) -> impl Iterator<Item = (usize, &str, Decimal)> {
        self.spends.named().chain(self.of_modes(|mode| &mode.spends))
    }

    fn of_modes(
        &self,
        amounts: fn(&ModeDraft) -> &[(String, Decimal)],
    ) -> impl Iterator<Item = (usize, &str, Decimal)> {
        self.modes.iter().flat_map(move |mode| {
            amounts(mode).iter().map(|(name, amount)| (mode.job, name.as_str(), *amount))
        })
    }

    /// Notes the length of the row of the job that is added next.
    pub(crate) fn note_row(&mut self, length: usize) {
        if self.row_lengths.len() < 2 && self.row_lengths.iter().all(|row| row.1 != length) {
            self.row_lengths.push((self.job_names.len(), length));
        }
    }

    pub(crate) fn check_rows(&self) -> Result<()> {
        let machines = self.machine_count();
        match self.row_lengths.iter().find(|&&(_, length)| length != machines) {
            Some(&(job, length)) => Err(Error::new(format!(
                "jobs[{job}]: durations: job {} has {length}; expected {machines}, one for each machine",
                quoted(self.job_names.get(job))
            ))),
            None => Ok(()),
        }
    }

    /// An error that goes on from the name of the job at this position, with its line if it has one.
    #[cold]
    pub(crate) fn fault(&self, job: usize, predicate: &str) -> Error {
        let error = Error::new(format!("job {} {predicate}", quoted(self.job_names.get(job))));
        self.lines.get(job).into_iter().fold(error, |error, &line| error.on_line(line.into()))
    }

    /// Adds a job. One without a size needs a row of cells.
    pub(crate) fn add_job(
        &mut self,
        name: &str,
        size: Option<Decimal>,
        deadline: Option<Decimal>,
        weight: Option<Decimal>,
    ) -> Result<()> {
        let at = self.job_names.len();
        limits::ensure(at + 1, MAX_JOBS, "jobs")?;
        self.sizes.push_at(at, size);
        self.deadlines.push_at(at, deadline);
        self.weights.push_at(at, weight);
        self.job_names.push(name)
    }
}
