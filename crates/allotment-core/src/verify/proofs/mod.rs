//! Rechecks certificates in whole numbers.
//!
//! Sums of what jobs need saturate, which can only weaken a proof. Sums of what machines offer
//! must not overflow.

mod packing;

use std::collections::HashSet;

use super::Violation;
use super::chain_proofs::{chains_prove, energy_proves};
use packing::{values_prove, work_prices_prove};

use crate::{Certificate, Claim, Evidence, JobId, Machine, MachineId, Price, Problem, Ticks};

/// Checks that a certificate's evidence proves its claim about this problem.
///
/// # Errors
/// [`Violation::Unproved`] if it does not.
pub fn verify_certificate(problem: &Problem, certificate: &Certificate) -> Result<(), Violation> {
    match proves(problem, certificate) {
        Some(true) => Ok(()),
        _ => Err(Violation::Unproved { claim: certificate.claim }),
    }
}

fn proves(problem: &Problem, certificate: &Certificate) -> Option<bool> {
    let Certificate { claim, ref evidence, grain } = *certificate;
    match *evidence {
        Evidence::CriticalPath => return chains_prove(problem, claim),
        Evidence::Energy(from, until, ref prices) => {
            return energy_proves(problem, claim, (from, until), prices);
        }
        _ => {}
    }
    // The rest count slots. They ignore every other rule, which can only add time, and take each
    // job's shortest mode.
    if problem.constraints.has_machine_without_slot_limit || !divides_all_times(problem, grain) {
        return None;
    }
    let horizon = match claim {
        Claim::MakespanAtLeast(0) => return Some(true),
        Claim::MakespanAtLeast(bound) => bound - 1,
        Claim::Infeasible | Claim::WeightAtMost(_) => Ticks::MAX,
        Claim::ObjectiveAtLeast(_) => return None,
    };
    let within = Within::new(problem, horizon, grain);
    match (claim, evidence) {
        (Claim::WeightAtMost(bound), Evidence::PricesAndWeightRate(prices, rate)) => {
            let multipliers = Multipliers::new(&within, prices)?;
            let mut value = multipliers.supply;
            for job in problem.job_ids() {
                let worth = rate.checked_mul(problem.weight(job).into())?;
                value = value.checked_add(worth.saturating_sub(multipliers.cheapest(job)))?;
            }
            Some(value.checked_div(*rate)? <= bound.into())
        }
        (_, Evidence::JobValues(values, rate)) => values_prove(&within, claim, values, *rate),
        (_, Evidence::WorkPrices(prices, rate)) => {
            // A job that is running at a priced time need not have done a multiple of the grain.
            work_prices_prove(&within, claim, prices, *rate).filter(|_| grain == 1)
        }
        (Claim::WeightAtMost(_), _)
        | (_, Evidence::PricesAndWeightRate(..) | Evidence::CriticalPath | Evidence::Energy(..)) => {
            None
        }
        (_, &Evidence::Job(job)) => {
            let fits = problem.durations(job).any(|option| within.fits(job, option));
            Some(job.index() < problem.job_count() && !fits)
        }
        (_, Evidence::TotalWork) => within.has_too_much_work(),
        (_, Evidence::Prices(prices)) => {
            let multipliers = Multipliers::new(&within, prices)?;
            let costs = problem.job_ids().map(|job| multipliers.cheapest(job));
            Some(costs.fold(0, u128::saturating_add) > multipliers.supply)
        }
    }
}

fn divides_all_times(problem: &Problem, grain: Ticks) -> bool {
    if grain <= 1 {
        return grain == 1;
    }
    let divides = |time: Ticks| time.is_multiple_of(grain);
    let speeds: HashSet<_> = problem.machines().iter().map(Machine::speed).collect();
    problem.machines().iter().flat_map(free_spans).all(|(from, _)| divides(from))
        && problem.job_ids().all(|job| match (problem.fixed_duration(job), problem.work(job)) {
            (Some(duration), _) => divides(duration),
            (_, Some(work)) if problem.runs_anywhere(job) => {
                speeds.iter().all(|speed| divides(speed.time_for(work)))
            }
            _ => problem.durations(job).all(|(_, duration)| divides(duration)),
        })
}

/// The spans in which one of the machine's slots is free.
fn free_spans(machine: &Machine) -> impl Iterator<Item = (Ticks, Ticks)> {
    let spans = machine.windows().iter().flat_map(move |window| {
        let until = window.until.unwrap_or(Ticks::MAX);
        (0..machine.rows()).map(move |slot| (window.from.max(machine.busy_until(slot)), until))
    });
    spans.filter(|(from, until)| from <= until)
}

/// The problem with nothing allowed to end after a horizon.
struct Within<'a> {
    problem: &'a Problem,
    horizon: Ticks,
    grain: Ticks,
    /// Each machine's free spans, by start.
    spans: Vec<Vec<(Ticks, Ticks)>>,
}

impl<'a> Within<'a> {
    fn new(problem: &'a Problem, horizon: Ticks, grain: Ticks) -> Self {
        let spans = problem.machines().iter().map(|machine| {
            let mut spans: Vec<_> = free_spans(machine).collect();
            spans.sort_unstable();
            spans
        });
        Self { problem, horizon, grain, spans: spans.collect() }
    }

    fn due(&self, job: JobId) -> Ticks {
        self.problem.hard_deadline(job).map_or(self.horizon, |deadline| deadline.min(self.horizon))
    }

    /// Whether the job fits alone on a machine where it takes so long.
    fn fits(&self, job: JobId, (machine, duration): (MachineId, Ticks)) -> bool {
        let due = self.due(job);
        let mut in_time = self.spans[machine.index()].iter().take_while(|span| span.0 <= due);
        in_time.any(|&(from, until)| from + duration <= until.min(due))
    }

    /// The machine's usable ticks before `time`, over all its slots.
    fn ticks_before(&self, machine: usize, time: Ticks) -> u128 {
        let usable = self.spans[machine].iter().map(|&(from, until)| {
            let length = until.min(time).min(self.horizon).saturating_sub(from);
            u128::from(length - length % self.grain)
        });
        usable.sum()
    }

    /// Jobs given as work must fit the machines' work, and those with one duration their time.
    fn has_too_much_work(&self) -> Option<bool> {
        let problem = self.problem;
        let last_due = problem.job_ids().map(|job| self.due(job)).max()?;
        let (mut time, mut work) = (0u128, 0u128);
        for (at, machine) in problem.machines().iter().enumerate() {
            let (ticks, (done, taken)) =
                (self.ticks_before(at, last_due), machine.speed().as_ratio());
            time += ticks;
            work = work.checked_add(ticks.checked_mul(done.into())? / u128::from(taken))?;
        }
        let total = |size: &dyn Fn(JobId) -> Option<u64>| -> u128 {
            problem.job_ids().filter_map(size).map(u128::from).sum()
        };
        Some(
            total(&|job| problem.work(job)) > work
                || total(&|job| problem.fixed_duration(job)) > time,
        )
    }
}

/// Prices, arranged to tell what a job pays.
struct Multipliers<'a> {
    within: &'a Within<'a>,
    /// For each machine, by time: a time, and the sum of the prices that last at least so long.
    rates: Vec<Vec<(Ticks, u128)>>,
    /// One of each kind of machine that a job of one size can tell apart.
    kinds: Vec<MachineId>,
    /// What all the machines' time is worth.
    supply: u128,
}

impl<'a> Multipliers<'a> {
    fn new(within: &'a Within<'a>, prices: &[Price]) -> Option<Self> {
        let (mut rates, mut supply) = (vec![Vec::new(); within.spans.len()], 0u128);
        for price in prices {
            let (machine, per_tick) = (price.machine.index(), u128::from(price.per_tick));
            rates.get_mut(machine)?.push((price.until, per_tick));
            let worth = within.ticks_before(machine, price.until).checked_mul(per_tick)?;
            supply = supply.checked_add(worth)?;
        }
        for rates in &mut rates {
            rates.sort_unstable();
            for at in (1..rates.len()).rev() {
                rates[at - 1].1 += rates[at].1;
            }
        }
        let (problem, mut seen) = (within.problem, HashSet::new());
        let kinds = problem.machine_ids().filter(|machine| {
            let at = machine.index();
            seen.insert((problem.machines()[at].speed(), &within.spans[at], &rates[at]))
        });
        let kinds = kinds.collect();
        Some(Self { within, rates, kinds, supply })
    }

    /// The least that the job pays; `u128::MAX` if it fits nowhere.
    fn cheapest(&self, job: JobId) -> u128 {
        let problem = self.within.problem;
        if !problem.runs_anywhere(job) {
            return self.cheapest_among(job, problem.durations(job));
        }
        let option = |&machine| Some((machine, problem.duration(job, machine)?));
        self.cheapest_among(job, self.kinds.iter().filter_map(option))
    }

    fn cheapest_among(
        &self,
        job: JobId,
        options: impl Iterator<Item = (MachineId, Ticks)>,
    ) -> u128 {
        let due = self.within.due(job);
        let mut costs =
            options.filter(|&option| self.within.fits(job, option)).map(|(machine, duration)| {
                let leaves = self.within.spans[machine.index()].last().map_or(0, |span| span.1);
                let rates = &self.rates[machine.index()];
                let first_paid = rates.partition_point(|&(until, _)| until < due.min(leaves));
                rates.get(first_paid).map_or(0, |&(_, rate)| rate.saturating_mul(duration.into()))
            });
        // No cost is below zero, so the search among many kinds of machine can end there.
        let least = costs.try_fold(u128::MAX, |least, cost| (cost > 0).then(|| least.min(cost)));
        least.unwrap_or(0)
    }
}
