//! Solves a batch, with its soft deadlines.

use std::collections::BTreeSet;
use std::time::Duration;

use allotment_core::{
    Budget, Features, Outcome, Problem, Schedule, Unplaced, verify, verify_outcome,
};
use allotment_solver::{Solver, WarmStart, run_late};

use super::Plan;
use super::batch::Batch;
use super::clock::Clock;
use super::machines::has_mixed_slots;
use super::short_waits::reorder;

pub(super) struct Solution {
    pub(super) problem: Problem,
    pub(super) outcome: Outcome,
    pub(super) clock: Clock,
    /// Whether what is proved of the problem holds for the jobs. It does not if times were rounded,
    /// or if the problem allows less than the planner does.
    pub(super) is_faithful: bool,
}

impl<J: Clone + Ord, M: Clone + Ord> Batch<'_, J, M> {
    pub(crate) fn solve(
        mut self,
        solver: &Solver,
        budget: &Budget,
        move_cost: Duration,
    ) -> Plan<J, M> {
        let first = self.solution(solver, budget, move_cost);
        let conflict = self.conflict(&first);
        self.relaxed = self.soft_obstacles(&first.problem, first.outcome.schedule());
        match self.relaxed.is_empty() {
            true => self.translate(&first, conflict),
            false => self.translate(&self.solution(solver, budget, move_cost), conflict),
        }
    }

    fn solution(&self, solver: &Solver, budget: &Budget, move_cost: Duration) -> Solution {
        let (problem, clock, has_tables) = self.problem();
        let last_plan = self.last_plan(clock);
        let outcome = if last_plan.placed().is_empty() {
            solver.solve(&problem, budget)
        } else {
            let start = WarmStart::new(&last_plan).with_move_cost(clock.ticks(move_cost));
            solver.solve_from(&problem, &start, budget)
        };
        let mut outcome = self.with_late_jobs(&problem, outcome);
        if problem.has_only(Features::BASIC) {
            let schedule = reorder(self, &problem, outcome.schedule(), clock);
            outcome = outcome.with_schedule(schedule);
        }
        let outcome = outcome.with_objective_of(&problem);
        assert_eq!(verify(&problem, outcome.schedule()), Ok(()), "the solver's plan is invalid");
        debug_assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
        let is_modelled = self.waiting.iter().all(|(_, entry)| {
            let mut needs = entry.request.modes.iter().flat_map(|mode| &mode.needs);
            entry.request.nodes == 1 && !needs.any(|need| need.is_fraction)
        });
        let has_slots_alike = !self.cluster.machines.iter().any(has_mixed_slots);
        let is_faithful = clock.is_exact()
            && has_tables
            && is_modelled
            && has_slots_alike
            && self.relaxed.is_empty();
        Solution { problem, outcome, clock, is_faithful }
    }

    fn has_hard_deadline(&self, at: usize) -> bool {
        self.waiting[at].1.is_too_late(Duration::MAX, Duration::MAX, self.objective)
    }

    /// The jobs that could not meet soft deadlines, and so kept out a later job with a hard one.
    fn soft_obstacles(&self, problem: &Problem, schedule: &Schedule) -> BTreeSet<usize> {
        let hard = schedule
            .unplaced()
            .iter()
            .map(|it| it.job)
            .filter(|job| self.has_hard_deadline(job.index()));
        let (mut pending, mut reached) = (Vec::from_iter(hard), BTreeSet::new());
        while let Some(job) = pending.pop() {
            let earlier = problem.predecessors(job).iter().map(|link| link.job);
            let missed = earlier.filter(|&job| {
                schedule.placement(job).is_none_or(|it| it.late) || problem.deadline(job).is_none()
            });
            pending.extend(missed.filter(|&job| reached.insert(job)));
        }
        let soft = reached
            .into_iter()
            .filter(|&job| problem.deadline(job).is_some() && !self.has_hard_deadline(job.index()));
        soft.map(|job| job.index()).collect()
    }

    /// Appends the jobs that were left out and may be late.
    fn with_late_jobs(&self, problem: &Problem, outcome: Outcome) -> Outcome {
        let unplaced = outcome.schedule().unplaced();
        if !unplaced.iter().any(|it: &Unplaced| self.waiting[it.job.index()].1.request.may_be_late)
        {
            return outcome;
        }
        // A job may be late if its own deadline allows that, and so do those of the jobs before it.
        let mut is_barred = vec![false; problem.job_count()];
        for entry in unplaced {
            is_barred[entry.job.index()] = self.has_hard_deadline(entry.job.index());
        }
        for job in problem.topological_order() {
            is_barred[job.index()] |=
                problem.predecessors(job).iter().any(|it| is_barred[it.job.index()]);
        }
        let (mut out, soft): (Vec<_>, Vec<_>) =
            unplaced.iter().partition(|it| is_barred[it.job.index()]);
        let extended =
            run_late(problem, &Schedule::new(outcome.schedule().placed().to_vec(), soft));
        out.extend(extended.unplaced());
        outcome.with_schedule(Schedule::new(extended.placed().to_vec(), out))
    }
}
