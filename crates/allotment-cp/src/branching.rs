//! Which bound to try next: the one that was most often in recent conflicts (VSIDS), on the side of
//! the best solution known (Demirović, Chu and Stuckey 2018).

use allotment_core::Meter;
use pumpkin_core::branching::{Brancher, BrancherEvent, SelectionContext};
use pumpkin_core::containers::{HashMap, KeyValueHeap};
use pumpkin_core::predicates::{Predicate, PredicateType};

use crate::propagators::Shared;
use crate::tuning::{ACTIVITY_DECAY, work};
use crate::variable::Int;

/// A step in completing a solution, once no literal of a conflict is open.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Completion {
    Choose(Predicate),
    StartEarly(Int),
}

#[derive(Debug)]
pub(crate) struct Branching {
    /// By variable, the value to try first.
    pub(crate) targets: Vec<i32>,
    completions: Vec<Completion>,
    completed: usize,
    /// The lower bounds that were in conflicts, numbered for `activity`.
    literals: Vec<Predicate>,
    numbers: HashMap<Predicate, usize>,
    activity: KeyValueHeap<usize, f64>,
    bump: f64,
    /// The literals that left `activity` because they had a value.
    set_aside: Vec<usize>,
    /// Each decision in force, with the length of `set_aside` when it was made.
    decisions: Vec<(Predicate, usize)>,
    /// By variable, whether conflicts make it a candidate.
    is_candidate: Vec<bool>,
    pub(crate) conflicts: u64,
    /// The decisions in force, summed over the conflicts.
    pub(crate) depths: u64,
}

impl Branching {
    pub(crate) fn new(
        targets: Vec<i32>,
        is_candidate: Vec<bool>,
        completions: Vec<Completion>,
    ) -> Self {
        let (literals, numbers, activity, set_aside, decisions) = Default::default();
        Self {
            is_candidate,
            depths: 0,
            targets,
            completions,
            completed: 0,
            literals,
            numbers,
            activity,
            bump: 1.0,
            set_aside,
            decisions,
            conflicts: 0,
        }
    }

    fn most_active(&mut self, context: &SelectionContext) -> Option<Predicate> {
        loop {
            let literal = self.literals[*self.activity.peek_max()?.0];
            if !context.is_predicate_assigned(literal) {
                let target = self.targets[literal.get_domain().id() as usize];
                return Some(if target >= literal.get_right_hand_side() {
                    literal
                } else {
                    !literal
                });
            }
            self.set_aside.extend(self.activity.pop_max());
        }
    }

    fn complete(&mut self, context: &SelectionContext) -> Option<Predicate> {
        loop {
            let literal = match *self.completions.get(self.completed)? {
                Completion::Choose(way) => way,
                Completion::StartEarly(start) => {
                    start.at_most(context.lower_bound(start.id) + start.offset)
                }
            };
            if !context.is_predicate_assigned(literal) {
                return Some(literal);
            }
            self.completed += 1;
        }
    }

    fn bump(&mut self, literal: Predicate) {
        if !self.is_candidate[literal.get_domain().id() as usize] {
            return;
        }
        let number = *self.numbers.entry(literal).or_insert_with(|| {
            self.activity.grow(self.literals.len(), 0.0);
            self.literals.push(literal);
            self.literals.len() - 1
        });
        self.activity.increment(number, self.bump);
    }
}

/// One call of Pumpkin. It ends at a decision, since Pumpkin cannot go on after its own kind of stop
/// has come at the root.
#[derive(Debug)]
pub(crate) struct Descent<'a> {
    pub(crate) branching: &'a mut Branching,
    pub(crate) shared: &'a Shared,
    pub(crate) meter: &'a mut Meter,
    /// The share of the budget and the number of conflicts at which it stops.
    pub(crate) until: (f64, u64),
    pub(crate) is_stopped: bool,
    pub(crate) is_stalled: bool,
}

impl Brancher for Descent<'_> {
    fn next_decision(&mut self, context: &mut SelectionContext) -> Option<Predicate> {
        let branching = &mut *self.branching;
        self.is_stalled = self.shared.is_stalled();
        self.meter.spend(self.shared.take_work() + work::DECISION);
        self.is_stopped = self.is_stalled
            || self.meter.share_used() >= self.until.0
            || branching.conflicts >= self.until.1;
        if self.is_stopped {
            return None;
        }
        let decision = branching.most_active(context).or_else(|| branching.complete(context))?;
        branching.decisions.push((decision, branching.set_aside.len()));
        Some(decision)
    }

    fn on_conflict(&mut self) {
        /// Activities shrink by this factor before they overflow.
        const RESCALING: f64 = 1e100;
        let branching = &mut *self.branching;
        self.meter.spend(work::CONFLICT);
        branching.conflicts += 1;
        branching.depths += branching.decisions.len() as u64;
        branching.bump /= ACTIVITY_DECAY;
        if branching.bump > RESCALING {
            branching.activity.divide_values(RESCALING);
            branching.bump /= RESCALING;
        }
    }

    fn on_appearance_in_conflict_predicate(&mut self, literal: Predicate) {
        self.meter.spend(work::RESOLVED);
        let (variable, value) =
            (Int { id: literal.get_domain(), offset: 0 }, literal.get_right_hand_side());
        if literal.get_predicate_type() != PredicateType::UpperBound {
            self.branching.bump(variable.at_least(value));
        }
        if literal.get_predicate_type() != PredicateType::LowerBound {
            self.branching.bump(variable.at_least(value + 1));
        }
    }

    fn synchronise(&mut self, context: &mut SelectionContext) {
        let Branching { decisions, set_aside, activity, completed, .. } = self.branching;
        let kept = decisions.partition_point(|decision| context.is_predicate_assigned(decision.0));
        // Before the first decision there may have been an assumption.
        let still_set = if kept == 0 {
            0
        } else {
            decisions.get(kept).map_or(set_aside.len(), |decision| decision.1)
        };
        set_aside.drain(still_set..).for_each(|number| activity.restore_key(number));
        decisions.truncate(kept);
        *completed = 0;
    }

    fn is_restart_pointless(&mut self) -> bool {
        false
    }

    fn subscribe_to_events(&self) -> Vec<BrancherEvent> {
        vec![
            BrancherEvent::Conflict,
            BrancherEvent::AppearanceInConflictPredicate,
            BrancherEvent::Synchronise,
        ]
    }
}
