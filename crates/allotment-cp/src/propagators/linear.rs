//! A weighted sum with a limit: a budget, the weight left out, or the objective.

use pumpkin_core::predicates::Predicate;
use pumpkin_core::propagation::{
    ExplanationContext, LazyExplanation, Priority, PropagationContext, Propagator, ReadDomains,
};
use pumpkin_core::state::{PropagationStatusCP, propagator_conflict};
use pumpkin_core::variables::DomainId;

use super::{Shared, Watching};
use crate::tuning::work;
use crate::variable::{Bound, always};

/// `weight` for a bound that holds, and again for each further step, up to `most` in all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) weight: u128,
    pub(crate) first: Predicate,
    pub(crate) most: i32,
}

impl Term {
    pub(crate) fn when(literal: Predicate, weight: u128) -> Self {
        Self { weight, first: literal, most: 1 }
    }

    fn sign(&self) -> i32 {
        if self.first.is_lower_bound_predicate() { 1 } else { -1 }
    }

    /// The steps up to this value of the variable.
    fn steps(&self, value: i32) -> i32 {
        (self.sign() * (value - self.first.get_right_hand_side()) + 1).clamp(0, self.most)
    }

    /// The fewest steps that the variable's bounds allow.
    fn fewest(&self, least: impl Fn(&DomainId) -> i32, most: impl Fn(&DomainId) -> i32) -> i32 {
        let id = self.first.get_domain();
        self.steps(if self.sign() > 0 { least(&id) } else { most(&id) })
    }

    fn at_least(&self, steps: i32) -> Predicate {
        let value = self.first.get_right_hand_side() + self.sign() * (steps - 1);
        Predicate::new(self.first.get_domain(), self.first.get_predicate_type(), value)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Linear {
    shared: Shared,
    /// Lightest first, which an explanation leaves out if it can.
    terms: Vec<Term>,
    limit: u128,
    reason: Vec<Predicate>,
}

impl Linear {
    pub(crate) fn new(mut terms: Vec<Term>, mut limit: u128, shared: Shared) -> Watching<Self> {
        terms.retain(|term| term.weight > 0 && term.most > 0);
        terms.retain(|term| {
            let is_certain = term.first == always() && term.most == 1 && term.weight <= limit;
            limit -= if is_certain { term.weight } else { 0 };
            !is_certain
        });
        terms.sort_by_key(|term| term.weight);
        let literals: Vec<_> = terms.iter().map(|term| (Bound::of(term.first), 0)).collect();
        Watching::new(Self { shared, terms, limit, reason: Vec::new() }, literals)
    }

    /// Bounds that exceed the limit, if the terms have these steps. `skipped` is not among them.
    fn explain(&self, steps: &[i32], skipped: Option<usize>) -> Vec<Predicate> {
        let terms = || self.terms.iter().zip(steps.iter().copied());
        let total: u128 = terms().map(|(term, steps)| term.weight * steps as u128).sum();
        let (mut spare, mut reason) = (total - self.limit - 1, Vec::new());
        for (_, (term, mut steps)) in terms().enumerate().filter(|it| Some(it.0) != skipped) {
            if spare >= term.weight {
                let dropped = (spare / term.weight).min(steps as u128);
                (spare, steps) = (spare - dropped * term.weight, steps - dropped as i32);
            }
            reason.extend((steps > 0).then(|| term.at_least(steps)));
        }
        self.shared.spend(2 * work::TERM * steps.len() as u64);
        reason
    }
}

impl Propagator for Linear {
    fn name(&self) -> &str {
        "linear"
    }

    fn priority(&self) -> Priority {
        Priority::Low
    }

    fn propagate_from_scratch(&self, mut context: PropagationContext) -> PropagationStatusCP {
        if self.shared.is_stalled() {
            return Ok(());
        }
        self.shared.spend(work::TERM * self.terms.len() as u64);
        let fewest =
            |term: &Term| term.fewest(|id| context.lower_bound(id), |id| context.upper_bound(id));
        let steps: Vec<i32> = self.terms.iter().map(fewest).collect();
        let total = self.terms.iter().zip(&steps).map(|(term, &steps)| term.weight * steps as u128);
        let Some(slack) = self.limit.checked_sub(total.sum()) else {
            return propagator_conflict(self.explain(&steps, None).into(), &self.shared.code);
        };
        for (at, (term, &steps)) in self.terms.iter().zip(&steps).enumerate() {
            let id = term.first.get_domain();
            let furthest =
                if term.sign() > 0 { context.upper_bound(&id) } else { context.lower_bound(&id) };
            if term.weight * (term.steps(furthest) - steps) as u128 > slack {
                let too_many = steps + (slack / term.weight) as i32 + 1;
                context.post(!term.at_least(too_many), (at as u64) << 32 | too_many as u64)?;
            }
        }
        Ok(())
    }

    fn lazy_explanation(&mut self, code: u64, context: ExplanationContext) -> LazyExplanation<'_> {
        let (at, then) = ((code >> 32) as usize, context.get_trail_position());
        let least = |id: &DomainId| context.lower_bound_at_trail_position(id, then);
        let most = |id: &DomainId| context.upper_bound_at_trail_position(id, then);
        let mut steps: Vec<i32> = self.terms.iter().map(|term| term.fewest(least, most)).collect();
        steps[at] = code as i32;
        self.reason = self.explain(&steps, Some(at));
        LazyExplanation { predicates: &self.reason, inference_code: self.shared.code.clone() }
    }
}
