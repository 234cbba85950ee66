//! Follows a schedule with random run times.

use std::hint::select_unpredictable;

use allotment_core::{JobId, Problem, Schedule};

use crate::RiskModel;
use crate::noise::{Draws, Stretch};
use allotment_core::follow::{Follower, Step, Time, Wait, scale_for};

/// Stands for no job. A plain number can be chosen without a branch, which random times would defeat.
const NO_JOB: usize = usize::MAX;

pub(crate) struct Sampler<'a> {
    pub(crate) follower: Follower<'a>,
    pub(crate) steps: Vec<Step>,
    draws: Draws<'a>,
    slowdown: Stretch,
    /// By machine, its present slowdown.
    slowdowns: Vec<f64>,
    /// By job, the job whose end let it start.
    causes: Vec<usize>,
    /// By job, how much longer than planned it ran.
    overruns: Vec<Time>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(
        model: &'a RiskModel,
        problem: &'a Problem,
        schedule: &Schedule,
        seed: u64,
    ) -> Self {
        let most = model.noise.jobs.iter().map(|job| job.mean).fold(1.0, f64::max);
        let end = (schedule.makespan() as f64 + problem.job_count() as f64) * most;
        let follower = Follower::new(problem, scale_for(end));
        Self {
            steps: follower.steps(schedule, |job| model.least_duration(job)),
            follower,
            draws: model.noise.draws(seed),
            slowdown: Stretch::new(model.slowdown),
            slowdowns: vec![1.0; problem.machine_count()],
            causes: vec![NO_JOB; problem.job_count()],
            overruns: vec![0; problem.job_count()],
        }
    }

    /// Runs the schedule once, and gives the job that ends last. The runs are in the follower.
    pub(crate) fn sample(&mut self) -> Option<JobId> {
        self.draws.next();
        if self.slowdown.varies() {
            self.slowdowns.fill_with(|| self.slowdown.at(self.draws.normal()));
        }
        self.follower.reset();
        let (mut last, mut latest_end) = (NO_JOB, 0);
        for step in &self.steps {
            let job = step.job.index();
            let stretch = self.draws.factors[job] * self.slowdowns[step.machine.index()];
            let duration = if stretch == 1.0 {
                step.duration
            } else {
                (step.duration as f64 * stretch) as Time
            };
            let (mut cause, mut ready) = (NO_JOB, 0);
            self.follower.waits(step, |wait, time| {
                let job = match wait {
                    Wait::Until(_) => NO_JOB,
                    Wait::StartOf(other) => self.causes[other.index()],
                    Wait::EndOf(other, _) => other.index(),
                };
                (cause, ready) = (select_unpredictable(time >= ready, job, cause), ready.max(time));
            });
            let run = self.follower.fit(step, ready, duration);
            self.follower.start(step, run);
            (self.causes[job], self.overruns[job]) =
                (cause, duration.saturating_sub(step.duration));
            last = select_unpredictable(run.end >= latest_end, job, last);
            latest_end = latest_end.max(run.end);
        }
        job_at(last)
    }

    /// The critical path of the last sample, backwards from this job, with each job's overrun.
    pub(crate) fn critical_path(&self, last: Option<JobId>) -> impl Iterator<Item = (JobId, Time)> {
        let path = std::iter::successors(last, |job| job_at(self.causes[job.index()]));
        path.map(|job| (job, self.overruns[job.index()]))
    }
}

fn job_at(index: usize) -> Option<JobId> {
    (index != NO_JOB).then(|| JobId::new(index))
}
