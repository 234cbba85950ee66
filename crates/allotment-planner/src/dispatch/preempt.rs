//! Finds the fewest and cheapest jobs whose room lets another start.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Debug;

use super::shares::ROUNDING;
use super::{Choice, Pass};
use crate::cluster::Attempt;
use crate::jobs::JobEntry;
use crate::queue::ClassKey;
use crate::spec::Mode;

/// Among so many candidates on a machine, every choice of victims is tried.
const ENUMERATED: usize = 8;

struct Victim<'a, J, M> {
    job: &'a J,
    attempt: &'a Attempt<M>,
    priority: i32,
    /// The share of the cluster that it holds, and that share times how long it has run.
    share: f64,
    lost: f64,
}

type Victims<'v, 'a, J, M> = Vec<&'v Victim<'a, J, M>>;

/// The least is best: their number, then their highest priority, then the work that is lost.
fn harm<J, M>(victims: &Victims<J, M>) -> (usize, Option<i32>, u64) {
    let lost = victims.iter().fold(0.0_f64, |sum, it| sum + it.lost);
    (victims.len(), victims.iter().map(|it| it.priority).max(), lost.to_bits())
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    /// A machine that asks for work cannot be told of victims.
    pub(super) fn may_preempt_any(&self) -> bool {
        self.given.asking.is_none() && !self.cluster.preemptible.is_empty()
    }

    /// Whether jobs of this class may have victims.
    pub(super) fn may_preempt(&self, key: &ClassKey<M>) -> bool {
        let is_below_share = || self.excess(&key.tenant) < 0.0;
        self.may_preempt_any()
            && self.cluster.preemptible.keys().any(|(priority, tenant)| {
                *priority < key.priority.0
                    || (*priority == key.priority.0
                        && self.excess(tenant) > 0.0
                        && is_below_share())
            })
    }

    /// The share of the cluster that a tenant holds beyond its own.
    fn excess(&self, tenant: &str) -> f64 {
        self.shares.as_ref().map_or(0.0, |shares| {
            self.tenants.share_held(tenant, self.cluster)
                - shares.entitlement(tenant, self.tenants)
                - ROUNDING
        })
    }

    /// Starts the job in the room of its victims, if it has any. Returns whether it did.
    pub(super) fn preempt(&mut self, job: &'a J, entry: &'a JobEntry<J, M>) -> bool {
        let modes = entry
            .request
            .modes
            .iter()
            .enumerate()
            .filter(|(_, mode)| self.is_within_limits(entry, mode));
        let found = modes.filter_map(|(index, mode)| {
            let candidates = self.candidates(entry, mode);
            let (machines, victims) = self.choose_victims(entry, mode, &candidates)?;
            Some((
                harm(&victims),
                index,
                machines,
                Vec::from_iter(victims.iter().map(|it| (it.job, it.attempt))),
            ))
        });
        let Some((_, mode, machines, victims)) = found.min_by_key(|it| it.0) else { return false };
        for (victim, attempt) in victims {
            self.cluster.hold(victim, attempt, false);
            self.tenants.hold(attempt, self.cluster, false);
            self.decisions.preempted.push(victim.clone());
        }
        let choice =
            Choice { mode, machines, start: self.given.now, span: entry.time, starts_now: true };
        self.start(job, entry, &choice);
        true
    }

    /// The running jobs that this one has a right to stop.
    fn candidates(&self, entry: &JobEntry<J, M>, mode: &Mode<M>) -> Vec<Victim<'a, J, M>> {
        let (request, jobs) = (&entry.request, self.given.jobs);
        let is_within_share = self.shares.as_ref().is_some_and(|shares| {
            shares.is_within_share(
                &request.tenant,
                (&mode.needs, request.nodes),
                (self.tenants, self.cluster),
            )
        });
        let classes = self.cluster.preemptible.iter().filter(|((priority, tenant), _)| {
            *priority < entry.priority()
                || (*priority == entry.priority() && is_within_share && self.excess(tenant) > 0.0)
        });
        let victims =
            classes.flat_map(|((priority, _), running)| running.iter().map(|job| (*priority, job)));
        Vec::from_iter(victims.filter_map(|(priority, job)| {
            let (job, running) = jobs.entries.get_key_value(job)?;
            let attempt =
                running.attempt().filter(|it| it.number <= self.given.preemptible_attempts)?;
            let share = self.cluster.dominant_share(&attempt.needs, attempt.nodes.len());
            let lost = share * self.given.now.saturating_sub(attempt.start).as_secs_f64();
            Some(Victim { job, attempt, priority, share, lost })
        }))
    }

    fn choose_victims<'v>(
        &self,
        entry: &'a JobEntry<J, M>,
        mode: &Mode<M>,
        candidates: &'v [Victim<'a, J, M>],
    ) -> Option<(Vec<usize>, Victims<'v, 'a, J, M>)> {
        let shared = Vec::from_iter(mode.needs.iter().filter(|need| self.cluster.is_shared(need)));
        let (mut sharing, mut by_machine) = (Vec::new(), BTreeMap::<&M, Victims<J, M>>::new());
        for victim in candidates {
            if victim
                .attempt
                .needs
                .iter()
                .any(|held| shared.iter().any(|it| it.resource == held.resource))
            {
                sharing.push(victim);
            } else {
                victim
                    .attempt
                    .nodes
                    .iter()
                    .for_each(|node| by_machine.entry(&node.machine).or_default().push(victim));
            }
        }
        let avoided = entry.avoided(self.cluster, self.given.now);
        let timed = entry
            .candidates(self.cluster)
            .take_while(|_| !candidates.is_empty())
            .filter_map(|at| {
                let (machine, (setup, run_time)) =
                    (&self.cluster.machines[at], self.times_on(entry, mode, at, avoided)?);
                let here = by_machine.get(&machine.id).into_iter().flatten().chain(&sharing);
                let victims = fewest(here.copied().collect(), |victims| {
                    self.has_room_without(mode, at, victims)
                })?;
                let span = setup.saturating_add(run_time);
                (self.is_due(entry, at, span) && self.is_fair(entry, &victims))
                    .then_some((at, span, victims))
            });
        let mut chosen = Vec::from_iter(timed);
        chosen.sort_by_cached_key(|(.., victims)| harm(victims));
        let chosen = chosen.get(..entry.request.nodes)?;
        let span = chosen.iter().map(|it| it.1).max()?;
        let victims =
            BTreeMap::from_iter(chosen.iter().flat_map(|it| &it.2).map(|&it| (it.job, it)));
        let victims = Vec::from_iter(victims.into_values());
        let is_possible =
            chosen.iter().all(|it| self.is_due(entry, it.0, span)) && self.is_fair(entry, &victims);
        (is_possible && !victims.is_empty())
            .then(|| (chosen.iter().map(|it| it.0).collect(), victims))
    }

    fn has_room_without(&self, mode: &Mode<M>, at: usize, victims: &Victims<J, M>) -> bool {
        let machine = &self.cluster.machines[at];
        let ended = Vec::from_iter(victims.iter().map(|it| it.attempt));
        let slots =
            ended.iter().flat_map(|it| &it.nodes).filter(|node| node.machine == machine.id).count();
        machine.slots.free() + slots as i128 > 0
            && mode.needs.iter().all(|need| self.cluster.has_room_without(need, machine, &ended))
    }

    /// Whether each tenant of the job's own tier is beyond its share until its last victim goes.
    fn is_fair(&self, entry: &JobEntry<J, M>, victims: &Victims<J, M>) -> bool {
        let peers = victims.iter().filter(|it| it.priority == entry.priority());
        peers.clone().all(|victim| {
            let tenant = &victim.attempt.tenant;
            let shares = peers.clone().filter(|it| it.attempt.tenant == *tenant).map(|it| it.share);
            shares.clone().sum::<f64>() - shares.fold(0.0, f64::max) < self.excess(tenant)
        })
    }
}

/// The least harmful of the candidates that suffice. Among many it finds a choice from which none
/// can be spared.
fn fewest<'v, 'a, J, M>(
    candidates: Victims<'v, 'a, J, M>,
    suffice: impl Fn(&Victims<'v, 'a, J, M>) -> bool,
) -> Option<Victims<'v, 'a, J, M>> {
    if !suffice(&candidates) {
        return None;
    }
    if candidates.len() <= ENUMERATED {
        let subset = |bits: u32| {
            Vec::from_iter(
                (0..candidates.len()).filter(|at| bits >> at & 1 == 1).map(|at| candidates[at]),
            )
        };
        let of_size = |size| {
            (0..1 << candidates.len())
                .filter(move |bits: &u32| bits.count_ones() == size)
                .map(subset)
        };
        return (0..=candidates.len() as u32)
            .find_map(|size| of_size(size).filter(&suffice).min_by_key(harm));
    }
    let mut order = candidates.clone();
    order.sort_by_key(|it| (Reverse(it.share.to_bits()), it.priority, it.lost.to_bits()));
    let counts = Vec::from_iter(0..=order.len());
    order.truncate(counts.partition_point(|&count| !suffice(&order[..count].to_vec())));
    for at in (0..order.len()).rev() {
        let spared = order.remove(at);
        if !suffice(&order) {
            order.insert(at, spared);
        }
    }
    let singles = candidates.iter().map(|&victim| vec![victim]).filter(&suffice);
    singles.chain([order]).min_by_key(harm)
}
