//! Jobs that are submitted ahead.

use std::time::Duration;

use allotment_runner::Request;
use serde_json::{Value, json};

use crate::{Scripted, Site, on_cores, runner, timeline};

fn chain(scripts: [&str; 3]) -> Value {
    on_cores(
        4,
        json!([
        {"name": "a", "work": 10, "command": scripts[0]},
        {"name": "b", "work": 10, "after": ["a"], "command": scripts[1]},
        {"name": "c", "work": 10, "after": ["b"], "command": scripts[2]}]),
    )
}

#[test]
fn a_chain_waits_in_the_queue_once_unless_the_cap_holds_it_back() {
    for (cap, end, last_wait) in [(3, 90.0, 0.0), (1, 210.0, 60.0)] {
        let mut site = Site::new(Scripted::with_queue(cap, 60.0));
        let report = site.run(&runner(&chain(["10"; 3])));
        assert_eq!((report.makespan.round(), site.backend.most_open), (end, cap));
        assert_eq!(
            Vec::from_iter(report.jobs.iter().map(|it| it.wait.unwrap().round())),
            [60.0, last_wait, last_wait]
        );
    }
}

#[test]
fn what_is_queued_behind_a_failure_waits_for_the_retry_or_is_skipped() {
    let mut site = Site::new(Scripted::with_queue(9, 0.0));
    let report = site.run(&runner(&chain(["10:fail 10", "10:fail", "10"])).with_retries(1));
    assert_eq!(timeline(&report), ["a done 2 10-20", "b failed 2 30-40", "c skipped 0"]);
}

#[test]
fn a_limit_that_was_too_short_uses_no_retry_and_is_told_to_the_next_attempt() {
    let mut site = Site::new(Scripted::with_queue(9, 0.0));
    assert_eq!(
        timeline(&site.run(&runner(&chain(["60:short 70", "1", "1"]))))[0],
        "a done 2 60-130"
    );
    let limits = site.backend.given.iter().filter(|it| it.name == "a").map(|it| it.too_short);
    assert_eq!(Vec::from_iter(limits), [None, Some(Duration::from_mins(1))]);
}

#[test]
fn the_run_keeps_the_rules_that_the_queue_does_not_know() {
    let mut file = on_cores(
        4,
        json!([
        {"name": "a", "work": 10, "needs": {"db": 1}, "command": "10"},
        {"name": "b", "work": 10, "needs": {"db": 1}, "release": 5, "command": "10"},
        {"name": "c", "work": 10, "release": 40, "command": "10"}]),
    );
    file["resources"] = json!({"db": 1});
    let report = Site::new(Scripted::with_queue(9, 0.0)).run(&runner(&file));
    assert_eq!(timeline(&report), ["a done 1 0-10", "b done 1 10-20", "c done 1 40-50"]);
}

#[test]
fn queued_jobs_are_adopted_unless_their_ground_has_changed() {
    for (middle, given, end) in [("10", 3, 30.0), ("20", 5, 40.0)] {
        let mut site = Site::new(Scripted::with_queue(9, 0.0));
        let left = site.run_until(&runner(&chain(["10"; 3])), 5, Request::Detach);
        assert_eq!(timeline(&left), ["a running 1", "b waiting 0", "c waiting 0"]);
        let report = site.run(&runner(&chain(["10", middle, "10"])));
        assert_eq!((site.backend.given.len(), report.makespan.round()), (given, end));
    }
}
