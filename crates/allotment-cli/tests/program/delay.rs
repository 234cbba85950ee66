use crate::{Folder, assert_has, assert_near};

#[test]
fn the_limits_are_those_of_the_formulas() {
    let folder = Folder::with(&[("waits.csv", "delay (ms)\n10\n30\n20\n")]);
    let report = folder.json("delay waits.csv --threshold 0.1s --confidence 0.9", 0);
    for (key, expected) in [
        ("count", 3.0),
        ("mean", 20.0),
        ("exceeded", 0.0),
        ("markov", 0.2),
        ("cantelli", 100.0 / (100.0 + 80.0 * 80.0)),
        ("upper_limit", 1.0 - f64::cbrt(0.1)),
    ] {
        assert_near(&report[key], expected);
    }
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
    folder.refuses("delay waits.csv --threshold 0", "--threshold");
}

#[test]
fn dependent_samples_get_no_guarantee() {
    let rising = String::from_iter((0..1000).map(|wait| format!("{wait}\n")));
    let folder = Folder::with(&[("waits", &rising)]);
    let (text, warnings) = folder.run("delay waits --threshold 900 --plot tail.svg", "", 0);
    assert_has(&text, &["100 at or above 900", "no guarantee", "Markov 55.5% estimate"]);
    assert_has(&warnings, &["warning: waits: the samples are autocorrelated"]);
    assert_has(&folder.words_of("tail.svg"), &["of delays reach 900, if they are independent"]);
    assert_eq!(folder.json("delay waits --threshold 900 --thin 10", 0)["count"], 100);
}

#[test]
fn any_samples_can_be_drawn() {
    let folder = Folder::with(&[]);
    for samples in ["0", "5\n5\n5", "0\n1e-12\n1e-12\n1e15"] {
        for threshold in ["1e-15", "5", "1e18"] {
            folder.run(&format!("delay - --threshold {threshold} --plot tail.svg"), samples, 0);
            assert_has(&folder.words_of("tail.svg"), &["upper limit", "100%"]);
        }
    }
}

#[test]
fn a_threshold_with_a_unit_warns_of_delays_without_one() {
    let folder = Folder::with(&[]);
    for (samples, threshold, exceeded, warns) in [
        ("100\n300", "250ms", 2, true),
        ("100\n300", "250", 1, false),
        ("latencyMs\n100\n300", "250ms", 1, false),
        ("0.1s\n0.3s", "250ms", 1, false),
    ] {
        let (text, warnings) = folder.run(&format!("delay - --threshold {threshold}"), samples, 0);
        assert_has(&text, &[&format!("exceeded {exceeded} at")]);
        assert_eq!(warnings.contains("count as seconds"), warns, "{samples}");
    }
}
