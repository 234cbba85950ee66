//! Running jobs end.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::time::Duration;

use crate::error::{name, unknown_job};
use crate::{JobState, Planner, PlannerError};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Marks a running job as finished: what it held is free, the jobs that waited for it may
    /// start, and its id may be used again.
    ///
    /// Where a report can come late, from a worker that you gave up on, use
    /// [`finish_attempt`](Self::finish_attempt).
    ///
    /// # Errors
    /// If the job is unknown or not running.
    pub fn finish<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.finish_attempt(job, self.current_attempt(job)?)
    }

    /// Sends a running job back to wait, with the time that it has waited. Unlike
    /// [`retry`](Self::retry), this does not keep it away from its machine.
    ///
    /// # Errors
    /// If the job is unknown or not running.
    pub fn requeue<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let job = self.running_as(job, self.current_attempt(job)?)?;
        self.interrupt(&job);
        Ok(())
    }

    /// As [`finish`](Self::finish), but only if this [attempt](crate::Assignment::attempt) is the one that
    /// runs. A late report from a lost worker thus cannot finish the retry.
    ///
    /// # Errors
    /// [`PlannerError::StaleAttempt`] if this attempt is not running.
    pub fn finish_attempt<Q>(&mut self, job: &Q, attempt: u64) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.complete(self.running_as(job, attempt)?);
        Ok(())
    }

    /// Ends an attempt that failed. The job waits again, and does not start before `not_before`.
    ///
    /// It stays away from the machines on which it has failed, as long as another can run it and
    /// meet its deadline. After that it goes back to the one where it failed longest ago.
    ///
    /// # Errors
    /// [`PlannerError::StaleAttempt`] if this attempt is not running.
    pub fn retry<Q>(
        &mut self,
        job: &Q,
        attempt: u64,
        not_before: Duration,
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let job = self.running_as(job, attempt)?;
        let nodes = self.jobs[&job].attempt().into_iter().flat_map(|it| &it.nodes);
        let machines = Vec::from_iter(nodes.map(|node| node.machine.clone()));
        self.interrupt(&job);
        self.change(&job, |entry| {
            entry.retry_at = not_before;
            entry.failed_on.retain(|other| !machines.contains(other));
            entry.failed_on.extend(machines);
        });
        Ok(())
    }

    /// Ends an attempt that failed, and gives the job up. All jobs that wait for it, directly or
    /// through others, are skipped: they leave the planner, and are returned by id.
    ///
    /// # Errors
    /// [`PlannerError::StaleAttempt`] if this attempt is not running.
    pub fn fail<Q>(&mut self, job: &Q, attempt: u64) -> Result<Vec<J>, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        Ok(self.give_up(self.running_as(job, attempt)?, JobState::Failed))
    }

    fn current_attempt<Q>(&self, job: &Q) -> Result<u64, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let attempt = self.jobs.entries.get(job).ok_or_else(|| unknown_job(job))?.attempt();
        attempt.map(|it| it.number).ok_or_else(|| PlannerError::NotRunning { job: name(job) })
    }

    /// The job's id, if this attempt of it runs.
    fn running_as<Q>(&self, job: &Q, attempt: u64) -> Result<J, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        match self.jobs.entries.get_key_value(job) {
            Some((id, entry)) if entry.attempt().is_some_and(|it| it.number == attempt) => {
                Ok(id.clone())
            }
            _ => Err(PlannerError::StaleAttempt { job: name(job), attempt }),
        }
    }
}
