//! Jobs that wait for other jobs.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::time::Duration;

use crate::error::{name, unknown_job};
use crate::jobs::{Input, Link};
use crate::{JobState, Planner, PlannerError};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Makes a waiting job wait until `predecessor` has finished. That job may wait, run, or have
    /// finished [lately](Self::state).
    ///
    /// ```
    /// use allotment_planner::{JobSpec, MachineSpec, Planner};
    /// use std::time::Duration;
    ///
    /// let secs = Duration::from_secs;
    /// let mut planner = Planner::new();
    /// planner.add_machine("node", MachineSpec::new().with_resource("cores", 8))?;
    /// planner.add_job("load", JobSpec::new(secs(60)).with_need("cores", 2))?;
    /// planner.add_job("train", JobSpec::new(secs(900)).with_need("cores", 6))?;
    /// planner.add_dependency("train", "load")?;
    ///
    /// assert_eq!(planner.dispatch(secs(0)).started[0].job, "load");
    /// planner.finish("load")?;
    /// assert_eq!(planner.dispatch(secs(55)).started[0].job, "train");
    /// # Ok::<(), allotment_planner::PlannerError>(())
    /// ```
    ///
    /// # Errors
    /// If either job is unknown, `job` is running, the predecessor failed or was cancelled or
    /// skipped, or the dependency would close a cycle.
    pub fn add_dependency<Q>(&mut self, job: &Q, predecessor: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.add_transfer(job, predecessor, Duration::ZERO)
    }

    /// As [`add_dependency`](Self::add_dependency), with a further wait if the two jobs run on
    /// different machines. That wait counts from the first call that gives the time once the
    /// predecessor has finished. Of two transfers between the same jobs the longer holds.
    ///
    /// # Errors
    /// As [`add_dependency`](Self::add_dependency).
    pub fn add_transfer<Q>(
        &mut self,
        job: &Q,
        predecessor: &Q,
        transfer: Duration,
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.add_link(job, predecessor, Link { transfer, ..Link::default() })
    }

    /// As [`add_transfer`](Self::add_transfer), but the wait holds on the same machine too. Of a lag
    /// and a transfer between the same jobs the longer counts.
    ///
    /// # Errors
    /// As [`add_dependency`](Self::add_dependency).
    pub fn add_lag<Q>(
        &mut self,
        job: &Q,
        predecessor: &Q,
        lag: Duration,
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.add_link(job, predecessor, Link { lag, ..Link::default() })
    }

    /// Lets a job go ahead without `predecessor`, if it waits for that.
    ///
    /// # Errors
    /// If `job` is unknown.
    pub fn remove_dependency<Q>(&mut self, job: &Q, predecessor: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let id = self.job_id(job)?;
        if let Some((earlier, _)) = self.jobs[&id].after.get_key_value(predecessor) {
            let earlier = earlier.clone();
            self.jobs.weaken_predecessors(&id);
            self.deliver(&id, &earlier, None);
        }
        Ok(())
    }

    pub(crate) fn add_link<Q>(
        &mut self,
        job: &Q,
        predecessor: &Q,
        link: Link,
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let id = self.waiting_id(job)?;
        if let Ok(earlier) = self.job_id(predecessor) {
            self.jobs.link(&id, &earlier, link)?;
            self.revise(&id, |entry| {
                let longest = entry.after.entry(earlier).or_default();
                *longest = Link {
                    transfer: link.transfer.max(longest.transfer),
                    lag: link.lag.max(longest.lag),
                };
                (entry.unblocked, entry.is_starving) = (None, false);
            });
            // The last plan may have the two in the wrong order.
            self.unplan(&id);
        } else {
            let ending =
                self.jobs.ended.get(predecessor).ok_or_else(|| unknown_job(predecessor))?;
            if ending.state != JobState::Finished {
                let (job, predecessor, state) = (name(job), name(predecessor), ending.state);
                return Err(PlannerError::PredecessorUnfinished { job, predecessor, state });
            }
            let inputs = inputs(link, ending.machine.clone());
            self.revise(&id, |entry| entry.inputs.extend(inputs));
        }
        self.jobs.changed.insert(id);
        Ok(())
    }

    /// Ends a running job well, and frees the jobs that wait for it.
    pub(super) fn complete(&mut self, job: J) {
        let entry = self.take(&job, true);
        let machine = entry.attempt().map(|attempt| attempt.nodes[0].machine.clone());
        entry
            .dependents
            .iter()
            .for_each(|dependent| self.deliver(dependent, &job, machine.as_ref()));
        self.jobs.ended.record(job, JobState::Finished, machine);
        self.learning.arrivals.note_finish();
    }

    /// Frees a job of a predecessor, but for the waits after it if that finished on a machine.
    fn deliver(&mut self, job: &J, earlier: &J, finished_on: Option<&M>) {
        self.jobs.unlink(job, earlier);
        self.revise(job, |entry| {
            let link = entry.after.remove(earlier).filter(|_| finished_on.is_some());
            entry.inputs.extend(inputs(link.unwrap_or_default(), finished_on.cloned()));
        });
        if self.jobs[job].after.is_empty()
            || self.jobs[job].inputs.last().is_some_and(|it| it.sent.is_none())
        {
            self.jobs.changed.insert(job.clone());
        }
    }

    /// Ends a job badly, and returns the jobs that are skipped for it.
    pub(super) fn give_up(&mut self, job: J, state: JobState) -> Vec<J> {
        let mut pending = Vec::from_iter(self.take(&job, false).dependents);
        self.jobs.ended.record(job, state, None);
        let mut skipped = Vec::new();
        while let Some(next) = pending.pop() {
            if self.jobs.entries.contains_key(&next) {
                pending.extend(self.take(&next, false).dependents);
                self.jobs.ended.record(next.clone(), JobState::Skipped, None);
                skipped.push(next);
            }
        }
        skipped.sort_unstable();
        skipped
    }
}

/// The waits of a link whose predecessor has finished on this machine.
fn inputs<M>(link: Link, machine: Option<M>) -> impl Iterator<Item = Input<M>> {
    let waits = [(machine, link.transfer), (None, link.lag)].into_iter();
    waits.filter(|(_, wait)| !wait.is_zero()).map(|(machine, wait)| Input {
        machine,
        wait,
        sent: None,
    })
}
