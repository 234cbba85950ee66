//! The report on a state, during a run and after it.

use super::State;
use super::replay::{AttemptEntry, JobEntry};
use crate::report::{AttemptReport, JobReport, JobState, Report};
use crate::time::rounded;

impl State {
    /// `is_watched` tells whether a program is working on the run.
    pub(crate) fn report(&self, is_watched: bool) -> Report {
        let (run, jobs) = (&self.replay.run, &self.replay.jobs);
        let goes_on = is_watched || !self.replay.open.is_empty();
        let is_left = jobs.values().any(|job| !job.is_settled());
        let jobs = jobs.iter().map(|(name, job)| self.job_report(name, job, goes_on));
        let jobs = Vec::from_iter(jobs);
        Report {
            label: run.label.clone(),
            began: run.began,
            makespan: jobs.iter().filter_map(|job| job.end).fold(0.0, f64::max),
            planned_makespan: run.planned_end.map(|end| rounded(end - run.began)),
            promise: run.promise.filter(|_| is_watched && is_left),
            interrupted: is_left && !is_watched,
            jobs,
        }
    }

    fn job_report(&self, name: &str, job: &JobEntry, goes_on: bool) -> JobReport {
        let run = &self.replay.run;
        let (state, reason) = match (&job.given_up, job.open().map(AttemptEntry::started)) {
            _ if job.is_done() => (JobState::Done, None),
            (Some((state, reason)), _) => (*state, Some(reason.clone())),
            (_, Some(Some(_))) => (JobState::Running, None),
            (_, Some(None)) => (JobState::Waiting, Some("in the queue".to_owned())),
            _ if goes_on => (JobState::Waiting, None),
            _ => (JobState::Cancelled, Some("the run was interrupted".to_owned())),
        };
        let started = || job.attempts.iter().filter(|it| it.started().is_some());
        let in_this_run = || started().filter(|it| it.start.time >= run.began);
        let (last, timed) = (started().next_back(), in_this_run().next_back());
        let end = timed.and_then(|it| it.end.as_ref()).map(|it| it.end);
        JobReport {
            job: name.to_owned(),
            state,
            machine: last.map(|it| it.start.machine.clone()),
            mode: last.and_then(|it| it.start.mode),
            start: timed.and_then(AttemptEntry::started).map(|it| rounded(it - run.began)),
            end: end.map(|it| rounded(it - run.began)),
            wait: timed.filter(|_| end.is_some()).map(|it| it.wait),
            attempts: job.forgotten + started().count(),
            exit_code: last.and_then(|it| it.exit()?.code()),
            reason,
            log: last.map(|it| self.log(it)),
            late: job.deadline.is_some() && end > job.deadline,
            reused: job.is_done() && last.is_some_and(|it| it.start.time < run.resumed),
            history: in_this_run().filter_map(|it| self.attempt_report(it)).collect(),
        }
    }

    /// `None` until the attempt has ended.
    pub(crate) fn attempt_report(&self, attempt: &AttemptEntry) -> Option<AttemptReport> {
        let (end, began) = (attempt.end.as_ref()?, self.replay.run.began);
        Some(AttemptReport {
            machine: attempt.start.machine.clone(),
            mode: attempt.start.mode.unwrap_or(0),
            start: rounded(attempt.started()? - began),
            end: rounded(end.end - began),
            wait: attempt.wait,
            exit: end.exit.clone(),
            log: self.log(attempt),
        })
    }
}
