//! One pass over the queue, which chooses the jobs that start now.
//!
//! A plan that is on time is followed first. Then jobs are taken in order, after those whose
//! deadlines cannot wait. Each goes to the machine where it ends first. One that cannot start yet
//! gets a reservation, and later jobs backfill around it. Reservations last for one pass.

mod backfill;
mod follow;
mod limits;
mod placement;
mod precedence;
mod preempt;
mod profile;
mod shares;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Objective;

use backfill::Reservation;
use placement::Choice;
pub(crate) use profile::{Claim, Profile};
pub(crate) use shares::Shares;

use crate::cluster::{Attempt, Cluster, Node};
use crate::jobs::{JobEntry, Jobs};
use crate::learning::Patience;
use crate::plan::Timetable;
use crate::queue::{Band, Queue};
use crate::spec::Need;
use crate::tenants::Tenants;

/// What a pass reads.
pub(crate) struct Situation<'a, J, M> {
    pub(crate) now: Duration,
    pub(crate) jobs: &'a Jobs<J, M>,
    pub(crate) queue: &'a Queue<J, M>,
    pub(crate) timetable: &'a Timetable<J, M>,
    pub(crate) patience: &'a Patience,
    pub(crate) objective: Objective,
    pub(crate) move_cost: Duration,
    /// If one machine asks, the pass ends with the first job for that.
    pub(crate) asking: Option<usize>,
    /// The number of the last attempt so far, and of the last that may be preempted.
    pub(crate) attempts: u64,
    pub(crate) preemptible_attempts: u64,
}

/// What a pass has done. The cluster and the tenants know of it, and the jobs do not yet.
pub(crate) struct Decisions<J, M> {
    pub(crate) started: Vec<(J, Attempt<M>)>,
    /// The pass ends with the start for which these made room.
    pub(crate) preempted: Vec<J>,
    /// Whether it kept a job from room that is free.
    pub(crate) holds_room: bool,
}

/// A job that found no room. Its reservation is worked out once another job could get in its way.
struct Blocked<'a, J, M> {
    entry: &'a JobEntry<J, M>,
    is_urgent: bool,
}

pub(crate) struct Pass<'a, J, M> {
    given: Situation<'a, J, M>,
    cluster: &'a mut Cluster<J, M>,
    tenants: &'a mut Tenants,
    /// `None` if there is only one tenant.
    shares: Option<Shares<'a>>,
    /// Whether the plan is on time, so that its jobs keep their machines and their order.
    is_following: bool,
    /// The least of each resource that all queued jobs need.
    least_needs: Vec<Need>,
    /// The machines on which some queued job may have room, in order.
    open: Vec<usize>,
    profile: Profile<'a>,
    /// Grows whenever there is less room than before.
    version: usize,
    seen: BTreeSet<&'a J>,
    blocked: Vec<Blocked<'a, J, M>>,
    /// How many jobs wait for a machine that suits them better than one that is free.
    waiting_by_choice: usize,
    /// The first of each machine.
    reservations: BTreeMap<usize, Reservation>,
    /// Whether a job with a deadline has a reservation, which nothing may then delay.
    guards_deadline: bool,
    /// The tenants and resources whose limits are being drained for a starving job.
    stalled: BTreeSet<(&'a str, &'a str)>,
    decisions: Decisions<J, M>,
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    pub(crate) fn run(
        given: Situation<'a, J, M>,
        cluster: &'a mut Cluster<J, M>,
        tenants: &'a mut Tenants,
    ) -> Decisions<J, M> {
        let decisions = Decisions { started: Vec::new(), preempted: Vec::new(), holds_room: false };
        if given.queue.classes.is_empty() {
            return decisions;
        }
        let is_on_time = given.timetable.late_from().is_some_and(|late| given.now < late);
        let mut pass = Self {
            shares: Shares::new(given.queue, tenants),
            is_following: is_on_time
                && given.queue.classes.keys().all(|key| key.band >= Band::Planned),
            least_needs: least_needs(given.queue),
            given,
            cluster,
            tenants,
            open: Vec::new(),
            profile: Profile::default(),
            version: 0,
            seen: BTreeSet::new(),
            blocked: Vec::new(),
            waiting_by_choice: 0,
            reservations: BTreeMap::new(),
            guards_deadline: false,
            stalled: BTreeSet::new(),
            decisions,
        };
        let machines = pass.given.asking.map_or(0..pass.cluster.machines.len(), |at| at..at + 1);
        if let Some(screen) = pass.cluster.screen(&pass.least_needs).filter(|it| it.has_shared) {
            pass.open = machines.filter(|&at| screen.has_room(at)).collect();
        }
        if pass.is_following {
            pass.follow();
        }
        pass.walk();
        pass.decisions.holds_room |= !pass.profile.is_empty() && !pass.open.is_empty();
        pass.decisions
    }

    fn is_over(&self) -> bool {
        let Decisions { started, preempted, .. } = &self.decisions;
        (self.open.is_empty() && !self.may_preempt_any())
            || !preempted.is_empty()
            || (self.given.asking.is_some() && !started.is_empty())
    }

    /// The open machines that a pin allows.
    fn open_to(&self, pin: Option<&M>) -> &[usize] {
        let allowed = self.cluster.allowed_by(pin);
        let [first, end] =
            [allowed.start, allowed.end].map(|limit| self.open.partition_point(|&at| at < limit));
        &self.open[first..end]
    }

    fn start(&mut self, job: &'a J, entry: &JobEntry<J, M>, choice: &Choice) {
        let nodes =
            choice.machines.iter().map(|&at| (at, Node::new(self.cluster.machines[at].id.clone())));
        let nodes = Vec::from_iter(nodes);
        let number = self.given.attempts + self.decisions.started.len() as u64 + 1;
        let attempt = begin(entry, choice.mode, nodes, (number, self.given.now), self.cluster);
        self.cluster.hold(job, &attempt, true);
        self.tenants.hold(&attempt, self.cluster, true);
        self.decisions.started.push((job.clone(), attempt));
        self.seen.insert(job);
        self.version += 1;
        let screen = self.cluster.screen(&self.least_needs).filter(|it| it.has_shared);
        for at in &choice.machines {
            if !screen.as_ref().is_some_and(|it| it.has_room(*at)) {
                self.open
                    .binary_search(at)
                    .into_iter()
                    .for_each(|place| _ = self.open.remove(place));
            }
        }
    }
}

/// Makes an attempt on machines that have room for it, each given with its position.
pub(crate) fn begin<J: Clone + Ord, M: Clone + Ord>(
    entry: &JobEntry<J, M>,
    mode: usize,
    nodes: Vec<(usize, Node<M>)>,
    (number, now): (u64, Duration),
    cluster: &mut Cluster<J, M>,
) -> Attempt<M> {
    let (request, way) = (&entry.request, &entry.request.modes[mode]);
    let (mut setup, mut estimate) = (Duration::ZERO, Duration::ZERO);
    let nodes = nodes.into_iter().map(|(at, node)| {
        let planned = entry.planned().filter(|it| it.machine == node.machine);
        // Without a limit slots are only rows, which are best kept low.
        let slot = planned.filter(|_| cluster.machines[at].spec.slots.is_some()).map(|it| it.slot);
        let (node, time) = cluster.prepare(at, (node, slot), &way.needs, request.family.as_deref());
        setup = setup.max(time);
        estimate = estimate.max(entry.estimate(way, &cluster.machines[at]).unwrap_or_default());
        node
    });
    Attempt {
        nodes: nodes.collect(),
        number,
        mode,
        needs: way.needs.clone(),
        tenant: request.tenant.clone(),
        preemptible_at: request.is_preemptible.then(|| entry.priority()),
        start: now,
        setup,
        estimate,
        end: now.saturating_add(setup).saturating_add(estimate),
    }
}

fn least_needs<J: Ord, M>(queue: &Queue<J, M>) -> Vec<Need> {
    let mut classes = queue.classes.iter().filter_map(|(key, class)| {
        Some(key.constraints.needs.iter().zip(class.tree.summary()?.least.needs))
    });
    let first = classes.next().into_iter().flatten();
    let mut least = Vec::from_iter(first.map(|(need, amount)| Need { amount, ..need.clone() }));
    for class in classes {
        least.retain_mut(|need| {
            let is_same = |it: &(&Need, u64)| {
                (&it.0.resource, it.0.is_fraction) == (&need.resource, need.is_fraction)
            };
            class
                .clone()
                .find(is_same)
                .map(|(_, amount)| need.amount = need.amount.min(amount))
                .is_some()
        });
    }
    least
}
