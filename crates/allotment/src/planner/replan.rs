//! Solves the waiting jobs, and puts the answer in the caller's ids and times.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::{
    Budget, Outcome, Problem, Reason, Schedule, Status, Unplaced, verify_outcome,
};
use allotment_solver::{WarmStart, run_late};

use super::batch::Batch;
use super::clock::Clock;
use super::job::{JobEntry, Seat, State};
use super::{Assignment, LeftOut, Obstacle, Plan, PlanConflict, Planner};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Plans the waiting jobs around the running ones: first the most weight on time, then the
    /// earliest finish. It blocks for as long as the budget allows, plus a few passes over the jobs.
    ///
    /// The plan is valid even if the budget is zero or cancelled. Jobs that do not fit are no error:
    /// the plan [leaves them out](Plan::left_out), and they wait for the next. If a running job
    /// started after `now`, the plan is made for that later time.
    pub fn replan(&mut self, now: Duration, budget: &Budget) -> Plan<J, M> {
        let batch = Batch::new(self, now);
        let (problem, clock) = batch.problem();
        let last_plan = batch.last_plan(clock);
        let outcome = if last_plan.placed().is_empty() {
            self.solver.solve(&problem, budget)
        } else {
            let start = WarmStart::new(&last_plan).with_move_cost(clock.ticks(self.move_cost));
            self.solver.solve_from(&problem, &start, budget)
        };
        let outcome = with_late_jobs(&batch, &problem, outcome);
        debug_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
        let plan = translate(batch, &outcome, clock);
        self.adopt(&plan);
        plan
    }

    fn adopt(&mut self, plan: &Plan<J, M>) {
        let mut assignments = plan.by_job.iter().map(|&at| &plan.assignments[at]).peekable();
        for (job, entry) in &mut self.jobs {
            match assignments.next_if(|assignment| assignment.job == *job) {
                Some(assignment) if assignment.running => {}
                Some(Assignment { machine, slot, end, .. }) => {
                    let seat = Seat { machine: machine.clone(), slot: *slot, time: *end };
                    entry.state = State::Planned(seat);
                }
                None => entry.state = State::Unplanned,
            }
        }
        for (machine, entry) in &mut self.machines {
            let waiting = plan.on_machine(machine).iter().filter(|assignment| !assignment.running);
            entry.queue = waiting.map(|assignment| assignment.job.clone()).collect();
        }
    }
}

/// Appends the jobs that were left out and whose deadlines are soft.
fn with_late_jobs<J, M>(batch: &Batch<J, M>, problem: &Problem, outcome: Outcome) -> Outcome {
    let is_soft = |entry: &&Unplaced| batch.waiting[entry.job.index()].1.spec.may_be_late;
    let (soft, mut out): (Vec<_>, Vec<_>) = outcome.schedule().unplaced().iter().partition(is_soft);
    if soft.is_empty() {
        return outcome;
    }
    let extended = run_late(problem, &Schedule::new(outcome.schedule().placed().to_vec(), soft));
    out.extend(extended.unplaced());
    outcome.with_schedule(Schedule::new(extended.placed().to_vec(), out))
}

fn translate<J: Clone + Ord, M: Clone + Ord>(
    batch: Batch<J, M>,
    outcome: &Outcome,
    clock: Clock,
) -> Plan<J, M> {
    let left_out = outcome.schedule().unplaced().iter().map(|unplaced| {
        let (job, entry) = batch.waiting[unplaced.job.index()];
        LeftOut { job: job.clone(), reason: obstacle(&batch, entry, unplaced.reason, clock) }
    });
    let left_out = left_out.collect();
    // What is proved of rounded times need not hold for the true ones.
    let conflict = outcome.conflict().filter(|_| clock.is_exact()).map(|conflict| PlanConflict {
        jobs: conflict.jobs.iter().map(|job| batch.waiting[job.index()].0.clone()).collect(),
        from: clock.time(conflict.from),
        until: conflict.until.map(|until| clock.time(until)),
    });
    let overdue = batch.waiting.iter().find(|(_, entry)| entry.is_overdue(batch.now));
    let conflict = conflict.or_else(|| {
        overdue.map(|&(job, _)| PlanConflict {
            jobs: vec![job.clone()],
            from: batch.now,
            until: Some(batch.now),
        })
    });
    let bound = outcome.lower_bound().filter(|_| overdue.is_none());
    let bound = bound.map(|bound| if clock.is_exact() { bound } else { 0 });
    let running_ends = batch.running.iter().flatten().map(|assignment| assignment.end - batch.now);
    let busy_for = running_ends.max().unwrap_or_default();
    let makespan = clock.span(outcome.makespan()).max(busy_for);
    let lower_bound = bound.map(|bound| clock.span(bound).max(busy_for));
    let status = match lower_bound {
        Some(bound) if bound == makespan => Status::Optimal,
        Some(_) => Status::Feasible,
        None if conflict.is_some() => Status::Infeasible,
        None => Status::Unknown,
    };
    let assignments = assignments(batch, outcome.schedule(), clock);
    let mut by_job: Vec<usize> = (0..assignments.len()).collect();
    by_job.sort_by_key(|&at| &assignments[at].job);
    let (now, stop_reason) = (clock.now, outcome.stop_reason());
    Plan {
        now,
        status,
        makespan,
        lower_bound,
        stop_reason,
        assignments,
        left_out,
        conflict,
        by_job,
    }
}

/// The running and the placed jobs, by machine, then start.
fn assignments<J: Clone, M: Clone>(
    batch: Batch<J, M>,
    schedule: &Schedule,
    clock: Clock,
) -> Vec<Assignment<J, M>> {
    let mut by_machine = batch.running;
    for placement in schedule.placed() {
        let (machine, (job, entry)) =
            (placement.machine.index(), batch.waiting[placement.job.index()]);
        by_machine[machine].push(Assignment {
            job: job.clone(),
            machine: batch.machines[machine].0.clone(),
            slot: placement.slot,
            start: clock.time(placement.start),
            end: clock.time(placement.end),
            running: false,
            late: placement.late || entry.is_overdue(batch.now),
        });
    }
    for queue in &mut by_machine {
        queue.sort_by_key(|assignment| (assignment.start, !assignment.running, assignment.end));
    }
    by_machine.into_iter().flatten().collect()
}

fn obstacle<J: Clone + Ord, M: Clone + Ord>(
    batch: &Batch<J, M>,
    entry: &JobEntry<M>,
    reason: Reason,
    clock: Clock,
) -> Obstacle {
    let may_run = || batch.machines.iter().any(|(id, host)| entry.run_time(id, host).is_some());
    let is_stranded = || entry.pin.as_ref().is_some_and(|pin| batch.position(pin).is_none());
    match reason {
        Reason::NoEligibleMachine if is_stranded() => Obstacle::PinnedToAbsentMachine,
        Reason::NoEligibleMachine if may_run() => Obstacle::TooLongToPlan,
        Reason::NoEligibleMachine => Obstacle::NoEligibleMachine,
        Reason::NoAvailableMachine => Obstacle::NoAvailableMachine,
        Reason::TooLongForAnyWindow { shortest, .. } => {
            Obstacle::TooLongForAnyWindow { shortest: clock.span(shortest) }
        }
        Reason::TooLongForDeadline { earliest_end, .. } => {
            Obstacle::TooLongForDeadline { earliest_end: clock.time(earliest_end) }
        }
        _ => Obstacle::CrowdedOut,
    }
}
