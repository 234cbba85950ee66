//! A plan as the search holds it, and its layout on the mean durations.

use std::ops::Range;

use allotment_core::{Feature, JobId, ModeId, Problem, Schedule};

use allotment_core::follow::{Choice, Follower, NEVER, Step, Wait};

/// Every job that can run somewhere, on a machine, each after its predecessors.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
}

impl Plan {
    /// Follows the schedule, which may be for other durations. The jobs that it leaves out go last.
    pub(super) fn new(decoder: &Decoder<'_>, schedule: &Schedule) -> Self {
        let Decoder { problem, follower, .. } = decoder;
        let mut steps = follower.steps(schedule, |_| 0);
        // What the placed jobs leave of a budget may not pay for the others.
        let may_add =
            |&job: &JobId| schedule.placement(job).is_none() && !problem.has(Feature::Budgets);
        steps.extend(problem.topological_order().filter(may_add).filter_map(|job| {
            let options = problem.modes(job).enumerate().flat_map(|(mode, way)| {
                way.options().map(move |(machine, duration)| (duration, machine, ModeId::new(mode)))
            });
            let (_, machine, mode) = options.min()?;
            follower.step(Choice { job, machine, mode, slot: Some(0) }, 0)
        }));
        Self { steps }
    }

    /// The positions to which the step at `at` may move: after its predecessors, before its successors.
    pub(super) fn room(&self, problem: &Problem, at: usize) -> Range<usize> {
        let job = self.steps[at].job;
        let (before, after) = (problem.predecessors(job), problem.successors(job));
        let is_in = |links: &[allotment_core::Link], step: &Step| {
            links.binary_search_by_key(&step.job, |link| link.job).is_ok()
        };
        let first = self.steps[..at].iter().rposition(|step| is_in(before, step));
        let last = self.steps[at..].iter().position(|step| is_in(after, step));
        first.map_or(0, |first| first + 1)..last.map_or(self.steps.len(), |last| at + last)
    }

    pub(super) fn shift(&mut self, from: usize, to: usize) {
        if from < to {
            self.steps[from..=to].rotate_left(1)
        } else {
            self.steps[to..=from].rotate_right(1)
        }
    }
}

/// Lays plans out on the mean durations, in exact ticks.
pub(super) struct Decoder<'a> {
    pub(super) problem: &'a Problem,
    pub(super) follower: Follower<'a>,
    /// By job. One that would miss its deadline, fixed start or last window is left out, with its successors.
    is_placed: Vec<bool>,
    waits: Vec<Wait>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        let is_placed = vec![false; problem.job_count()];
        Self { problem, follower: Follower::new(problem, 1), is_placed, waits: Vec::new() }
    }

    /// Calls `visit` for each step in turn, with what it waits for, or `None` if it is left out.
    pub(super) fn decode(&mut self, plan: &Plan, mut visit: impl FnMut(&Step, Option<&[Wait]>)) {
        let Self { problem, follower, is_placed, waits } = self;
        follower.reset();
        is_placed.fill(false);
        for step in &plan.steps {
            let mut ready = 0;
            waits.clear();
            follower.waits(step, |wait, time| {
                ready = time.max(ready);
                waits.extend((wait != Wait::Until(0)).then_some(wait));
            });
            let run = follower.fit(step, ready, step.duration);
            let fits = run.end <= problem.deadline(step.job).unwrap_or(NEVER).min(NEVER - 1)
                && problem.fixed_start(step.job).is_none_or(|start| start == run.start)
                && problem.predecessors(step.job).iter().all(|link| is_placed[link.job.index()]);
            if fits {
                follower.start(step, run);
                is_placed[step.job.index()] = true;
            }
            visit(step, fits.then_some(waits));
        }
    }

    /// When the job starts in the plan last decoded.
    pub(super) fn start(&self, job: JobId) -> Option<u64> {
        self.is_placed[job.index()].then(|| self.follower.runs[job.index()].start)
    }

    pub(super) fn schedule(&mut self, plan: &Plan) -> Schedule {
        self.decode(plan, |_, _| {});
        self.follower.schedule(plan.steps.iter().filter(|step| self.is_placed[step.job.index()]))
    }
}
