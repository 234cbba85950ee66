//! Makes a plan, and decides how much of it `dispatch` follows.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Budget;

use crate::jobs::{Advice, Placement, State};
use crate::plan::{Batch, Terms};
use crate::queue::Queue;
use crate::{Assignment, Obstacle, Plan, Planner};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Plans the waiting jobs around the running ones: first the most weight on time, then the
    /// [objective](Self::with_objective). It blocks for as long as the budget allows, plus a few
    /// passes over the jobs.
    ///
    /// The plan is valid even if the budget is zero or cancelled. Jobs that do not fit are no error:
    /// the plan [leaves them out](Plan::left_out). If a running job started after `now`, the plan
    /// is made for that later time.
    ///
    /// A plan is advice to [`dispatch`](Self::dispatch), which [follows](Plan::is_followed) it
    /// where that pays.
    pub fn replan(&mut self, now: Duration, budget: &Budget) -> Plan<J, M> {
        let running = Vec::from_iter(self.cluster.ends.iter().map(|(_, job)| job.clone()));
        let starts = running.iter().filter_map(|job| Some(self.jobs[job].attempt()?.start));
        let now = starts.fold(now, Duration::max);
        running.iter().for_each(|job| self.estimate_anew(job));
        self.advance(now);
        let patience = self.learning.patience.limit();
        let batch =
            Batch::new((&self.jobs, &self.cluster, &self.tenants), self.objective, patience, now);
        let mut plan = batch.solve(&self.solver, budget, self.move_cost);
        plan.is_followed = self.adopt(&plan);
        self.check_indexes();
        plan
    }

    /// Returns whether all of the plan is followed. One that new jobs will outdate is followed only
    /// for the deadlines that fall within it.
    fn adopt(&mut self, plan: &Plan<J, M>) -> bool {
        let is_stream = self.learning.arrivals.would_outdate(plan.makespan, plan.now);
        let end = plan.now.saturating_add(plan.makespan);
        let terms = self.terms();
        let (outside, has_terms) =
            (if terms.is_some() { Advice::Behind } else { Advice::None }, terms.is_some());
        // Every job is queued anew, and this is faster than taking them out one by one.
        self.queue = Queue::new();
        for Assignment {
            job,
            machine,
            slot,
            start,
            end: own_end,
            running,
            late,
            mode,
            setup,
            ..
        } in &plan.assignments
        {
            let placement = Placement {
                machine: machine.clone(),
                slot: *slot,
                mode: *mode,
                setup: *setup,
                start: *start,
                end: *own_end,
            };
            self.revise(job, |entry| {
                let is_followed = has_terms && (!is_stream || (entry.deadline() <= end && !late));
                entry.advice = if *running {
                    Advice::None
                } else if is_followed {
                    Advice::Planned
                } else {
                    outside
                };
                entry.placement = Some(placement);
            });
        }
        for left_out in &plan.left_out {
            let gives_way = has_terms && left_out.reason == Obstacle::CrowdedOut;
            self.change(&left_out.job, |entry| {
                (entry.placement, entry.advice) =
                    (None, if gives_way { Advice::CrowdedOut } else { outside });
            });
        }
        self.timetable.terms = terms;
        has_terms && !is_stream
    }

    /// `None` unless the jobs that can run are of one tenant, priority and group.
    fn terms(&self) -> Option<Terms> {
        let waiting =
            self.jobs.entries.values().filter(|entry| matches!(entry.state, State::Waiting));
        let first = waiting.clone().next().or(self.jobs.entries.values().next())?;
        let costs = waiting.clone().map(|entry| self.cost_of(entry, self.share_of(entry, 0)));
        let (count, sum) = costs
            .filter(|&cost| cost < f32::MAX)
            .fold((0.0, 0.0), |(count, sum), cost| (count + 1.0, sum + f64::from(cost)));
        let terms = Terms {
            tenant: first.request.tenant.clone(),
            priority: first.priority(),
            group: first.request.group.clone(),
            mean_cost: (sum / f64::max(count, 1.0)) as f32,
            delay: Duration::ZERO,
        };
        waiting.clone().all(|entry| terms.admit(entry)).then_some(terms)
    }
}
