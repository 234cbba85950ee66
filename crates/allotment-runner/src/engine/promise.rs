//! Keeps the run's promise up to date.

use std::time::{Duration, Instant};

use allotment::RunSnapshot;
use cpu_time::ThreadTime;

use super::planning::{PAUSE_FACTOR, Planning};
use super::resume::placement;
use super::session::Session;
use crate::error::Result;
use crate::report::{Promise, Update};
use crate::state::Record;
use crate::time::rounded;

/// The least time between two promises: after a job has ended, and while none does.
const AFTER_NEWS: Duration = Duration::from_secs(1);
const WITHOUT_NEWS: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Promises {
    /// When the last one was made, in the batch's time, and when the processor may be spared again.
    last: Option<(Duration, Instant)>,
    pub(super) has_news: bool,
}

impl Promises {
    pub(super) fn renew_if_due(
        &mut self,
        session: &mut Session,
        planning: &Planning,
    ) -> Result<()> {
        let now = session.now();
        let period = if self.has_news { AFTER_NEWS } else { WITHOUT_NEWS };
        if self.last.is_some_and(|(time, rested)| now < time + period || Instant::now() < rested) {
            return Ok(());
        }
        let cost = ThreadTime::now();
        let mut snapshot =
            RunSnapshot::new(&session.run_id(), now).with_queue(session.queue.is_some());
        for planned in planning.order(session) {
            let started = session.entry(planned.job).open().and_then(|it| it.started());
            match started.zip(placement(session, planned.job)) {
                Some((since, it)) => snapshot
                    .running(it.job, it.machine, session.time(since).min(now))
                    .in_mode(it.mode),
                None => snapshot.waiting(planned.job, Some(planned.machine)).in_mode(planned.mode),
            }
        }
        let confidence = session.settings.confidence;
        let end = session.history.promise_run(session.batch, &snapshot, confidence);
        let end = end.map_err(|cause| cause.to_string());
        (self.last, self.has_news) =
            (Some((now, Instant::now() + cost.elapsed() * PAUSE_FACTOR)), false);

        (session.observer)(Update::Promise(
            end.as_ref().map(|end| end.saturating_sub(now)).map_err(String::as_str),
        ));
        let run = &session.state.replay.run;
        let end = end.ok().map(|end| rounded(run.origin - run.began + end.as_secs_f64()));
        match end.map(|end| Promise { end, confidence }) {
            promise if promise == run.promise => Ok(()),
            promise => session.state.record(Record::Promise(promise)),
        }
    }
}
