//! The searches that improve a first plan, and the choice among them.

mod annealing;
mod assigning;
mod genetic;
mod justification;
mod lanes;
mod matching;
mod ordering;
mod phase;
mod population;
mod portfolio;
mod presolving;
mod sampling;
mod tabu;

use allotment_core::Meter;

pub(super) use self::genetic::modes::{Task, Tasks, evolve_modes};
use self::phase::{Cooling, Phase};
use super::bounds::Energies;
use super::incumbent::Incumbent;
use crate::common::{Random, WorkerPool};

/// What every search works with.
#[derive(Debug)]
pub(super) struct Context<'s, 'a> {
    pub(super) incumbent: &'s mut Incumbent<'a>,
    pub(super) energies: &'s Energies,
    pub(super) workers: &'s WorkerPool,
    pub(super) random: &'s mut Random,
    pub(super) meter: &'s mut Meter,
}

impl<'a> Context<'_, 'a> {
    /// Tries priority rules until the share `until` of the budget is used.
    pub(super) fn sample_rules(&mut self, until: f64) {
        sampling::sample(self, until);
    }

    /// Solves the problem exactly if it is an assignment problem. Returns whether it did.
    pub(super) fn match_positions(&mut self) -> bool {
        self.incumbent.places_all()
            && self.goes_on(1.0)
            && matching::suits(self.incumbent.instance)
            && matching::solve(self)
    }

    /// Runs the searches that gain most, up to the share `until`.
    pub(super) fn improve(&mut self, until: f64) {
        presolving::improve(self, until);
    }

    /// The same budget and workers for another incumbent.
    pub(super) fn with<'t, 'b>(&'t mut self, incumbent: &'t mut Incumbent<'b>) -> Context<'t, 'b> {
        Context {
            incumbent,
            energies: self.energies,
            workers: self.workers,
            random: self.random,
            meter: self.meter,
        }
    }

    /// The share of the budget that is used when this part of what is left before `until` is.
    pub(super) fn share_of(&self, part: f64, until: f64) -> f64 {
        let used = self.meter.share_used();
        if part < 1.0 { used + part * (until - used) } else { until }
    }

    /// The share at which about this much work is left before `until`, but at most half of it.
    fn reserve(&self, work: f64, until: f64) -> f64 {
        self.share_of(1.0 - (work / self.work_left(until)).clamp(0.0, 0.5), until)
    }

    pub(super) fn goes_on(&mut self, until: f64) -> bool {
        self.incumbent.goes_on(self.meter, until)
    }

    /// About how many work units are left before the share `until`. Under a time limit, that
    /// follows from the pace so far.
    pub(super) fn work_left(&self, until: f64) -> f64 {
        Phase::new(self.meter, until, f64::INFINITY).work_left(self.meter)
    }

    /// Lets each worker search from the incumbent with its own random numbers, and keeps the best.
    fn on_each_worker(
        &mut self,
        search: impl Fn(&mut Incumbent<'a>, &mut Random, &mut Meter) + Sync,
    ) {
        if self.workers.size() == 1 {
            return search(self.incumbent, self.random, self.meter);
        }
        let fork = |_| (self.incumbent.silent_copy(), Random::new(self.random.bits()));
        let mut forks: Vec<_> = (0..self.workers.size()).map(fork).collect();
        self.workers
            .each(&mut forks, self.meter, |(best, random), meter| search(best, random, meter));
        for (best, _) in &forks {
            self.incumbent.offer(&best.best);
        }
    }
}

/// A distance from 1 to `most`, each doubling about as likely as the next.
#[inline]
fn random_distance(random: &mut Random, least_span: usize, most: usize) -> usize {
    let doublings = (most / least_span).max(1).ilog2() as usize + 2;
    let span = least_span << random.below(doublings);
    1 + random.below(span.min(most))
}
