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
    assert_has(&folder.text("delay waits --quantile 0.9", 0), &["No guarantee: at least 90%"]);
}

#[test]
fn thinning_hides_no_measured_fact() {
    let waits = String::from_iter((0..1000).map(|at| if at % 10 == 5 { "869\n" } else { "1\n" }));
    let folder = Folder::with(&[("waits", &waits)]);
    let report = folder.json("delay waits --threshold 300 --thin 10", 0);
    for (key, fact) in [("count", 1000.0), ("kept", 100.0), ("max", 869.0), ("exceeded", 100.0)] {
        assert_near(&report[key], fact);
    }
    assert!(report["upper_limit"].as_f64().unwrap() > 0.1);
}

#[test]
fn a_quantile_is_promised_in_a_sentence_with_its_unit() {
    // 1 to 306 in an order without a pattern.
    let mut waits = Vec::from_iter(1..=306_u64);
    waits.sort_by_key(|wait| wait.pow(5) % 1_000_003);
    let waits = String::from_iter(waits.iter().map(|wait| format!("{wait}.01\n")));
    let folder = Folder::with(&[("waits.csv", &format!("wait (ms)\n{waits}"))]);
    let text = folder.text("delay waits.csv --quantile 0.99 --plot tail.svg", 0);
    let promise = "With 95% confidence, at least 99% of delays are 306.1 ms or less.";
    assert!(text.starts_with(promise), "{text}");
    assert_has(&text, &["column wait (ms)", "unit ms", "Cantelli", "Markov"]);
    assert_has(&folder.words_of("tail.svg"), &[promise]);
    let report = folder.json("delay waits.csv --quantile 0.99", 0);
    assert_near(&report["promise"], 306.01);
    assert!(report.get("upper_limit").is_none());

    assert_has(&folder.text("delay waits.csv --quantile 0.999", 0), &["No promise yet", "2995"]);
    assert!(folder.json("delay waits.csv --quantile 0.999 --threshold 9", 0)["promise"].is_null());
}

#[test]
fn a_failed_request_is_no_fast_answer() {
    let rows = |good: &str, bad: &str| [good.repeat(9), bad.to_owned()].concat().repeat(60);
    let jmeter = "timeStamp,elapsed,success\n".to_owned()
        + &rows("1700000000000,80,true\n", "1700000000000,3,false\n");
    let k6 = "metric_name,metric_value,status\n".to_owned()
        + &rows("http_req_duration,80,200\n", "http_req_duration,0,0\n");
    let refused = "timeStamp,elapsed,success\n1700000000000,3,false\n";
    let folder =
        Folder::with(&[("jmeter.csv", &jmeter), ("k6.csv", &k6), ("refused.csv", refused)]);
    for file in ["jmeter.csv", "k6.csv"] {
        let text = folder.text(&format!("delay {file} --plot tail.svg"), 0);
        assert_has(&text, &["No promise for 99% of delays: 60 of 600 requests failed."]);
        let report = folder.json(&format!("delay {file} --quantile 0.5 --threshold 1s"), 0);
        for (key, expected) in
            [("promise", 80.0), ("exceeded", 60.0), ("failed", 60.0), ("mean", 80.0)]
        {
            assert_near(&report[key], expected);
        }
    }
    folder.refuses("delay refused.csv", "requests failed");
}

#[test]
fn a_request_of_jmeter_counts_once() {
    let header = "timeStamp,elapsed,label,responseMessage,threadName\n";
    let requests = "1,40,login,OK,t1\n1,15,login-0,Found,t1\n1,25,login-1,OK,t1\n1,60,cart,OK,t1\n";
    let transaction =
        "1,100,buy,\"Number of samples in transaction : 2, number of failing samples : 0\",t1\n";
    let folder = Folder::with(&[
        ("both.csv", &[header, requests, transaction].concat()),
        ("parents.csv", &[header, transaction].concat()),
    ]);
    assert_near(&folder.json("delay both.csv", 0)["mean"], 50.0);
    assert_near(&folder.json("delay parents.csv", 0)["mean"], 100.0);
}

#[test]
fn load_test_reports_are_read_by_their_response_times() {
    let k6 = "metric_name,timestamp,metric_value,status\nhttp_reqs,1700000000,1,200\n\
              http_req_duration,1700000000,120.5,200\nhttp_req_waiting,1700000000,80,200\n\
              data_received,1700000000,90000,\n";
    let folder = Folder::with(&[
        ("jmeter.csv", "timeStamp,elapsed,Latency\n1700000000000,900,40\n"),
        ("k6.csv", k6),
        ("mixed.csv", "metric,value\nwait,3\nbytes,900\n"),
    ]);
    for (arguments, column, longest) in [
        ("jmeter.csv", "elapsed", 900.0),
        ("jmeter.csv --column Latency", "Latency", 40.0),
        ("k6.csv", "http_req_duration", 120.5),
        ("k6.csv --column metric_value", "http_req_duration", 120.5),
        ("k6.csv --column http_req_waiting", "http_req_waiting", 80.0),
    ] {
        let report = folder.json(&format!("delay {arguments} --threshold 1s"), 0);
        assert_eq!([&report["column"], &report["unit"]], [column, "ms"]);
        assert_eq!([&report["max"], &report["threshold"]], [longest, 1000.0]);
    }
    folder.refuses("delay mixed.csv", r#"the metrics "wait", "bytes" are mixed"#);
    folder.refuses("delay k6.csv --column nothing", "no column or metric");
    assert_eq!(folder.json("delay mixed.csv --column wait", 0)["max"], 3.0);
}

#[test]
fn any_samples_can_be_drawn() {
    let folder = Folder::with(&[]);
    for samples in ["0", "5\n5\n5", "0\n1e-12\n1e-12\n1e15"] {
        for threshold in ["1e-15", "5", "1e18"] {
            folder.run(&format!("delay - --threshold {threshold} --plot tail.svg"), samples, 0);
            assert_has(&folder.words_of("tail.svg"), &["upper limit", "100%"]);
        }
        folder.run("delay - --quantile 0.1 --plot tail.svg", samples, 0);
        assert_has(&folder.words_of("tail.svg"), &["upper limit"]);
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
