//! Planners that were stored.

use allotment_planner::{JobState, Planner};

use crate::{as_estimated, secs, serve};

const VERSION_1: &str = include_str!("saved-v1.json");
/// Saved at 12 s by f0aa31d: two jobs run, a plan holds most others, and one came after it.
const PIPELINE: &str = include_str!("saved-pipeline-v1.json");

fn restore(text: &str) -> serde_json::Result<Planner<String, String>> {
    serde_json::from_str(text)
}

#[test]
fn a_planner_of_version_1_goes_on_where_it_stopped() {
    let mut planner = restore(VERSION_1).unwrap();
    let states = ["fetch", "load", "train", "flaky"].map(|job| planner.state(job).unwrap());
    assert_eq!(
        states,
        [JobState::Finished, JobState::Running, JobState::Blocked, JobState::Waiting]
    );
    assert_eq!(planner.dispatch(secs(20)).next_call, Some(secs(40)));

    planner.finish_attempt("load", 3).unwrap();
    let flaky = planner.dispatch(secs(40)).started.remove(0);
    assert_eq!((&*flaky.job, &*flaky.machine, flaky.attempt), ("flaky", "cpu", 4));
    let train = planner.dispatch(secs(45)).started.remove(0);
    assert_eq!((&*train.job, &*train.machine, train.end), ("train", "gpu", secs(145)));
}

#[test]
fn a_damaged_or_newer_planner_is_refused() {
    let compact = serde_json::from_str::<serde_json::Value>(VERSION_1).unwrap().to_string();
    for (old, new, cause) in [
        (
            r#""version":1"#,
            r#""version":3"#,
            "has version 3, and this release reads versions 1 to 2",
        ),
        (r#""attempts":3"#, r#""attempts":2"#, "job \"load\" is in a state"),
        (r#""id":"cpu""#, r#""id":"gpu""#, "there is a machine \"gpu\" already"),
        (r#"[["load","#, r#"[["lode","#, "there is no job \"lode\""),
        (r#"[["load","#, r#"[["train","#, "cycle"),
        (r#""speed":2.0"#, r#""speed":-2.0"#, "has speed -2"),
    ] {
        assert!(compact.contains(old), "{old}");
        let error = restore(&compact.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_pipeline_of_version_1_runs_to_its_end_as_it_was_planned() {
    let mut planner = restore(PIPELINE).unwrap();
    let states = ["fetch", "broken", "orphan", "train"].map(|job| planner.state(job).unwrap());
    assert_eq!(
        states,
        [JobState::Finished, JobState::Failed, JobState::Skipped, JobState::Blocked]
    );
    let running = Vec::from(["align-a", "align-b"].map(|job| planner.attempt(job).unwrap()));
    let places = Vec::from_iter(running.iter().map(|it| (&*it.machine, it.end, it.attempt)));
    assert_eq!(places, [("big", secs(110), 4), ("small", secs(130), 5)]);

    let starts = serve(&mut planner, 12, as_estimated);
    for (job, machine, start) in [
        ("index", "small", 37),
        ("flaky", "big", 60),
        ("call-a", "big", 130),
        ("train", "big", 170),
        ("nightly", "big", 450),
    ] {
        assert_eq!((&*starts[job].machine, starts[job].start), (machine, secs(start)), "{job}");
    }
    assert_eq!(Vec::from_iter(planner.waiting()), ["huge"]);
}

#[test]
fn a_format_without_keys_holds_either_version() {
    let keyed: serde_json::Value = serde_json::from_str(PIPELINE).unwrap();
    let keys = [
        "version",
        "objective",
        "move_cost",
        "patience",
        "attempts",
        "shared",
        "machines",
        "jobs",
        "ended",
    ];
    let old: Planner<String, String> =
        serde_json::from_value(keys.map(|key| keyed[key].clone()).into()).unwrap();
    let keyed = serde_json::to_value(&old).unwrap();
    assert_eq!(keyed, serde_json::to_value(restore(PIPELINE).unwrap()).unwrap());
    let new: Planner<String, String> =
        serde_json::from_value(["version", "state"].map(|key| keyed[key].clone()).into()).unwrap();
    assert_eq!(serde_json::to_value(new).unwrap(), keyed);
}

#[test]
fn a_shared_cluster_of_version_2_goes_on_where_it_stopped() {
    let mut planner = restore(include_str!("saved-v2.json")).unwrap();
    assert_eq!(planner.stats().tenants["students"].used["gpu"], 0.5);
    let decided = planner.dispatch(secs(20));
    assert_eq!((&*decided.preempted[0].job, decided.started[0].nodes.len()), ("notebook", 2));
    let report = &serve(&mut planner, 20, as_estimated)["report"];
    assert_eq!(report.start, decided.started[0].end + secs(3));
    assert_eq!(report.end - report.start - report.setup, secs(7));
}
