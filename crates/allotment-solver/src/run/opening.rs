//! The plans that a run has before any search.

use allotment_core::Meter;

use crate::greedy::{earliest_deadline_first, longest_first};
use crate::incumbent::Incumbent;
use crate::instance::Instance;
use crate::plan::Plan;
use crate::repair;
use crate::uniform::Uniform;
use crate::warm_start::Homes;

/// Up to this many pairs of job and pool, a second greedy pass costs next to nothing.
const CHEAP_PASS: usize = 200_000;
/// A warm start wins a tie, unless the other plan's jobs end by this share of its times on average.
/// That happens when one long job sets the makespan and machines have joined.
const MUCH_SOONER: f64 = 0.8;

/// Greedy plans, of which there is one whatever the budget, and the instance as a uniform one.
pub(super) fn cold_plans<'a>(
    instance: &'a Instance<'a>,
    meter: &mut Meter,
) -> (Vec<Plan>, Option<Uniform<'a>>) {
    let is_unlimited = instance.is_unlimited();
    if is_unlimited && let Some(uniform) = Uniform::of(instance, meter) {
        let mut plans = vec![uniform.longest_first(meter)];
        if instance.problem.job_count().saturating_mul(instance.pool_count()) <= CHEAP_PASS {
            plans.push(earliest_deadline_first(instance, meter));
        }
        return (plans, Some(uniform));
    }
    let mut plans = vec![earliest_deadline_first(instance, meter)];
    plans.extend(longest_first(instance, plans[0].makespan(instance), meter));
    let may_sort = !is_unlimited && meter.stop_reason().is_none();
    (plans, if may_sort { Uniform::of(instance, meter) } else { None })
}

/// The best of the plans, and those that are put off to the end of the run.
pub(super) fn choose<'a>(
    instance: &'a Instance<'a>,
    homes: &'a Homes,
    warm: Option<Plan>,
    cold: Vec<Plan>,
    meter: &mut Meter,
) -> (Incumbent<'a>, Vec<Plan>) {
    let mut cold = cold.into_iter();
    let first = cold.next().unwrap_or_else(|| Plan::empty(instance.problem));
    let mut best = Incumbent::new(instance, homes, first);
    cold.for_each(|plan| _ = best.offer(plan));
    let Some(mut plan) = warm else { return (best, Vec::new()) };
    repair::drop_late(instance, &mut plan, meter);
    repair::fill(instance, &mut plan, meter);
    let warm = Incumbent::new(instance, homes, plan);
    if homes.matter() && warm.score.loss <= best.score.loss {
        // A cold plan moves nearly every job, and a search from there does not find the way back.
        return (warm, vec![best.plan]);
    }
    let is_much_sooner =
        || best.plan.total_ends(instance) < MUCH_SOONER * warm.plan.total_ends(instance);
    let cold_wins = best.score < warm.score || (best.score == warm.score && is_much_sooner());
    (if cold_wins { best } else { warm }, Vec::new())
}
