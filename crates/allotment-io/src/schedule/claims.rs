//! What a schedule file says about its entries, and where they contradict it.

use allotment_core::JobId;
use serde::Deserialize;

use super::timeline::show;
use crate::Batch;

/// The gap is a float, which another writer may round.
const GAP_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Optimal,
    Feasible,
    Infeasible,
    Unknown,
}

/// Times and weights are in the finest unit.
#[derive(Default)]
pub(super) struct Claims {
    pub(super) status: Option<Status>,
    pub(super) makespan: Option<u128>,
    pub(super) lower_bound: Option<u128>,
    pub(super) gap: Option<f64>,
    pub(super) on_time_weight: Option<u128>,
    pub(super) weight_bound: Option<u128>,
    pub(super) conflict: Option<Vec<JobId>>,
}

/// What the entries show.
pub(super) struct Facts<'a> {
    pub(super) makespan: u128,
    /// No entry is late or left out.
    pub(super) complete: bool,
    pub(super) on_time: &'a dyn Fn(JobId) -> bool,
}

impl Claims {
    pub(super) fn contradictions(&self, batch: &Batch, facts: &Facts<'_>) -> Vec<String> {
        let problem = batch.problem();
        let on_time = problem.job_ids().filter(|&job| (facts.on_time)(job));
        let weight = batch.weight_scale().decimal(on_time.map(|job| problem.weight(job)).sum());
        let (end, bound) = (show(facts.makespan), self.lower_bound.filter(|_| facts.complete));
        let found = [
            self.makespan.filter(|&said| said != facts.makespan).map(|said| {
                format!("the makespan is given as {}, but the last job ends at {end}", show(said))
            }),
            bound.filter(|&bound| bound > facts.makespan).map(|bound| {
                format!("the lower bound {} is above the makespan {end}", show(bound))
            }),
            self.gap.zip(bound.filter(|&bound| bound <= facts.makespan)).and_then(
                |(said, bound)| {
                    let gap = (facts.makespan - bound) as f64 / bound.max(1) as f64;
                    ((said - gap).abs() > GAP_TOLERANCE * gap.max(1.0)).then(|| {
                        format!("the gap is given as {said}, but the bound makes it {gap}")
                    })
                },
            ),
            self.on_time_weight.filter(|&said| said != weight.finest()).map(|said| {
                format!("the weight on time is given as {}, but it is {weight}", show(said))
            }),
            self.weight_bound.filter(|&bound| bound < weight.finest()).map(|bound| {
                format!("the weight bound {} is below the weight on time, {weight}", show(bound))
            }),
            self.conflict
                .as_ref()
                .filter(|jobs| jobs.iter().all(|&job| (facts.on_time)(job)))
                .map(|_| "the jobs said to conflict are all on time".to_owned()),
            self.wrong_status(facts).map(|fault| format!("the status is {fault}")),
        ];
        found.into_iter().flatten().collect()
    }

    fn wrong_status(&self, facts: &Facts<'_>) -> Option<&'static str> {
        match (self.status?, facts.complete) {
            (Status::Optimal, false) => Some("optimal, but a job is late or left out"),
            (Status::Feasible, false) => Some("feasible, but a job is late or left out"),
            (Status::Infeasible, true) => Some("infeasible, but no job is late or left out"),
            (Status::Unknown, true) => Some("unknown, but no job is late or left out"),
            (Status::Optimal, true) if self.lower_bound != Some(facts.makespan) => {
                Some("optimal, but the lower bound is not the makespan")
            }
            _ => None,
        }
    }
}
