//! Chooses a job's mode and its machines.

use std::fmt::Debug;
use std::time::Duration;

use super::{Claim, Pass};
use crate::cluster::Screen;
use crate::jobs::{CommonStart, JobEntry, common_start};
use crate::queue::size_of;
use crate::spec::Mode;
use crate::time::scaled;

/// What a second of running counts against a second of waiting, when a machine is chosen. It is less,
/// since the wait is uncertain and a fast machine that is left free serves the next arrival.
const RUN_TIME_SHARE: f64 = 0.8;

pub(super) struct Choice {
    pub(super) mode: usize,
    pub(super) machines: Vec<usize>,
    pub(super) start: Duration,
    /// Its set-up and its run time.
    pub(super) span: Duration,
    /// It may also start now on a machine that is not the one that asks.
    pub(super) starts_now: bool,
}

/// The least is best. Any choice that is in time beats any that is not, and then the earlier end
/// wins.
type Cost = (bool, Duration);

/// A job in one mode, with what is needed to place it.
struct Search<'s, 'a, J, M> {
    entry: &'a JobEntry<J, M>,
    index: usize,
    mode: &'a Mode<M>,
    screen: Screen<'s>,
    avoided: &'a [M],
    may_wait: bool,
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    /// Whether the job may do better by waiting for another machine, or for room for another mode.
    pub(super) fn has_unlike_choices(&self, entry: &JobEntry<J, M>) -> bool {
        let totals = &self.cluster.totals;
        let differ =
            totals.speeds_differ() || totals.with_setups > 0 || entry.request.is_by_machine();
        entry.request.modes.len() > 1 || (differ && self.cluster.machines.len() > 1)
    }

    /// Whether enough is free now, whatever is reserved.
    pub(super) fn has_room_now(&self, entry: &JobEntry<J, M>) -> bool {
        entry.request.modes.iter().any(|mode| {
            let Some(screen) = self.cluster.screen(&mode.needs).filter(|it| it.has_shared) else {
                return false;
            };
            let machines = self.open_to(entry.pin.as_ref()).iter().copied();
            // Only the machine that asks is open, and a job of several nodes needs others too.
            let others = entry
                .candidates(self.cluster)
                .take_while(|_| self.given.asking.is_some() && entry.request.nodes > 1);
            let mut fitting =
                machines.chain(others.filter(|&at| Some(at) != self.given.asking)).filter(|&at| {
                    screen.has_room(at)
                        && entry.run_time(mode, &self.cluster.machines[at]).is_some()
                });
            fitting.nth(entry.request.nodes - 1).is_some()
        })
    }

    /// The best way to start the job now, or if it `may_wait`, at any time.
    pub(super) fn place(&self, entry: &'a JobEntry<J, M>, may_wait: bool) -> Option<Choice> {
        let avoided = entry.avoided(self.cluster, self.given.now);
        if let Some(own) = self.own_machine(entry, avoided) {
            return self.place_planned(entry, own, avoided, may_wait);
        }
        let request = &entry.request;
        let others = self.given.queue.len().saturating_sub(self.decisions.started.len() + 1);
        let modes =
            request.modes.iter().enumerate().filter(|(_, mode)| self.is_within_limits(entry, mode));
        let choices = modes.filter_map(|(index, mode)| {
            let screen = self.cluster.screen(&mode.needs)?;
            let search = Search { entry, index, mode, screen, avoided, may_wait };
            let choice = if request.nodes == 1 {
                self.best_machine(&search)
            } else {
                self.best_machines(&search)
            }?;
            // Every job that waits is put off by the time for which the mode fills the cluster.
            let share = if request.modes.len() > 1 {
                self.cluster.dominant_share(&mode.needs, request.nodes)
            } else {
                0.0
            };
            let (is_late, cost) = self.cost(entry, choice.start, Duration::ZERO, choice.span);
            Some((
                (is_late, cost.saturating_add(scaled(choice.span, share * others as f64))),
                choice,
            ))
        });
        choices.min_by_key(|(cost, choice)| (*cost, !choice.starts_now)).map(|(_, choice)| choice)
    }

    fn cost(
        &self,
        entry: &JobEntry<J, M>,
        start: Duration,
        setup: Duration,
        run_time: Duration,
    ) -> Cost {
        let (start, deadline) =
            (start.saturating_add(setup), entry.rating.and_then(|it| it.deadline));
        let end = start.saturating_add(run_time);
        match end > entry.safe_end(deadline.unwrap_or(entry.request.deadline)) {
            true => (true, end),
            false => (false, start.saturating_add(scaled(run_time, RUN_TIME_SHARE))),
        }
    }

    /// The job's set-up and run time on a machine: on its best slot that is free, or else on any.
    pub(super) fn times_on(
        &self,
        entry: &JobEntry<J, M>,
        mode: &Mode<M>,
        at: usize,
        avoided: &[M],
    ) -> Option<(Duration, Duration)> {
        let (machine, family) = (&self.cluster.machines[at], entry.request.family.as_deref());
        let run_time = entry.run_time(mode, machine).filter(|_| !avoided.contains(&machine.id))?;
        Some((
            machine.best_slot(family).map_or_else(|| machine.least_setup(family), |it| it.1),
            run_time,
        ))
    }

    fn best_machine(&self, search: &Search<'_, 'a, J, M>) -> Option<Choice> {
        let Search { entry, mode, ref screen, avoided, .. } = *search;
        let (now, is_unlike) = (self.given.now, self.has_unlike_choices(entry));
        let mut best: Option<((Cost, f64), usize, Duration, Duration)> = None;
        for &at in self.open_to(entry.pin.as_ref()).iter().take_while(|_| screen.has_shared) {
            // Among like machines the one that the job fills most is best.
            let room = screen
                .room_left(at)
                .filter(|room| is_unlike || best.is_none_or(|best| *room < best.0.1));
            let Some((room, (setup, run_time))) =
                room.and_then(|room| Some((room, self.times_on(entry, mode, at, avoided)?)))
            else {
                continue;
            };
            let span = setup.saturating_add(run_time);
            // A machine that is ready for any family is kept for one that has no machine yet.
            let is_unused = self.cluster.machines[at].spec.setups.is_some()
                && self.cluster.machines[at].families.is_empty();
            let order =
                (self.cost(entry, now, setup, run_time), room + f64::from(u8::from(is_unused)));
            if best.is_none_or(|best| order < best.0)
                && self.may_start_now(entry, Claim { at, needs: &mode.needs, span })
            {
                best = Some((order, at, now, span));
                if !is_unlike && order.1 == 0.0 {
                    break;
                }
            }
        }
        let mut starts_now = best.is_some();
        let least_charge = search.may_wait.then(|| {
            let speed =
                if mode.run_time.is_by_machine() { 1.0 } else { self.cluster.totals.top_speed() };
            scaled(
                Duration::from_nanos(size_of(entry, mode, self.cluster).time),
                RUN_TIME_SHARE / speed,
            )
        });
        for (at, least_charge) in
            entry.candidates(self.cluster).map_while(|at| Some((at, least_charge?)))
        {
            let latest = best.map_or(Duration::MAX, |best| best.0.0.1.saturating_sub(least_charge));
            let is_in_time = best.is_none_or(|best| !best.0.0.0);
            if is_in_time
                && self.cluster.free.next_end[at] >= latest
                && best.is_some()
                && !screen.has_room(at)
            {
                continue;
            }
            let Some((setup, run_time)) = self.times_on(entry, mode, at, avoided) else { continue };
            let claim = Claim { at, needs: &mode.needs, span: setup.saturating_add(run_time) };
            let Some(start) = self.earliest(entry, claim, now, latest) else { continue };
            // A job that only might be in the way now is not given that room.
            let is_later = start > now || self.given.asking.is_some_and(|asking| asking != at);
            let cost = self.cost(entry, start, setup, run_time);
            if is_later && best.is_none_or(|best| cost < best.0.0) {
                (best, starts_now) = (Some(((cost, 0.0), at, start, claim.span)), false);
            }
        }
        best.map(|(_, at, start, span)| Choice {
            mode: search.index,
            machines: vec![at],
            start,
            span,
            starts_now,
        })
    }

    /// For a job of several nodes.
    fn best_machines(&self, search: &Search<'_, 'a, J, M>) -> Option<Choice> {
        let Search { entry, mode, ref screen, avoided, .. } = *search;
        let (now, nodes) = (self.given.now, entry.request.nodes);
        let timed = |at: usize| {
            self.times_on(entry, mode, at, avoided).map(|it| (at, it.0.saturating_add(it.1)))
        };
        let claim = |at, span| Claim { at, needs: &mode.needs, span };
        let choice = |CommonStart { start, span, machines }, starts_now| Choice {
            mode: search.index,
            machines,
            start,
            span,
            starts_now,
        };

        let fitting = entry.candidates(self.cluster).take_while(|_| screen.has_shared);
        let mut fitting =
            Vec::from_iter(fitting.filter_map(|at| Some((screen.room_left(at)?.to_bits(), at))));
        fitting.sort_unstable_by_key(|&(room, at)| (self.given.asking != Some(at), room, at));
        let fitting = Vec::from_iter(fitting.into_iter().filter_map(|(_, at)| timed(at)));
        let at_once = common_start(&fitting, nodes, now, |at, span, _| {
            self.may_start_now(entry, claim(at, span)).then_some(now)
        });
        let at_once = at_once.map(|it| {
            let is_asked = self.given.asking.is_none_or(|asking| it.machines.contains(&asking));
            choice(it, is_asked)
        });
        if !search.may_wait || (at_once.is_some() && !self.has_unlike_choices(entry)) {
            return at_once;
        }
        let all = Vec::from_iter(entry.candidates(self.cluster).filter_map(timed));
        let later = common_start(&all, nodes, now, |at, span, from| {
            self.earliest(entry, claim(at, span), from, Duration::MAX)
        });
        let choices = at_once.into_iter().chain(later.map(|it| choice(it, false)));
        choices.min_by_key(|it| self.cost(entry, it.start, Duration::ZERO, it.span))
    }

    pub(super) fn earliest(
        &self,
        entry: &JobEntry<J, M>,
        claim: Claim<'a>,
        from: Duration,
        latest: Duration,
    ) -> Option<Duration> {
        let ready = entry.ready_on(&self.cluster.machines[claim.at].id);
        self.profile.earliest(self.cluster, claim, (from.max(ready), latest))
    }

    /// Whether all but room lets the job start now.
    pub(super) fn is_due(&self, entry: &JobEntry<J, M>, at: usize, span: Duration) -> bool {
        let (machine, now) = (&self.cluster.machines[at], self.given.now);
        entry.ready_on(&machine.id) <= now
            && machine.first_in_window(now, span) == Some(now)
            && !entry.is_too_late(now, now.saturating_add(span), self.given.objective)
    }

    /// Whether a job that has room now may take it.
    pub(super) fn may_start_now(&self, entry: &JobEntry<J, M>, claim: Claim<'a>) -> bool {
        let guarded = Claim { span: self.span_to_fit(entry, claim.at, claim.span), ..claim };
        self.is_due(entry, claim.at, claim.span)
            && self.profile.keeps_room(self.cluster, guarded, self.given.now)
    }
}
