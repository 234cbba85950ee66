//! How the latest jobs ended.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;

/// Bounds the memory of a service that runs for ever.
const REMEMBERED: usize = 10_000;

/// Where a job of a [`Planner`](crate::Planner) stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum JobState {
    /// It waits for a predecessor.
    Blocked,
    /// It waits for its release or for room, or is left out.
    Waiting,
    /// It has started.
    Running,
    /// It ran to its end.
    Finished,
    /// It [failed](crate::Planner::fail) for good.
    Failed,
    /// It was [cancelled](crate::Planner::cancel).
    Cancelled,
    /// It never ran, because a job before it failed or was cancelled.
    Skipped,
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Ending<M> {
    pub(crate) state: JobState,
    /// Where it ran, if it finished.
    pub(crate) machine: Option<M>,
    serial: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct History<J, M> {
    endings: BTreeMap<J, Ending<M>>,
    by_serial: BTreeMap<u64, J>,
}

impl<J, M> History<J, M> {
    pub(crate) fn new() -> Self {
        Self { endings: BTreeMap::new(), by_serial: BTreeMap::new() }
    }
}

impl<J: Clone + Ord, M> History<J, M> {
    pub(crate) fn get<Q: Ord + ?Sized>(&self, job: &Q) -> Option<&Ending<M>>
    where
        J: Borrow<Q>,
    {
        self.endings.get(job)
    }

    pub(crate) fn record(&mut self, job: J, state: JobState, machine: Option<M>) {
        self.forget(&job);
        let serial = self.by_serial.last_key_value().map_or(0, |(last, _)| last + 1);
        self.by_serial.insert(serial, job.clone());
        self.endings.insert(job, Ending { state, machine, serial });
        if self.by_serial.len() > REMEMBERED
            && let Some((_, oldest)) = self.by_serial.pop_first()
        {
            self.endings.remove(&oldest);
        }
    }

    pub(crate) fn forget(&mut self, job: &J) {
        if let Some(ending) = self.endings.remove(job) {
            self.by_serial.remove(&ending.serial);
        }
    }

    /// The oldest first.
    #[cfg(feature = "serde")]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&J, &Ending<M>)> {
        self.by_serial.values().map(|job| (job, &self.endings[job]))
    }
}
