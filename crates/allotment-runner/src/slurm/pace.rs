//! How often the controller is called.

use std::time::{Duration, Instant};

/// So many jobs may be submitted at once, and after that one in each interval.
const BURST: u32 = 60;
const INTERVAL: Duration = Duration::from_millis(200);
/// The queue is asked this often at most, and less often the longer nothing happens.
const SHORTEST_POLL: Duration = Duration::from_secs(2);
const LONGEST_POLL: Duration = Duration::from_secs(30);
/// When all that is missing is Slurm's word on jobs that have exited.
const LAST_POLL: Duration = Duration::from_millis(200);
/// The marks are listed this often at most, and at least.
const LOOKS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));

#[derive(Debug)]
pub(super) struct Pace {
    /// When the submissions so far would end if they came one in each interval.
    booked: Instant,
    /// While Slurm takes no more jobs: since when, and when it was last asked.
    full: Option<(Instant, Instant)>,
    /// When a job was last submitted, started or exited.
    active: Instant,
    /// `None` if the next poll must not wait.
    polled: Option<Instant>,
    looked: Instant,
}

impl Pace {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { booked: now, full: None, active: now, polled: Some(now), looked: now }
    }

    pub(super) fn may_submit(&self) -> bool {
        let is_full = self.full.is_some_and(|(since, asked)| {
            asked.elapsed() < (asked - since).clamp(SHORTEST_POLL, LONGEST_POLL)
        });
        !is_full && self.booked < Instant::now() + INTERVAL * BURST
    }

    pub(super) fn note_submission(&mut self, was_full: bool) {
        let now = Instant::now();
        self.booked = self.booked.max(now) + INTERVAL;
        self.full = was_full.then(|| (self.full.map_or(now, |(since, _)| since), now));
        if !was_full {
            self.active = now;
        }
    }

    /// A job has left the queue, so there may be room.
    pub(super) fn note_end(&mut self) {
        self.full = None;
    }

    pub(super) fn note_mark(&mut self) {
        self.active = Instant::now();
    }

    pub(super) fn hurry(&mut self) {
        self.polled = None;
    }

    pub(super) fn is_poll_due(&self, have_all_exited: bool) -> bool {
        let quiet = self.active.elapsed();
        let period = match have_all_exited {
            true => (quiet / 2).clamp(LAST_POLL, LONGEST_POLL),
            false => (quiet / 10).clamp(SHORTEST_POLL, LONGEST_POLL),
        };
        self.polled.is_none_or(|polled| polled.elapsed() > period)
    }

    pub(super) fn note_poll(&mut self) {
        self.polled = Some(Instant::now());
    }

    /// Whether to list the marks now.
    pub(super) fn takes_look(&mut self) -> bool {
        let is_due = self.looked.elapsed() > (self.active.elapsed() / 20).clamp(LOOKS.0, LOOKS.1);
        if is_due {
            self.looked = Instant::now();
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_bounded_and_a_full_queue_is_left_alone_until_a_job_ends() {
        let (mut pace, began, mut sent) = (Pace::new(), Instant::now(), 0);
        while pace.may_submit() {
            pace.note_submission(false);
            sent += 1;
        }
        assert!(sent >= BURST && INTERVAL * (sent - BURST) <= began.elapsed() + INTERVAL);
        let mut pace = Pace::new();
        pace.note_submission(true);
        assert!(!pace.may_submit());
        pace.note_end();
        assert!(pace.may_submit());
    }
}
