//! The best schedule of several runs, and all that is proved about it.

use std::mem::discriminant;

use allotment_core::{
    Certificate, Claim, Conflict, Feature, JobId, Meter, Outcome, Problem, Progress, Schedule,
    StopReason, Ticks,
};

use super::Finding;
use crate::solver::has_modes_or_budgets;

/// The weight left out, the weightless jobs left out, and the objective's value. Less is better.
pub(super) type Rank = [u128; 3];

/// With more than one job in so many left out, it is hardly worth trying to fit them all.
const FEW_ARE_ONE_IN: usize = 5;

/// What one party has proved.
#[derive(Clone, Debug, Default)]
struct Proofs {
    value: u128,
    weight: Option<u64>,
    conflict: Option<Conflict>,
    /// No schedule has a lower rank.
    rank: Option<Rank>,
}

#[derive(Clone, Debug)]
pub(super) struct Standing<'a> {
    problem: &'a Problem,
    pub(super) schedule: Schedule,
    pub(super) rank: Rank,
    makespan_bound: Ticks,
    certificates: Vec<Certificate>,
    by_search: Proofs,
    by_prover: Proofs,
}

fn rank(problem: &Problem, schedule: &Schedule) -> Rank {
    let lost = || schedule.unplaced().iter().map(|entry| u128::from(problem.weight(entry.job)));
    let weightless = lost().filter(|&weight| weight == 0).count() as u128;
    [lost().sum(), weightless, problem.objective().value(problem, schedule)]
}

/// Of two claims of one kind, the higher says more.
fn strength(claim: Claim) -> u128 {
    match claim {
        Claim::MakespanAtLeast(bound) => bound.into(),
        Claim::ObjectiveAtLeast(bound) => bound,
        Claim::WeightAtMost(bound) => (!bound).into(),
        _ => 0,
    }
}

impl<'a> Standing<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        let (schedule, certificates, by_search, by_prover) = Default::default();
        let rank = [u128::MAX; 3];
        Self { problem, schedule, rank, makespan_bound: 0, certificates, by_search, by_prover }
    }

    /// Takes an engine's proofs, and its schedule if that is no worse.
    pub(super) fn add(&mut self, found: Outcome) {
        let (rank, proofs) = (rank(self.problem, found.schedule()), &mut self.by_search);
        self.makespan_bound = self.makespan_bound.max(found.lower_bound().unwrap_or(0));
        proofs.value = proofs.value.max(found.objective_bound().unwrap_or(0));
        proofs.weight = proofs.weight.into_iter().chain(found.weight_bound()).min();
        proofs.conflict = proofs.conflict.take().or_else(|| found.conflict().cloned());
        // With modes or budgets, an engine also ends when its own choice of them can give no more.
        let is_best =
            found.stop_reason() == StopReason::Finished && !has_modes_or_budgets(self.problem);
        proofs.rank = proofs.rank.or(is_best.then_some(rank));
        for new in found.certificates() {
            let is_alike =
                |known: &Certificate| discriminant(&known.claim) == discriminant(&new.claim);
            self.certificates
                .retain(|it| !is_alike(it) || strength(it.claim) >= strength(new.claim));
            if !self.certificates.iter().any(is_alike) {
                self.certificates.push(new.clone());
            }
        }
        if rank <= self.rank {
            (self.rank, self.schedule) = (rank, found.into_schedule());
        }
    }

    /// Takes what the prover claims about the schedule that it was shown.
    pub(super) fn believe(&mut self, finding: &Finding) {
        let (problem, is_complete) = (self.problem, self.is_complete());
        let proofs = &mut self.by_prover;
        match finding {
            Finding::ValueAtLeast(value) => proofs.value = proofs.value.max(*value),
            Finding::Best if is_complete => proofs.value = self.rank[2],
            Finding::Best => proofs.rank = Some(self.rank),
            Finding::Infeasible => proofs.conflict = Some(conflict_of_all(problem)),
            Finding::MostWeight if late_jobs_never_help(problem) => {
                proofs.weight = Some(problem.total_weight() - self.rank[0] as u64);
            }
            _ => {}
        }
    }

    /// Whether a schedule shows a claim of the prover to be wrong.
    pub(super) fn refutes_prover(&self) -> bool {
        let Proofs { value, weight, conflict, rank } = &self.by_prover;
        self.is_complete() && (conflict.is_some() || *value > self.rank[2])
            || weight.is_some_and(|most| most < self.problem.total_weight() - self.rank[0] as u64)
            || rank.is_some_and(|least| least > self.rank)
    }

    pub(super) fn forget_prover(&mut self) {
        self.by_prover = Proofs::default();
    }

    pub(super) fn is_complete(&self) -> bool {
        self.rank[..2] == [0, 0]
    }

    /// Whether a few jobs are left out that may yet fit.
    pub(super) fn may_fit_more(&self) -> bool {
        !self.is_complete()
            && self.schedule.unplaced().len() <= self.problem.job_count().div_ceil(FEW_ARE_ONE_IN)
            && self.by_search.conflict.is_none()
            && self.by_prover.conflict.is_none()
    }

    pub(super) fn is_settled(&self) -> bool {
        [&self.by_search, &self.by_prover].iter().any(|proofs| {
            proofs.rank == Some(self.rank) || self.is_complete() && proofs.value == self.rank[2]
        })
    }

    pub(super) fn progress(&self) -> Progress {
        let by_prover = if self.problem.objective().is_sum() { 0 } else { self.by_prover.value };
        let bound = self.makespan_bound.max(by_prover as Ticks);
        Progress::new(self.schedule.makespan(), bound, self.schedule.unplaced().len())
    }

    pub(super) fn outcome(&self, meter: &Meter) -> Outcome {
        let (search, prover, is_complete) = (&self.by_search, &self.by_prover, self.is_complete());
        let mut outcome =
            Outcome::new(self.schedule.clone(), meter).with_objective_of(self.problem);
        let is_about_cost =
            |claim| matches!(claim, Claim::MakespanAtLeast(_) | Claim::ObjectiveAtLeast(_));
        let bearing = self.certificates.iter().filter(|it| is_about_cost(it.claim) == is_complete);
        outcome = bearing.cloned().fold(outcome, Outcome::with_certificate);
        let rests_on_prover = if is_complete {
            outcome = outcome.with_lower_bound(self.progress().lower_bound);
            if self.problem.objective().is_sum() {
                outcome = outcome.with_objective_bound(search.value.max(prover.value));
            }
            prover.value > search.value
        } else {
            let conflict = search.conflict.as_ref().or(prover.conflict.as_ref());
            outcome = conflict.cloned().into_iter().fold(outcome, Outcome::with_conflict);
            outcome = search
                .weight
                .into_iter()
                .chain(prover.weight)
                .fold(outcome, Outcome::with_weight_bound);
            outcome.weight_bound() != search.weight || conflict != search.conflict.as_ref()
        };
        if rests_on_prover { outcome.resting_on_prover() } else { outcome }
    }
}

fn conflict_of_all(problem: &Problem) -> Conflict {
    let from = problem.job_ids().map(|job| problem.release(job)).min().unwrap_or(0);
    let until =
        problem.job_ids().try_fold(0, |last, job| Some(problem.hard_deadline(job)?.max(last)));
    Conflict::new(problem.job_ids().collect(), from, until)
}

/// A job that is run late after all may let a successor be on time, or shorten a set-up. Unless it
/// can, a bound on the weight that is kept holds for schedules with late jobs too.
fn late_jobs_never_help(problem: &Problem) -> bool {
    let may_help = |job: JobId| problem.has(Feature::Setups) || !problem.successors(job).is_empty();
    !problem.job_ids().any(|job| problem.hard_deadline(job).is_some() && may_help(job))
}
