//! Lets the engine for independent jobs choose the machines. Where the load decides a schedule, and
//! not the waits, its choice is far better than a greedy one.

use allotment_core::{Feature, Features, Job, JobId, MachineId, Meter, Problem, Ticks};

use super::Context;
use crate::assignment;
use crate::common::Settings;
use crate::sequencing::construct::{Choice, Serial, heft};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, NEVER, Run, by_priority};
use crate::sequencing::pools::Pools;
use crate::sequencing::tuning::ordering::WORK_TO_DECODE;
use crate::sequencing::units::Units;

const TAKES: Features =
    Features::BASIC.with(&[Feature::Releases, Feature::Dependencies, Feature::Lags]);

pub(super) fn suits(incumbent: &Incumbent) -> bool {
    let instance = incumbent.instance;
    instance.problem.has_only(TAKES)
        && !instance.objective.is_sum()
        && !instance.charges_moves()
        && (!incumbent.places_all()
            || instance.live_jobs().any(|job| instance.modes(job).len() > 1))
}

/// Assigns whole units where transfers or deadlines tie their jobs together, and else single jobs.
pub(super) fn assign(context: &mut Context, units: &Units, until: f64) {
    let instance = context.incumbent.instance;
    let overhead =
        (2 * WORK_TO_DECODE * instance.order.len() as u64 + Pools::work(instance) / 8) as f64;
    let work = context.work_left(until);
    if work < overhead {
        return;
    }
    let is_tied = !context.incumbent.places_all() || instance.has_heavy_transfers();
    let mut groups: Vec<(Vec<usize>, Job)> = Vec::new();
    for unit in 0..units.count() {
        let jobs: Vec<usize> = units.jobs(unit).collect();
        match is_tied.then(|| as_one_job(instance, &jobs)).flatten() {
            Some(whole) => groups.push((jobs, whole)),
            None => groups.extend(
                jobs.iter().filter_map(|&job| Some((vec![job], as_one_job(instance, &[job])?))),
            ),
        }
    }
    let (groups, jobs): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
    let Ok(problem) = Problem::builder(instance.problem.machines().to_vec()).jobs(jobs).build()
    else {
        return;
    };
    context.meter.spend(overhead as u64 / 2);
    let share = (until - context.meter.share_used()) * (1.0 - overhead / 2.0 / work);
    let settings = Settings { seed: context.random.bits(), ..Settings::default() };
    let outcome = assignment::solve(&problem, None, settings, &context.meter.part(share));
    context.meter.spend(outcome.work());
    let mut runs = vec![Run::OUT; instance.jobs.len()];
    for entry in outcome.schedule().placed() {
        groups[entry.job.index()].iter().for_each(|&job| runs[job] = Run::of(entry));
    }
    follow(context.incumbent, &runs, is_tied, context.meter);
}

/// Offers the schedule that keeps these machines and, if it `keeps_order`, their order too.
fn follow(incumbent: &mut Incumbent, runs: &[Run], keeps_order: bool, meter: &mut Meter) {
    let instance = incumbent.instance;
    let list = match keeps_order || instance.has_deadlines() {
        true => by_priority(instance, |job| runs[job].start),
        false => heft(instance),
    };
    let choice = |job: usize| match runs[job].is_placed() {
        true => Choice::Keep(runs[job].machine()),
        false => Choice::EARLIEST_END,
    };
    if let Some(found) =
        Serial::new(instance).decode(&list, choice, incumbent.best.score, meter, true)
    {
        incumbent.offer(&found);
    }
}

/// The jobs one after another on one machine; `None` if no machine takes them all.
fn as_one_job(instance: &Instance, jobs: &[usize]) -> Option<Job> {
    let (problem, first) = (instance.problem, JobId::new(jobs[0]));
    let ids = || jobs.iter().map(|&job| JobId::new(job));
    let is_alike = ids().all(|job| problem.requires(job) == problem.requires(first));
    let total = |size: fn(&Problem, JobId) -> Option<u64>| {
        ids().map(|job| size(problem, job).filter(|_| is_alike)).sum::<Option<u64>>()
    };
    let one_number = total(Problem::work)
        .map(Job::with_work)
        .or(total(Problem::fixed_duration).map(Job::with_duration));
    let whole = match one_number {
        Some(job) => problem.requires(first).iter().fold(job, |job, &tag| job.requiring(tag)),
        None => {
            let on = |machine| {
                Some((
                    machine,
                    ids().map(|job| problem.duration(job, machine)).sum::<Option<Ticks>>()?,
                ))
            };
            let machines = instance.modes(jobs[0]).map(|mode| MachineId::new(mode.0));
            let options: Vec<_> = machines.filter_map(on).collect();
            (!options.is_empty()).then(|| Job::only_on(options))?
        }
    };
    // A deadline inside a unit leaves time for the jobs that follow.
    let least_tail = jobs.iter().map(|&job| instance.jobs[job].tail).min()?;
    let deadline = |&job: &usize| {
        instance.jobs[job].deadline.saturating_add(instance.jobs[job].tail - least_tail)
    };
    let deadline = jobs.iter().map(deadline).min().filter(|&deadline| deadline != NEVER);
    Some(whole.with_weight(ids().map(|job| problem.weight(job)).sum()).with_deadline(deadline))
}
