//! When a run must stop.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::Ticks;

/// Stops a run from another thread. Clones share the flag, and it stays set.
#[derive(Clone, Debug, Default)]
pub struct CancelFlag(Arc<AtomicBool>);

impl CancelFlag {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks every run that watches this flag to return its best schedule now.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum StopReason {
    /// The scheduler had nothing more to do: it proved its answer best, or made its one pass.
    Finished,
    /// The work units ran out.
    WorkLimit,
    /// The time ran out.
    TimeLimit,
    /// The cancel flag was set.
    Cancelled,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Finished => "finished",
            Self::WorkLimit => "work limit",
            Self::TimeLimit => "time limit",
            Self::Cancelled => "cancelled",
        })
    }
}

/// The best schedule of a run so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Its makespan.
    pub makespan: Ticks,
    /// The proved bound on the makespan of a complete schedule.
    pub lower_bound: Ticks,
    /// How many jobs it leaves out.
    pub unplaced: usize,
}

impl Progress {
    /// A report, for a scheduler to pass to [`Meter::report`].
    pub fn new(makespan: Ticks, lower_bound: Ticks, unplaced: usize) -> Self {
        Self { makespan, lower_bound, unplaced }
    }
}

type Observer = Arc<dyn Fn(Progress) + Send + Sync>;

/// Limits on a run; the first one reached ends it.
///
/// With work units alone, one seed gives one answer on every machine. A unit is roughly a
/// nanosecond of one core. The default sets no limit of its own: the scheduler then picks a number
/// of work units that scales with the problem.
#[derive(Clone, Default)]
pub struct Budget {
    work: Option<u64>,
    time: Option<Duration>,
    cancel: Option<CancelFlag>,
    observer: Option<Observer>,
}

impl Budget {
    /// This many work units.
    pub fn work(units: u64) -> Self {
        Self::default().with_work(units)
    }

    /// This much wall time.
    pub fn time(limit: Duration) -> Self {
        Self::default().with_time(limit)
    }

    /// Also limits the work units.
    #[must_use]
    pub fn with_work(self, units: u64) -> Self {
        Self { work: Some(units), ..self }
    }

    /// Also limits the wall time.
    #[must_use]
    pub fn with_time(self, limit: Duration) -> Self {
        Self { time: Some(limit), ..self }
    }

    /// Also stops when this flag is set.
    #[must_use]
    pub fn with_cancel(self, flag: CancelFlag) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Calls `observer`, on a thread of the run, as the best schedule improves.
    #[must_use]
    pub fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Starts the clock, for a scheduler. `default_work` applies if neither limit is set.
    pub fn start(&self, default_work: u64) -> Meter {
        let mut budget = self.clone();
        if budget.time.is_none() {
            budget.work.get_or_insert(default_work);
        }
        let mut meter = Meter {
            budget,
            started: Instant::now(),
            spent: 0,
            next_look: 0,
            time_share: 0.0,
            stop: None,
        };
        meter.spend(0);
        meter
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Budget")
            .field("work", &self.work)
            .field("time", &self.time)
            .field("cancel", &self.cancel)
            .finish_non_exhaustive()
    }
}

/// Work units between looks at the clock and the flag: a look costs about 30.
const LOOK_INTERVAL: u64 = 4096;

/// A running [`Budget`], which a scheduler charges as it works. A clone keeps the clock and counts
/// its own work, so each thread of a run can have one.
#[derive(Clone, Debug)]
pub struct Meter {
    budget: Budget,
    started: Instant,
    spent: u64,
    next_look: u64,
    time_share: f64,
    stop: Option<StopReason>,
}

impl Meter {
    /// Charges work units. Returns whether the run may go on.
    #[inline]
    pub fn spend(&mut self, units: u64) -> bool {
        self.spent = self.spent.saturating_add(units);
        if self.spent >= self.next_look {
            self.look();
        }
        self.stop.is_none()
    }

    fn look(&mut self) {
        let work = self.budget.work.unwrap_or(u64::MAX);
        self.next_look = self.spent.saturating_add(LOOK_INTERVAL).min(work);
        if let Some(limit) = self.budget.time {
            let share = self.elapsed().as_secs_f64() / limit.as_secs_f64();
            self.time_share = if limit.is_zero() { 1.0 } else { share };
        }
        let cancelled = self.budget.cancel.as_ref().is_some_and(CancelFlag::is_cancelled);
        self.stop = (self.stop)
            .or(cancelled.then_some(StopReason::Cancelled))
            .or((self.spent >= work).then_some(StopReason::WorkLimit))
            .or((self.time_share >= 1.0).then_some(StopReason::TimeLimit));
    }

    /// Why the run must stop, once it must.
    #[inline]
    pub fn stop_reason(&self) -> Option<StopReason> {
        self.stop
    }

    /// The share of the budget that is used, from 0 to 1, by which a scheduler paces its phases.
    pub fn share_used(&self) -> f64 {
        if self.stop.is_some() {
            return 1.0;
        }
        let work_share = self.budget.work.map_or(0.0, |work| self.spent as f64 / work as f64);
        work_share.max(self.time_share)
    }

    /// A budget of this share of the limits, for one phase of the run. It keeps the cancel flag and
    /// the observer.
    pub fn part(&self, share: f64) -> Budget {
        let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        let work = self.budget.work.map(|work| (work as f64 * share) as u64);
        let time = self
            .budget
            .time
            .map(|time| Duration::try_from_secs_f64(time.as_secs_f64() * share).unwrap_or(time));
        Budget { work, time, ..self.budget.clone() }
    }

    /// The size of the whole budget in work units, with a unit for each nanosecond of a time limit.
    pub fn nominal_work(&self) -> u64 {
        let by_time = self.budget.time.and_then(|time| time.as_nanos().try_into().ok());
        self.budget.work.into_iter().chain(by_time).min().unwrap_or(u64::MAX)
    }

    /// The work units charged so far.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// The wall time since the start.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Tells the budget's observer, if it has one.
    pub fn report(&self, progress: Progress) {
        if let Some(observer) = &self.budget.observer {
            observer(progress);
        }
    }
}
