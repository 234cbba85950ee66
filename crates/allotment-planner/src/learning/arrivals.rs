//! Tells a stream of jobs from a batch.

use std::time::Duration;

/// So many arrivals in the midst of the work make a stream.
const STREAM: u32 = 4;
/// A stream has ended after a silence of this many usual gaps.
const SILENCE: u32 = 16;
/// The usual gap is a mean over about this many.
const MEMORY: u32 = 16;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Arrivals {
    count: u32,
    last: Duration,
    gap: Duration,
    /// Whether a job has finished since the last arrival that was counted.
    has_progressed: bool,
}

impl Arrivals {
    pub(crate) fn note_finish(&mut self) {
        self.has_progressed = true;
    }

    /// Jobs have come while others were there. A batch that is handed over in pieces counts once.
    pub(crate) fn note_arrival(&mut self, now: Duration) {
        if !std::mem::take(&mut self.has_progressed) {
            return;
        }
        if self.count >= STREAM && self.is_silent(now) {
            self.count /= 4;
        } else if self.count > 0 {
            let gap = now.saturating_sub(self.last);
            self.gap = (self.gap - self.gap / self.count).saturating_add(gap / self.count);
        }
        (self.count, self.last) = (self.count.min(MEMORY) + 1, now);
    }

    fn is_silent(&self, now: Duration) -> bool {
        now.saturating_sub(self.last) > self.gap.saturating_mul(SILENCE)
    }

    /// Whether more jobs are likely to come before a plan of this length is done.
    pub(crate) fn would_outdate(&self, makespan: Duration, now: Duration) -> bool {
        self.count >= STREAM && !self.is_silent(now) && self.gap <= makespan.saturating_mul(2)
    }
}
