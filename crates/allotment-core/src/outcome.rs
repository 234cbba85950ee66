//! What a scheduler returns.

use std::fmt;
use std::time::Duration;

use crate::{Certificate, Claim, Conflict, Meter, Objective, Problem, Schedule, StopReason, Ticks};

/// What is known about a schedule. Under [`Objective::Tardiness`] every job that runs counts as on
/// time here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Status {
    /// Every job is on time, and the objective's value equals the proved bound.
    Optimal,
    /// Every job is on time.
    Feasible,
    /// It is proved that not every job can be on time.
    Infeasible,
    /// Not every job is on time, and nothing is proved.
    Unknown,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Optimal => "optimal",
            Self::Feasible => "feasible",
            Self::Infeasible => "infeasible",
            Self::Unknown => "unknown",
        })
    }
}

/// A schedule, what is proved about it, and why the run stopped.
///
/// The status follows from the schedule and the proofs; a scheduler cannot set it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Outcome {
    schedule: Schedule,
    lower_bound: Ticks,
    weight_bound: Option<u64>,
    conflict: Option<Conflict>,
    certificates: Vec<Certificate>,
    stop_reason: StopReason,
    work: u64,
    elapsed: Duration,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Objective::is_makespan"))]
    objective: Objective,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    objective_value: Option<u128>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    objective_bound: Option<u128>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    rests_on_prover: bool,
}

impl Outcome {
    /// An outcome with nothing proved. It takes the time, work and stop reason from the meter.
    pub fn new(schedule: Schedule, meter: &Meter) -> Self {
        Self {
            schedule,
            lower_bound: 0,
            weight_bound: None,
            conflict: None,
            certificates: Vec::new(),
            stop_reason: meter.stop_reason().unwrap_or(StopReason::Finished),
            work: meter.spent(),
            elapsed: meter.elapsed(),
            objective: Objective::Makespan,
            objective_value: None,
            objective_bound: None,
            rests_on_prover: false,
        }
    }

    /// Judges the schedule by the problem's objective rather than by the makespan. Call it again
    /// after [`with_schedule`](Self::with_schedule).
    #[must_use]
    pub fn with_objective_of(self, problem: &Problem) -> Self {
        let objective = problem.objective();
        let objective_value = objective.is_sum().then(|| objective.value(problem, &self.schedule));
        Self { objective, objective_value, ..self }
    }

    /// Records a proved bound on the response or the tardiness of any complete schedule.
    #[must_use]
    pub fn with_objective_bound(self, bound: u128) -> Self {
        Self { objective_bound: self.objective_bound.max(Some(bound)), ..self }
    }

    /// Replaces the schedule and keeps the proofs.
    #[must_use]
    pub fn with_schedule(self, schedule: Schedule) -> Self {
        Self { schedule, objective_value: None, ..self }
    }

    /// Drops the bounds, the conflict and the certificates.
    #[must_use]
    pub fn without_proofs(self) -> Self {
        Self {
            lower_bound: 0,
            weight_bound: None,
            objective_bound: None,
            conflict: None,
            certificates: Vec::new(),
            rests_on_prover: false,
            ..self
        }
    }

    /// Replaces the stop reason.
    #[must_use]
    pub fn with_stop_reason(self, stop_reason: StopReason) -> Self {
        Self { stop_reason, ..self }
    }

    /// Records a proved bound on the makespan of any complete schedule.
    #[must_use]
    pub fn with_lower_bound(self, bound: Ticks) -> Self {
        Self { lower_bound: self.lower_bound.max(bound), ..self }
    }

    /// Records a proved bound on the weight that any schedule has on time.
    #[must_use]
    pub fn with_weight_bound(self, bound: u64) -> Self {
        Self { weight_bound: Some(self.weight_bound.map_or(bound, |old| old.min(bound))), ..self }
    }

    /// Records jobs that are proved not to fit together, which makes the status infeasible.
    #[must_use]
    pub fn with_conflict(self, conflict: Conflict) -> Self {
        Self { conflict: Some(conflict), ..self }
    }

    /// Records a certificate, and the bound that it claims.
    #[must_use]
    pub fn with_certificate(mut self, certificate: Certificate) -> Self {
        let claim = certificate.claim;
        self.certificates.push(certificate);
        match claim {
            Claim::MakespanAtLeast(bound) => self.with_lower_bound(bound),
            Claim::WeightAtMost(bound) => self.with_weight_bound(bound),
            Claim::ObjectiveAtLeast(bound) => self.with_objective_bound(bound),
            Claim::Infeasible => self,
        }
    }

    /// Records that a bound or the conflict comes from a prover, which leaves no certificate.
    #[must_use]
    pub fn resting_on_prover(self) -> Self {
        Self { rests_on_prover: true, ..self }
    }

    /// The best schedule found. It is valid whatever the status.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// The schedule, by value.
    pub fn into_schedule(self) -> Schedule {
        self.schedule
    }

    /// What is known about the schedule.
    pub fn status(&self) -> Status {
        match self.is_complete() {
            true if self.objective_value() == self.objective_bound() => Status::Optimal,
            true => Status::Feasible,
            false if self.conflict.is_some() => Status::Infeasible,
            false => Status::Unknown,
        }
    }

    fn is_complete(&self) -> bool {
        match self.objective.allows_late_jobs() {
            true => self.schedule.unplaced().is_empty(),
            false => self.schedule.is_complete(),
        }
    }

    /// What the schedule is judged by.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The objective's value. `None` only if the schedule was replaced and not
    /// [judged](Self::with_objective_of) again.
    pub fn objective_value(&self) -> Option<u128> {
        match self.objective.is_sum() {
            false => Some(self.makespan().into()),
            true => self.objective_value,
        }
    }

    /// No complete schedule has a lower value of the objective. `None` if this one is not complete.
    pub fn objective_bound(&self) -> Option<u128> {
        let makespan_bound = self.lower_bound()?;
        Some(match self.objective.is_sum() {
            false => makespan_bound.into(),
            true => self.objective_bound.unwrap_or(0),
        })
    }

    /// When the last job ends.
    pub fn makespan(&self) -> Ticks {
        self.schedule.makespan()
    }

    /// No complete schedule ends earlier than this. `None` if this schedule is not complete.
    pub fn lower_bound(&self) -> Option<Ticks> {
        self.is_complete().then_some(self.lower_bound)
    }

    /// How far above the optimum the objective's value may be, as a share of its bound.
    pub fn gap(&self) -> Option<f64> {
        let bound = self.objective_bound()?;
        match self.objective_value()?.saturating_sub(bound) {
            0 => Some(0.0),
            excess => (bound > 0).then(|| excess as f64 / bound as f64),
        }
    }

    /// No schedule has more weight on time than this, where the scheduler proved such a bound.
    pub fn weight_bound(&self) -> Option<u64> {
        self.weight_bound
    }

    /// The jobs and the span that do not fit, when the status is infeasible.
    pub fn conflict(&self) -> Option<&Conflict> {
        self.conflict.as_ref()
    }

    /// The proofs that the verifier can recheck. Some arguments leave none, so a bound may be
    /// stronger than its certificate.
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    /// Whether a bound or the conflict is the word of a prover, which the verifier cannot recheck.
    pub fn rests_on_prover(&self) -> bool {
        self.rests_on_prover
    }

    /// What ended the run.
    pub fn stop_reason(&self) -> StopReason {
        self.stop_reason
    }

    /// The work units spent.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The wall time spent.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
