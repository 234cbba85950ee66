//! A table's dependencies. A cell may name later rows, by name or id, and a row may be a phase that
//! stands for its subtasks. So they are resolved once all rows are read.

use std::collections::HashMap;
use std::ops::Range;

use crate::batch::draft::{Draft, References};
use crate::error::{Error, Result};
use crate::output::text::{quoted, suggestion};
use crate::table::{Notation, Units, is_missing, list_items};
use crate::values::decimal::Decimal;
use crate::values::names::Names;

#[derive(Default)]
pub(super) struct Links {
    /// By row: its name, its line, and the positions of its jobs in the draft.
    names: Names,
    lines: Vec<u32>,
    pub(super) jobs: Vec<Range<u32>>,
    pub(super) aliases: References,
    /// Whole cells, each with its row's lag.
    pub(super) predecessors: References,
    pub(super) successors: References,
}

/// The row of each name; `None` if several have it.
type Rows<'a> = HashMap<&'a str, Option<usize>>;

fn rows_of<'a>(names: impl Iterator<Item = (usize, &'a str)>) -> Rows<'a> {
    let mut rows = Rows::new();
    for (row, name) in names {
        let known = rows.entry(name).or_insert(Some(row));
        *known = known.filter(|&known| known == row);
    }
    rows
}

impl Links {
    /// Adds a row, and returns its number.
    pub(super) fn add_row(&mut self, name: &str, line: u64, jobs: Range<u32>) -> Result<usize> {
        self.lines.push(line as u32);
        self.jobs.push(jobs);
        self.names.push(name).map(|()| self.names.len() - 1)
    }

    /// Adds the id to each name that several rows have, as in `review (4)`.
    pub(super) fn tell_apart(&self, draft: &mut Draft) -> Result<()> {
        let names = rows_of(draft.job_names.iter().enumerate());
        let ids = rows_of(self.aliases.named().map(|(row, id, _)| (row, id)));
        if names.len() == draft.job_names.len() || ids.values().any(Option::is_none) {
            return Ok(());
        }
        let mut renamed = Names::default();
        for (row, jobs) in self.jobs.iter().enumerate() {
            // A phase begins with the same job as the row below it.
            if self.jobs.get(row + 1).is_none_or(|next| next.start != jobs.start) {
                let name = self.names.get(row);
                match self.aliases.of(row).next().filter(|_| names[name].is_none()) {
                    Some((id, _)) => renamed.push(&format!("{name} ({id})"))?,
                    None => renamed.push(name)?,
                }
            }
        }
        draft.job_names = renamed;
        Ok(())
    }

    pub(super) fn resolve(
        &self,
        notation: &mut Notation,
        units: Units,
        draft: &mut Draft,
    ) -> Result<()> {
        if self.predecessors.iter().len() + self.successors.iter().len() == 0 {
            return Ok(());
        }
        // A second name that several rows have names none of them.
        let mut rows = rows_of(self.aliases.named().map(|(row, id, _)| (row, id)));
        rows.retain(|_, row| row.is_some());
        rows.extend(rows_of(self.names.iter().enumerate()));
        for (cells, relation) in [(&self.predecessors, "after"), (&self.successors, "before")] {
            for (row, cell, lag) in cells.named() {
                // A cell is a list, unless all of it is one job's name.
                let is_name = rows.contains_key(cell);
                let items = list_items(cell).filter(|_| !is_name && !is_missing(cell));
                for item in items.chain(is_name.then_some(cell)) {
                    let (other, own_lag) =
                        self.link(item, &rows, notation, units).map_err(|fault| {
                            let job = quoted(self.names.get(row));
                            Error::at(
                                self.lines[row].into(),
                                format!("job {job} comes {relation} {fault}"),
                            )
                        })?;
                    let lag = if own_lag.finest() > lag.finest() { own_lag } else { lag };
                    let (first, second) =
                        if relation == "after" { (other, row) } else { (row, other) };
                    self.connect(first, second, lag, draft)?;
                }
            }
        }
        Ok(())
    }

    fn connect(&self, first: usize, second: usize, lag: Decimal, draft: &mut Draft) -> Result<()> {
        for before in self.jobs[first].clone() {
            let name = draft.job_names.get(before as usize).to_owned();
            for job in self.jobs[second].clone() {
                draft.add_link(job as usize, &name, None, (lag.digits > 0).then_some(lag))?;
            }
        }
        Ok(())
    }

    /// The row and the lag of a name, or of a link as planning tools write it: `3FS+2d`.
    fn link(
        &self,
        item: &str,
        rows: &Rows<'_>,
        notation: &mut Notation,
        units: Units,
    ) -> Result<(usize, Decimal), String> {
        let lags = item.rmatch_indices(['+', '-']).take(1).map(|(at, _)| item.split_at(at));
        let mut readings = [(item, "")].into_iter().chain(lags).flat_map(|(link, lag)| {
            let link = link.trim_end();
            let typed = link.split_at_checked(link.len().saturating_sub(2));
            let typed = typed.filter(|(_, kind)| ["FS", "SS", "FF", "SF"].contains(kind));
            // `build-2` is more likely a wrong name than a lead.
            let plain = Some((link, "FS"))
                .filter(|_| !lag.starts_with('-') || lag.ends_with(['d', 'h', 's', 'y']));
            plain.into_iter().chain(typed).map(move |(name, kind)| (name.trim_end(), kind, lag))
        });
        let found = readings.find_map(|(name, kind, lag)| Some((*rows.get(name)?, kind, lag)));
        let shown = quoted(item);
        match found {
            None => Err(format!("the unknown job {shown}{}", suggestion(item, self.names.iter()))),
            Some((None, ..)) => Err(format!("{shown}, a name that several rows have; use an id")),
            Some((Some(row), "FS", "")) => Ok((row, Decimal::default())),
            Some((_, "FS", lag)) if lag.starts_with('-') => {
                Err(format!("{shown}, but a lead cannot be honoured; split the earlier job in two"))
            }
            Some((Some(row), "FS", lag)) => match notation.time(lag[1..].trim(), units) {
                Ok(lag) => Ok((row, lag)),
                Err(fault) => Err(format!("{shown}: as its lag, {}", fault.describe(&lag[1..]))),
            },
            Some((_, kind, _)) => Err(format!(
                "{shown}, but a link of type {kind} cannot be honoured; only FS, finish to start, can"
            )),
        }
    }
}
