use crate::{Folder, assert_has, assert_near};
use approx::assert_abs_diff_eq;

/// On the means `wild` is best alone on the slow machine, where its tail is four times as long.
const ERRATIC: &str = r#"{"machines": [{"name": "fast", "speed": 4}, {"name": "slow"}], "jobs": [
    {"name": "wild", "work": 100, "cv": 1.5}, {"name": "a", "work": 200, "deadline": 900},
    {"name": "b", "work": 200}]}"#;

const HISTORY: &str = "kind,machine,size,duration\n\
    zip,a,1,10\nzip,a,2,20\nzip,a,4,40\nzip,a,8,80\nzip,b,1,5\nzip,b,2,10\nzip,b,4,20\nzip,b,8,40\n\
    sum,a,,100\nsum,a,,104\n";

#[test]
fn risk_leads_with_the_promise_and_names_the_cause() {
    let folder = Folder::with(&[("batch.json", ERRATIC)]);
    folder.text("solve batch.json -o plan.json", 0);
    let text = folder.text("risk batch.json plan.json --by 200 --plot risk.svg", 0);
    assert!(text.starts_with("95% certain to end by 3"), "{text}");
    assert_has(
        &text,
        &["to end by 200", "independent and lognormal", "a 900 100.0% 99.9%", "overrun wild"],
    );
    assert_has(&folder.words_of("risk.svg"), &["95% certain to end by 3", "planned end"]);

    // The lognormal distribution gives 88.1% and 331.
    let report = folder.json("risk batch.json plan.json --by 200", 0);
    assert_abs_diff_eq!(report["chance"].as_f64().unwrap(), 0.881, epsilon = 0.01);
    assert!((325.0..370.0).contains(&report["promise"].as_f64().unwrap()), "{report}");
    let slower = folder.json("risk batch.json plan.json --slowdown 0.5", 0);
    assert!(slower["mean"].as_f64() > report["mean"].as_f64() && slower.get("chance").is_none());
    folder.refuses("risk batch.json plan.json --samples 10", "expected 59 to");
    folder.refuses("risk batch.json plan.json --by soon", "--by");
}

#[test]
fn exact_run_times_promise_the_makespan_with_a_warning() {
    let folder = Folder::with(&[("jobs.csv", "job,duration (min)\na,0.1\nb,0.19\n")]);
    folder.text("solve jobs.csv --machines 1 -o plan.json", 0);
    let (text, warnings) =
        folder.run("risk jobs.csv plan.json --machines 1 --plot risk.svg", "", 0);
    assert_has(&text, &["95% certain to end by 0.29 min."]);
    assert_has(&warnings, &["no job has a cv"]);
    assert_near(&folder.json("risk jobs.csv plan.json --machines 1 --by 0.29", 0)["chance"], 1.0);
    assert_near(&folder.json("risk jobs.csv plan.json --machines 1 --by 17s", 0)["chance"], 0.0);
}

#[test]
fn solving_for_confidence_promises_earlier_and_passes_the_check() {
    let folder = Folder::with(&[("batch.json", ERRATIC)]);
    let solve = "solve batch.json --confidence 0.95 --work-limit 10000000";
    assert!(folder.text(solve, 0).starts_with("95% certain to end by 1"));
    folder.text(&format!("{solve} -o plan.json"), 0);
    folder.text("check batch.json plan.json", 0);
    let plan: serde_json::Value = serde_json::from_str(&folder.read("plan.json")).unwrap();
    assert_eq!(plan["status"], "feasible");
    assert_near(
        &folder.json("risk batch.json plan.json", 0)["promise"],
        plan["promise"].as_f64().unwrap(),
    );
    folder.refuses("solve batch.json --confidence 0.95 --warm-start plan.json", "--warm-start");
}

#[test]
fn estimates_come_in_the_order_of_the_jobs() {
    let jobs = "kind,machine,size\nzip,b,6\nsum,b,\nnew,a,\n";
    let folder = Folder::with(&[("history.csv", HISTORY), ("jobs.csv", jobs), ("empty.csv", "")]);
    let report = folder.json("estimate history.csv --for jobs.csv", 0);
    let median = |at: usize| report["estimates"][at]["median"].as_f64().unwrap();
    assert!((28.0..32.0).contains(&median(0)) && (45.0..70.0).contains(&median(1)), "{report}");
    assert!(report["held_out"]["median_error"].as_f64().unwrap() < 0.05);
    let (text, warnings) = folder.run("estimate history.csv --for jobs.csv", "", 0);
    assert_has(&text, &["10 runs of 2 kinds", "on 2 held-out runs"]);
    assert_has(&warnings, &["no run of \"new\""]);
    folder.refuses("estimate empty.csv", "no runs");
}

#[test]
fn a_history_times_the_jobs_that_have_no_duration() {
    let batch = r#"{"machines": [{"name": "a"}, {"name": "b"}],
        "jobs": [{"name": "big", "kind": "zip", "size": 6}, {"name": "known", "work": 1}]}"#;
    let folder = Folder::with(&[("history.csv", HISTORY), ("batch.json", batch)]);
    folder.refuses("solve batch.json", "history");
    folder.text("solve batch.json --history history.csv -o plan.json", 0);
    let report = folder.json("risk batch.json plan.json --history history.csv", 0);
    let makespan = report["makespan"].as_f64().unwrap();
    assert!((28.0..33.0).contains(&makespan) && report["promise"].as_f64() > Some(makespan));
}

#[test]
fn a_plan_gets_the_risk_of_today_once_its_history_has_grown() {
    let old = "kind,duration\nzip,10\nzip,11\nzip,10\nzip,12\n";
    let jobs = "job,kind,after\na,zip,\nb,zip,a\nc,zip,\n";
    let new = [old, &"zip,100\nzip,101\n".repeat(3)].concat();
    let folder = Folder::with(&[("old.csv", old), ("new.csv", &new), ("jobs.csv", jobs)]);
    folder.text("solve jobs.csv --machines 2 --history old.csv -o plan.json", 0);
    folder.text("check jobs.csv plan.json --machines 2 --history old.csv", 0);
    let risk = "risk jobs.csv plan.json --machines 2 --history new.csv --samples 500";
    let (text, warnings) = folder.run(risk, "", 0);
    assert_has(&text, &[" s. planned end 199", "no column `run`"]);
    assert_has(&warnings, &["not today's estimates"]);
    folder.refuses("risk jobs.csv plan.json --machines 1 --history new.csv", "does not fit");
}

#[test]
fn a_duration_that_the_history_contradicts_does_not_make_the_promise() {
    let history = "kind,duration\netl,590\netl,600\netl,900\n";
    let folder =
        Folder::with(&[("history.csv", history), ("jobs.csv", "job,duration (min)\netl,1\n")]);
    let solve =
        "solve jobs.csv --machines 1 --history history.csv --confidence 0.95 --work-limit 0";
    let plan = folder.json(solve, 0);
    assert!((15.0..30.0).contains(&plan["promise"].as_f64().unwrap()), "{plan}");
    assert_has(&folder.run(solve, "", 0).1, &["stated to take 60 s"]);
}
