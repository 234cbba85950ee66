//! Prediction does not allocate.

#[path = "models/common.rs"]
mod common;

use std::hint::black_box;

use allocation_counter::measure;
use allotment_logistic::Regression;
use common::{every_setup, sticky};

#[test]
fn forecasters_predict_without_allocating() {
    for (options, players) in every_setup().into_iter().flat_map(|it| [(it, 2), (it, 4)]) {
        let forecaster = options.fit(&sticky(200, players, 0.5)).unwrap();
        let used = measure(|| {
            black_box((forecaster.predict(), forecaster.probability(&1)));
            black_box(forecaster.probabilities().map(|(_, chance)| chance).sum::<f64>());
        });
        assert_eq!(used.count_total, 0);
    }
}

#[test]
fn classifiers_predict_without_allocating() {
    let model = Regression::new().fit(&[[0.0], [1.0], [2.0]], &[0, 1, 2]).unwrap();
    let used = measure(|| {
        _ = black_box((model.predict(&[0.5]), model.probabilities_into(&[0.5], &mut [0.0; 3])));
    });
    assert_eq!(used.count_total, 0);
    assert_eq!(measure(|| _ = black_box(model.probabilities(&[0.5]))).count_total, 1);
}
