//! Accuracy and share against an independent implementation's mean and standard deviation over
//! 200 seeds. The processes are tuned to the paper's figures, so these tests check the fit and the
//! generators, and do not confirm the paper.

use allotment_forecast_examples::{LAGS, Process, TRAINING_SAMPLES, markov_chain, trials};
use allotment_logistic::{Backtest, ForecastOptions, Model};
use allotment_stats::Summary;
use approx::assert_abs_diff_eq;

const REQUESTS: usize = 10_000;

#[track_caller]
fn assert_near(measured: Summary, mean: f64, deviation: f64) {
    let measured = measured.mean().unwrap();
    assert_abs_diff_eq!(measured, mean, epsilon = 3.0 * deviation);
}

#[test]
fn two_players_score_as_in_the_reference_implementation() {
    let chain = trials(Process::MARKOV, REQUESTS, 3).unwrap();
    assert_near(chain.accuracy, 91.59, 0.29);
    assert_near(chain.predicted_share, 59.86, 1.61);
    assert_near(chain.last_winner, 91.60, 0.29);
    let independent = trials(Process::INDEPENDENT[0], REQUESTS, 3).unwrap();
    assert_near(independent.accuracy, 91.62, 0.32);
    assert_near(independent.predicted_share, 59.75, 0.89);
    assert_near(independent.last_winner, 66.45, 0.47);
}

#[test]
fn three_to_five_players_score_as_in_the_reference_implementation() {
    for (&process, accuracy) in Process::INDEPENDENT[1..].iter().zip([76.4, 77.7, 77.8]) {
        assert_near(trials(process, REQUESTS / 2, 1).unwrap().accuracy, accuracy, 0.8);
    }
}

#[test]
fn both_forecasters_score_as_plain_regression_does_on_the_chain() {
    let winners = markov_chain(LAGS + TRAINING_SAMPLES + REQUESTS, 1);
    for &model in Model::ALL {
        let backtest = Backtest::new(ForecastOptions::new().model(model)).train(1.0 / 11.0);
        let evaluation = backtest.run(&winners).unwrap();
        assert_eq!((evaluation.trained, evaluation.tested), (TRAINING_SAMPLES, REQUESTS));
        assert_near(Summary::of([100.0 * evaluation.accuracy]).unwrap(), 91.59, 0.29);
        assert_near(Summary::of([100.0 * evaluation.shares[&1]]).unwrap(), 59.86, 1.61);
    }
}
