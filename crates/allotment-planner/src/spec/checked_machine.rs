//! A machine's spec once it is known to make sense.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use allotment_core::{FamilyId, Problem, Setups, Speed};

use super::machine::{Changeover, MachineSpec};
use crate::error::{PlannerError, name};
use crate::time::{HORIZON, from_nanos, to_nanos};

const SPEEDS: RangeInclusive<f64> = 1e-6..=1e6;
/// Speeds are kept as whole millionths, so that run times are the same on every processor.
const SPEED_STEPS: u64 = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct CheckedMachine {
    /// `None` if only its resources limit the jobs that it runs at once.
    pub(crate) slots: Option<usize>,
    pub(crate) speed: Speed,
    /// In order, and none overlaps another.
    pub(crate) windows: Vec<Range<Duration>>,
    pub(crate) resources: BTreeMap<String, u64>,
    pub(crate) numbered: BTreeSet<String>,
    pub(crate) tags: BTreeSet<String>,
    /// `None` if no set-up takes time.
    pub(crate) setups: Option<SetupTable>,
    pub(crate) family: Option<String>,
}

impl CheckedMachine {
    pub(crate) fn new(id: &(impl Debug + ?Sized), spec: MachineSpec) -> Result<Self, PlannerError> {
        let MachineSpec { slots, speed, windows, resources, numbered, tags, setups, family } = spec;
        let slots = slots.unwrap_or(resources.is_empty().then_some(1));
        let mut windows = windows.unwrap_or_else(|| vec![Duration::ZERO..Duration::MAX]);
        let setups = SetupTable::new(&setups);
        if slots == Some(0) {
            return Err(PlannerError::NoSlots { machine: name(id) });
        }
        if slots.is_none() && setups.is_some() {
            return Err(PlannerError::SetupsWithoutSlots { machine: name(id) });
        }
        if !SPEEDS.contains(&speed) {
            return Err(PlannerError::BadSpeed { machine: name(id), speed });
        }
        if let Some(window) = windows.iter().find(|window| window.end < window.start) {
            let (from, until) = (window.start, window.end);
            return Err(PlannerError::BackwardWindow { machine: name(id), from, until });
        }
        if let Some((resource, _)) = resources.iter().find(|it| *it.1 > Problem::MAX_AMOUNT) {
            return Err(PlannerError::CapacityOverflow { resource: name(resource) });
        }
        if let Some(kind) = numbered.iter().find(|it| resources[*it] > MachineSpec::MAX_DEVICES) {
            return Err(PlannerError::TooManyDevices { machine: name(id), resource: name(kind) });
        }
        windows.sort_by_key(|window| (window.start, window.end));
        windows.dedup_by(|later, earlier| {
            let overlap = later.start < earlier.end || later == earlier;
            if overlap {
                earlier.end = earlier.end.max(later.end);
            }
            overlap
        });
        let speed = Speed::ratio((speed * SPEED_STEPS as f64).round() as u64, SPEED_STEPS);
        Ok(Self { slots, speed, windows, resources, numbered, tags, setups, family })
    }

    pub(crate) fn lanes(&self) -> usize {
        self.slots.unwrap_or(1).saturating_mul(self.windows.len().max(1))
    }

    pub(crate) fn time_for(&self, work: Duration) -> Duration {
        if self.speed == Speed::ONE {
            return work;
        }
        let (done, taken) = self.speed.as_ratio();
        from_nanos((work.as_nanos() * u128::from(taken)).div_ceil(done.into()))
    }

    /// The speed as it was given, to six decimals.
    pub(crate) fn speed_factor(&self) -> f64 {
        let (done, taken) = self.speed.as_ratio();
        done as f64 / taken as f64
    }
}

/// The model's table of set-up times, in nanoseconds and by the names of families.
#[derive(Clone, Debug)]
pub(crate) struct SetupTable {
    /// In order.
    names: Vec<String>,
    times: Setups,
}

impl SetupTable {
    fn new(entries: &BTreeMap<Changeover, Duration>) -> Option<Self> {
        let names = entries.keys().flat_map(|(before, after)| before.iter().chain(after));
        let names = Vec::from_iter(BTreeSet::from_iter(names.cloned()));
        let id =
            |name: &Option<String>| names.binary_search(name.as_ref()?).ok().map(FamilyId::new);
        let times = entries.iter().fold(Setups::new(), |times, ((before, after), &time)| {
            times.with(id(before), id(after), to_nanos(time.min(HORIZON)))
        });
        (times.longest() > 0).then_some(Self { names, times })
    }

    /// Here `None` is the family of the jobs that name none.
    pub(crate) fn between(&self, before: Option<&str>, after: Option<&str>) -> Duration {
        let id = |name: &str, unlisted: usize| {
            let listed = self.names.binary_search_by(|other| other.as_str().cmp(name));
            FamilyId::new(listed.unwrap_or(self.names.len() + unlisted))
        };
        let ids = (before.map(|it| id(it, 0)), after.map(|it| id(it, (before != after).into())));
        Duration::from_nanos(self.times.between(ids.0, ids.1))
    }

    pub(crate) fn longest(&self) -> Duration {
        Duration::from_nanos(self.times.longest())
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Option<&str>, Option<&str>, Duration)> {
        let name = |id: Option<FamilyId>| id.map(|id| self.names[id.index()].as_str());
        (self.times.entries()).map(move |(before, after, time)| {
            (name(before), name(after), Duration::from_nanos(time))
        })
    }
}
