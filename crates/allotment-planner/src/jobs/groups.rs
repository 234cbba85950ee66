//! Jobs for which someone waits as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use super::{JobEntry, Jobs};
use crate::cluster::Cluster;
use crate::learning::is_worth_refreshing;
use crate::sets::set_member;
use crate::time::from_nanos;

/// What a group had left to do when its jobs were last ranked.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Remainder {
    /// The run times of the jobs that have not started.
    pub(crate) work: Duration,
    pub(crate) critical_path: Duration,
    /// The share of the cluster that one of its jobs usually holds.
    pub(crate) share: f32,
    /// The share that its running jobs hold together.
    pub(crate) held: f32,
    /// How many of its jobs have come, started or ended since.
    changes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Group<J> {
    pub(crate) remainder: Remainder,
    jobs: usize,
    /// In nanoseconds.
    pub(super) work: u128,
    /// Those that wait for no other job, and those that run.
    pub(super) active: BTreeSet<J>,
}

#[derive(Clone, Debug)]
pub(crate) struct Groups<J> {
    pub(crate) by_name: BTreeMap<String, Group<J>>,
    /// The groups that may be due for a new remainder.
    touched: BTreeSet<String>,
}

impl<J> Groups<J> {
    pub(super) fn new() -> Self {
        Self { by_name: BTreeMap::new(), touched: BTreeSet::new() }
    }

    pub(crate) fn touch(&mut self, name: &str) -> &mut Group<J> {
        if !self.touched.contains(name) {
            self.touched.insert(name.to_owned());
            let new = || Group {
                remainder: Remainder::default(),
                jobs: 0,
                work: 0,
                active: BTreeSet::new(),
            };
            self.by_name.entry(name.to_owned()).or_insert_with(new);
        }
        self.by_name.get_mut(name).expect("a group that was touched is kept")
    }

    pub(crate) fn note_change<M>(&mut self, entry: &JobEntry<J, M>) {
        if let Some(name) = &entry.request.group {
            let remainder = &mut self.touch(name).remainder;
            remainder.changes = remainder.changes.saturating_add(1);
        }
    }
}

impl<J: Clone + Ord> Groups<J> {
    pub(super) fn index<M>(&mut self, job: &J, entry: &JobEntry<J, M>, enters: bool) {
        let Some(name) = &entry.request.group else { return };
        let (group, sign) = (self.touch(name), if enters { 1 } else { -1 });
        group.jobs = group.jobs.wrapping_add_signed(sign);
        if entry.attempt().is_none() {
            group.work =
                group.work.wrapping_add_signed(sign as i128 * entry.time.as_nanos() as i128);
        }
        if entry.after.is_empty() {
            set_member(&mut group.active, job.clone(), enters);
        }
    }
}

impl<J: Clone + Ord, M> Jobs<J, M> {
    /// Works out the remainders that are due. Returns the queued jobs that must be ranked anew.
    pub(crate) fn refresh_groups(&mut self, cluster: &Cluster<J, M>, now: Duration) -> Vec<J> {
        let mut stale = Vec::new();
        for name in mem::take(&mut self.groups.touched) {
            let group =
                self.groups.by_name.get_mut(&name).expect("a group that was touched is kept");
            let changes = group.remainder.changes;
            if group.jobs == 0 {
                self.groups.by_name.remove(&name);
            } else if changes > 0
                && !group.active.is_empty()
                && is_worth_refreshing(changes, group.active.len())
            {
                let (mut critical_path, mut shares, mut held) = (Duration::ZERO, 0.0, 0.0);
                for job in &group.active {
                    let entry = &self.entries[job];
                    let left = entry.attempt().map_or(entry.time, |it| it.end.saturating_sub(now));
                    critical_path = critical_path.max(left.saturating_add(entry.inherited.tail));
                    let share =
                        cluster.dominant_share(&entry.request.modes[0].needs, entry.request.nodes);
                    shares += share;
                    held += entry.attempt().map_or(0.0, |_| share as f32);
                    stale.extend(entry.rating.map(|_| job.clone()));
                }
                let share = (shares / group.active.len() as f64) as f32;
                group.remainder = Remainder {
                    work: from_nanos(group.work),
                    critical_path,
                    share,
                    held,
                    changes: 0,
                };
            }
        }
        stale
    }
}
