//! The paper's protocol: fit without a penalty, then predict fresh bids.

use std::error::Error;

use allotment_logistic::Regression;
use allotment_stats::Summary;

use crate::Process;

/// The size of the paper's training set.
pub const TRAINING_SAMPLES: usize = 1000;

/// What repeated trials measured, in percent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trials {
    /// The bids whose winner was predicted.
    pub accuracy: Summary,
    /// The bids that the last winner won again.
    pub last_winner: Summary,
    /// The bids predicted for C: the paper's utilisation.
    pub predicted_share: Summary,
    /// C's mean probability.
    pub expected_share: Summary,
}

/// Trains on 1000 bids and predicts the next `requests`, once for each seed below `seeds`.
pub fn trials(process: Process, requests: usize, seeds: u64) -> Result<Trials, Box<dyn Error>> {
    let mut trials = Trials::default();
    let percent = |sum: f64| 100.0 * sum / requests as f64;
    for seed in 0..seeds {
        let bids = process.bids(TRAINING_SAMPLES + requests, seed);
        let (rows, winners) = (&bids.rows[..TRAINING_SAMPLES], &bids.winners[..TRAINING_SAMPLES]);
        let model = Regression::new().l2(0.0).fit(rows, winners)?;
        let (mut right, mut repeats, mut predicted_c, mut expected_c) = (0.0, 0.0, 0.0, 0.0);
        for bid in TRAINING_SAMPLES..bids.rows.len() {
            let predicted = *model.predict(&bids.rows[bid])?;
            right += f64::from(predicted == bids.winners[bid]);
            repeats += f64::from(bids.last_winners[bid] == bids.winners[bid]);
            predicted_c += f64::from(predicted == 1);
            expected_c += model.probabilities(&bids.rows[bid])?[1];
        }
        trials.accuracy.push(percent(right))?;
        trials.last_winner.push(percent(repeats))?;
        trials.predicted_share.push(percent(predicted_c))?;
        trials.expected_share.push(percent(expected_c))?;
    }
    Ok(trials)
}
