//! Starts jobs as the plan says, and moves them where that pays.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::fmt::Debug;
use std::time::Duration;

use super::{Choice, Claim, Pass, Profile};
use crate::jobs::{JobEntry, Placement};

/// How many of a machine's planned jobs are looked at for one that can start.
const LOOKAHEAD: usize = 64;

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    /// Goes through the next jobs of the open machines, and those that need a shared resource, in
    /// the order of the plan. Each starts if it can, and otherwise keeps its room.
    pub(super) fn follow(&mut self) {
        let timetable = self.given.timetable;
        let own = |&at: &usize| {
            Some((Some(at), timetable.by_machine.get(&self.cluster.machines[at].id)?))
        };
        let lists = self.open.iter().filter_map(own).chain([(None, &timetable.sharing)]);
        let mut lists =
            Vec::from_iter(lists.map(|(at, starts)| (at, starts.iter().take(LOOKAHEAD))));
        let firsts = lists
            .iter_mut()
            .enumerate()
            .filter_map(|(list, it)| Some(Reverse((it.1.next()?, list))));
        let mut heap = BinaryHeap::from_iter(firsts);
        let (mut last, mut kept_slots) = (None, BTreeSet::new());
        while let Some(Reverse((planned, list))) = heap.pop() {
            let (machine, rest) = &mut lists[list];
            if self.open.is_empty() || self.is_over() {
                return;
            }
            if machine.is_some_and(|at| self.open.binary_search(&at).is_err()) {
                continue;
            }
            heap.extend(rest.next().map(|next| Reverse((next, list))));
            if last.replace(planned) != Some(planned) {
                self.start_or_keep(&planned.2, &mut kept_slots);
            }
        }
    }

    fn start_or_keep(&mut self, job: &'a J, kept_slots: &mut BTreeSet<(usize, usize)>) {
        let (entry, now) = (&self.given.jobs[job], self.given.now);
        let Some(placement) = entry.planned() else { return };
        let Some(at) = self.cluster.position(&placement.machine) else { return };
        let (machine, mode) = (&self.cluster.machines[at], &entry.request.modes[placement.mode]);
        // Set-ups depend on the order of the jobs on a slot.
        let has_slot = machine.spec.setups.is_none()
            || (machine.is_free(placement.slot) && !kept_slots.contains(&(at, placement.slot)));
        if entry.rating.is_some()
            && has_slot
            && self.open.binary_search(&at).is_ok()
            && self.cluster.lacking(&mode.needs, machine).is_none()
            && self.is_within_limits(entry, mode)
        {
            // A job that may no longer run here keeps no room.
            let Some((_, run_time)) =
                self.times_on(entry, mode, at, entry.avoided(self.cluster, now))
            else {
                return;
            };
            let span = machine
                .setup_on(placement.slot, entry.request.family.as_deref())
                .saturating_add(run_time);
            if self.may_start_now(entry, Claim { at, needs: &mode.needs, span }) {
                let choice = Choice {
                    mode: placement.mode,
                    machines: vec![at],
                    start: now,
                    span,
                    starts_now: true,
                };
                return self.start(job, entry, &choice);
            }
        }
        // Jobs of no length keep nothing, since the one that they wait for may come after them.
        let span = placement.end.saturating_sub(placement.handover());
        if !span.is_zero() {
            let start = placement.handover().saturating_add(self.given.timetable.delay()).max(now);
            self.profile.book(self.cluster, Claim { at, needs: &mode.needs, span }, start, true);
            kept_slots.insert((at, placement.slot));
            self.version += 1;
        }
    }

    /// The job's place in the plan and its machine, if it can still run there.
    pub(super) fn own_machine(
        &self,
        entry: &'a JobEntry<J, M>,
        avoided: &[M],
    ) -> Option<(&'a Placement<M>, usize)> {
        let placement = entry.planned().filter(|it| !avoided.contains(&it.machine))?;
        let (at, mode) =
            (self.cluster.position(&placement.machine)?, &entry.request.modes[placement.mode]);
        let machine = &self.cluster.machines[at];
        let run_time = entry.run_time_if_fits(mode, machine, self.cluster)?;
        let start = machine.first_in_window(self.given.now, run_time)?;
        let is_in_time = !entry.is_too_late(start, start + run_time, self.given.objective);
        (is_in_time && self.is_within_limits(entry, mode)).then_some((placement, at))
    }

    /// A planned job takes its own machine, or another on which it ends sooner by more than the
    /// move costs. If it `may_wait`, it waits for its own.
    pub(super) fn place_planned(
        &self,
        entry: &'a JobEntry<J, M>,
        (placement, own): (&Placement<M>, usize),
        avoided: &[M],
        may_wait: bool,
    ) -> Option<Choice> {
        let (mode, now, timetable) =
            (&entry.request.modes[placement.mode], self.given.now, self.given.timetable);
        let screen = self.cluster.screen(&mode.needs)?;
        let claim_on = |at: usize| {
            let (setup, run_time) = self.times_on(entry, mode, at, avoided)?;
            Some(Claim { at, needs: &mode.needs, span: setup.saturating_add(run_time) })
        };
        let choice = |Claim { at, span, .. }, start| Choice {
            mode: placement.mode,
            machines: vec![at],
            start,
            span,
            starts_now: !may_wait,
        };
        let at_home = claim_on(own)?;
        if may_wait {
            return Some(choice(at_home, self.earliest(entry, at_home, now, Duration::MAX)?));
        }
        let open = self
            .open_to(entry.pin.as_ref())
            .iter()
            .copied()
            .filter(|&at| screen.has_shared && screen.has_room(at));
        if !self.is_following
            && open.clone().any(|at| at == own)
            && self.may_start_now(entry, at_home)
        {
            return Some(choice(at_home, now));
        }
        let ready = entry.ready_on(&placement.machine).max(now);
        let first_room = Profile::default().earliest(self.cluster, at_home, (ready, Duration::MAX));
        let first = timetable.by_machine.get(&placement.machine).and_then(BTreeSet::first)?;
        let behind = placement.handover().saturating_sub(first.0).saturating_add(at_home.span);
        let end_at_home = first_room.unwrap_or(Duration::MAX).saturating_add(behind);
        let moves = open.filter(|&at| at != own).filter_map(claim_on).filter_map(|claim| {
            let machine = &self.cluster.machines[claim.at];
            let has_work = timetable.by_machine.contains_key(&machine.id);
            // Further time on a machine that has jobs of its own is lost to those.
            let waste =
                if has_work { claim.span.saturating_sub(at_home.span) } else { Duration::ZERO };
            let costs = [claim.span, waste, entry.transfer_out, self.given.move_cost];
            let end = costs.into_iter().fold(now, Duration::saturating_add);
            let upsets_order = self.is_following && has_work && machine.spec.setups.is_some();
            (end < end_at_home && !upsets_order && self.may_start_now(entry, claim))
                .then_some((end, claim))
        });
        moves.min_by_key(|(end, _)| *end).map(|(_, claim)| choice(claim, now))
    }
}
