//! Turns a draft into a batch: sorted by name, in whole numbers.

use allotment_core::{
    BudgetId, FamilyId, Machine, Problem, ResourceId, RunTime, TagId, Ticks, Window,
};

use super::cores::CoreRule;
use super::jobs::JobMaker;
use super::scaling::Scales;
use super::{Draft, MachineDraft};
use crate::batch::catalog::Catalog;
use crate::batch::{Batch, NamesAndScales, Origin};
use crate::error::{Error, Result};
use crate::output::text::quoted;
use crate::values::decimal::Decimal;
use crate::values::names::Names;

impl Draft {
    pub(crate) fn finish(mut self) -> Result<Batch> {
        let (job_order, machine_order) = (self.job_names.order(), self.machine_names.order());
        self.refuse_repeated_names(&job_order, &machine_order)?;
        let cores = CoreRule::prepare(&mut self);
        let mut warnings = std::mem::take(&mut self.warnings);
        let scales = Scales::choose(&self, &mut warnings);
        let catalog = self.catalog(&mut warnings)?;
        self.stack_rows(&job_order);

        let places = scales.time.places;
        let machines = || machine_order.iter().map(|&at| &self.machines[at as usize]);
        let mut prices = Vec::from_iter(machines().map(|machine| machine.price));
        while prices.pop_if(|price| price.is_none()).is_some() {}
        let machines = machines().map(|machine| machine.scaled(&scales, &catalog));
        let mut builder = Problem::builder(machines).objective(self.objective);
        for (at, capacity) in self.shared.iter().filter_map(|it| catalog.resources.offered(it)) {
            builder = builder.shared(ResourceId::new(at), capacity);
        }
        for (at, amount) in self.budgets.iter().filter_map(|it| catalog.budgets.offered(it)) {
            builder = builder.budget(BudgetId::new(at), amount);
        }
        if let Some(setups) = &self.setups {
            builder = builder.setups(setups.scaled(&catalog.families, places));
        }
        self.add_links(&job_order, places, &mut builder)?;
        let maker =
            JobMaker { scales: &scales, catalog: &catalog, cores, machine_order: &machine_order };
        for at in job_order.iter().map(|&at| at as usize) {
            let run_time = match self.sizes.get(at) {
                Some(work) if self.sizes_are_work => RunTime::Work(work.ceil(scales.work.places)),
                Some(duration) => RunTime::Fixed(duration.ceil(places)),
                None => {
                    let first = self.cells.len() - machine_order.len();
                    let row = maker.row(&self.cells, first);
                    self.cells.truncate(first);
                    row
                }
            };
            builder.add_job(maker.job(&self, at, run_time)?);
        }
        let labels = NamesAndScales {
            jobs: std::mem::take(&mut self.job_names).arranged(&job_order),
            machines: self.machine_names.arranged(&machine_order),
            catalog,
            time: scales.time,
            weight: scales.weight,
        };
        let problem = builder.build().map_err(|error| Error::new(error.describe(&labels)))?;
        let described = if self.details.is_empty() { &[] } else { &job_order[..] };
        let details = described.iter().map(|&at| self.details.get_mut(at as usize)?.take());
        Ok(Batch {
            problem,
            labels,
            details: details.collect(),
            prices,
            work: scales.work,
            rounding: scales.rounding,
            origin: Origin {
                unit: self.unit,
                start: self.start,
                has_machine_columns: self.has_machine_columns,
                has_default_cluster: self.has_default_cluster,
            },
            warnings,
        })
    }

    pub(crate) fn refuse_repeated_names(
        &self,
        job_order: &[u32],
        machine_order: &[u32],
    ) -> Result<()> {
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
}

impl MachineDraft {
    fn scaled(&self, scales: &Scales, catalog: &Catalog) -> Machine {
        let places = scales.time.places;
        let machine = match self.slots {
            None if self.resources.is_some() => Machine::new().without_slot_limit(),
            slots => Machine::new().with_slots(slots.unwrap_or(1)),
        };
        let family = self.family.as_ref().and_then(|name| catalog.families.position(name));
        let mut machine = machine
            .with_family(family.map(FamilyId::new))
            .with_speed(scales.speed(self.speed))
            .with_busy_until(self.busy_until.iter().map(|time| time.ceil(places)));
        for (at, all) in
            self.resources.iter().flatten().filter_map(|it| catalog.resources.offered(it))
        {
            machine = machine.with_resource(ResourceId::new(at), all);
        }
        let tags = self.tags.iter().filter_map(|name| catalog.tags.position(name));
        machine = tags.map(TagId::new).fold(machine, Machine::with_tag);
        if let Some(setups) = &self.setups {
            machine = machine.with_setups(setups.scaled(&catalog.families, places));
        }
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
pub(super) fn closing(time: Decimal, places: u8) -> Ticks {
    time.floor(places).min(Problem::MAX_TIME)
}
