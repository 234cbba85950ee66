//! How fast a machine is.

use std::cmp::Ordering;

use num_integer::gcd;

use crate::Ticks;

/// How much work a machine does in a tick, as an exact fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speed {
    work: u64,
    ticks: u64,
}

impl Speed {
    /// One unit of work in each tick.
    pub const ONE: Self = Self { work: 1, ticks: 1 };

    /// `work` units in `ticks` ticks: `ratio(3, 2)` is 1.5. A problem refuses a zero in either.
    pub fn ratio(work: u64, ticks: u64) -> Self {
        let divisor = gcd(work, ticks).max(1);
        Self { work: work / divisor, ticks: ticks / divisor }
    }

    /// The work and the ticks that it takes, in lowest terms.
    pub fn as_ratio(self) -> (u64, u64) {
        (self.work, self.ticks)
    }

    /// The time that `work` takes, rounded up; `Ticks::MAX` if it is longer than that.
    #[inline]
    pub fn time_for(self, work: u64) -> Ticks {
        match (self.work, work.checked_mul(self.ticks)) {
            (0, _) => Ticks::MAX,
            (1, Some(scaled)) => scaled,
            (per_tick, Some(scaled)) => scaled.div_ceil(per_tick),
            (per_tick, None) => {
                let scaled = u128::from(work) * u128::from(self.ticks);
                Ticks::try_from(scaled.div_ceil(u128::from(per_tick))).unwrap_or(Ticks::MAX)
            }
        }
    }
}

/// The faster is the greater.
impl Ord for Speed {
    fn cmp(&self, other: &Self) -> Ordering {
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        let by_value = product(self.work, other.ticks).cmp(&product(other.work, self.ticks));
        by_value.then_with(|| self.as_ratio().cmp(&other.as_ratio()))
    }
}

impl PartialOrd for Speed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
