//! How strongly the search minds overload, over time.
//!
//! The level rises through each cycle. While it is low, jobs drift to their cheapest lanes and the
//! plan sheds waste; as it rises, the overloads are worked off. Then it falls again.

/// Base-two logarithms in units of 2^-23, as a float's bits give them: a straight line between powers
/// of two, which is close enough, cheap, and the same on every machine.
#[inline(always)]
pub(super) fn to_log(value: f32) -> i32 {
    value.to_bits() as i32 - 1_f32.to_bits() as i32
}

#[inline(always)]
pub(super) fn from_log(log: i32) -> f32 {
    f32::from_bits((log + 1_f32.to_bits() as i32) as u32)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cycles {
    pub(super) low: f32,
    pub(super) high: f32,
    /// The work of the first cycle, and the most of any.
    pub(super) shortest: u64,
    pub(super) longest: u64,
    /// Each cycle is this many times as long as the one before.
    pub(super) growth: f32,
}

/// Where a walker is in its cycle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rhythm {
    start: u64,
    length: u64,
}

impl Rhythm {
    /// The level when this much work is spent, and `share` of the budget. The last cycle is cut to
    /// end with the budget.
    #[inline(always)]
    pub(super) fn level(&mut self, cycles: &Cycles, spent: u64, share: f64) -> f32 {
        if spent >= self.start.saturating_add(self.length) {
            let length = ((self.length as f32 * cycles.growth) as u64).clamp(cycles.shortest, cycles.longest.max(cycles.shortest));
            let left = (spent as f64 * (0.98 / share - 1.0)) as u64;
            let length = if left < length + length / 2 { left.max(cycles.shortest / 4) } else { length };
            *self = Self { start: spent, length: length.max(1) };
        }
        let phase = spent.saturating_sub(self.start) as f32 / self.length as f32;
        let (low, high) = (to_log(cycles.low), to_log(cycles.high));
        from_log(low + ((high - low) as f32 * phase) as i32)
    }
}
