//! Simulated annealing on a list of jobs. It handles the whole model.

mod annealer;
mod costs;
mod moves;
mod priorities;
mod rolling;
mod trial;

use allotment_core::Meter;

use self::annealer::Annealer;
use self::costs::{JobCost, job_costs};
use super::{Context, Cooling, Phase};
use crate::common::Random;
use crate::sequencing::bounds::Energies;
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::Timetable;
use crate::sequencing::tuning::annealing::*;
use crate::sequencing::tuning::budget::SAFE_SHARE;
use crate::sequencing::tuning::rolling::{LEAST_LOAD, LONG_LIST, MOST_WORK_PER_JOB, SHORT_LIST};

pub(super) fn anneal(context: &mut Context, until: f64) {
    if !context.goes_on(until) {
        return;
    }
    let (jobs, energies) = (context.incumbent.instance.order.len(), context.energies);
    let window = rolling::window_length(context.incumbent);
    let has_time = context.work_left(until) >= LEAST_WORK_TO_EXPLORE * jobs as f64 * jobs as f64;
    let has_slack = !context.incumbent.instance.objective.is_sum()
        && energies.total_time() < LEAST_LOAD * context.incumbent.best.makespan() as f64;
    let is_rolled =
        if has_time { jobs > window * LONG_LIST && !has_slack } else { jobs > window * SHORT_LIST };
    let explores = has_time && !is_rolled;
    let explored = context.share_of(EXPLORING_SHARE, until);
    while explores && context.goes_on(explored) {
        context.on_each_worker(|incumbent, random, meter| {
            explore(incumbent, energies, explored, random, meter)
        });
    }
    while context.goes_on(until) {
        if is_rolled {
            let work = context.work_left(until).min(MOST_WORK_PER_JOB * jobs as f64);
            let phase = Phase::new(
                context.meter,
                context.share_of(SAFE_SHARE, until),
                MOST_WORK_PER_JOB * jobs as f64,
            );
            let plan = rolling::Sweep { energies, window, phase, work_per_job: work / jobs as f64 };
            context.on_each_worker(|incumbent, random, meter| plan.run(incumbent, random, meter));
        }
        let cooling = Cooling::new(
            context.meter,
            until,
            jobs,
            if explores { REHEATING_RUN } else { POLISHING_RUN },
        );
        context.on_each_worker(|incumbent, random, meter| {
            anneal_whole_list(incumbent, energies, cooling, random, meter)
        });
    }
}

fn costs_to_beat(incumbent: &Incumbent, energies: &Energies) -> Vec<JobCost> {
    job_costs(incumbent.instance, energies, incumbent.best.makespan().saturating_sub(1))
}

/// One run from a random list.
fn explore(
    incumbent: &mut Incumbent,
    energies: &Energies,
    until: f64,
    random: &mut Random,
    meter: &mut Meter,
) {
    let jobs = incumbent.instance.order.len();
    let (costs, cooling) =
        (costs_to_beat(incumbent, energies), Cooling::new(meter, until, jobs, PRIORITIES_RUN));
    if let Some(found) = priorities::anneal(incumbent, &costs, cooling, random, meter) {
        let mut other = incumbent.silent_copy();
        other.best = found;
        anneal_whole_list(
            &mut other,
            energies,
            Cooling::new(meter, until, jobs, REFINING_RUN),
            random,
            meter,
        );
        incumbent.offer(&other.best);
    }
}

fn anneal_whole_list(
    incumbent: &mut Incumbent,
    energies: &Energies,
    cooling: Cooling,
    random: &mut Random,
    meter: &mut Meter,
) {
    if !incumbent.goes_on(meter, cooling.phase.until) {
        return;
    }
    let instance = incumbent.instance;
    let costs = costs_to_beat(incumbent, energies);
    let mut annealer = Annealer::new(instance, incumbent.best.runs.clone(), costs);
    annealer.list = incumbent.best.by_start(instance);
    // The costs only stand in for the makespan, so any move may have shortened it.
    let is_makespan = !instance.objective.is_sum();
    annealer.cool(
        (&Timetable::new(instance), 0),
        cooling,
        random,
        meter,
        |runs, is_lowest, meter| {
            let has_improved = (is_lowest || is_makespan) && incumbent.offer_runs(runs);
            !has_improved || incumbent.goes_on(meter, 1.0)
        },
    );
}
