//! Decimals in eight bytes each, held until the last one has shown the scale.

use crate::error::{Error, Result};
use crate::values::decimal::Decimal;

/// The low bits of a cell hold the places, and the rest the digits: enough for any printed float.
const TAG_BITS: u32 = 6;
const TAG_MASK: u64 = (1 << TAG_BITS) - 1;
const MISSING: u64 = TAG_MASK;
/// With this bit, the rest is a position in `wide`, doubled, plus 1 if the number was cut.
const WIDE: u64 = 1 << (TAG_BITS - 1);

/// A list of optional decimals. Positions past its end are missing.
#[derive(Default)]
pub(crate) struct Column {
    cells: Vec<u64>,
    wide: Vec<u64>,
}

impl Column {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.cells.len()
    }

    /// Makes room, so that a matrix too large for the memory is an error rather than an abort.
    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) -> Result<()> {
        let (cells, wide) = (&mut self.cells, &mut self.wide);
        let grown =
            cells.try_reserve(more).or_else(|_| cells.try_reserve_exact(more.max(cells.len() / 8)));
        grown.and_then(|()| wide.try_reserve(more)).map_err(|_| {
            Error::new(format!("there is no memory for more than {} durations", cells.len()))
        })
    }

    #[inline]
    pub(crate) fn push(&mut self, value: Option<Decimal>) {
        let cell = value.map_or(MISSING, |Decimal { digits, places, cut }| {
            if !cut && digits.leading_zeros() >= TAG_BITS {
                return digits << TAG_BITS | u64::from(places);
            }
            let reference = self.wide.len() as u64 * 2 + u64::from(cut);
            self.wide.push(digits);
            reference << TAG_BITS | WIDE | u64::from(places)
        });
        self.cells.push(cell);
    }

    #[inline]
    fn unpack(&self, cell: u64) -> Option<Decimal> {
        let (rest, places) = (cell >> TAG_BITS, (cell & (WIDE - 1)) as u8);
        if cell & WIDE == 0 {
            return Some(Decimal { digits: rest, places, cut: false });
        }
        let wide = || Decimal { digits: self.wide[rest as usize / 2], places, cut: rest % 2 == 1 };
        (cell != MISSING).then(wide)
    }

    /// Sets a position past the end. A column in which all are missing takes no room.
    pub(crate) fn push_at(&mut self, at: usize, value: Option<Decimal>) {
        if value.is_some() {
            self.cells.resize(at, MISSING);
            self.push(value);
        }
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> Option<Decimal> {
        self.unpack(*self.cells.get(at)?)
    }

    /// The values that are not missing.
    pub(crate) fn values(&self) -> impl Iterator<Item = Decimal> + Clone {
        self.cells.iter().filter_map(|&cell| self.unpack(cell))
    }

    /// The values that are not missing, row by row.
    pub(crate) fn rows(&self, width: usize) -> impl Iterator<Item = impl Iterator<Item = Decimal>> {
        self.cells.chunks(width.max(1)).map(|row| row.iter().filter_map(|&cell| self.unpack(cell)))
    }

    pub(crate) fn remove_first(&mut self, count: usize) {
        self.cells.drain(..count);
    }

    /// Moves each row to the place that `targets` gives for it, without a second matrix.
    pub(crate) fn move_rows(&mut self, width: usize, mut targets: Vec<u32>) {
        for row in 0..targets.len() {
            while targets[row] as usize != row {
                let target = targets[row] as usize;
                let (before, after) = self.cells.split_at_mut(target * width);
                before[row * width..][..width].swap_with_slice(&mut after[..width]);
                targets.swap(row, target);
            }
        }
    }

    /// Drops the end, and gives its memory back as it adds up.
    pub(crate) fn truncate(&mut self, len: usize) {
        /// Few enough calls to the allocator, and little memory held beyond need.
        const SLACK: usize = 1 << 19;
        self.cells.truncate(len);
        if self.cells.capacity() - len > SLACK.max(len / 32) {
            self.cells.shrink_to_fit();
        }
    }
}
