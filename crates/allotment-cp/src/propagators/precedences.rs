//! Every constraint of the form: if a literal holds, one time is at least another plus a gap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pumpkin_core::predicates::Predicate;
use pumpkin_core::propagation::{
    EnqueueDecision, ExplanationContext, LazyExplanation, LocalId, NotificationContext,
    OpaqueDomainEvent, Priority, PropagationContext, Propagator,
};
use pumpkin_core::state::{PropagationStatusCP, propagator_conflict};

use super::{Shared, Watching};
use crate::tuning::work;
use crate::variable::{Bound, Int, truth};

/// If `when` holds, `from <= to`. The gap is in their offsets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) when: Predicate,
    pub(crate) from: Int,
    pub(crate) to: Int,
}

/// An edge carries lower bounds forward by one arc, and upper bounds backward by another.
#[derive(Clone, Copy, Debug)]
struct Arc {
    when: Predicate,
    from: Bound,
    to: Bound,
    gap: i32,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The arcs that leave this bound, and those that it switches on.
    leaving: Vec<u32>,
    enabled: Vec<u32>,
    /// In which round it was last raised, to what, and by which arc.
    raised: (u64, i32, u32),
    /// In which round its arcs were last followed, and from what value.
    followed: (u64, i32),
    is_queued: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Precedences {
    shared: Shared,
    arcs: Vec<Arc>,
    /// By bound.
    nodes: Vec<Node>,
    /// The bounds that others have moved.
    moved: Vec<Bound>,
    /// The bounds to raise, by their old values. Few are then raised twice.
    queue: BinaryHeap<Reverse<(i32, Bound)>>,
    /// Counts the calls of `propagate` and the backtracks.
    round: u64,
    reason: [Predicate; 2],
}

/// Marks the code of an inference that switches an arc off.
const DISABLED: u64 = 1 << 32;

impl Precedences {
    pub(crate) fn new(edges: &[Edge], variables: usize, shared: Shared) -> Watching<Self> {
        let both = |&Edge { when, from, to }: &Edge| {
            let (gap, from, to) =
                (from.offset - to.offset, Bound::lower(from.id), Bound::lower(to.id));
            [
                Arc { when, from, to, gap },
                Arc { when, from: to.opposite(), to: from.opposite(), gap },
            ]
        };
        let arcs: Vec<Arc> = edges.iter().flat_map(both).collect();
        let mut nodes = vec![Node::default(); 2 * variables];
        for (at, arc) in arcs.iter().enumerate() {
            nodes[arc.from.index()].leaving.push(at as u32);
            nodes[Bound::of(arc.when).index()].enabled.push(at as u32);
        }
        let mut moved: Vec<_> =
            arcs.iter().flat_map(|arc| [arc.from, Bound::of(arc.when)]).collect();
        moved.sort_unstable();
        moved.dedup();
        let watched: Vec<_> = moved.iter().map(|&bound| (bound, bound.index())).collect();
        let (queue, reason) = (BinaryHeap::new(), [Predicate::trivially_true(); 2]);
        Watching::new(Self { shared, arcs, nodes, moved, queue, round: 1, reason }, watched)
    }

    /// Follows the arcs that leave a bound.
    fn follow(&mut self, bound: Bound, context: &mut PropagationContext) -> PropagationStatusCP {
        let (value, node) = (bound.value(context), &mut self.nodes[bound.index()]);
        node.followed = (self.round, value);
        self.shared.spend(work::CHANGE + work::EDGE * node.leaving.len() as u64);
        (0..node.leaving.len())
            .try_for_each(|at| self.relax(self.nodes[bound.index()].leaving[at], value, context))
    }

    /// Carries `value`, which the start of the arc has, to its end.
    #[inline]
    fn relax(
        &mut self,
        at: u32,
        value: i32,
        context: &mut PropagationContext,
    ) -> PropagationStatusCP {
        let Arc { when, to, gap, .. } = self.arcs[at as usize];
        let (value, old) = (value + gap, to.value(context));
        if value <= old {
            return Ok(());
        }
        let holds = truth(when, context);
        if holds == Some(false) {
            return Ok(());
        }
        let (most, node) = (-to.opposite().value(context), &self.nodes[to.index()]);
        let is_raised = node.raised.0 == self.round;
        if holds == Some(true) && is_raised && !node.is_queued {
            self.refute_cycle(at)?;
        }
        let node = &mut self.nodes[to.index()];
        if value > most {
            self.shared.spend(work::CHANGE);
            context.post(!when, code(at, most + 1) | DISABLED)?;
        } else if holds == Some(true) && !(is_raised && node.raised.1 >= value) {
            node.raised = (self.round, value, at);
            if !std::mem::replace(&mut node.is_queued, true) {
                self.queue.push(Reverse((old, to)));
            }
        }
        Ok(())
    }

    /// Fails if this arc raises a bound that led to it. That would go on up to the horizon.
    fn refute_cycle(&self, last: u32) -> PropagationStatusCP {
        let raised_by = |arc: &&Arc| {
            let (round, _, at) = self.nodes[arc.from.index()].raised;
            (round == self.round).then(|| &self.arcs[at as usize])
        };
        let last = &self.arcs[last as usize];
        let path = || std::iter::successors(Some(last), raised_by).take(self.nodes.len());
        match path().position(|arc| arc.from == last.to) {
            Some(first) => propagator_conflict(
                path().take(first + 1).map(|arc| arc.when).collect(),
                &self.shared.code,
            ),
            None => Ok(()),
        }
    }
}

fn code(arc: u32, value: i32) -> u64 {
    u64::from(arc) << 33 | u64::from(value as u32)
}

impl Propagator for Precedences {
    fn name(&self) -> &str {
        "precedences"
    }

    fn priority(&self) -> Priority {
        Priority::High
    }

    fn notify(
        &mut self,
        context: NotificationContext,
        id: LocalId,
        _: OpaqueDomainEvent,
    ) -> EnqueueDecision {
        let bound = Bound::from_index(id.unpack());
        let node = &self.nodes[bound.index()];
        if node.followed == (self.round, bound.value(&context)) && node.enabled.is_empty() {
            return EnqueueDecision::Skip;
        }
        self.moved.push(bound);
        EnqueueDecision::Enqueue
    }

    fn synchronise(&mut self, _: NotificationContext) {
        self.round += 1;
        self.moved.clear();
        self.queue
            .drain()
            .for_each(|Reverse((_, bound))| self.nodes[bound.index()].is_queued = false);
    }

    fn propagate(&mut self, mut context: PropagationContext) -> PropagationStatusCP {
        self.round += 1;
        while let Some(bound) = self.moved.pop().filter(|_| !self.shared.is_stalled()) {
            for at in 0..self.nodes[bound.index()].enabled.len() {
                let at = self.nodes[bound.index()].enabled[at];
                self.relax(at, self.arcs[at as usize].from.value(&context), &mut context)?;
            }
            if self.nodes[bound.index()].followed.0 != self.round {
                self.follow(bound, &mut context)?;
            }
        }
        while !self.shared.is_stalled()
            && let Some(Reverse((_, bound))) = self.queue.pop()
        {
            let node = &mut self.nodes[bound.index()];
            node.is_queued = false;
            let (_, value, arc) = node.raised;
            context.post(bound.at_least(value), code(arc, value))?;
            self.follow(bound, &mut context)?;
        }
        Ok(())
    }

    fn propagate_from_scratch(&self, context: PropagationContext) -> PropagationStatusCP {
        let moved = self.arcs.iter().map(|arc| arc.from).collect();
        Self { moved, ..self.clone() }.propagate(context)
    }

    fn lazy_explanation(&mut self, code: u64, _: ExplanationContext) -> LazyExplanation<'_> {
        let (Arc { when, from, to, gap }, value) = (self.arcs[(code >> 33) as usize], code as i32);
        let other = if code & DISABLED == 0 { when } else { !to.at_least(value) };
        self.reason = [from.at_least(value - gap), other];
        LazyExplanation { predicates: &self.reason, inference_code: self.shared.code.clone() }
    }
}
