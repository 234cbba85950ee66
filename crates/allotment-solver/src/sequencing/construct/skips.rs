//! Remembers stretches of time in which similar jobs found no room.
//!
//! Without this, each job of a long list would read the whole crowded part of every machine. With
//! it, a job may miss a gap that was slightly too small for a similar one.

use std::collections::HashMap;

use allotment_core::{JobId, Ticks};

use crate::sequencing::model::Instance;
use crate::sequencing::tuning::construct::SIGNIFICANT_BITS;

/// Further families count as one, which bounds the memory.
const MOST_FAMILIES: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Skips {
    /// By job, the first of its class's stretches.
    first: Vec<usize>,
    /// By class, then machine.
    stretches: Vec<(Ticks, Ticks)>,
}

impl Skips {
    pub(super) fn new(instance: &Instance) -> Self {
        let (mut classes, mut first) = (HashMap::new(), vec![0; instance.jobs.len()]);
        let mut key = Vec::new();
        for job in instance.live_jobs() {
            key.clear();
            key.push((usize::MAX, rounded(instance.shortest(job))));
            key.push((usize::MAX, instance.family(job).min(MOST_FAMILIES) as u64));
            let needs = instance.problem.needs(JobId::new(job)).iter();
            key.extend(needs.map(|&(resource, amount)| (resource.index(), rounded(amount))));
            if !classes.contains_key(&key) {
                classes.insert(key.clone(), classes.len() * instance.machine_count());
            }
            first[job] = classes[&key];
        }
        Self { first, stretches: vec![(0, 0); classes.len() * instance.machine_count()] }
    }

    pub(super) fn clear(&mut self) {
        self.stretches.fill((0, 0));
    }

    /// `search(ready, latest)` finds a start as [`Timetable::earliest`] does.
    ///
    /// [`Timetable::earliest`]: crate::sequencing::model::Timetable::earliest
    #[inline(always)]
    pub(super) fn earliest(
        &mut self,
        (job, machine): (usize, usize),
        ready: Ticks,
        latest: Ticks,
        mut search: impl FnMut(Ticks, Ticks) -> Ticks,
    ) -> Ticks {
        let stretch = &mut self.stretches[self.first[job] + machine];
        let (from, until) = *stretch;
        let mut start = ready;
        if start < from {
            start = search(start, latest.min(from - 1));
        }
        if start >= from {
            start = start.max(until);
            if start <= latest {
                start = search(start, latest);
            }
        }
        if ready <= until && start >= from {
            *stretch = (ready.min(from), start);
        } else if start - ready > until - from {
            *stretch = (ready, start);
        }
        start
    }
}

fn rounded(value: u64) -> u64 {
    let dropped = value.checked_ilog2().unwrap_or(0).saturating_sub(SIGNIFICANT_BITS);
    value >> dropped << dropped
}
