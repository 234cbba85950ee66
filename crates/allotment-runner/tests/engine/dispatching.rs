//! Jobs that start when the plan starts them.

use allotment::io::{Batch, ReadOptions};
use allotment_runner::{Request, Runner};
use serde_json::json;

use crate::{Scripted, Site, on_cores, runner, timeline, timeline_of};

#[test]
fn a_late_job_leaves_no_core_idle() {
    // By the plan, `slow` ends first and the rest share both cores.
    let mut jobs = Vec::from_iter(
        ["a", "b", "c", "d"].map(|it| json!({"name": it, "work": 10, "command": "10"})),
    );
    jobs.push(json!({"name": "slow", "work": 1, "command": "45"}));
    jobs.push(json!({"name": "tail", "work": 30, "after": ["slow"], "command": "30"}));
    let report = Site::new(Scripted::default()).run(&runner(&on_cores(2, json!(jobs))));
    assert_eq!(report.makespan.round(), 75.0);
    assert!(report.jobs[..4].iter().all(|it| it.end < Some(45.0)), "{:?}", timeline(&report));
}

#[test]
fn a_release_is_kept_and_a_late_job_still_runs() {
    let jobs = json!([{"name": "a", "work": 5, "release": 30, "deadline": 30, "command": "5"}]);
    let report = Site::new(Scripted::default()).run(&runner(&on_cores(1, jobs)));
    assert_eq!(timeline(&report), ["a done 1 30-35"]);
    assert!(report.jobs[0].late);
}

#[test]
fn a_machine_is_used_only_when_it_is_free() {
    let file = json!({"machines": [
        {"name": "busy", "busy_until": [30], "tags": ["x"]},
        {"name": "closing", "windows": [{"from": 0, "until": 100}], "tags": ["y"]}], "jobs": [
        {"name": "a", "work": 1, "requires": ["x"], "command": "1"},
        {"name": "b", "work": 200, "requires": ["y"], "command": "1"}]});
    assert_eq!(timeline_of(&file), ["a done 1 30-31", "b skipped 0"]);
}

#[test]
fn only_failures_use_up_retries() {
    let jobs = json!([
        {"name": "bad", "work": 1, "command": "1:fail"},
        {"name": "child", "work": 1, "after": ["bad"], "command": "1"},
        {"name": "cursed", "work": 1, "command": "1:lost"},
        {"name": "unlucky", "work": 1, "command": "1:lost 1:lost 1:fail 1"}]);
    let report = Site::new(Scripted::default()).run(&runner(&on_cores(4, jobs)).with_retries(1));
    let expected =
        ["bad failed 2 1-2", "child skipped 0", "cursed failed 10 9-10", "unlucky done 4 3-4"];
    assert_eq!(timeline(&report), expected);
}

#[test]
fn a_job_is_told_the_cores_of_its_mode() {
    let modes = json!([{"work": 40, "needs": {"cores": 2}}, {"work": 15, "needs": {"cores": 8}}]);
    for (cores, mode, told) in [(4, 0, "2"), (8, 1, "8")] {
        let file = on_cores(cores, json!([{"name": "a", "modes": modes, "command": "1"}]));
        let mut site = Site::new(Scripted::default());
        assert_eq!(site.run(&runner(&file)).jobs[0].mode, Some(mode));
        let variable = ("ALLOTMENT_CORES".to_owned(), told.to_owned());
        assert!(site.backend.given[0].environment.contains(&variable));
    }
}

#[test]
fn a_lag_holds_in_a_queue_too_and_across_an_interruption() {
    let file = on_cores(
        2,
        json!([
        {"name": "a", "work": 10, "command": "10"},
        {"name": "b", "work": 10, "after": [{"job": "a", "lag": 30}], "command": "10"}]),
    );
    for stop in [20, 100] {
        for backend in [Scripted::default(), Scripted::with_queue(9, 0.0)] {
            let mut site = Site::new(backend);
            let mut report = site.run_until(&runner(&file), stop, Request::Stop);
            if report.interrupted {
                report = site.run(&runner(&file));
            }
            assert_eq!(timeline(&report), ["a done 1 0-10", "b done 1 40-50"]);
        }
    }
}

#[test]
fn rules_that_a_run_cannot_keep_are_refused_by_name() {
    for (key, value, name) in [
        ("fixed_start", json!(5), "fixed starts"),
        ("spends", json!({"usd": 1}), "budgets"),
        ("family", json!("go"), "set-up times"),
    ] {
        let mut file = json!({"machines": [{"name": "m"}], "jobs": [{"name": "a", "work": 1, "command": "1"}]});
        file["jobs"][0][key] = value;
        match key {
            "spends" => file["budgets"] = json!({"usd": 9}),
            "family" => {
                file["setups"] = json!({"*": {"*": 60}});
                file["machines"][0]["family"] = json!("rust");
            }
            _ => {}
        }
        let batch = Batch::read(file.to_string().as_bytes(), &ReadOptions::new()).unwrap();
        let refusal = Runner::new(&batch).unwrap_err().to_string();
        assert!(refusal.contains(name), "{refusal}");
    }
}
