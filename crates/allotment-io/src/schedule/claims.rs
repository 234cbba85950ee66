//! What a schedule file says about its entries, and where they contradict it.

use allotment_core::{Certificate, Claim, JobId};
use bigdecimal::{BigDecimal, ToPrimitive};
use serde::Deserialize;

use super::timeline::{ExactPlacement, show, tick};
use crate::Batch;
use crate::values::decimal::{MAX_PLACES, plain, wide};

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
    pub(super) objective: Option<String>,
    pub(super) objective_value: Option<BigDecimal>,
    pub(super) objective_bound: Option<BigDecimal>,
    pub(super) gap: Option<f64>,
    pub(super) on_time_weight: Option<u128>,
    pub(super) weight_bound: Option<u128>,
    pub(super) conflict: Option<Vec<JobId>>,
}

/// What the entries show.
pub(super) struct Facts<'a> {
    pub(super) makespan: u128,
    pub(super) value: BigDecimal,
    /// No entry is left out, and none is late unless the objective allows that.
    pub(super) complete: bool,
    pub(super) on_time: &'a dyn Fn(JobId) -> bool,
}

fn exact(finest: u128) -> BigDecimal {
    wide(finest, MAX_PLACES)
}

/// The objective's value over the runs.
pub(super) fn objective_value(batch: &Batch, runs: &[ExactPlacement]) -> BigDecimal {
    let (problem, tick) = (batch.problem(), tick(batch));
    if !problem.objective().is_sum() {
        return exact(runs.iter().map(|run| run.end).max().unwrap_or(0));
    }
    let costs = runs.iter().filter_map(|run| {
        let due = u128::from(problem.objective().due(problem, run.job)?) * tick;
        let weight = wide(problem.weight(run.job).into(), batch.weight_scale().places);
        Some(exact(run.end.saturating_sub(due)) * weight)
    });
    costs.sum()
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
            self.wrong_objective(batch, facts),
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
            self.wrong_status(batch, facts).map(|fault| format!("the status is {fault}")),
        ];
        found.into_iter().flatten().collect()
    }

    /// The stated bound on the objective.
    fn bound(&self, batch: &Batch) -> Option<BigDecimal> {
        if batch.problem().objective().is_sum() {
            self.objective_bound.clone()
        } else {
            self.lower_bound.map(exact)
        }
    }

    fn wrong_objective(&self, batch: &Batch, facts: &Facts<'_>) -> Option<String> {
        let objective = batch.problem().objective();
        if let Some(said) = self.objective.as_ref().filter(|&said| *said != objective.to_string()) {
            let said = crate::output::text::quoted(said);
            return Some(format!(
                "the objective is given as {said}, but the batch is read with {objective}"
            ));
        }
        let (value, shown) = (&facts.value, plain(&facts.value));
        if let Some(said) = self.objective_value.as_ref().filter(|&said| said != value).map(plain) {
            return Some(format!(
                "the objective's value is given as {said}, but the {objective} is {shown}"
            ));
        }
        if let Some(bound) =
            self.objective_bound.as_ref().filter(|&it| facts.complete && it > value)
        {
            return Some(format!(
                "the objective's bound {} is above its value {shown}",
                plain(bound)
            ));
        }
        let bound = self.bound(batch).filter(|bound| facts.complete && bound <= value)?;
        let gap = if bound == *value { 0.0 } else { value.to_f64()? / bound.to_f64()? - 1.0 };
        let is_wrong =
            |said: &f64| !gap.is_finite() || (said - gap).abs() > GAP_TOLERANCE * gap.max(1.0);
        self.gap
            .filter(is_wrong)
            .map(|said| format!("the gap is given as {said}, but the bound makes it {gap}"))
    }

    /// The claims that go beyond these certificates, all of which hold.
    pub(super) fn unproved(&self, batch: &Batch, certificates: &[Certificate]) -> Vec<String> {
        let (problem, weight) = (batch.problem(), batch.weight_scale());
        let (mut makespan, mut value, mut most_weight) = (0, 0, problem.total_weight());
        let mut is_infeasible = false;
        for certificate in certificates {
            match certificate.claim {
                Claim::MakespanAtLeast(bound) => makespan = makespan.max(bound.into()),
                Claim::ObjectiveAtLeast(bound) => value = value.max(bound),
                Claim::WeightAtMost(bound) => most_weight = most_weight.min(bound),
                _ => {}
            }
            is_infeasible |= match certificate.claim {
                Claim::WeightAtMost(bound) => {
                    bound < problem.total_weight() && !problem.objective().allows_late_jobs()
                }
                claim => claim == Claim::Infeasible,
            } && batch.holds_unrounded(certificate);
        }
        if !problem.objective().is_sum() {
            (makespan, value) = (makespan.max(value), makespan.max(value));
        }
        let found = [
            (self.status == Some(Status::Infeasible) && !is_infeasible)
                .then(|| "the status infeasible".to_owned()),
            self.lower_bound
                .filter(|&said| exact(said) > wide(makespan, batch.time_scale().places))
                .map(|said| format!("the lower bound {}", show(said))),
            self.objective_bound
                .as_ref()
                .filter(|&said| *said > wide(value, batch.objective_places()))
                .map(|said| format!("the objective's bound {}", plain(said))),
            self.weight_bound
                .filter(|&said| said < weight.decimal(most_weight).finest())
                .map(|said| format!("the weight bound {}", show(said))),
        ];
        found.into_iter().flatten().collect()
    }

    fn wrong_status(&self, batch: &Batch, facts: &Facts<'_>) -> Option<&'static str> {
        match (self.status?, facts.complete) {
            (Status::Optimal, false) => Some("optimal, but a job is late or left out"),
            (Status::Feasible, false) => Some("feasible, but a job is late or left out"),
            (Status::Infeasible, true) => Some("infeasible, but no job is late or left out"),
            (Status::Unknown, true) => Some("unknown, but no job is late or left out"),
            (Status::Optimal, true) if self.bound(batch).as_ref() != Some(&facts.value) => {
                Some(match batch.problem().objective().is_sum() {
                    false => "optimal, but the lower bound is not the makespan",
                    true => "optimal, but the objective's bound is not its value",
                })
            }
            _ => None,
        }
    }
}
