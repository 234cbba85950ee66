//! Histories for the tests.

use allotment_logistic::{ForecastOptions, Model};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) fn paper() -> ForecastOptions {
    ForecastOptions::new().model(Model::Paper)
}

pub(crate) fn every_setup() -> [ForecastOptions; 3] {
    [paper(), ForecastOptions::new(), ForecastOptions::new().online(true)]
}

/// Each round the winner stays with chance `stay`, or else any player is drawn.
pub(crate) fn sticky(rounds: usize, players: u32, stay: f64) -> Vec<u32> {
    let (mut random, mut winner) = (Xoshiro256PlusPlus::seed_from_u64(1), 0);
    let next = |_| {
        if !random.random_bool(stay) {
            winner = random.random_range(0..players);
        }
        winner
    };
    (0..rounds).map(next).collect()
}
