//! The calls that tell a planner of jobs and tenants.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use crate::error::name;
use crate::jobs::JobEntry;
use crate::learning::Cohort;
use crate::spec::{Request, RunTime};
use crate::{JobSpec, JobState, Planner, PlannerError, TenantSpec};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Adds a job. Its wait counts from the next call that gives the time.
    ///
    /// # Errors
    /// If a waiting or running job has this id, or its modes, nodes or fractions make no sense.
    pub fn add_job(&mut self, job: J, spec: JobSpec<M>) -> Result<(), PlannerError> {
        let request = spec.checked(&job)?;
        let time = self.usual_time(&request);
        self.jobs.insert(job.clone(), JobEntry::new(request, time))?;
        self.jobs.note_change(&job);
        self.learning.added += 1;
        Ok(())
    }

    /// Replaces a job's spec. It keeps its dependencies, its pin and the time that it has waited. A
    /// running job stays where it is and keeps what it holds. Its new run time counts from its start.
    ///
    /// # Errors
    /// If the job is unknown, or the spec makes no sense.
    pub fn update_job<Q>(&mut self, job: &Q, spec: JobSpec<M>) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.replace_request(&self.job_id(job)?, spec.checked(job)?);
        Ok(())
    }

    /// Changes a job's [weight](JobSpec::with_weight), and nothing else.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn set_weight<Q>(&mut self, job: &Q, weight: u32) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.edit_request(job, |request| request.weight = weight.into())
    }

    /// Changes a job's [priority](JobSpec::with_priority), and nothing else.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn set_priority<Q>(&mut self, job: &Q, priority: i32) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.edit_request(job, |request| request.priority = priority)
    }

    /// Changes a job's run times, and nothing else. The closure is as for [`JobSpec::from_fn`], and
    /// is also given the mode, which is 0 for a job without modes.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn set_run_times<Q>(
        &mut self,
        job: &Q,
        run_time: impl Fn(usize, &M) -> Option<Duration> + Send + Sync + 'static,
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let shared = Arc::new(run_time);
        self.edit_request(job, |request| {
            for (index, mode) in request.modes.iter_mut().enumerate() {
                let run_time = Arc::clone(&shared);
                mode.run_time = RunTime::Closure(Arc::new(move |machine| run_time(index, machine)));
            }
        })
    }

    /// Sets a tenant's share and limits. A tenant needs no such call to have jobs. Running jobs
    /// stay, even if they now hold more than a limit.
    pub fn set_tenant(&mut self, tenant: impl Into<String>, spec: TenantSpec) {
        let tenant = tenant.into();
        if self.tenants.spec(&tenant).limits != spec.limits {
            let jobs = self.queue.jobs().chain(&self.jobs.indexes.left_out);
            let own =
                Vec::from_iter(jobs.filter(|job| self.jobs[job].request.tenant == tenant).cloned());
            own.iter().for_each(|job| self.revise(job, |_| {}));
        }
        self.tenants.set_spec(tenant, spec);
    }

    /// Forgets a job, whether it waits or runs, as if it had never been added.
    ///
    /// # Errors
    /// If the job is unknown, or another waits for it. [`cancel`](Self::cancel) ends those too.
    pub fn remove_job<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let id = self.job_id(job)?;
        if let Some(dependent) = self.jobs[&id].dependents.first() {
            return Err(PlannerError::HasDependents { job: name(job), dependent: name(dependent) });
        }
        self.take(&id, false);
        Ok(())
    }

    /// Ends a job that waits or runs. All jobs that wait for it, directly or through others, are
    /// skipped: they leave the planner, and are returned by id.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn cancel<Q>(&mut self, job: &Q) -> Result<Vec<J>, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        Ok(self.give_up(self.job_id(job)?, JobState::Cancelled))
    }

    /// Lets a waiting job run on this machine only.
    ///
    /// # Errors
    /// If the job or the machine is unknown, or the job is running.
    pub fn pin<Q, R>(&mut self, job: &Q, machine: &R) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        M: Borrow<R>,
        Q: Ord + Debug + ?Sized,
        R: Ord + Debug + ?Sized,
    {
        let (job, machine) = (self.waiting_id(job)?, self.machine_at(machine)?);
        let machine = self.cluster.machines[machine].id.clone();
        self.revise(&job, |entry| entry.pin = Some(machine));
        Ok(())
    }

    /// Takes away a job's pin, if it has one.
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn unpin<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.revise(&self.job_id(job)?, |entry| entry.pin = None);
        Ok(())
    }

    fn edit_request<Q>(
        &mut self,
        job: &Q,
        edit: impl FnOnce(&mut Request<M>),
    ) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let id = self.job_id(job)?;
        let mut request = self.jobs[&id].request.clone();
        edit(&mut request);
        self.replace_request(&id, request);
        Ok(())
    }

    fn replace_request(&mut self, job: &J, request: Request<M>) {
        let terms =
            |it: &Request<M>| (it.weight, it.priority, it.deadline, it.modes.len(), it.nodes);
        let has_new_terms = terms(&self.jobs[job].request) != terms(&request);
        if has_new_terms {
            self.jobs.weaken_predecessors(job);
            self.unplan(job);
        }
        let time = self.usual_time(&request);
        self.revise(job, |entry| {
            entry.placement.take_if(|it| it.mode >= request.modes.len());
            (entry.request, entry.time) = (request, time);
        });
        self.jobs.note_change(job);
        self.estimate_anew(job);
    }

    /// See [`JobEntry::time`]. Waiting jobs of one cohort share a prediction, so they go by age.
    pub(crate) fn usual_time(&self, request: &Request<M>) -> Duration {
        if request.is_unknown() {
            let cohort = Cohort::of(request);
            let peer = self.jobs.indexes.cohorts.get(&cohort).and_then(|jobs| jobs.first());
            return peer.map_or_else(
                || self.learning.predictor.predict(&cohort),
                |job| self.jobs[job].time,
            );
        }
        let times =
            request.modes.iter().filter_map(|mode| mode.run_time.shortest(self.cluster.ids()));
        times.min().unwrap_or_default()
    }
}
