use allotment::capacity::{CapacityOptions, cheapest_mix};
use allotment::io::{Batch, ReadOptions};
use allotment::{SolveOptions, Status, solve_batch};
use serde_json::{Value, json};

use crate::simulate::PARALLEL_LOG;
use crate::{FIVE_JOBS, Folder, assert_has};

fn machines(folder: &Folder, arguments: &str, status: i32) -> (Option<u64>, bool) {
    let found = folder.json(&format!("capacity {arguments}"), status);
    (found["machines"].as_u64(), found["proved"] == true)
}

#[test]
fn the_fewest_machines_come_with_a_proof() {
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS)]);
    for (time, count) in
        [("12", 1), ("11.9", 2), ("6", 2), ("5.9", 3), ("4", 4), ("3", 5), ("0.1min", 2)]
    {
        assert_eq!(
            machines(&folder, &format!("jobs.csv --finish-by {time}"), 0),
            (Some(count), true),
            "{time}"
        );
    }
    assert_eq!(machines(&folder, "jobs.csv --finish-by 2", 1), (None, true));
    let text = folder.text("capacity jobs.csv --finish-by 6 --plot curve.svg", 0);
    assert_has(&text, &["With 2 machines the batch is done by 6. It is proved that 1 cannot"]);
    assert_has(&folder.words_of("curve.svg"), &["Makespan", "machines"]);
}

#[test]
fn a_pipeline_keeps_its_order_and_its_needs() {
    let table = "job,minutes,cores,after\na,10,4,\nb,20,3,a\nc,20,3,a\nd,20,1,a\n";
    let folder = Folder::with(&[("jobs.csv", table)]);
    assert_eq!(machines(&folder, "jobs.csv --cores 4 --finish-by 30", 0), (Some(2), true));
    assert_eq!(machines(&folder, "jobs.csv --cores 4 --finish-by 1h", 0), (Some(1), true));
    assert_eq!(machines(&folder, "jobs.csv --cores 4 --finish-by 29", 1), (None, true));
}

#[test]
fn machines_of_several_speeds_are_taken_fastest_first_and_others_are_refused() {
    let speeds = r#"{"machines": [{"name": "a"}, {"name": "b", "speed": 4}, {"name": "c", "speed": 2}],
        "jobs": [{"name": "x", "work": 8}, {"name": "y", "work": 4}]}"#;
    let folder = Folder::with(&[("speeds.json", speeds), ("matrix.csv", "job,a,b\nx,1,2\n")]);
    assert_eq!(machines(&folder, "speeds.json --finish-by 2", 0), (Some(2), true));
    folder.refuses("capacity matrix.csv --finish-by 9", "its own duration on each machine");
    folder.refuses("capacity speeds.json --finish-by soon", "--finish-by");
}

#[test]
fn the_fewest_processors_hold_every_job_and_keep_the_wait() {
    let folder = Folder::with(&[("log.swf", PARALLEL_LOG)]);
    let processors = |wait| {
        let found =
            folder.json(&format!("capacity --trace log.swf --policy fcfs --p95-wait {wait}"), 0);
        found["processors"].as_u64().unwrap()
    };
    assert_eq!(["1h", "4.5", "0"].map(processors), [5, 8, 13]);
    let text = folder.text("capacity --trace log.swf --p95-wait 0 --plot curve.svg", 0);
    assert_has(&text, &["With 13 processors", "With 12 they do not"]);
    assert_has(&folder.words_of("curve.svg"), &["95th percentile of the wait, in seconds"]);
    folder.refuses("capacity --trace log.swf --p95-wait 0 --cores 4", "cannot be used with");
}

#[test]
fn a_promise_takes_more_machines_and_a_history_gives_the_times() {
    let runs = String::from_iter((0..40).map(|run| format!("build,{}\n", 70 + run * 37 % 61)));
    let jobs = String::from_iter((0..8).map(|job| format!("j{job},build\n")));
    let (runs, jobs) = (format!("kind,duration\n{runs}"), format!("job,kind\n{jobs}"));
    let folder = Folder::with(&[("runs.csv", &runs), ("jobs.csv", &jobs)]);
    let question = "jobs.csv --history runs.csv --finish-by 420";
    assert_eq!(machines(&folder, question, 0), (Some(2), true));
    let found = folder.json(&format!("capacity {question} --confidence 0.95"), 0);
    assert_eq!((&found["machines"], &found["proved"]), (&json!(3), &json!(false)));
    let promise = |machines: usize| found["curve"][machines - 1]["promise"].as_f64().unwrap();
    assert!(promise(3) <= 420.0 && 420.0 < promise(2), "{found}");
}

#[test]
fn priced_machines_give_the_cheapest_mix() {
    let kinds = r#"{"machines": [{"name": "small", "price": 0.1, "resources": {"cores": 1}},
        {"name": "large", "price": 0.3, "resources": {"cores": 4}}]}"#;
    let jobs = "job,hours,cv\na,1,0.1\nb,1,0.1\nc,1,0.1\nd,1,0.1\ne,1,0.1\n";
    let folder = Folder::with(&[("kinds.json", kinds), ("jobs.csv", jobs)]);
    let ask = |more: &str, status| {
        let found = folder.json(&format!("capacity jobs.csv --cluster kinds.json {more}"), status);
        json!([found["mix"], found["cost"], found["cost_bound"], found["proved"]])
    };
    assert_eq!(ask("--finish-by 9", 0), json!([{"large": 1, "small": 1}, 0.4, 0.4, true]));
    assert_eq!(ask("--finish-by 0.9", 1), json!([null, null, null, true]));
    let promised = ask("--finish-by 2 --confidence 0.9", 0);
    assert!(promised[1].as_f64() > Some(0.44) && promised[2].is_null(), "{promised}");

    let line = "capacity jobs.csv --cluster kinds.json --finish-by 1h";
    let text = folder.text(&format!("{line} --plot cost.svg"), 0);
    assert_has(&text, &["With 1 × large + 1 × small the batch is done by 1 h, for 0.4."]);
    assert_has(&folder.words_of("cost.svg"), &["cheapest in time", "done after, in minutes"]);

    // A machine that costs nothing is there once.
    folder.write("kinds.json", &kinds.replace("0.3", "0"));
    assert_eq!(ask("--finish-by 1", 0), json!([{"large": 1, "small": 1}, 0.1, 0.1, true]));
    folder.write("kinds.json", &kinds.replace(r#""price": 0.3,"#, ""));
    folder.refuses(line, r#"machine "large" has no price"#);
}

#[test]
fn the_cheapest_mix_and_its_bound_agree_with_trying_every_mix() {
    const JOBS: u64 = 4;
    let read = |machines: &[Value], jobs: &[Value]| {
        let file = json!({"machines": machines, "jobs": jobs}).to_string();
        Batch::read(file.as_bytes(), &ReadOptions::new()).unwrap()
    };
    let mut state = 1_u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % limit
    };
    for _ in 0..8 {
        let kinds = [(2, 1), (4, 2)].map(|(cores, speed)| (cores, speed, 1 + below(3 * cores)));
        let machine = |kind: usize, copy| {
            let (cores, speed, price) = kinds[kind];
            json!({"name": format!("{kind}.{copy}"), "speed": speed, "price": price, "resources": {"cores": cores}})
        };
        let jobs = Vec::from_iter((0..JOBS).map(|job| {
            let after = (0..job).filter(|_| below(4) == 0);
            let after = Vec::from_iter(after.map(|it| json!({"job": format!("j{it}"), "lag": 600})));
            json!({"name": format!("j{job}"), "work": 1800 * (1 + below(6)), "needs": {"cores": 1 + below(3)}, "after": after})
        }));
        let limit = 3600 + 1800 * below(8);
        let mixes = (0..=JOBS).flat_map(|a| (0..=JOBS).map(move |b| [a, b])).skip(1);
        let costs = mixes.filter_map(|counts| {
            let copies =
                (0..2).flat_map(|kind| (0..counts[kind]).map(move |copy| machine(kind, copy)));
            let solved =
                solve_batch(read(&Vec::from_iter(copies), &jobs), &SolveOptions::new()).unwrap();
            let end = solved.batch().time_scale().to_f64(solved.outcome().makespan());
            let price = counts[0] * kinds[0].2 + counts[1] * kinds[1].2;
            let is_in_time = solved.outcome().status() == Status::Optimal && end <= limit as f64;
            is_in_time.then(|| price as f64 * end / 3600.0)
        });
        let least = costs.reduce(f64::min);

        let batch = read(&[machine(0, 0), machine(1, 0)], &jobs);
        let found = cheapest_mix(&batch, limit as f64, &CapacityOptions::new()).unwrap();
        let cents = |cost: Option<f64>| cost.map(|cost| (100.0 * cost).round());
        let costs = [found.best.map(|best| best.cost), found.cost_bound].map(cents);
        assert_eq!((costs, found.proved), ([cents(least); 2], true), "{kinds:?} {jobs:?} {limit}");
    }
}
