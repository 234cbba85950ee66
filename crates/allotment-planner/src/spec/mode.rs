//! One way to run a job: how long it takes, and what it needs.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Parts of a device are counted in millionths.
pub(crate) const WHOLE_DEVICE: u64 = 1_000_000;

type Closure<M> = Arc<dyn Fn(&M) -> Option<Duration> + Send + Sync>;

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum RunTime<M> {
    AtUnitSpeed(Duration),
    Unknown,
    /// In order of machine. A closure is saved as this.
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    ByMachine(Vec<(M, Duration)>),
    #[cfg_attr(feature = "serde", serde(skip))]
    Closure(Closure<M>),
}

impl<M> fmt::Debug for RunTime<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtUnitSpeed(run_time) => run_time.fmt(f),
            Self::Unknown => f.write_str("unknown"),
            Self::ByMachine(_) | Self::Closure(_) => f.write_str("<by machine>"),
        }
    }
}

impl<M> RunTime<M> {
    pub(crate) fn is_by_machine(&self) -> bool {
        matches!(self, Self::ByMachine(_) | Self::Closure(_))
    }

    /// The time on this machine, if it is given by machine.
    pub(crate) fn on(&self, machine: &M) -> Option<Duration>
    where
        M: Ord,
    {
        match self {
            Self::Closure(run_time) => run_time(machine),
            Self::ByMachine(times) => {
                Some(times[times.binary_search_by(|it| it.0.cmp(machine)).ok()?].1)
            }
            Self::AtUnitSpeed(_) | Self::Unknown => None,
        }
    }

    /// The time at speed 1, or the shortest on any of these machines.
    pub(crate) fn shortest<'a>(&self, machines: impl Iterator<Item = &'a M>) -> Option<Duration>
    where
        M: Ord + 'a,
    {
        match self {
            Self::AtUnitSpeed(work) => Some(*work),
            Self::Unknown => None,
            _ => machines.filter_map(|machine| self.on(machine)).min(),
        }
    }
}

/// An amount of a resource that a job holds on each of its machines, or once if it is shared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Need {
    pub(crate) resource: String,
    pub(crate) amount: u64,
    /// Whether the amount is in millionths of one device.
    pub(crate) is_fraction: bool,
}

impl Need {
    /// The whole units that it takes if it shares with no other job.
    pub(crate) fn units(&self) -> u64 {
        if self.is_fraction { 1 } else { self.amount }
    }

    pub(crate) fn millionths(&self) -> u128 {
        u128::from(self.amount) * if self.is_fraction { 1 } else { u128::from(WHOLE_DEVICE) }
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Mode<M> {
    pub(crate) run_time: RunTime<M>,
    /// In order of resource.
    pub(crate) needs: Vec<Need>,
    pub(crate) requires: BTreeSet<String>,
}

impl<M> Mode<M> {
    fn position(&self, resource: &str) -> Result<usize, usize> {
        self.needs.binary_search_by(|need| need.resource.as_str().cmp(resource))
    }

    /// Adds what all modes of its job have in common.
    pub(super) fn add(&mut self, common: &Self) {
        self.requires.extend(common.requires.iter().cloned());
        for need in &common.needs {
            match self.position(&need.resource) {
                Ok(at) if need.is_fraction || self.needs[at].is_fraction => {}
                Ok(at) => self.needs[at].amount = self.needs[at].amount.saturating_add(need.amount),
                Err(at) => self.needs.insert(at, need.clone()),
            }
        }
    }

    /// A resource of which it asks for a fraction that is out of range.
    pub(super) fn bad_fraction(&self) -> Option<&str> {
        let is_bad = |need: &&Need| need.is_fraction && !(1..WHOLE_DEVICE).contains(&need.amount);
        self.needs.iter().find(is_bad).map(|need| need.resource.as_str())
    }
}

/// One of the ways in which a job [can run](crate::JobSpec::from_modes), such as on 2 cores or on 8.
///
/// Its needs and tags add to the job's own. Where either of the two asks for a fraction of a
/// resource, the mode's need of that resource holds alone.
#[derive(Clone, Debug)]
pub struct ModeSpec<M>(pub(crate) Mode<M>);

impl<M> ModeSpec<M> {
    /// As [`JobSpec::new`](crate::JobSpec::new).
    pub fn new(run_time: Duration) -> Self {
        Self::taking(RunTime::AtUnitSpeed(run_time))
    }

    /// As [`JobSpec::from_fn`](crate::JobSpec::from_fn).
    pub fn from_fn(run_time: impl Fn(&M) -> Option<Duration> + Send + Sync + 'static) -> Self {
        Self::taking(RunTime::Closure(Arc::new(run_time)))
    }

    pub(crate) fn taking(run_time: RunTime<M>) -> Self {
        Self(Mode { run_time, needs: Vec::new(), requires: BTreeSet::new() })
    }

    /// As [`JobSpec::with_need`](crate::JobSpec::with_need).
    #[must_use]
    pub fn with_need(self, resource: impl Into<String>, amount: u64) -> Self {
        self.needing(Need { resource: resource.into(), amount, is_fraction: false })
    }

    /// As [`JobSpec::with_fraction`](crate::JobSpec::with_fraction).
    #[must_use]
    pub fn with_fraction(self, resource: impl Into<String>, share: f64) -> Self {
        if share == 1.0 {
            return self.with_need(resource, 1);
        }
        // Rounded down, so that six sixths fit. The addend undoes the error of a binary fraction.
        let millionths = (share * WHOLE_DEVICE as f64 + 1e-7) as u64;
        self.needing(Need { resource: resource.into(), amount: millionths, is_fraction: true })
    }

    fn needing(mut self, need: Need) -> Self {
        match self.0.position(&need.resource) {
            Ok(at) => self.0.needs[at] = need,
            Err(at) => self.0.needs.insert(at, need),
        }
        self.0.needs.retain(|need| need.amount > 0 || need.is_fraction);
        self
    }

    /// As [`JobSpec::requiring`](crate::JobSpec::requiring).
    #[must_use]
    pub fn requiring(mut self, tag: impl Into<String>) -> Self {
        self.0.requires.insert(tag.into());
        self
    }
}
