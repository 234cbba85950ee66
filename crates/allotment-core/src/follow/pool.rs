//! Slots and resources that jobs take in turn, and give back when they end.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::scale::Time;
use crate::JobId;

/// A machine's slots and its first two resources, usually cores and memory, share a pool. Keeping
/// its holders in order is most of a simulation's work, and is then done once.
pub(super) const WIDTH: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Amounts([u64; WIDTH]);

impl Amounts {
    pub(super) fn only(place: usize, amount: u64) -> Self {
        Self(std::array::from_fn(|at| if at == place { amount } else { 0 }))
    }

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }

    #[inline]
    fn subtract(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own -= other);
    }

    /// A bit for each place at which it has less than `need`.
    #[inline]
    pub(super) fn short_of(self, need: Self) -> u8 {
        (0..WIDTH).map(|at| u8::from(self.0[at] < need.0[at]) << at).sum()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Holder {
    pub(super) end: Time,
    pub(super) amounts: Amounts,
    /// `None` for earlier work.
    pub(super) job: Option<JobId>,
}

/// A holder's end and its position. The earliest is the greatest, and one comparison tells.
#[derive(Clone, Copy, Debug)]
struct Return(Time, usize);

impl Ord for Return {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl PartialOrd for Return {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Return {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Return {}

#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    pub(super) free: Amounts,
    /// All since the last reset. One gives back what it holds only when another job needs that.
    holders: Vec<Holder>,
    /// Those that still hold: the first to end in order, and the rest in a heap.
    first: Vec<Return>,
    rest: BinaryHeap<Return>,
    pub(super) last_started: Option<JobId>,
}

impl Pool {
    /// Adds a resource, of which earlier work holds these amounts until these times.
    pub(super) fn supply(
        &mut self,
        place: usize,
        capacity: u64,
        held: impl Iterator<Item = (Time, u64)>,
    ) {
        self.free.0[place] = capacity;
        let mut held = Vec::from_iter(held);
        // If more is held than there is, what comes back first frees nothing.
        held.sort_unstable_by(|a, b| b.cmp(a));
        for (end, amount) in held {
            let amounts = Amounts::only(place, amount.min(self.free.0[place]));
            self.admit(Holder { end, amounts, job: None });
        }
    }

    pub(super) fn reset_to(&mut self, idle: &Self) {
        (self.free, self.last_started) = (idle.free, None);
        self.holders.clone_from(&idle.holders);
        self.first.clear();
        self.rest.clone_from(&idle.rest);
    }

    pub(super) fn ends(&self) -> impl Iterator<Item = Time> {
        self.holders.iter().map(|holder| holder.end)
    }

    /// Visits the holders that must end before this much is free, earliest first.
    #[inline]
    pub(super) fn in_the_way(&mut self, need: Amounts, mut visit: impl FnMut(&Holder)) {
        let (mut free, mut count) = (self.free, 0);
        while free.short_of(need) != 0 {
            if count == self.first.len() {
                let Some(next) = self.rest.pop() else { break };
                self.first.push(next);
            }
            let holder = &self.holders[self.first[count].1];
            free.add(holder.amounts);
            visit(holder);
            count += 1;
        }
    }

    /// Takes back what the holders that have ended by then held.
    #[inline]
    pub(super) fn release(&mut self, now: Time) {
        self.rest.extend(self.first.drain(..));
        while let Some(&Return(_, at)) = self.rest.peek().filter(|next| next.0 <= now) {
            self.free.add(self.holders[at].amounts);
            self.rest.pop();
        }
    }

    /// Drops the holders in the way, and adds this one.
    #[inline(always)]
    pub(super) fn admit(&mut self, holder: Holder) {
        self.last_started = holder.job;
        if holder.amounts == Amounts::default() {
            return;
        }
        let mut first = self.first.iter().copied();
        while self.free.short_of(holder.amounts) != 0
            && let Some(Return(_, at)) = first.next().or_else(|| self.rest.pop())
        {
            self.free.add(self.holders[at].amounts);
        }
        first.for_each(|unneeded| self.rest.push(unneeded));
        self.first.clear();
        self.free.subtract(holder.amounts);
        self.rest.push(Return(holder.end, self.holders.len()));
        self.holders.push(holder);
    }
}
