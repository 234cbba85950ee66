//! Inputs and outputs.

use std::fs;

use super::{job, outcomes};
use crate::Folder;

const PIPELINE: &str = "\
job,inputs,outputs,command
a,a.in,a.out,echo a >> runs; cp a.in a.out
b,data,b.out,echo b >> runs; cat data/* > b.out
join,a.out;b.out,all,echo join >> runs; cat a.out b.out > all
";

#[test]
fn exactly_the_jobs_that_are_out_of_date_run_again() {
    let folder = Folder::with(&[("p.csv", PIPELINE), ("a.in", "1")]);
    fs::create_dir(folder.0.path().join("data")).unwrap();
    folder.write("data/x", "2");
    assert_eq!(folder.runs("run p.csv", 0), "a b join");
    assert_eq!(folder.runs("run p.csv", 0), "");
    folder.write("a.in", "11");
    assert_eq!(folder.runs("run p.csv", 0), "a join");
    folder.write("data/y", "3");
    assert_eq!(folder.runs("run p.csv --resume", 0), "b join");
    assert_eq!(folder.read("all"), "1123");
    folder.write("a.out", "edited");
    assert_eq!(folder.runs("run p.csv", 0), "join");
    fs::remove_file(folder.0.path().join("b.out")).unwrap();
    assert_eq!(folder.runs("run p.csv", 0), "b join");
    assert_eq!(folder.runs("run p.csv --fresh", 0), "a b join");
}

#[test]
fn an_input_that_changes_under_a_job_leaves_it_out_of_date() {
    let table = "job,inputs,outputs,command\na,in,out,echo a >> runs; cp in out; echo >> in\n";
    let folder = Folder::with(&[("p.csv", table), ("in", "")]);
    assert_eq!([folder.runs("run p.csv", 0), folder.runs("run p.csv", 0)], ["a", "a"]);
}

#[test]
fn outputs_are_whole_or_gone() {
    let table = "\
job,inputs,outputs,command
flaky,,rows,echo row >> rows; test -e tried || { touch tried; false; }
half,,part,mkdir part; touch part/x; false
idle,,stale,true
orphan,absent,old,true
";
    let folder = Folder::with(&[("p.csv", table), ("stale", ""), ("old", "")]);
    let report = folder.json("run p.csv --retries 1", 1);
    let expected =
        ["flaky done 2 0", "half failed 2 1", "idle failed 2 null", "orphan failed 2 null"];
    assert_eq!(outcomes(&report), expected);
    assert_eq!(job(&report, "idle")["reason"], "it did not make its output \"stale\"");
    assert_eq!(job(&report, "orphan")["reason"], "its input \"absent\" does not exist");
    assert_eq!(folder.read("rows"), "row\n");
    assert!(!folder.has("part") && folder.has("old"));
}

#[test]
fn what_is_more_than_an_output_is_never_removed() {
    for (inputs, outputs) in [
        ("keep/db", "./keep/db"),
        ("keep/db", "keep"),
        ("link/db", "keep/"),
        ("", "."),
        ("", "keep/.."),
        ("", "link/"),
        ("", "p.csv;.allotment"),
    ] {
        let table = format!("job,inputs,outputs,command\na,{inputs},{outputs},false\n");
        let folder = Folder::with(&[("p.csv", &table)]);
        fs::create_dir(folder.0.path().join("keep")).unwrap();
        folder.write("keep/db", "precious");
        std::os::unix::fs::symlink("keep", folder.0.path().join("link")).unwrap();
        assert_eq!(outcomes(&folder.json("run p.csv", 1)), ["a failed 1 1"], "{outputs}");
        assert!(folder.has("keep/db") && folder.has("p.csv"), "{outputs}");
    }
}
