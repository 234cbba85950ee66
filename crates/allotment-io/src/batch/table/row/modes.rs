//! Modes in a table: rows of one job that follow each other, each with something in `mode`.

use super::{Reader, amounts};
use crate::batch::draft::ModeDraft;
use crate::batch::table::roles::Field;
use crate::error::{Error, Result};
use crate::limits::{self, MAX_CELLS};
use crate::table::{Row, is_missing, list_items};

impl Reader<'_> {
    /// Whether the current row is another mode of the last job. What holds for the whole job stands
    /// in its first row, and may be repeated.
    pub(super) fn is_further_mode(&self) -> Result<bool> {
        let (row, columns) = (self.table.row(), &self.columns);
        let is_same_job = |first: &&Row| row.get(columns.job) == first.get(columns.job);
        let Some(first) = self.first_mode.as_ref().filter(is_same_job) else { return Ok(false) };
        use Field::{Cores, Duration, Memory, Mode, Requires};
        let fields = columns
            .fields
            .iter()
            .filter(|it| ![Mode, Duration, Cores, Memory, Requires].contains(&it.0));
        let links = columns.predecessors.iter().chain(&columns.successors).copied();
        let differs = |&at: &usize| !is_missing(row.get(at)) && row.get(at) != first.get(at);
        match fields.map(|it| it.1).chain(links).find(differs) {
            Some(at) => Err(self
                .table
                .fault_in(at, "this holds for all modes of the job; give it in the first")),
            None => Ok(self.filled(Mode).is_some()),
        }
    }

    pub(super) fn add_mode(&mut self, job: usize) -> Result<()> {
        let first_cell = self.draft.mode_cells.len();
        for times in &self.machines {
            self.draft.mode_cells.push(times.read(&mut self.table)?);
        }
        limits::ensure(self.draft.mode_cells.len(), MAX_CELLS, "durations")?;
        let work = self.duration()?;
        if work.is_none() && self.machines.is_empty() {
            return Err(Error::new("a mode needs a duration"));
        }
        let requires = self.text(Field::Requires).into_iter().flat_map(list_items);
        let requires = requires.map(str::to_owned).collect();
        let [needs, spends] = amounts(&mut self.table, &self.columns)?
            .map(|amounts| amounts.into_iter().map(|(name, it)| (name.to_owned(), it)).collect());
        self.draft.modes.push(ModeDraft { job, work, first_cell, needs, requires, spends });
        Ok(())
    }
}
