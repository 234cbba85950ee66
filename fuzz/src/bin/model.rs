//! Saved models. One that loads must predict, learn, and save and load again.
#![no_main]

use allotment_logistic::{Classifier, Forecaster, KindForecaster};
use serde::Serialize;
use serde::de::DeserializeOwned;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Some(model) = load::<Classifier<String>>(file) {
        assert_distribution(model.probabilities(&vec![1.5; model.features()]).unwrap());
    }
    if let Some(mut model) = load::<Forecaster<String>>(file) {
        for winner in ["a", "newcomer", "b"] {
            let known = model.probabilities().map(|(_, chance)| chance);
            assert_distribution(known.chain([model.newcomer_probability()]).collect());
            model.observe(&winner.to_owned()).unwrap();
        }
        assert_reloads(&model);
    }
    if let Some(mut model) = load::<KindForecaster<String, String>>(file) {
        let kind = "cpu".to_owned();
        model.observe(&kind, &"a".to_owned()).unwrap();
        assert!(model.predict(&kind).is_some());
    }
});

fn load<M: Serialize + DeserializeOwned>(file: &[u8]) -> Option<M> {
    serde_json::from_slice(file).ok().inspect(assert_reloads)
}

fn assert_reloads<M: Serialize + DeserializeOwned>(model: &M) {
    let saved = serde_json::to_string(model).unwrap();
    assert_eq!(serde_json::to_string(&serde_json::from_str::<M>(&saved).unwrap()).unwrap(), saved);
}

fn assert_distribution(chances: Vec<f64>) {
    assert!(chances.iter().all(|chance| (0.0..=1.0).contains(chance)), "{chances:?}");
    assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{chances:?}");
}
