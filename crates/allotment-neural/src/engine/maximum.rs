//! Winner-take-all over a cluster of neurons.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The maximum neuron (Eq. 10): the position of the one neuron of a cluster that fires.
///
/// The first of the largest inputs wins. NaN never does, so a cluster without a number has no winner.
#[inline]
pub fn maximum_neuron(inputs: impl IntoIterator<Item = f64>) -> Option<usize> {
    let numbers = inputs.into_iter().enumerate().filter(|(_, input)| !input.is_nan());
    numbers.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
}

/// The maximum neuron in the form of Fig. 3: a cluster is cut into segments, and the whole segment
/// that holds the largest input may fire. Ties are broken at random.
#[derive(Clone, Debug)]
pub struct SegmentMaximum {
    random: Xoshiro256PlusPlus,
}

impl SegmentMaximum {
    /// One seed breaks ties the same way on every machine.
    pub fn new(seed: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// The position of the winning segment; `None` if no segment holds a number.
    pub fn winner<'a>(&mut self, segments: impl IntoIterator<Item = &'a [f64]>) -> Option<usize> {
        let (mut winner, mut largest, mut tied) = (None, f64::NEG_INFINITY, 0_u64);
        for (position, segment) in segments.into_iter().enumerate() {
            let Some(peak) = maximum_neuron(segment.iter().copied()).map(|at| segment[at]) else {
                continue;
            };
            if peak > largest {
                (winner, largest, tied) = (Some(position), peak, 1);
            } else if peak == largest {
                tied += 1;
                if self.random.random_range(0..tied) == 0 {
                    winner = Some(position);
                }
            }
        }
        winner
    }
}
