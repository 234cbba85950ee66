use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::support::{Running, eventually, is_alive, job, outcomes, ran_apart, signal, wait_for};

const NOBODY: u32 = 65534;

macro_rules! named {
    ($($test:ident,)*) => { &[$((stringify!($test), $test),)*] };
}

pub(crate) const ALL: &[(&str, fn())] = named![
    an_ordinary_user_runs_a_pipeline,
    what_slurm_does_not_have_is_named,
    no_job_stays_pinned_to_a_node_that_others_hold,
    a_job_on_a_dead_node_ends_before_it_runs_elsewhere,
    the_run_outlasts_the_controller,
    a_submission_with_no_answer_runs_once_whether_or_not_it_arrived,
    a_killed_run_adopts_its_jobs_even_if_slurm_has_forgotten_them,
    jobs_are_cancelled_by_a_signal_or_from_outside,
    a_step_waits_in_the_queue_while_the_one_before_runs_and_both_outlive_a_hang_up,
    jobs_ask_for_their_gpus_licences_and_time,
    a_guessed_limit_grows_and_a_full_queue_is_waited_for,
    slurms_word_on_memory_outranks_a_clean_exit,
    outputs_are_checked_on_the_node_and_a_failure_holds_back_what_is_queued,
    a_job_outlasts_a_lease_that_is_away_for_a_moment,
];

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

/// A job that notes its node and process, and waits for the file `go`.
fn gated() -> Value {
    let command = format!("echo $SLURMD_NODENAME >> nodes; echo $$ >> pids; {}", wait_for("go"));
    json!({"jobs": [{"name": "a", "command": command}, {"name": "b", "after": ["a"], "command": "true"}]})
}

fn an_ordinary_user_runs_a_pipeline() {
    let odd = "--wrap=$(touch hit)\n#SBATCH -t 1 %j";
    let show = "echo $SLURM_JOB_PARTITION $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $SLURM_JOB_ACCOUNT; \
                squeue -h -j $SLURM_JOB_ID -o '%l %k'";
    let cluster = Cluster::with(json!({"resources": {"licence": 1}, "jobs": [
        {"name": odd, "requires": ["disk"], "command": ["printf", "%s|", odd, ":", ""]},
        {"name": "bad", "command": "exit 3"},
        {"name": "child", "after": ["bad"], "command": "true"},
        {"name": "l1", "needs": {"licence": 1}, "command": "sleep 0.3"},
        {"name": "l2", "needs": {"licence": 1}, "command": "sleep 0.3"},
        {"name": "wide", "after": ["l1"], "needs": {"cores": 3, "memory": 5000}, "command": show}]}));
    let folder = &cluster.folder;
    cluster.shell(&format!("cp '{}' bin", env!("CARGO_BIN_EXE_allotment")));
    fs::set_permissions(folder.0.path(), Permissions::from_mode(0o777)).unwrap();
    let mut command = cluster.prepare(Command::new(folder.0.path().join("bin/allotment")));
    let line = "run b.json --on slurm --state s%j --retries 1 --account lab --time 7 --sbatch=--comment=hello";
    command.args(line.split(' ')).uid(NOBODY).gid(NOBODY);

    let report = Running::start(command).report(1);
    let expected =
        ["bad failed 2 3", "child skipped 0 null", "l1 done 1 0", "l2 done 1 0", "wide done 1 0"];
    assert_eq!(outcomes(&report)[1..], expected);
    let log = |name| folder.read(job(&report, name)["log"].as_str().unwrap());
    assert_eq!(
        [log(odd), log("wide")],
        [format!("{odd}|:||"), "all 3 5000 lab\n7:00 hello\n".into()]
    );
    assert_eq!([&job(&report, odd)["machine"], &job(&report, "wide")["machine"]], ["n2", "n1"]);
    assert!(ran_apart(&report, &["l1", "l2"]) && !folder.has("hit"));
}

fn what_slurm_does_not_have_is_named() {
    let job_a = json!([{"name": "a", "command": "true"}]);
    let cluster = Cluster::with(json!({"jobs": job_a}));
    assert_has(
        &cluster.said("--partition big"),
        &["no partition \"big\"; --partition may be all, small"],
    );
    assert_has(
        &cluster.said("--sbatch=--no-such-option"),
        &["failed: job \"a\"", "--no-such-option"],
    );
    cluster
        .folder
        .write("b.json", &json!({"machines": [{"name": "n1"}], "jobs": job_a}).to_string());
    assert_has(
        &cluster.said("--partition small"),
        &["machine \"n1\" is not a node of Slurm's partition small"],
    );
}

fn no_job_stays_pinned_to_a_node_that_others_hold() {
    let jobs = ["a", "b", "c", "d"]
        .map(|name| json!({"name": name, "requires": ["small"], "command": "true"}));
    let listed = ["n2", "n3"].map(|name| json!({"name": name, "tags": ["small"]}));
    for file in [json!({"jobs": jobs}), json!({"machines": listed, "jobs": jobs})] {
        let cluster = Cluster::with(file);
        // The run must not know beforehand, so the nodes fill up when it first submits.
        cluster.wrap("sbatch", &format!("touch asked; {}; exec $real \"$@\"", wait_for("full")));
        let run = cluster.start("");
        eventually("the run submitted", || cluster.folder.has("asked"));
        cluster.shell("rm bin/sbatch");
        let [_, n3] = ["n2", "n3"].map(|node| cluster.hold(node));
        cluster.folder.write("full", "");
        eventually("jobs queued", || !cluster.shell("squeue -h -t pending").is_empty());
        cluster.shell(&format!("scancel {n3}"));
        for job in run.report(0)["jobs"].as_array().unwrap() {
            assert_eq!([&job["machine"], &job["attempts"]], [&json!("n3"), &json!(1)]);
        }
    }
}

fn a_job_on_a_dead_node_ends_before_it_runs_elsewhere() {
    let cluster = Cluster::with(gated());
    let run = cluster.start("");
    let (first, node) = (&cluster.folder.await_lines("pids", 1)[0], cluster.folder.read("nodes"));
    // With its daemon gone, Slurm cannot end the job.
    cluster.daemon("down", node.trim());
    cluster.shell(&format!("scontrol update nodename={} state=down reason=test", node.trim()));
    cluster.folder.await_lines("pids", 2);
    assert!(!is_alive(first));
    cluster.folder.write("go", "");
    let report = run.report(0);
    assert_eq!(outcomes(&report), ["a done 2 0", "b done 1 0"]);
    assert_ne!(job(&report, "a")["machine"], node.trim());
}

fn the_run_outlasts_the_controller() {
    let cluster = Cluster::with(gated());
    let run = cluster.start("");
    cluster.folder.await_lines("pids", 1);
    cluster.daemon("down", "controller");
    cluster.wrap("squeue", "$real \"$@\" || { echo 1 >> answers; exit 1; }");
    cluster.folder.write("go", "");
    cluster.folder.await_lines("answers", 1);
    cluster.daemon("up", "controller");
    assert_eq!(outcomes(&run.report(0)), ["a done 1 0", "b done 1 0"]);
}

fn a_submission_with_no_answer_runs_once_whether_or_not_it_arrived() {
    let jobs = ["a", "b"]
        .map(|name| json!({"name": name, "command": format!("echo {name} >> runs; sleep 3")}));
    let cluster = Cluster::with(json!({"jobs": jobs}));
    let lost = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1";
    cluster.wrap(
        "sbatch",
        &format!("if [ -e dropped ]; then $real \"$@\"; else touch dropped; fi; {lost}"),
    );
    assert_eq!(outcomes(&cluster.start("").report(0)), ["a done 1 0", "b done 1 0"]);
    assert_eq!(cluster.shell("sort runs"), "a\nb");
}

fn a_killed_run_adopts_its_jobs_even_if_slurm_has_forgotten_them() {
    for is_forgotten in [false, true] {
        let cluster = Cluster::with(gated());
        let run = cluster.start("");
        cluster.folder.await_lines("pids", 1);
        run.kill();
        let local = cluster.folder.command("run b.json").output().unwrap();
        assert_has(&String::from_utf8_lossy(&local.stderr), &["go on with --on slurm"]);
        if is_forgotten {
            cluster.folder.write("go", "");
            eventually("the jobs ended", || cluster.shell("squeue -h").is_empty());
            cluster.wrap("squeue", "$real \"$@\" | sed /COMPLETED/d");
        } else {
            cluster.wrap("squeue", "$real \"$@\"; touch go");
        }
        assert_eq!(outcomes(&cluster.start("").report(0)), ["a done 1 0", "b done 1 0"]);
        assert_eq!(cluster.folder.read("pids").lines().count(), 1);
    }
}

fn jobs_are_cancelled_by_a_signal_or_from_outside() {
    let cluster = Cluster::with(gated());
    let run = cluster.start("");
    let pid = &cluster.folder.await_lines("pids", 1)[0];
    signal("TERM", run.id());
    assert_eq!(outcomes(&run.report(1)), ["a cancelled 1 null", "b cancelled 0 null"]);
    assert!(!is_alive(pid));
    assert_eq!(cluster.shell("squeue -h -t running,pending"), "");

    let run = cluster.start("--retries 3");
    cluster.folder.await_lines("pids", 2);
    cluster.shell("scancel --state=running --partition=all");
    assert_eq!(outcomes(&run.report(1)), ["a cancelled 2 null", "b skipped 0 null"]);
}

fn a_step_waits_in_the_queue_while_the_one_before_runs_and_both_outlive_a_hang_up() {
    let cluster = Cluster::with(gated());
    let run = cluster.start("");
    cluster.folder.await_lines("pids", 1);
    eventually("b was queued", || {
        cluster.shell("squeue -h -t pending -o '%.2j %r'") == "b. Dependency"
    });
    signal("HUP", run.id());
    assert_eq!(run.report(1)["interrupted"], true);
    cluster.folder.write("go", "");
    eventually("the jobs ended", || cluster.shell("squeue -h").is_empty());
    let expected = ["a done 1 0", "b done 1 0"];
    assert_eq!(outcomes(&cluster.folder.start("status b.json").report(0)), expected);
    assert_eq!(outcomes(&cluster.start("").report(0)), expected);
}

fn jobs_ask_for_their_gpus_licences_and_time() {
    let show = "echo $CUDA_VISIBLE_DEVICES; squeue -h -j $SLURM_JOB_ID -o '%l %W'";
    let cluster = Cluster::with(json!({"jobs": [
        {"name": "gpu", "work": 100, "needs": {"gpus": 2}, "command": show},
        {"name": "licensed", "time_limit": 130, "needs": {"matlab": 1}, "command": show},
        {"name": "stuck", "time_limit": 0.5, "command": "sleep 100"}]}));
    let report = cluster.start("").report(1);
    let log = |name| cluster.folder.read(job(&report, name)["log"].as_str().unwrap());
    assert_eq!([log("gpu"), log("licensed")], ["0,1\n4:00 (null)\n", "\n3:00 matlab:1\n"]);
    assert_eq!(job(&report, "stuck")["reason"], "time limit of 0.5 s reached");
    let file = json!({"jobs": [{"name": "a", "time_limit": 3600, "command": "true"}]});
    cluster.folder.write("b.json", &file.to_string());
    assert_has(&cluster.said("--partition small"), &["needs 60 min", "is 30 min"]);
}

fn a_guessed_limit_grows_and_a_full_queue_is_waited_for() {
    let cluster = Cluster::with(json!({"jobs": [{"name": "a", "work": 1, "command": "true"}]}));
    let full = "touch full; echo 'sbatch: error: QOSGrpSubmitJobsLimit' >&2; exit 1";
    let note = r#"printf '%s\n' "$@" | grep -e --time= >> asked"#;
    cluster.wrap("sbatch", &format!("[ -e full ] || {{ {full}; }}; {note}; exec $real \"$@\""));
    let late = r#"if [ $(wc -l < asked) = 1 ]; then sed s/COMPLETED/TIMEOUT/; else cat; fi"#;
    cluster.folder.write("asked", "");
    cluster.wrap("squeue", &format!("$real \"$@\" | {late}"));
    assert_eq!(outcomes(&cluster.start("").report(0)), ["a done 2 0"]);
    assert_eq!(cluster.folder.read("asked"), "--time=1\n--time=4\n");
}

fn slurms_word_on_memory_outranks_a_clean_exit() {
    let cluster = Cluster::with(gated());
    cluster.folder.write("go", "");
    cluster.wrap("squeue", r#"$real "$@" | sed '/|a\.allot/s/COMPLETED/OUT_OF_MEMORY/'"#);
    let report = cluster.start("").report(1);
    assert_eq!(job(&report, "a")["reason"], "Slurm ended it: out of memory");
    assert_eq!(job(&report, "b")["state"], "skipped");
}

fn outputs_are_checked_on_the_node_and_a_failure_holds_back_what_is_queued() {
    let flaky = "echo row >> rows; test -e tried || { touch tried; false; }";
    let cluster = Cluster::with(json!({"jobs": [
        {"name": "a", "outputs": ["rows"], "command": flaky},
        {"name": "b", "inputs": ["rows"], "outputs": ["it's"], "command": ["cp", "rows", "it's"]},
        {"name": "idle", "outputs": ["stale"], "command": "true"},
        {"name": "never", "inputs": ["stale"], "command": "touch hit"}]}));
    cluster.folder.write("stale", "");
    // As if Slurm had forgotten every job that another waits for.
    let forget =
        r#"for it; do shift; case $it in --dependency=*) ;; *) set -- "$@" "$it";; esac; done"#;
    cluster.wrap("sbatch", &format!("{forget}; exec $real \"$@\""));
    let expected = ["a done 2 0", "b done 1 0", "idle failed 2 null", "never skipped 0 null"];
    assert_eq!(outcomes(&cluster.start("--retries 1").report(1)), expected);
    assert!(cluster.folder.read("it's") == "row\n" && !cluster.folder.has("hit"));
    assert_eq!(job(&cluster.start("").report(1), "b")["reused"], true);
}

fn a_job_outlasts_a_lease_that_is_away_for_a_moment() {
    let cluster = Cluster::with(gated());
    let run = cluster.start("--state s");
    cluster.folder.await_lines("pids", 1);
    cluster.shell("for it in s/slurm/*-1.sh; do mv $it away; sleep 3; mv away $it; done; touch go");
    assert_eq!(outcomes(&run.report(0)), ["a done 1 0", "b done 1 0"]);
}
