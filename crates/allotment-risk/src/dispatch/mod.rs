//! The promise for a batch that is run by dispatching, from any moment of its run.

mod simulation;

use allotment_core::{JobId, MachineId, ModeId, Problem};

use crate::risk::promise_rank;
use crate::{RiskError, RiskModel};
use allotment_core::follow::{Choice, Follower, Step, Time, scale_for};
use simulation::{Simulation, Task};

/// By default jobs times samples is about this, so that a run can ask again and again.
const JOB_SAMPLES: usize = 300_000;
const SAMPLES: (usize, usize) = (100, 4000);
/// A job may start on this many machines beside its planned one, of so many that are looked at.
const ALTERNATIVES: usize = 7;
const LOOKED_AT: usize = 32;
/// It does not start on one that takes more than this times as long.
const SLOWEST_ALTERNATIVE: f64 = 1.25;

/// A job that has not ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Pending {
    job: JobId,
    machine: Option<MachineId>,
    mode: ModeId,
    since: Option<f64>,
}

impl Pending {
    /// A job that has not started, with its machine in the plan.
    pub fn waiting(job: JobId, machine: impl Into<Option<MachineId>>) -> Self {
        Self { job, machine: machine.into(), mode: ModeId::default(), since: None }
    }

    /// A job that has run on this machine since that tick.
    pub fn running(job: JobId, machine: MachineId, since: f64) -> Self {
        Self { since: Some(since), ..Self::waiting(job, machine) }
    }

    /// Sets its mode.
    pub fn in_mode(self, mode: ModeId) -> Self {
        Self { mode, ..self }
    }
}

/// What is left of a run. Times are in ticks.
#[derive(Clone, Copy)]
#[must_use]
pub struct Backlog<'a> {
    now: f64,
    jobs: &'a [Pending],
    means: &'a dyn Fn(JobId, MachineId) -> Option<f64>,
    queue: Option<(&'a RiskModel, &'a [f64])>,
}

impl<'a> Backlog<'a> {
    /// Takes the jobs that have not ended, in the plan's order.
    pub fn new(now: f64, jobs: &'a [Pending]) -> Self {
        Self { now, jobs, means: &|_, _| None, queue: None }
    }

    /// Gives mean run times that replace the problem's durations where they are `Some`.
    pub fn with_means(self, means: &'a dyn Fn(JobId, MachineId) -> Option<f64>) -> Self {
        Self { means, ..self }
    }

    /// Makes each job wait in a cluster's queue once it is ready: its mean wait, by job, and how
    /// those vary.
    pub fn with_queue(self, model: &'a RiskModel, waits: &'a [f64]) -> Self {
        Self { queue: Some((model, waits)), ..self }
    }
}

impl std::fmt::Debug for Backlog<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Backlog").field("now", &self.now).field("jobs", &self.jobs).finish()
    }
}

impl RiskModel {
    /// The tick by which the rest of a run ends with the chance asked for; `None` if too often a
    /// job finds no machine or no window.
    ///
    /// Whenever a machine has room it starts the first ready job, in the backlog's order, that is
    /// planned for it or hardly slower there. A job that lacks room is passed only by jobs that need
    /// none of what it lacks. Set-ups and a [slowdown](Self::with_slowdown) are not added: a
    /// measured run time includes them.
    ///
    /// # Errors
    /// If a setting is out of range, or the backlog is of another problem.
    pub fn promise_backlog(
        &self,
        problem: &Problem,
        backlog: &Backlog<'_>,
    ) -> Result<Option<f64>, RiskError> {
        let affordable = (JOB_SAMPLES / backlog.jobs.len().max(1)).clamp(SAMPLES.0, SAMPLES.1);
        let samples = self.check(problem, affordable)?;
        if let Some((model, waits)) = backlog.queue {
            model.check(problem, affordable)?;
            if waits.len() != problem.job_count() {
                return Err(RiskError::WrongJobCount {
                    cvs: waits.len(),
                    jobs: problem.job_count(),
                });
            }
        }
        let mut is_listed = vec![false; problem.job_count()];
        for &Pending { job, machine, .. } in backlog.jobs {
            let is_new =
                is_listed.get_mut(job.index()).is_some_and(|it| !std::mem::replace(it, true));
            if !is_new || machine.is_some_and(|it| it.index() >= problem.machine_count()) {
                return Err(RiskError::BadBacklog { job });
            }
        }
        let exact = Follower::new(problem, 1);
        let options = Vec::from_iter(
            (backlog.jobs.iter().enumerate())
                .map(|(at, job)| self.options(problem, &exact, backlog, job, at)),
        );
        if options.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        let length = |(step, mean): &(Step, f64)| {
            mean * self.noise.jobs[step.job.index()].mean + problem.release(step.job) as f64
        };
        let scale =
            scale_for(backlog.now + options.iter().map(|it| length(&it[0])).sum::<f64>() + 1.0);
        let follower = Follower::new(problem, scale);
        let time = |ticks: f64| (ticks * scale as f64) as Time;
        let tasks = backlog.jobs.iter().zip(options).map(|(pending, options)| {
            let steps = options.into_iter().filter_map(|(step, mean)| {
                let mut step = follower.step(step.choice(), 1)?;
                step.duration = time(mean);
                Some(step)
            });
            let wait = backlog.queue.map_or(0.0, |(_, waits)| waits[pending.job.index()]);
            (
                Task { job: pending.job, since: pending.since.map(time), wait: time(wait) },
                steps.collect(),
            )
        });
        let tasks = tasks.collect();
        let mut simulation = Simulation::new(problem, follower, tasks, time(backlog.now));
        let mut draws = self.noise.draws(self.seed);
        let mut queue = backlog.queue.map(|(model, _)| model.noise.draws(!self.seed));
        let mut ends = Vec::from_iter(
            (0..samples).map(|_| simulation.sample(&mut draws, queue.as_mut().map(|it| it.next()))),
        );
        // A sample that never ends is the latest.
        ends.sort_unstable_by_key(|end| (end.is_none(), *end));
        let end = promise_rank(samples, self.confidence).and_then(|rank| ends[rank]);
        Ok(end.map(|end| end as f64 / scale as f64))
    }

    /// The steps that the job may take, its planned one first, each with its mean in ticks.
    fn options(
        &self,
        problem: &Problem,
        follower: &Follower<'_>,
        backlog: &Backlog<'_>,
        &Pending { job, machine, mode, since }: &Pending,
        position: usize,
    ) -> Vec<(Step, f64)> {
        let count = problem.machine_count();
        let first = machine.map_or(position, MachineId::index);
        let mut options = Vec::<(Step, f64)>::new();
        for offset in 0..count {
            let most = if since.is_some() { 1 } else { 1 + ALTERNATIVES };
            if options.len() == most || (offset >= LOOKED_AT && !options.is_empty()) {
                break;
            }
            let machine = MachineId::new((first + offset) % count);
            let choice = Choice { job, machine, mode, slot: None };
            if let Some(step) = follower.step(choice, self.least_duration(job)) {
                let mean = (backlog.means)(job, machine).unwrap_or(step.duration as f64);
                options.push((step, mean));
            }
        }
        let means = options.iter().map(|option| option.1);
        let usual = means.take(if machine.is_some() { 1 } else { count }).fold(f64::MAX, f64::min);
        options.retain(|option| option.1 <= SLOWEST_ALTERNATIVE * usual);
        options
    }
}
