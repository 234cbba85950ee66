//! Lanes: the unit on which solvers place jobs.

use std::cmp::Reverse;

use crate::{Machine, MachineId, Ticks};

/// One window of one slot of one machine, less the time that the slot is still busy.
///
/// Earliest-deadline-first order is optimal inside a lane, so a solver need only choose a lane for
/// each job and call [`Schedule::from_lanes`](crate::Schedule::from_lanes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// The machine.
    pub machine: MachineId,
    /// The slot of that machine.
    pub slot: usize,
    /// The earliest start.
    pub opens: Ticks,
    /// The latest end; `Ticks::MAX` if there is none.
    pub closes: Ticks,
}

impl Lane {
    pub(crate) fn all_of(id: MachineId, machine: &Machine) -> impl Iterator<Item = Self> {
        let lanes = machine.windows().iter().flat_map(move |window| {
            (0..machine.rows()).map(move |slot| Self {
                machine: id,
                slot,
                opens: window.from.max(machine.busy_until(slot)),
                closes: window.until.unwrap_or(Ticks::MAX),
            })
        });
        // A lane of no length stays: a job of no duration fits in it.
        lanes.filter(|lane| lane.opens <= lane.closes)
    }

    /// The positions of the lanes that are longer than all that open as early at the same speed.
    pub(crate) fn best_of(lanes: &[Self], machines: &[Machine]) -> Vec<usize> {
        let speed = |at: usize| machines[lanes[at].machine.index()].speed().as_ratio();
        let length = |at: usize| lanes[at].closes - lanes[at].opens;
        let mut best: Vec<usize> = (0..lanes.len()).collect();
        best.sort_by_key(|&at| (speed(at), lanes[at].opens, Reverse(length(at))));
        best.dedup_by(|&mut at, &mut kept| speed(at) == speed(kept) && length(at) <= length(kept));
        best.shrink_to_fit();
        best
    }

    /// Whether a job of this duration and deadline fits when it has the lane to itself.
    #[inline]
    pub fn fits(&self, duration: Ticks, deadline: Option<Ticks>) -> bool {
        self.opens.saturating_add(duration) <= self.closes.min(deadline.unwrap_or(Ticks::MAX))
    }
}
