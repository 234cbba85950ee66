//! Finds the first job by rank that fits some room, without looking at those that do not.
//!
//! It is a treap (Seidel and Aragon, 1996) in which jobs of like needs lie together. Each node knows
//! the least and the most that any job below it needs, and which of them ranks first. What a search
//! finds never depends on the shape of the tree.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Duration;

use super::{Rank, Size};

/// Below this depth, a count takes a node as a sample of the jobs under it.
const COUNTED_DEPTH: u32 = 10;

/// A job in one of its modes.
#[derive(Debug)]
pub(crate) struct QueueEntry<J> {
    pub(crate) rank: Rank<J>,
    pub(crate) mode: usize,
    pub(crate) size: Size,
    pub(crate) waits_since: Duration,
}

impl<J: Ord> QueueEntry<J> {
    fn key(&self) -> (&Rank<J>, usize) {
        (&self.rank, self.mode)
    }

    fn tree_order(&self, other: &Self) -> Ordering {
        self.size.curve_order(&other.size).then_with(|| self.key().cmp(&other.key()))
    }
}

/// Of all entries below a node, and its own.
#[derive(Clone, Debug)]
pub(crate) struct Summary<J> {
    pub(crate) first: Arc<QueueEntry<J>>,
    pub(crate) least: Size,
    most: Size,
    pub(crate) oldest: Duration,
    pub(crate) count: usize,
    /// The sum of their times.
    pub(crate) time: u128,
}

impl<J: Ord> Summary<J> {
    fn of(entry: &Arc<QueueEntry<J>>) -> Self {
        let size = entry.size;
        Self {
            first: Arc::clone(entry),
            least: size,
            most: size,
            oldest: entry.waits_since,
            count: 1,
            time: size.time.into(),
        }
    }

    fn add(&mut self, other: &Self) {
        if other.first.key() < self.first.key() {
            self.first = Arc::clone(&other.first);
        }
        self.least = self.least.zip(&other.least, u64::min);
        self.most = self.most.zip(&other.most, u64::max);
        self.oldest = self.oldest.min(other.oldest);
        self.count += other.count;
        self.time += other.time;
    }
}

#[derive(Clone, Debug)]
struct Node<J> {
    entry: Arc<QueueEntry<J>>,
    /// No node below has a greater one.
    lot: u64,
    children: [Tree<J>; 2],
    summary: Summary<J>,
}

impl<J: Ord> Node<J> {
    fn summarised(mut self: Box<Self>) -> Tree<J> {
        self.summarise();
        Tree(Some(self))
    }

    fn summarise(&mut self) {
        self.summary = Summary::of(&self.entry);
        self.children.iter().filter_map(Tree::summary).for_each(|child| self.summary.add(child));
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tree<J>(Option<Box<Node<J>>>);

impl<J> Default for Tree<J> {
    fn default() -> Self {
        Self(None)
    }
}

impl<J: Ord> Tree<J> {
    pub(crate) fn summary(&self) -> Option<&Summary<J>> {
        self.0.as_ref().map(|node| &node.summary)
    }

    fn take(&mut self) -> Self {
        Self(self.0.take())
    }

    /// `lot` should look random, which keeps the tree shallow.
    pub(super) fn insert(&mut self, entry: Arc<QueueEntry<J>>, lot: u64) {
        let (summary, mut tree) = (Summary::of(&entry), self);
        while tree.0.as_ref().is_some_and(|node| node.lot >= lot) {
            let node = tree.0.as_mut().expect("it was just seen");
            node.summary.add(&summary);
            tree = &mut node.children[usize::from(entry.tree_order(&node.entry).is_gt())];
        }
        let children = tree.take().split(&entry);
        *tree = Box::new(Node { entry, lot, children, summary }).summarised();
    }

    fn split(self, at: &QueueEntry<J>) -> [Self; 2] {
        let Some(mut node) = self.0 else { return Default::default() };
        let side = usize::from(at.tree_order(&node.entry).is_gt());
        let mut parts = node.children[side].take().split(at);
        node.children[side] = parts[1 - side].take();
        parts[1 - side] = node.summarised();
        parts
    }

    fn join(left: Self, right: Self) -> Self {
        match (left.0, right.0) {
            (Some(mut left), Some(right)) if left.lot >= right.lot => {
                left.children[1] = Self::join(left.children[1].take(), Self(Some(right)));
                left.summarised()
            }
            (left, Some(mut right)) if left.is_some() => {
                right.children[0] = Self::join(Self(left), right.children[0].take());
                right.summarised()
            }
            (left, right) => Self(left.or(right)),
        }
    }

    pub(super) fn remove(&mut self, entry: &QueueEntry<J>) {
        let Some(node) = &mut self.0 else { return };
        match entry.tree_order(&node.entry) {
            Ordering::Equal => *self = Self::join(node.children[0].take(), node.children[1].take()),
            order => {
                node.children[usize::from(order.is_gt())].remove(entry);
                node.summarise();
            }
        }
    }

    /// Visits the entries whose sizes fail a test, which any smaller size must pass too.
    pub(super) fn failing(&self, passes: &impl Fn(&Size) -> bool, visit: &mut impl FnMut(&J)) {
        if let Some(node) = self.0.as_ref().filter(|node| !passes(&node.summary.most)) {
            if !passes(&node.entry.size) {
                visit(&node.entry.rank.job);
            }
            node.children.iter().for_each(|child| child.failing(passes, visit));
        }
    }

    /// About how many entries rank before this one, and the sum of their times.
    pub(crate) fn ahead_of(&self, rank: &Rank<J>) -> (usize, u128) {
        self.count_ahead(rank, COUNTED_DEPTH)
    }

    fn count_ahead(&self, rank: &Rank<J>, depth: u32) -> (usize, u128) {
        let node = self.0.as_ref().filter(|node| node.summary.first.rank < *rank);
        let Some(node) = node else { return (0, 0) };
        let is_ahead = node.entry.rank < *rank;
        if depth == 0 {
            return if is_ahead { (node.summary.count, node.summary.time) } else { (0, 0) };
        }
        let own = if is_ahead { (1, node.entry.size.time.into()) } else { (0, 0) };
        let below = node.children.iter().map(|child| child.count_ahead(rank, depth - 1));
        below.fold(own, |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }
}

/// Goes through a tree in order of rank.
pub(crate) struct Cursor<'a, J> {
    unvisited: BinaryHeap<Reverse<Part<'a, J>>>,
}

/// An entry by itself, or the first of all below a node.
struct Part<'a, J>(&'a QueueEntry<J>, Option<&'a Node<J>>);

impl<J: Ord> Ord for Part<'_, J> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.key().cmp(&other.0.key())
    }
}

impl<J: Ord> PartialOrd for Part<'_, J> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<J: Ord> PartialEq for Part<'_, J> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<J: Ord> Eq for Part<'_, J> {}

impl<'a, J: Ord> Cursor<'a, J> {
    pub(crate) fn new(tree: &'a Tree<J>) -> Self {
        let root = tree.0.as_deref().map(|node| Reverse(Part(&node.summary.first, Some(node))));
        Self { unvisited: root.into_iter().collect() }
    }

    /// The next entry whose size fits. Those before it are passed over for good.
    pub(crate) fn peek(&mut self, fits: impl Fn(&Size) -> bool) -> Option<&'a QueueEntry<J>> {
        loop {
            let Reverse(Part(first, node)) = *self.unvisited.peek()?;
            if fits(&first.size) {
                return Some(first);
            }
            self.unvisited.pop();
            if let Some(node) = node.filter(|node| fits(&node.summary.least)) {
                self.open(node, &fits);
            }
        }
    }

    /// Moves past the entry that [`peek`](Self::peek) gave.
    pub(crate) fn advance(&mut self) {
        while let Some(Reverse(Part(_, Some(node)))) = self.unvisited.pop() {
            self.open(node, &|_| true);
        }
    }

    fn open(&mut self, node: &'a Node<J>, fits: &impl Fn(&Size) -> bool) {
        let children = node.children.iter().filter_map(|child| child.0.as_deref());
        let children = children.filter(|child| fits(&child.summary.least));
        let parts = children.map(|child| Part(&child.summary.first, Some(child)));
        let own = fits(&node.entry.size).then_some(Part(&node.entry, None));
        self.unvisited.extend(parts.chain(own).map(Reverse));
    }
}
