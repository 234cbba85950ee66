//! A batch as a file gives it: in the file's order, with decimals. Every format fills one.

use allotment_core::{Job, Machine, Problem, Ticks, Window};

use super::column::Column;
use super::scaling::Scales;
use super::{Batch, Legend};
use crate::decimal::Decimal;
use crate::error::{Error, Result};
use crate::limits::{self, MAX_CELLS, MAX_JOBS, MAX_MACHINES};
use crate::names::Names;
use crate::text::quoted;

#[derive(Clone)]
pub(super) struct MachineDraft {
    pub(super) slots: usize,
    pub(super) speed: Decimal,
    pub(super) busy_until: Vec<Decimal>,
    pub(super) windows: Option<Vec<(Decimal, Option<Decimal>)>>,
}

impl MachineDraft {
    pub(super) const PLAIN: Self =
        Self { slots: 1, speed: Decimal::ONE, busy_until: Vec::new(), windows: None };

    fn scaled(&self, scales: &Scales) -> Machine {
        let places = scales.time.places;
        let machine = Machine::new()
            .with_slots(self.slots)
            .with_speed(scales.speed(self.speed))
            .with_busy_until(self.busy_until.iter().map(|time| time.ceil(places)));
        let Some(windows) = &self.windows else { return machine };
        machine.with_windows(windows.iter().filter_map(|&(from, until)| {
            let window = Window::new(from.ceil(places), until.map(|time| closing(time, places)));
            let rounded_away = window.until.is_some_and(|until| until < window.from)
                && until.is_some_and(|until| until.finest() >= from.finest())
                && window.from <= Problem::MAX_TIME;
            (!rounded_away).then_some(window)
        }))
    }
}

/// Nothing ends after `MAX_TIME`, so a later deadline or closing means the same as that.
fn closing(time: Decimal, places: u8) -> Ticks {
    time.floor(places).min(Problem::MAX_TIME)
}

#[derive(Default)]
pub(super) struct Draft {
    pub(super) machine_names: Names,
    pub(super) machines: Vec<MachineDraft>,
    pub(super) job_names: Names,
    /// Each job's line, in formats that have lines.
    pub(super) lines: Vec<u32>,
    /// By job: its one duration or its work. A job without has the next row of `cells`.
    pub(super) sizes: Column,
    pub(super) sizes_are_work: bool,
    /// Rows with a duration for each machine.
    pub(super) cells: Column,
    pub(super) deadlines: Column,
    pub(super) weights: Column,
    pub(super) warnings: Vec<String>,
}

impl Draft {
    pub(super) fn machine_count(&self) -> usize {
        self.machines.len()
    }

    pub(super) fn add_machine(&mut self, name: &str, machine: MachineDraft) -> Result<()> {
        limits::ensure(self.machines.len() + 1, MAX_MACHINES, "machines")?;
        self.machines.push(machine);
        self.machine_names.push(name)
    }

    /// Sets this many plain machines, `m0`, `m1` and so on.
    pub(super) fn number_machines(&mut self, count: usize) -> Result<()> {
        limits::ensure(count, MAX_MACHINES, "machines")?;
        self.machine_names = Names::numbered('m', count);
        self.machines = vec![MachineDraft::PLAIN; count];
        Ok(())
    }

    /// Sets the machines of a file that gives each job one duration.
    pub(super) fn identical_machines(&mut self, count: Option<usize>) -> Result<()> {
        let fault = "each job has one duration, so say how many machines there are: --machines N";
        self.number_machines(count.ok_or_else(|| Error::new(fault))?)
    }

    #[inline]
    pub(super) fn add_cell(&mut self, duration: Option<Decimal>) -> Result<()> {
        self.cells.push(duration);
        limits::ensure(self.cells.len(), MAX_CELLS, "durations")
    }

    /// Adds a job. One without a size needs a row of cells.
    pub(super) fn add_job(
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

    pub(super) fn finish(mut self) -> Result<Batch> {
        let (job_order, machine_order) = (self.job_names.order(), self.machine_names.order());
        self.refuse_repeated_names(&job_order, &machine_order)?;
        let mut warnings = std::mem::take(&mut self.warnings);
        let scales = Scales::choose(&self, &mut warnings);
        let legend = Legend {
            jobs: std::mem::take(&mut self.job_names).arranged(&job_order),
            machines: self.machine_names.arranged(&machine_order),
            time: scales.time,
            weight: scales.weight,
        };
        self.stack_rows(&job_order);

        let machines = machine_order.iter().map(|&at| self.machines[at as usize].scaled(&scales));
        let (mut builder, places) = (Problem::builder(machines), scales.time.places);
        for at in job_order.into_iter().map(|at| at as usize) {
            let job = match self.sizes.get(at) {
                Some(work) if self.sizes_are_work => Job::with_work(work.ceil(scales.work.places)),
                Some(duration) => Job::with_duration(duration.ceil(places)),
                None => self.pop_row(&machine_order, places),
            };
            let weight = self.weights.get(at).unwrap_or(Decimal::ONE).ceil(scales.weight.places);
            let deadline = self.deadlines.get(at).map(|time| closing(time, places));
            builder.add_job(job.with_deadline(deadline).with_weight(weight));
        }
        let problem = builder.build().map_err(|error| Error::new(error.describe(&legend)))?;
        Ok(Batch { problem, legend, work: scales.work, warnings })
    }

    fn refuse_repeated_names(&self, job_order: &[u32], machine_order: &[u32]) -> Result<()> {
        let repeat = |names: &Names, order: &[u32]| {
            let pairs = order.windows(2).map(|pair| (pair[0] as usize, pair[1] as usize));
            let (first, second) = pairs.into_iter().find(|&(a, b)| names.get(a) == names.get(b))?;
            Some((first, second, quoted(names.get(first))))
        };
        let (list, (first, second, name)) = match (
            repeat(&self.machine_names, machine_order),
            repeat(&self.job_names, job_order),
        ) {
            (Some(repeat), _) => ("machines", repeat),
            (_, Some(repeat)) => ("jobs", repeat),
            (None, None) => return Ok(()),
        };
        let fault = format!("duplicate name {name}; names must differ, and it is also");
        Err(match self.lines.get(second).filter(|_| list == "jobs") {
            Some(&line) => Error::at(line.into(), format!("{fault} on line {}", self.lines[first])),
            None => Error::new(format!("{list}[{second}]: {fault} that of {list}[{first}]")),
        })
    }

    /// Puts the first job's row last, so that the draft shrinks while the problem grows and the
    /// matrix is never held twice.
    fn stack_rows(&mut self, job_order: &[u32]) {
        const NO_ROW: u32 = u32::MAX;
        let mut targets = vec![NO_ROW; job_order.len()];
        let with_row = job_order.iter().rev().filter(|&&at| self.sizes.get(at as usize).is_none());
        for (target, &at) in with_row.enumerate() {
            targets[at as usize] = target as u32;
        }
        targets.retain(|&target| target != NO_ROW);
        self.cells.move_rows(self.machines.len(), targets);
    }

    fn pop_row(&mut self, machine_order: &[u32], places: u8) -> Job {
        let start = self.cells.len() - machine_order.len();
        let row = machine_order.iter().map(|&at| self.cells.get(start + at as usize));
        let job = Job::with_durations(row.map(|cell| cell.map(|time| time.ceil(places))));
        self.cells.truncate(start);
        job
    }
}
