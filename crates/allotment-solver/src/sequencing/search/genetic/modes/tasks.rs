//! Each job in each of its modes, and what a choice of modes spends.

use std::ops::Range;

use allotment_core::{Job, JobId, Link, Mapping, ModeId, Problem};

use crate::common::Random;

/// A job in one mode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub(crate) job: JobId,
    pub(crate) mode: ModeId,
    /// The price of its load on the resources, in ticks.
    pub(crate) load: f32,
}

/// The modes to choose from, at prices under which a good choice is cheap.
#[derive(Debug)]
pub(crate) struct Tasks {
    pub(crate) all: Vec<Task>,
    /// By task, then budget.
    pub(crate) spends: Vec<u64>,
    /// By job: its tasks, one that the budgets allow with the others, and the price of its time.
    pub(crate) of_job: Vec<Range<usize>>,
    pub(crate) first: Vec<u32>,
    pub(crate) time: Vec<f32>,
    /// By budget: its amount, and the price of a unit.
    pub(crate) limits: Vec<u64>,
    pub(crate) money: Vec<f32>,
}

impl Tasks {
    #[inline(always)]
    pub(super) fn spends(&self, task: usize) -> &[u64] {
        &self.spends[task * self.limits.len()..][..self.limits.len()]
    }

    /// The tasks by job, so that ties on a slot fall as they do in the problem.
    pub(super) fn in_problem_order(&self) -> impl Iterator<Item = usize> {
        self.of_job.iter().flat_map(Range::clone)
    }

    /// A problem with a job for each task, [in order](Self::in_problem_order), and no links or budgets.
    pub(super) fn problem(&self, problem: &Problem) -> Problem {
        let tasks = problem.map(&Expansion(self, problem)).build();
        tasks.expect("a problem's limits count every mode")
    }
}

struct Expansion<'s>(&'s Tasks, &'s Problem);

impl Mapping for Expansion<'_> {
    fn jobs(&self, _: &Problem) -> Vec<(JobId, Option<ModeId>)> {
        self.0
            .in_problem_order()
            .map(|at| (self.0.all[at].job, Some(self.0.all[at].mode)))
            .collect()
    }

    fn link(&self, _: JobId, _: Link) -> Option<Link> {
        None
    }

    fn job(&self, _: JobId, job: Job) -> Job {
        let plain = job.with_weight(0);
        self.1.budgets().iter().fold(plain, |job, budget| job.with_spend(budget.0, 0))
    }
}

/// A task for each job, with what is left of each budget.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub(super) task_of: Vec<u32>,
    left: Vec<i128>,
}

impl Choice {
    pub(super) fn first(tasks: &Tasks) -> Self {
        let mut left: Vec<i128> = tasks.limits.iter().map(|&limit| limit.into()).collect();
        for (&task, _) in tasks.first.iter().zip(&tasks.of_job).filter(|it| !it.1.is_empty()) {
            left.iter_mut()
                .zip(tasks.spends(task as usize))
                .for_each(|(left, &it)| *left -= i128::from(it));
        }
        Self { task_of: tasks.first.clone(), left }
    }

    #[inline(always)]
    fn left_with(&self, tasks: &Tasks, job: usize, task: usize) -> impl Iterator<Item = i128> {
        let changes = tasks.spends(self.task_of[job] as usize).iter().zip(tasks.spends(task));
        self.left
            .iter()
            .zip(changes)
            .map(|(left, (&old, &new))| left + i128::from(old) - i128::from(new))
    }

    /// Whether the budgets hold if the job changes to this task.
    #[inline(always)]
    pub(super) fn affords(&self, tasks: &Tasks, job: usize, task: usize) -> bool {
        self.left_with(tasks, job, task).all(|left| left >= 0)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, tasks: &Tasks, job: usize, task: usize) {
        let old = std::mem::replace(&mut self.task_of[job], task as u32) as usize;
        for (left, (&old, &new)) in
            self.left.iter_mut().zip(tasks.spends(old).iter().zip(tasks.spends(task)))
        {
            *left += i128::from(old) - i128::from(new);
        }
    }

    /// Changes random jobs of the list, first to their tasks in the parents, while that lowers the
    /// overspending. Returns the changes tried, if the budgets then hold.
    pub(super) fn repair(
        &mut self,
        tasks: &Tasks,
        list: &[u32],
        parents: [&[u32]; 2],
        random: &mut Random,
    ) -> Option<u64> {
        let excess =
            |(left, &limit): (i128, &u64)| (-left).max(0) as u64 as f32 / (limit as f32 + 1.0);
        let mut now: f32 = self.left.iter().copied().zip(&tasks.limits).map(excess).sum();
        for tried in 0..3 * list.len() {
            if self.left.iter().all(|&left| left >= 0) {
                return Some(tried as u64);
            }
            let job = list[random.below(list.len())] as usize;
            let options = &tasks.of_job[job];
            let task =
                match parents.map(|it| it[job]).into_iter().find(|&it| it != self.task_of[job]) {
                    Some(task) => task as usize,
                    None if tried < list.len() / 2 => continue,
                    None => options.start + random.below(options.len()),
                };
            let then: f32 = self.left_with(tasks, job, task).zip(&tasks.limits).map(excess).sum();
            if then < now {
                self.set(tasks, job, task);
                now = then;
            }
        }
        None
    }
}
