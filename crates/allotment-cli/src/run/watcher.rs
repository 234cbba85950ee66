//! Shows a run's progress, promise and failures, and adds its run times to the history.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use allotment::io::{Batch, PastRun, RunTimeLog, terminal_safe};
use allotment::{JobId, Labels};
use allotment_runner::{AttemptReport, Exit, Update};
use indicatif::ProgressBar;

use super::signals;
use super::summary::clock;
use crate::terminal;
use crate::text::{counted, duration, level};

const TAIL_LINES: usize = 10;
const TAIL_BYTES: u64 = 4096;
const TAIL_LETTERS: usize = 200;
/// Without a terminal, a promise is told again once it has moved by this share of the time left,
/// and by this much.
const NEWS: (f64, Duration) = (0.1, Duration::from_secs(5));

pub(super) struct Watcher<'a> {
    batch: &'a Batch,
    /// `None` after a write has failed.
    log: Option<RunTimeLog>,
    history: &'a Path,
    confidence: f64,
    line: ProgressBar,
    /// The promised end, if there is one: the latest, and the last that got a line of its own.
    promise: Option<SystemTime>,
    told: Option<Option<SystemTime>>,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        log: RunTimeLog,
        history: &'a Path,
        confidence: f64,
    ) -> Self {
        let line = terminal::progress("{spinner} {elapsed} {bar:20} {wide_msg}");
        line.set_length(batch.problem().job_count() as u64);
        Self { batch, log: Some(log), history, confidence, line, promise: None, told: None }
    }

    pub(super) fn hear(&mut self, update: Update<'_>) {
        match update {
            Update::Resumed { began, done, adopted, .. } => {
                let running =
                    (adopted > 0).then(|| format!(", and {adopted} that run or are queued"));
                let kept = counted(done, "done job") + &running.unwrap_or_default();
                self.tell(
                    "resuming",
                    format_args!("the run that began {} keeps {kept}", clock(began)),
                );
            }
            Update::Started { job, machine, .. } if self.line.is_hidden() => {
                self.tell("started", format_args!("{} on {machine}", self.batch.job(job)))
            }
            Update::Ended { job, attempt, row, .. } => {
                row.into_iter().for_each(|row| self.record(row));
                self.tell_of_end(job, attempt);
            }
            Update::Progress { done, running, given_up, .. } => {
                let all = self.batch.problem().job_count();
                let mut message = format!("{done} of {all} done, {running} under way");
                message.extend((given_up > 0).then(|| format!(", {given_up} failed or skipped")));
                message.extend(self.promise.map(|end| format!("; {}", self.sentence(end))));
                self.line.set_position((done + given_up) as u64);
                self.line.set_message(message);
            }
            Update::Promise(left) => self.tell_of_promise(left),
            Update::Paused => self.line.suspend(signals::suspend),
            Update::Warning(warning) => self.tell("warning", warning),
            _ => {}
        }
    }

    fn tell(&self, kind: &str, message: impl Display) {
        self.line.suspend(|| terminal::tell(kind, message));
    }

    fn sentence(&self, end: SystemTime) -> String {
        // The clock shows whole seconds, and must not show one too few.
        format!(
            "{} certain to end by {}",
            level(self.confidence),
            clock(end + Duration::from_secs(1))
        )
    }

    fn tell_of_promise(&mut self, left: Result<Duration, &str>) {
        self.promise = left.ok().and_then(|left| SystemTime::now().checked_add(left));
        let is_news = match (self.told, self.promise, left) {
            (None, ..) => true,
            _ if !self.line.is_hidden() => false,
            (Some(Some(told)), Some(end), Ok(left)) => {
                let moved = end.duration_since(told).unwrap_or_else(|it| it.duration());
                moved > left.mul_f64(NEWS.0).max(NEWS.1)
            }
            (Some(told), end, _) => told.is_some() != end.is_some(),
        };
        match (self.promise, left) {
            _ if !is_news => return,
            (Some(end), Ok(left)) => self.tell(
                "promise",
                format_args!("{}, in {}", self.sentence(end), duration(left.as_secs_f64())),
            ),
            (_, cause) => self.tell("no promise", cause.err().unwrap_or("the end is too far off")),
        }
        self.told = Some(self.promise);
    }

    fn record(&mut self, row: &PastRun) {
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.append(row)) {
            self.log = None;
            self.tell("warning", format_args!("cannot add to {}: {error}", self.history.display()));
        }
    }

    fn tell_of_end(&self, job: JobId, attempt: &AttemptReport) {
        let AttemptReport { machine, exit, log, start, end, .. } = attempt;
        let (job, took) = (self.batch.job(job), duration(end - start));
        match exit {
            Exit::Code(0) | Exit::Stopped if !self.line.is_hidden() => {}
            Exit::Code(0) => self.tell("done", format_args!("{job} on {machine}, in {took}")),
            Exit::Stopped => self.tell("stopped", format_args!("{job} on {machine}, after {took}")),
            _ => self.line.suspend(|| {
                let tail = tail(log).unwrap_or_default();
                let more = (!tail.is_empty()).then(|| format!("; {} ends with", log.display()));
                let kind = if exit.is_failure() { "failed" } else { "warning" };
                terminal::tell(
                    kind,
                    format_args!("{job} on {machine}: {exit}{}", more.unwrap_or_default()),
                );
                // With standard error closed there is nobody left to tell.
                let _ = io::stderr().write_all(tail.as_bytes());
            }),
        }
    }
}

/// The last lines of a log, each marked, cut short and safe for a terminal.
fn tail(log: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().skip(text.lines().count().saturating_sub(TAIL_LINES));
    let shown = |line: &str| {
        // Of a line that was drawn again and again, as a progress bar is, only the last counts.
        let line =
            line.rsplit('\r').find(|it| !it.is_empty()).unwrap_or_default().replace('\t', "    ");
        let safe = terminal_safe(&line);
        let cut = safe.char_indices().nth(TAIL_LETTERS).map(|(at, _)| at);
        format!("  | {}{}\n", &safe[..cut.unwrap_or(safe.len())], cut.map_or("", |_| "…"))
    };
    Ok(lines.map(shown).collect())
}
