//! A planner's waiting jobs as a problem for the solver.

use std::collections::BTreeSet;
use std::time::Duration;

use allotment_core::{
    self as model, FamilyId, Job, JobId, MachineId, ModeId, Objective, Placement, Problem,
    ProblemError, ResourceId, Schedule, TagId, Ticks,
};

use super::clock::Clock;
use crate::cluster::{Cluster, Machine};
use crate::jobs::{JobEntry, Jobs};
use crate::spec::{Mode, RunTime};
use crate::tenants::Tenants;
use crate::time::HORIZON;

/// A resource of the problem.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resource<'a> {
    Named(&'a str),
    /// A tenant's limit on a resource, or else on its running jobs.
    Limit(&'a str, Option<&'a str>),
}

/// What a planner holds at one time. Jobs and machines are numbered in the order of their ids,
/// which is why the order in which they were added cannot matter.
pub(crate) struct Batch<'a, J, M> {
    pub(super) jobs: &'a Jobs<J, M>,
    pub(super) cluster: &'a Cluster<J, M>,
    pub(super) tenants: &'a Tenants,
    pub(super) objective: Objective,
    patience: Duration,
    pub(super) now: Duration,
    pub(super) waiting: Vec<(&'a J, &'a JobEntry<J, M>)>,
    /// The waiting jobs whose soft deadlines are dropped, so that a later job can meet a hard one.
    pub(super) relaxed: BTreeSet<usize>,
    /// Those that exist and that a waiting job needs. Like the next two, they are in order.
    pub(super) resources: Vec<Resource<'a>>,
    pub(super) tags: Vec<&'a String>,
    /// Empty if no machine has set-ups.
    pub(super) families: Vec<Option<&'a str>>,
}

impl<'a, J: Clone + Ord, M: Clone + Ord> Batch<'a, J, M> {
    pub(crate) fn new(
        (jobs, cluster, tenants): (&'a Jobs<J, M>, &'a Cluster<J, M>, &'a Tenants),
        objective: Objective,
        patience: Duration,
        now: Duration,
    ) -> Self {
        let waiting =
            Vec::from_iter(jobs.entries.iter().filter(|(_, entry)| entry.attempt().is_none()));
        let (mut resources, mut tags, mut families) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for request in waiting.iter().map(|(_, entry)| &entry.request) {
            for mode in &request.modes {
                resources.extend(mode.needs.iter().map(|need| Resource::Named(&need.resource)));
                tags.extend(&mode.requires);
            }
            let spec = tenants.spec(&request.tenant);
            let limited = spec
                .limits
                .keys()
                .map(|name| Some(name.as_str()))
                .chain(spec.max_running.map(|_| None));
            resources.extend(limited.map(|name| Resource::Limit(&request.tenant, name)));
            families.extend((cluster.totals.with_setups > 0).then_some(request.family.as_deref()));
        }
        for machine in cluster.machines.iter().filter(|machine| machine.spec.setups.is_some()) {
            families.extend(
                machine
                    .families
                    .values()
                    .map(Option::as_deref)
                    .chain([machine.spec.family.as_deref()]),
            );
        }
        let exists = |resource: &Resource| match resource {
            Resource::Named(name) => {
                cluster.totals.resources.contains_key(*name) || cluster.shared.contains_key(*name)
            }
            Resource::Limit(..) => true,
        };
        // Only limits can be cut off here, and `dispatch` keeps those anyway.
        let resources = resources.into_iter().filter(exists).take(Problem::MAX_RESOURCES).collect();
        let (tags, families) = (Vec::from_iter(tags), Vec::from_iter(families));
        Self {
            jobs,
            cluster,
            tenants,
            objective,
            patience,
            now,
            waiting,
            relaxed: BTreeSet::new(),
            resources,
            tags,
            families,
        }
    }

    pub(super) fn is_starving(&self, entry: &JobEntry<J, M>) -> bool {
        entry.is_starving || entry.waits_since().saturating_add(self.patience) <= self.now
    }

    /// Whether its deadline is soft and of no more use to the plan.
    pub(super) fn is_hopeless(&self, entry: &JobEntry<J, M>) -> bool {
        let end = || Some(entry.opportunity(self.cluster, &[], self.now, true)?.end);
        let has_soft_deadline = entry.request.may_be_late && entry.request.deadline < Duration::MAX;
        match self.objective.is_sum() {
            _ if !has_soft_deadline || self.objective.allows_late_jobs() => false,
            true => end() > Some(entry.request.deadline),
            false => entry.is_overdue(self.now),
        }
    }

    /// The problem, in the finest ticks in which its times add up without overflow, and whether it
    /// has the set-up times as they are.
    pub(super) fn problem(&self) -> (Problem, Clock, bool) {
        let (mut clock, mut has_tables) = (Clock::exact(self.now), true);
        loop {
            let jobs = (0..self.waiting.len()).map(|at| self.job(at, clock));
            match self.builder(clock, has_tables).jobs(jobs).build() {
                Ok(problem) => return (problem, clock, has_tables),
                Err(ProblemError::TimeOverflow { .. } | ProblemError::OpensTooLate { .. }) => {
                    clock = clock.coarser()
                }
                Err(ProblemError::TooManySetups) if has_tables => has_tables = false,
                Err(error) => unreachable!("the planner refuses this when it is added: {error}"),
            }
        }
    }

    pub(super) fn family(&self, name: Option<&str>) -> Option<FamilyId> {
        self.families.binary_search(&name).ok().map(FamilyId::new)
    }

    fn resource(&self, resource: Resource) -> Option<ResourceId> {
        self.resources.binary_search(&resource).ok().map(ResourceId::new)
    }

    fn job(&self, at: usize, clock: Clock) -> Job {
        let entry = self.waiting[at].1;
        let job = self.in_modes(entry, clock).filter(|_| entry.request.nodes == 1);
        let job = job
            .and_then(|job| self.with_waits(entry, job, clock))
            .unwrap_or_else(|| Job::only_on([]));
        let job = job
            .with_weight(entry.request.weight)
            .with_family(self.family(entry.request.family.as_deref()));
        match self.is_hopeless(entry) {
            // With a deadline it would run behind every job that is on time, plan after plan. It
            // still gives way to those, and its weight counts when each slot is put in order.
            true if !self.objective.is_sum() => job.with_weight(0),
            false if !self.relaxed.contains(&at) => {
                job.with_deadline(clock.closing(entry.request.deadline))
            }
            _ => job,
        }
    }

    /// `None` if its only mode needs a resource that nobody has.
    fn in_modes(&self, entry: &JobEntry<J, M>, clock: Clock) -> Option<Job> {
        let avoided = entry.avoided(self.cluster, self.now);
        let tags = |mode: &Mode<M>| {
            Vec::from_iter(
                mode.requires
                    .iter()
                    .filter_map(|tag| self.tags.binary_search(&tag).ok().map(TagId::new)),
            )
        };
        if let [only] = &entry.request.modes[..] {
            let job = tags(only)
                .into_iter()
                .fold(Job::new(self.run_time(entry, only, avoided, clock)), Job::requiring);
            return Some(
                self.needs(entry, only)?
                    .into_iter()
                    .fold(job, |job, (id, amount)| job.with_need(id, amount)),
            );
        }
        Some(Job::with_modes(entry.request.modes.iter().map(|mode| {
            let Some(needs) = self.needs(entry, mode) else {
                return model::Mode::new(model::RunTime::Only(Vec::new()));
            };
            let way = tags(mode).into_iter().fold(
                model::Mode::new(self.run_time(entry, mode, avoided, clock)),
                model::Mode::requiring,
            );
            needs.into_iter().fold(way, |way, (id, amount)| way.with_need(id, amount))
        })))
    }

    /// A fraction takes a whole device here, since the solver cannot tell devices apart.
    fn needs(&self, entry: &JobEntry<J, M>, mode: &Mode<M>) -> Option<Vec<(ResourceId, u64)>> {
        let limit = |name| self.resource(Resource::Limit(&entry.request.tenant, name));
        let mut needs = Vec::from_iter(limit(None).map(|id| (id, 1)));
        for need in &mode.needs {
            needs.push((self.resource(Resource::Named(&need.resource))?, need.units()));
            needs.extend(limit(Some(&need.resource)).map(|id| (id, need.units())));
        }
        Some(needs)
    }

    fn run_time(
        &self,
        entry: &JobEntry<J, M>,
        mode: &Mode<M>,
        avoided: &[M],
        clock: Clock,
    ) -> model::RunTime {
        // A deadline in the past becomes tick 0, which a job of no length must not meet.
        let least = Ticks::from(entry.is_too_late(self.now, self.now, self.objective));
        let ticks = |span: Duration| (span <= HORIZON).then(|| clock.ticks(span).max(least));
        let has_fraction = mode.needs.iter().any(|need| need.is_fraction);
        let ticks_on = |machine: &Machine<J, M>| {
            let is_barred = avoided.contains(&machine.id)
                || (has_fraction && !self.cluster.fits_when_idle(&mode.needs, machine));
            ticks(entry.run_time(mode, machine).filter(|_| !is_barred)?)
        };
        let work = match mode.run_time {
            RunTime::AtUnitSpeed(work) => Some(work),
            RunTime::Unknown => Some(entry.time),
            _ => None,
        };
        match work.filter(|_| avoided.is_empty() && !has_fraction) {
            _ if entry.pin.is_some() => {
                let options = entry.candidates(self.cluster).filter_map(|at| {
                    Some((MachineId::new(at), ticks_on(&self.cluster.machines[at])?))
                });
                model::RunTime::Only(options.collect())
            }
            Some(work) => {
                ticks(work).map_or(model::RunTime::Only(Vec::new()), model::RunTime::Work)
            }
            None => model::RunTime::Row(self.cluster.machines.iter().map(ticks_on).collect()),
        }
    }

    /// `None` if the job waits beyond the horizon.
    fn with_waits(&self, entry: &JobEntry<J, M>, mut job: Job, clock: Clock) -> Option<Job> {
        let ticks = |span: Duration| (span <= HORIZON).then(|| clock.ticks(span));
        let mut release = entry.release();
        let mut inputs = Vec::from_iter(
            entry.inputs.iter().filter_map(|it| Some((it.machine.as_ref()?, it.arrives()))),
        );
        for (predecessor, link) in &entry.after {
            if let Some(attempt) = self.jobs[predecessor].attempt() {
                release = release.max(attempt.end.saturating_add(link.lag));
                inputs.push((&attempt.nodes[0].machine, attempt.end.saturating_add(link.transfer)));
            } else {
                let at = self.waiting.binary_search_by_key(&predecessor, |&(id, _)| id).ok()?;
                job = job.after_link(
                    model::Link::new(JobId::new(at))
                        .with_transfer(ticks(link.transfer)?)
                        .with_lag(ticks(link.lag)?),
                );
            }
        }
        for (machine, arrives) in inputs.into_iter().filter(|input| input.1 > self.now) {
            match self.cluster.position(machine) {
                Some(at) => job = job.with_input(MachineId::new(at), ticks(arrives - self.now)?),
                None => release = release.max(arrives),
            }
        }
        Some(if release > self.now { job.with_release(ticks(release - self.now)?) } else { job })
    }

    /// Where the last plan had the jobs that still wait.
    pub(super) fn last_plan(&self, clock: Clock) -> Schedule {
        let placed = self.waiting.iter().enumerate().filter_map(|(at, (_, entry))| {
            let last = entry.placement.as_ref()?;
            let [start, end] = [last.start, last.end].map(|time| clock.opening(time));
            let machine = MachineId::new(self.cluster.position(&last.machine)?);
            let placement = Placement::new(JobId::new(at), machine, last.slot, start, end)
                .in_mode(ModeId::new(last.mode));
            Some(placement.marked_late(
                last.end > entry.request.deadline
                    && !self.is_hopeless(entry)
                    && !self.relaxed.contains(&at),
            ))
        });
        Schedule::new(placed.collect(), Vec::new())
    }
}
