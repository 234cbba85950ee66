//! Rechecks the certificates that treat the slots as bins: values of jobs, and prices of work.

use std::collections::BTreeMap;

use super::Within;
use crate::{Claim, JobId, Machine, MachineId, Problem, Speed, Ticks};

/// The steps after which a certificate counts as unproved, so that no file can stall the verifier.
const MOST_STEPS: u64 = 1 << 26;

/// Whether jobs that need so much each prove the claim, when the machines offer `supply`. A job may
/// stay out by paying its weight times `rate`, if the claim is about weight.
fn exceeds(
    problem: &Problem,
    claim: Claim,
    (supply, rate): (u128, u128),
    need: impl Fn(JobId) -> u128,
) -> Option<bool> {
    let Claim::WeightAtMost(bound) = claim else {
        return Some(problem.job_ids().map(need).fold(0, u128::saturating_add) > supply);
    };
    let value = problem.job_ids().try_fold(supply, |value, job| {
        value.checked_add(rate.checked_mul(problem.weight(job).into())?.saturating_sub(need(job)))
    })?;
    Some(value.checked_div(rate)? <= bound.into())
}

pub(super) fn values_prove(
    within: &Within,
    claim: Claim,
    values: &[(JobId, u64)],
    rate: u128,
) -> Option<bool> {
    let problem = within.problem;
    let mut value_of = vec![0; problem.job_count()];
    for &(job, value) in values {
        *value_of.get_mut(job.index())? = value;
    }
    let mut jobs: Vec<JobId> = problem.job_ids().filter(|job| value_of[job.index()] > 0).collect();
    jobs.sort_by_key(|&job| within.due(job));
    let last_due = jobs.last().map_or(0, |&job| within.due(job));

    // Jobs of one size tell machines apart by their speed alone.
    let by_speed = jobs.iter().all(|&job| problem.runs_anywhere(job));
    let mut bins = BTreeMap::<_, (MachineId, u128)>::new();
    for (id, spans) in problem.machine_ids().zip(&within.spans) {
        let speed = problem.machines()[id.index()].speed().as_ratio();
        for &(from, until) in spans.iter().take_while(|span| span.0 <= last_due) {
            let kind = (speed, (!by_speed).then_some(id), from, until.min(last_due));
            bins.entry(kind).or_insert((id, 0)).1 += 1;
        }
    }
    let (mut supply, mut steps) = (0_u128, 0);
    for ((.., from, until), (machine, count)) in bins {
        // The most value that can end by each time, in deadline order, as pairs that both rise.
        let mut best = vec![(from, 0_u128)];
        for &job in &jobs {
            steps += 1;
            if let Some(duration) = problem.duration(job, machine) {
                let (limit, value) =
                    (until.min(within.due(job)), u128::from(value_of[job.index()]));
                let fitting = best.partition_point(|&(end, _)| end + duration <= limit);
                best.extend_from_within(..fitting);
                let old = best.len() - fitting;
                best[old..].iter_mut().for_each(|pair| *pair = (pair.0 + duration, pair.1 + value));
                best.sort_by_key(|&(end, value)| (end, std::cmp::Reverse(value)));
                best.dedup_by(|later, earlier| later.1 <= earlier.1);
                steps += best.len() as u64;
            }
            (steps <= MOST_STEPS).then_some(())?;
        }
        supply = supply.checked_add(best.last()?.1.checked_mul(count)?)?;
    }
    exceeds(problem, claim, (supply, rate), |job| value_of[job.index()].into())
}

pub(super) fn work_prices_prove(
    within: &Within,
    claim: Claim,
    prices: &[(Ticks, u64)],
    rate: u128,
) -> Option<bool> {
    let problem = within.problem;
    let size = (problem.job_count() + problem.lanes().len()) as u64;
    (prices.len() <= 64 || prices.len() as u64 * size <= MOST_STEPS).then_some(())?;
    // Where speed makes no difference, a job's shortest duration serves as its work.
    let speeds = || problem.machines().iter().map(Machine::speed);
    let in_ticks = speeds().all(|speed| Some(speed) == speeds().next())
        || problem.job_ids().all(|job| problem.work(job).is_none());
    let ratio = |speed: Speed| {
        let (work, ticks) = if in_ticks { (1, 1) } else { speed.as_ratio() };
        (u128::from(work), u128::from(ticks))
    };
    let fastest = speeds().map(ratio).max_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1)))?;

    let mut supply = 0_u128;
    for &(time, price) in prices {
        for (machine, (work, ticks)) in speeds().map(ratio).enumerate() {
            let done = within.ticks_before(machine, time).checked_mul(work)? / ticks;
            supply = supply.checked_add(done.checked_mul(price.into())?)?;
        }
    }
    let last_close = within.spans.iter().flatten().map(|span| span.1).max().unwrap_or(0);
    exceeds(problem, claim, (supply, rate), |job| {
        let mut durations = problem.durations(job).map(|option| option.1);
        let size = match in_ticks {
            true if problem.runs_anywhere(job) => durations.next(),
            true => durations.min(),
            false => problem.work(job),
        };
        let due = within.due(job).min(last_close);
        let costs = prices.iter().map(|&(time, price)| {
            let after = match due.saturating_sub(time) {
                _ if due == Ticks::MAX => u128::MAX,
                ticks => (u128::from(ticks) * fastest.0).div_ceil(fastest.1),
            };
            u128::from(size.unwrap_or(0)).saturating_sub(after) * u128::from(price)
        });
        costs.fold(0, u128::saturating_add)
    })
}
