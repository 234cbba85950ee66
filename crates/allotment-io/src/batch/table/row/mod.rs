//! Reads a row of a batch's table.

mod modes;

use indexmap::IndexMap;

use super::header::Columns;
use super::links::Links;
use super::phases::{Phases, Span};
use super::roles::Field;
use super::times::Times;
use crate::batch::clock::Edge;
use crate::batch::details::{Details, ZERO_LIMIT};
use crate::batch::draft::Draft;
use crate::batch::{CORES, Command, MEMORY, ReadOptions};
use crate::error::Result;
use crate::output::text::quoted;
use crate::table::heading::{self, is_among};
use crate::table::{Row, Table, is_missing, list_items, paths, yes_or_no};
use crate::values::decimal::Decimal;

pub(super) struct Reader<'a> {
    pub(super) table: Table<'a>,
    pub(super) options: &'a ReadOptions,
    pub(super) columns: Columns,
    pub(super) times: Vec<(Field, Times)>,
    pub(super) machines: Vec<Times>,
    pub(super) draft: Draft,
    pub(super) links: Links,
    pub(super) phases: Phases,
    /// The row of the last job's first mode, if it has modes.
    pub(super) first_mode: Option<Row>,
    /// The time to change to each family.
    pub(super) setups: IndexMap<String, Decimal>,
}

impl Reader<'_> {
    pub(super) fn times(&self, wanted: Field) -> Option<Times> {
        self.times.iter().find(|times| times.0 == wanted).map(|times| times.1)
    }

    /// The field's column, if the current row has something in it.
    fn filled(&self, field: Field) -> Option<usize> {
        self.columns.get(field).filter(|&at| !is_missing(self.table.row().get(at)))
    }

    fn text(&self, field: Field) -> Option<&str> {
        self.filled(field).map(|at| self.table.row().get(at))
    }

    fn length(&mut self, field: Field) -> Result<Option<Decimal>> {
        self.times(field).map_or(Ok(None), |times| times.optional(&mut self.table))
    }

    fn number(&mut self, field: Field) -> Result<Option<Decimal>> {
        self.filled(field).map_or(Ok(None), |at| self.table.exact(at, None))
    }

    fn instant(&mut self, field: Field, edge: Edge) -> Result<Option<Decimal>> {
        let times = self.times(field);
        times
            .map_or(Ok(None), |it| it.instant(&mut self.table, edge, self.options, &mut self.draft))
    }

    /// Adds the current row, and returns the sum of its durations if it is a new job.
    pub(super) fn add_row(&mut self) -> Result<Option<f64>> {
        if self.is_further_mode()? {
            self.add_alias(self.links.jobs.len() - 1)?;
            return self.add_mode(self.draft.job_names.len() - 1).map(|()| None);
        }
        let level = self.phases.enter(&mut self.table, &self.columns)?;
        let release = self.instant(Field::Release, Edge::Opening)?;
        let deadline = self.instant(Field::Deadline, Edge::Closing)?;
        let span = self.phases.narrow((release, deadline));
        let row = self.add_links(level.is_some())?;
        match level {
            Some(level) => {
                self.phases.open(&self.table, &self.columns, (level, row, span)).map(|()| None)
            }
            None => self.add_job(span).map(Some),
        }
    }

    /// The one duration, if the table has a column for that.
    fn duration(&mut self) -> Result<Option<Decimal>> {
        match self.times(Field::Duration) {
            Some(times) if self.options.estimate.is_none() => {
                self.table.text(times.column).map(drop).and(times.read(&mut self.table))
            }
            _ => self.length(Field::Duration),
        }
    }

    fn add_job(&mut self, (release, deadline): Span) -> Result<f64> {
        let (at, mut sum, mut size) = (self.draft.job_names.len(), 0.0, Some(Decimal::default()));
        self.first_mode = self.filled(Field::Mode).map(|_| self.table.row().clone());
        if self.first_mode.is_some() {
            self.add_mode(at)?;
        } else {
            for times in &self.machines {
                let duration = times.read(&mut self.table)?;
                sum += duration.map_or(0.0, Decimal::to_f64);
                self.draft.add_cell(duration)?;
            }
            size = self.duration()?;
            for tag in self
                .filled(Field::Requires)
                .into_iter()
                .flat_map(|it| list_items(self.table.row().get(it)))
            {
                self.draft.requires.push(at, tag, None)?;
            }
            let [needs, spends] = amounts(&mut self.table, &self.columns)?;
            needs.into_iter().try_for_each(|it| self.draft.needs.push(at, it.0, Some(it.1)))?;
            spends.into_iter().try_for_each(|it| self.draft.spends.push(at, it.0, Some(it.1)))?;
        }
        let fixed_start = self.instant(Field::FixedStart, Edge::Exact)?;
        self.draft.fixed_starts.push_at(at, fixed_start);
        self.draft.releases.push_at(at, release);
        self.add_family()?;
        let details = self.details(size.is_none() && self.machines.is_empty())?;
        self.draft.describe(details);
        let weight = self.number(Field::Weight)?;
        self.draft.add_job(self.table.text(self.columns.job)?, size, deadline, weight)?;
        self.draft.lines.push(self.table.row().line as u32);
        self.phases.add_job(&mut self.links);
        Ok(sum + size.map_or(0.0, Decimal::to_f64))
    }

    /// Returns the row's number among the links.
    fn add_links(&mut self, is_phase: bool) -> Result<usize> {
        let lag = self.length(Field::Lag)?.filter(|lag| lag.digits > 0);
        let Self { table, columns, links, draft, .. } = self;
        let (row, first) = (table.row(), draft.job_names.len() as u32);
        let cells = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&at| row.get(at)).filter(|it| !it.is_empty()))
        };
        let before = cells(&columns.predecessors);
        if let Some(at) = columns
            .get(Field::Lag)
            .filter(|_| is_phase && lag.is_some() && before.iter().all(|it| is_missing(it)))
        {
            return Err(table.fault_in(
                at,
                "a lag is the wait after the row's predecessors, but it has none in `after`",
            ));
        }
        draft.job_lags.push_at(first as usize, lag.filter(|_| !is_phase));
        let jobs = first..first + u32::from(!is_phase);
        let number = links.add_row(table.text(columns.job)?, row.line, jobs)?;
        before.into_iter().try_for_each(|cell| links.predecessors.push_list(number, cell, lag))?;
        cells(&columns.successors)
            .into_iter()
            .try_for_each(|cell| links.successors.push_list(number, cell, None))?;
        self.add_alias(number).map(|()| number)
    }

    /// Lets dependencies name the row of this number by the current row's id.
    fn add_alias(&mut self, number: usize) -> Result<()> {
        let cell = self.columns.alias.map(|at| self.table.row().get(at));
        cell.filter(|it| !it.is_empty())
            .map_or(Ok(()), |it| self.links.aliases.push(number, it, None))
    }

    fn add_family(&mut self) -> Result<()> {
        let setup = self.length(Field::Setup)?;
        let family = self.filled(Field::Family).map(|at| self.table.row().get(at));
        let fault =
            |fault: &str| self.table.fault_in(self.columns.get(Field::Setup).unwrap_or(0), fault);
        match (family, setup) {
            (Some(family), Some(time))
                if *self.setups.entry(family.to_owned()).or_insert(time) != time =>
            {
                Err(fault(&format!(
                    "an earlier row of the family {} has another time",
                    quoted(family)
                )))
            }
            (Some(family), _) => self.draft.families.push(self.draft.job_names.len(), family, None),
            (None, Some(time)) if time.digits > 0 => Err(fault(
                "a set-up is the time to change to the row's `family`, but it has none; name one, or add the time to the duration",
            )),
            (None, _) => Ok(()),
        }
    }

    fn details(&mut self, is_untimed: bool) -> Result<Details> {
        let is_limit = |cell: &str| !is_among("unlimited infinite inf", &heading::key(cell));
        let has_limit = self.text(Field::TimeLimit).is_some_and(is_limit);
        let time_limit = if has_limit { self.length(Field::TimeLimit)? } else { None };
        if let Some(at) =
            self.filled(Field::TimeLimit).filter(|_| time_limit == Some(Decimal::default()))
        {
            return Err(self.table.fault_in(at, ZERO_LIMIT));
        }
        let files =
            |field| self.text(field).into_iter().flat_map(paths).map(str::to_owned).collect();
        let [inputs, outputs] = [Field::Inputs, Field::Outputs].map(files);
        Ok(Details {
            cv: self.number(Field::Cv)?,
            size: self.filled(Field::Size).map_or(Ok(None), |at| self.table.size(at))?,
            kind: self.text(Field::Kind).map(str::to_owned),
            command: self.text(Field::Command).map(|line| Command::Shell(line.to_owned())),
            inputs,
            outputs,
            time_limit,
            is_cv_estimated: false,
            is_untimed,
        })
    }
}

/// What the current row needs, and what it spends.
fn amounts<'c>(
    table: &mut Table<'_>,
    columns: &'c Columns,
) -> Result<[Vec<(&'c str, Decimal)>; 2]> {
    let (mut needs, mut spends) = (Vec::<(&str, Decimal)>::new(), Vec::new());
    for &(column, ref name) in &columns.needs {
        let cores = needs.iter().find(|need| need.0 == CORES).map_or(Decimal::ONE, |need| need.1);
        let amount = match (table.row().get(column), name.as_str()) {
            (cell, _) if is_missing(cell) => None,
            (_, MEMORY) => table.memory_for(column, cores, columns.export.map(|it| it.bytes))?,
            (cell, _) if let Some(is_yes) = yes_or_no(cell) => Some(Decimal::new(is_yes.into(), 0)),
            _ => table.exact(column, None)?,
        };
        needs.extend(amount.map(|amount| (name.as_str(), amount)));
    }
    for (column, name) in &columns.spends {
        spends.extend(table.money(*column)?.map(|sum| (name.as_str(), sum)));
    }
    Ok([needs, spends])
}
