//! Rechecks the certificates that reason about dependencies and resources.

use std::collections::BTreeMap;

use crate::constraints::{Earliest, LikeMachines, amount_of, earliest_times};
use crate::{
    Claim, JobId, JobMode, MachineId, Objective, Placement, Problem, ResourcePrice, Schedule, Ticks,
};

/// Whether the claim follows from each job's earliest end.
pub(super) fn chains_prove(problem: &Problem, claim: Claim) -> Option<bool> {
    let earliest = earliest_times(problem);
    let end = |job: JobId| earliest[job.index()].end;
    let can_be_on_time = |&job: &JobId| {
        end(job) <= problem.hard_deadline(job).unwrap_or(Ticks::MAX).min(Ticks::MAX - 1)
    };
    let best_case = |objective: Objective| {
        let alone = |job| Placement::new(job, MachineId::new(0), 0, 0, end(job));
        objective.value(problem, &Schedule::new(problem.job_ids().map(alone).collect(), vec![]))
    };
    Some(match claim {
        Claim::MakespanAtLeast(bound) => best_case(Objective::Makespan) >= bound.into(),
        Claim::ObjectiveAtLeast(bound) => best_case(problem.objective()) >= bound,
        Claim::Infeasible => !problem.job_ids().all(|job| can_be_on_time(&job)),
        // Under tardiness a late job counts as possible, which only weakens the claim.
        Claim::WeightAtMost(bound) => {
            let possible = problem.job_ids().filter(can_be_on_time);
            possible.map(|job| problem.weight(job)).sum::<u64>() <= bound
        }
    })
}

/// Energetic reasoning: whether the jobs must do more between `from` and `until` than the
/// resources allow there, each weighed by its price.
pub(super) fn energy_proves(
    problem: &Problem,
    claim: Claim,
    (from, until): (Ticks, Ticks),
    prices: &[ResourcePrice],
) -> Option<bool> {
    let horizon = match claim {
        Claim::MakespanAtLeast(bound) => bound.checked_sub(1)?,
        Claim::Infeasible => Ticks::MAX,
        Claim::WeightAtMost(_) | Claim::ObjectiveAtLeast(_) => return None,
    };
    let (mut supply, mut by_owner) = (0u128, BTreeMap::<_, Vec<_>>::new());
    for price in prices {
        let offered = offered(problem, price, from, until)?;
        supply = supply.checked_add(offered.checked_mul(price.per_tick.into())?)?;
        by_owner.entry(price.machine).or_default().push(price);
    }
    let rate = |mode: JobMode, owner| {
        let paid = by_owner.get(&owner).into_iter().flatten().map(|price| {
            let need = |resource| amount_of(mode.needs(), resource);
            u128::from(price.resource.map_or(Some(1), need).unwrap_or(0))
                * u128::from(price.per_tick)
        });
        paid.fold(0, u128::saturating_add)
    };
    let like = LikeMachines::new(problem, |machine| {
        let prices = by_owner.get(&Some(machine)).into_iter().flatten();
        Vec::from_iter(prices.map(|price| (price.resource, price.per_tick)))
    });
    let (earliest, latest) = (earliest_times(problem), latest_ends(problem, &like, horizon));
    let least_cost = |job: JobId| {
        let (Earliest { start, .. }, due) = (earliest[job.index()], latest[job.index()]);
        let fixed = problem.fixed_start(job).unwrap_or(due);
        let costs = options(problem, &like, job).filter_map(|(mode, machine, duration)| {
            let latest_start =
                Some(due.checked_sub(duration)?.min(fixed)).filter(|&it| it >= start)?;
            let inside = (duration.min(until.saturating_sub(from)))
                .min((start + duration).saturating_sub(from))
                .min(until.saturating_sub(latest_start));
            Some(
                rate(mode, Some(machine))
                    .saturating_add(rate(mode, None))
                    .saturating_mul(inside.into()),
            )
        });
        costs.min().unwrap_or(u128::MAX)
    };
    Some(problem.job_ids().map(least_cost).fold(0, u128::saturating_add) > supply)
}

/// The ways to run a job, with one machine for those that are alike.
fn options<'a>(
    problem: &'a Problem,
    like: &'a LikeMachines,
    job: JobId,
) -> impl Iterator<Item = (JobMode<'a>, MachineId, Ticks)> {
    problem.modes(job).flat_map(move |mode| {
        let sample = like.sample(job, &[], 1);
        let all = sample.is_none().then(|| mode.durations());
        let durations = sample.into_iter().flatten().chain(all.into_iter().flatten());
        let fitting = durations.filter(move |option| mode.meets_needs(option.0));
        fitting.map(move |(machine, time)| (mode, machine, time))
    })
}

/// By job, the latest end that lets it and its successors meet the horizon and their deadlines.
fn latest_ends(problem: &Problem, like: &LikeMachines, horizon: Ticks) -> Vec<Ticks> {
    let mut latest = vec![horizon; problem.job_count()];
    for job in problem.topological_order().rev() {
        let due = latest[job.index()].min(problem.hard_deadline(job).unwrap_or(horizon));
        let shortest = options(problem, like, job).map(|option| option.2).min().unwrap_or(0);
        let latest_start =
            due.saturating_sub(shortest).min(problem.fixed_start(job).unwrap_or(due));
        latest[job.index()] = due;
        for link in problem.predecessors(job) {
            let before = &mut latest[link.job.index()];
            *before = latest_start.saturating_sub(link.lag).min(*before);
        }
    }
    latest
}

/// Capacity times ticks of what the price is for; `None` if that has no limit or does not exist.
fn offered(problem: &Problem, price: &ResourcePrice, from: Ticks, until: Ticks) -> Option<u128> {
    let Some(id) = price.machine else {
        let capacity = problem.shared_capacity(price.resource?)?;
        return Some(u128::from(capacity) * u128::from(until.saturating_sub(from)));
    };
    let machine = problem.machines().get(id.index())?;
    let open_after = |time: Ticks| -> u128 {
        let windows = machine.windows().iter();
        let lengths = windows.map(|window| {
            window.until.unwrap_or(until).min(until).saturating_sub(window.from.max(time))
        });
        lengths.map(u128::from).sum()
    };
    match price.resource {
        Some(resource) => open_after(from).checked_mul(problem.capacity(id, resource).into()),
        None => {
            let slots = 0..machine.slot_limit()?;
            Some(slots.map(|slot| open_after(from.max(machine.busy_until(slot)))).sum())
        }
    }
}
