//! Why a job cannot start, even on idle machines.

use std::time::Duration;

use super::JobEntry;
use crate::cluster::{Cluster, Machine};
use crate::spec::{Mode, WHOLE_DEVICE};
use crate::tenants::Tenants;
use crate::time::HORIZON;
use crate::{LeftOut, Obstacle};

fn lacking<J: Clone>(job: &J, reason: Obstacle, name: &str) -> LeftOut<J> {
    LeftOut { lacking: Some(name.to_owned()), ..LeftOut::new(job, reason) }
}

impl<J: Clone, M: Ord> JobEntry<J, M> {
    /// Its run times on the machines that are large enough, in all modes.
    pub(crate) fn options<'a>(
        &'a self,
        cluster: &'a Cluster<J, M>,
    ) -> impl Iterator<Item = (&'a Machine<J, M>, Duration)> + Clone {
        self.request.modes.iter().flat_map(move |mode| {
            let machines = cluster.machines[self.candidates(cluster)].iter();
            machines.filter_map(move |machine| {
                Some((machine, self.run_time_if_fits(mode, machine, cluster)?))
            })
        })
    }

    /// Why no machine can run this job, whenever it starts; `None` if one can.
    pub(crate) fn unmet_demand(&self, job: &J, cluster: &Cluster<J, M>) -> Option<LeftOut<J>> {
        if self.options(cluster).next().is_some() {
            return None;
        }
        if self.pin.is_some() && self.candidates(cluster).is_empty() {
            return Some(LeftOut::new(job, Obstacle::PinnedToAbsentMachine));
        }
        let mode = &self.request.modes[0];
        let allowed =
            cluster.machines.iter().filter(|machine| self.run_time(mode, machine).is_some());
        if allowed.clone().next().is_none() {
            let is_missing =
                |tag: &&String| cluster.machines.iter().all(|it| !it.spec.tags.contains(*tag));
            return Some(match mode.requires.iter().find(is_missing) {
                Some(tag) => lacking(job, Obstacle::MissingTag, tag),
                None => LeftOut::new(job, Obstacle::NoEligibleMachine),
            });
        }
        let too_much = mode.needs.iter().find_map(|need| {
            let capacities =
                allowed.clone().filter_map(|it| Some(cluster.usage_for(need, it)?.capacity));
            let most = capacities.max().unwrap_or(0);
            let reason = Obstacle::NeedsTooMuch { need: need.units(), most };
            (most < need.units()).then(|| lacking(job, reason, &need.resource))
        });
        too_much.or_else(|| Some(LeftOut::new(job, Obstacle::NeedsFitNoMachine)))
    }

    /// The limit of its tenant that it passes all by itself, if it does so in every mode.
    pub(crate) fn beyond_limit(
        &self,
        job: &J,
        tenants: &Tenants,
        cluster: &Cluster<J, M>,
    ) -> Option<LeftOut<J>> {
        let limits = &tenants.spec(&self.request.tenant).limits;
        let passed = |mode: &Mode<M>| {
            mode.needs.iter().find_map(|need| {
                let limit = *limits.get(&need.resource)?;
                let is_beyond = cluster.held_by(need, self.request.nodes)
                    > u128::from(limit) * u128::from(WHOLE_DEVICE);
                is_beyond.then(|| lacking(job, Obstacle::BeyondLimit { limit }, &need.resource))
            })
        };
        self.request.modes.iter().map(passed).collect::<Option<Vec<_>>>()?.pop()
    }

    /// Why a job that waits for no other has no [opportunity](Self::opportunity) that is in time.
    pub(crate) fn obstacle(&self, job: &J, cluster: &Cluster<J, M>, now: Duration) -> LeftOut<J> {
        self.unmet_demand(job, cluster).unwrap_or_else(|| {
            let open =
                self.options(cluster).filter(|(machine, _)| !machine.windows_from(now).is_empty());
            let reason =
                match (self.opportunity(cluster, &[], now, true), open.map(|it| it.1).min()) {
                    (Some(first), _) => Obstacle::TooLongForDeadline { earliest_end: first.end },
                    (None, None) => Obstacle::NoAvailableMachine,
                    (None, _) if self.request.nodes > 1 => {
                        Obstacle::TooFewMachines { nodes: self.request.nodes }
                    }
                    (None, Some(shortest)) if shortest > HORIZON => Obstacle::TooLongToPlan,
                    (None, Some(shortest)) => Obstacle::TooLongForAnyWindow { shortest },
                };
            LeftOut::new(job, reason)
        })
    }
}
