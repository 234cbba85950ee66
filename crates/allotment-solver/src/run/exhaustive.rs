//! The turns of exhaustive search, and what they prove.

use allotment_core::Ticks;

use super::Run;
use crate::exact::{Better, MOST_PAIRS, Tree};
use crate::proofs::Tariff;

/// Up to this many jobs, exhaustive search gets about as much work as local search.
const SMALL_BATCH: usize = 40;

impl Run<'_> {
    /// Whether exhaustive search has a fair chance to finish.
    pub(super) fn is_within_reach(&self) -> bool {
        (self.is_exact || self.proofs.jobs.len() <= SMALL_BATCH) && self.pairs() <= MOST_PAIRS
    }

    fn pairs(&self) -> usize {
        self.proofs.jobs.len().saturating_mul(self.instance.lanes.len())
    }

    /// Takes a turn whenever its share of the work so far has doubled. Each starts afresh, with the
    /// better incumbent and prices that there are by then.
    pub(super) fn search_exhaustively(&mut self, tariff: &Tariff, weight_rate: Option<u64>) {
        let (spent, preparation) = (self.meter.spent(), 40 * self.pairs() as u64);
        let work = match self.is_within_reach() {
            true if self.is_exact => spent.saturating_mul(8).max(4 * preparation),
            true => (spent / 2).max(4 * preparation),
            // A large batch in which few jobs have a real choice is settled quickly too.
            false => spent / 128,
        };
        if work / 2 < self.exhaustive_work.max(preparation) || self.pairs() > MOST_PAIRS {
            return;
        }
        self.exhaustive_work = work;
        if self.incumbent.score.loss > self.proofs.loss {
            if !self.exhausts(Better::Loss, Ticks::MAX, tariff, weight_rate) {
                return;
            }
            if !self.has_all_jobs() && !self.proofs.is_refuted {
                self.proofs
                    .record_overload(self.proofs.conflict_of(self.proofs.jobs.clone()), None);
            }
            self.proofs.loss = self.incumbent.score.loss;
        }
        let horizon = self.incumbent.score.cost.saturating_sub(1).min(Ticks::MAX.into()) as Ticks;
        if self.exhausts(Better::Cost, horizon, tariff, weight_rate) {
            self.is_settled = true;
            if self.has_all_jobs() && !self.homes.matter() {
                self.proofs.makespan = self.incumbent.score.makespan;
            }
        }
    }

    /// Whether the search ends with the proof that nothing is better than the incumbent.
    fn exhausts(
        &mut self,
        better: Better,
        horizon: Ticks,
        tariff: &Tariff,
        weight_rate: Option<u64>,
    ) -> bool {
        if !self.goes_on() {
            return false;
        }
        let Self { instance, homes, incumbent, proofs, meter, exhaustive_work, .. } = self;
        let tree = Tree::new(
            instance,
            homes,
            &proofs.jobs,
            (tariff, weight_rate),
            (better, horizon),
            meter,
        );
        tree.is_some_and(|mut tree| tree.search(incumbent, proofs, *exhaustive_work, meter))
    }
}
