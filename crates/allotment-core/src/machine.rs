//! Machines: slots, speed, availability, resources and tags.

use std::sync::Arc;

use crate::constraints::{cap_holds, set_amount};
use crate::{FamilyId, Hold, Mapping, ResourceId, Setups, Speed, TagId, Ticks};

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

/// The number of slots that was asked for. One slot is the default only without resources.
#[derive(Clone, Copy, Debug)]
enum SlotCount {
    Default,
    Given(usize),
    Unlimited,
}

impl SlotCount {
    fn limit(self) -> Option<usize> {
        match self {
            Self::Default => Some(1),
            Self::Given(slots) => Some(slots),
            Self::Unlimited => None,
        }
    }
}

impl PartialEq for SlotCount {
    fn eq(&self, other: &Self) -> bool {
        self.limit() == other.limit()
    }
}

impl Eq for SlotCount {}

/// A worker. By default it has one slot and speed 1, and is always available.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    slots: SlotCount,
    resources: Vec<(ResourceId, u64)>,
    holds: Vec<Hold>,
    tags: Vec<TagId>,
    speed: Speed,
    windows: Option<Vec<Window>>,
    busy_until: Vec<Ticks>,
    family: Option<FamilyId>,
    setups: Option<Arc<Setups>>,
}

impl Default for Machine {
    fn default() -> Self {
        Self::new()
    }
}

impl Machine {
    /// A machine with the defaults.
    pub fn new() -> Self {
        Self {
            slots: SlotCount::Default,
            resources: Vec::new(),
            holds: Vec::new(),
            tags: Vec::new(),
            speed: Speed::ONE,
            windows: None,
            busy_until: Vec::new(),
            family: None,
            setups: None,
        }
    }

    /// Lets it run this many jobs at once.
    #[must_use]
    pub fn with_slots(self, slots: usize) -> Self {
        Self { slots: SlotCount::Given(slots), ..self }
    }

    /// Lets it run any number of jobs at once, as far as resources allow. A placement's slot is
    /// then just a row, on which no two jobs overlap.
    #[must_use]
    pub fn without_slot_limit(self) -> Self {
        Self { slots: SlotCount::Unlimited, ..self }
    }

    /// Gives it a resource of its own, such as cores. Unless you also call
    /// [`with_slots`](Self::with_slots), it then has [no slot limit](Self::without_slot_limit).
    #[must_use]
    pub fn with_resource(mut self, resource: ResourceId, capacity: u64) -> Self {
        set_amount(&mut self.resources, resource, capacity);
        if matches!(self.slots, SlotCount::Default) { self.without_slot_limit() } else { self }
    }

    /// Says that earlier work holds an amount of one of its resources until then.
    #[must_use]
    pub fn with_held(mut self, resource: ResourceId, amount: u64, until: Ticks) -> Self {
        self.holds.push(Hold { resource, amount, until });
        self
    }

    /// Gives it a tag, which jobs can [require](crate::Job::requiring).
    #[must_use]
    pub fn with_tag(mut self, tag: TagId) -> Self {
        if let Err(at) = self.tags.binary_search(&tag) {
            self.tags.insert(at, tag);
        }
        self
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

    /// Sets what its slots are set up for at first. Without this, a first job needs no set-up.
    #[must_use]
    pub fn with_family(self, family: impl Into<Option<FamilyId>>) -> Self {
        Self { family: family.into(), ..self }
    }

    /// Gives it set-up times of its own, in place of the [problem's](crate::ProblemBuilder::setups).
    #[must_use]
    pub fn with_setups(self, setups: Setups) -> Self {
        Self { setups: Some(Arc::new(setups)), ..self }
    }

    /// What its slots are set up for at first.
    pub fn family(&self) -> Option<FamilyId> {
        self.family
    }

    /// Its own set-up times; see [`Problem::setups`](crate::Problem::setups) for those that hold.
    pub fn setups(&self) -> Option<&Setups> {
        self.setups.as_deref()
    }

    /// The slots that have lanes. Without a limit, those are the busy ones and a free one.
    pub(crate) fn rows(&self) -> usize {
        self.slot_limit().unwrap_or(self.busy_until.len() + 1)
    }

    /// The most jobs that it runs at once; `None` if only resources limit them.
    pub fn slot_limit(&self) -> Option<usize> {
        self.slots.limit()
    }

    /// Its own resources, in order, with their capacities.
    pub fn resources(&self) -> &[(ResourceId, u64)] {
        &self.resources
    }

    /// What earlier work still holds of its resources.
    pub fn holds(&self) -> &[Hold] {
        &self.holds
    }

    /// Its tags, in order.
    pub fn tags(&self) -> &[TagId] {
        &self.tags
    }

    pub(crate) fn has_tags(&self, tags: &[TagId]) -> bool {
        tags.iter().all(|tag| self.tags.binary_search(tag).is_ok())
    }

    /// When the first of its slots is free.
    pub fn first_free(&self) -> Ticks {
        let all_busy = self.busy_until.iter().filter(|_| self.busy_until.len() == self.rows());
        all_busy.copied().min().unwrap_or(0)
    }

    /// The first start from `ready` on at which a job of this duration lies inside one window.
    #[inline]
    pub fn first_in_window(&self, ready: Ticks, duration: Ticks) -> Option<Ticks> {
        let closes = |window: &Window| window.until.unwrap_or(Ticks::MAX).min(Ticks::MAX - 1);
        let windows = self.windows();
        windows[windows.partition_point(|window| closes(window) < ready)..].iter().find_map(
            |window| {
                let start = ready.max(window.from);
                (start.checked_add(duration)? <= closes(window)).then_some(start)
            },
        )
    }

    /// Whether it is there from time 0 on, with no slot busy.
    pub fn is_always_free(&self) -> bool {
        self.windows() == ALWAYS && self.busy_until.iter().all(|&time| time == 0)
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

    /// Until when the first slots are busy, as it was given.
    pub fn busy_times(&self) -> &[Ticks] {
        &self.busy_until
    }

    /// Drops what earlier work holds beyond a capacity.
    pub(crate) fn cap_holds(&mut self) {
        cap_holds(&mut self.holds, &self.resources);
    }

    pub(crate) fn map(&self, how: &impl Mapping) -> Self {
        // No `..`, so that a new rule cannot be lost.
        let Self { slots, resources, holds, tags, speed, windows, busy_until, family, setups } =
            self.clone();
        let hold = |hold: Hold| Hold { until: how.opening(hold.until), ..hold };
        let window = |Window { from, until }| Window {
            from: how.opening(from),
            until: until.map(|time| how.closing(time)),
        };
        Self {
            holds: holds.into_iter().map(hold).collect(),
            windows: windows.map(|windows| windows.into_iter().map(window).collect()),
            busy_until: busy_until.into_iter().map(|time| how.opening(time)).collect(),
            setups: setups.map(|table| Arc::new(table.map(|time| how.wait(time)))),
            slots,
            resources,
            tags,
            speed,
            family,
        }
    }
}

fn order(window: &Window) -> (Ticks, Ticks) {
    (window.from, window.until.unwrap_or(Ticks::MAX))
}
