use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{batch, eventually, is_alive, outcomes, signal, wait_for};
use crate::{Folder, assert_has};

const RUN: &str = "run b.json --state s";
const JOURNAL: &str = "s/journal.jsonl";

/// `a` notes its own process and its parent, and waits for the file `go`.
fn gated() -> Folder {
    let command = format!("echo $PPID > parent; echo $$ >> pids; {}", wait_for("go"));
    batch(
        1,
        json!([{"name": "a", "command": command}, {"name": "b", "after": ["a"], "command": "true"}]),
    )
}

fn chain(first: &str) -> Value {
    json!([
        {"name": "a", "command": first},
        {"name": "b", "after": ["a"], "command": "echo b >> runs"},
        {"name": "c", "command": "echo c >> others"}])
}

#[test]
fn a_survivor_is_adopted_and_the_state_is_not_shared() {
    let folder = gated();
    let run = folder.start(RUN);
    folder.await_lines("pids", 1);
    folder.refuses(RUN, &format!("another run is using s (process {} on ", run.id()));
    run.kill();
    let earlier = folder.read(JOURNAL);
    let run = folder.start(RUN);
    eventually("the run went on", || !folder.read(JOURNAL).starts_with(&earlier));
    folder.write("go", "");
    assert_eq!(outcomes(&run.report(0)), ["a done 1 0", "b done 1 0"]);
    assert_eq!(folder.read("pids").lines().count(), 1);
}

#[test]
fn a_job_that_ends_while_nobody_watches_counts() {
    let folder = gated();
    let run = folder.start(RUN);
    let pid = &folder.await_lines("pids", 1)[0];
    run.kill();
    folder.write("go", "");
    eventually("the job ended", || !is_alive(pid));
    eventually("status told of it", || {
        let status = folder.command("status b.json --state s").output().unwrap();
        String::from_utf8_lossy(&status.stdout).contains("1 done")
    });
    assert_eq!(outcomes(&folder.json(RUN, 0)), ["a done 1 0", "b done 1 0"]);
}

#[test]
fn an_orphan_is_ended_before_its_next_attempt_which_uses_no_retry() {
    for kills_the_run in [false, true] {
        let folder = gated();
        let mut run = folder.start(RUN);
        let orphan = &folder.await_lines("pids", 1)[0];
        if kills_the_run {
            run.kill();
            signal("KILL", folder.read("parent").trim());
            run = folder.start(RUN);
        } else {
            signal("KILL", folder.read("parent").trim());
        }
        folder.await_lines("pids", 2);
        assert!(!is_alive(orphan));
        folder.write("go", "");
        assert_eq!(outcomes(&run.report(0)), ["a done 2 0", "b done 1 0"]);
    }
}

#[test]
fn a_survivor_whose_command_changed_is_ended() {
    let folder = gated();
    let run = folder.start(RUN);
    let survivor = &folder.await_lines("pids", 1)[0];
    run.kill();
    folder.write("b.json", &batch(1, chain("true")).read("b.json"));
    assert_eq!(outcomes(&folder.json(RUN, 0))[0], "a done 1 0");
    assert!(!is_alive(survivor));
}

#[test]
fn no_job_is_repeated_whenever_the_run_is_killed() {
    let jobs = Vec::from_iter((0..60).map(|n| {
        let after = Vec::from_iter((n >= 4).then(|| format!("j{}", n - 4)));
        json!({"name": format!("j{n}"), "after": after, "command": format!("echo {n} >> runs; sleep 0.01")})
    }));
    let folder = batch(3, json!(jobs));
    for round in 0..12 {
        let run = folder.start(RUN);
        folder.await_lines("runs", 4 * round + 1);
        thread::sleep(Duration::from_millis(round as u64 * 7 % 13));
        run.kill();
    }
    folder.json(&format!("{RUN} --resume"), 0);
    let mut runs = Vec::from_iter(folder.read("runs").lines().map(|n| n.parse::<u32>().unwrap()));
    runs.sort_unstable();
    assert_eq!(runs, Vec::from_iter(0..60));
}

#[test]
fn a_torn_record_is_dropped_and_other_damage_is_refused() {
    let folder = batch(1, chain("echo a >> runs"));
    folder.json(RUN, 0);
    let whole = folder.read(JOURNAL);
    let last_end = whole.rfind("{\"end\":{\"id").unwrap();
    // This cuts into the end of the last job, which its supervisor noted too.
    folder.write(JOURNAL, &whole[..last_end + 30]);
    folder.write("s/history.csv", &(folder.read("s/history.csv") + "a,m"));
    folder.json(RUN, 0);
    folder.json(&format!("{RUN} --resume"), 0);
    assert_eq!([folder.read("runs"), folder.read("others")], ["a\nb\n", "c\n"]);
    folder.write(JOURNAL, &whole.replacen("\"start\"", "\"st", 1));
    folder.refuses(RUN, "journal.jsonl: line 3 is damaged");
    folder.write(JOURNAL, &whole.replacen(":2,", ":3,", 1));
    folder.refuses(RUN, "version 3 needs a later release");
}

#[test]
fn a_state_that_cannot_grow_is_an_error_and_resumes() {
    let jobs = Vec::from_iter(
        (0..40).map(|n| json!({"name": format!("j{n}"), "command": format!("echo {n} >> runs")})),
    );
    let folder = batch(1, json!(jobs));
    let limited = format!("trap '' XFSZ; ulimit -f 16; exec \"$0\" {RUN}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &limited, env!("CARGO_BIN_EXE_allotment")]).current_dir(folder.0.path());
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["s/journal.jsonl: File too large"]);
    folder.json(RUN, 0);
    assert_eq!(folder.read("runs").lines().count(), 40);
}

#[test]
fn a_lock_that_another_host_keeps_current_is_respected() {
    let folder = batch(1, chain("true"));
    folder.json(RUN, 0);
    folder.write("s/lock", "4242 login2\n");
    folder.refuses(RUN, "(process 4242 on login2)");
    let lock = std::fs::File::options().append(true).open(folder.0.path().join("s/lock")).unwrap();
    lock.set_modified(std::time::SystemTime::now() - Duration::from_mins(2)).unwrap();
    folder.json(RUN, 0);
}
