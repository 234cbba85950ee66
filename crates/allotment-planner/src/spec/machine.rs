//! What the caller says about a machine.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range, RangeBounds};
use std::time::Duration;

/// The family before and the family after. `None` is any other.
pub(crate) type Changeover = (Option<String>, Option<String>);

/// What a [`Planner`](crate::Planner) knows of a machine.
///
/// It has one slot and speed 1, and is always available, unless you say otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct MachineSpec {
    /// The limit on its slots, if the caller has set one or lifted it.
    pub(crate) slots: Option<Option<usize>>,
    pub(crate) speed: f64,
    pub(crate) windows: Option<Vec<Range<Duration>>>,
    pub(crate) resources: BTreeMap<String, u64>,
    /// The resources that are devices.
    pub(crate) numbered: BTreeSet<String>,
    pub(crate) tags: BTreeSet<String>,
    pub(crate) setups: BTreeMap<Changeover, Duration>,
    pub(crate) family: Option<String>,
}

impl Default for MachineSpec {
    fn default() -> Self {
        Self::new()
    }
}

impl MachineSpec {
    /// The most devices of one kind on a machine.
    pub const MAX_DEVICES: u64 = 1 << 16;

    /// A machine with the defaults.
    pub fn new() -> Self {
        Self {
            slots: None,
            speed: 1.0,
            windows: None,
            resources: BTreeMap::new(),
            numbered: BTreeSet::new(),
            tags: BTreeSet::new(),
            setups: BTreeMap::new(),
            family: None,
        }
    }

    /// Lets it run this many jobs at once, each at its full speed.
    #[must_use]
    pub fn with_slots(self, slots: usize) -> Self {
        Self { slots: Some(Some(slots)), ..self }
    }

    /// Gives it an amount of a resource, such as cores or memory, for jobs that
    /// [need](crate::JobSpec::with_need) it. A machine with resources runs as many jobs at once as
    /// they allow, unless you also set its slots.
    #[must_use]
    pub fn with_resource(mut self, name: impl Into<String>, amount: u64) -> Self {
        let name = name.into();
        self.numbered.remove(&name);
        self.resources.insert(name, amount);
        self
    }

    /// Gives it a resource that consists of devices, such as GPUs, numbered from 0. A job
    /// [is told](crate::Node::devices) which it gets: [whole ones](crate::JobSpec::with_need), or
    /// [a fraction](crate::JobSpec::with_fraction) of one.
    #[must_use]
    pub fn with_devices(mut self, name: impl Into<String>, count: u64) -> Self {
        let name = name.into();
        self.numbered.insert(name.clone());
        self.resources.insert(name, count);
        self
    }

    /// Gives it a tag, for jobs that [require](crate::JobSpec::requiring) it.
    #[must_use]
    pub fn with_tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.insert(tag.into());
        self
    }

    /// Sets the speed, from a millionth to a million, to six decimals. At 2, a job made by
    /// [`JobSpec::new`](crate::JobSpec::new) takes half as long.
    #[must_use]
    pub fn with_speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// Adds a span of time: `from..until`, `from..` or `..until`. A machine with windows is
    /// available in them only, and each job runs inside one. Windows that overlap count as one;
    /// those that only meet stay apart.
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

    /// Replaces the windows. With none the machine gets no more jobs.
    #[must_use]
    pub fn with_windows(self, windows: impl IntoIterator<Item = Range<Duration>>) -> Self {
        Self { windows: Some(windows.into_iter().collect()), ..self }
    }

    /// Sets the time that a slot loses when its next job is of another
    /// [family](crate::JobSpec::with_family) than its last. The machine needs a limit on its slots.
    #[must_use]
    pub fn with_setup(self, time: Duration) -> Self {
        self.with_setup_between(None, None, time)
    }

    /// Sets the set-up time from one family to another, where `None` is any other family. An entry
    /// that names the family before wins over one that names the family after.
    #[must_use]
    pub fn with_setup_between(
        mut self,
        before: Option<&str>,
        after: Option<&str>,
        time: Duration,
    ) -> Self {
        self.setups.insert((before.map(str::to_owned), after.map(str::to_owned)), time);
        self
    }

    /// Sets what its slots are set up for at first. Without this, a first job needs no set-up.
    #[must_use]
    pub fn with_family(self, family: impl Into<String>) -> Self {
        Self { family: Some(family.into()), ..self }
    }
}
