//! A planner's waiting jobs as a problem for the solver.

use std::time::Duration;

use allotment_core::{
    Job, JobId, Machine, MachineId, Placement, Problem, ProblemError, Schedule, Ticks, Window,
};

use super::clock::{Clock, HORIZON};
use super::job::{JobEntry, RunTime, expected_end};
use super::machine::MachineEntry;
use super::{Assignment, Planner};

/// What a planner holds at one time. Jobs and machines are numbered in the order of their ids,
/// which is why the order in which they were added cannot matter.
pub(super) struct Batch<'a, J, M> {
    pub(super) now: Duration,
    pub(super) waiting: Vec<(&'a J, &'a JobEntry<M>)>,
    pub(super) machines: Vec<(&'a M, &'a MachineEntry<J>)>,
    /// For each machine, its running jobs by slot.
    pub(super) running: Vec<Vec<Assignment<J, M>>>,
}

impl<'a, J: Clone + Ord, M: Clone + Ord> Batch<'a, J, M> {
    pub(super) fn new(planner: &'a Planner<J, M>, now: Duration) -> Self {
        let starts = planner.jobs.values().filter_map(|entry| Some(entry.running()?.time));
        let now = starts.fold(now, Duration::max);
        let running_on = |(id, machine): (&M, &MachineEntry<J>)| {
            let assign = |job: &J| {
                let entry = planner.jobs.get(job)?;
                let seat = entry.running()?;
                let estimate = entry.run_time(id, machine).unwrap_or_default();
                let end = expected_end(seat.time, estimate, now);
                Some(Assignment::of_running(job.clone(), seat, end, entry.spec.deadline))
            };
            machine.running.values().filter_map(assign).collect()
        };
        Self {
            now,
            waiting: planner.jobs.iter().filter(|(_, entry)| entry.running().is_none()).collect(),
            machines: planner.machines.iter().collect(),
            running: planner.machines.iter().map(running_on).collect(),
        }
    }

    /// The problem, in the finest ticks in which its times add up without overflow.
    pub(super) fn problem(&self) -> (Problem, Clock) {
        let mut clock = Clock::exact(self.now);
        loop {
            let machines = self.machines.iter().zip(&self.running);
            let machines = machines.map(|((_, entry), running)| machine(entry, running, clock));
            let jobs = self.waiting.iter().map(|(_, entry)| self.job(entry, clock));
            match Problem::builder(machines).jobs(jobs).build() {
                Ok(problem) => return (problem, clock),
                Err(ProblemError::TimeOverflow { .. }) => clock = clock.coarser(),
                Err(error) => unreachable!("the planner refuses this when it is added: {error}"),
            }
        }
    }

    fn job(&self, entry: &JobEntry<M>, clock: Clock) -> Job {
        // A deadline in the past becomes tick 0, which a job of no length must not meet.
        let least = Ticks::from(entry.spec.deadline < self.now && !entry.spec.may_be_late);
        let ticks = |span: Duration| (span <= HORIZON).then(|| clock.ticks(span).max(least));
        let ticks_on =
            |&(id, machine): &(&M, &MachineEntry<J>)| ticks(entry.run_time(id, machine)?);
        let job = match (&entry.pin, &entry.spec.run_time) {
            (Some(pin), _) => Job::only_on(
                self.position(pin).and_then(|at| Some((at, ticks_on(&self.machines[at.index()])?))),
            ),
            (None, RunTime::AtUnitSpeed(work)) => {
                ticks(*work).map_or(Job::only_on([]), Job::with_work)
            }
            (None, RunTime::ByMachine(_)) => {
                Job::with_durations(self.machines.iter().map(ticks_on))
            }
        };
        if entry.is_overdue(self.now) {
            // Behind every job of every later plan it would never run.
            return job.with_weight(0);
        }
        job.with_deadline(clock.closing(entry.spec.deadline)).with_weight(entry.spec.weight.into())
    }

    pub(super) fn position(&self, machine: &M) -> Option<MachineId> {
        self.machines.binary_search_by_key(&machine, |&(id, _)| id).ok().map(MachineId::new)
    }

    /// Where the last plan had the jobs that still wait. The ends serve to find the windows.
    pub(super) fn last_plan(&self, clock: Clock) -> Schedule {
        let placed = self.waiting.iter().enumerate().filter_map(|(at, (_, entry))| {
            let seat = entry.planned()?;
            let (machine, end) = (self.position(&seat.machine)?, clock.opening(seat.time));
            let placement = Placement::new(JobId::new(at), machine, seat.slot, end, end);
            Some(
                placement
                    .marked_late(seat.time > entry.spec.deadline && !entry.is_overdue(self.now)),
            )
        });
        Schedule::new(placed.collect(), Vec::new())
    }
}

fn machine<J, M>(entry: &MachineEntry<J>, running: &[Assignment<J, M>], clock: Clock) -> Machine {
    let mut busy_until = vec![0; running.last().map_or(0, |last| last.slot + 1)];
    for assignment in running {
        busy_until[assignment.slot] = clock.opening(assignment.end);
    }
    let windows = (entry.offer.windows.iter())
        .filter(|window| clock.now <= window.end)
        .filter(|window| window.start.saturating_sub(clock.now) <= HORIZON)
        .map(|window| Window::new(clock.opening(window.start), clock.closing(window.end)))
        .filter(|window| window.until.is_none_or(|until| window.from <= until));
    Machine::new()
        .with_slots(entry.offer.slots)
        .with_speed(entry.offer.speed)
        .with_windows(windows)
        .with_busy_until(busy_until)
}
