//! Between the caller's `Duration`s and the solver's ticks.

use std::time::Duration;

use allotment_core::{Problem, Ticks};

use crate::time::from_nanos;

/// Counts ticks from the time of a plan. It rounds so that what fits in ticks fits in truth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    pub(super) now: Duration,
    nanos_per_tick: u128,
}

impl Clock {
    pub(super) fn exact(now: Duration) -> Self {
        Self { now, nanos_per_tick: 1 }
    }

    pub(super) fn coarser(self) -> Self {
        Self { nanos_per_tick: self.nanos_per_tick * 1000, ..self }
    }

    pub(super) fn is_exact(self) -> bool {
        self.nanos_per_tick == 1
    }

    /// Ticks that last at least this long.
    pub(super) fn ticks(self, span: Duration) -> Ticks {
        span.as_nanos().div_ceil(self.nanos_per_tick).min(Problem::MAX_TIME.into()) as Ticks
    }

    /// The first tick that is not before this time.
    pub(super) fn opening(self, time: Duration) -> Ticks {
        self.ticks(time.saturating_sub(self.now))
    }

    /// The last tick that is not after this time; `None` if no schedule lasts until then.
    pub(super) fn closing(self, time: Duration) -> Option<Ticks> {
        let ticks = time.saturating_sub(self.now).as_nanos() / self.nanos_per_tick;
        (ticks < Problem::MAX_TIME.into()).then_some(ticks as Ticks)
    }

    pub(super) fn span(self, ticks: Ticks) -> Duration {
        from_nanos(u128::from(ticks).saturating_mul(self.nanos_per_tick))
    }

    pub(super) fn time(self, tick: Ticks) -> Duration {
        self.now.saturating_add(self.span(tick))
    }
}
