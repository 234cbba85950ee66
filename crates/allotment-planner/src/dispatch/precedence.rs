//! Which job goes first, across priorities, tenants and families.

use std::cmp::Reverse;
use std::fmt::Debug;
use std::time::Duration;

use super::Pass;
use super::shares::Grounds;
use crate::jobs::JobEntry;
use crate::queue::{Band, ClassKey, QueueEntry, Rank};

/// What a set-up counts for each slot of the cluster, against the cost of a job.
const SETUP_WEIGHT: f64 = 8.0;

/// The order of jobs across classes. Numbers that are not negative stand as their bits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Precedence<'a, J> {
    pub(super) priority: Reverse<i32>,
    pub(super) grounds: Grounds,
    /// How much of its share the tenant takes, where that decides alone.
    taken: u64,
    cost: u64,
    rank: &'a Rank<J>,
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    pub(super) fn precedence(
        &self,
        key: &ClassKey<M>,
        head: &'a QueueEntry<J>,
    ) -> Precedence<'a, J> {
        let (rank, entry) = (&head.rank, || &self.given.jobs[&head.rank.job]);
        let mut cost = match key.band {
            Band::Starving if self.given.timetable.all.is_empty() => {
                self.given.patience.starving_cost(self.given.now.saturating_sub(rank.since))
            }
            Band::Starving | Band::AheadOfPlan | Band::Planned => 0.0,
            Band::Queued => {
                rank.cost()
                    + self.setup_cost(key).map_or(0.0, |it| it / entry().weight().max(1) as f64)
            }
        };
        let (mut grounds, mut taken) = (Grounds::WithinShare, 0.0);
        if let Some(shares) = &self.shares {
            let job = (&entry().request.modes[head.mode].needs[..], key.constraints.nodes);
            (grounds, taken) = shares.standing(&key.tenant, job, (self.tenants, self.cluster));
            if grounds == Grounds::Lent {
                cost *= self.tenants.understatement(&key.tenant) * taken;
                taken = 0.0;
            }
        }
        Precedence {
            priority: key.priority,
            grounds,
            taken: taken.to_bits(),
            cost: cost.to_bits(),
            rank,
        }
    }

    /// What it costs that no free slot is set up for the class. The slot is lost to all jobs for
    /// that time, and must often be changed back.
    fn setup_cost(&self, key: &ClassKey<M>) -> Option<f64> {
        let open = self
            .open_to(key.constraints.pin.as_ref())
            .iter()
            .take_while(|_| self.cluster.totals.with_setups > 0);
        let machines =
            open.map(|&at| &self.cluster.machines[at]).filter(|it| key.constraints.allow(it));
        let setups =
            machines.filter_map(|machine| Some(machine.best_slot(key.family.as_deref())?.1));
        let least = setups
            .map(|it| Some(it).filter(|it| !it.is_zero()))
            .try_fold(Duration::MAX, |least, it| Some(least.min(it?)))?;
        (least < Duration::MAX)
            .then_some(SETUP_WEIGHT * least.as_secs_f64() * self.cluster.totals.slots as f64)
    }

    pub(super) fn level_of(&self, entry: &JobEntry<J, M>) -> (Reverse<i32>, Grounds) {
        let request = &entry.request;
        let job = (&request.modes[entry.rating.map_or(0, |it| it.mode)].needs[..], request.nodes);
        let standing = self
            .shares
            .as_ref()
            .map(|it| it.standing(&request.tenant, job, (self.tenants, self.cluster)));
        (Reverse(entry.priority()), standing.map_or(Grounds::WithinShare, |it| it.0))
    }
}
