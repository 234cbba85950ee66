//! The forecasters, one round at a time.

use crate::common::{every_setup, paper, sticky};
use allotment_logistic::{
    Classifier, Evaluation, ForecastOptions, Forecaster, KindForecaster, LogisticError, MAX_KINDS,
    MAX_LAGS, MAX_PLAYERS, Model, Regression, Warning,
};
use approx::assert_abs_diff_eq;

fn total<P>(forecaster: &Forecaster<P>) -> f64 {
    forecaster.probabilities().map(|(_, p)| p).sum::<f64>() + forecaster.newcomer_probability()
}

#[test]
fn the_papers_model_equals_scikit_learn_on_every_window() {
    for expected in [&[0.551077379, 0.448922621][..], &[0.55731747, 0.216879612, 0.225802917]] {
        let winners: Vec<usize> = (0..80).map(|t| (t * t / 7 + t / 3) % expected.len()).collect();
        let forecaster = paper().lags(3).fit(&winners).unwrap();
        assert_abs_diff_eq!(forecaster.newcomer_probability(), 1.0 / 82.0, epsilon = 1e-12);
        for (player, expected) in expected.iter().enumerate() {
            let among_known = forecaster.probability(&player) * 82.0 / 81.0;
            assert_abs_diff_eq!(among_known, expected, epsilon = 1e-7);
        }
    }
}

/// Ten players take conjugate gradients on a sparse table; the dense fit shares neither kernel.
#[test]
fn the_papers_model_equals_a_regression_on_one_hot_lags() {
    let (lags, winners) = (7, sticky(120, 10, 0.3));
    let one_hot = |&won: &u32| (0..10).map(move |player| f64::from(player == won));
    let mut rows: Vec<Vec<f64>> =
        winners.windows(lags).map(|window| window.iter().flat_map(one_hot).collect()).collect();
    let latest = rows.pop().unwrap();
    let dense = Regression::new().fit(&rows, &winners[lags..]).unwrap();
    let forecaster = paper().lags(lags).fit(&winners).unwrap();
    for (player, expected) in (0..10).zip(dense.probabilities(&latest).unwrap()) {
        let among_known = forecaster.probability(&player) * 122.0 / 121.0;
        assert_abs_diff_eq!(among_known, expected, epsilon = 1e-6);
    }
}

#[test]
fn strict_turns_converge_and_are_predicted_every_round() {
    for options in every_setup() {
        for turns in [&["C", "D"][..], &["C", "D", "E"], &["C", "C", "C", "D"]] {
            let mut forecaster = options.fit(&turns.repeat(40)).unwrap();
            assert!(forecaster.report().unwrap().converged);
            for winner in turns.repeat(40) {
                assert_eq!(forecaster.predict(), Some(&winner));
                forecaster.observe(&winner).unwrap();
            }
        }
        let unpenalized = options.l2(0.0).fit(&["C", "D"].repeat(40)).unwrap();
        assert_eq!(unpenalized.predict(), Some(&"C"));
        assert_eq!(unpenalized.warning(), Some(Warning::Separated));
    }
}

#[test]
fn a_sole_winner_is_predicted_and_flagged() {
    for options in every_setup() {
        let forecaster = options.fit(&["C"; 40]).unwrap();
        assert_eq!(forecaster.predict(), Some(&"C"));
        assert_eq!(forecaster.warning(), Some(Warning::OneWinner));
        assert_abs_diff_eq!(forecaster.probability(&"C"), 41.0 / 42.0, epsilon = 1e-12);
    }
}

#[test]
fn a_player_never_seen_before_has_a_chance_and_can_take_over() {
    for options in every_setup() {
        let mut forecaster = options.fit(&sticky(300, 2, 0.8)).unwrap();
        assert!((1e-5..0.05).contains(&forecaster.probability(&99)));
        (0..400).try_for_each(|_| forecaster.observe(&99)).unwrap();
        assert_eq!((forecaster.predict(), forecaster.players().len()), (Some(&99), 3));
    }
}

#[test]
fn probabilities_sum_to_one_and_agree_with_the_prediction() {
    for options in every_setup() {
        for (lags, players) in [(1, 2), (9, 2), (MAX_LAGS, 2), (2, 3), (15, 8)] {
            let mut forecaster = options.lags(lags).fit(&sticky(150, players, 0.5)).unwrap();
            for winner in [sticky(100, players, 0.3), sticky(50, players + 2, 0.3)].concat() {
                assert_abs_diff_eq!(total(&forecaster), 1.0, epsilon = 1e-12);
                let predicted = forecaster.probability(forecaster.predict().unwrap());
                assert!(forecaster.probabilities().all(|(_, other)| other <= predicted));
                forecaster.observe(&winner).unwrap();
            }
        }
    }
}

#[test]
fn online_learning_starts_from_nothing_and_follows_a_change() {
    let mut forecaster = Forecaster::<u32>::new();
    assert_eq!((forecaster.predict(), forecaster.newcomer_probability()), (None, 1.0));
    let mut misses = |winners: Vec<u32>| {
        let is_missed = |winner: &&u32| {
            let predicted = forecaster.predict().copied();
            forecaster.observe(winner).unwrap();
            predicted != Some(**winner)
        };
        winners.iter().filter(is_missed).count()
    };
    let bursts = sticky(1000, 4, 0.9);
    let changes = bursts.windows(2).filter(|pair| pair[0] != pair[1]).count();
    assert!(misses(bursts) <= changes + 15);
    misses([0, 1, 2, 3].repeat(50));
    assert_eq!(misses([0, 1, 2, 3].repeat(50)), 0);
}

#[test]
fn kinds_keep_their_own_histories() {
    let kinds = [["gpu", "disk"].repeat(40), vec!["tape"]].concat();
    let winners = [["a", "c", "b", "c"].repeat(20), vec!["d"]].concat();
    for options in every_setup() {
        let mut forecaster = options.fit_by_kind(&kinds, &winners).unwrap();
        forecaster.observe(&"gpu", &"a").unwrap();
        forecaster.observe(&"network", &"e").unwrap();
        let next = forecaster.iter().map(|(&kind, _)| (kind, *forecaster.predict(&kind).unwrap()));
        assert_eq!(
            Vec::from_iter(next),
            [("disk", "c"), ("gpu", "b"), ("network", "e"), ("tape", "d")]
        );
    }
}

#[test]
fn bad_settings_and_histories_are_refused() {
    let refusal = |options: ForecastOptions, winners: &[usize]| options.fit(winners).unwrap_err();
    let (shared, crowd) = (ForecastOptions::new(), Vec::from_iter(0..=MAX_PLAYERS));
    assert_eq!(refusal(shared, &[]), LogisticError::Empty);
    assert_eq!(refusal(paper().online(true), &[0]), LogisticError::PaperIsOffline);
    for lags in [0, MAX_LAGS + 1, usize::MAX] {
        assert!(matches!(refusal(shared.lags(lags), &[0]), LogisticError::BadLags { .. }));
    }
    assert!(matches!(refusal(shared.l2(f64::NAN), &[0]), LogisticError::BadSetting { .. }));
    assert!(matches!(refusal(paper(), &[0; 15]), LogisticError::ShortHistory { needed: 16, .. }));
    assert!(refusal(shared, &crowd).to_string().starts_with("too many players"));
    assert!(refusal(paper(), &crowd[..15 + 130]).to_string().contains("use the shared model"));
    let too_many_kinds = shared.fit_by_kind(&crowd[..=MAX_KINDS], &[0; MAX_KINDS + 1]);
    assert!(too_many_kinds.unwrap_err().to_string().starts_with("too many kinds"));
    assert!(matches!(shared.fit_by_kind(&[0], &[0, 1]), Err(LogisticError::LengthMismatch { .. })));
}

#[test]
fn a_refused_player_changes_nothing() {
    let mut forecaster = paper().fit(&[0, 1].repeat(20)).unwrap();
    (0..MAX_PLAYERS).try_for_each(|player| forecaster.observe(&player)).unwrap();
    let before = forecaster.clone();
    assert!(forecaster.observe(&MAX_PLAYERS).is_err());
    assert_eq!(forecaster, before);
}

#[test]
fn models_parse_from_their_names() {
    Model::ALL.iter().for_each(|&model| assert_eq!(model.to_string().parse(), Ok(model)));
    assert!("tree".parse::<Model>().unwrap_err().to_string().contains("`shared` or `paper`"));
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(KindForecaster<u8, String>, Classifier<String>, Evaluation<String>)>();
};
