//! First plans under set-ups: the jobs of a family run in batches, and a slot keeps a batch until
//! it is full. That is McNaughton's wrap-around rule, with a search for how full.

use allotment_core::{JobId, MachineId, Meter, Ticks};

use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, NEVER, Run, Timetable, by_priority};
use crate::sequencing::tuning::batching::*;
use crate::sequencing::tuning::work;

/// Tries one batch for each family, and then two, four and so on, while the share `until` lasts.
pub(crate) fn batch_families(incumbent: &mut Incumbent, meter: &mut Meter, until: f64) {
    let instance = incumbent.instance;
    if !instance.has_setups || instance.order.is_empty() {
        return;
    }
    let (base, filler) = (incumbent.best.by_start(instance), Filler::new(instance));
    let work: f64 = instance.live_jobs().map(|job| instance.shortest(job) as f64).sum();
    let least = (work / filler.lanes.len() as f64) as Ticks;
    let (mut periods, mut passes) = (1, 0);
    while periods * LEAST_PERIOD <= base.len().max(LEAST_PERIOD) {
        let (list, period_of, setups) = batches(instance, &base, periods, meter);
        let mut open = least..incumbent.best.makespan().max(least) + 1;
        let mut limit = least + setups / filler.lanes.len() as Ticks;
        for _ in 0..if periods == 1 { LIMITS_TRIED } else { LIMITS_TRIED / 3 } {
            passes += 1;
            if open.is_empty() || (passes > CERTAIN_PASSES && meter.share_used() >= until) {
                break;
            }
            let share = |job: usize| f64::from(period_of[job] + 1) / periods as f64;
            let runs = filler.fill(&list, |job| (limit as f64 * share(job)) as Ticks, meter);
            let makespan = runs.iter().filter(|run| run.is_placed()).map(|run| run.end).max();
            incumbent.offer_runs(&runs);
            open.end = open.end.min(makespan.unwrap_or(0));
            open.start = open.start.max(if makespan > Some(limit) { limit + 1 } else { 0 });
            limit = open.start.midpoint(open.end.saturating_sub(1));
        }
        if meter.share_used() >= until {
            break;
        }
        periods *= 2;
    }
}

/// Cuts the list into periods, and sorts each by family. Also returns each job's period, and the
/// set-ups between the batches.
fn batches(
    instance: &Instance,
    base: &[u32],
    periods: usize,
    meter: &mut Meter,
) -> (Vec<u32>, Vec<u32>, Ticks) {
    let (mut keys, mut period_of) = (vec![0; instance.jobs.len()], vec![0; instance.jobs.len()]);
    let (mut next_key, mut setups, mut last) = (0, 0, None);
    for (period, jobs) in base.chunks(base.len().div_ceil(periods)).enumerate() {
        let mut jobs = jobs.to_vec();
        jobs.sort_by_key(|&job| instance.family(job as usize));
        let same = |&a: &u32, &b: &u32| instance.family(a as usize) == instance.family(b as usize);
        let mut left: Vec<&[u32]> = jobs.chunk_by(same).collect();
        // Long batches come first, as they save the most on a slot that needs no set-up yet. Under a
        // sum, those with the most weight for their length do.
        left.sort_by_cached_key(|batch| {
            let sum = |of: &dyn Fn(usize) -> u64| batch.iter().map(|&job| of(job as usize)).sum();
            let (length, weight): (u64, u64) =
                (sum(&|job| instance.shortest(job)), sum(&|job| instance.jobs[job].weight));
            if instance.objective.is_sum() { NEVER - length / weight.max(1) } else { length }
        });
        while !left.is_empty() {
            let setup = |at: usize| {
                let job = left[at][0] as usize;
                instance.setup(instance.mode(job, 0).0, last, job)
            };
            let near = (0..left.len()).rev().take(BATCHES_COMPARED);
            let at = near.min_by_key(|&at| setup(at)).unwrap_or(0);
            setups += setup(at);
            for job in left.remove(at).iter().map(|&job| job as usize) {
                (keys[job], period_of[job], last) = (next_key, period as u32, Some(job));
                next_key += 1;
            }
            meter.spend(work::MODE * left.len().min(BATCHES_COMPARED) as u64);
        }
    }
    meter.spend(3 * work::SORTED_JOB * base.len() as u64);
    (by_priority(instance, |job| keys[job]), period_of, setups)
}

/// A slot, or a whole machine that needs no set-ups, with its last run.
#[derive(Clone, Copy, Debug)]
struct Lane {
    slot: u32,
    last: Run,
}

struct Filler<'a> {
    instance: &'a Instance<'a>,
    lanes: Vec<Lane>,
    /// By machine, its first lane.
    first_lane: Vec<usize>,
}

impl<'a> Filler<'a> {
    fn new(instance: &'a Instance<'a>) -> Self {
        let (problem, mut lanes, mut first_lane) = (instance.problem, Vec::new(), vec![0]);
        for (id, machine) in problem.machine_ids().zip(problem.machines()) {
            let slots = machine.slot_limit().filter(|_| problem.setups(id).is_some()).unwrap_or(1);
            let slots = 0..slots.min(instance.order.len()) as u32;
            lanes.extend(slots.map(|slot| Lane { slot, last: Run::new(id.index(), 0, 0) }));
            first_lane.push(lanes.len());
        }
        Self { instance, lanes, first_lane }
    }

    /// Each job goes where it adds the least to a lane and ends by its limit, or else where it ends
    /// first. The last lanes of its batch are asked first, which spares most jobs a look at all.
    fn fill(&self, list: &[u32], limit: impl Fn(usize) -> Ticks, meter: &mut Meter) -> Vec<Run> {
        let (instance, problem, mut lanes) =
            (self.instance, self.instance.problem, self.lanes.clone());
        let (mut timetable, mut runs) =
            (Timetable::new(instance), vec![Run::OUT; instance.jobs.len()]);
        let (mut batch, mut family) = (Vec::<usize>::new(), 0);
        for job in list.iter().map(|&job| job as usize) {
            if std::mem::replace(&mut family, instance.family(job)) != family {
                batch.clear();
            }
            let (data, mut looks) = (&instance.jobs[job], 1);
            let limit = limit(job).saturating_sub(data.tail);
            let mut fit = |at: usize, duration: Ticks, latest_end: Ticks| {
                let Lane { slot, last } = lanes[at];
                looks += 1;
                let ready = instance.ready_on(job, last.machine(), &runs).max(last.start);
                let latest = data.latest_start(duration)?.min(latest_end.checked_sub(duration)?);
                (ready <= latest).then_some(())?;
                let run =
                    timetable.earliest_run(job, (last.machine(), slot), duration, ready, latest);
                let added = run.end.saturating_sub(last.end).max(duration);
                (run.start <= latest).then_some((
                    if run.end <= limit { (0, added) } else { (1, run.end) },
                    at,
                    run,
                ))
            };
            let goes_on = batch.iter().filter(|_| !data.modes.is_row()).find_map(|&at| {
                let (id, machine) = (JobId::new(job), MachineId::new(lanes[at].last.machine()));
                let duration =
                    problem.duration(id, machine).filter(|_| problem.meets_needs(id, machine))?;
                fit(at, duration, limit).filter(|found| found.0 == (0, duration))
            });
            let anywhere = || {
                let options = instance.modes(job).flat_map(|(machine, duration)| {
                    (self.first_lane[machine]..self.first_lane[machine + 1])
                        .map(move |at| (at, duration))
                });
                options
                    .filter_map(|(at, duration)| fit(at, duration, NEVER - 1))
                    .min_by_key(|it| it.0)
            };
            if let Some((_, at, run)) = goes_on.or_else(anywhere) {
                timetable.book(job, run);
                (lanes[at].last, runs[job]) = (run, run);
                if !batch.contains(&at) {
                    batch.drain(..(batch.len() + 1).saturating_sub(OPEN_LANES));
                    batch.push(at);
                }
            }
            meter.spend(timetable.take_work() + looks * work::JOB);
        }
        runs
    }
}
