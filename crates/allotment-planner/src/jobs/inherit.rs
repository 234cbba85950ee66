//! Passes deadlines, weights, priorities and the lengths of chains on to predecessors.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use super::{Inherited, JobEntry, Jobs, Link};
use crate::time::scaled;

impl Inherited {
    fn most(self, other: Self) -> Self {
        Self {
            deadline: self.deadline.min(other.deadline),
            weight: self.weight.max(other.weight),
            priority: self.priority.max(other.priority),
            tail: self.tail.max(other.tail),
        }
    }
}

impl<J, M> JobEntry<J, M> {
    fn bequest(&self, link: Link, top_speed: f64) -> Inherited {
        let is_scaled = top_speed != 1.0 && !self.request.is_by_machine();
        let time = if is_scaled { scaled(self.time, top_speed.recip()) } else { self.time };
        let deadline = match self.deadline() {
            Duration::MAX => Duration::MAX,
            deadline => deadline.saturating_sub(time).saturating_sub(link.lag),
        };
        let tail = self.request.group.as_ref().map(|_| self.path().saturating_add(link.lag));
        let tail = tail.unwrap_or_default();
        Inherited { deadline, weight: self.weight(), priority: self.priority(), tail }
    }

    /// What its predecessors must hear of when it changes. The length of its chain counts in steps
    /// of 3%, so that a chain that grows job by job is not walked each time.
    fn urgency(&self) -> (Duration, u64, i32, u32) {
        (self.deadline(), self.weight(), self.priority(), self.path().as_secs_f32().to_bits() >> 18)
    }

    /// Whether a predecessor may owe anything but the length of its chain to this job.
    pub(crate) fn outranks(&self, predecessor: &Self) -> bool {
        self.deadline() < Duration::MAX
            || self.weight() > predecessor.request.weight
            || self.priority() > predecessor.request.priority
    }
}

impl<J: Clone + Ord, M> Jobs<J, M> {
    /// Passes on what the `changed` jobs have to give. Returns the jobs that now rank otherwise.
    pub(crate) fn inherit(&mut self, mut changed: BTreeSet<J>, top_speed: f64) -> BTreeSet<J> {
        let mut affected = self.disinherit();
        for job in &affected {
            changed.extend(self.entries[job].dependents.iter().cloned());
        }
        changed.retain(|job| self.entries.get(job).is_some_and(|entry| !entry.after.is_empty()));
        while !changed.is_empty() {
            changed = self.pass_on(&changed, top_speed, &mut affected);
        }
        affected
    }

    /// Takes from the weakened jobs, and from all before them, what they inherited.
    fn disinherit(&mut self) -> BTreeSet<J> {
        let mut pending = Vec::from_iter(mem::take(&mut self.weakened));
        let mut reached = BTreeSet::new();
        while let Some(job) = pending.pop() {
            if let Some(entry) = self.entries.get_mut(&job).filter(|_| reached.insert(job)) {
                entry.inherited = Inherited::NOTHING;
                pending.extend(entry.after.keys().cloned());
            }
        }
        reached
    }

    /// Each of these jobs gives to its predecessors, once those of them that wait for it have.
    /// Returns the other jobs that gained, and must give in turn.
    fn pass_on(
        &mut self,
        jobs: &BTreeSet<J>,
        top_speed: f64,
        affected: &mut BTreeSet<J>,
    ) -> BTreeSet<J> {
        let mut givers = BTreeMap::from_iter(jobs.iter().map(|job| (job, 0)));
        for predecessor in jobs.iter().flat_map(|job| self.entries[job].after.keys()) {
            givers.get_mut(predecessor).into_iter().for_each(|count| *count += 1);
        }
        let mut ready = Vec::from_iter(givers.iter().filter(|it| *it.1 == 0).map(|it| *it.0));
        let mut next = BTreeSet::new();
        while let Some(job) = ready.pop() {
            let entry = &self.entries[job];
            let gifts =
                entry.after.iter().map(|(to, link)| (to.clone(), entry.bequest(*link, top_speed)));
            for (heir, gift) in Vec::from_iter(gifts) {
                let entry = self.entries.get_mut(&heir).expect("links leave with their jobs");
                let before = entry.urgency();
                entry.inherited = entry.inherited.most(gift);
                let has_gained = entry.urgency() != before;
                match givers.get_mut(&heir) {
                    Some(1) => ready.extend(jobs.get(&heir)),
                    Some(count) => *count -= 1,
                    None => next.extend(has_gained.then(|| heir.clone())),
                }
                affected.extend(has_gained.then_some(heir));
            }
        }
        next
    }
}
