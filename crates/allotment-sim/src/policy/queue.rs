//! Policies that keep one queue and leave no slot idle while a job waits.

use std::collections::{BTreeMap, VecDeque};

use crate::error::Checked;
use crate::{Cluster, Job, Policy, Time};

fn start_from_front(queue: &mut VecDeque<Job>, cluster: &mut Cluster, quantum: Time) -> Checked {
    while let Some(slot) = queue.front().and_then(|job| cluster.best_idle_slot(job))
        && let Some(job) = queue.pop_front()
    {
        cluster.start_for(job, slot, quantum)?;
    }
    Ok(())
}

/// First come, first served. A job that lost its machine gets its old place back.
#[derive(Default)]
pub(super) struct Fcfs {
    queue: VecDeque<Job>,
}

impl Policy for Fcfs {
    fn enqueue(&mut self, job: Job) {
        if self.queue.back().is_none_or(|last| last.order() < job.order()) {
            self.queue.push_back(job);
        } else {
            let place = self.queue.partition_point(|other| other.order() < job.order());
            self.queue.insert(place, job);
        }
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Checked {
        start_from_front(&mut self.queue, cluster, Time::NEVER)
    }
}

pub(super) struct RoundRobin {
    queue: VecDeque<Job>,
    quantum: Time,
}

impl RoundRobin {
    pub(super) fn new(quantum: Time) -> Self {
        Self { queue: VecDeque::new(), quantum }
    }
}

impl Policy for RoundRobin {
    fn enqueue(&mut self, job: Job) {
        self.queue.push_back(job);
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Checked {
        start_from_front(&mut self.queue, cluster, self.quantum)
    }
}

/// Least key first, without preemption.
pub(super) struct Ranked<Key, KeyOf> {
    queue: BTreeMap<(Key, u64), Job>,
    key_of: KeyOf,
}

impl<Key, KeyOf> Ranked<Key, KeyOf> {
    pub(super) fn new(key_of: KeyOf) -> Self {
        Self { queue: BTreeMap::new(), key_of }
    }
}

impl<Key: Ord, KeyOf: Fn(&Job) -> Key> Policy for Ranked<Key, KeyOf> {
    fn enqueue(&mut self, job: Job) {
        self.queue.insert(((self.key_of)(&job), job.order()), job);
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Checked {
        while let Some(first) = self.queue.first_entry()
            && let Some(slot) = cluster.best_idle_slot(first.get())
        {
            cluster.start(first.remove(), slot)?;
        }
        Ok(())
    }
}
