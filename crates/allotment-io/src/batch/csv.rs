//! A table with a row for each job, and either one duration or a column for each machine.

use super::draft::{Draft, MachineDraft};
use super::roles::{JOB_KEYS, Role, header_score, role, unit_of};
use crate::decimal::Decimal;
use crate::error::{Error, Result};
use crate::source::Source;
use crate::table::heading;
use crate::table::{Row, Table, Unit, Units, best_row, is_numeric, total_error};
use crate::text::{listed, quoted};

struct Columns {
    job: usize,
    /// The one duration, or one for each machine.
    durations: Vec<(usize, Units)>,
    one_duration: bool,
    deadline: Option<(usize, Units)>,
    weight: Option<usize>,
}

pub(super) fn read(source: Source<'_>, machines: Option<usize>) -> Result<Draft> {
    let mut table = Table::open(source, &|rows| best_row(rows, header_score))?;
    let Some(header) = table.header().cloned() else {
        return Err(table.lacks(
            "problem JSON, an ETC matrix, a JUnit report, or a table whose header has a column \
             `job` and either `duration` or one for each machine",
        ));
    };
    let mut draft = Draft::default();
    let columns = Columns::of(&mut table, &header).map_err(|error| error.on_line(header.line))?;
    let mut names = columns.durations.iter().map(|&(column, _)| header.get(column));
    let added = if columns.one_duration {
        draft.identical_machines(machines)
    } else if let Some(asked) = machines.filter(|&asked| asked != names.len()) {
        Err(Error::new(format!(
            "--machines is {asked}, but the table has a column for each machine: {}; leave out \
             --machines, or call the one column of times `duration`",
            listed(names)
        )))
    } else {
        names.try_for_each(|name| draft.add_machine(name, MachineDraft::PLAIN))
    };
    added.map_err(|error| error.on_line(header.line))?;
    let mut sum_above = 0.0;
    while table.advance()? {
        let line = table.row().line;
        let sum = columns.add_row(&mut table, &mut draft).map_err(|error| error.on_line(line))?;
        // A spreadsheet rounds the cells that it saves, so their sum is not quite its total.
        let is_sum = draft.lines.len() > 1 && (sum - sum_above).abs() <= 0.01 * sum;
        if is_sum && heading::is_total(table.row().get(columns.job)) {
            return Err(total_error(line));
        }
        sum_above += sum;
        draft.lines.push(line as u32);
    }
    if table.refuse_total().is_err() {
        draft.warnings.push("the last row is named like a total, but is read as a job".to_owned());
    }
    draft.warnings.extend(table.finish()?);
    Ok(draft)
}

impl Columns {
    fn of(table: &mut Table<'_>, header: &Row) -> Result<Self> {
        let roles: Vec<_> = header.cells().take(header.width()).map(role).collect();
        refuse_near_misses(table, header, &roles)?;
        let keys: Vec<_> = header.cells().map(heading::key).collect();
        let job_key = JOB_KEYS.into_iter().find(|&key| keys.iter().any(|other| other == key));
        let job = table.named_column(job_key.unwrap_or("job"))?;
        let find = |wanted| table.column(|name| role(name) == wanted);
        let (duration, deadline, weight) =
            (find(Role::Duration)?, find(Role::Deadline)?, find(Role::Weight)?);
        let (mut durations, unused): (Vec<_>, Vec<_>) = (0..roles.len())
            .filter(|&at| ![Some(job), duration, deadline, weight].contains(&Some(at)))
            .partition(|&at| roles[at] == Role::Machine && duration.is_none());
        table.warn_unused(unused);
        table.keep_numeric(&mut durations, |_| false);
        durations.extend(duration);
        if durations.is_empty() {
            return Err(table.lacks("a column `duration`, or one of durations for each machine"));
        }
        let with_units = units(header, durations.iter().copied().chain(deadline).collect())?;
        let (durations, deadline) = with_units.split_at(durations.len());
        let (durations, deadline) = (durations.to_vec(), deadline.first().copied());
        Ok(Self { job, durations, one_duration: duration.is_some(), deadline, weight })
    }

    /// Adds the current row's job, and returns the sum of its durations.
    fn add_row(&self, table: &mut Table<'_>, draft: &mut Draft) -> Result<f64> {
        let (mut size, mut sum) = (None, 0.0);
        for &(column, units) in &self.durations {
            let duration = table.exact(column, Some(units))?;
            sum += duration.map_or(0.0, Decimal::to_f64);
            if self.one_duration {
                table.text(column)?;
                size = duration;
            } else {
                draft.add_cell(duration)?;
            }
        }
        let deadline =
            self.deadline.map_or(Ok(None), |(at, units)| table.exact(at, Some(units)))?;
        let weight = self.weight.map_or(Ok(None), |at| table.exact(at, None))?;
        draft.add_job(table.text(self.job)?, size, deadline, weight)?;
        Ok(sum)
    }
}

/// A deadline or a weight under another name would pass for a machine, or be lost.
fn refuse_near_misses(table: &Table<'_>, header: &Row, roles: &[Role]) -> Result<()> {
    let has_numbers = |column| table.preview().iter().any(|row| is_numeric(row.get(column)));
    let missing =
        ["deadline", "weight"].map(|known| (!roles.contains(&role(known))).then_some(known));
    for (column, &role) in roles.iter().enumerate() {
        let known = match role {
            Role::Misspelt(known) => known,
            Role::Mentions(known) if missing.contains(&Some(known)) && has_numbers(column) => known,
            _ => continue,
        };
        let name = quoted(header.get(column));
        return Err(Error::new(format!("unknown column {name}; did you mean `{known}`?")));
    }
    Ok(())
}

/// Times stay in the header's unit if it names just one, and otherwise become seconds.
fn units(header: &Row, columns: Vec<usize>) -> Result<Vec<(usize, Units)>> {
    let named: Vec<_> = columns.iter().map(|&column| unit_of(header.get(column))).collect();
    let first = named.iter().flatten().next().copied().unwrap_or(Unit::SECOND);
    let agree = named.iter().flatten().all(|&unit| unit == first);
    let wanted = if agree { first } else { Unit::SECOND };
    let with_units = columns.into_iter().zip(named).map(|(column, unit)| match unit {
        None if first != Unit::SECOND || !agree => Err(Error::new(format!(
            "column {} names no unit, but another does; add one, as in `deadline (s)`",
            quoted(header.get(column))
        ))),
        _ => Ok((column, Units { bare: unit.unwrap_or(wanted), wanted })),
    });
    with_units.collect()
}
