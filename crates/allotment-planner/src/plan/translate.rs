//! Puts the solver's answer in the caller's ids and times.

use std::collections::BTreeMap;
use std::time::Duration;

use allotment_core::{Conflict, Problem, Reason, Status, Unplaced};

use super::batch::Batch;
use super::clock::Clock;
use super::solve::Solution;
use super::{Plan, PlanConflict};
use crate::time::from_nanos;
use crate::{Assignment, LeftOut, Node, Obstacle};

impl<J: Clone + Ord, M: Clone + Ord> Batch<'_, J, M> {
    /// Jobs that are proved not to fit together.
    pub(super) fn conflict(&self, solution: &Solution) -> Option<PlanConflict<J>> {
        let Solution { problem, outcome, clock, is_faithful } = solution;
        let proved =
            outcome.conflict().filter(|it| *is_faithful && !rests_on_rounding(problem, it));
        let proved = proved.map(|conflict| PlanConflict {
            jobs: conflict.jobs.iter().map(|job| self.waiting[job.index()].0.clone()).collect(),
            from: clock.time(conflict.from),
            until: conflict.until.map(|until| clock.time(until)),
        });
        proved.or_else(|| {
            let &(job, _) = self.waiting.iter().find(|(_, entry)| self.is_hopeless(entry))?;
            Some(PlanConflict { jobs: vec![job.clone()], from: self.now, until: Some(self.now) })
        })
    }

    pub(super) fn translate(
        &self,
        solution: &Solution,
        conflict: Option<PlanConflict<J>>,
    ) -> Plan<J, M> {
        let Solution { outcome, clock, is_faithful, .. } = solution;
        let assignments = self.assignments(solution);
        let left_out = Vec::from_iter(
            outcome.schedule().unplaced().iter().map(|it| self.left_out(it, *clock)),
        );
        let is_late =
            |it: &Assignment<J, M>| it.late && !it.running && !self.objective.allows_late_jobs();
        let is_complete = left_out.is_empty() && !assignments.iter().any(is_late);
        let busy_for =
            self.cluster.ends.last().map_or(Duration::ZERO, |last| last.0.saturating_sub(self.now));
        let makespan = clock.span(outcome.makespan()).max(busy_for);
        let bound = outcome
            .lower_bound()
            .filter(|_| is_complete)
            .map(|it| if *is_faithful { it } else { 0 });
        let lower_bound = bound.map(|bound| clock.span(bound).max(busy_for));
        let as_sum = |ticks: Option<u128>| {
            let ticks = ticks.filter(|_| self.objective.is_sum())?;
            Some(from_nanos(ticks.saturating_mul(clock.span(1).as_nanos())))
        };
        let is_best = match self.objective.is_sum() {
            true => *is_faithful && outcome.status() == Status::Optimal,
            false => lower_bound == Some(makespan),
        };
        let status = match is_complete {
            true if is_best => Status::Optimal,
            true => Status::Feasible,
            false if conflict.is_some() => Status::Infeasible,
            false => Status::Unknown,
        };
        let mut by_job: Vec<usize> = (0..assignments.len()).collect();
        by_job.sort_by_key(|&at| &assignments[at].job);
        Plan {
            now: self.now,
            status,
            makespan,
            lower_bound,
            sum: as_sum(outcome.objective_value()),
            sum_bound: as_sum(outcome.objective_bound().filter(|_| *is_faithful && is_complete)),
            is_followed: false,
            stop_reason: outcome.stop_reason(),
            assignments,
            left_out,
            conflict,
            by_job,
        }
    }

    /// The running and the placed jobs, by machine, then start.
    fn assignments(
        &self,
        Solution { problem, outcome, clock, .. }: &Solution,
    ) -> Vec<Assignment<J, M>> {
        let mut by_machine = Vec::from_iter(self.cluster.machines.iter().map(|machine| {
            let running =
                machine.jobs().filter_map(|job| Assignment::of_running(job, &self.jobs[job]));
            Vec::from_iter(running.filter(|it| it.machine == machine.id))
        }));
        let changeovers = outcome.schedule().changeovers(problem).into_iter();
        let setups = BTreeMap::from_iter(changeovers.map(|it| (it.job, clock.span(it.time))));
        for placement in outcome.schedule().placed() {
            let (job, entry) = self.waiting[placement.job.index()];
            let machine = &self.cluster.machines[placement.machine.index()];
            // Without a slot limit the solver was not told of the rows that are in use.
            let last_row =
                machine.occupants.keys().next_back().filter(|_| machine.spec.slots.is_none());
            let (slot, end) =
                (placement.slot + last_row.map_or(0, |row| row + 1), clock.time(placement.end));
            by_machine[placement.machine.index()].push(Assignment {
                job: job.clone(),
                machine: machine.id.clone(),
                slot,
                start: clock.time(placement.start),
                end,
                running: false,
                late: placement.late || end > entry.request.deadline,
                attempt: 0,
                mode: placement.mode.index(),
                setup: setups.get(&placement.job).copied().unwrap_or_default(),
                nodes: vec![Node { slot, ..Node::new(machine.id.clone()) }],
            });
        }
        for queue in &mut by_machine {
            queue.sort_by_key(|assignment| (assignment.start, !assignment.running, assignment.end));
        }
        by_machine.into_iter().flatten().collect()
    }

    fn left_out(&self, unplaced: &Unplaced, clock: Clock) -> LeftOut<J> {
        let (job, entry) = self.waiting[unplaced.job.index()];
        let reason = match unplaced.reason {
            _ if entry.request.nodes > 1 => Obstacle::SeveralNodes,
            Reason::PredecessorLeftOut { predecessor, .. } => {
                let predecessor = Some(self.waiting[predecessor.index()].0.clone());
                return LeftOut { predecessor, ..LeftOut::new(job, Obstacle::PredecessorLeftOut) };
            }
            Reason::CrowdedOut => Obstacle::CrowdedOut,
            Reason::NoAvailableMachine => Obstacle::NoAvailableMachine,
            Reason::TooLongForAnyWindow { shortest, .. } => {
                Obstacle::TooLongForAnyWindow { shortest: clock.span(shortest) }
            }
            Reason::TooLongForDeadline { earliest_end, .. } => {
                Obstacle::TooLongForDeadline { earliest_end: clock.time(earliest_end) }
            }
            Reason::ChainTooLongForDeadline { earliest_end, .. } => {
                Obstacle::ChainTooLongForDeadline { earliest_end: clock.time(earliest_end) }
            }
            Reason::NoWindowLeft { ready, .. } => {
                Obstacle::NoWindowLeft { ready: clock.time(ready) }
            }
            // The other reasons say that no machine can run it, and the planner knows better why.
            _ => match entry
                .unmet_demand(job, self.cluster)
                .or_else(|| entry.beyond_limit(job, self.tenants, self.cluster))
            {
                Some(left_out) => return left_out,
                None if !self.tenants.may_run_another(&entry.request.tenant) => {
                    Obstacle::CrowdedOut
                }
                None => Obstacle::TooLongToPlan,
            },
        };
        LeftOut::new(job, reason)
    }
}

/// Whether the jobs might fit after all, if no run time were rounded up to a whole tick. The
/// rounding of one job by itself loses nothing, since every limit is a whole tick too.
fn rests_on_rounding(problem: &Problem, conflict: &Conflict) -> bool {
    let is_alone = matches!(conflict.jobs[..], [job] if problem.predecessors(job).is_empty());
    let is_rounded = |work: u64| {
        problem.machines().iter().map(|machine| machine.speed().as_ratio()).any(|(done, ticks)| {
            !(u128::from(work) * u128::from(ticks)).is_multiple_of(done.into())
        })
    };
    let has_speeds = problem.machines().iter().any(|machine| machine.speed().as_ratio().0 > 1);
    // A job that is pinned or has failed has its run times rounded before the problem sees them.
    !is_alone && has_speeds && problem.job_ids().any(|job| problem.work(job).is_none_or(is_rounded))
}
