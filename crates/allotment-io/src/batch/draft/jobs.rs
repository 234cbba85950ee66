//! Makes the model's jobs from a draft's.

use allotment_core::{BudgetId, FamilyId, Job, Mode, ResourceId, RunTime, TagId};

use super::build::closing;
use super::column::Column;
use super::cores::CoreRule;
use super::scaling::Scales;
use super::{Draft, ModeDraft};
use crate::batch::catalog::Catalog;
use crate::error::Result;
use crate::values::decimal::Decimal;

pub(super) struct JobMaker<'a> {
    pub(super) scales: &'a Scales,
    pub(super) catalog: &'a Catalog,
    pub(super) cores: CoreRule,
    /// The machines' positions in the file, by id.
    pub(super) machine_order: &'a [u32],
}

impl JobMaker<'_> {
    /// The durations that start at this cell.
    pub(super) fn row(&self, cells: &Column, first: usize) -> RunTime {
        let row = self.machine_order.iter().map(|&at| cells.get(first + at as usize));
        RunTime::Row(row.map(|cell| cell.map(|time| time.ceil(self.scales.time.places))).collect())
    }

    /// The job at this position. Its modes, if it has any, replace the run time.
    pub(super) fn job(&self, draft: &Draft, at: usize, run_time: RunTime) -> Result<Job> {
        let (Catalog { resources, budgets, tags, families }, places) =
            (self.catalog, self.scales.time.places);
        let (mut job, (core, tag)) = match draft.modes_of(at) {
            [] => (Job::new(run_time), self.cores.additions(draft, at, None)),
            modes => (Job::with_modes(modes.iter().map(|it| self.mode(draft, it))), (None, None)),
        };
        for (id, need) in draft.needs.of(at).chain(core).filter_map(|it| resources.taken(it)) {
            job = job.with_need(ResourceId::new(id), need);
        }
        for (id, amount) in draft.spends.of(at).filter_map(|it| budgets.taken(it)) {
            job = job.with_spend(BudgetId::new(id), amount);
        }
        let required = draft.requires.of(at).map(|it| it.0).chain(tag);
        job = required.filter_map(|it| tags.position(it)).map(TagId::new).fold(job, Job::requiring);
        if let Some(id) = draft.families.of(at).find_map(|it| families.position(it.0)) {
            job = job.with_family(FamilyId::new(id));
        }
        if let Some(release) = draft.releases.get(at) {
            job = job.with_release(release.ceil(places));
        }
        if let Some(start) = draft.fixed_starts.get(at) {
            // No rounding of it would be valid for the file.
            let fault = || draft.fault(at, "has a fixed start with more digits than fit; round it");
            job = job.with_fixed_start(start.exactly(places).ok_or_else(fault)?);
        }
        let weight = draft.weights.get(at).unwrap_or(Decimal::ONE).ceil(self.scales.weight.places);
        let deadline = draft.deadlines.get(at).map(|time| closing(time, places));
        Ok(job.with_deadline(deadline).with_weight(weight))
    }

    fn mode(&self, draft: &Draft, given: &ModeDraft) -> Mode {
        fn named(amounts: &[(String, Decimal)]) -> impl Iterator<Item = (&str, Decimal)> {
            amounts.iter().map(|(name, amount)| (name.as_str(), *amount))
        }
        let Catalog { resources, budgets, tags, .. } = self.catalog;
        let (core, tag) = self.cores.additions(draft, given.job, Some(given));
        let mut mode = match given.work {
            Some(work) => Mode::with_work(work.ceil(self.scales.work.places)),
            None => Mode::new(self.row(&draft.mode_cells, given.first_cell)),
        };
        for (id, need) in named(&given.needs).chain(core).filter_map(|it| resources.taken(it)) {
            mode = mode.with_need(ResourceId::new(id), need);
        }
        for (id, amount) in named(&given.spends).filter_map(|it| budgets.taken(it)) {
            mode = mode.with_spend(BudgetId::new(id), amount);
        }
        let required = given.requires.iter().map(String::as_str).chain(tag);
        required.filter_map(|it| tags.position(it)).map(TagId::new).fold(mode, Mode::requiring)
    }
}
