//! How much room a job takes, as a few numbers that can be compared without looking at the job.

use std::array::from_fn;
use std::cmp::Ordering;

/// So many of a job's needs are in its size. Any others are checked job by job.
pub(crate) const DIMENSIONS: usize = 4;

/// The size of a job, or of a hole that a job could fill. Times are nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) needs: [u64; DIMENSIONS],
    pub(crate) time: u64,
    /// The longest that it may take if its estimate is wrong.
    pub(crate) worst_time: u64,
}

impl Size {
    pub(crate) const ANY: Self =
        Self { needs: [u64::MAX; DIMENSIONS], time: u64::MAX, worst_time: u64::MAX };

    #[inline]
    pub(crate) fn fits(&self, hole: &Self) -> bool {
        self.needs.iter().zip(&hole.needs).all(|(need, room)| need <= room)
            && self.time <= hole.time
            && self.worst_time <= hole.worst_time
    }

    pub(crate) fn zip(&self, other: &Self, pick: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            needs: from_fn(|at| pick(self.needs[at], other.needs[at])),
            time: pick(self.time, other.time),
            worst_time: pick(self.worst_time, other.worst_time),
        }
    }

    /// Morton's order of the needs, which keeps like sizes together. As floats, the amounts are
    /// told apart by their magnitudes first.
    pub(super) fn curve_order(&self, other: &Self) -> Ordering {
        let bits = |amount: u64| (amount as f64).to_bits();
        let pairs = self.needs.iter().zip(&other.needs).map(|(&a, &b)| (bits(a), bits(b)));
        pairs
            .min_by_key(|(a, b)| (a ^ b).leading_zeros())
            .map_or(Ordering::Equal, |(a, b)| a.cmp(&b))
    }
}

/// The room that some machines have for jobs of so many nodes.
#[derive(Debug)]
pub(crate) struct Holes {
    /// For jobs of one node, none of them lies within another.
    holes: Vec<Size>,
    nodes: usize,
}

impl Holes {
    pub(crate) fn new(nodes: usize) -> Self {
        Self { holes: Vec::new(), nodes }
    }

    /// Whether this hole would let nothing fit that does not fit already.
    #[inline]
    pub(crate) fn covers(&mut self, hole: &Size) -> bool {
        let covering =
            (self.nodes == 1).then(|| self.holes.iter().position(|other| hole.fits(other)));
        // The holes that cover most move to the front.
        covering.flatten().inspect(|&at| self.holes.swap(at, at / 2)).is_some()
    }

    pub(crate) fn add(&mut self, hole: Size) {
        if !self.covers(&hole) {
            if self.nodes == 1 {
                self.holes.retain(|other| !other.fits(&hole));
            }
            self.holes.push(hole);
        }
    }

    pub(crate) fn take(&self, size: &Size) -> bool {
        self.holes.iter().filter(|hole| size.fits(hole)).nth(self.nodes - 1).is_some()
    }
}
