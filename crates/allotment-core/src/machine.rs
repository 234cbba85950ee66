//! Machines: slots, speed and availability.

use crate::Ticks;

/// How much work a machine does in a tick, as an exact fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speed {
    work: u64,
    ticks: u64,
}

impl Speed {
    /// One unit of work in each tick.
    pub const ONE: Self = Self { work: 1, ticks: 1 };

    /// `work` units in `ticks` ticks: `ratio(3, 2)` is 1.5. A problem refuses a zero in either.
    pub fn ratio(work: u64, ticks: u64) -> Self {
        let (mut divisor, mut rest) = (work, ticks);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { work: work / divisor.max(1), ticks: ticks / divisor.max(1) }
    }

    /// The work and the ticks that it takes, in lowest terms.
    pub fn as_ratio(self) -> (u64, u64) {
        (self.work, self.ticks)
    }

    /// The time that `work` takes, rounded up; `Ticks::MAX` if it is longer than that.
    #[inline]
    pub fn time_for(self, work: u64) -> Ticks {
        match (self.work, work.checked_mul(self.ticks)) {
            (0, _) => Ticks::MAX,
            (1, Some(scaled)) => scaled,
            (per_tick, Some(scaled)) => scaled.div_ceil(per_tick),
            (per_tick, None) => {
                let scaled = u128::from(work) * u128::from(self.ticks);
                Ticks::try_from(scaled.div_ceil(u128::from(per_tick))).unwrap_or(Ticks::MAX)
            }
        }
    }
}

/// A span of time in which a machine is available.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Window {
    /// The earliest start.
    pub from: Ticks,
    /// The latest end; `None` if the machine stays.
    pub until: Option<Ticks>,
}

impl Window {
    /// The window `from..until`. Pass `None` as `until` for one that never closes.
    pub fn new(from: Ticks, until: impl Into<Option<Ticks>>) -> Self {
        Self { from, until: until.into() }
    }
}

const ALWAYS: [Window; 1] = [Window { from: 0, until: None }];

/// A worker. By default it has one slot and speed 1, and is always available.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    slots: usize,
    speed: Speed,
    windows: Option<Vec<Window>>,
    busy_until: Vec<Ticks>,
}

impl Default for Machine {
    fn default() -> Self {
        Self::new()
    }
}

impl Machine {
    /// A machine with the defaults.
    pub fn new() -> Self {
        Self { slots: 1, speed: Speed::ONE, windows: None, busy_until: Vec::new() }
    }

    /// Lets it run this many jobs at once.
    #[must_use]
    pub fn with_slots(self, slots: usize) -> Self {
        Self { slots, ..self }
    }

    /// Sets the speed, which applies to jobs given as work.
    #[must_use]
    pub fn with_speed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }

    /// Adds a window. A machine with windows is available in them only.
    #[must_use]
    pub fn with_window(mut self, from: Ticks, until: impl Into<Option<Ticks>>) -> Self {
        let window = Window::new(from, until);
        let windows = self.windows.get_or_insert_default();
        windows.insert(windows.partition_point(|w| order(w) <= order(&window)), window);
        self
    }

    /// Replaces the windows, given in any order. With none, the machine is never available.
    #[must_use]
    pub fn with_windows(self, windows: impl IntoIterator<Item = Window>) -> Self {
        let mut windows: Vec<_> = windows.into_iter().collect();
        windows.sort_by_key(order);
        Self { windows: Some(windows), ..self }
    }

    /// Says until when the first slots, in order, are still busy with earlier work.
    #[must_use]
    pub fn with_busy_until(self, times: impl IntoIterator<Item = Ticks>) -> Self {
        Self { busy_until: times.into_iter().collect(), ..self }
    }

    /// How many jobs it runs at once.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Its speed.
    pub fn speed(&self) -> Speed {
        self.speed
    }

    /// When it is available, in time order.
    pub fn windows(&self) -> &[Window] {
        self.windows.as_deref().unwrap_or(&ALWAYS)
    }

    /// Until when this slot is busy; 0 if it is free.
    pub fn busy_until(&self, slot: usize) -> Ticks {
        self.busy_until.get(slot).copied().unwrap_or(0)
    }

    pub(crate) fn busy_entries(&self) -> usize {
        self.busy_until.len()
    }
}

fn order(window: &Window) -> (Ticks, Ticks) {
    (window.from, window.until.unwrap_or(Ticks::MAX))
}
