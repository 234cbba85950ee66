//! For a batch that lists machines: which of its nodes are down, or held by others.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::job::Job;
use super::partition::Partition;
use crate::backend::{Attempt, Event};

/// How long a job waits for its planned node before that counts as held by others.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this long a held node is tried again, even if it never looks free.
const HOLD_TIME: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Pinning {
    /// By node: since when it is held, and the attempt that found no room.
    held: HashMap<String, (Instant, Attempt)>,
    unavailable: BTreeSet<String>,
}

impl Pinning {
    /// Whether a pending job should give up its node, because another has room for it.
    pub(super) fn gives_up(&mut self, job: &Job, partition: &Partition) -> bool {
        let Job { attempt, since, .. } = job;
        let has_room = |node: &String| partition.row(node).is_some_and(|it| it.has_room(attempt));
        let gives_up = since.elapsed() > PATIENCE
            && !has_room(&attempt.machine)
            && attempt.eligible.iter().any(has_room);
        if gives_up {
            self.held.insert(attempt.machine.clone(), (Instant::now(), attempt.clone()));
        }
        gives_up
    }

    /// The nodes that take jobs again, or no longer do.
    pub(super) fn changes(&mut self, partition: &Partition) -> Vec<Event> {
        self.held.retain(|node, (since, attempt)| {
            since.elapsed() < HOLD_TIME
                && !partition.row(node).is_some_and(|it| it.has_room(attempt))
        });
        let down = partition.rows.iter().filter(|row| !row.is_up).map(|row| &row.node.name);
        let now = BTreeSet::from_iter(down.chain(self.held.keys()).cloned());
        let changed = now.symmetric_difference(&self.unavailable);
        let events = changed.map(|it| Event::Available(it.clone(), !now.contains(it))).collect();
        self.unavailable = now;
        events
    }
}
