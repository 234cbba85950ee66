//! Integer variables with an offset. A literal is a bound on a variable.

use pumpkin_core::predicates::{Predicate, PredicateType};
use pumpkin_core::propagation::ReadDomains;
use pumpkin_core::variables::DomainId;

/// No value is larger, so that the sum of any four fits Pumpkin's `i32`.
pub(crate) const LARGEST: i32 = 500_000_000;

/// A variable plus a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Int {
    pub(crate) id: DomainId,
    pub(crate) offset: i32,
}

impl Int {
    /// Pumpkin's first variable always has the value 1.
    pub(crate) fn constant(value: i32) -> Self {
        Self { id: DomainId::new(0), offset: value - 1 }
    }

    pub(crate) fn plus(self, offset: i32) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    pub(crate) fn at_least(self, value: i32) -> Predicate {
        Predicate::new(self.id, PredicateType::LowerBound, value - self.offset)
    }

    pub(crate) fn at_most(self, value: i32) -> Predicate {
        Predicate::new(self.id, PredicateType::UpperBound, value - self.offset)
    }

    pub(crate) fn least(self, domains: &impl ReadDomains) -> i32 {
        domains.lower_bound(&self.id) + self.offset
    }

    pub(crate) fn most(self, domains: &impl ReadDomains) -> i32 {
        domains.upper_bound(&self.id) + self.offset
    }
}

/// The literal that is always true.
pub(crate) fn always() -> Predicate {
    Int::constant(1).at_least(1)
}

pub(crate) fn is_constant(literal: Predicate) -> bool {
    literal.get_domain().id() == 0
}

/// `None` if the literal can still go either way.
#[inline]
pub(crate) fn truth(literal: Predicate, domains: &impl ReadDomains) -> Option<bool> {
    if literal == always() { Some(true) } else { domains.evaluate_predicate(literal) }
}

/// The lower bound of a variable, or its upper bound negated. Either way it only rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bound(u32);

impl Bound {
    pub(crate) fn lower(id: DomainId) -> Self {
        Self(2 * id.id())
    }

    /// The bound that makes this literal true by rising.
    pub(crate) fn of(literal: Predicate) -> Self {
        Self(2 * literal.get_domain().id() + u32::from(literal.is_upper_bound_predicate()))
    }

    pub(crate) fn from_index(index: u32) -> Self {
        Self(index)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub(crate) fn id(self) -> DomainId {
        DomainId::new(self.0 / 2)
    }

    pub(crate) fn is_lower(self) -> bool {
        self.0 & 1 == 0
    }

    #[inline]
    pub(crate) fn value(self, domains: &impl ReadDomains) -> i32 {
        if self.is_lower() {
            domains.lower_bound(&self.id())
        } else {
            -domains.upper_bound(&self.id())
        }
    }

    pub(crate) fn at_least(self, value: i32) -> Predicate {
        match self.is_lower() {
            true => Predicate::new(self.id(), PredicateType::LowerBound, value),
            false => Predicate::new(self.id(), PredicateType::UpperBound, -value),
        }
    }
}
