//! When there will be room, given the running jobs and what one pass has booked.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::cluster::{Cluster, Usage};
use crate::spec::Need;
use crate::time::INSTANT;

/// A resource's machine, unless it is shared, and its name, unless it is the slots.
type Key<'a> = (Option<usize>, Option<&'a str>);

#[derive(Default)]
struct Bookings {
    /// By how much the free amount changes at each time.
    changes: BTreeMap<Duration, i128>,
    last_start: Duration,
}

/// A job's needs on one machine.
#[derive(Clone, Copy)]
pub(crate) struct Claim<'a> {
    pub(crate) at: usize,
    pub(crate) needs: &'a [Need],
    pub(crate) span: Duration,
}

/// The availability profile.
#[derive(Default)]
pub(crate) struct Profile<'a> {
    bookings: BTreeMap<Key<'a>, Bookings>,
}

/// A slot and each need: its key, its usage if there is any, and the need unless it is the slot.
fn holds<'a, 'c, J, M>(
    cluster: &'c Cluster<J, M>,
    Claim { at, needs, .. }: Claim<'a>,
) -> impl Iterator<Item = (Key<'a>, Option<&'c Usage>, Option<&'a Need>)> {
    let machine = &cluster.machines[at];
    let slot = machine.spec.slots.map(|_| ((Some(at), None), Some(&machine.slots), None));
    slot.into_iter().chain(needs.iter().map(move |need| {
        let key = ((!cluster.is_shared(need)).then_some(at), Some(need.resource.as_str()));
        (key, cluster.usage_for(need, machine), Some(need))
    }))
}

impl<'a> Profile<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.bookings.is_empty()
    }

    /// What is booked of this machine, and of the shared resources.
    fn around(&self, at: usize) -> impl Iterator<Item = &Bookings> {
        let own = self.bookings.range((Some(at), None)..(Some(at + 1), None));
        self.bookings.range(..(Some(0), None)).chain(own).map(|(_, booked)| booked)
    }

    /// The times at which bookings take room that a job on this machine could use, in order.
    pub(super) fn booked_starts(&self, at: usize) -> Vec<Duration> {
        let changes = self.around(at).flat_map(|booked| &booked.changes);
        let mut starts = Vec::from_iter(changes.filter(|it| *it.1 < 0).map(|it| *it.0));
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    /// How many units of a need, or else how many slots, are expected to be free at a time.
    pub(super) fn free_at<J, M>(
        &self,
        cluster: &Cluster<J, M>,
        at: usize,
        need: Option<&Need>,
        time: Duration,
    ) -> u64 {
        let machine = &cluster.machines[at];
        let (owner, usage) = match need {
            Some(need) => {
                ((!cluster.is_shared(need)).then_some(at), cluster.usage_for(need, machine))
            }
            None => (Some(at), Some(&machine.slots)),
        };
        let Some(usage) = usage else { return 0 };
        let booked = self.bookings.get(&(owner, need.map(|it| it.resource.as_str())));
        let changes = booked.into_iter().flat_map(|it| it.changes.range(..=time));
        let change: i128 = usage.returns.range(..=time).chain(changes).map(|it| it.1).sum();
        (usage.free() + change).clamp(0, u64::MAX.into()) as u64
    }

    /// Whether a job that has room now keeps it for its span.
    pub(super) fn keeps_room<J, M>(
        &self,
        cluster: &Cluster<J, M>,
        claim: Claim<'a>,
        now: Duration,
    ) -> bool {
        let end = now.saturating_add(claim.span);
        self.around(claim.at).next().is_none()
            || holds(cluster, claim).all(|(key, usage, need)| {
                let Some(usage) = usage else { return false };
                // A fraction takes a device of its own only once the others have left it.
                let device = need
                    .filter(|it| it.is_fraction)
                    .and_then(|it| usage.device_to_share(it.amount));
                let (from, units) =
                    (device.map_or(now, |it| it.1.max(now)), need.map_or(1, Need::units));
                (from > now && from >= end)
                    || self.first_free(key, usage, units, (from, from), end - from).is_some()
            })
    }

    /// The first time from `from` up to `latest` at which the job has room and a window.
    pub(crate) fn earliest<J, M>(
        &self,
        cluster: &Cluster<J, M>,
        claim: Claim<'a>,
        (from, latest): (Duration, Duration),
    ) -> Option<Duration> {
        let mut start = from;
        loop {
            let opens = cluster.machines[claim.at]
                .first_in_window(start, claim.span)
                .filter(|&it| it <= latest)?;
            start = holds(cluster, claim).try_fold(opens, |from, (key, usage, need)| {
                self.first_free(
                    key,
                    usage?,
                    need.map_or(1, Need::units),
                    (from, latest),
                    claim.span,
                )
            })?;
            if start == opens {
                return Some(start);
            }
        }
    }

    /// The first time from `from` up to `latest` from which an amount stays free for `span`.
    fn first_free(
        &self,
        key: Key<'a>,
        usage: &Usage,
        amount: u64,
        (from, latest): (Duration, Duration),
        span: Duration,
    ) -> Option<Duration> {
        let booked = self.bookings.get(&key);
        let last_start = booked.map_or(Duration::ZERO, |booked| booked.last_start);
        let mut changes = booked.into_iter().flat_map(|booked| &booked.changes).peekable();
        let mut returns = usage.returns.iter().peekable();
        let (mut spare, mut time, mut start) = (usage.free() - i128::from(amount), from, from);
        loop {
            let is_past = |event: &(&Duration, &i128)| *event.0 <= time;
            while let Some((_, change)) =
                returns.next_if(is_past).or_else(|| changes.next_if(is_past))
            {
                spare += change;
            }
            let next = returns.peek().into_iter().chain(changes.peek()).map(|event| *event.0).min();
            if spare < 0 {
                start = next.filter(|&next| next <= latest)?;
            } else if time >= last_start
                || next.is_none_or(|next| next >= start.saturating_add(span))
            {
                return Some(start);
            }
            time = next?;
        }
    }

    /// A job of several nodes books its shared resources `with_shared` on one of them.
    pub(super) fn book<J, M>(
        &mut self,
        cluster: &Cluster<J, M>,
        claim: Claim<'a>,
        start: Duration,
        with_shared: bool,
    ) {
        // Even a job of no length holds its room until the caller reports its end.
        let end = start.saturating_add(claim.span.max(INSTANT));
        for (key, _, need) in holds(cluster, claim).filter(|hold| with_shared || hold.0.0.is_some())
        {
            let (booked, units) =
                (self.bookings.entry(key).or_default(), need.map_or(1, Need::units));
            booked.last_start = booked.last_start.max(start);
            *booked.changes.entry(start).or_default() -= i128::from(units);
            if end > start {
                *booked.changes.entry(end).or_default() += i128::from(units);
            }
        }
    }
}
