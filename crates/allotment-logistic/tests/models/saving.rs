//! Saved models: old files keep loading, and damaged ones are errors.
#![cfg(feature = "serde")]

use crate::common::{every_setup, sticky};
use allotment_logistic::{
    Backtest, Classifier, ForecastOptions, Forecaster, KindForecaster, Regression,
};
use approx::assert_abs_diff_eq;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_str, from_value, json, to_string, to_value};

fn reloaded<T: Serialize + DeserializeOwned>(model: &T) -> T {
    from_str(&to_string(model).unwrap()).unwrap()
}

fn classifier(classes: u32) -> Classifier<u32> {
    let rows = [[0.0, 1.0], [1.0, 3.0], [2.0, 2.0], [3.0, 0.0]];
    Regression::new().fit(&rows, &[0, 1, 2, 3].map(|row| row % classes)).unwrap()
}

#[test]
fn models_come_back_unchanged_at_every_stage() {
    assert_eq!(reloaded(&classifier(3)), classifier(3));
    assert_eq!(reloaded(&Forecaster::<u32>::new()), Forecaster::new());
    for (options, players) in every_setup().into_iter().flat_map(|it| [(it, 1), (it, 2), (it, 4)]) {
        let mut forecaster = options.fit(&sticky(100, players, 0.5)).unwrap();
        for winner in sticky(20, 6, 0.3) {
            assert_eq!(reloaded(&forecaster), forecaster);
            forecaster.observe(&winner).unwrap();
        }
        let by_kind = options.fit_by_kind(&sticky(99, 3, 0.0), &sticky(99, players, 0.5)).unwrap();
        assert_eq!(reloaded(&by_kind), by_kind);
    }
}

#[test]
fn a_crowd_comes_back_unchanged() {
    let mut forecaster = ForecastOptions::new().lags(1).fit(&sticky(900, 2000, 0.1)).unwrap();
    assert_eq!(reloaded(&forecaster), forecaster);
    forecaster.observe(&0).unwrap();
    assert_eq!(reloaded(&forecaster), forecaster);
}

/// The file holds models as version 1 saved them, and what they forecast after two more rounds.
#[test]
fn models_saved_by_version_1_keep_their_meaning() {
    type Saved<M> = (M, Vec<f64>);
    type File = (Saved<Classifier<String>>, KindForecaster<u32, u32>, [Saved<Forecaster<u32>>; 3]);
    let (classifier, kinds, forecasters): File = from_str(include_str!("saved-v1.json")).unwrap();
    let chances = classifier.0.probabilities(&[1.5]).unwrap();
    assert_abs_diff_eq!(chances[..], classifier.1[..], epsilon = 1e-9);
    assert_eq!(kinds.predict(&7), Some(&3));
    for (mut forecaster, expected) in forecasters {
        [1, 0].iter().try_for_each(|winner| forecaster.observe(winner)).unwrap();
        let chances: Vec<f64> = forecaster.probabilities().map(|(_, chance)| chance).collect();
        assert_abs_diff_eq!(chances[..], expected[..], epsilon = 1e-9);
    }
}

/// The paths of `value` and of all inside it; of a long list, only the start.
fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
    let mut visit =
        |key: &dyn std::fmt::Display, inner| pointers(inner, format!("{path}/{key}"), found);
    match value {
        Value::Array(items) => items.iter().take(4).enumerate().for_each(|(at, it)| visit(&at, it)),
        Value::Object(fields) => fields.iter().for_each(|(name, it)| visit(name, it)),
        _ => {}
    }
    found.push(path);
}

/// Damages each part of `model` in many ways. What still loads must pass `works`.
fn damage<T: Serialize + DeserializeOwned>(model: &T, works: impl Fn(T)) {
    let (saved, mut paths) = (to_value(model).unwrap(), Vec::new());
    pointers(&saved, String::new(), &mut paths);
    let numbers = json!([null, -1, 0, 1, 2, 65, u64::MAX, 1e-300, 1e199, -1e199, 1e308]);
    let (mut refused, mut tried) = (0, 0);
    for path in paths {
        let mut wrongs = numbers.as_array().unwrap().clone();
        if let Some(Value::Array(items)) = saved.pointer(&path) {
            wrongs.extend([json!([]), json!(items.get(1..)), json!([&items[..], items].concat())]);
        }
        for wrong in wrongs {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(&path).unwrap() = wrong;
            tried += 1;
            from_value(damaged).map_or_else(|_| refused += 1, &works);
        }
    }
    assert!(refused > tried / 3, "only {refused} of {tried} were refused");
}

fn assert_is_distribution(chances: impl Iterator<Item = f64>) {
    let total: f64 = chances.sum();
    assert_abs_diff_eq!(total, 1.0, epsilon = 1e-9);
}

#[test]
fn a_damaged_model_is_refused_or_still_gives_probabilities() {
    for players in [2, 3] {
        damage(&classifier(players), |model| {
            let row = vec![1e100; model.features()];
            assert_is_distribution(model.probabilities(&row).unwrap().into_iter());
        });
        for options in every_setup() {
            damage(&options.lags(2).fit(&sticky(40, players, 0.5)).unwrap(), |mut model| {
                for winner in [0, 1, 9] {
                    assert!(model.predict().is_some());
                    let known = model.probabilities().map(|(_, chance)| chance);
                    assert_is_distribution(known.chain([model.newcomer_probability()]));
                    model.observe(&winner).unwrap();
                }
            });
        }
    }
    let by_kind = ForecastOptions::new().lags(1).fit_by_kind(&[0, 1], &[0, 1]).unwrap();
    damage(&by_kind, |mut model: KindForecaster<u32, u32>| model.observe(&5, &5).unwrap());
}

#[test]
fn errors_name_the_version_or_the_damage() {
    let later = r#"{"version": 2, "model": "unknown"}"#;
    let error = from_str::<Forecaster<u32>>(later).unwrap_err().to_string();
    assert!(error.starts_with("the model has format version 2, but this release reads 1"));

    let mut saved = to_value(classifier(2)).unwrap();
    saved["model"]["classes"] = json!([1, 0]);
    let error = from_value::<Classifier<u32>>(saved).unwrap_err().to_string();
    assert_eq!(error, "the model is damaged: bad classes");
}

#[test]
fn an_evaluation_serializes_labels_and_messages() {
    let found =
        to_value(Backtest::default().run_by_kind(&["gpu"; 40], &["C"; 40]).unwrap()).unwrap();
    assert_eq!((&found["next"], &found["shares"]), (&json!("C"), &json!({"C": 1.0})));
    assert_eq!(found["kinds"]["gpu"]["baselines"]["last_winner"]["accuracy"], 1.0);
    assert!(found["warnings"][0].as_str().unwrap().starts_with("only one player"));
}
