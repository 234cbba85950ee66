//! Lists the mixes that the bounds do not rule out.

use std::collections::HashMap;

use super::bound::Bound;
use super::kinds::Kinds;
use crate::{Problem, Ticks};

/// The enumeration gives up after this many mixes.
const MOST_MIXES: usize = 500_000;
/// Further sets of kinds make do with the bound for all kinds.
const MOST_BOUNDS: usize = 64;
/// Costs that differ by less than this share are equal.
pub(super) const EPSILON: f64 = 1e-10;

/// A price per hour times ticks, and that price. Of two equal costs the lower price wins.
#[derive(Clone, Copy)]
pub(super) struct Cost(pub(super) f64, f64);

impl Cost {
    pub(super) fn of(kinds: &Kinds, counts: &[usize], end: Ticks) -> Self {
        let rate = kinds.rate(counts);
        Self(rate * end as f64, rate)
    }

    pub(super) fn beats(self, other: Self) -> bool {
        self.0 < other.0 * (1.0 - EPSILON)
            || self.0 <= other.0 * (1.0 + EPSILON) && self.1 < other.1 * (1.0 - EPSILON)
    }
}

/// The mixes that may be in time and beat a cost, each with a bound on its makespan.
pub(super) struct Candidates {
    pub(super) mixes: Vec<(Vec<usize>, Ticks)>,
    /// How many more may be looked at. At 0 the list lacks some.
    pub(super) allowance: usize,
}

/// All mixes of some kinds, with their bounds.
pub(super) struct Mixes<'a> {
    problem: &'a Problem,
    kinds: &'a Kinds,
    for_all: Bound,
    for_some: HashMap<u64, Bound>,
}

impl<'a> Mixes<'a> {
    pub(super) fn new(problem: &'a Problem, kinds: &'a Kinds) -> Self {
        let for_all = Bound::new(problem, kinds, u64::MAX);
        Self { problem, kinds, for_all, for_some: HashMap::new() }
    }

    /// No mix costs less than this price times ticks.
    pub(super) fn least_cost(&self) -> f64 {
        self.for_all.cost(self.kinds, 0.0)
    }

    /// No schedule on this mix ends earlier.
    pub(super) fn bound(&mut self, counts: &[usize]) -> Ticks {
        let used = counts.iter().rev().fold(0, |bits, &count| bits << 1 | u64::from(count > 0));
        if used == 0 {
            return Ticks::MAX;
        }
        if self.for_some.len() < MOST_BOUNDS {
            self.for_some.entry(used).or_insert_with(|| Bound::new(self.problem, self.kinds, used));
        }
        self.for_some.get(&used).unwrap_or(&self.for_all).makespan(counts)
    }

    /// Those of the lowest bound come first. If some must be left off, it is those of many kinds.
    pub(super) fn candidates(&mut self, limit: Ticks, best: Cost) -> Candidates {
        let mut found = Candidates { mixes: Vec::new(), allowance: MOST_MIXES };
        let mut counts = vec![0; self.kinds.all().len()];
        for kinds in 1..=counts.len() {
            self.extend(&mut counts, 0, kinds, (limit, best), &mut found);
        }
        found.mixes.sort_by_cached_key(|(counts, bound)| {
            let Cost(cost, rate) = Cost::of(self.kinds, counts, *bound);
            // Of mixes whose bounds agree in ten bits, the smaller tend to waste less.
            (cost.to_bits() >> (f64::MANTISSA_DIGITS - 11), rate.to_bits())
        });
        found
    }

    /// Adds so many `more` kinds to a mix, from the `first` on.
    fn extend(
        &mut self,
        counts: &mut [usize],
        first: usize,
        more: usize,
        (limit, best): (Ticks, Cost),
        found: &mut Candidates,
    ) {
        if more == 0 {
            let bound = self.bound(counts);
            if bound <= limit && Cost::of(self.kinds, counts, bound).beats(best) {
                found.mixes.push((counts.to_vec(), bound));
            }
            return;
        }
        for kind in first..=counts.len() - more {
            while counts[kind] < self.kinds.all()[kind].most && found.allowance > 0 {
                (counts[kind], found.allowance) = (counts[kind] + 1, found.allowance - 1);
                let rate = self.kinds.rate(counts);
                if !Cost(self.for_all.cost(self.kinds, rate), rate).beats(best) {
                    break;
                }
                self.extend(counts, kind + 1, more - 1, (limit, best), found);
            }
            counts[kind] = 0;
        }
    }
}
