//! What a column of a batch's table means, as far as its name tells.

use crate::error::{Error, Result};
use crate::names::Names;
use crate::table::heading::{self, key_and_unit};
use crate::table::{Row, Unit};
use crate::text::quoted;

/// The names of the column of jobs. Of several, the first in this list counts.
pub(super) const JOB_KEYS: [&str; 10] =
    ["job", "jobname", "jobs", "task", "taskname", "test", "name", "jobid", "taskid", "id"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Job,
    Duration,
    Deadline,
    Weight,
    /// Not part of the model, and no machine either.
    Unused,
    /// Close to the name of this column.
    Misspelt(&'static str),
    /// Has the name of this column among other words.
    Mentions(&'static str),
    Machine,
}

/// What spreadsheets of jobs often hold beside the durations.
const UNUSED_KEYS: [&str; 14] = [
    "priority",
    "release",
    "releasetime",
    "arrival",
    "arrivaltime",
    "start",
    "starttime",
    "total",
    "totaltime",
    "sum",
    "average",
    "avg",
    "mean",
    "median",
];

pub(super) fn role(name: &str) -> Role {
    let key = key_and_unit(name).0;
    let stem = heading::key(name.split(['(', '[']).next().unwrap_or(name));
    let has_word = |known| heading::words(name).any(|word| word.eq_ignore_ascii_case(known));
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
        _ if matches!(stem.as_str(), "weight" | "weights") => Role::Weight,
        _ if [&key, &stem].iter().any(|key| UNUSED_KEYS.contains(&key.as_str())) => Role::Unused,
        _ if heading::is_row_number(name) => Role::Unused,
        _ => match ["duration", "deadline", "weight"].into_iter().find(is_near) {
            Some(known) => Role::Misspelt(known),
            None if has_word("deadline") || has_word("due") => Role::Mentions("deadline"),
            None if has_word("weight") => Role::Mentions("weight"),
            None => Role::Machine,
        },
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
pub(super) fn unit_of(name: &str) -> Option<Unit> {
    let unit =
        key_and_unit(name).1.or(name.eq_ignore_ascii_case("seconds").then_some(Unit::SECOND));
    unit.filter(|_| role(name) != Role::Machine || name.ends_with([')', ']']))
}

pub(super) fn header_score(row: &Row) -> usize {
    let roles: Vec<_> = row.filled().map(role).collect();
    let known = roles.iter().filter(|&&role| role != Role::Machine).count();
    // Of two rows that name jobs, the wordier is the header and the other a line such as `Name,Q3`.
    if roles.len() > 1 && roles.contains(&Role::Job) { known + row.words() } else { 0 }
}
