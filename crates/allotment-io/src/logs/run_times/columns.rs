//! Which column of a history holds what.

use super::row::checksum;
use super::{JobRow, outcome};
use crate::error::Result;
use crate::input::source::Source;
use crate::limits::{self, MAX_NAME_BYTES};
use crate::table::heading::{key, key_and_unit};
use crate::table::{Row, Table, Unit, Units, best_row, is_missing};
use crate::values::decimal::Decimal;

// Of several columns in one list, the first in the list counts.
const KIND: &[&str] = &["kind", "process", "rulename", "rule"];
const JOB: &[&str] = &["job", "jobname", "task", "taskname", "test", "name"];
const COMMAND: &[&str] = &["command", "cmd"];
const MACHINE: &[&str] = &["machine", "node", "nodelist", "host", "hostname"];
const SIZE: &[&str] = &["size", "inputsize", "sizebytes", "bytes"];
const RUN: &[&str] = &["run", "runid", "runname", "night"];
const WAIT: &[&str] = &["wait", "queuewait", "planned", "reserved"];
/// Nextflow's `duration` includes the wait in the queue, so its `realtime` comes first.
const DURATION: &[&str] = &[
    "realtime",
    "duration",
    "runtime",
    "jobruntime",
    "elapsedraw",
    "elapsed",
    "seconds",
    "minutes",
    "hours",
    "s",
    "time",
];
/// Columns that only Nextflow's traces have, and only Snakemake's benchmarks.
const NEXTFLOW: &[&str] = &["native_id", "%cpu", "peak_rss", "peak_vmem", "task_id"];
const SNAKEMAKE: &str = "h:m:s";
/// The kind of the rows of a benchmark, which names none.
const BENCHMARK: &str = "benchmark";

#[derive(Debug)]
pub(super) struct Columns {
    pub(super) kind: Option<usize>,
    /// The column of names, if it is not that of kinds too.
    pub(super) job: Option<usize>,
    pub(super) machine: Option<usize>,
    pub(super) size: Option<usize>,
    pub(super) run: Option<usize>,
    pub(super) checksum: Option<usize>,
    command: Option<usize>,
    pub(super) duration: Option<(usize, Unit)>,
    pub(super) wait: Option<(usize, Unit)>,
    /// Whether a job's name is its kind and then a tag in brackets, as in Nextflow.
    has_tagged_names: bool,
}

impl Columns {
    pub(super) fn open(source: Source<'_>, needs_durations: bool) -> Result<(Table<'_>, Self)> {
        let mut table = Table::open(source.tabular()?, &|rows| best_row(rows, header_score))?;
        let lacks_names = || {
            // Without `-P`, sacct pads its columns with spaces and cuts long names short.
            let first = table.preview().first().map_or("", |row| row.get(0));
            let hint = if first.contains("JobName") { "; write it with `sacct -P`" } else { "" };
            table.lacks("a header with the column `kind` or `job`").with_hint(hint)
        };
        let header = table.header().ok_or_else(lacks_names)?;
        let has = |name: &str| header.cells().any(|cell| cell == name);
        let marks = NEXTFLOW.iter().filter(|name| has(name)).count();
        let is_nextflow = marks + usize::from(has("realtime")) + usize::from(has("hash")) >= 2
            || (has("realtime") && (has("process") || has("duration")));
        let find = |keys: &[&str], key: fn(&str) -> String| {
            let found = keys.iter().map(|&known| table.column(|name| key(name) == known));
            found.filter_map(Result::transpose).next().transpose()
        };
        let find_time = |keys: &[&str]| -> Result<_> {
            let bare = Unit::named("ms").filter(|_| is_nextflow).unwrap_or(Unit::SECOND);
            let unit = |name| key_and_unit(name).1.or_else(|| Unit::named(name)).unwrap_or(bare);
            Ok(find(keys, |name| key_and_unit(name).0)?.map(|at| (at, unit(header.get(at)))))
        };
        let (kind, job, command) = (find(KIND, key)?, find(JOB, key)?, find(COMMAND, key)?);
        // Only beside sacct's `Elapsed` are `Planned` and `Reserved` waits.
        let waits = if has("Elapsed") || has("ElapsedRaw") { WAIT } else { &WAIT[..2] };
        let columns = Self {
            kind: kind.or(job).or(command),
            job: kind.and(job),
            machine: find(MACHINE, key)?,
            size: find(SIZE, key)?,
            run: find(RUN, key)?,
            checksum: find(&["checksum"], key)?.filter(|_| has("status") && has("wait")),
            command,
            duration: find_time(DURATION)?,
            wait: find_time(waits)?,
            has_tagged_names: is_nextflow && kind.is_none(),
        };
        if columns.kind.is_none() && !has(SNAKEMAKE) {
            return Err(lacks_names());
        }
        if needs_durations && columns.duration.is_none() {
            return Err(table.lacks("a column `duration`"));
        }
        // A tool's log has many columns, and nobody expects them to be used.
        if !(is_nextflow || has(SNAKEMAKE) || has("JobRuntime") || has("JobID")) {
            let Self { kind, job, machine, size, run, checksum, duration, wait, .. } = columns;
            let [duration, wait] = [duration, wait].map(|time| time.map(|(at, _)| at));
            let used = [kind, job, machine, size, run, checksum, command, duration, wait];
            let is_used = |at: usize| used.contains(&Some(at)) || outcome::reads(header.get(at));
            table.warn_unused(Vec::from_iter((0..header.len()).filter(|&at| !is_used(at))));
        }
        Ok((table, columns))
    }

    pub(super) fn job(&self, table: &mut Table<'_>) -> Result<JobRow> {
        let name = |column: Option<usize>| -> Result<Option<String>> {
            let cell = column.map_or("", |column| table.row().get(column));
            limits::ensure(cell.len(), MAX_NAME_BYTES, "bytes in a name")
                .map_err(|error| error.on_line(table.row().line))?;
            Ok((!cell.is_empty()).then(|| cell.to_owned()))
        };
        let (mut job, run) = (name(self.job)?, name(given(table, self.run))?);
        // GNU parallel calls this computer `:`, and Nextflow an unknown one `-`.
        let machine = name(self.machine)?.filter(|name| name != ":" && name != "-");
        let mut kind = match (name(self.kind)?.or_else(|| job.clone()), self.kind) {
            (Some(kind), _) => kind,
            (None, Some(column)) => table.text(column)?.to_owned(),
            (None, None) => BENCHMARK.to_owned(),
        };
        if let Some(end) = kind.find(" (").filter(|_| self.has_tagged_names) {
            job = Some(kind.clone());
            kind.truncate(end);
        }
        let command = given(table, self.command).map(|at| checksum(table.row().get(at)));
        let command = name(self.checksum)?.or(command);
        let size = given(table, self.size).map_or(Ok(None), |column| table.size(column))?;
        let wait = seconds(table, self.wait)?;
        Ok(JobRow { job, kind, machine, size: size.map(Decimal::to_f64), run, wait, command })
    }
}

pub(super) fn seconds(table: &mut Table<'_>, time: Option<(usize, Unit)>) -> Result<Option<f64>> {
    let Some((column, bare)) = time.filter(|time| given(table, Some(time.0)).is_some()) else {
        return Ok(None);
    };
    Ok(table.exact(column, Some(Units { bare, wanted: Unit::SECOND }))?.map(Decimal::to_f64))
}

/// The column, if the present row has a value in it.
fn given(table: &Table<'_>, column: Option<usize>) -> Option<usize> {
    column.filter(|&at| !is_missing(table.row().get(at)))
}

fn header_score(row: &Row) -> usize {
    let names = |keys: &&[&str]| row.filled().any(|name| keys.contains(&&*key_and_unit(name).0));
    if [KIND, JOB, COMMAND, &["hms"]].iter().any(names) {
        [KIND, JOB, COMMAND, MACHINE, SIZE, DURATION].into_iter().filter(names).count()
    } else {
        0
    }
}
