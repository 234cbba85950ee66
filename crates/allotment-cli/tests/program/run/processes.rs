//! No process of a job outlives it, and none goes on while the run is paused.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{batch, eventually, is_alive, job, outcomes, signal, wait_for};
use crate::assert_has;

#[test]
fn a_failed_attempt_leaves_no_process_to_its_retry() {
    let command = "test -e child && exit 0; sleep 100 & echo $! > child; exit 1";
    let folder = batch(1, json!([{"name": "a", "command": command}]));
    folder.json("run b.json --retries 1", 0);
    assert!(!is_alive(folder.read("child").trim()));
}

#[test]
fn signals_end_all_processes_and_the_run_resumes() {
    for (name, trap) in [("INT", "exit 0"), ("TERM", "")] {
        let command = format!(
            "test -e go && exit 0; trap '{trap}' TERM; echo $$ >> pids; \
             env -i sleep 100 & echo $! >> pids; (sleep 100 & echo $! >> pids); wait"
        );
        let folder = batch(
            1,
            json!([
            {"name": "a", "command": "echo a >> runs"},
            {"name": "b", "after": ["a"], "command": command},
            {"name": "c", "after": ["b"], "command": "true"}]),
        );
        let run = folder.start("run b.json");
        let pids = folder.await_lines("pids", 3);
        signal(name, run.id());
        assert_eq!(
            outcomes(&run.report(1)),
            ["a done 1 0", "b cancelled 1 null", "c cancelled 0 null"]
        );
        assert!(!pids.iter().any(|pid| is_alive(pid)));
        folder.write("go", "");
        assert_eq!(
            outcomes(&folder.json("run b.json", 0)),
            ["a done 1 0", "b done 2 0", "c done 1 0"]
        );
        assert_eq!(folder.read("runs"), "a\n");
    }
}

#[test]
fn a_success_leaves_no_process_either() {
    // The last one shuts every file and leaves the group, as a daemon does.
    let daemon = "exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- 10>&- 11>&- 12>&-; set -m";
    for start in ["true", "set -m", daemon] {
        let command = format!("{start}; sleep 100 >/dev/null 2>&1 & echo $! > child");
        let folder = batch(1, json!([{"name": "a", "command": command}]));
        let (_, said) = folder.run("run b.json", "", 0);
        assert!(!is_alive(folder.read("child").trim()), "{start}");
        assert!(start == daemon || said.contains("job \"a\" left processes running"), "{said}");
    }
}

#[test]
fn a_time_limit_fails_a_job_even_if_it_then_exits_with_0() {
    let command = "trap 'exit 0' TERM; sleep 100 & wait";
    let folder = batch(1, json!([{"name": "a", "time_limit": 0.2, "command": command}]));
    let report = folder.json("run b.json --retries 1", 1);
    assert_eq!(outcomes(&report), ["a failed 2 null"]);
    assert_eq!(job(&report, "a")["reason"], "time limit of 0.2 s reached");
}

fn is_stopped(pid: &str) -> bool {
    let listed = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    listed.trim_ascii().starts_with(b"T")
}

#[test]
fn ctrl_z_pauses_the_jobs_until_the_run_goes_on_or_dies() {
    for wake in ["CONT", "KILL"] {
        let command = format!("sleep 100 & echo $! >> pids; {}; kill $!", wait_for("go"));
        let folder = batch(1, json!([{"name": "a", "command": command}]));
        let run = folder.start("run b.json");
        let pid = &folder.await_lines("pids", 1)[0];
        signal("TSTP", run.id());
        eventually("all were paused", || is_stopped(pid) && is_stopped(&run.id().to_string()));
        signal(wake, run.id());
        eventually("the job went on", || !is_stopped(pid));
        folder.write("go", "");
        let run = if wake == "KILL" {
            run.kill();
            folder.start("run b.json")
        } else {
            run
        };
        assert_eq!(outcomes(&run.report(0)), ["a done 1 0"]);
    }
}

#[test]
fn few_files_mean_fewer_jobs_at_once() {
    let jobs = Vec::from_iter(
        (0..40).map(|n| json!({"name": format!("j{n}"), "command": ["sleep", "0.2"]})),
    );
    let folder = batch(40, json!(jobs));
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -n 32; exec \"$0\" run b.json", env!("CARGO_BIN_EXE_allotment")]);
    let output = shell.current_dir(folder.0.path()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &["40 done"]);
}

#[test]
fn a_run_whose_state_is_removed_ends_its_jobs_and_says_why() {
    let folder = batch(1, json!([{"name": "a", "command": "echo $$ >> pids; sleep 100"}]));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            folder.refuses("run b.json --state s", "s was removed or moved during the run")
        });
        folder.await_lines("pids", 1);
        eventually("it was gone", || fs::remove_dir_all(folder.0.path().join("s")).is_ok());
    });
    assert!(!is_alive(folder.read("pids").trim()));
}
