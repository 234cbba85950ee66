//! What a follower is told to start, and what it answers.

use crate::{JobId, MachineId, ModeId, Placement};

use super::pool::Amounts;
use super::scale::Time;

/// Where and how a job runs.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// The job.
    pub job: JobId,
    /// Its machine.
    pub machine: MachineId,
    /// Its mode.
    pub mode: ModeId,
    /// Only on a machine with set-ups does a job keep a slot. Elsewhere, or with `None`, it takes
    /// whichever comes free first.
    pub slot: Option<usize>,
}

impl From<&Placement> for Choice {
    fn from(&Placement { job, machine, mode, slot, .. }: &Placement) -> Self {
        Self { job, machine, mode, slot: Some(slot) }
    }
}

/// A choice, with what it comes to.
#[derive(Clone, Debug)]
pub struct Step {
    /// The job.
    pub job: JobId,
    /// Its machine.
    pub machine: MachineId,
    pub(super) mode: ModeId,
    pub(super) slot: Option<usize>,
    /// Its mean run time.
    pub duration: Time,
    /// Whether its machine ever closes.
    pub has_windows: bool,
    pub(super) release: Time,
    /// Its claim on the pool of its machine, and then the other pools with their amounts.
    pub(super) own: Amounts,
    pub(super) others: Vec<(usize, Amounts)>,
}

impl Step {
    /// The choice that it was made from.
    pub fn choice(&self) -> Choice {
        Choice { job: self.job, machine: self.machine, mode: self.mode, slot: self.slot }
    }

    #[inline]
    pub(super) fn claims(&self) -> impl Iterator<Item = (usize, Amounts)> {
        [(self.machine.index(), self.own)].into_iter().chain(self.others.iter().copied())
    }

    /// A bit for each of the amounts in its machine's pool that it needs some of.
    #[inline]
    pub fn uses(&self) -> u8 {
        Amounts::default().short_of(self.own)
    }
}

/// Something that a job waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// A time.
    Until(Time),
    /// The start of the job whose turn comes before.
    StartOf(JobId),
    /// The end of a job, and then a transfer, a lag or a set-up.
    EndOf(JobId, Time),
}

/// Where and when a job runs.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// Its machine.
    pub machine: MachineId,
    /// Its start.
    pub start: Time,
    /// Its end, or [`NEVER`](super::NEVER).
    pub end: Time,
}
