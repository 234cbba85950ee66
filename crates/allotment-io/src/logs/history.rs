//! Who won a contested resource, round by round.

use std::io::Read;

use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::logs::swf::{self, SwfLog};
use crate::output::text::quoted;
use crate::table::{Table, header_with, same_name};
use crate::values::labels::{Collector, Labelled};
use crate::values::names::natural;

/// The winner of each round, and perhaps the kind of request, in the order of time.
///
/// ```
/// let history = allotment_io::History::read("bob\nalice\nbob\n".as_bytes())?;
/// assert_eq!(history.players(), ["alice", "bob"]);
/// assert_eq!(history.winners(), [1, 0, 1]);
/// # Ok::<(), allotment_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    winners: Labelled,
    kinds: Option<Labelled>,
    warnings: Vec<String>,
}

impl History {
    /// Reads one winner a line, a table with a `winner` column and an optional `kind`, or an SWF
    /// log, whose users win in the order in which their jobs start.
    ///
    /// # Errors
    /// If reading fails, or the content is empty, malformed, ambiguous or past a limit.
    pub fn read(input: impl Read) -> Result<Self> {
        let source = Source::open(input)?.filled("one winner a line")?.tabular()?;
        let mut history =
            if swf::is_log(&source) { from_log(source)? } else { from_table(source)? };
        if history.winners.items.is_empty() {
            return Err(Error::new("the history has no rounds"));
        }
        history.warnings.extend(history.winners.lookalike_warning());
        history.warnings.extend(history.kinds.as_ref().and_then(Labelled::lookalike_warning));
        Ok(history.sorted())
    }

    fn sorted(self) -> Self {
        let kinds = self.kinds.map(|kinds| kinds.sorted(natural));
        Self { winners: self.winners.sorted(natural), kinds, ..self }
    }

    /// The winners' names, each once, in natural order (`u2` before `u10`).
    pub fn players(&self) -> &[String] {
        &self.winners.names
    }

    /// Each round's winner, as a position in [`players`](Self::players).
    pub fn winners(&self) -> &[usize] {
        &self.winners.items
    }

    /// The names of the kinds, in natural order; none if the file has no `kind` column.
    pub fn kind_names(&self) -> &[String] {
        self.kinds.as_ref().map_or(&[], |kinds| &kinds.names)
    }

    /// Each round's kind, as a position in [`kind_names`](Self::kind_names).
    pub fn kinds(&self) -> Option<&[usize]> {
        self.kinds.as_ref().map(|kinds| kinds.items.as_slice())
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn from_log(source: Source<'_>) -> Result<History> {
    let (mut log, mut starts, mut nameless) = (SwfLog::of(source), Vec::new(), 0);
    while let Some((job, start)) = log.next_with_start()? {
        match job.user {
            Some(user) => starts.push((start, job.number, user)),
            None => nameless += 1,
        }
    }
    starts.sort_unstable();
    let skipped = log.skipped() + nameless;
    let jobs = skipped + starts.len();
    let warning = format!("{skipped} of {jobs} jobs are skipped: their times or user are unknown");
    if starts.is_empty() && skipped > 0 {
        return Err(Error::new(warning));
    }
    let mut winners = Collector::default();
    starts.iter().try_for_each(|(_, _, user)| winners.push(&user.to_string()))?;
    let warnings = (skipped > 0).then_some(warning).into_iter().collect();
    Ok(History { winners: winners.finish(), kinds: None, warnings })
}

fn from_table(source: Source<'_>) -> Result<History> {
    let mut table = Table::open(source, &|rows| header_with(rows, "winner"))?;
    let find = |wanted| table.column(|name| same_name(name, wanted));
    let (winner, kind) = (find("winner")?, find("kind")?);
    let rows = table.preview();
    let has_other_header = rows.first().is_some_and(|row| same_name(row.get(0), "kind"));
    if winner.is_none() && (has_other_header || rows.iter().any(|row| row.width() > 1)) {
        return Err(table.lacks("one winner a line, or a header with the column `winner`"));
    }
    let (mut winners, mut kinds) = (Collector::default(), Collector::default());
    while table.advance()? {
        let on_line = |error: Error| error.on_line(table.row().line);
        winners.push(table.text(winner.unwrap_or(0))?).map_err(on_line)?;
        kind.map_or(Ok(()), |kind| kinds.push(table.text(kind)?)).map_err(on_line)?;
    }
    table.refuse_total()?;
    let (winners, mut warnings) = (winners.finish(), table.finish()?);
    if winner.is_none()
        && let [1, others @ ..] = &winners.counts()[..]
        && others.iter().min().is_some_and(|&fewest| fewest > 1)
    {
        warnings.push(format!(
            "the first winner, {}, never wins again; if that is a header, call it `winner`",
            quoted(&winners.names[0])
        ));
    }
    Ok(History { winners, kinds: kind.map(|_| kinds.finish()), warnings })
}
