//! A machine: what the caller says about it, and what it is doing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;
use std::ops::{Bound, Range, RangeBounds, RangeInclusive};
use std::time::Duration;

use allotment_core::{Problem, Speed};

use super::clock::saturating_nanos;
use super::error::{PlannerError, name};

const SPEEDS: RangeInclusive<f64> = 1e-6..=1e6;
/// Speeds are kept as whole millionths, so that run times are the same on every processor.
const SPEED_STEPS: u64 = 1_000_000;

/// What a [`Planner`](crate::Planner) knows of a machine.
///
/// It has one slot and speed 1, and is always available, unless you say otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct MachineSpec {
    slots: usize,
    speed: f64,
    windows: Option<Vec<Range<Duration>>>,
}

impl Default for MachineSpec {
    fn default() -> Self {
        Self::new()
    }
}

impl MachineSpec {
    /// A machine with the defaults.
    pub fn new() -> Self {
        Self { slots: 1, speed: 1.0, windows: None }
    }

    /// Lets it run this many jobs at once, each at its full speed.
    #[must_use]
    pub fn with_slots(self, slots: usize) -> Self {
        Self { slots, ..self }
    }

    /// Sets the speed, from a millionth to a million, to six decimals. At 2, a job made by
    /// [`JobSpec::new`](crate::JobSpec::new) takes half as long.
    #[must_use]
    pub fn with_speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// Adds a span of time: `from..until`, `from..` or `..until`. A machine with windows is
    /// available in them only, and each job runs inside one. Windows that meet count as one.
    #[must_use]
    pub fn with_window(mut self, window: impl RangeBounds<Duration>) -> Self {
        let time = |bound, unbounded| match bound {
            Bound::Included(&time) | Bound::Excluded(&time) => time,
            Bound::Unbounded => unbounded,
        };
        let from = time(window.start_bound(), Duration::ZERO);
        self.windows.get_or_insert_default().push(from..time(window.end_bound(), Duration::MAX));
        self
    }

    /// Replaces the windows. With none the machine gets no more jobs, which drains it.
    #[must_use]
    pub fn with_windows(self, windows: impl IntoIterator<Item = Range<Duration>>) -> Self {
        Self { windows: Some(windows.into_iter().collect()), ..self }
    }
}

/// A checked [`MachineSpec`].
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub(super) slots: usize,
    pub(super) speed: Speed,
    /// In order, with gaps between them.
    pub(super) windows: Vec<Range<Duration>>,
}

impl Offer {
    /// Checks a machine that joins others with so many lanes.
    pub(super) fn new(
        id: &(impl Debug + ?Sized),
        spec: MachineSpec,
        other_lanes: usize,
    ) -> Result<Self, PlannerError> {
        let MachineSpec { slots, speed, windows } = spec;
        let mut windows = windows.unwrap_or_else(|| vec![Duration::ZERO..Duration::MAX]);
        if slots == 0 {
            return Err(PlannerError::NoSlots { machine: name(id) });
        }
        if !SPEEDS.contains(&speed) {
            return Err(PlannerError::BadSpeed { machine: name(id), speed });
        }
        if let Some(window) = windows.iter().find(|window| window.end < window.start) {
            let (from, until) = (window.start, window.end);
            return Err(PlannerError::BackwardWindow { machine: name(id), from, until });
        }
        windows.sort_by_key(|window| window.start);
        windows.dedup_by(|later, earlier| {
            let meet = later.start <= earlier.end;
            if meet {
                earlier.end = earlier.end.max(later.end);
            }
            meet
        });
        let speed = Speed::ratio((speed * SPEED_STEPS as f64).round() as u64, SPEED_STEPS);
        let offer = Self { slots, speed, windows };
        if offer.lanes() > Problem::MAX_LANES - other_lanes {
            return Err(PlannerError::TooManyLanes { machine: name(id) });
        }
        Ok(offer)
    }

    pub(super) fn lanes(&self) -> usize {
        self.slots.saturating_mul(self.windows.len().max(1))
    }

    pub(super) fn time_for(&self, work: Duration) -> Duration {
        let (done, taken) = self.speed.as_ratio();
        saturating_nanos((work.as_nanos() * u128::from(taken)).div_ceil(done.into()))
    }

    /// Whether one window holds a job that starts now.
    pub(super) fn has_room(&self, now: Duration, run_time: Duration) -> bool {
        let window = self.windows.get(self.windows.partition_point(|window| window.end < now));
        window.is_some_and(|window| window.start <= now && run_time <= window.end - now)
    }
}

#[derive(Clone, Debug)]
pub(super) struct MachineEntry<J> {
    pub(super) offer: Offer,
    /// The running job of each slot that has one.
    pub(super) running: BTreeMap<usize, J>,
    free_slots: BTreeSet<usize>,
    /// Its jobs in the last plan, by start. Some may since have started, moved or gone.
    pub(super) queue: VecDeque<J>,
}

impl<J> MachineEntry<J> {
    pub(super) fn new(offer: Offer) -> Self {
        let free_slots = (0..offer.slots).collect();
        Self { offer, running: BTreeMap::new(), free_slots, queue: VecDeque::new() }
    }

    pub(super) fn set_offer(&mut self, offer: Offer) {
        self.free_slots.retain(|&slot| slot < offer.slots);
        self.free_slots.extend(self.offer.slots..offer.slots);
        self.offer = offer;
    }

    /// The preferred slot if that is free, or else the first that is.
    pub(super) fn free_slot(&self, preferred: Option<usize>) -> Option<usize> {
        preferred.and_then(|slot| self.free_slots.get(&slot)).or(self.free_slots.first()).copied()
    }

    pub(super) fn occupy(&mut self, slot: usize, job: J) {
        self.free_slots.remove(&slot);
        self.running.insert(slot, job);
    }

    pub(super) fn vacate(&mut self, slot: usize) {
        self.running.remove(&slot);
        self.free_slots.insert(slot);
    }
}
