//! The three kinds of constraint, each of which explains what it infers. Pumpkin's own have no
//! optional tasks or wide sums, and do not count their work.

mod linear;
mod precedences;
mod timetable;

use std::cell::Cell;
use std::rc::Rc;

use pumpkin_core::proof::InferenceCode;
use pumpkin_core::propagation::{
    DomainEvents, EventsToRegister, LocalId, Propagator, PropagatorConstructor,
    PropagatorConstructorContext, PropagatorSpec, RuntimeCheckers,
};

pub(crate) use self::linear::{Linear, Term};
pub(crate) use self::precedences::{Edge, Precedences};
pub(crate) use self::timetable::{Demand, Interval, Timetable};
use crate::tuning::work;
use crate::variable::{Bound, is_constant};

/// What the propagators of one engine share.
#[derive(Clone, Debug)]
pub(crate) struct Shared {
    /// The work since the last decision.
    work: Rc<Cell<u64>>,
    /// Pumpkin wants a name for each inference, for proof logs.
    code: InferenceCode,
}

impl Shared {
    pub(crate) fn new(code: InferenceCode) -> Self {
        Self { work: Rc::default(), code }
    }

    pub(crate) fn spend(&self, units: u64) {
        self.work.set(self.work.get() + units);
    }

    /// Pumpkin cannot be stopped while it propagates, so the propagators then stop inferring.
    pub(crate) fn is_stalled(&self) -> bool {
        self.work.get() > work::STALL
    }

    pub(crate) fn take_work(&self) -> u64 {
        self.work.take()
    }
}

/// A propagator with the events that wake it.
pub(crate) struct Watching<P> {
    propagator: P,
    events: EventsToRegister,
}

impl<P> Watching<P> {
    /// It is woken, with the given number, whenever such a bound moves.
    fn new(propagator: P, bounds: impl IntoIterator<Item = (Bound, usize)>) -> Self {
        let mut events = EventsToRegister::empty();
        for (bound, number) in bounds.into_iter().filter(|it| !is_constant(it.0.at_least(0))) {
            let side = if bound.is_lower() {
                DomainEvents::LOWER_BOUND
            } else {
                DomainEvents::UPPER_BOUND
            };
            events.add(&bound.id(), side, LocalId::from(number as u32));
        }
        Self { propagator, events }
    }
}

impl<P: Propagator + Clone> PropagatorConstructor for Watching<P> {
    type PropagatorImpl = P;

    fn create(self, _: PropagatorConstructorContext) -> PropagatorSpec<P> {
        let Self { propagator, events: registration } = self;
        PropagatorSpec { registration, checkers: RuntimeCheckers::empty(), propagator }
    }
}
