//! Bounds from the few largest jobs.

use allotment_core::{Meter, Ticks};

use super::Uniform;
use crate::instance::first_time;
use crate::proofs::GRACE_WORK;

/// How many of the largest jobs are counted, for each lane and in all. Smaller ones fill gaps rather
/// than make them.
const COUNTED: (usize, usize) = (64, 20_000);
/// About the most pairs of a count and a size of lane that one test by number looks at.
const MOST_PAIRS: usize = 20_000;

impl Uniform<'_> {
    /// No schedule ends earlier, given that one ends at `ceiling` and none before `floor`.
    pub(crate) fn bound(&self, floor: Ticks, ceiling: Ticks, meter: &mut Meter) -> Ticks {
        let lanes = self.speeds.len();
        let counted = (COUNTED.0 * lanes).min(COUNTED.1).max(2 * lanes + 1);
        let largest = &self.jobs[..self.jobs.len().min(counted)];
        let mut sums = vec![0_u128];
        largest.iter().for_each(|job| sums.push(sums[sums.len() - 1] + u128::from(job.0)));
        let total: u128 = self.jobs.iter().map(|job| u128::from(job.0)).sum();
        let (work, grace) = (40 * (lanes + sums.len()) as u64, meter.spent() + GRACE_WORK);
        let mut could_fit = |time| {
            if !meter.spend(work) && meter.spent() > grace {
                return true;
            }
            let mut rooms: Vec<u128> =
                (0..lanes as u32).map(|lane| self.work_by(lane, time)).collect();
            rooms.sort_unstable_by(|a, b| b.cmp(a));
            fits_the_roomiest(&rooms, &sums)
                && rooms.iter().copied().fold(0, u128::saturating_add) >= total
                && fits_the_fullest(&rooms, &sums)
                && fits_by_number(&rooms, &sums)
        };
        if could_fit(floor) { floor } else { first_time(floor, ceiling, could_fit) }
    }
}

/// The `k` largest jobs use at most `k` lanes, and only lanes in which the smallest of them fits.
fn fits_the_roomiest(rooms: &[u128], sums: &[u128]) -> bool {
    let (mut used, mut room) = (0, 0_u128);
    (1..sums.len()).all(|count| {
        let smallest = sums[count] - sums[count - 1];
        while used < count && rooms.get(used).is_some_and(|&next| next >= smallest) {
            room = room.saturating_add(rooms[used]);
            used += 1;
        }
        room >= sums[count]
    })
}

/// If the `k` largest jobs leave `r` over when dealt out evenly, some `r` lanes hold at least `r` times
/// one more than the others get. They need room for that many of the smallest among them.
fn fits_the_fullest(rooms: &[u128], sums: &[u128]) -> bool {
    let mut room = 0_u128;
    (1..=rooms.len()).all(|fullest| {
        room = room.saturating_add(rooms[fullest - 1]);
        let mut counts = (fullest..sums.len()).step_by(rooms.len()).zip(1..);
        counts.all(|(count, each)| sums[count] - sums[count - fullest * each] <= room)
    })
}

/// Of the `k` largest jobs, a lane holds at most as many as it holds of the smallest among them.
fn fits_by_number(rooms: &[u128], sums: &[u128]) -> bool {
    let kinds: Vec<&[u128]> = rooms.chunk_by(|a, b| a == b).collect();
    let stride = (kinds.len() * sums.len()).div_ceil(MOST_PAIRS).max(1);
    (1..sums.len()).step_by(stride).all(|count| {
        let held = kinds.iter().map(|alike| {
            let skipped = sums[..=count].partition_point(|&sum| sums[count] - sum > alike[0]);
            (count - skipped) * alike.len()
        });
        held.sum::<usize>() >= count
    })
}
