//! Solves a batch on a cluster of another size.

use super::CapacityOptions;
use crate::io::Batch;
use crate::io::limits::MAX_MACHINES;
use crate::solve::verified;
use crate::{
    Budget, Error, Job, JobId, MachineId, Mapping, Numbered, Objective, Outcome, Problem, Refusal,
    Status, Ticks,
};

/// When a batch must be done.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// The last tick that is in time.
    pub(super) last: Ticks,
    /// The first tick that is not before the limit, for proofs about rounded times.
    pub(super) rounded_up: Ticks,
}

impl Limit {
    pub(super) fn new(batch: &Batch, finish_by: f64) -> Result<Self, Refusal> {
        if !(0.0..).contains(&finish_by) {
            return Err(Refusal::new("the time to finish by must be 0 or more"));
        }
        let scale = batch.time_scale();
        let up = scale.parse(&finish_by.to_string()).unwrap_or(Ticks::MAX).min(Problem::MAX_TIME);
        Ok(Self { last: up - Ticks::from(up > 0 && scale.to_f64(up) > finish_by), rounded_up: up })
    }
}

/// What is known of one cluster.
#[derive(Clone, Copy, Default)]
pub(super) struct Trial {
    /// Of the best verified schedule that places every job.
    pub(super) makespan: Option<Ticks>,
    /// When that schedule is done: at its makespan or, with a risk model, as promised.
    pub(super) end: Option<Ticks>,
    /// No schedule that places every job ends before this.
    pub(super) bound: Ticks,
}

impl Trial {
    /// Solves the problem on these of its machines, with no job due later than `due`. A promise is
    /// worked out only for a schedule that is planned to end by `target`.
    pub(super) fn run(
        problem: &Problem,
        machines: &[MachineId],
        (target, due): (Ticks, Option<Ticks>),
        budget: &Budget,
        options: &CapacityOptions,
    ) -> Result<Self, Error> {
        let sized = problem.map(&Resized { problem, machines, due });
        let sized = sized.objective(Objective::Makespan).build()?;
        let outcome = options.solver.solve(&sized, budget);
        verified(&sized, &outcome, &Numbered)?;
        let (found, never) =
            (outcome.lower_bound().unwrap_or(0), due.map_or(Ticks::MAX, |it| it + 1));
        let bound = if outcome.status() == Status::Infeasible { never } else { found.min(never) };
        let makespan = outcome.schedule().is_complete().then(|| outcome.makespan());
        let end = match makespan {
            Some(makespan) if makespan <= target || !options.has_risk_model() => {
                end(&sized, &outcome, options)?
            }
            _ => None,
        };
        Ok(Self { makespan, end, bound })
    }

    /// The better schedule, and the better bound.
    pub(super) fn and(self, other: Self) -> Self {
        let rank = |it: &Self| [it.end, it.makespan].map(|time| time.unwrap_or(Ticks::MAX));
        Self { bound: self.bound.max(other.bound), ..std::cmp::min_by_key(self, other, rank) }
    }

    pub(super) fn ends_by(&self, limit: Ticks) -> bool {
        self.end.is_some_and(|end| end <= limit)
    }
}

#[cfg(feature = "risk")]
fn end(
    sized: &Problem,
    outcome: &Outcome,
    options: &CapacityOptions,
) -> Result<Option<Ticks>, Error> {
    let Some(model) = &options.risk_model else { return Ok(Some(outcome.makespan())) };
    Ok(model.assess(sized, outcome.schedule())?.promise().map(|end| end.ceil() as Ticks))
}

#[cfg(not(feature = "risk"))]
fn end(_: &Problem, outcome: &Outcome, _: &CapacityOptions) -> Result<Option<Ticks>, Error> {
    Ok(Some(outcome.makespan()))
}

/// How many copies of a machine can help, if the cluster has so many kinds. That is one for each
/// job, unless the model's limits come first.
pub(super) fn most_copies(problem: &Problem, machine: MachineId, kinds: usize) -> usize {
    let room = MAX_MACHINES.min(Problem::MAX_LANES / problem.lanes_of(machine).len().max(1));
    problem.job_count().min(room / kinds).max(1)
}

struct Resized<'a> {
    problem: &'a Problem,
    machines: &'a [MachineId],
    due: Option<Ticks>,
}

impl Mapping for Resized<'_> {
    fn machines(&self, _: &Problem) -> Vec<MachineId> {
        self.machines.to_vec()
    }

    /// Every job must be placed, so none weighs more than another.
    fn job(&self, id: JobId, job: Job) -> Job {
        let deadline = self.problem.hard_deadline(id).into_iter().chain(self.due).min();
        job.with_deadline(deadline).with_weight(1)
    }
}
