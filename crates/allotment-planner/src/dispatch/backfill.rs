//! Reservations, and which jobs may pass them.

use std::array::from_fn;
use std::fmt::Debug;
use std::mem;
use std::time::Duration;

use super::{Blocked, Choice, Claim, Pass};
use crate::jobs::JobEntry;
use crate::queue::{Constraints, DIMENSIONS, Holes, Size, worst_time};
use crate::time::{scaled, to_nanos};

/// Where estimates are wild, a job may run past a reservation by this many times the wait for it
/// and the reserved job's run time.
const TOLERANCE: f64 = 1.0;
/// Once a job has waited this many times the patience, only a time limit lets another pass it.
const STRICT_AFTER: f64 = 3.0;
/// A tenant's estimates are corrected for backfilling once its jobs take this many times as long.
const NOTABLE_UNDERSTATEMENT: f64 = 2.0;

/// How far a machine's first reservation is guarded.
#[derive(Clone, Copy)]
pub(super) struct Reservation {
    wait: Duration,
    /// How long a job may run past it.
    tolerance: Duration,
    weight: u64,
    is_starving: bool,
    /// Whether it has starved for so long that no estimate is trusted.
    is_strict: bool,
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    /// Reserves room for the blocked jobs that this choice could get in the way of. Returns whether
    /// any got a reservation.
    pub(super) fn reserve_blocked(&mut self, choice: &Choice) -> bool {
        let version = self.version;
        for blocked in mem::take(&mut self.blocked) {
            let Blocked { entry, is_urgent } = blocked;
            let competes = entry.request.modes.iter().any(|mode| {
                let mut machines = choice.machines.iter().map(|&at| &self.cluster.machines[at]);
                machines
                    .any(|machine| entry.run_time_if_fits(mode, machine, self.cluster).is_some())
                    || mode.needs.iter().any(|need| self.cluster.is_shared(need))
            });
            if !competes {
                self.blocked.push(blocked);
                continue;
            }
            // Among like machines each takes one reservation, as in EASY backfilling.
            let is_exact = is_urgent || self.has_unlike_choices(entry) || entry.request.nodes > 1;
            let is_wanted = |choice: &Choice| {
                !choice.starts_now
                    && (is_exact
                        || !choice.machines.iter().any(|at| self.reservations.contains_key(at)))
            };
            if let Some(choice) = self.place(entry, true).filter(is_wanted) {
                self.book(entry, &choice, is_urgent);
            }
        }
        self.version > version
    }

    pub(super) fn book(&mut self, entry: &'a JobEntry<J, M>, choice: &Choice, is_urgent: bool) {
        let Choice { mode, start, span, .. } = *choice;
        let (now, patience) = (self.given.now, self.given.patience);
        let is_starving = entry.is_starving;
        // Room on several machines is too hard to gather, and a guess at a run time no reason to wait.
        let is_firm = entry.request.nodes > 1 || entry.request.is_unknown();
        let tolerance = if is_firm { 0.0 } else { TOLERANCE * patience.uncertainty() };
        let reservation = Reservation {
            wait: start - now,
            tolerance: scaled((start - now).saturating_add(span), tolerance),
            weight: entry.weight(),
            is_starving,
            is_strict: is_starving
                && now.saturating_sub(entry.waits_since())
                    >= scaled(patience.limit(), STRICT_AFTER),
        };
        for (count, &at) in choice.machines.iter().enumerate() {
            let claim = Claim { at, needs: &entry.request.modes[mode].needs, span };
            self.profile.book(self.cluster, claim, start, count == 0);
            self.reservations.entry(at).or_insert(reservation);
        }
        self.guards_deadline |= is_urgent;
        self.version += 1;
    }

    /// For how long a job must have room, if it is to pass the machine's reservation.
    ///
    /// While jobs keep to their estimates, that is its run time. Otherwise the reserved start is a
    /// guess, and keeping the machine idle for it costs more than it saves: a job may then run
    /// past it. A starving job has no time to give, so what passes it must be unlikely to delay it
    /// even if it overruns.
    pub(super) fn span_to_fit(
        &self,
        entry: &JobEntry<J, M>,
        at: usize,
        span: Duration,
    ) -> Duration {
        let Some(first) = self.reservations.get(&at) else { return span };
        let (uncertainty, request) = (self.given.patience.uncertainty(), &entry.request);
        let factor = self.shares.as_ref().map(|_| self.tenants.understatement(&request.tenant));
        let span =
            factor.filter(|&it| it > NOTABLE_UNDERSTATEMENT).map_or(span, |it| scaled(span, it));
        if first.is_strict && uncertainty > 0.0 {
            span.max(request.time_limit)
        } else if first.is_starving {
            span.max(scaled(worst_time(entry, span).saturating_sub(first.wait), uncertainty))
        } else if self.guards_deadline || entry.weight() < first.weight {
            span
        } else {
            span.saturating_sub(first.tolerance)
        }
    }

    /// The room that the open machines have for jobs of these constraints. It errs only on the side
    /// of too much.
    pub(super) fn holes(&self, constraints: &Constraints<M>) -> Holes {
        let mut holes = Holes::new(constraints.nodes);
        let needs = &constraints.needs[..constraints.needs.len().min(DIMENSIONS)];
        let columns =
            Vec::from_iter(needs.iter().map(|need| self.cluster.free.column(&need.resource)));
        let shared: [u64; DIMENSIONS] = from_fn(|at| {
            let usage = needs.get(at).and_then(|need| self.cluster.shared.get(&need.resource));
            usage.map_or(0, |usage| usage.free().max(0) as u64)
        });
        // Only the machine that asks is open, and a job of several nodes needs others too.
        let all = (self.given.asking.is_some() && constraints.nodes > 1)
            .then(|| Vec::from_iter(0..self.cluster.machines.len()));
        for &at in all.as_deref().unwrap_or(self.open_to(constraints.pin.as_ref())) {
            let mut hole = Size { needs: shared, ..Size::ANY };
            for ((room, column), need) in hole.needs.iter_mut().zip(&columns).zip(needs) {
                *room = column.map_or(*room, |column| column[at].amount_for(need));
            }
            if !holes.covers(&hole) && constraints.allow(&self.cluster.machines[at]) {
                self.add_holes(at, hole, constraints, &mut holes);
            }
        }
        holes
    }

    /// What is free now lasts until the window closes, and shrinks with each booking before that.
    fn add_holes(
        &self,
        at: usize,
        mut hole: Size,
        constraints: &Constraints<M>,
        holes: &mut Holes,
    ) {
        let (machine, now) = (&self.cluster.machines[at], self.given.now);
        let windows = machine.windows_from(now).iter().take_while(|window| window.start <= now);
        let Some(closes) = windows.last().map(|window| window.end) else { return };
        let speed = constraints.speed_on(machine);
        let work = |span: Duration, speed: f64| {
            to_nanos(scaled(span, speed * (1.0 + 1e-9))).saturating_add(2)
        };
        hole.time = work(closes - now, speed);
        for start in self.profile.booked_starts(at) {
            if start > now {
                let (mut span, mut worst) = (start - now, Duration::MAX);
                let uncertainty = self.given.patience.uncertainty();
                match self.reservations.get(&at) {
                    Some(first) if !first.is_starving => {
                        span = span.saturating_add(first.tolerance)
                    }
                    Some(first) if uncertainty > 0.0 => {
                        worst = scaled(span, uncertainty.recip()).saturating_add(first.wait)
                    }
                    _ => {}
                }
                holes.add(Size {
                    time: hole.time.min(work(span, speed)),
                    worst_time: work(worst, speed.max(1.0)),
                    ..hole
                });
            }
            if self.profile.free_at(self.cluster, at, None, start) == 0 {
                return;
            }
            for (room, need) in
                hole.needs.iter_mut().zip(&constraints.needs).filter(|it| !it.1.is_fraction)
            {
                *room = self.profile.free_at(self.cluster, at, Some(need), start).min(*room);
            }
        }
        holes.add(hole);
    }
}
