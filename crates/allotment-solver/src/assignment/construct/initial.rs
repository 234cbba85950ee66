//! The solutions that a run has before any search.

use allotment_core::{Meter, Ticks};

use super::greedy::Pass;
use super::repair;
use crate::assignment::model::{Incumbent, Instance, Loss, MigrationCost, Solution};
use crate::assignment::uniform::Uniform;

/// Up to this many pairs of job and machine class, every greedy rule runs whatever the budget.
const FREE_PAIRS: usize = 2000;
/// Rules that seldom win run only while less than this share of the budget is used.
const SPARE_RULES_SHARE: f64 = 0.05;
/// With fewer jobs for each lane, longest first often beats online prices.
const LEAST_PRICED_JOBS_PER_LANE: usize = 16;
/// First fit on many speeds takes as long as the other rules together. It starts only before this
/// share of the budget.
const FIRST_FIT_SHARE: f64 = 0.45;
/// The jobs from which the load of a batch is estimated.
const LOAD_SAMPLE: usize = 128;
/// A warm start wins a tie, unless the other solution's jobs end by this share of its times on
/// average. That happens when one long job sets the makespan and machines have joined.
const MUCH_SOONER: f64 = 0.8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    EarliestDeadlineFirst,
    LongestFirst,
    OnlinePrices,
    MooreHodgson,
    DensestFirst,
    Repack,
}

/// The best greedy solution, and the instance as a uniform one. The first rule always finishes, so
/// the rules come in the order in which they are likely to win.
pub(crate) fn greedy<'a>(
    instance: &'a Instance<'a>,
    migration: &'a MigrationCost,
    meter: &mut Meter,
) -> (Incumbent<'a>, Option<Uniform<'a>>) {
    use Rule::*;
    let problem = instance.problem;
    let is_free = problem.job_count().saturating_mul(instance.class_count()) <= FREE_PAIRS;
    let is_unlimited = instance.is_unlimited();
    let mut uniform = is_unlimited.then(|| Uniform::of(instance, meter)).flatten();
    let is_unrelated =
        instance.bands.is_none() && instance.class_count() > 1 && !instance.has_speeds_alone();
    // Rules after the first `likely` seldom win.
    let (rules, likely): (&[Rule], usize) = match () {
        () if uniform.is_some() => (&[LongestFirst, EarliestDeadlineFirst], 1),
        () if is_unlimited && is_unrelated && !is_free => {
            // Prices are learnt badly from few jobs.
            let is_coarse = problem.job_count() < LEAST_PRICED_JOBS_PER_LANE * instance.lanes.len();
            (&[OnlinePrices, LongestFirst, EarliestDeadlineFirst], 1 + usize::from(is_coarse))
        }
        () if !is_unlimited && !is_free && looks_overloaded(instance) => {
            (&[MooreHodgson, DensestFirst, Repack, EarliestDeadlineFirst, LongestFirst], 4)
        }
        () => (
            &[
                EarliestDeadlineFirst,
                LongestFirst,
                OnlinePrices,
                MooreHodgson,
                DensestFirst,
                Repack,
            ],
            6,
        ),
    };
    let mut best = None::<Incumbent>;
    for (at, &rule) in rules.iter().enumerate() {
        let must_finish = at == 0 || is_free;
        let share = if at < likely { 1.0 } else { SPARE_RULES_SHARE };
        if !must_finish && meter.share_used() >= share {
            break;
        }
        let mut pass = Pass { meter, must_finish };
        let solution = match (rule, &best, &uniform) {
            (MooreHodgson | DensestFirst | Repack, Some(best), _) if best.score.loss == Loss(0) => {
                None
            }
            (EarliestDeadlineFirst, ..) => pass.earliest_deadline_first(instance),
            (LongestFirst, _, Some(uniform)) => Some(uniform.longest_first(meter)),
            (LongestFirst, ..) => {
                pass.longest_first(instance, best.as_ref().map_or(0, |it| it.score.makespan))
            }
            (OnlinePrices, ..) => {
                (is_unrelated && !is_free).then(|| pass.online_prices(instance)).flatten()
            }
            (MooreHodgson, ..) => pass.moore_hodgson(instance),
            // Without deadlines, Moore and Hodgson's rule has done the same.
            (DensestFirst, ..) if !problem.has_deadlines() && !is_unrelated => None,
            (DensestFirst, ..) => pass.densest_first(instance),
            (Repack, ..) => best.as_ref().and_then(|best| pass.repack(instance, &best.solution)),
        };
        match (solution, &mut best) {
            (Some(solution), Some(best)) => _ = best.offer(solution),
            (Some(solution), None) => best = Some(Incumbent::new(instance, migration, solution)),
            (None, _) => {}
        }
    }
    if let Some(best) = best.as_mut().filter(|best| best.score.loss > Loss(0))
        && instance.bands.is_some()
        && problem.has_deadlines()
        && meter.share_used() < FIRST_FIT_SHARE
        && let Some(solution) = (Pass { meter, must_finish: false }).first_fit_by_speed(instance)
    {
        best.offer(solution);
    }
    if !is_unlimited && meter.stop_reason().is_none() {
        uniform = Uniform::of(instance, meter);
    }
    (best.unwrap_or_else(|| Incumbent::new(instance, migration, Solution::empty(problem))), uniform)
}

/// Whether, by a sample, the jobs that are due by some time need more than the machines have by
/// then.
fn looks_overloaded(instance: &Instance) -> bool {
    let problem = instance.problem;
    let speeds = instance
        .lanes
        .iter()
        .map(|lane| problem.machines()[lane.machine.index()].speed().as_ratio());
    let mean_speed = speeds.map(|(work, ticks)| work as f64 / ticks as f64).sum::<f64>()
        / instance.lanes.len() as f64;
    let every = problem.job_count().div_ceil(LOAD_SAMPLE).max(1);
    let jobs = problem.job_ids().step_by(every).filter_map(|job| {
        let shortest = Some(instance.shortest(job).0).filter(|&ticks| ticks < Ticks::MAX)?;
        let ticks = problem.work(job).map_or(shortest as f64, |work| work as f64 / mean_speed);
        Some((instance.latest_end(job, Ticks::MAX), ticks * every as f64))
    });
    let mut jobs: Vec<(Ticks, f64)> = jobs.collect();
    jobs.sort_by_key(|job| job.0);
    let mut needed = 0.0;
    jobs.chunks(LOAD_SAMPLE / 4).any(|quarter| {
        needed += quarter.iter().map(|job| job.1).sum::<f64>();
        let due = quarter[quarter.len() - 1].0;
        needed
            > (0..instance.lanes.len() as u32)
                .map(|lane| instance.lane_room(lane, due) as f64)
                .sum()
    })
}

/// The better of the greedy solution and the warm start, and a solution that is put off to the end
/// of the run.
pub(crate) fn choose<'a>(
    cold: Incumbent<'a>,
    warm: Option<Solution>,
    meter: &mut Meter,
) -> (Incumbent<'a>, Option<Solution>) {
    let Some(mut solution) = warm else { return (cold, None) };
    let Incumbent { instance, migration, .. } = cold;
    repair::drop_late(instance, &mut solution, meter);
    repair::fill(instance, &mut solution, meter);
    let warm = Incumbent::new(instance, migration, solution);
    if migration.is_active() && warm.score.loss <= cold.score.loss {
        // A cold solution moves nearly every job, and a search from there does not find the way
        // back.
        return (warm, Some(cold.solution));
    }
    let is_much_sooner =
        || cold.solution.total_ends(instance) < MUCH_SOONER * warm.solution.total_ends(instance);
    let cold_wins = cold.score < warm.score || (cold.score == warm.score && is_much_sooner());
    (if cold_wins { cold } else { warm }, None)
}
