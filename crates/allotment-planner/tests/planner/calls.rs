//! Random calls, checked against a plain ledger of what was said.

use std::collections::BTreeMap;
use std::time::Duration;

use allotment_planner::{Assignment, Budget, Plan, Planner, Status};
use proptest::prelude::*;

use crate::model::{Host, MACHINES, Task, host, span, task};
use crate::seeded;

const JOBS: u8 = 12;

#[derive(Clone, Debug)]
enum Call {
    /// Adds the machine, or updates it if it is there. The same goes for `PutJob`.
    PutMachine(u8, Host),
    RemoveMachine(u8),
    PutJob(u8, Task),
    RemoveJob(u8),
    Pin(u8, u8),
    Unpin(u8),
    Start(u8, u8),
    StartNext(u8),
    Finish(u8),
    Requeue(u8),
    Wait(Duration),
    Replan(u64),
}

fn call() -> impl Strategy<Value = Call> {
    prop_oneof![
        4 => (0..MACHINES, host()).prop_map(|(id, host)| Call::PutMachine(id, host)),
        1 => (0..MACHINES).prop_map(Call::RemoveMachine),
        10 => (0..JOBS, task()).prop_map(|(id, task)| Call::PutJob(id, task)),
        1 => (0..JOBS).prop_map(Call::RemoveJob),
        2 => (0..JOBS, 0..MACHINES).prop_map(|(job, machine)| Call::Pin(job, machine)),
        1 => (0..JOBS).prop_map(Call::Unpin),
        2 => (0..JOBS, 0..MACHINES).prop_map(|(job, machine)| Call::Start(job, machine)),
        5 => (0..MACHINES).prop_map(Call::StartNext),
        4 => (0..JOBS).prop_map(Call::Finish),
        1 => (0..JOBS).prop_map(Call::Requeue),
        3 => span(5).prop_map(Call::Wait),
        5 => prop::sample::select(vec![0, 100_000]).prop_map(Call::Replan),
    ]
}

#[derive(Default)]
struct Ledger {
    planner: Planner<u8, u8>,
    now: Duration,
    hosts: BTreeMap<u8, Host>,
    tasks: BTreeMap<u8, Task>,
    pins: BTreeMap<u8, u8>,
    started: BTreeMap<u8, Assignment<u8, u8>>,
}

impl Ledger {
    /// Makes the call, and checks that it succeeds exactly when it should.
    fn apply(&mut self, call: Call) {
        let planner = &mut self.planner;
        match call {
            Call::PutMachine(id, host) => {
                let result = match self.hosts.contains_key(&id) {
                    true => planner.update_machine(&id, host.spec()),
                    false => planner.add_machine(id, host.spec()),
                };
                assert_eq!(result.is_ok(), self.jobs_on(id).all(|job| job.slot < host.slots));
                self.hosts.extend(result.ok().map(|()| (id, host)));
            }
            Call::RemoveMachine(id) => {
                let result = planner.remove_machine(&id);
                assert_eq!(result.is_ok(), self.hosts.remove(&id).is_some());
                for job in result.unwrap_or_default() {
                    assert_eq!(self.started.remove(&job).unwrap().machine, id);
                }
            }
            Call::PutJob(id, task) => match self.tasks.insert(id, task.clone()) {
                Some(_) => planner.update_job(&id, task.spec()).unwrap(),
                None => planner.add_job(id, task.spec()).unwrap(),
            },
            Call::RemoveJob(id) => {
                assert_eq!(planner.remove_job(&id).is_ok(), self.tasks.contains_key(&id));
                self.forget(id);
            }
            Call::Pin(job, machine) => {
                let result = planner.pin(&job, &machine);
                assert_eq!(result.is_ok(), self.waits(job) && self.hosts.contains_key(&machine));
                self.pins.extend(result.ok().map(|()| (job, machine)));
            }
            Call::Unpin(id) => {
                assert_eq!(planner.unpin(&id).is_ok(), self.tasks.contains_key(&id));
                self.pins.remove(&id);
            }
            Call::Start(job, machine) => {
                let result = planner.start(&job, &machine, self.now);
                assert_eq!(result.is_ok(), self.may_start(job, machine));
                self.started.extend(result.ok().map(|started| (job, started)));
            }
            Call::StartNext(machine) => {
                if let Ok(Some(started)) = planner.start_next(&machine, self.now) {
                    assert!(started.machine == machine && self.may_start(started.job, machine));
                    self.check_limits(&started);
                    self.started.insert(started.job, started);
                }
            }
            Call::Finish(id) => {
                assert_eq!(planner.finish(&id).is_ok(), self.started.contains_key(&id));
                if !self.waits(id) {
                    self.forget(id);
                }
            }
            Call::Requeue(id) => {
                assert_eq!(planner.requeue(&id).is_ok(), self.started.remove(&id).is_some());
            }
            Call::Wait(span) => self.now = self.now.saturating_add(span),
            Call::Replan(work) => {
                let plan = planner.replan(self.now, &Budget::work(work));
                self.check(&plan);
            }
        }
        let running: BTreeMap<_, _> = self.planner.running().collect();
        assert!(running.into_iter().eq(self.started.iter().map(|(id, job)| (id, &job.machine))));
        assert!(self.planner.waiting().eq(self.tasks.keys().filter(|&&id| self.waits(id))));
        assert!(self.planner.machines().eq(self.hosts.keys()));
    }

    fn forget(&mut self, job: u8) {
        self.tasks.remove(&job);
        self.pins.remove(&job);
        self.started.remove(&job);
    }

    fn waits(&self, job: u8) -> bool {
        self.tasks.contains_key(&job) && !self.started.contains_key(&job)
    }

    fn jobs_on(&self, machine: u8) -> impl Iterator<Item = &Assignment<u8, u8>> {
        self.started.values().filter(move |job| job.machine == machine)
    }

    fn run_time(&self, job: u8, machine: u8) -> Option<Duration> {
        let run_time = self.tasks[&job].run_time(machine, self.hosts.get(&machine)?);
        run_time.filter(|_| self.pins.get(&job).is_none_or(|&pin| pin == machine))
    }

    fn may_start(&self, job: u8, machine: u8) -> bool {
        self.waits(job)
            && self.run_time(job, machine).is_some()
            && self.jobs_on(machine).count() < self.hosts[&machine].slots
    }

    /// Checks a place that the planner chose against the job's and the machine's limits.
    fn check_limits(&self, entry: &Assignment<u8, u8>) {
        let (task, host) = (&self.tasks[&entry.job], &self.hosts[&entry.machine]);
        assert!(entry.start >= self.now && entry.slot < host.slots);
        assert!(entry.end - entry.start >= self.run_time(entry.job, entry.machine).unwrap());
        assert!(host.absence.is_none_or(|(from, until)| entry.end <= from || until <= entry.start));
        assert_eq!(entry.late, entry.end > task.deadline, "{entry}");
        assert!(task.is_soft || !entry.late);
    }

    fn check(&self, plan: &Plan<u8, u8>) {
        let mut jobs: Vec<u8> = plan.assignments().iter().map(|entry| entry.job).collect();
        jobs.extend(plan.left_out().iter().map(|entry| entry.job));
        jobs.sort();
        assert!(jobs.iter().eq(self.tasks.keys()), "a job is lost or repeated in {plan}");

        let seat = |job: &Assignment<u8, u8>| (job.machine, job.slot, job.start, job.running);
        for (id, started) in &self.started {
            assert_eq!(plan.assignment(id).map(seat), Some(seat(started)), "{id} moved");
        }
        let mut free_from = BTreeMap::new();
        let mut is_complete = plan.left_out().is_empty();
        for entry in plan.assignments() {
            let free = free_from.insert((entry.machine, entry.slot), entry.end);
            assert!(free.is_none_or(|free| free <= entry.start), "jobs overlap in {plan}");
            assert_eq!(entry.running, !self.waits(entry.job));
            if !entry.running {
                self.check_limits(entry);
                is_complete &= !entry.late;
            }
        }
        assert_eq!(
            free_from.into_values().fold(self.now, Duration::max),
            self.now + plan.makespan()
        );
        assert_eq!(matches!(plan.status(), Status::Optimal | Status::Feasible), is_complete);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn no_sequence_of_calls_loses_repeats_or_moves_a_job(
        calls in prop::collection::vec(call(), 1..150),
        move_cost in prop_oneof![Just(Duration::ZERO), span(4)],
    ) {
        let planner = Planner::new().with_move_cost(move_cost);
        let mut ledger = Ledger { planner, ..Ledger::default() };
        calls.into_iter().for_each(|call| ledger.apply(call));
    }
}
