//! Columns that are not understood. One is passed over only if neither its name nor any of its
//! cells could state a rule: it holds text that is no amount, time or yes, and names no job or machine.

use super::roles::unit_of;
use crate::batch::ReadOptions;
use crate::error::Error;
use crate::output::text::{is_slip, quoted};
use crate::table::heading::{self, is_among};
use crate::table::{Row, is_date, is_missing, is_numeric, list_items, yes_or_no};

/// Words that make a column look like a rule, with the column that would state it.
const HINTS: [(&str, &str); 16] = [
    (
        "after",
        "after depend depends dependent preds prerequisite prerequisites prereq prereqs follows deps",
    ),
    ("dependencies", "dependency dependencies"),
    ("predecessors", "predecessor predecessors"),
    ("duration", "duration"),
    ("deadline", "deadline due"),
    ("weight", "weight"),
    ("release", "release released arrival arrives earliest"),
    ("requires", "requires requirement requirements"),
    ("family", "family"),
    ("setup", "setup changeover"),
    ("lag", "lag"),
    ("inputs", "input inputs"),
    ("outputs", "output outputs"),
    ("memory", "memory mem ram"),
    ("cores", "cores cpu cpus threads"),
    ("gpus", "gpu gpus"),
];

/// Words for rules that no column states.
const RULES: &str = "link links blocked before parent wait latest pin pinned fixed assigned assignee \
    machine machines host node station workstation workcenter worker server resource resources tool \
    operator crew room equipment constraint needs exclusive conflict conflicts unit units \
    calendar shift window quantity";

/// Words for what was measured, which is no rule even where it names a resource.
const MEASURES: &str = "usage used percent util utilization efficiency ave avg average mean total \
    actual slack float rss model version notes";

/// Cells that state a rule under any heading: a yes, the type of a link, or a row that sums up others.
const TELLING: &str = "yes true y ss ff sf summary summarytask phase epic";

/// This many cells of a column are held against the names of jobs and machines.
const SAMPLE: usize = 10_000;

pub(super) struct Unknown {
    pub(super) column: usize,
    name: String,
    /// Why any cell is refused: a remedy, or nothing more than the name's look.
    objection: Option<String>,
    /// The cells that state no rule.
    neutral: &'static str,
    /// The table has no duration, so it could be a machine.
    may_be_machine: bool,
    sample: Vec<(u64, String)>,
}

fn words(name: &str) -> Vec<String> {
    heading::words(name).map(heading::key).chain([heading::key(name)]).collect()
}

/// The column that this one may stand for.
fn hint(name: &str) -> Option<&'static str> {
    let words = words(name);
    let is_like = |known: &str| {
        let is_near =
            |word: &str| known.len() > 4 && word.get(..1) == known.get(..1) && is_slip(word, known);
        words.iter().any(|word| word == known || is_near(word))
    };
    HINTS.iter().find(|(_, list)| list.split(' ').any(is_like)).map(|hint| hint.0)
}

pub(super) fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(list, word))
}

pub(super) fn looks_like_rule(name: &str) -> bool {
    hint(name).is_some() || has_word(name, RULES)
}

/// Whether the name is that of a measurement, such as `cpu time` or `memory used`.
pub(super) fn is_measurement(name: &str) -> bool {
    let is_time = unit_of(name).is_some() || has_word(name, "time seconds hours");
    let is_measured = has_word(name, MEASURES);
    match hint(name) {
        Some("memory" | "cores" | "gpus") => is_measured || is_time || name.contains('%'),
        Some("duration" | "deadline") => is_measured,
        Some(_) => false,
        None => is_measured && !has_word(name, RULES),
    }
}

impl Unknown {
    pub(super) fn new(column: usize, name: &str, may_be_machine: bool) -> Self {
        let hint = hint(name).map(|known| format!("is unknown; did you mean `{known}`?"));
        let objection = hint.or_else(|| has_word(name, RULES).then(Self::doubt));
        let (name, sample) = (name.to_owned(), Vec::new());
        Self { column, name, objection, neutral: "", may_be_machine, sample }
    }

    /// A column for a rule that a table cannot state.
    pub(super) fn refused(
        column: usize,
        name: &str,
        (remedy, neutral): (&str, &'static str),
        may_be_machine: bool,
    ) -> Self {
        let objection = Some(format!("cannot be honoured: {remedy}."));
        Self { objection, neutral, ..Self::new(column, name, may_be_machine) }
    }

    fn doubt() -> String {
        "may change the plan, and its meaning is unknown.".to_owned()
    }

    /// Whether it gets through with text in it.
    pub(super) fn is_tolerated(&self) -> bool {
        self.objection.is_none()
    }

    /// Takes in its cell of a row. `job` is the column of the jobs' names.
    pub(super) fn look_at(
        &mut self,
        row: &Row,
        job: usize,
        options: &ReadOptions,
    ) -> Result<(), Error> {
        let (line, job, cell) = (row.line, row.get(job), row.get(self.column));
        let is_neutral = match self.neutral {
            "" => yes_or_no(cell) == Some(false),
            listed => listed
                .split(' ')
                .any(|it| cell.trim_end_matches('%').replace(' ', "").eq_ignore_ascii_case(it)),
        };
        if is_missing(cell) || is_neutral {
            return Ok(());
        } else if self.objection.is_some()
            || is_amount(cell)
            || is_among(TELLING, &heading::key(cell))
        {
            return Err(self.error(line, options));
        } else if self.sample.len() < SAMPLE && cell != job {
            self.sample.push((line, cell.to_owned()));
        }
        Ok(())
    }

    /// Refuses the column if most of its cells name a job or a machine.
    pub(super) fn finish(
        &self,
        is_name: impl Fn(&str) -> bool,
        options: &ReadOptions,
    ) -> Result<(), Error> {
        let mut naming =
            self.sample.iter().filter(|it| is_name(&it.1) || list_items(&it.1).any(&is_name));
        match naming.next() {
            Some(&(line, _)) if 2 * (1 + naming.count()) >= self.sample.len() => {
                Err(self.error(line, options))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn has_text(&self) -> bool {
        !self.sample.is_empty()
    }

    fn error(&self, line: u64, options: &ReadOptions) -> Error {
        let [ignore, machines] =
            ["ignore_columns", "machine_columns"].map(|it| options.names.of(it));
        let (name, objection) =
            (quoted(&self.name), self.objection.clone().unwrap_or_else(Self::doubt));
        let mut message = format!("column {name} {objection} To pass it over, name it in {ignore}");
        if self.may_be_machine {
            message += &format!("; if it is a machine, name all the machines in {machines}");
        }
        Error::at(line, message)
    }
}

/// Whether the cell is a number, perhaps with a sign or a unit, or a time or a date.
fn is_amount(cell: &str) -> bool {
    let start = cell.trim_start_matches(|c: char| !c.is_alphanumeric());
    let number = start.trim_end_matches(|c: char| !c.is_ascii_digit());
    is_numeric(cell)
        || is_date(cell)
        || is_numeric(number) && start[number.len()..].split_whitespace().count() < 2
        || number.contains(':') && start.starts_with(|c: char| c.is_ascii_digit())
}
