//! Times that are finer than ticks.

use crate::Machine;

/// Ticks times a scale, so that sums are exact.
pub type Time = u64;
/// The end of a job for which its machine has no window left.
pub const NEVER: Time = Time::MAX;

/// The expected end takes this many bits of a [`Time`], which leaves room for a million times it.
const PLAN_BITS: u32 = 44;

/// The finest scale for a batch that should end by this many ticks.
pub fn scale_for(end: f64) -> u64 {
    1 << PLAN_BITS.saturating_sub(Time::BITS - (end as Time).leading_zeros())
}

/// As [`Machine::first_in_window`], for times of this scale.
pub fn first_fit(machine: &Machine, scale: u64, ready: Time, duration: Time) -> Option<Time> {
    // Windows open and close on whole ticks. So a job fits when it is ready just if the ticks that
    // it touches do, and otherwise it starts on a whole tick.
    let (from, until) = (ready / scale, ready.checked_add(duration)?.div_ceil(scale));
    if machine.first_in_window(from, until - from) == Some(from) {
        return Some(ready);
    }
    machine.first_in_window(ready.div_ceil(scale), duration.div_ceil(scale))?.checked_mul(scale)
}
