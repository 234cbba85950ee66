//! Evaluation in time order.

use crate::common::{every_setup, paper, sticky};
use allotment_logistic::{Backtest, Baseline, Evaluation, ForecastOptions, LogisticError, Warning};
use approx::assert_abs_diff_eq;

fn unbeaten<P>(evaluation: &Evaluation<P>) -> Vec<Baseline> {
    let baseline = |warning: &Warning| match warning {
        Warning::DoesNotBeat { baseline, .. } => Some(*baseline),
        _ => None,
    };
    evaluation.warnings.iter().filter_map(baseline).collect()
}

#[test]
fn baselines_equal_a_count_by_hand() {
    // After the one lag, aaabac trains and ccba is tested.
    let found = Backtest::new(paper().lags(1)).train(0.6).run(b"aaaabacccba").unwrap();
    assert_eq!((found.rounds, found.trained, found.tested), (11, 6, 4));
    let (majority, again) = (found.baselines.majority, found.baselines.last_winner);
    assert_eq!((majority.accuracy, again.accuracy), (0.25, 0.5));
    let loss = |chances: [f64; 4]| -chances.iter().product::<f64>().ln() / 4.0;
    let frequencies = [2.0, 2.0, 2.0, 5.0].map(|wins| wins / 9.0);
    assert_abs_diff_eq!(majority.log_loss, loss(frequencies), epsilon = 1e-12);
    assert_abs_diff_eq!(again.log_loss, loss([0.5, 0.5, 0.25, 0.25]), epsilon = 1e-12);
    assert_eq!(found.actual_shares, [(b'a', 0.25), (b'b', 0.25), (b'c', 0.5)].into());
}

#[test]
fn the_figures_are_those_of_a_forecaster_that_saw_only_the_past() {
    let winners = sticky(515, 3, 0.6);
    for options in every_setup() {
        let found = Backtest::new(options).run(&winners).unwrap();
        let mut forecaster = options.fit(&winners[..365]).unwrap();
        let (mut loss, mut share, mut mistaken) = (0.0, 0.0, 0);
        for winner in &winners[365..] {
            let known = 1.0 - forecaster.newcomer_probability();
            loss -= (forecaster.probability(winner) / known).ln() / 150.0;
            share += forecaster.probability(&2) / known / 150.0;
            mistaken += usize::from((*winner, forecaster.predict()) == (0, Some(&1)));
            forecaster.observe(winner).unwrap();
        }
        assert_abs_diff_eq!(found.log_loss, loss, epsilon = 1e-9);
        assert_abs_diff_eq!(found.shares[&2], share, epsilon = 1e-9);
        let cell = &found.confusion[1];
        assert_eq!((cell.actual, cell.predicted, cell.count), (0, 1, mistaken));
        assert_eq!(Some(&found.next), options.fit(&winners).unwrap().predict());
    }
}

#[test]
fn shares_come_from_probabilities_and_noise_beats_no_baseline() {
    let coin: Vec<bool> = sticky(6000, 5, 0.0).iter().map(|&draw| draw < 3).collect();
    for options in every_setup() {
        let found = Backtest::new(options).run(&coin).unwrap();
        assert_abs_diff_eq!(found.shares[&true], 0.6, epsilon = 0.03);
        assert!(found.predicted_shares[&true] > 0.9);
        assert_eq!(unbeaten(&found), [Baseline::Majority]);
    }
}

#[test]
fn a_pattern_beats_both_baselines_without_a_warning() {
    for options in every_setup() {
        let found = Backtest::new(options).run(&["a", "a", "b"].repeat(200)).unwrap();
        assert_eq!((found.accuracy, found.next, found.warnings), (1.0, "a", vec![]));
    }
}

/// Training sees only a sample of the rivals, which must not bias the probabilities.
#[test]
fn hundreds_of_players_are_forecast_near_the_truth_and_calibrated() {
    let found = Backtest::default().train(0.8).run(&sticky(6000, 200, 0.6)).unwrap();
    // The baseline is the true process here.
    assert_abs_diff_eq!(found.log_loss, found.baselines.last_winner.log_loss, epsilon = 0.03);
    let fullest = found.calibration.iter().max_by_key(|bin| bin.count).unwrap();
    assert_abs_diff_eq!(fullest.probability, 0.6, epsilon = 0.04);
    assert_abs_diff_eq!(fullest.accuracy, 0.6, epsilon = 0.05);
    assert_eq!(found.calibration.iter().map(|bin| bin.count).sum::<usize>(), found.tested);
}

#[test]
fn a_sole_winner_and_latecomers_are_flagged() {
    for options in every_setup() {
        let alone = Backtest::new(options).run(&["C"; 40]).unwrap();
        assert_eq!((alone.next, alone.accuracy, alone.shares["C"]), ("C", 1.0, 1.0));
        assert!(alone.warnings.contains(&Warning::OneWinner) && alone.log_loss > 0.0);

        let joined = Backtest::new(options).run(&[&[0; 60][..], &[1, 2, 1]].concat()).unwrap();
        assert!(joined.log_loss < 2.0);
        assert_abs_diff_eq!(joined.shares.values().sum::<f64>(), 1.0, epsilon = 1e-12);
        let is_about_two = |it: &Warning| matches!(it, Warning::UnseenPlayers { players: 2, .. });
        assert!(joined.warnings.iter().any(is_about_two));
    }
}

#[test]
fn top_keeps_the_most_frequent_and_then_the_earliest() {
    let found = Backtest::default().top(2).run(&b"zbbabbaz".repeat(10)).unwrap();
    assert_eq!((found.rounds, found.filtered), (60, 20));
    assert_eq!(Vec::from_iter(found.shares.into_keys()), b"bz");
}

#[test]
fn kinds_are_tested_apart_and_pooled() {
    let mut kinds: Vec<_> = sticky(600, 3, 0.0).iter().map(|&draw| draw.min(1)).collect();
    let mut winners: Vec<_> = kinds.iter().map(|&kind| ["a", "b"][kind as usize]).collect();
    kinds.push(7);
    winners.push("c");
    let found = Backtest::default().run_by_kind(&kinds, &winners).unwrap();
    assert_eq!((found.overall.accuracy, found.overall.next, found.kinds[&0].next), (1.0, "b", "a"));
    assert_eq!(found.overall.tested, found.kinds[&0].tested + found.kinds[&1].tested);
    assert_abs_diff_eq!(found.overall.shares["b"], 2.0 / 3.0, epsilon = 0.05);
    assert_eq!(found.short_kinds, [7]);
    assert!(matches!(found.overall.warnings[0], Warning::ShortKinds { kinds: 1, rounds: 1, .. }));
}

#[test]
fn every_short_history_gives_finite_figures_or_says_it_is_short() {
    for options in every_setup().into_iter().flat_map(|it| [it.lags(2), it.lags(2).l2(0.0)]) {
        for (rounds, code) in (0..=5).flat_map(|n| (0..3_u32.pow(n)).map(move |code| (n, code))) {
            let winners: Vec<u32> = (0..rounds).map(|round| code / 3_u32.pow(round) % 3).collect();
            match Backtest::new(options).run(&winners) {
                Ok(found) => {
                    assert!(rounds >= 4 && found.log_loss.is_finite(), "{winners:?}");
                    assert_abs_diff_eq!(found.shares.values().sum::<f64>(), 1.0, epsilon = 1e-9);
                }
                Err(error) => {
                    assert!(matches!(error, LogisticError::ShortHistory { .. }) && rounds < 4)
                }
            }
        }
    }
}

#[test]
fn bad_settings_are_named() {
    let refusal = |backtest: Backtest| backtest.run(&[0; 40]).unwrap_err().to_string();
    for train in [0.0, 1.0, -0.5, f64::NAN] {
        assert!(refusal(Backtest::default().train(train)).starts_with("the training fraction"));
    }
    assert!(refusal(Backtest::default().top(0)).ends_with("at least 1, not 0"));
    assert!(refusal(Backtest::new(ForecastOptions::new().lags(39))).contains("at least 41"));
}

/// A crowd's backtest reuses the scores of the long absent. A forecaster never does.
#[test]
fn a_crowd_is_scored_almost_as_a_forecaster_scores_it() {
    let (winners, options) = (sticky(2402, 600, 0.3), ForecastOptions::new().lags(2));
    let found = Backtest::new(options).train(0.75).run(&winners).unwrap();
    let (past, tested) = winners.split_at(winners.len() - found.tested);
    let mut forecaster = options.fit(past).unwrap();
    assert!(forecaster.players().len() > 500);
    let (mut right, mut loss) = (0.0, 0.0);
    for winner in tested {
        let to_come = found.shares.len() - forecaster.players().len();
        let chance = match (forecaster.players().contains(winner), to_come) {
            (false, _) => forecaster.newcomer_probability() / to_come as f64,
            (true, 0) => forecaster.probability(winner) / (1.0 - forecaster.newcomer_probability()),
            (true, _) => forecaster.probability(winner),
        };
        right += f64::from(forecaster.predict() == Some(winner));
        loss -= chance.ln();
        forecaster.observe(winner).unwrap();
    }
    assert_abs_diff_eq!(found.accuracy, right / tested.len() as f64, epsilon = 0.002);
    assert_abs_diff_eq!(found.log_loss, loss / tested.len() as f64, epsilon = 0.002);

    let online = Backtest::new(options.online(true)).train(0.75).run(&winners).unwrap();
    assert_abs_diff_eq!(online.log_loss, found.log_loss, epsilon = 0.03);
}
