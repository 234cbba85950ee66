//! Tells the rows that time a whole, successful run from the others.

use super::columns::{Columns, seconds};
use crate::error::Result;
use crate::output::text::quoted;
use crate::table::heading::{is_total, key};
use crate::table::{Table, is_missing};

/// Columns of words such as `COMPLETED`, of numbers that are 0 for a success, and of yes or no.
const STATUS: [&str; 5] = ["status", "state", "result", "outcome", "conclusion"];
const EXIT: [&str; 6] = ["exit", "exitcode", "exitval", "exitstatus", "returncode", "signal"];
const SUCCESS: [&str; 2] = ["success", "succeeded"];

/// How the words for a success begin, and those for a run that was cut short or is not over.
const GOOD: &str = "complet done ok succe pass finish cached true yes cd";
const BAD: &str = "fail error cancel abort kill time dead outof oom nodefail bootfail preempt \
    requeu resiz revok suspend stop pend run queue wait submit new skip lost interrupt crash \
    incomplet unsucce completing configuring inprogress false not";
/// Whole words, most of them Slurm's short forms.
const BAD_CODES: &str = "no f ca to nf pd r pr bf dl cg s rq";

/// Whether a column of this name says how a run ended.
pub(super) fn reads(name: &str) -> bool {
    STATUS.iter().chain(&EXIT).chain(&SUCCESS).any(|known| key(name) == *known)
}

pub(super) fn status_column(table: &Table<'_>) -> Option<usize> {
    columns(table, &STATUS).first().copied()
}

fn columns(table: &Table<'_>, keys: &[&str]) -> Vec<usize> {
    let names = table.header().into_iter().flat_map(|header| header.cells()).enumerate();
    names.filter(|(_, name)| keys.contains(&&*key(name))).map(|(at, _)| at).collect()
}

/// The first line and the count of some rows.
type Count = Option<(u64, usize)>;

#[derive(Default)]
pub(super) struct Sieve {
    status: Vec<usize>,
    exit: Vec<usize>,
    success: Vec<usize>,
    /// sacct's `JobID` and `JobName`, which show the steps of a job.
    ids: Vec<usize>,
    names: Vec<usize>,
    /// Whether `run` wrote the file, which records failures on purpose.
    is_own: bool,
    /// The runs since the last row of totals, and their sum.
    since_total: (usize, f64),
    failed: Count,
    untimed: Count,
    totals: Count,
    unknown_word: Option<(u64, String)>,
}

impl Sieve {
    pub(super) fn new(table: &Table<'_>) -> Self {
        let names = columns(table, &["jobname"]);
        let ids = columns(table, if names.is_empty() { &[] } else { &["jobid", "jobidraw"] });
        Self {
            status: columns(table, &STATUS),
            exit: columns(table, &EXIT),
            success: columns(table, &SUCCESS),
            is_own: !columns(table, &["checksum"]).is_empty(),
            ids,
            names,
            ..Self::default()
        }
    }

    /// The run time of the present row; `None` if it does not count.
    pub(super) fn seconds(&mut self, table: &mut Table<'_>, at: &Columns) -> Result<Option<f64>> {
        let line = table.row().line;
        let pass_over = |count: &mut Count| {
            count.get_or_insert((line, 0)).1 += 1;
            Ok(None)
        };
        if self.is_step(table) {
            return Ok(None);
        }
        if self.has_failed(table) {
            return if self.is_own { Ok(None) } else { pass_over(&mut self.failed) };
        }
        let Some(seconds) = seconds(table, at.duration)? else {
            return pass_over(&mut self.untimed);
        };
        // A job may be called `total` too, but is not as long as the rows above it together.
        let (count, sum) = self.since_total;
        let is_sum = (count > 1 || self.totals.is_some()) && seconds >= 0.99 * sum;
        if is_sum && !self.is_own && table.row().filled().take(1).any(is_total) {
            self.since_total = (0, 0.0);
            return pass_over(&mut self.totals);
        }
        self.since_total = (count + 1, sum + seconds);
        Ok(Some(seconds))
    }

    /// sacct lists each job and then its steps, as `11.batch` or `11.0`.
    fn is_step(&self, table: &Table<'_>) -> bool {
        let row = table.row();
        let is_step_id =
            |id: &str| id.starts_with(|c: char| c.is_ascii_digit()) && id.contains('.');
        match self.ids.first() {
            Some(&id) => is_step_id(row.get(id)),
            None => self.names.iter().any(|&at| matches!(row.get(at), "batch" | "extern")),
        }
    }

    fn has_failed(&mut self, table: &Table<'_>) -> bool {
        let row = table.row();
        let is_error = |code: &str| code.bytes().any(|digit| matches!(digit, b'1'..=b'9'));
        let is_no = |&at: &usize| matches!(&*key(row.get(at)), "0" | "false" | "no" | "n");
        let mut has_failed =
            self.exit.iter().any(|&at| is_error(row.get(at))) || self.success.iter().any(is_no);
        for cell in self.status.iter().map(|&at| row.get(at)).filter(|cell| !is_missing(cell)) {
            let word = cell.replace(['_', ' ', '-'], "").to_ascii_lowercase();
            let begins_as = |list: &str| list.split(' ').any(|start| word.starts_with(start));
            if word.starts_with(|c: char| c.is_ascii_digit()) {
                has_failed |= is_error(&word) && word != "200";
            } else if begins_as(BAD) || BAD_CODES.split(' ').any(|code| code == word) {
                has_failed = true;
            } else if !begins_as(GOOD) {
                self.unknown_word.get_or_insert_with(|| (row.line, quoted(cell)));
            }
        }
        has_failed
    }

    pub(super) fn warnings(self) -> impl Iterator<Item = String> {
        let counts = [
            ("rows of runs that failed or did not finish", self.failed),
            ("rows without a duration", self.untimed),
            ("rows of totals", self.totals),
        ];
        let passed_over = counts.into_iter().filter_map(|(rows, count)| {
            count.map(|(line, count)| format!("{rows} are passed over: {count}, from line {line}"))
        });
        passed_over.chain(self.unknown_word.map(|(line, word)| {
            format!("line {line}: the status {word} is not known, and counts as a success")
        }))
    }
}
