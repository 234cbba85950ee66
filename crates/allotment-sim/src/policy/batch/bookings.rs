//! The jobs in line for each slot, and the selector, which offers slots with that line counted in.

use std::collections::{BTreeSet, VecDeque};

use crate::cluster::Group;
use crate::error::Checked;
use crate::{Cluster, Job, Slot, Time};

/// Bounds the size of a plan on a grid of many groups.
const MAX_OFFERS: usize = 4096;
/// Under a horizon most of a longer batch would be planned only to be put back.
const JOBS_PER_OFFER: usize = 4;

/// A job that has not started.
pub(super) struct Waiting {
    pub(super) job: Job,
    /// How often it was booked.
    pub(super) plans: u32,
    /// The number of the plan that first held it.
    pub(super) first_plan: u64,
}

/// A slot that a plan may use.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub(super) slot: Slot,
    pub(super) group: usize,
    pub(super) from: Time,
    pub(super) until: Time,
    /// The tenant that it will be ready for by then.
    pub(super) tenant: Option<usize>,
}

#[derive(Default)]
struct Line {
    /// Each with the time that it is predicted to take.
    jobs: VecDeque<(Waiting, Time)>,
    length: Time,
    /// When the first of them was told that it would start.
    promise: Option<Time>,
}

pub(super) struct Bookings {
    lines: Vec<Line>,
    /// The slots that were booked since bookings were last taken back.
    revisable: BTreeSet<Slot>,
    promises: BTreeSet<(Time, Slot)>,
    replans: u32,
}

impl Bookings {
    pub(super) fn new(slots: usize, replans: u32) -> Self {
        let lines = std::iter::repeat_with(Line::default).take(slots).collect();
        Self { lines, revisable: BTreeSet::new(), promises: BTreeSet::new(), replans }
    }

    pub(super) fn book(&mut self, slot: Slot, mut waiting: Waiting, time: Time) {
        waiting.plans = waiting.plans.saturating_add(1);
        if waiting.plans <= self.replans {
            self.revisable.insert(slot);
        }
        let line = &mut self.lines[slot.index()];
        line.jobs.push_back((waiting, time));
        line.length += time;
    }

    /// Starts the first job in line, if the slot is idle.
    pub(super) fn start_next(&mut self, slot: Slot, cluster: &mut Cluster) -> Checked {
        let line = &mut self.lines[slot.index()];
        if let Some((waiting, time)) = line.jobs.pop_front_if(|_| cluster.is_idle(slot)) {
            line.length = line.length - time;
            self.forget_promise(slot);
            cluster.start(waiting.job, slot)?;
        }
        let line = &mut self.lines[slot.index()];
        if line.jobs.is_empty() {
            self.revisable.remove(&slot);
        } else if line.promise.is_none() && self.replans > 0 {
            line.promise = cluster.expected_free(slot);
            self.promises.extend(line.promise.map(|time| (time, slot)));
        }
        Ok(())
    }

    fn forget_promise(&mut self, slot: Slot) {
        if let Some(time) = self.lines[slot.index()].promise.take() {
            self.promises.remove(&(time, slot));
        }
    }

    /// The line that should move first, and when.
    pub(super) fn first_promise(&self) -> Option<(Time, Slot)> {
        self.promises.first().copied()
    }

    pub(super) fn any_revisable(&self) -> bool {
        !self.revisable.is_empty()
    }

    /// Takes back the end of each line, up to the last firm booking.
    pub(super) fn take_back(&mut self, mut receive: impl FnMut(Waiting)) {
        while let Some(slot) = self.revisable.pop_first() {
            let line = &mut self.lines[slot.index()];
            while let Some((waiting, time)) =
                line.jobs.pop_back_if(|(waiting, _)| waiting.plans <= self.replans)
            {
                line.length = line.length - time;
                receive(waiting);
            }
            if line.jobs.is_empty() {
                self.forget_promise(slot);
            }
        }
    }

    /// Empties a line, firm bookings too.
    pub(super) fn cancel(&mut self, slot: Slot) -> impl Iterator<Item = Waiting> + use<> {
        self.revisable.remove(&slot);
        self.forget_promise(slot);
        std::mem::take(&mut self.lines[slot.index()]).jobs.into_iter().map(|(waiting, _)| waiting)
    }

    /// How many of `jobs` to plan at once.
    pub(super) fn batch_size(&self, jobs: usize, cluster: &Cluster) -> usize {
        if cluster.groups.iter().all(|group| group.horizon == Time::NEVER) {
            return jobs;
        }
        let offers = cluster.groups.iter().map(|group| self.earliest(group, jobs, cluster).len());
        jobs.min(JOBS_PER_OFFER * offers.sum::<usize>())
    }

    /// Whether one more job in line would start within the site's horizon.
    pub(super) fn is_within_horizon(&self, offer: &Offer, cluster: &Cluster) -> bool {
        let latest = cluster.now + cluster.groups[offer.group].horizon;
        self.free_from(offer.slot, cluster).is_some_and(|from| from <= latest)
    }

    fn free_from(&self, slot: Slot, cluster: &Cluster) -> Option<Time> {
        Some(cluster.expected_free(slot)? + self.lines[slot.index()].length)
    }

    /// The slots that are expected to be free within their site's horizon. Like slots beyond one
    /// for each job are of no use to a plan, so each group offers only its earliest.
    pub(super) fn offers(&self, batch: &[Waiting], cluster: &Cluster) -> Vec<Offer> {
        let wanted = batch.len().min(MAX_OFFERS / cluster.groups.len());
        let mut offers = Vec::new();
        for (at, group) in cluster.groups.iter().enumerate() {
            let Some((_, until)) = group.window() else { continue };
            let mut free = self.earliest(group, wanted, cluster);
            let ready =
                batch.iter().filter_map(|next| group.idle_slot_ready_for(next.job.tenant()));
            free.extend(ready.take(wanted).map(|slot| (cluster.now, slot)));
            free.sort_unstable();
            free.dedup();
            offers.extend(free.into_iter().map(|(from, slot)| {
                let last = self.lines[slot.index()].jobs.back();
                let tenant = last.map(|(last, _)| last.job.tenant()).or(cluster.prepared_for(slot));
                Offer { slot, group: at, from, until, tenant }
            }));
        }
        offers
    }

    fn earliest(&self, group: &Group, wanted: usize, cluster: &Cluster) -> Vec<(Time, Slot)> {
        // Nothing is in line for an idle slot: it would have started.
        if group.idle.len() >= wanted {
            return group.spare_slots().take(wanted).map(|slot| (cluster.now, slot)).collect();
        }
        let latest =
            (cluster.now + group.horizon).min(group.window().map_or(Time::ZERO, |it| it.1));
        let slots = group.slots.clone().filter_map(|at| {
            let slot = Slot(at as u32);
            let from = self.free_from(slot, cluster)?;
            (from <= latest).then_some((from, slot))
        });
        let mut free: Vec<_> = slots.collect();
        if free.len() > wanted {
            free.select_nth_unstable(wanted);
            free.truncate(wanted);
        }
        free
    }
}
