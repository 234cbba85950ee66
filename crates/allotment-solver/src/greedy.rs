//! Appends jobs to lanes, one at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{JobId, Meter, Ticks};

use crate::instance::Instance;
use crate::plan::Plan;

/// Work units to append one job.
pub(crate) const APPEND_WORK: u64 = 25;

/// The lanes of one pool that close together. Only the one that is free first is worth offering.
#[derive(Debug)]
struct Bank {
    free: Ticks,
    lane: u32,
    closes: Ticks,
    others: BinaryHeap<Reverse<(Ticks, u32)>>,
}

/// Where a job would go. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Offer {
    /// By how much it would end too late.
    pub(crate) overshoot: Ticks,
    pub(crate) end: Ticks,
    pub(crate) lane: u32,
    bank: u32,
}

/// When each lane is free.
#[derive(Debug)]
pub(crate) struct Clocks {
    banks: Vec<Bank>,
    first_bank: Vec<usize>,
}

impl Clocks {
    /// Lanes that are free when they open.
    pub(crate) fn new(instance: &Instance) -> Self {
        Self::starting(instance, |lane| Some(instance.lanes[lane as usize].opens))
    }

    /// Lanes that are free at the given times, or never.
    pub(crate) fn starting(instance: &Instance, free: impl Fn(u32) -> Option<Ticks>) -> Self {
        let (mut banks, mut first_bank, mut lanes) = (Vec::new(), vec![0], Vec::new());
        for pool in &instance.pools.all {
            lanes.clear();
            lanes.extend(pool.lanes.iter().filter_map(|&lane| {
                Some((instance.lanes[lane as usize].closes, free(lane)?, lane))
            }));
            lanes.sort_unstable();
            banks.extend(lanes.chunk_by(|a, b| a.0 == b.0).map(|bank| {
                let (closes, free, lane) = bank[0];
                let others = bank[1..].iter().map(|other| Reverse((other.1, other.2)));
                Bank { free, lane, closes, others: others.collect() }
            }));
            first_bank.push(banks.len());
        }
        Self { banks, first_bank }
    }

    /// The pool's best place for a job, even if it ends too late there.
    #[inline]
    pub(crate) fn offer(&self, pool: usize, duration: Ticks, due: Ticks) -> Option<Offer> {
        let offers = (self.first_bank[pool]..self.first_bank[pool + 1]).map(|at| {
            let bank = &self.banks[at];
            let end = bank.free + duration;
            let overshoot = end.saturating_sub(bank.closes.min(due));
            Offer { overshoot, end, lane: bank.lane, bank: at as u32 }
        });
        offers.min()
    }

    /// The pool's place where a job ends first, if it is on time there.
    #[inline]
    pub(crate) fn fit(&self, pool: usize, duration: Ticks, due: Ticks) -> Option<Offer> {
        self.offer(pool, duration, due).filter(|offer| offer.overshoot == 0)
    }

    /// The place where the job is on time and `rank(offer, duration)` is least, and the work units
    /// that finding it took.
    #[inline]
    pub(crate) fn best_by(
        &self,
        instance: &Instance,
        job: JobId,
        due: Ticks,
        rank: impl Fn(&Offer, Ticks) -> Ticks,
    ) -> (Option<Offer>, u64) {
        let mut best = None::<(Ticks, Offer)>;
        let work = instance.for_each_pool(job, |pool, duration| {
            if let Some(offer) = self.fit(pool, duration, due) {
                let rank = rank(&offer, duration);
                if best.is_none_or(|best| (rank, offer.lane) < (best.0, best.1.lane)) {
                    best = Some((rank, offer));
                }
            }
        });
        (best.map(|best| best.1), work * self.banks_per_pool() + APPEND_WORK)
    }

    pub(crate) fn banks_per_pool(&self) -> u64 {
        (self.banks.len() / self.first_bank.len() + 1) as u64
    }

    #[inline]
    pub(crate) fn take(&mut self, offer: Offer) {
        let bank = &mut self.banks[offer.bank as usize];
        let mut first = (offer.end, offer.lane);
        if let Some(mut next) = bank.others.peek_mut().filter(|next| next.0 < first) {
            std::mem::swap(&mut next.0, &mut first);
        }
        (bank.free, bank.lane) = first;
    }

    /// Appends each job where `rank` is least, or leaves it out. It finishes whatever the budget.
    pub(crate) fn append(
        &mut self,
        instance: &Instance,
        jobs: impl IntoIterator<Item = JobId>,
        rank: impl Fn(&Offer, Ticks) -> Ticks,
        plan: &mut Plan,
        meter: &mut Meter,
    ) {
        for job in jobs {
            let (best, work) = self.best_by(instance, job, instance.due(job), &rank);
            meter.spend(work);
            if let Some(offer) = best {
                self.take(offer);
                plan[job] = offer.lane;
            }
        }
    }
}

/// Ranks places by when the job would end.
#[inline]
pub(crate) fn by_end(offer: &Offer, _duration: Ticks) -> Ticks {
    offer.end
}

/// Takes the jobs by deadline, and puts each where it ends first.
pub(crate) fn earliest_deadline_first(instance: &Instance, meter: &mut Meter) -> Plan {
    let mut jobs: Vec<JobId> = instance.problem.job_ids().collect();
    instance.sort_by_due(&mut jobs);
    let mut plan = Plan::empty(instance.problem);
    Clocks::new(instance).append(instance, jobs, by_end, &mut plan, meter);
    plan
}
