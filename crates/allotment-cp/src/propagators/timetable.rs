//! A resource of some capacity, by time-table reasoning (Schutt, Feydy, Stuckey and Wallace 2011),
//! for tasks whose need and duration depend on a choice.

use std::cmp::Reverse;

use pumpkin_core::predicates::Predicate;
use pumpkin_core::propagation::{
    EnqueueDecision, LocalId, NotificationContext, OpaqueDomainEvent, Priority, PropagationContext,
    Propagator,
};
use pumpkin_core::state::{PropagationStatusCP, propagator_conflict};
use pumpkin_core::variables::Reason;

use super::{Shared, Watching};
use crate::tuning::work;
use crate::variable::{Bound, Int, is_constant, truth};

/// If `when` holds, the task takes at least `amount` for at least `duration`, which is above 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub(crate) when: Predicate,
    pub(crate) amount: u64,
    pub(crate) duration: i32,
}

#[derive(Clone, Debug)]
pub(crate) struct Interval {
    pub(crate) start: Int,
    pub(crate) end: Int,
    /// By rising amount. Each implies those before it.
    pub(crate) demands: Vec<Demand>,
}

/// A span in which an amount is certainly in use.
#[derive(Clone, Copy, Debug, Default)]
struct Load {
    from: i32,
    until: i32,
    amount: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Timetable {
    shared: Shared,
    /// Largest first, which keeps explanations short.
    tasks: Vec<Interval>,
    capacity: u64,
    /// By task: how many of its demands hold, and its compulsory part.
    parts: Vec<(usize, Load)>,
    /// The sum of the compulsory parts, in order of time.
    profile: Vec<Load>,
    /// Each time at which a part ends (even) or starts (odd), above the number of the task.
    events: Vec<u64>,
}

impl Timetable {
    pub(crate) fn new(mut tasks: Vec<Interval>, capacity: u64, shared: Shared) -> Watching<Self> {
        tasks.sort_by_key(|task| Reverse(task.demands[0].amount));
        let mut literals = Vec::new();
        for (at, Interval { start, end, demands }) in tasks.iter().enumerate() {
            let bounds = [start, end].into_iter().flat_map(|it| [it.at_least(0), it.at_most(0)]);
            literals.extend(
                bounds.chain(demands.iter().map(|it| it.when)).map(|it| (Bound::of(it), at)),
            );
        }
        let (parts, profile, events) = Default::default();
        Watching::new(Self { shared, tasks, capacity, parts, profile, events }, literals)
    }

    fn build_profile(&mut self, context: &PropagationContext) -> PropagationStatusCP {
        self.parts.clear();
        self.events.clear();
        self.profile.clear();
        for (at, task) in self.tasks.iter().enumerate() {
            let holds = |demand: &&Demand| truth(demand.when, context) == Some(true);
            let (certain, mut part) =
                (task.demands.iter().take_while(holds).count(), Load::default());
            if certain > 0 {
                let (from, until) = (task.start.most(context), task.end.least(context));
                if from < until {
                    part = Load { from, until, amount: task.demands[certain - 1].amount };
                    self.events
                        .extend([2 * from + 1, 2 * until].map(|it| (it as u64) << 32 | at as u64));
                }
            }
            self.parts.push((certain, part));
        }
        self.shared.spend(work::TASK * (self.tasks.len() + self.events.len()) as u64);
        self.events.sort_unstable();
        let (mut from, mut amount) = (0, 0);
        for &event in &self.events {
            let (time, change) = ((event >> 33) as i32, self.parts[event as u32 as usize].1.amount);
            if amount > 0 && from < time {
                self.profile.push(Load { from, until: time, amount });
            }
            (from, amount) =
                (time, if event >> 32 & 1 == 1 { amount + change } else { amount - change });
            if amount > self.capacity {
                let mut reason = Vec::new();
                self.explain_load(&mut reason, None, 0, (time, time));
                return propagator_conflict(reason.into(), &self.shared.code);
            }
        }
        Ok(())
    }

    /// Adds why the tasks other than `skipped` leave no room for `amount` at any of these ticks.
    fn explain_load(
        &self,
        reason: &mut Vec<Predicate>,
        skipped: Option<usize>,
        mut amount: u64,
        (first, last): (i32, i32),
    ) {
        for (at, (task, &(certain, part))) in self.tasks.iter().zip(&self.parts).enumerate() {
            if part.from <= first && last < part.until && Some(at) != skipped {
                let demands = &task.demands[..certain];
                let enough = demands.iter().find(|it| amount + it.amount > self.capacity);
                let demand = enough.unwrap_or(&demands[certain - 1]);
                let literals =
                    [demand.when, task.start.at_most(first), task.end.at_least(last + 1)];
                reason.extend(literals.into_iter().filter(|&it| !is_constant(it)));
                amount += demand.amount;
                if enough.is_some() {
                    return;
                }
            }
        }
    }

    fn because(&self, reason: Vec<Predicate>) -> Reason {
        self.shared.spend(work::CHANGE);
        Reason::Eager(reason.into(), self.shared.code.clone())
    }

    /// Whether the other tasks leave less than `amount` for this one in that span.
    fn is_full(&self, load: &Load, at: usize, amount: u64) -> bool {
        let own = self.parts[at].1;
        let is_own = own.from <= load.from && load.until <= own.until;
        load.amount - if is_own { own.amount } else { 0 } + amount > self.capacity
    }

    fn loads_after(&self, time: i32) -> &[Load] {
        &self.profile[self.profile.partition_point(|load| load.until <= time)..]
    }

    /// Moves the task's earliest start past the spans that are full.
    fn delay(
        &self,
        at: usize,
        demand: Demand,
        context: &mut PropagationContext,
    ) -> PropagationStatusCP {
        let (Interval { start, end, .. }, Demand { when, amount, duration }) =
            (&self.tasks[at], demand);
        let (earliest, certain_end) = (start.least(context), end.least(context));
        let mut reach = certain_end.max(earliest + duration);
        for load in self.loads_after(earliest) {
            if load.from >= reach {
                break;
            }
            if self.is_full(load, at, amount) {
                let last = (load.until - 1).min(start.most(context)).max(load.from);
                let first = last.min(reach - 1);
                let reaches = match first < certain_end {
                    true => end.at_least(first + 1),
                    false => start.at_least(first + 1 - duration),
                };
                let mut reason = vec![when, reaches];
                self.explain_load(&mut reason, Some(at), amount, (first, last));
                context.post(start.at_least(last + 1), self.because(reason))?;
                reach = reach.max(last + 1 + duration);
            }
        }
        Ok(())
    }

    /// Moves the task's latest end before the spans that are full.
    fn advance(
        &self,
        at: usize,
        demand: Demand,
        context: &mut PropagationContext,
    ) -> PropagationStatusCP {
        let (Interval { start, end, .. }, Demand { when, amount, duration }) =
            (&self.tasks[at], demand);
        let (latest, certain_start) = (end.most(context), start.most(context));
        let mut reach = certain_start.min(latest - duration);
        let before = &self.profile[..self.profile.partition_point(|load| load.from < latest)];
        for load in before.iter().rev() {
            if load.until <= reach {
                break;
            }
            if self.is_full(load, at, amount) {
                let (first, last) = (load.from, load.from.max(reach));
                let reaches = match last >= certain_start {
                    true => start.at_most(last),
                    false => end.at_most(last + duration),
                };
                let mut reason = vec![when, reaches];
                self.explain_load(&mut reason, Some(at), amount, (first, last));
                context.post(end.at_most(first), self.because(reason))?;
                reach = reach.min(first - duration);
            }
        }
        Ok(())
    }

    /// Rules out a demand for which no start has room.
    fn exclude(
        &self,
        at: usize,
        demand: Demand,
        context: &mut PropagationContext,
    ) -> PropagationStatusCP {
        let (Interval { start, end, .. }, Demand { when, amount, duration }) =
            (&self.tasks[at], demand);
        let latest = start.most(context).min(end.most(context) - duration);
        let earliest = start.least(context);
        // The ticks that block one stretch of starts after another.
        let blocks = || {
            let mut next = earliest;
            let loads = self.loads_after(earliest).iter();
            loads.filter(|load| self.is_full(load, at, amount)).map_while(move |load| {
                (next <= latest && load.from < next + duration).then(|| {
                    let last = (load.until - 1).min(latest).max(load.from);
                    let first = last.min(next + duration - 1);
                    next = last + 1;
                    (first, last)
                })
            })
        };
        let Some((_, last)) = blocks().last().filter(|block| block.1 >= latest) else {
            return Ok(());
        };
        let is_by_start = start.most(context) <= last;
        let mut reason =
            vec![if is_by_start { start.at_most(last) } else { end.at_most(last + duration) }];
        reason.extend(blocks().next().map(|(first, _)| start.at_least(first + 1 - duration)));
        blocks().for_each(|ticks| self.explain_load(&mut reason, Some(at), amount, ticks));
        Ok(context.post(!when, self.because(reason))?)
    }
}

impl Propagator for Timetable {
    fn name(&self) -> &str {
        "timetable"
    }

    fn priority(&self) -> Priority {
        Priority::VeryLow
    }

    fn notify(
        &mut self,
        context: NotificationContext,
        id: LocalId,
        _: OpaqueDomainEvent,
    ) -> EnqueueDecision {
        match truth(self.tasks[id.unpack() as usize].demands[0].when, &context) {
            Some(false) => EnqueueDecision::Skip,
            _ => EnqueueDecision::Enqueue,
        }
    }

    fn propagate(&mut self, mut context: PropagationContext) -> PropagationStatusCP {
        if self.shared.is_stalled() {
            return Ok(());
        }
        self.build_profile(&context)?;
        let room = self.capacity - self.profile.iter().map(|load| load.amount).max().unwrap_or(0);
        for (at, task) in self.tasks.iter().enumerate() {
            let (certain, open) = task.demands.split_at(self.parts[at].0);
            if let Some(&demand) = certain.last().filter(|demand| demand.amount > room)
                && task.start.least(&context) < task.start.most(&context)
            {
                self.shared.spend(2 * work::TASK);
                self.delay(at, demand, &mut context)?;
                self.advance(at, demand, &mut context)?;
            }
            for &demand in open.iter().filter(|demand| demand.amount > room) {
                if truth(demand.when, &context).is_none() {
                    self.shared.spend(2 * work::TASK);
                    self.exclude(at, demand, &mut context)?;
                }
            }
        }
        Ok(())
    }

    fn propagate_from_scratch(&self, context: PropagationContext) -> PropagationStatusCP {
        self.clone().propagate(context)
    }
}
