//! What the caller says about a job.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Problem;

use super::mode::{Mode, ModeSpec, RunTime};
use crate::error::{PlannerError, name};

/// A [`JobSpec`] in which each mode has all its needs. Times that are not set are `Duration::MAX`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Request<M> {
    pub(crate) modes: Vec<Mode<M>>,
    pub(crate) nodes: usize,
    #[cfg_attr(feature = "serde", serde(with = "crate::time::or_never"))]
    pub(crate) deadline: Duration,
    pub(crate) may_be_late: bool,
    pub(crate) weight: u64,
    pub(crate) priority: i32,
    pub(crate) release: Duration,
    #[cfg_attr(feature = "serde", serde(with = "crate::time::or_never"))]
    pub(crate) time_limit: Duration,
    pub(crate) is_preemptible: bool,
    pub(crate) tenant: String,
    pub(crate) group: Option<String>,
    pub(crate) family: Option<String>,
    pub(crate) kind: Option<String>,
}

impl<M> Request<M> {
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.modes[0].run_time, RunTime::Unknown)
    }

    pub(crate) fn is_by_machine(&self) -> bool {
        self.modes.iter().any(|mode| mode.run_time.is_by_machine())
    }

    pub(crate) fn check(&self, job: &(impl Debug + ?Sized)) -> Result<(), PlannerError> {
        if !(1..=Problem::MAX_MODES).contains(&self.modes.len()) {
            return Err(PlannerError::BadModeCount { job: name(job), count: self.modes.len() });
        }
        if self.nodes == 0 {
            return Err(PlannerError::NoNodes { job: name(job) });
        }
        match self.modes.iter().find_map(Mode::bad_fraction).map(name) {
            Some(resource) => Err(PlannerError::BadFraction { job: name(job), resource }),
            None => Ok(()),
        }
    }
}

/// What a [`Planner`](crate::Planner) knows of a job. `M` is the type of your machine ids.
///
/// It has no deadline, weight 1 and priority 0, and runs on one machine, unless you say otherwise.
#[derive(Clone, Debug)]
pub struct JobSpec<M> {
    pub(crate) request: Request<M>,
    /// The needs and tags of all modes.
    common: ModeSpec<M>,
}

impl<M> JobSpec<M> {
    /// Takes this long at speed 1, and may run on any machine.
    pub fn new(run_time: Duration) -> Self {
        Self::from_modes([ModeSpec::new(run_time)])
    }

    /// Takes as long as the closure says on each machine, whatever that machine's speed, and may
    /// not run where it says `None`. Machines that join later are covered too.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let train = allotment_planner::JobSpec::from_fn(|machine: &String| {
    ///     machine.starts_with("gpu").then_some(Duration::from_secs(40))
    /// });
    /// ```
    pub fn from_fn(run_time: impl Fn(&M) -> Option<Duration> + Send + Sync + 'static) -> Self {
        Self::from_modes([ModeSpec::from_fn(run_time)])
    }

    /// Takes a time that the planner learns from the jobs that finish: from those of its
    /// [kind](Self::with_kind), or else from those of its tenant and size.
    pub fn unknown() -> Self {
        Self::from_modes([ModeSpec::taking(RunTime::Unknown)])
    }

    /// Runs in one of these modes, which the planner chooses: see
    /// [`Assignment::mode`](crate::Assignment::mode).
    pub fn from_modes(modes: impl IntoIterator<Item = ModeSpec<M>>) -> Self {
        let request = Request {
            modes: modes.into_iter().map(|mode| mode.0).collect(),
            nodes: 1,
            deadline: Duration::MAX,
            may_be_late: false,
            weight: 1,
            priority: 0,
            release: Duration::ZERO,
            time_limit: Duration::MAX,
            is_preemptible: false,
            tenant: String::new(),
            group: None,
            family: None,
            kind: None,
        };
        Self { request, common: ModeSpec::new(Duration::ZERO) }
    }

    fn with(mut self, change: impl FnOnce(&mut Request<M>)) -> Self {
        change(&mut self.request);
        self
    }

    /// Sets the time by which it must end. A job that cannot meet it is left out.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        self.with(|it| (it.deadline, it.may_be_late) = (deadline, false))
    }

    /// Sets the time by which it should end. A job that cannot meet it still runs, marked late,
    /// where it makes no other job late. It then takes its turn, by its weight, among the jobs
    /// without a deadline.
    #[must_use]
    pub fn with_soft_deadline(self, deadline: Duration) -> Self {
        self.with(|it| (it.deadline, it.may_be_late) = (deadline, true))
    }

    /// Sets how much it counts. A second of its wait counts this many times, and so does finishing
    /// it on time when not every job fits.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        self.with(|it| it.weight = weight.into())
    }

    /// Sets its tier. It goes before every job of a lower priority, however long that has waited.
    #[must_use]
    pub fn with_priority(self, priority: i32) -> Self {
        self.with(|it| it.priority = priority)
    }

    /// Sets the earliest time at which it may start.
    #[must_use]
    pub fn with_release(self, release: Duration) -> Self {
        self.with(|it| it.release = release)
    }

    /// Makes it hold an amount of a resource while it runs: of the one that
    /// [all machines share](crate::Planner::set_shared), or else of
    /// [its machine's](crate::MachineSpec::with_resource). A machine without the resource has none.
    /// Of [devices](crate::MachineSpec::with_devices) it gets this many to itself.
    #[must_use]
    pub fn with_need(self, resource: impl Into<String>, amount: u64) -> Self {
        Self { common: self.common.with_need(resource, amount), ..self }
    }

    /// Makes it hold a share of one [device](crate::MachineSpec::with_devices), from a millionth
    /// to 1. The share lies on one device.
    #[must_use]
    pub fn with_fraction(self, resource: impl Into<String>, share: f64) -> Self {
        Self { common: self.common.with_fraction(resource, share), ..self }
    }

    /// Lets it run only on machines with this [tag](crate::MachineSpec::with_tag).
    #[must_use]
    pub fn requiring(self, tag: impl Into<String>) -> Self {
        Self { common: self.common.requiring(tag), ..self }
    }

    /// Makes it take a slot and its needs on each of this many machines, all at once or not at all.
    /// It takes a shared resource once, and runs for as long as its slowest machine needs.
    #[must_use]
    pub fn with_nodes(self, nodes: usize) -> Self {
        self.with(|it| it.nodes = nodes)
    }

    /// Says that it will not run for longer than this, as when you end jobs at the time that their
    /// owners requested. The planner stops no job. It uses the limit to judge when a job that
    /// overruns will end, and whether a job may pass one that has run out of patience.
    #[must_use]
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        self.with(|it| it.time_limit = time_limit)
    }

    /// Says whose [share](crate::Planner::set_tenant) it counts against. Jobs that name no tenant
    /// belong to the one with the empty name.
    #[must_use]
    pub fn with_tenant(self, tenant: impl Into<String>) -> Self {
        self.with(|it| it.tenant = tenant.into())
    }

    /// Lets it be [stopped](crate::Dispatch::preempted) for a job of a higher priority, or of a
    /// tenant that is within its share while this job's tenant is beyond its own.
    #[must_use]
    pub fn preemptible(self) -> Self {
        self.with(|it| it.is_preemptible = true)
    }

    /// Makes it one of a group, such as a build, for which someone waits as a whole.
    #[must_use]
    pub fn with_group(self, group: impl Into<String>) -> Self {
        self.with(|it| it.group = Some(group.into()))
    }

    /// Names what a slot must be [set up](crate::MachineSpec::with_setup) for, such as a toolchain.
    #[must_use]
    pub fn with_family(self, family: impl Into<String>) -> Self {
        self.with(|it| it.family = Some(family.into()))
    }

    /// Names the jobs that take about as long as this one, for a run time that is
    /// [unknown](Self::unknown).
    #[must_use]
    pub fn with_kind(self, kind: impl Into<String>) -> Self {
        self.with(|it| it.kind = Some(kind.into()))
    }

    pub(crate) fn checked(self, job: &(impl Debug + ?Sized)) -> Result<Request<M>, PlannerError> {
        let Self { mut request, common } = self;
        request.modes.iter_mut().for_each(|mode| mode.add(&common.0));
        request.check(job).map(|()| request)
    }
}
