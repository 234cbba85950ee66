//! A table with a row for each job, and either one duration or a column for each machine.

pub(super) mod cluster;
mod exports;
mod header;
mod links;
pub(super) mod machines;
mod phases;
pub(super) mod roles;
mod row;
mod times;
mod unknown;

use std::collections::HashSet;

use header::{Columns, header_score};
use roles::Field;
use row::Reader;
use unknown::Unknown;

use super::ReadOptions;
use super::draft::{Draft, MachineDraft, SetupsDraft};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::output::text::listed;
use crate::table::{Row, Table, Units, best_row, heading, total_error};

/// The names of a workbook's sheet of jobs, where several sheets could be that.
const SHEETS: &str = "jobs tasks tasktable batch pipeline";

pub(crate) fn read<'a>(source: Source<'a>, options: &'a ReadOptions) -> Result<Draft> {
    let source = source.on_sheet(options.sheet.as_deref(), SHEETS)?;
    let mut table = Table::open(source, &|rows| best_row(rows, header_score))?;
    let Some(header) = table.header().cloned() else {
        return Err(table.lacks(
            "problem JSON, an ETC matrix, a JUnit report, or a table whose header has a column \
             `job` and either `duration` or one for each machine",
        ));
    };
    let on_header = |error: Error| error.on_line(header.line);
    let (columns, mut unknown) = Columns::of(&mut table, &header, options).map_err(on_header)?;
    watch_preview(&mut unknown, &table, &header, columns.job, options)?;
    if columns.get(Field::Duration).is_none()
        && columns.machines.is_empty()
        && options.estimate.is_none()
    {
        return Err(table.lacks("a column `duration`, or one of durations for each machine"));
    }
    phases::refuse_indented(&table, &header, &columns)?;
    let mut draft = Draft { is_table: true, ..Draft::default() };
    add_machines(&columns, &header, options, &mut draft).map_err(on_header)?;
    let (times, machines) = times::settle(&mut table, &header, &columns, &mut draft);
    let (links, phases, first_mode, setups) = Default::default();
    let mut reader = Reader {
        table,
        options,
        columns,
        times,
        machines,
        draft,
        links,
        phases,
        first_mode,
        setups,
    };
    reader.add_rows(&mut unknown)?;
    reader.finish(&unknown)
}

/// Names all the columns that the first rows refuse. They are the likelier cause of any other fault.
fn watch_preview(
    unknown: &mut [Unknown],
    table: &Table<'_>,
    header: &Row,
    job: usize,
    options: &ReadOptions,
) -> Result<()> {
    let mut refused = unknown.iter_mut().filter_map(|column| {
        let mut rows = table.preview().iter().filter(|row| !row.repeats(header));
        let fault = rows.find_map(|row| column.look_at(row, job, options).err())?;
        Some((fault, column.name()))
    });
    let Some((fault, _)) = refused.next() else { return Ok(()) };
    Err(match listed(refused.map(|column| column.1)) {
        others if others.is_empty() => fault,
        others => fault.with_hint(&format!(". Also refused: {others}")),
    })
}

fn add_machines(
    columns: &Columns,
    header: &Row,
    options: &ReadOptions,
    draft: &mut Draft,
) -> Result<()> {
    let mut names = columns.machines.iter().map(|&at| machines::machine_name(header.get(at)));
    draft.has_machine_columns = names.len() > 0;
    let option = options.names.of("machines");
    match options.machines.filter(|&asked| draft.has_machine_columns && asked != names.len()) {
        Some(asked) => Err(Error::new(format!(
            "{option} is {asked}, but the table has a column for each machine: {}; leave out \
             {option}, or call the one column of times `duration`",
            listed(names)
        ))),
        None => names.try_for_each(|name| draft.add_machine(name, MachineDraft::PLAIN)),
    }
}

impl Reader<'_> {
    fn add_rows(&mut self, unknown: &mut [Unknown]) -> Result<()> {
        let (mut sum_above, mut steps, mut unfinished) = (0.0, 0, 0);
        let watched = self.table.preview().last().map_or(0, |row| row.line);
        while self.table.advance()? {
            let (row, export) = (self.table.row(), self.columns.export);
            let (line, name) = (row.line, row.get(self.columns.job));
            let state = self.columns.get(Field::State).map_or("", |at| row.get(at));
            if export.is_some_and(|it| it.has_steps)
                && name.contains('.')
                && name.starts_with(char::is_numeric)
            {
                steps += 1;
                continue;
            } else if export.is_some_and(|export| export.is_unfinished(state)) {
                unfinished += 1;
                continue;
            } else if line > watched {
                unknown
                    .iter_mut()
                    .try_for_each(|it| it.look_at(row, self.columns.job, self.options))?;
            }
            let Some(sum) = self.add_row().map_err(|error| error.on_line(line))? else { continue };
            // A spreadsheet rounds the cells that it saves, so their sum is not quite its total.
            let is_sum = self.draft.lines.len() > 2
                && (sum - sum_above).abs() <= 0.01 * sum
                && (sum > 0.0 || self.options.estimate.is_none());
            if is_sum && heading::is_total(self.table.row().get(self.columns.job)) {
                return Err(total_error(line));
            }
            sum_above += sum;
        }
        let counts = [
            (steps, "rows for the steps of a job, such as `.batch`, are passed over"),
            (
                unfinished,
                "jobs that are pending, running or unfinished have no run time, and are left out",
            ),
            (
                self.phases.count,
                "summary rows are no jobs, and their links and times hold for their subtasks",
            ),
        ];
        let counts = counts.into_iter().filter(|count| count.0 > 0);
        self.draft.warnings.extend(counts.map(|(count, what)| format!("{what}: {count}")));
        Ok(())
    }

    fn finish(self, unknown: &[Unknown]) -> Result<Draft> {
        let units = self.times(Field::Duration).or(self.machines.first().copied());
        let Self { mut table, options, columns, mut draft, links, setups, .. } = self;
        if unknown.iter().any(Unknown::has_text) {
            let mut names: HashSet<_> =
                draft.job_names.iter().chain(draft.machine_names.iter()).collect();
            names.extend(links.aliases.names());
            names.extend(options.any_cluster().iter().flat_map(|cluster| cluster.names_and_tags()));
            let is_numbered = |name: &str| {
                let number = name.strip_prefix('m').and_then(|number| number.parse::<usize>().ok());
                number.zip(options.machines).is_some_and(|(number, count)| number < count)
            };
            unknown.iter().try_for_each(|it| {
                it.finish(|name| names.contains(name) || is_numbered(name), options)
            })?;
        }
        if columns.has_ids {
            links.tell_apart(&mut draft)?;
        }
        let units = units.map_or(Units::SECONDS, |times| times.units);
        links.resolve(table.notation(), units, &mut draft)?;
        if !setups.is_empty() {
            draft.setups = Some(SetupsDraft::to_each(setups.into_iter().collect()));
        }
        if table.refuse_total().is_err() {
            draft
                .warnings
                .push("the last row is named like a total, but is read as a job".to_owned());
        }
        draft.warnings.extend(table.finish()?);
        Ok(draft)
    }
}
