use std::fs;

use serde_json::json;

use super::{batch, job, outcomes, ran_apart};
use crate::{Folder, assert_has};

#[test]
fn a_table_of_names_and_commands_is_enough() {
    let table = "job,after,command\nlast,first,cat made; echo err >&2\nfirst,,echo out > made\n";
    let folder = Folder::with(&[("b.csv", table)]);
    let report = folder.json("run b.csv --gantt run.svg", 0);
    assert_eq!(outcomes(&report), ["first done 1 0", "last done 1 0"]);
    assert_eq!(folder.read(job(&report, "last")["log"].as_str().unwrap()), "out\nerr\n");
    assert_has(&folder.words_of("run.svg"), &["2 done", "first"]);
    assert_eq!(report["planned_makespan"], json!(null));
    let (_, said) = folder.run("run b.csv", "", 0);
    assert_has(&said, &["started: job \"first\"", "done: job \"first\"", "started: job \"last\""]);
}

#[test]
fn jobs_stay_within_cores_memory_and_shared_resources() {
    for needs in [json!({"cores": 3}), json!({"memory": 600}), json!({"licence": 1})] {
        let jobs = ["a", "b", "c"]
            .map(|name| json!({"name": name, "needs": needs, "command": "sleep 0.05"}));
        let machines = json!([{"name": "m", "resources": {"cores": 4, "memory": 1000}}]);
        let file = json!({"resources": {"licence": 1}, "machines": machines, "jobs": jobs});
        let report = Folder::with(&[("b.json", &file.to_string())]).json("run b.json", 0);
        assert!(ran_apart(&report, &["a", "b", "c"]), "{report}");
    }
    let jobs = ["a", "b"].map(|name| json!({"name": name, "command": "sleep 0.05"}));
    assert!(ran_apart(&batch(1, json!(jobs)).json("run b.json", 0), &["a", "b"]));
}

#[test]
fn a_failure_is_retried_and_skips_only_its_dependents() {
    let folder = batch(
        2,
        json!([
        {"name": "bad", "command": "seq 100; exit 3"},
        {"name": "child", "after": ["bad"], "command": "true"},
        {"name": "flaky", "command": "test -e tried || { touch tried; exit 1; }"},
        {"name": "grandchild", "after": ["child", "flaky"], "command": "true"},
        {"name": "huge", "needs": {"cores": 64}, "command": "true"},
        {"name": "missing", "command": ["./no such program"]},
        {"name": "shot", "command": "kill -9 $$"}]),
    );
    let (out, said) = folder.run("run b.json --retries 2 --format json", "", 1);
    let expected = [
        "bad failed 3 3",
        "child skipped 0 null",
        "flaky done 2 0",
        "grandchild skipped 0 null",
        "huge skipped 0 null",
        "missing failed 3 127",
        "shot failed 3 137",
    ];
    assert_eq!(outcomes(&serde_json::from_str(&out).unwrap()), expected);
    assert_has(
        &said,
        &[
            "job \"bad\" on m: exit status 3",
            "with | 91 | 92",
            "| 100",
            "cannot run ./no such program",
        ],
    );
    assert_eq!(job(&folder.json("run b.json --resume", 1), "bad")["attempts"], 4);
}

#[test]
fn later_runs_plan_with_the_history_and_a_dry_run_touches_nothing() {
    let folder = batch(1, json!([{"name": "a", "kind": "nap", "command": "touch ran; sleep 0.1"}]));
    folder.write("times.csv", "duration,kind\n500,nap\n");
    let plan = folder.json("run b.json --dry-run --history times.csv", 0);
    assert_eq!(outcomes(&plan), ["a planned 0 null"]);
    assert!(plan["makespan"].as_f64().unwrap() > 400.0);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);

    let report = folder.json("run b.json --history times.csv", 0);
    let rows = folder.await_lines("times.csv", 3);
    let took: f64 = rows[2].split_once(",nap").unwrap().0.parse().unwrap();
    let time = |key| job(&report, "a")[key].as_f64().unwrap();
    assert!(took >= 0.1 && (time("end") - time("start") - took).abs() < 1e-3);
    folder.json("run b.json --fresh --state s", 0);
    assert_has(&folder.read("s/history.csv"), &["nap", "run", "status", "checksum"]);
}

#[test]
fn names_and_arguments_stay_text() {
    let names = [
        "../../out",
        "/tmp/x",
        "$(touch hit)",
        "a;touch hit",
        "-rf",
        "%j",
        "a\nb",
        &"é".repeat(200),
    ];
    let jobs = names.map(|name| json!({"name": name, "command": ["printf", "%s", name]}));
    let folder = batch(2, json!(jobs));
    let (report, logs) = (folder.json("run b.json --state s", 0), folder.0.path().join("s/logs"));
    for name in names {
        assert_eq!(folder.read(job(&report, name)["log"].as_str().unwrap()), name);
    }
    assert_eq!(fs::read_dir(logs).unwrap().count(), names.len());
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[test]
fn what_cannot_be_run_is_refused_before_anything_runs() {
    let folder = batch(1, json!([{"name": "a", "command": "touch ran"}, {"name": "b", "work": 1}]));
    folder.refuses("run b.json", "job \"b\" has no command");
    folder.write("c.csv", "job,command\na,touch ran\n");
    folder.refuses("run c.csv --partition p", "need --on slurm");
    folder.refuses("run c.csv --start 22:00", "cannot take --start");
    folder.refuses("run c.csv --history c.csv", "already uses that file");
    for option in ["--wrap=x", "--arr=1-3", "-wn1", "script.sh"] {
        folder.refuses(&format!("run c.csv --on slurm --sbatch={option}"), option);
    }
    assert!(!folder.has("ran"));
}

#[test]
fn a_failure_inside_a_command_fails_it_unless_the_shell_is_another() {
    let jobs = json!([
        {"name": "lines", "command": "false\ntrue"},
        {"name": "pipe", "command": "false | cat"}]);
    let folder = batch(1, jobs);
    assert_eq!(outcomes(&folder.json("run b.json", 1)), ["lines failed 1 1", "pipe failed 1 1"]);
    folder.json("run b.json --shell /bin/sh", 0);
}

#[test]
fn a_long_command_runs_and_a_long_line_of_its_log_is_cut_short() {
    let command = format!("echo {} | tee said; false | true", "x".repeat(200_000));
    let folder = batch(1, json!([{"name": "a", "command": command}]));
    let (_, said) = folder.run("run b.json", "", 1);
    assert_eq!(folder.read("said").len(), 200_001);
    assert!(said.contains("xxx…") && said.len() < 1000, "{said}");
}

#[test]
fn jobs_get_their_own_gpus_and_as_many_threads_as_cores() {
    let show = "echo $CUDA_VISIBLE_DEVICES/$OMP_NUM_THREADS";
    let table = format!(
        "job,gpus,cores,command\na,1,1,{show}; touch a; {}\nb,2,3,{show}; touch b; {}\nc,,1,{show}\n",
        super::wait_for("b"),
        super::wait_for("a")
    );
    let folder = Folder::with(&[("b.csv", &table)]);
    let mut command = folder.command("run b.csv --cores 4");
    command.env("CUDA_VISIBLE_DEVICES", "4,6,7").env("OMP_NUM_THREADS", "64");
    let report = super::Running::start(command).report(0);
    let [a, b, c] =
        ["a", "b", "c"].map(|it| folder.read(job(&report, it)["log"].as_str().unwrap()));
    let (Some(a), Some(b)) = (a.strip_suffix("/1\n"), b.strip_suffix("/3\n")) else {
        panic!("{a}{b}")
    };
    let mut ids = Vec::from_iter(b.split(',').chain([a]));
    ids.sort_unstable();
    assert_eq!((ids, c.as_str()), (vec!["4", "6", "7"], "/1\n"));
}

#[test]
fn a_deadline_by_the_clock_is_its_next_occurrence() {
    let folder = Folder::with(&[("b.csv", "job,deadline,duration,command\na,06:00,25h,true\n")]);
    assert_eq!(job(&folder.json("run b.csv --dry-run", 0), "a")["late"], true);
}

#[test]
fn status_tells_of_a_run_that_goes_on_and_of_its_end() {
    let command = format!("echo >> started; {}", super::wait_for("go"));
    let folder = batch(
        1,
        json!([
        {"name": "a", "work": 100, "command": command},
        {"name": "b", "work": 100, "after": ["a"], "command": "exit 3"}]),
    );
    folder.refuses("status b.json", "no run has begun");
    let run = folder.start("run b.json");
    folder.await_lines("started", 1);
    let status = folder.json("status b.json", 0);
    assert_eq!(outcomes(&status), ["a running 1 null", "b waiting 0 null"]);
    assert_eq!(status["interrupted"], false);
    folder.write("go", "");
    assert_eq!(run.report(1), folder.json("status b.json", 1));
}
