//! Moves jobs between states, and keeps the planner's parts in step.

use std::borrow::Borrow;
use std::fmt::Debug;

use crate::cluster::Attempt;
use crate::error::{name, unknown_job, unknown_machine};
use crate::jobs::{Advice, JobEntry, State};
use crate::learning::{Cohort, Ended};
use crate::tenants::Tenants;
use crate::{Assignment, Planner, PlannerError};

/// Debug builds check the indexes of a planner with up to this many jobs and machines.
const CHECKED_SIZE: usize = 24;

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    pub(super) fn job_id<Q>(&self, job: &Q) -> Result<J, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        Ok(self.jobs.entries.get_key_value(job).ok_or_else(|| unknown_job(job))?.0.clone())
    }

    pub(super) fn waiting_id<Q>(&self, job: &Q) -> Result<J, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let (id, entry) = self.jobs.entries.get_key_value(job).ok_or_else(|| unknown_job(job))?;
        match entry.attempt().map(|attempt| name(&attempt.nodes[0].machine)) {
            Some(machine) => Err(PlannerError::AlreadyRunning { job: name(job), machine }),
            None => Ok(id.clone()),
        }
    }

    pub(super) fn machine_at<Q>(&self, machine: &Q) -> Result<usize, PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.cluster.position(machine).ok_or_else(|| unknown_machine(machine))
    }

    /// Changes a job. If it was queued, it is queued anew before the next decision.
    pub(super) fn change<T>(
        &mut self,
        job: &J,
        change: impl FnOnce(&mut JobEntry<J, M>) -> T,
    ) -> T {
        self.queue.remove(job);
        let index = |entry: &JobEntry<J, M>, enters| {
            self.timetable.index(job, entry, &self.cluster, enters)
        };
        self.jobs.change(job, index, |entry| {
            (entry.rating, entry.timer) = (None, None);
            change(entry)
        })
    }

    /// As [`change`](Self::change), and gives a job that was left out another chance.
    pub(super) fn revise(&mut self, job: &J, change: impl FnOnce(&mut JobEntry<J, M>)) {
        self.change(job, |entry| {
            if matches!(entry.state, State::LeftOut) {
                entry.state = State::Waiting;
            }
            change(entry);
        });
    }

    /// Tells a job of an attempt that holds its room already.
    pub(super) fn note_start(&mut self, job: &J, attempt: Attempt<M>) -> Assignment<J, M> {
        let entry = &self.jobs[job];
        self.attempts = attempt.number;
        self.learning.patience.note_start(attempt.estimate, entry.rating.map(|it| it.cost));
        self.timetable.note_start(job, attempt.start);
        self.jobs.groups.note_change(&self.jobs.entries[job]);
        let started = self.change(job, |entry| {
            entry.state = State::Running(Box::new(attempt));
            Assignment::of_running(job, entry)
        });
        started.expect("the job was just started")
    }

    /// Frees what the job holds, if it runs.
    fn release(&mut self, job: &J, has_finished: bool) {
        if let Some(attempt) = self.jobs[job].attempt() {
            self.cluster.hold(job, attempt, false);
            self.tenants.hold(attempt, &self.cluster, false);
            self.note_end(job, has_finished);
        }
    }

    /// Keeps what there is to learn from a job's attempt until its end is known.
    pub(super) fn note_end(&mut self, job: &J, has_finished: bool) {
        let entry = &self.jobs[job];
        let (request, Some(attempt)) = (&entry.request, entry.attempt()) else { return };
        let machines = attempt.nodes.iter().filter_map(|node| self.cluster.position(&node.machine));
        let speed = machines
            .map(|at| self.cluster.machines[at].spec.speed_factor())
            .fold(f64::MAX, f64::min);
        let teaches = has_finished && (request.is_unknown() || request.kind.is_some());
        self.learning.ended.push(Ended {
            tenant: attempt.tenant.clone(),
            share: self.cluster.dominant_share(&attempt.needs, attempt.nodes.len()) as f32,
            start: attempt.start,
            setup: attempt.setup,
            stated: (has_finished && !request.is_unknown()).then_some(attempt.estimate),
            teaches: teaches.then(|| (Cohort::of(request), speed as f32)),
        });
    }

    /// Ends a job's attempt, and lets the job wait again.
    pub(super) fn interrupt(&mut self, job: &J) {
        self.release(job, false);
        self.send_back(job);
    }

    /// Lets a job wait again that holds nothing any more.
    pub(super) fn send_back(&mut self, job: &J) {
        let time = self.usual_time(&self.jobs[job].request);
        self.change(job, |entry| (entry.state, entry.time) = (State::Waiting, time));
        self.jobs.note_change(job);
    }

    /// Takes a job out of the planner. Its dependents still name it.
    pub(super) fn take(&mut self, job: &J, has_finished: bool) -> JobEntry<J, M> {
        self.release(job, has_finished);
        self.queue.remove(job);
        self.timetable.index(job, &self.jobs[job], &self.cluster, false);
        self.jobs.remove(job)
    }

    /// Takes a job out of the plan, and with it the planned jobs that wait for it. They would
    /// otherwise keep room free for starts that are no longer in sight.
    pub(super) fn unplan(&mut self, job: &J) {
        let mut pending = vec![job.clone()];
        while let Some(next) = pending.pop() {
            let entry = &self.jobs[&next];
            if entry.advice == Advice::Planned {
                pending.extend(entry.dependents.iter().cloned());
            }
            if entry.advice == Advice::Planned || (next == *job && entry.advice != Advice::None) {
                self.change(&next, |entry| entry.advice = Advice::None);
            }
        }
    }

    /// Leaves all jobs to the queue.
    pub(super) fn end_plan(&mut self) {
        if self.timetable.terms.take().is_some() {
            let advised =
                self.jobs.entries.iter().filter(|(_, entry)| entry.advice != Advice::None);
            for job in Vec::from_iter(advised.map(|(job, _)| job.clone())) {
                self.change(&job, |entry| entry.advice = Advice::None);
            }
        }
    }

    /// In debug builds, holds all that is derived against a rebuild.
    pub(super) fn check_indexes(&self) {
        if !cfg!(debug_assertions)
            || self.jobs.entries.len().max(self.cluster.machines.len()) > CHECKED_SIZE
        {
            return;
        }
        let attempts =
            self.jobs.entries.iter().filter_map(|(job, entry)| Some((job, entry.attempt()?)));
        let mut tenants = Tenants::default();
        attempts.clone().for_each(|(_, attempt)| tenants.hold(attempt, &self.cluster, true));
        assert_eq!(self.tenants.holdings, tenants.holdings);
        self.cluster.assert_consistent(attempts);
        self.jobs.assert_consistent();
        self.queue.assert_consistent(&self.jobs.entries, &self.cluster);
        self.timetable.assert_consistent(&self.jobs.entries, &self.cluster);
    }
}
