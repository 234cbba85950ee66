//! A start of a job, and what it holds.

use std::time::Duration;

use crate::spec::Need;
use crate::time::INSTANT;

/// One numbered device of a machine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Device {
    /// Its kind, as [`MachineSpec::with_devices`](crate::MachineSpec::with_devices) named it.
    pub resource: String,
    /// Its number on the machine, from 0.
    pub index: usize,
}

/// A job's place on one of its machines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Node<M> {
    /// The machine.
    pub machine: M,
    /// The slot of that machine, from 0.
    pub slot: usize,
    /// The devices that the job has there, whole or in part. They are chosen when it starts.
    pub devices: Vec<Device>,
}

impl<M> Node<M> {
    /// A place on this machine, for [`Planner::start_with`](crate::Planner::start_with).
    pub fn new(machine: M) -> Self {
        Self { machine, slot: 0, devices: Vec::new() }
    }

    /// Adds these devices of one kind.
    #[must_use]
    pub fn with_devices(
        mut self,
        resource: &str,
        indices: impl IntoIterator<Item = usize>,
    ) -> Self {
        let device = |index| Device { resource: resource.to_owned(), index };
        self.devices.extend(indices.into_iter().map(device));
        self
    }

    /// The numbers of its devices of one kind.
    pub fn indices<'a>(&'a self, resource: &'a str) -> impl Iterator<Item = usize> + use<'a, M> {
        self.devices.iter().filter(move |it| it.resource == resource).map(|it| it.index)
    }
}

/// It keeps what it took at its start, whatever is said of its job later.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Attempt<M> {
    pub(crate) number: u64,
    pub(crate) mode: usize,
    pub(crate) nodes: Vec<Node<M>>,
    pub(crate) needs: Vec<Need>,
    pub(crate) tenant: String,
    /// Its priority, if it may be preempted.
    pub(crate) preemptible_at: Option<i32>,
    pub(crate) start: Duration,
    pub(crate) setup: Duration,
    /// How long it was expected to run after the set-up.
    pub(crate) estimate: Duration,
    /// When it is now expected to end.
    pub(crate) end: Duration,
}

impl<M> Attempt<M> {
    /// When it should end by its estimate.
    pub(crate) fn due(&self) -> Duration {
        self.start.saturating_add(self.setup).saturating_add(self.estimate)
    }

    /// Even a job of no length holds its room until the caller reports its end.
    pub(super) fn held_until(&self) -> Duration {
        self.end.max(self.start.saturating_add(INSTANT))
    }
}
