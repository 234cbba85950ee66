//! A job in a planner: where it stands, and what it waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::cluster::Attempt;
use crate::spec::Request;

/// One part in this many of the time that a job is given is kept as a margin: run times are
/// estimates, and nothing starts on the dot.
const DEADLINE_MARGIN: u32 = 4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum State<M> {
    Waiting,
    /// It cannot start until it or the machines change.
    LeftOut,
    Running(Box<Attempt<M>>),
}

/// Where a plan put a job.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Placement<M> {
    pub(crate) machine: M,
    pub(crate) slot: usize,
    pub(crate) mode: usize,
    /// The set-up lies before the start.
    pub(crate) setup: Duration,
    pub(crate) start: Duration,
    pub(crate) end: Duration,
}

impl<M> Placement<M> {
    /// When the slot is to be given the job.
    pub(crate) fn handover(&self) -> Duration {
        self.start.saturating_sub(self.setup)
    }
}

/// How a job stands to the plan that is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub(crate) enum Advice {
    None,
    /// It came after the plan, and goes before it.
    Ahead,
    Planned,
    /// It takes the room that the plan leaves.
    Behind,
    /// The same, and its deadline gives way to those of the plan.
    CrowdedOut,
}

/// The waits after a predecessor: on another machine, and on any.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Link {
    pub(crate) transfer: Duration,
    pub(crate) lag: Duration,
}

/// The result of a finished predecessor, which takes time to arrive.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Input<M> {
    /// The machine that has it at once. There is none for a lag.
    pub(crate) machine: Option<M>,
    pub(crate) wait: Duration,
    /// `None` until the planner is next told the time.
    pub(crate) sent: Option<Duration>,
}

impl<M> Input<M> {
    pub(crate) fn arrives(&self) -> Duration {
        self.sent.map_or(Duration::MAX, |sent| sent.saturating_add(self.wait))
    }
}

/// What the jobs that wait for a job pass on to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Inherited {
    #[cfg_attr(feature = "serde", serde(with = "crate::time::or_never"))]
    pub(crate) deadline: Duration,
    pub(crate) weight: u64,
    pub(crate) priority: i32,
    /// The longest chain of jobs of a group after it.
    pub(crate) tail: Duration,
}

impl Inherited {
    pub(crate) const NOTHING: Self =
        Self { deadline: Duration::MAX, weight: 0, priority: i32::MIN, tail: Duration::ZERO };
}

/// What was worked out when a job joined the queue. It is saved, since it depends on that moment.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Rating {
    /// The mode in which it counts towards the backlog, and with how much time.
    pub(crate) mode: usize,
    pub(crate) counted: Duration,
    pub(crate) cost: f32,
    /// From when its patience counts.
    pub(crate) ages_from: Duration,
    /// The deadline that it can still meet.
    pub(crate) deadline: Option<Duration>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[cfg_attr(feature = "serde", serde(bound(serialize = "J: serde::Serialize, M: serde::Serialize")))]
#[cfg_attr(
    feature = "serde",
    serde(bound(deserialize = "J: Ord + serde::Deserialize<'de>, M: serde::Deserialize<'de>"))
)]
pub(crate) struct JobEntry<J, M> {
    pub(crate) request: Request<M>,
    /// Its shortest or its predicted run time, at speed 1 unless it is given by machine.
    pub(crate) time: Duration,
    pub(crate) pin: Option<M>,
    pub(crate) state: State<M>,
    /// The predecessors that have yet to finish.
    #[cfg_attr(feature = "serde", serde(with = "crate::sets::as_pairs"))]
    pub(crate) after: BTreeMap<J, Link>,
    #[cfg_attr(feature = "serde", serde(skip, default = "BTreeSet::new"))]
    pub(crate) dependents: BTreeSet<J>,
    /// The longest transfer to any of those.
    pub(crate) transfer_out: Duration,
    pub(crate) inherited: Inherited,
    pub(crate) inputs: Vec<Input<M>>,
    /// The machines on which it failed, the latest last.
    pub(crate) failed_on: Vec<M>,
    /// When the delay of a retry ends.
    pub(crate) retry_at: Duration,
    /// When the planner first saw it with no predecessor left.
    pub(crate) unblocked: Option<Duration>,
    pub(crate) is_starving: bool,
    /// Its place in the last plan that had one for it, from which the next plan starts.
    pub(crate) placement: Option<Placement<M>>,
    pub(crate) advice: Advice,
    /// It has one while it is in the queue.
    pub(crate) rating: Option<Rating>,
    /// When time alone next changes what it may do.
    pub(crate) timer: Option<Duration>,
}

impl<J, M> JobEntry<J, M> {
    pub(crate) fn new(request: Request<M>, time: Duration) -> Self {
        Self {
            request,
            time,
            pin: None,
            state: State::Waiting,
            after: BTreeMap::new(),
            dependents: BTreeSet::new(),
            transfer_out: Duration::ZERO,
            inherited: Inherited::NOTHING,
            inputs: Vec::new(),
            failed_on: Vec::new(),
            retry_at: Duration::ZERO,
            unblocked: None,
            is_starving: false,
            placement: None,
            advice: Advice::None,
            rating: None,
            timer: None,
        }
    }

    pub(crate) fn attempt(&self) -> Option<&Attempt<M>> {
        if let State::Running(attempt) = &self.state { Some(attempt) } else { None }
    }

    /// Its place in the plan that is followed, if it waits for that.
    pub(crate) fn planned(&self) -> Option<&Placement<M>> {
        let waits = self.advice == Advice::Planned && matches!(self.state, State::Waiting);
        self.placement.as_ref().filter(|_| waits)
    }

    pub(crate) fn weight(&self) -> u64 {
        self.request.weight.max(self.inherited.weight)
    }

    pub(crate) fn priority(&self) -> i32 {
        self.request.priority.max(self.inherited.priority)
    }

    /// Its own deadline, or an earlier one that its dependents need.
    pub(crate) fn deadline(&self) -> Duration {
        self.request.deadline.min(self.inherited.deadline)
    }

    /// The longest chain of its group that begins with it.
    pub(crate) fn path(&self) -> Duration {
        self.time.saturating_add(self.inherited.tail)
    }

    /// Whether its deadline is soft and has passed.
    pub(crate) fn is_overdue(&self, now: Duration) -> bool {
        self.request.may_be_late && self.request.deadline < now
    }

    /// When its release and its lags are over.
    fn first_release(&self) -> Duration {
        let lags = self.inputs.iter().filter(|input| input.machine.is_none());
        lags.map(Input::arrives).fold(self.request.release, Duration::max)
    }

    /// The same, and the delay of a retry.
    pub(crate) fn release(&self) -> Duration {
        self.first_release().max(self.retry_at)
    }

    /// When its release or one of its inputs is next due.
    pub(crate) fn next_ready(&self, now: Duration) -> Option<Duration> {
        let times = self.inputs.iter().map(Input::arrives).chain([self.release()]);
        times.filter(|&time| time > now).min()
    }

    /// When its release and its inputs let it start on this machine.
    pub(crate) fn ready_on(&self, machine: &M) -> Duration
    where
        M: PartialEq,
    {
        let elsewhere = self.inputs.iter().filter(|input| input.machine.as_ref() != Some(machine));
        elsewhere.map(Input::arrives).fold(self.request.release.max(self.retry_at), Duration::max)
    }

    /// Since when it has waited for nothing but room. A retry keeps its place.
    pub(crate) fn waits_since(&self) -> Duration {
        self.unblocked.map_or(Duration::MAX, |time| time.max(self.first_release()))
    }

    /// A deadline, less a margin.
    pub(crate) fn safe_end(&self, deadline: Duration) -> Duration {
        let given = deadline.saturating_sub(self.waits_since());
        if deadline == Duration::MAX { deadline } else { deadline - given / DEADLINE_MARGIN }
    }
}
