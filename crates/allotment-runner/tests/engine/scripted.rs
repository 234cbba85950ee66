//! A backend on a clock of its own, so that a night passes in a moment.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use allotment_runner::{Attempt, Backend, End, Event, Exit, Queue, RunError};

const EPOCH: f64 = 1e9;

struct Open {
    attempt: Attempt,
    /// When it may leave the queue.
    eligible: f64,
    /// When it started, and when and how it ends.
    run: Option<(f64, f64, Exit)>,
}

/// A job's command is its script: a word for each attempt, of which the last repeats. A word is the
/// seconds that the attempt takes, perhaps with `:fail`, `:lost` or `:short` after them.
#[derive(Default)]
pub(crate) struct Scripted {
    /// With a queue, each attempt waits there for so many seconds, and for those before it.
    pub(crate) queue: Option<(Queue, f64)>,
    /// Milliseconds since the epoch, for a test's requests to read.
    pub(crate) clock: Arc<AtomicU64>,
    /// All that it was given, in order.
    pub(crate) given: Vec<Attempt>,
    pub(crate) most_open: usize,
    open: Vec<Open>,
    tries: HashMap<String, usize>,
    succeeded: Vec<String>,
    events: Vec<Event>,
}

impl Scripted {
    pub(crate) fn with_queue(ahead: usize, wait: f64) -> Self {
        let mut queue = Queue::default();
        queue.ahead = Some(ahead);
        Self { queue: Some((queue, wait)), ..Self::default() }
    }

    fn advance(&mut self) {
        let now = self.now();
        for Open { attempt, run, .. } in
            self.open.extract_if(.., |it| it.run.as_ref().is_some_and(|run| run.1 <= now))
        {
            let (start, end, exit) = run.unwrap();
            self.succeeded.extend((exit == Exit::Code(0)).then(|| attempt.id.clone()));
            self.events.push(Event::Ended(attempt.id, End::new(exit, Some(start), end)));
        }
        for Open { attempt, eligible, run } in &mut self.open {
            if run.is_some()
                || *eligible > now
                || !attempt.after.iter().all(|it| self.succeeded.contains(it))
            {
                continue;
            }
            let tries = self.tries.entry(attempt.name.clone()).or_default();
            let script = attempt.command.last().unwrap();
            let word = script.split(' ').take(*tries + 1).last().unwrap();
            *tries += 1;
            let (seconds, exit) = match word.split_once(':') {
                None => (word, Exit::Code(0)),
                Some((seconds, "lost")) => (seconds, Exit::Lost),
                Some((seconds, "short")) => (seconds, Exit::NeedsMoreTime(Duration::from_mins(1))),
                Some((seconds, _)) => (seconds, Exit::Code(1)),
            };
            *run = Some((now, now + seconds.parse::<f64>().unwrap(), exit));
            if self.queue.is_some() {
                self.events.push(Event::Started(attempt.id.clone(), attempt.machine.clone(), now));
            }
        }
    }
}

impl Backend for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn now(&self) -> f64 {
        EPOCH + self.clock.load(Ordering::Relaxed) as f64 / 1e3
    }

    fn queue(&self) -> Option<Queue> {
        self.queue.as_ref().map(|it| it.0.clone())
    }

    fn start(&mut self, attempt: Attempt) -> Result<(), RunError> {
        assert!(self.open.iter().all(|it| it.attempt.name != attempt.name), "twice at once");
        let eligible = self.now() + self.queue.as_ref().map_or(0.0, |it| it.1);
        self.given.push(attempt.clone());
        self.open.push(Open { attempt, eligible, run: None });
        self.most_open = self.most_open.max(self.open.len());
        Ok(())
    }

    fn adopt(&mut self, attempt: Attempt) {
        assert!(self.open.iter().any(|it| it.attempt.id == attempt.id));
    }

    fn stop(&mut self, id: &str) {
        let now = self.now();
        for it in self.open.extract_if(.., |it| it.attempt.id == id) {
            let start = it.run.map(|run| run.0);
            let exit = if start.is_some() { Exit::Signal(15) } else { Exit::NotStarted };
            self.events.push(Event::Ended(it.attempt.id, End::new(exit, start, now)));
        }
    }

    fn wait(&mut self, timeout: Duration) -> Result<Vec<Event>, RunError> {
        self.advance();
        if self.events.is_empty() {
            self.clock.fetch_add(timeout.as_millis() as u64, Ordering::Relaxed);
            self.advance();
        }
        assert!(self.now() < EPOCH + 1e5, "the run never ends");
        Ok(std::mem::take(&mut self.events))
    }
}
