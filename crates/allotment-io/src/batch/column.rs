//! Decimals in nine bytes each, held until the last one has shown the scale.

use crate::decimal::Decimal;

const MISSING: u8 = u8::MAX;
const CUT: u8 = 0x40;

/// A list of optional decimals. Positions past its end are missing.
#[derive(Default)]
pub(super) struct Column {
    digits: Vec<u64>,
    /// The places, with the flag `CUT`; or `MISSING`.
    tags: Vec<u8>,
}

impl Column {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.tags.len()
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<Decimal>) {
        self.digits.push(value.map_or(0, |value| value.digits));
        self.tags.push(value.map_or(MISSING, |value| value.places | (CUT * u8::from(value.cut))));
    }

    /// Sets a position past the end. A column in which all are missing takes no room.
    pub(super) fn push_at(&mut self, at: usize, value: Option<Decimal>) {
        if value.is_some() {
            self.digits.resize(at, 0);
            self.tags.resize(at, MISSING);
            self.push(value);
        }
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> Option<Decimal> {
        unpack(*self.digits.get(at)?, self.tags[at])
    }

    /// The values that are not missing.
    pub(super) fn values(&self) -> impl Iterator<Item = Decimal> + Clone {
        self.digits.iter().zip(&self.tags).filter_map(|(&digits, &tag)| unpack(digits, tag))
    }

    /// The values that are not missing, row by row.
    pub(super) fn rows(&self, width: usize) -> impl Iterator<Item = impl Iterator<Item = Decimal>> {
        let rows = self.digits.chunks(width.max(1)).zip(self.tags.chunks(width.max(1)));
        rows.map(|(digits, tags)| digits.iter().zip(tags).filter_map(|(&d, &tag)| unpack(d, tag)))
    }

    pub(super) fn remove_first(&mut self, count: usize) {
        self.digits.drain(..count);
        self.tags.drain(..count);
    }

    /// Moves each row to the place that `targets` gives for it, without a second matrix.
    pub(super) fn move_rows(&mut self, width: usize, mut targets: Vec<u32>) {
        fn swap<T>(cells: &mut [T], width: usize, low: usize, high: usize) {
            let (before, after) = cells.split_at_mut(high * width);
            before[low * width..][..width].swap_with_slice(&mut after[..width]);
        }
        for row in 0..targets.len() {
            while targets[row] as usize != row {
                let target = targets[row] as usize;
                swap(&mut self.digits, width, row, target);
                swap(&mut self.tags, width, row, target);
                targets.swap(row, target);
            }
        }
    }

    /// Drops the end, and gives its memory back as it adds up.
    pub(super) fn truncate(&mut self, len: usize) {
        /// Few enough calls to the allocator, and little memory held beyond need.
        const SLACK: usize = 1 << 19;
        self.digits.truncate(len);
        self.tags.truncate(len);
        if self.digits.capacity() - len > SLACK.max(len / 16) {
            self.digits.shrink_to_fit();
            self.tags.shrink_to_fit();
        }
    }
}

#[inline]
fn unpack(digits: u64, tag: u8) -> Option<Decimal> {
    (tag != MISSING).then_some(Decimal { digits, places: tag & !CUT, cut: tag & CUT != 0 })
}
