//! Submits jobs before they are ready, to a backend that keeps dependencies and chooses machines.
//! A step then waits in the queue while the steps before it run.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use allotment::{JobId, Link, ModeId, ResourceId};

use super::attempt::Placement;
use super::launch;
use super::session::Session;
use crate::error::Result;
use crate::workload::{duration, needs};

pub(super) struct SubmitAhead {
    most: usize,
    /// In the order of the plan.
    order: Vec<Placement>,
    /// For each job, its place in that order.
    ranks: HashMap<JobId, usize>,
    /// The places of the jobs to look at. A job comes back when it or a predecessor changes.
    candidates: BTreeSet<usize>,
    /// The capacities of the shared resources that the backend knows nothing of.
    capacities: HashMap<ResourceId, u64>,
}

impl SubmitAhead {
    pub(super) fn new(session: &Session, most: usize, order: Vec<Placement>) -> Self {
        let (batch, known) = (session.batch, session.queue.iter().flat_map(|it| &it.shared));
        let mut capacities = HashMap::from_iter(batch.problem().shared_resources().iter().copied());
        capacities.retain(|&it, _| !known.clone().any(|name| name == batch.resource_name(it)));
        let ranks = order.iter().enumerate().map(|(rank, it)| (it.job, rank)).collect();
        Self { most, candidates: (0..order.len()).collect(), order, ranks, capacities }
    }

    /// Submits all that can be, and returns when to try again if nothing happens.
    pub(super) fn submit(&mut self, session: &mut Session) -> Result<Option<Duration>> {
        let (batch, now, mut free) = (session.batch, session.now(), self.capacities.clone());
        for &at in session.state.replay.open.values() {
            take(&mut free, session, JobId::new(at));
        }
        let (mut from, mut next_call) = (0, None::<Duration>);
        while session.state.replay.open.len() < self.most
            && let Some(&rank) = self.candidates.range(from..).next()
        {
            let Placement { job, mode, .. } = self.order[rank];
            from = rank + 1;
            let needs = || {
                needs(batch, job, mode).iter().filter_map(|(it, need)| Some((free.get(it)?, need)))
            };
            match self.earliest(session, job, needs().next().is_some()) {
                None => drop(self.candidates.remove(&rank)),
                Some(time) if time > now => {
                    next_call = Some(next_call.map_or(time, |it| it.min(time)))
                }
                Some(_) if needs().any(|(free, need)| free < need) => {}
                Some(_) => {
                    launch::start(session, self.order[rank].clone())?;
                    take(&mut free, session, job);
                    self.reconsider(session, job);
                }
            }
        }
        Ok(next_call)
    }

    /// When the job may be submitted; `None` until it or a predecessor changes. What the backend
    /// cannot keep to, the run keeps by submitting the job only when it is ready.
    fn earliest(&self, session: &Session, job: JobId, must_be_ready: bool) -> Option<Duration> {
        let (batch, entry) = (session.batch, session.entry(job));
        if entry.is_settled() || entry.open().is_some() {
            return None;
        }
        let after = |time: Duration, link: &Link| {
            let (before, pause) = (session.entry(link.job).last()?, duration(batch, link.transfer));
            match &before.end {
                Some(_) if pause.is_zero() => before.is_success().then_some(time),
                Some(end) => before.is_success().then(|| time.max(session.time(end.end) + pause)),
                None => {
                    (before.stopped.is_none() && pause.is_zero() && !must_be_ready).then_some(time)
                }
            }
        };
        let release = duration(batch, batch.problem().release(job));
        batch.problem().predecessors(job).iter().try_fold(release, after)
    }

    /// To be called when an attempt of the job is made or has ended.
    pub(super) fn reconsider(&mut self, session: &Session, job: JobId) {
        let successors = session.batch.problem().successors(job).iter().map(|link| link.job);
        self.candidates.extend(successors.chain([job]).filter_map(|job| self.ranks.get(&job)));
    }
}

/// Takes what the job's open attempt needs from what is free.
fn take(free: &mut HashMap<ResourceId, u64>, session: &Session, job: JobId) {
    let mode = ModeId::new(session.entry(job).open().and_then(|it| it.start.mode).unwrap_or(0));
    for (resource, need) in needs(session.batch, job, mode) {
        free.entry(*resource).and_modify(|free| *free = free.saturating_sub(*need));
    }
}
