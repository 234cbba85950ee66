//! Logistic regression against statsmodels 0.15 and scikit-learn 1.9, and on awkward data.

use allotment_logistic::{
    Classifier, LogisticError, MAX_CLASSES, MAX_FEATURES, Regression, Separation, Warning,
};
use approx::assert_abs_diff_eq;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn table<T>(cell: impl Fn(u32) -> T) -> Vec<T> {
    (0..60).map(cell).collect()
}

fn rows() -> Vec<[f64; 3]> {
    table(|i| [i * 7 % 11, i * 5 % 13, i * 3 % 7].map(f64::from))
        .into_iter()
        .map(|[a, b, c]| [a / 2.0, b - 6.0, 100.0 + 10.0 * c])
        .collect()
}

fn two_classes() -> Vec<u32> {
    table(|i| u32::from(i * 7 % 11 + i * i % 9 > 8))
}

fn three_classes() -> Vec<u32> {
    table(|i| (i * 7 % 11 + i * i % 9 + i * 5 % 13 / 4) / 7 % 3)
}

/// Each output's intercept, then its coefficients.
fn flat<L>(model: &Classifier<L>) -> Vec<f64> {
    let outputs = model.intercepts().iter().zip(model.coefficients());
    outputs.flat_map(|(&intercept, rest)| [&[intercept], &rest[..]].concat()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_abs_diff_eq!(found, expected, epsilon = 1e-7);
}

#[test]
fn coefficients_without_a_penalty_equal_statsmodels() {
    let model = Regression::new().l2(0.0).fit(&rows(), &two_classes()).unwrap();
    assert_close(&flat(&model), &[-1.654465084, 1.08835386, 0.052657485, -0.011848201]);
    assert_close(&[model.report().log_loss], &[0.464272895]);
    assert_eq!((model.report().converged, model.report().separation), (true, None));

    // statsmodels measures each class from the first.
    let all = flat(&Regression::new().l2(0.0).fit(&rows(), &three_classes()).unwrap());
    let gaps: Vec<f64> = (4..12).map(|at| all[at] - all[at % 4]).collect();
    assert_close(&gaps[..4], &[-3.622386876, 1.725292278, 0.155076034, 0.010362541]);
    assert_close(&gaps[4..], &[-12.667740504, 3.129204057, 0.348376242, 0.030538592]);
}

#[test]
fn coefficients_with_a_penalty_equal_scikit_learn() {
    let fit = |labels: Vec<u32>| flat(&Regression::new().fit(&rows(), &labels).unwrap());
    assert_close(&fit(two_classes()), &[-1.523978572, 1.014902889, 0.047869558, -0.011255839]);
    let expected = [
        [4.461088424, -1.333170793, -0.145497164, -0.011261009],
        [1.540160845, 0.113451297, -0.007255106, -0.003261865],
        [-6.00124927, 1.219719495, 0.15275227, 0.014522874],
    ];
    assert_close(&fit(three_classes()), expected.as_flattened());
}

#[test]
fn coefficients_with_sample_weights_equal_scikit_learn() {
    let weights = table(|i| 1.0 + f64::from(i % 4) / 2.0);
    let fit = |labels: Vec<u32>| {
        flat(&Regression::new().l2(5.0).fit_weighted(&rows(), &labels, &weights).unwrap())
    };
    assert_close(&fit(two_classes()), &[-1.564750556, 1.003711257, 0.039457403, -0.011195485]);
    let expected = [
        [3.491651515, -1.096924087, -0.136878519, -0.007663673],
        [0.926048968, 0.055367136, -0.021759267, 0.000855343],
        [-4.417700483, 1.041556951, 0.158637786, 0.00680833],
    ];
    assert_close(&fit(three_classes()), expected.as_flattened());
}

#[test]
fn a_row_of_weight_zero_is_as_if_absent() {
    let rows = [[0.0], [1.0], [1e90], [2.0]];
    let with = Regression::new().fit_weighted(&rows, &[0, 1, 2, 0], &[1.0, 1.0, 0.0, 1.0]);
    assert_eq!(with, Regression::new().fit(&[[0.0], [1.0], [2.0]], &[0, 1, 0]));
}

#[test]
fn the_positive_class_does_not_depend_on_row_order() {
    let first =
        Regression::new().fit(&[[3.0], [0.0], [1.0], [2.0]], &["b", "a", "a", "b"]).unwrap();
    let other =
        Regression::new().fit(&[[0.0], [3.0], [2.0], [1.0]], &["a", "b", "b", "a"]).unwrap();
    assert_eq!((first.classes(), other.classes()), (&["a", "b"][..], &["a", "b"][..]));
    assert!(first.coefficients()[0][0] > 0.0);
    assert_close(&flat(&first), &flat(&other));
}

#[test]
fn huge_scores_give_probabilities_of_one_and_zero() {
    let model = Regression::new().fit(&[[1.0], [-1.0], [0.0]], &[0, 1, 2]).unwrap();
    let scores_1000_apart = [1000.0 / model.coefficients()[0][0]];
    assert_eq!(model.probabilities(&scores_1000_apart), Ok(vec![1.0, 0.0, 0.0]));
    assert_eq!(model.probabilities(&[-1e100]), Ok(vec![0.0, 1.0, 0.0]));
}

#[test]
fn units_and_useless_features_do_not_change_the_fit() {
    for labels in [two_classes(), three_classes()] {
        let plain = Regression::new().l2(0.0).fit(&rows(), &labels).unwrap();
        let warp =
            |&[a, b, c]: &[f64; 3]| [a * 1e-60, b * 1e80, c + 1.7e9, 0.1, 0.0, a, a - 2.0 * b];
        let warped: Vec<_> = rows().iter().map(warp).collect();
        let model = Regression::new().l2(0.0).fit(&warped, &labels).unwrap();
        assert_eq!(model.report().warning(), None);
        for (row, warped) in rows().iter().zip(&warped) {
            assert_close(&model.probabilities(warped).unwrap(), &plain.probabilities(row).unwrap());
        }
    }
}

#[test]
fn no_features_give_the_frequencies() {
    let model = Regression::new().fit(&[[0.0; 0]; 4], &['a', 'b', 'b', 'b']).unwrap();
    assert_close(&model.probabilities(&[]).unwrap(), &[0.25, 0.75]);
}

#[test]
fn separation_is_reported_and_a_penalty_cures_it() {
    let rows = [[0.0], [1.0], [2.0], [2.0], [3.0], [4.0]];
    for (labels, separation) in [
        ([0, 0, 0, 0, 1, 1], Some(Separation::Complete)),
        ([0, 0, 1, 1, 2, 2], Some(Separation::Complete)),
        ([0, 0, 0, 1, 1, 1], Some(Separation::Partial)),
        ([0, 1, 0, 1, 2, 2], Some(Separation::Partial)),
        ([0, 1, 0, 1, 0, 1], None),
    ] {
        let report = *Regression::new().l2(0.0).fit(&rows, &labels).unwrap().report();
        assert_eq!(report.separation, separation, "{labels:?}");
        assert_eq!(report.warning(), separation.map(|_| Warning::Separated));
        assert!(report.log_loss.is_finite() && report.iterations < 50);
        assert!(Regression::new().fit(&rows, &labels).unwrap().report().converged);
    }
}

#[test]
fn a_fit_that_is_cut_short_says_so() {
    let model = Regression::new().max_iterations(1).fit(&rows(), &two_classes()).unwrap();
    assert_eq!(model.report().iterations, 1);
    assert_eq!(model.report().warning(), Some(Warning::NotConverged));
}

/// Heavy tails make plain Newton steps overshoot; the last shapes take conjugate gradients.
#[test]
fn the_gradient_vanishes_on_random_data() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    let small = (0..120).map(|at| (8 + at % 40, 1 + at % 5, 2 + at % 3));
    for (count, features, classes) in small.chain([(2500, 6, 2), (12, 600, 2), (12, 150, 4)]) {
        let mut heavy = || random.random_range(-1.0..1.0) / random.random_range(0.001..1.0);
        let rows: Vec<Vec<f64>> =
            (0..count).map(|_| (0..features).map(|_| heavy()).collect()).collect();
        let labels: Vec<usize> = (0..count).map(|row| row % classes).collect();
        let weights: Vec<f64> = (0..count).map(|_| heavy().powi(2)).collect();
        let l2 = 0.01;
        let model = Regression::new().l2(l2).fit_weighted(&rows, &labels, &weights).unwrap();
        assert!(model.report().converged, "{count} x {features}: {:?}", model.report());

        let chances: Vec<_> = rows.iter().map(|row| model.probabilities(row).unwrap()).collect();
        for (class, coefficients) in (0..classes).rev().zip(model.coefficients().iter().rev()) {
            for (feature, coefficient) in coefficients.iter().enumerate() {
                let error = |row: usize| chances[row][class] - f64::from(labels[row] == class);
                let pull = |row: usize| weights[row] * rows[row][feature];
                let slope: f64 = (0..count).map(|row| pull(row) * error(row)).sum();
                let scale: f64 = (0..count).map(|row| pull(row).abs()).sum();
                assert_abs_diff_eq!(slope, -l2 * coefficient, epsilon = 1e-7 * scale);
            }
        }
    }
}

#[test]
fn bad_input_is_named() {
    let message =
        |result: Result<Classifier<usize>, LogisticError>| result.unwrap_err().to_string();
    let fit = |rows: &[&[f64]], labels: &[usize]| message(Regression::new().fit(rows, labels));
    assert_eq!(fit(&[], &[]), "there are no rows to learn from");
    assert_eq!(
        fit(&[&[1.0], &[1.0, 2.0]], &[0, 1]),
        "row 2 has the wrong number of features: 2, not 1"
    );
    assert_eq!(
        fit(&[&[1.0, 2.0], &[1.0, f64::NAN]], &[0, 1]),
        "row 2, feature 2: NaN is not a number within ±1e100"
    );
    assert!(fit(&[&[f64::INFINITY], &[1.0]], &[0, 1]).starts_with("row 1, feature 1: inf"));
    assert_eq!(fit(&[&[1.0]], &[0, 1]), "the number of labels must be 1, not 2");
    assert!(fit(&[&[1.0], &[2.0]], &[1, 1]).starts_with("all rows have the same class"));
    assert!(fit(&[&[0.0; MAX_FEATURES + 1]], &[0]).starts_with("too many features"));
    let many: Vec<usize> = (0..=MAX_CLASSES).collect();
    assert!(fit(&[&[0.0][..]; MAX_CLASSES + 1], &many).starts_with("too many classes"));
    assert!(fit(&[&[0.0; 600][..]; 600], &many[..600]).starts_with("too many coefficients"));
    let tall = Regression::new().fit(&[[0.0]; 140_000], &many[1..].repeat(140));
    assert!(message(tall).starts_with("too many cells"));

    let (rows, labels) = ([[0.0], [1.0]], [0, 1]);
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let weighted = Regression::new().fit_weighted(&rows, &labels, &[1.0, bad]);
        assert!(message(weighted).starts_with("row 2: the weight"));
        assert!(message(Regression::new().l2(bad).fit(&rows, &labels)).starts_with("the L2"));
    }
    let model = Regression::new().fit(&rows, &labels).unwrap();
    assert!(matches!(model.predict(&[]), Err(LogisticError::Ragged { found: 0, .. })));
    assert!(matches!(model.predict(&[f64::NAN]), Err(LogisticError::BadFeature { .. })));
    assert!(model.probabilities_into(&[0.0], &mut [0.0; 3]).is_err());
}
