//! The way in from a [`Problem`].

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use allotment_core::{
    FamilyId, Feature, Features, JobId, JobMode, MachineId, ModeId, Problem, ResourceId, Ticks,
};

use crate::cluster::Held;
use crate::jobs::{Input, Link};
use crate::time::from_nanos;
use crate::{JobSpec, MachineSpec, ModeSpec, Planner, PlannerError};

/// A planner starts jobs when it is called and chooses modes as it goes, so it can promise neither
/// a fixed start nor a budget.
const TAKEN: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::Setups,
    Feature::Modes,
]);

/// How [`Planner::from_problem`] reads a problem.
#[derive(Clone, Debug)]
pub struct ProblemOptions {
    tick: Duration,
    resource_names: Vec<String>,
    devices: Vec<(ResourceId, u64)>,
    has_soft_deadlines: bool,
    finished: BTreeSet<JobId>,
}

impl ProblemOptions {
    /// For a problem whose ticks last this long.
    pub fn new(tick: Duration) -> Self {
        Self {
            tick,
            resource_names: Vec::new(),
            devices: Vec::new(),
            has_soft_deadlines: false,
            finished: BTreeSet::new(),
        }
    }

    /// Names the resources, in order of id. By default they are `resource 0` and so on.
    #[must_use]
    pub fn with_resource_names(self, resource_names: Vec<String>) -> Self {
        Self { resource_names, ..self }
    }

    /// Makes a resource of the machines [numbered devices](MachineSpec::with_devices), of this
    /// amount each. A smaller need is a fraction of one, and a larger one is rounded up.
    #[must_use]
    pub fn with_devices(mut self, resource: ResourceId, amount_per_device: u64) -> Self {
        self.devices.push((resource, amount_per_device.max(1)));
        self
    }

    /// Lets jobs run that miss their deadlines.
    #[must_use]
    pub fn with_soft_deadlines(self) -> Self {
        Self { has_soft_deadlines: true, ..self }
    }

    /// Leaves these jobs out, and lets no job wait for them.
    #[must_use]
    pub fn with_finished(mut self, jobs: impl IntoIterator<Item = JobId>) -> Self {
        self.finished.extend(jobs);
        self
    }

    fn time(&self, ticks: Ticks) -> Duration {
        span(ticks, self.tick)
    }

    fn name(&self, resource: ResourceId) -> String {
        self.resource_names
            .get(resource.index())
            .cloned()
            .unwrap_or_else(|| format!("resource {}", resource.index()))
    }

    fn per_device(&self, problem: &Problem, resource: ResourceId) -> Option<u64> {
        let is_shared = problem.shared_resources().iter().any(|it| it.0 == resource);
        self.devices.iter().find(|it| it.0 == resource && !is_shared).map(|it| it.1)
    }

    /// Speeds are left out, since the jobs' run times hold them.
    fn machine(&self, problem: &Problem, id: MachineId) -> MachineSpec {
        let machine = &problem.machines()[id.index()];
        let until = |until: Option<Ticks>| until.map_or(Duration::MAX, |it| self.time(it));
        let windows = machine.windows().iter().map(|it| self.time(it.from)..until(it.until));
        let mut spec = MachineSpec { slots: Some(machine.slot_limit()), ..MachineSpec::new() }
            .with_windows(windows);
        for &(resource, capacity) in machine.resources() {
            spec = match self.per_device(problem, resource) {
                Some(each) => spec.with_devices(self.name(resource), capacity / each),
                None => spec.with_resource(self.name(resource), capacity),
            };
        }
        spec.tags = machine.tags().iter().map(|tag| format!("tag {}", tag.index())).collect();
        spec.family = machine.family().map(family_name);
        let entries = problem.setups(id).into_iter().flat_map(|table| table.entries());
        spec.setups = entries
            .map(|(before, after, time)| {
                ((before.map(family_name), after.map(family_name)), self.time(time))
            })
            .collect();
        spec
    }

    /// What earlier work holds, each with its end.
    fn holds(&self, problem: &Problem) -> Vec<(Ticks, Held<MachineId>)> {
        let shared = problem.shared_holds().iter();
        let mut holds = Vec::from_iter(shared.map(|it| {
            (it.until, Held::Shared { resource: self.name(it.resource), amount: it.amount })
        }));
        for (machine, host) in problem.machine_ids().zip(problem.machines()) {
            let slots = host.busy_times().iter().enumerate().take(host.slot_limit().unwrap_or(0));
            holds.extend(slots.map(|(slot, &until)| (until, Held::Slot { machine, slot })));
            holds.extend(host.holds().iter().map(|it| {
                let amount = it.amount.div_ceil(self.per_device(problem, it.resource).unwrap_or(1));
                (it.until, Held::Own { machine, resource: self.name(it.resource), amount })
            }));
        }
        holds.retain(|(until, _)| *until > 0);
        holds
    }

    fn mode(
        &self,
        problem: &Arc<Problem>,
        job: JobId,
        (index, mode): (usize, JobMode),
        is_uniform: bool,
    ) -> ModeSpec<MachineId> {
        let is_one_number =
            problem.fixed_duration(job).is_some() || (is_uniform && problem.work(job).is_some());
        let (shared, tick) = (Arc::clone(problem), self.tick);
        let spec =
            match mode.durations().next().filter(|_| is_one_number && !problem.has_modes(job)) {
                Some((_, ticks)) => ModeSpec::new(self.time(ticks)),
                None => ModeSpec::from_fn(move |&machine| {
                    Some(span(shared.mode(job, ModeId::new(index))?.duration(machine)?, tick))
                }),
            };
        let spec = mode
            .requires()
            .iter()
            .fold(spec, |spec, tag| spec.requiring(format!("tag {}", tag.index())));
        mode.needs().iter().fold(spec, |spec, &(resource, amount)| {
            match self.per_device(problem, resource) {
                Some(each) if amount < each => {
                    spec.with_fraction(self.name(resource), (amount as f64 / each as f64).max(1e-6))
                }
                each => spec.with_need(self.name(resource), amount.div_ceil(each.unwrap_or(1))),
            }
        })
    }

    fn job(&self, problem: &Arc<Problem>, job: JobId, is_uniform: bool) -> JobSpec<MachineId> {
        let mut modes = Vec::from_iter(
            problem.modes(job).enumerate().map(|mode| self.mode(problem, job, mode, is_uniform)),
        );
        if modes.is_empty() {
            modes.push(ModeSpec::from_fn(|_| None));
        }
        let mut spec = JobSpec::from_modes(modes).with_release(self.time(problem.release(job)));
        spec.request.deadline = problem.deadline(job).map_or(Duration::MAX, |it| self.time(it));
        spec.request.may_be_late = self.has_soft_deadlines;
        spec.request.weight = problem.weight(job);
        spec.request.family = problem.family(job).map(family_name);
        spec
    }
}

fn span(ticks: Ticks, tick: Duration) -> Duration {
    from_nanos(u128::from(ticks).saturating_mul(tick.as_nanos()))
}

fn family_name(family: FamilyId) -> String {
    format!("family {}", family.index())
}

impl Planner<JobId, MachineId> {
    /// A planner with the problem's machines, jobs and objective, which mean to it what they mean
    /// to the solver. Time 0 of the problem is its origin.
    ///
    /// ```
    /// use allotment_core::{Job, Machine, Problem};
    /// use allotment_planner::{Budget, Planner, ProblemOptions};
    /// use std::time::Duration;
    ///
    /// let machine = Machine::new().with_slots(2).with_busy_until([1000]);
    /// let problem = Problem::builder([machine]).jobs([Job::with_duration(15)]).build()?;
    /// let mut planner = Planner::from_problem(&problem, &ProblemOptions::new(Duration::from_secs(1)))?;
    /// assert_eq!(planner.dispatch(Duration::ZERO).started[0].slot, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`PlannerError::Refused`] if the problem has fixed starts or budgets, or the tick is zero.
    pub fn from_problem(problem: &Problem, options: &ProblemOptions) -> Result<Self, PlannerError> {
        let refused = |reason: String| PlannerError::Refused { reason };
        problem
            .refuse_beyond(TAKEN, "the planner")
            .map_err(|refusal| refused(refusal.to_string()))?;
        if options.tick.is_zero() {
            return Err(refused(
                "the planner cannot count ticks of under a nanosecond; use fewer decimals".into(),
            ));
        }
        let mut planner = Planner::new().with_objective(problem.objective());
        for &(resource, capacity) in problem.shared_resources() {
            planner.set_shared(&options.name(resource), capacity)?;
        }
        for machine in problem.machine_ids() {
            planner.add_machine(machine, options.machine(problem, machine))?;
        }
        for (until, held) in options.holds(problem) {
            planner.cluster.add_hold(options.time(until), held);
        }
        let is_uniform =
            problem.machines().windows(2).all(|pair| pair[0].speed() == pair[1].speed());
        let shared = Arc::new(problem.clone());
        for job in problem.topological_order().filter(|job| !options.finished.contains(job)) {
            planner.add_job(job, options.job(&shared, job, is_uniform))?;
            for link in
                problem.predecessors(job).iter().filter(|it| !options.finished.contains(&it.job))
            {
                let waits =
                    Link { transfer: options.time(link.transfer), lag: options.time(link.lag) };
                planner.add_link(&job, &link.job, waits)?;
            }
            for &(machine, arrives) in problem.inputs(job) {
                let input = Input {
                    machine: Some(machine),
                    wait: options.time(arrives),
                    sent: Some(Duration::ZERO),
                };
                planner.change(&job, |entry| entry.inputs.push(input));
            }
        }
        Ok(planner)
    }
}
