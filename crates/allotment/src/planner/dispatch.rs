//! Jobs start and stop.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::time::Duration;

use super::error::{name, unknown_job, unknown_machine};
use super::job::{JobEntry, Seat, State};
use super::machine::MachineEntry;
use super::{Assignment, Planner, PlannerError, waiting_job};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Marks this machine's next job of the last plan as started, and returns it for you to run.
    /// Call it whenever the machine has a free slot. It does not plan, so it is cheap.
    ///
    /// It gives `None` if no slot is free, the plan has no more jobs for the machine, or the next
    /// one does not fit in a window that is open now. A job that by now would miss a hard deadline
    /// is passed over: it waits for the next plan.
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn start_next<Q>(
        &mut self,
        machine: &Q,
        now: Duration,
    ) -> Result<Option<Assignment<J, M>>, PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let host = self.machines.get_mut(machine).ok_or_else(|| unknown_machine(machine))?;
        while let Some(job) = host.queue.front() {
            let next = self.jobs.get_mut(job).and_then(|entry| {
                let seat = entry.planned()?.clone();
                let run_time = entry.run_time(&seat.machine, host)?;
                let in_time = now.saturating_add(run_time) <= entry.spec.deadline;
                (in_time || entry.spec.may_be_late).then_some((entry, seat, run_time))
            });
            let Some((entry, seat, run_time)) = next else {
                host.queue.pop_front();
                continue;
            };
            let slot = host.free_slot(Some(seat.slot));
            let Some(slot) = slot.filter(|_| host.offer.has_room(now, run_time)) else { break };
            let seat = Seat { slot, time: now, ..seat };
            return Ok(host.queue.pop_front().map(|job| run(job, entry, host, seat, run_time)));
        }
        Ok(None)
    }

    /// Marks a job as started on a machine of your choice, whatever the plan, the windows and the
    /// deadline say. No later plan moves it.
    ///
    /// # Errors
    /// If the job or the machine is unknown, the job is running or may not run there, or the
    /// machine has no free slot.
    pub fn start<Q, R>(
        &mut self,
        job: &Q,
        machine: &R,
        now: Duration,
    ) -> Result<Assignment<J, M>, PlannerError>
    where
        J: Borrow<Q>,
        M: Borrow<R>,
        Q: Ord + Debug + ?Sized,
        R: Ord + Debug + ?Sized,
    {
        let job_id = self.jobs.get_key_value(job).ok_or_else(|| unknown_job(job))?.0.clone();
        let entry = waiting_job(&mut self.jobs, job)?;
        let id = self.machines.get_key_value(machine).map(|(id, _)| id.clone());
        let (id, host) =
            id.zip(self.machines.get_mut(machine)).ok_or_else(|| unknown_machine(machine))?;
        let run_time = entry
            .run_time(&id, host)
            .ok_or_else(|| PlannerError::NotAllowed { job: name(job), machine: name(machine) })?;
        let slot = host
            .free_slot(entry.planned().filter(|seat| seat.machine == id).map(|seat| seat.slot))
            .ok_or_else(|| PlannerError::MachineFull { machine: name(machine) })?;
        Ok(run(job_id, entry, host, Seat { machine: id, slot, time: now }, run_time))
    }

    /// Marks a running job as finished: its slot is free, and its id may be used again.
    ///
    /// # Errors
    /// If the job is unknown or not running.
    pub fn finish<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        self.requeue(job)?;
        self.remove_job(job)
    }

    /// Sends a running job back to wait for the next plan, for example after it failed.
    ///
    /// # Errors
    /// If the job is unknown or not running.
    pub fn requeue<Q>(&mut self, job: &Q) -> Result<(), PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let entry = self.jobs.get_mut(job).ok_or_else(|| unknown_job(job))?;
        if entry.running().is_none() {
            return Err(PlannerError::NotRunning { job: name(job) });
        }
        let state = std::mem::replace(&mut entry.state, State::Unplanned);
        self.vacate(state);
        Ok(())
    }
}

fn run<J: Clone, M: Clone>(
    job: J,
    entry: &mut JobEntry<M>,
    host: &mut MachineEntry<J>,
    seat: Seat<M>,
    run_time: Duration,
) -> Assignment<J, M> {
    let end = seat.time.saturating_add(run_time);
    let started = Assignment::of_running(job.clone(), &seat, end, entry.spec.deadline);
    host.occupy(seat.slot, job);
    entry.state = State::Running(seat);
    started
}
