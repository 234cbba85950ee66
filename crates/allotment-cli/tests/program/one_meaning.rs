//! A file has one meaning, whichever command reads it and whatever flags have no bearing on it.

mod any_file;

use serde_json::{Value, json};

use crate::{Folder, assert_near};

/// A folder with the problem as `p.json`, in which every job has a command for `run`.
fn folder(problem: &Value) -> Folder {
    let mut problem = problem.clone();
    for job in problem["jobs"].as_array_mut().unwrap() {
        job["command"] = json!("true");
    }
    Folder::with(&[("p.json", &problem.to_string())])
}

fn jobs(count: usize, work: u64) -> Vec<Value> {
    Vec::from_iter((0..count).map(|at| json!({"name": format!("j{at}"), "work": work})))
}

#[track_caller]
fn assert_ends_at(problem: &Value, end: f64) {
    let folder = folder(problem);
    for line in ["solve p.json", "run p.json --dry-run"] {
        assert_near(&folder.json(line, 0)["makespan"], end);
    }
}

#[test]
fn a_job_that_names_no_cores_takes_one() {
    let problem =
        json!({"machines": [{"name": "a", "resources": {"cores": 2}}], "jobs": jobs(4, 10)});
    assert_ends_at(&problem, 20.0);
    let folder = folder(&problem);
    assert_near(&folder.json("solve p.json --memory 64GB", 0)["makespan"], 20.0);
    assert_eq!(folder.json("capacity p.json --finish-by 10", 0)["machines"], 2);
}

#[test]
fn a_machine_without_cores_runs_nothing() {
    let machines =
        json!([{"name": "a", "resources": {"cores": 1}}, {"name": "b", "resources": {"cores": 0}}]);
    assert_ends_at(&json!({"machines": machines, "jobs": jobs(3, 10)}), 30.0);
}

#[test]
fn windows_that_meet_stay_apart() {
    let windows = json!([{"from": 0, "until": 10}, {"from": 10, "until": 20}]);
    let folder =
        folder(&json!({"machines": [{"name": "a", "windows": windows}], "jobs": jobs(1, 15)}));
    assert_eq!(folder.json("solve p.json", 1)["status"], "infeasible");
    assert_eq!(folder.json("run p.json --dry-run", 1)["jobs"][0]["state"], "skipped");
    assert_eq!(folder.json("capacity p.json --finish-by 20", 1)["machines"], Value::Null);
}

#[test]
fn a_busy_slot_leaves_the_others_free() {
    let machine = json!({"name": "a", "slots": 4, "busy_until": [1000]});
    assert_ends_at(&json!({"machines": [machine], "jobs": jobs(4, 10)}), 20.0);
}

#[test]
fn the_decimals_of_a_weight_do_not_shrink_a_move_cost() {
    let earlier = r#"{"placed": [{"job": "a", "machine": "m0"}, {"job": "b", "machine": "m0"}]}"#;
    let table = "job,duration,weight\na,10,1\nb,10,1.01\n";
    let folder = Folder::with(&[("p.csv", table), ("plan.json", earlier)]);
    let line = "solve p.csv --machines 2 --objective response --warm-start plan.json --move-cost";
    assert_near(&folder.json(&format!("{line} 50"), 0)["makespan"], 20.0);
    assert_near(&folder.json(&format!("{line} 5"), 0)["makespan"], 10.0);
}

#[test]
fn a_tag_does_not_change_what_check_accepts() {
    let plan = r#"{"placed": [{"job": "x", "machine": "a", "start": 0, "end": 3.33333334}]}"#;
    for requires in [json!([]), json!(["linux"])] {
        let folder = folder(&json!({
            "machines": [{"name": "a", "speed": 3, "tags": ["linux"]}],
            "jobs": [{"name": "x", "work": 10, "requires": requires}],
        }));
        folder.write("plan.json", plan);
        assert_eq!(folder.json("check p.json plan.json", 0)["valid"], true);
    }
}

#[test]
fn every_command_takes_the_history_that_solve_took() {
    let runs = "kind,duration\na,10\na,11\na,9\nb,20\nb,21\nb,19\n";
    let folder = Folder::with(&[("p.csv", "job,kind\nx,a\ny,b\n"), ("h.csv", runs)]);
    let batch = "--machines 1 --history h.csv";
    folder.text(&format!("solve p.csv {batch} -o plan.json"), 0);
    assert_eq!(folder.json(&format!("check p.csv plan.json {batch}"), 0)["valid"], true);
    assert_eq!(folder.json(&format!("capacity p.csv {batch} --finish-by 26"), 0)["machines"], 2);

    let promise = || folder.json(&format!("risk p.csv plan.json {batch}"), 0)["promise"].as_f64();
    let before = promise();
    folder.write("h.csv", &(runs.to_owned() + &"a,40\nb,80\n".repeat(10)));
    assert!(promise().unwrap() > 2.0 * before.unwrap());
}
