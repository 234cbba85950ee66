//! A table with a row for each job, and either one duration or a column for each machine.

use super::draft::{Draft, MachineDraft};
use crate::decimal::Decimal;
use crate::error::{Error, Result};
use crate::names::Names;
use crate::source::Source;
use crate::table::heading::{self, key_and_unit};
use crate::table::{Row, Table, Unit, Units, best_row, total_error};
use crate::text::quoted;

/// The names of the column of jobs. Of several, the first in this list counts.
const JOB_KEYS: [&str; 10] =
    ["job", "jobname", "jobs", "task", "taskname", "test", "name", "jobid", "taskid", "id"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Job,
    Duration,
    Deadline,
    Weight,
    /// Not part of the model, and no machine either.
    Unused,
    /// Close to the name of this column.
    Misspelt(&'static str),
    Machine,
}

fn role(name: &str) -> Role {
    let key = key_and_unit(name).0;
    let is_near = |known: &&str| {
        key.len() <= known.len() + 1
            && key.get(..1) == known.get(..1)
            && !key.ends_with(|c: char| c.is_ascii_digit())
            && strsim::osa_distance(&key, known) == 1
    };
    match key.as_str() {
        _ if JOB_KEYS.contains(&heading::key(name).as_str()) => Role::Job,
        "duration" | "durations" | "time" | "runtime" | "seconds" | "work" => Role::Duration,
        "deadline" | "deadlines" | "due" | "duedate" => Role::Deadline,
        "weight" | "weights" => Role::Weight,
        "priority" | "release" | "arrival" | "start" | "index" | "total" => Role::Unused,
        _ => {
            let near = ["duration", "deadline", "weight"].into_iter().find(is_near);
            near.map_or(Role::Machine, Role::Misspelt)
        }
    }
}

/// Refuses machine names that would not be read back from a header.
pub(super) fn check_machine_columns(names: &Names) -> Result<()> {
    let is_misread = |name: &&str| {
        role(name) != Role::Machine || heading::is_for_notes(name) || unit_of(name).is_some()
    };
    match names.iter().find(is_misread) {
        Some(name) => Err(Error::new(format!(
            "a column {} would not be read as a machine; rename it, or write JSON",
            quoted(name)
        ))),
        None if names.len() == 0 => Err(Error::new("a table needs a machine; write JSON")),
        None => Ok(()),
    }
}

/// The unit in a column's name. A machine's must be in brackets: `node-h` is only a name.
fn unit_of(name: &str) -> Option<Unit> {
    let unit =
        key_and_unit(name).1.or(name.eq_ignore_ascii_case("seconds").then_some(Unit::SECOND));
    unit.filter(|_| role(name) != Role::Machine || name.ends_with([')', ']']))
}

fn header_score(row: &Row) -> usize {
    let roles: Vec<_> = row.filled().map(role).collect();
    let known = roles.iter().filter(|&&role| role != Role::Machine).count();
    // Of two rows that name jobs, the wordier is the header and the other a line such as `Name,Q3`.
    if roles.len() > 1 && roles.contains(&Role::Job) { known + row.words() } else { 0 }
}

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
    let added = if columns.one_duration {
        draft.identical_machines(machines)
    } else {
        let mut names = columns.durations.iter().map(|&(column, _)| header.get(column));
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
        for (name, role) in header.cells().zip(&roles) {
            if let Role::Misspelt(known) = role {
                let name = quoted(name);
                return Err(Error::new(format!("unknown column {name}; did you mean `{known}`?")));
            }
        }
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
