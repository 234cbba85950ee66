//! What a column of a batch's table means, as far as its name tells.

use crate::table::heading::{self, is_among, key_and_unit, rank};
use crate::table::{Unit, byte_unit};

/// The names of the column of jobs. Of several, the first in this list counts.
pub(super) const JOB_KEYS: [&str; 14] = [
    "job",
    "jobname",
    "jobs",
    "task",
    "taskname",
    "test",
    "name",
    "activityname",
    "activity",
    "jobid",
    "taskid",
    "id",
    "jobidraw",
    "step",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Duration,
    Deadline,
    Weight,
    Release,
    FixedStart,
    Lag,
    Requires,
    Cores,
    Memory,
    Mode,
    Family,
    Setup,
    Cv,
    Kind,
    Size,
    Command,
    Inputs,
    Outputs,
    TimeLimit,
    /// The depth of a row among phases and their subtasks.
    Level,
    /// The same as a number such as `1.2.1`.
    Outline,
    /// Whether a recorded job has ended.
    State,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Job,
    /// Of several columns for one field, the one with the lowest rank counts.
    Holds(Field, usize),
    Predecessors,
    Successors,
    /// An amount of a resource other than cores and memory.
    Resource,
    /// A rule that a table cannot state: the remedy, and the cells that state no rule.
    Refused(&'static str, &'static str),
    /// Known to change no plan.
    Unused,
    /// The user said to pass it over.
    Ignored,
    Machine,
    Unknown,
}

/// For each field, the names that mean just that, and then those that yield to an earlier one,
/// as `Elapsed` does to `ElapsedRaw` in what `sacct` prints.
const FIELDS: [(Field, &str, &str); 21] = [
    (
        Field::Duration,
        "duration durations time runtime seconds",
        "work elapsedraw elapsed elapsedtime walltime minutes mins hours hrs secs milliseconds days \
         weeks estimate processingtime originalduration estimatedduration estimatedtime",
    ),
    (Field::Deadline, "deadline deadlines due duedate", "finishby notafter latestend latestfinish"),
    (Field::Weight, "weight weights", ""),
    (
        Field::Release,
        "release releasetime releasedate notbefore earlieststart startnoearlierthan",
        "arrival arrivaltime earliest ready readyat readytime availablefrom",
    ),
    (Field::FixedStart, "fixedstart muststarton", ""),
    (Field::Lag, "lag lagtime", ""),
    (Field::Requires, "requires require", "constraint constraints tags"),
    (
        Field::Cores,
        "cores core cpus ncpus ncpu ncores vcpus vcpu cpucores",
        "alloccpus reqcpus cpuspertask processors procs nproc nprocs threads",
    ),
    (Field::Memory, "memory mem ram", "reqmem"),
    (Field::Mode, "mode", ""),
    (Field::Family, "family", ""),
    (Field::Setup, "setup setuptime changeover changeovertime", ""),
    (Field::Cv, "cv", ""),
    (Field::Kind, "kind", ""),
    (Field::Size, "size", "inputsize"),
    (Field::Command, "command cmd", ""),
    (Field::Inputs, "inputs inputfiles", ""),
    (Field::Outputs, "outputs outputfiles", ""),
    (Field::TimeLimit, "timelimit timeout", ""),
    (Field::Level, "outlinelevel indentlevel", ""),
    (Field::Outline, "outlinenumber", "wbs"),
];

const PREDECESSORS: &str = "after dependson depends dependencies dependency deps predecessors \
    predecessor prerequisites prerequisite prereqs runafter startafter blockedby waitsfor waitfor \
    parents upstream needs";
const SUCCESSORS: &str = "successors successor blocks blocking downstream";

/// Words that change nothing in the name of a resource, as in `number of cores`.
const FILLERS: &str = "n no num number of count min max peak req required requested needed";

const RESOURCES: &str = "gpus ngpus licence licences license licenses disk slots";

/// Summaries, the results of an earlier plan or run, and labels.
const UNUSED: &str = "priority start starttime startdate begindate end endtime enddate finish finishdate \
    submit total totaltime sum average avg mean median timelimitraw retries exitcode cputime \
    cputimeraw totalcpu maxrss created updated status owner milestone critical taskmode url uid \
    uniqueid commit hash";

const REFUSED: [(&str, &str, &str); 8] = [
    ("before children", "list each job's predecessors in a column `after`", ""),
    (
        "machine host node runon runson pinned pinnedto",
        "give the machines tags in a cluster, and name those in a column `requires`",
        "",
    ),
    ("nodes nnodes", "a job runs on one machine", "1"),
    (
        "exclusive resources resource resourcenames gres lock mutex",
        "give each resource a column of amounts, and list it in a cluster",
        "",
    ),
    ("quantity qty count copies", "give each a row, or multiply the duration", "1"),
    (
        "complete percentcomplete completion progress",
        "give the time that is left as the duration",
        "0",
    ),
    ("active", "remove the rows that are not active", "yes true"),
    ("constrainttype", "use a column `release`, `fixed start` or `deadline`", "assoonaspossible"),
];

impl Field {
    pub(super) fn is_time(self) -> bool {
        use Field::{Deadline, Duration, FixedStart, Lag, Release, Setup, TimeLimit};
        matches!(self, Duration | Deadline | Release | FixedStart | Lag | Setup | TimeLimit)
    }
}

fn field(key: &str) -> Option<Role> {
    FIELDS.iter().find_map(|&(field, names, yielding)| {
        let rank = rank(names, key).map(|_| 0).or(rank(yielding, key).map(|at| at + 1))?;
        Some(Role::Holds(field, rank))
    })
}

/// The name without a remark in brackets.
fn stem(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or(name)
}

/// The name without a remark in brackets, a unit of memory and [`FILLERS`].
fn bare_key(name: &str) -> String {
    let stem = byte_unit(stem(name)).map_or(stem(name), |(rest, _)| rest);
    heading::words(stem).map(heading::key).filter(|word| !is_among(FILLERS, word)).collect()
}

/// What the names of one resource have in common: `GPUs`, `gpu` and `number of GPUs`.
pub(crate) fn resource_key(name: &str) -> String {
    bare_key(name).trim_end_matches('s').replace("license", "licence")
}

/// Cores or memory, where a column cannot be a machine.
pub(super) fn resource_role(name: &str) -> Option<Field> {
    match role(name) {
        Role::Holds(field @ (Field::Cores | Field::Memory), _) => Some(field),
        _ => (bare_key(name) == "cpu" && !name.contains('%')).then_some(Field::Cores),
    }
}

pub(super) fn role(name: &str) -> Role {
    let (whole, key, bare) = (heading::key(name), key_and_unit(name).0, bare_key(name));
    let stem = heading::key(stem(name));
    // A remark may follow a name, unless it could be a unit of time that is not understood.
    let remarked = field(&stem).filter(|role| !matches!(role, Role::Holds(it, _) if it.is_time()));
    let amount = field(&bare)
        .filter(|role| matches!(role, Role::Holds(Field::Cores | Field::Memory | Field::Size, _)))
        .filter(|_| !name.contains('%'));
    let numbered = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    if JOB_KEYS.contains(&whole.as_str()) {
        Role::Job
    } else if is_among(PREDECESSORS, numbered) || whole == "inwardissuelinkblocks" {
        Role::Predecessors
    } else if is_among(SUCCESSORS, numbered) || whole == "outwardissuelinkblocks" {
        Role::Successors
    } else if let Some(role) = field(&whole).or(field(&key)).or(remarked).or(amount) {
        role
    } else if let Some((_, remedy, neutral)) = REFUSED.iter().find(|it| is_among(it.0, &stem)) {
        Role::Refused(remedy, neutral)
    } else if is_among(RESOURCES, &bare) {
        Role::Resource
    } else if is_among(UNUSED, &key)
        || is_among(UNUSED, &stem)
        || heading::is_row_number(name)
        || heading::is_nameless(name)
        || heading::is_for_notes(name)
    {
        Role::Unused
    } else {
        Role::Unknown
    }
}

/// The unit in a column's name. A machine's must be in brackets: `node-h` is only a name.
pub(super) fn unit_of(name: &str) -> Option<Unit> {
    let unit = key_and_unit(name).1.or_else(|| Unit::named(name));
    unit.filter(|_| role(name) != Role::Unknown || name.ends_with([')', ']']))
}
