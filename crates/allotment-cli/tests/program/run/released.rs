//! What release 0.1.0 stored goes on. The files in `released/` are never rewritten.

use std::fs;

use serde_json::json;

use super::{batch, job, outcomes};
use crate::{Folder, assert_has};

#[test]
fn an_unfinished_run_goes_on_where_it_stopped_and_keeps_its_history() {
    let history = include_str!("released/history.csv");
    let folder = Folder::with(&[
        ("nightly.csv", include_str!("released/nightly.csv")),
        ("box.csv", include_str!("released/box.csv")),
        ("go", ""),
    ]);
    fs::create_dir_all(folder.0.path().join(".allotment/nightly.csv")).unwrap();
    folder.write(".allotment/nightly.csv/journal.jsonl", include_str!("released/unfinished.jsonl"));
    folder.write(".allotment/nightly.csv/history.csv", history);
    let run = "run nightly.csv --cluster box.csv";

    // That release recorded only the jobs that had started.
    let before = ["fetch done 1 0", "clean done 1 0", "train cancelled 1 null"];
    assert_eq!(outcomes(&folder.json("status nightly.csv", 1)), before);
    // Only the history tells how long a `step` takes.
    let plan = folder.json(&format!("{run} --dry-run"), 0);
    let time = |key| job(&plan, "report")[key].as_f64().unwrap();
    assert!((0.25..0.7).contains(&(time("end") - time("start"))), "{plan}");

    assert_has(&folder.run(run, "", 0).1, &["keeps 2 done jobs"]);
    assert_eq!(folder.read("runs"), "train\nreport\n");
    let grown = folder.read(".allotment/nightly.csv/history.csv");
    assert_eq!(grown.lines().count(), history.lines().count() + 2);
    assert!(history.lines().zip(grown.lines()).all(|(old, new)| new.starts_with(old)), "{grown}");
    folder.text(run, 0);
    assert_eq!(folder.read("runs"), "train\nreport\nfetch\nclean\ntrain\nreport\n");
}

#[test]
fn every_kind_of_record_opens() {
    let names = ["cancelled", "done", "failed", "lost", "moved", "stopped"];
    let folder = batch(1, json!(names.map(|name| json!({"name": name, "command": ["true"]}))));
    fs::create_dir(folder.0.path().join("s")).unwrap();
    folder.write("s/journal.jsonl", include_str!("released/finished.jsonl"));
    let report = folder.json("run b.json --state s --resume", 0);
    let expected = [
        "cancelled done 2 0",
        "done done 1 0",
        "failed done 4 0",
        "lost done 2 0",
        "moved done 1 0",
        "stopped done 2 0",
    ];
    assert_eq!(outcomes(&report), expected);
    assert_eq!(
        [&job(&report, "moved")["machine"], &job(&report, "done")["end"]],
        [&json!("n2"), &json!(2.5)]
    );
}
