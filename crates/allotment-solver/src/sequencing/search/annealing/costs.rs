//! What the annealer minimises: a sum over jobs, whatever the objective.

use allotment_core::Ticks;

use crate::sequencing::bounds::Energies;
use crate::sequencing::model::{Instance, NEVER, Run};
use crate::sequencing::tuning::annealing::{
    OVERRUN_WEIGHT, PACKING_WEIGHT, PACKING_WEIGHT_OF_SLOTS,
};

/// What it costs when one job ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JobCost {
    /// Each tick that it ends after `due` costs `weight`.
    pub(super) due: Ticks,
    pub(super) weight: f64,
    /// What each tick of its start and of its end costs jobs that the annealer does not see.
    pub(super) per_start: f64,
    pub(super) per_end: f64,
    /// What is lost if it is left out.
    pub(super) loss: f64,
}

impl JobCost {
    /// What is lost, and what is paid.
    #[inline(always)]
    pub(super) fn of(&self, instance: &Instance, job: usize, run: Run) -> (f64, f64) {
        if !run.is_placed() {
            return (self.loss, 0.0);
        }
        // Signed numbers convert faster.
        let float = |ticks: Ticks| ticks as i64 as f64;
        let timing = self.weight * float(run.end.saturating_sub(self.due))
            + self.per_start * float(run.start)
            + self.per_end * float(run.end);
        (0.0, timing + instance.move_price(job, run.machine()))
    }
}

/// By job. The makespan changes with few moves, so the time by which jobs overrun a shorter
/// one, `target`, stands in for it.
pub(super) fn job_costs(instance: &Instance, energies: &Energies, target: Ticks) -> Vec<JobCost> {
    let total_time = energies.total_time().max(f64::MIN_POSITIVE);
    let packing_weight =
        if instance.has_only_slots() { PACKING_WEIGHT_OF_SLOTS } else { PACKING_WEIGHT };
    let cost = |job: usize| {
        let data = &instance.jobs[job];
        let loss = (data.weight as f64).max(1.0 / instance.jobs.len() as f64);
        if instance.objective.is_sum() {
            return JobCost {
                due: data.due,
                weight: data.weight as f64,
                loss,
                ..JobCost::default()
            };
        }
        // Work done early leaves room at the end.
        let packing = packing_weight * energies.time(job) / total_time / 2.0;
        JobCost {
            due: target.saturating_sub(data.tail),
            weight: OVERRUN_WEIGHT,
            per_start: packing,
            per_end: packing,
            loss,
        }
    };
    (0..instance.jobs.len()).map(cost).collect()
}

/// About what it costs to delay one of these jobs by its own duration.
pub(super) fn typical_cost(
    instance: &Instance,
    costs: &[JobCost],
    list: &[u32],
    runs: &[Run],
) -> f64 {
    let cost = |&job: &u32| {
        let (cost, run) = (&costs[job as usize], runs[job as usize]);
        let duration =
            if run.is_placed() { run.end - run.start } else { instance.shortest(job as usize) };
        let is_near_due = cost.due != NEVER && run.end.saturating_add(duration) >= cost.due;
        (if is_near_due { cost.weight } else { 0.0 } + cost.per_start + cost.per_end)
            * duration as f64
    };
    list.iter().map(cost).sum::<f64>() / list.len() as f64
}
