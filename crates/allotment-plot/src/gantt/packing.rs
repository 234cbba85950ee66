//! Gives each job of a machine the same rows, such as cores, for as long as it runs.
//!
//! Rows that adjoin cannot always be found, even where enough are free. A job is then split, so
//! that a full machine never looks larger or emptier than it is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// Small machines try several packings, with about this many placements in all.
const PLACEMENTS: usize = 20_000;
const MOST_TRIES: usize = 200;

/// A job that takes so many rows between two times, which are not negative.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub(super) bar: usize,
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) rows: u64,
}

/// Some of a bar's rows.
pub(super) type Piece = (usize, Range<u64>);

/// Packs the demands into `capacity` rows, and takes more only where they overlap beyond that.
/// The pieces of a bar follow each other.
pub(super) fn pack(mut demands: Vec<Demand>, capacity: u64) -> Vec<Piece> {
    demands.sort_by(|a, b| a.start.total_cmp(&b.start).then(b.end.total_cmp(&a.end)));
    let mut best = pack_once(&demands, capacity, 0);
    for variant in 1..(PLACEMENTS / demands.len().max(1)).min(MOST_TRIES) {
        if best.len() == demands.len() {
            break;
        }
        best = std::cmp::min_by_key(best, pack_once(&demands, capacity, variant as u64), Vec::len);
    }
    best
}

/// Variant 0 is first fit. The others vary the gap that a job takes, and its side of that gap.
fn pack_once(demands: &[Demand], capacity: u64, variant: u64) -> Vec<Piece> {
    let mut free = Gaps(BTreeMap::from([(0, u64::MAX)]));
    // The bits of floats that are not negative sort as the floats do.
    let mut running = BinaryHeap::<Reverse<(u64, u64, u64)>>::new();
    let (mut pieces, mut bits) = (Vec::with_capacity(demands.len()), variant);
    for demand in demands {
        // A job of no duration holds nothing, so it needs no rows of its own.
        if demand.end <= demand.start {
            pieces.push((demand.bar, 0..demand.rows));
            continue;
        }
        while let Some(&Reverse((end, from, to))) = running.peek()
            && f64::from_bits(end) <= demand.start
        {
            running.pop();
            free.give_back(from..to);
        }
        bits = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let gaps = free.0.iter().map(|(&from, &to)| from..to.min(capacity));
        let fitting = gaps.filter(|gap| gap.end.saturating_sub(gap.start) >= demand.rows);
        let gap = fitting.take(1 + (bits >> 63) as usize).last();
        let mut whole = gap.map(|gap| match (bits >> 62) & 1 {
            0 => gap.start..gap.start + demand.rows,
            _ => gap.end - demand.rows..gap.end,
        });
        let mut missing = demand.rows;
        while missing > 0
            && let Some(rows) = whole.take().or_else(|| free.first(missing))
        {
            missing -= rows.end - rows.start;
            free.take(&rows);
            running.push(Reverse((demand.end.abs().to_bits(), rows.start, rows.end)));
            pieces.push((demand.bar, rows));
        }
    }
    pieces
}

/// The free rows: from each key to its value.
struct Gaps(BTreeMap<u64, u64>);

impl Gaps {
    fn first(&self, most: u64) -> Option<Range<u64>> {
        self.0.first_key_value().map(|(&from, &to)| from..to.min(from.saturating_add(most)))
    }

    fn take(&mut self, rows: &Range<u64>) {
        if let Some((&from, &to)) = self.0.range(..=rows.start).next_back() {
            self.0.remove(&from);
            let rests = [(from, rows.start), (rows.end, to)];
            self.0.extend(rests.into_iter().filter(|(from, to)| from < to));
        }
    }

    fn give_back(&mut self, rows: Range<u64>) {
        let to = self.0.remove(&rows.end).unwrap_or(rows.end);
        let above = self.0.range(..rows.start).next_back().filter(|gap| *gap.1 == rows.start);
        self.0.insert(above.map_or(rows.start, |gap| *gap.0), to);
    }
}
