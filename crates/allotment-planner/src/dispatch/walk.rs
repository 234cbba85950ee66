//! Takes the queued jobs in order, from all classes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt::Debug;
use std::time::Duration;

use super::shares::Grounds;
use super::{Blocked, Pass};
use crate::queue::{Area, Band, Class, ClassKey, Cursor, Holes, Size};

/// Among like machines, reservations are sought for this many jobs.
const RESERVATIONS: usize = 4;
/// Where machines differ, so many jobs may wait for a better one than is free.
const LONGEST_LINE: usize = 48;
/// So many jobs of a class may be kept from free room before the rest of it is too.
const MAX_DECLINED: usize = 256;
/// So many jobs of a class may fail to find victims.
const PREEMPTIONS_TRIED: usize = 8;

/// How far a pass has come in a class.
struct Line<'a, J, M> {
    key: &'a ClassKey<M>,
    class: &'a Class<J>,
    cursor: Option<Cursor<'a, J>>,
    declined: usize,
    failed_preemptions: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Started,
    /// It has room now, but would be in the way, or waits for a better machine.
    Declined,
    NoRoom,
    AtLimit,
}

impl<'a, J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'a, J, M> {
    pub(super) fn walk(&mut self) {
        if self.is_over() {
            return;
        }
        let (queue, jobs) = (self.given.queue, self.given.jobs);
        let classes = queue.classes.iter();
        let mut lines = Vec::from_iter(classes.map(|(key, class)| Line {
            key,
            class,
            cursor: None,
            declined: 0,
            failed_preemptions: 0,
        }));
        let mut heap = BinaryHeap::from_iter(lines.iter().enumerate().filter_map(|(at, line)| {
            Some(Reverse((self.precedence(line.key, &line.class.tree.summary()?.first), at)))
        }));
        let mut urgent = queue.slacks(jobs, self.cluster, self.given.now);
        let (mut holes, mut passed_over) = (BTreeMap::new(), BTreeMap::new());
        let mut taken = Duration::ZERO;
        while !self.is_over()
            && let Some(Reverse((_, at))) = heap.pop()
        {
            let line = &mut lines[at];
            let (key, constraints) = (line.key, &line.key.constraints);
            // Machines that few jobs can use get reservations of their own.
            let passed = passed_over
                .entry((&constraints.requires, &constraints.pin, &constraints.barred))
                .or_insert(0);
            let may_reserve = *passed < self.reservations_for(key);
            let may_preempt = line.failed_preemptions < PREEMPTIONS_TRIED && self.may_preempt(key);
            if !may_preempt && self.open_to(constraints.pin.as_ref()).is_empty() {
                continue;
            }
            let room = (!may_reserve && !may_preempt).then(|| {
                let known = holes.entry(constraints).or_insert_with(|| (usize::MAX, Holes::new(1)));
                if known.0 != self.version {
                    *known = (self.version, self.holes(constraints));
                }
                &known.1
            });
            let Some(limit) = self.limit(key) else { continue };
            let fits = |size: &Size| size.fits(&limit) && room.is_none_or(|room| room.take(size));
            let cursor = line.cursor.get_or_insert_with(|| Cursor::new(&line.class.tree));
            let Some(head) = cursor.peek(fits) else { continue };
            let precedence = self.precedence(key, head);
            if heap.peek().is_some_and(|Reverse((next, _))| *next < precedence) {
                heap.push(Reverse((precedence, at)));
                continue;
            }

            let load = line.class.capacity.load(&Area::of(&head.size.needs, head.size.time));
            let delay = taken.saturating_add(load.max(Duration::from_nanos(head.size.time)));
            let level = (precedence.priority, precedence.grounds);
            heap.push(Reverse((precedence, at)));
            if self.put_ahead(&mut urgent, delay, level) {
                continue;
            }
            cursor.advance();
            let Some(verdict) = self.consider(&head.rank.job, false, may_reserve, may_preempt)
            else {
                continue;
            };
            match verdict {
                Verdict::Started => taken = taken.saturating_add(load),
                Verdict::Declined => {
                    line.declined +=
                        usize::from(key.band == Band::Planned || !self.profile.is_empty())
                }
                Verdict::NoRoom => line.failed_preemptions += 1,
                Verdict::AtLimit if key.band == Band::Starving => line.declined = MAX_DECLINED,
                Verdict::AtLimit => {}
            }
            *passed += usize::from(matches!(verdict, Verdict::Declined | Verdict::NoRoom));
            if line.declined >= MAX_DECLINED {
                heap.retain(|Reverse((_, other))| *other != at);
            }
        }
    }

    /// For how many jobs of such machines reservations are sought. Among unlike machines they also
    /// show how long the line for the fast ones is.
    fn reservations_for(&self, key: &ClassKey<M>) -> usize {
        let is_unlike = self.cluster.totals.speeds_differ() || key.constraints.barred.is_some();
        match self.cluster.machines.len() {
            1 => 1,
            _ if is_unlike => LONGEST_LINE,
            _ => RESERVATIONS,
        }
    }

    /// Considers the jobs whose deadlines cannot bear this delay, unless a job at this level has a
    /// better right. Returns whether there were any.
    fn put_ahead(
        &mut self,
        urgent: &mut Vec<(&'a J, Duration)>,
        delay: Duration,
        level: (Reverse<i32>, Grounds),
    ) -> bool {
        let (due, before) = (urgent.partition_point(|(_, slack)| *slack < delay), urgent.len());
        let mut at = 0;
        urgent.retain(|&(job, _)| {
            at += 1;
            let goes_ahead =
                at <= due && !self.is_over() && self.level_of(&self.given.jobs[job]) <= level;
            if goes_ahead {
                self.consider(job, true, true, self.may_preempt_any());
            }
            !goes_ahead
        });
        urgent.len() < before
    }

    /// Starts the job, or keeps it in mind for a reservation. `None` if that was done before.
    fn consider(
        &mut self,
        job: &'a J,
        is_urgent: bool,
        may_reserve: bool,
        may_preempt: bool,
    ) -> Option<Verdict> {
        let entry = self.seen.insert(job).then(|| &self.given.jobs[job])?;
        let request = &entry.request;
        if !request.modes.iter().any(|mode| self.is_within_limits(entry, mode)) {
            let job =
                (&request.modes[entry.rating.map_or(0, |it| it.mode)].needs[..], request.nodes);
            let need = self
                .tenants
                .beyond_limit(&request.tenant, job, self.cluster)
                .filter(|_| entry.is_starving);
            self.stalled.extend(need.map(|need| (request.tenant.as_str(), need.resource.as_str())));
            return Some(Verdict::AtLimit);
        }
        let blocked = (may_reserve && !(self.is_following && entry.planned().is_some()))
            .then_some(Blocked { entry, is_urgent });
        if !self.has_room_now(entry) {
            if may_preempt && self.preempt(job, entry) {
                return Some(Verdict::Started);
            }
            self.blocked.extend(blocked);
            return Some(Verdict::NoRoom);
        }
        let may_wait = self.has_unlike_choices(entry)
            && entry.planned().is_none()
            && self.waiting_by_choice < LONGEST_LINE;
        let mut choice = self.place(entry, may_wait);
        while let Some(first) = &choice
            && self.reserve_blocked(first)
        {
            choice = self.place(entry, may_wait);
        }
        match choice {
            Some(choice) if choice.starts_now => {
                self.start(job, entry, &choice);
                return Some(Verdict::Started);
            }
            Some(choice) => {
                self.waiting_by_choice += 1;
                self.book(entry, &choice, is_urgent);
            }
            None => self.blocked.extend(blocked),
        }
        self.decisions.holds_room = true;
        Some(Verdict::Declined)
    }
}
