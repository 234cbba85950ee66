use serde_json::json;

use crate::{FIVE_JOBS, Folder, OVERLOADED, assert_has};

#[test]
fn a_short_batch_is_summed_up_and_listed() {
    let (text, warnings) = Folder::with(&[]).run("solve - --machines 2", FIVE_JOBS, 0);
    assert_has(&text, &["status optimal", "makespan 6 lower bound 6 gap 0%", "█ 100.0%"]);
    assert_has(&text, &["5 jobs on 2 machines", "job machine start end a m"]);
    assert_eq!(warnings, "");
}

#[test]
fn a_long_batch_is_listed_on_request() {
    let folder = Folder::with(&[]);
    folder.text("generate identical --jobs 200 --machines 100 -o batch.json", 0);
    let short = folder.text("solve batch.json --solver mct", 0);
    assert_has(&short, &["(84 more)", "--list"]);
    assert!(!short.contains("j199"));
    let full = folder.text("solve batch.json --solver mct --list", 0);
    assert_eq!(full.lines().filter(|line| line.contains('%')).count(), 1 + 100);
    assert_has(&full, &["j199 m"]);
}

#[test]
fn every_solver_writes_a_schedule_that_passes_the_check() {
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS)]);
    for name in "auto hysteresis exact heft min-min max-min sufferage mct met olb edf".split(' ') {
        folder.text(&format!("solve jobs.csv --machines 2 --solver {name} -o plan.json"), 0);
        let verdict = folder.json("check jobs.csv plan.json --machines 2", 0);
        assert_eq!((&verdict["valid"], &verdict["violations"]), (&json!(true), &json!([])));
    }
    assert_eq!(folder.json("solve jobs.csv --machines 2 --solver max-min", 0)["makespan"], 7);
}

#[test]
fn a_broken_schedule_fails_the_check() {
    let plan = r#"{"placed": [{"job": "x", "machine": "a", "start": 0, "end": 4},
                              {"job": "y", "machine": "a", "start": 2, "end": 5}]}"#;
    let folder = Folder::with(&[("batch.json", OVERLOADED), ("plan.json", plan)]);
    assert_has(&folder.text("check batch.json plan.json", 1), &["invalid", "overlap"]);
    assert_eq!(folder.json("check batch.json plan.json", 1)["valid"], false);
}

#[test]
fn overload_gives_the_reason_the_conflict_and_the_weight() {
    let text = Folder::with(&[("batch.json", OVERLOADED)]).text("solve batch.json", 1);
    assert_has(&text, &["status infeasible", "2.5 of 3.5 is on time", "weight bound 2.5"]);
    assert_has(&text, &["do not all fit between 0 and 5", "y 1 crowded out"]);
}

#[test]
fn late_jobs_run_on_request() {
    let nowhere = OVERLOADED.replace(r#""work": 3"#, r#""durations": [null]"#);
    let folder = Folder::with(&[("batch.json", OVERLOADED), ("nowhere.json", &nowhere)]);
    let rows = folder.text("solve batch.json --late run --format csv", 0);
    assert!(rows.ends_with("x,a,0,0,4,placed,\ny,a,0,4,7,late,\n"), "{rows}");
    let plan = folder.text("solve batch.json --late run --format json", 0);
    assert_has(&plan, &[r#""lower_bound": 0, "gap": null"#]);
    folder.run("check batch.json -", &plan, 0);
    assert_has(&folder.text("solve nowhere.json --late run", 1), &["may run on no machine"]);
}

#[test]
fn without_a_time_limit_a_seed_gives_one_schedule() {
    let folder = Folder::with(&[]);
    folder.text("generate --jobs 120 --machines 8 -o batch.etc", 0);
    for flags in ["", "--work-limit 2000000 --seed 3", "--work-limit 2000000 --threads 2"] {
        let run = || folder.json(&format!("solve batch.etc {flags}"), 0);
        assert_eq!(run()["placed"], run()["placed"], "{flags}");
    }
    assert_eq!(folder.json("solve batch.etc --time-limit 0ms", 0)["stop_reason"], "time_limit");
    assert_eq!(folder.json("solve batch.etc --work-limit 0", 0)["stop_reason"], "work_limit");
}

#[test]
fn a_warm_start_is_kept_and_moving_has_its_price() {
    let plan = |machines: [u8; 5]| {
        let entry = |(job, at)| json!({"job": job, "machine": format!("m{at}")});
        json!({"placed": Vec::from_iter("abcde".chars().zip(machines).map(entry))}).to_string()
    };
    let (best, worst) = (plan([0, 0, 1, 1, 1]), plan([0; 5]));
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS), ("best", &best), ("worst", &worst)]);
    // A swap gains 1 with two moves.
    folder.write("near", &plan([0, 1, 0, 0, 1]));
    for (flags, makespan) in [
        ("best --work-limit 0", 6),
        ("worst --move-cost 0.5", 6),
        ("worst --move-cost 2min", 12),
        ("near --move-cost 0.001", 6),
        ("near --move-cost 0.49", 6),
        ("near --move-cost 0.51", 7),
    ] {
        let line = format!("solve jobs.csv --machines 2 --warm-start {flags}");
        assert_eq!(folder.json(&line, 0)["makespan"], makespan, "{flags}");
    }
}

#[test]
fn an_empty_batch_is_optimal() {
    let (text, _) = Folder::with(&[]).run("solve -", r#"{"machines": [], "jobs": []}"#, 0);
    assert_has(&text, &["status optimal", "makespan 0"]);
}

/// Linux tells when the handler is in place, so the test need not guess.
#[cfg(target_os = "linux")]
#[test]
fn a_signal_prints_the_best_schedule_so_far() {
    // `timeout` sends its signal twice.
    ["kill -INT $0", "kill -TERM $0; kill -TERM $0"].into_iter().for_each(stop_a_search);
}

#[cfg(target_os = "linux")]
fn stop_a_search(script: &str) {
    use std::process::{Command, Stdio};

    let folder = Folder::with(&[]);
    folder.text("generate -o batch.etc", 0);
    let mut solve = folder.command("solve batch.etc --time-limit 600 --format json");
    let child = solve.stdout(Stdio::piped()).spawn().unwrap();
    let catches_ctrl_c = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        assert!(!status.contains("(zombie)"), "the program ended by itself");
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 0b10 != 0
    };
    while !catches_ctrl_c() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", script, &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    let plan = String::from_utf8(output.stdout).unwrap();
    assert_has(&plan, &[r#""stop_reason": "cancelled""#]);
    folder.run("check batch.etc -", &plan, 0);
}

#[test]
fn rounding_proves_nothing() {
    let batch = |until: u32| {
        let machine = json!({"name": "a", "speed": 1.5, "windows": [{"until": until}]});
        json!({"machines": [machine], "jobs": [{"name": "x", "work": 50}, {"name": "y", "work": 40}]}).to_string()
    };
    let folder = Folder::with(&[]);
    for (until, code, status) in [(59, 1, "infeasible"), (60, 1, "unknown"), (61, 0, "optimal")] {
        let (plan, warnings) = folder.run("solve - --format json", &batch(until), code);
        assert_has(&plan, &[&format!(r#""status": "{status}""#)]);
        assert_has(&warnings, &["times are rounded to 6 decimals"]);
        assert_eq!(plan.contains("the rounding of times may be the cause"), status == "unknown");
    }
}

#[test]
fn the_check_vouches_only_for_what_is_certified() {
    let folder = Folder::with(&[("jobs.csv", "job,duration\na,3\n")]);
    let plan = folder.text("solve jobs.csv --machines 1 --format json", 0);
    let shifted =
        plan.replace(r#"0, "end": 3"#, r#"500, "end": 503"#).replace(r#"n": 3"#, r#"n": 503"#);
    folder.write("plan", &plan);
    folder.write("shifted", &shifted.replace(r#""lower_bound": 3"#, r#""lower_bound": 503"#));
    assert_eq!(folder.json("check jobs.csv plan --machines 1", 0)["bound_proved"], true);
    assert_eq!(folder.json("check jobs.csv shifted --machines 1", 0)["bound_proved"], false);
    assert_has(&folder.text("check jobs.csv shifted --machines 1", 0), &["503 is not proved"]);
}

#[test]
fn the_check_names_the_claims_of_the_prover() {
    // A job shop of three orders and ten machines, too large for branch and bound.
    let step = |order: usize, step: usize| {
        let (work, machine) =
            (5 + (31 * order + 17 * step * step) % 90, (step * [1, 3, 7][order]) % 10);
        let after = if step > 0 { format!(r#""{order}.{}""#, step - 1) } else { String::new() };
        format!(
            r#"{{"name": "{order}.{step}", "work": {work}, "requires": ["{machine}"], "after": [{after}]}}"#
        )
    };
    let jobs = Vec::from_iter((0..30).map(|at| step(at / 10, at % 10))).join(",");
    let machines =
        Vec::from_iter((0..10).map(|at| format!(r#"{{"name": "m{at}", "tags": ["{at}"]}}"#)));
    let shop = format!(r#"{{"machines": [{}], "jobs": [{jobs}]}}"#, machines.join(","));
    let folder = Folder::with(&[("shop.json", &shop)]);
    let plan = folder.text("solve shop.json --format json", 0);
    assert_has(&plan, &[r#""status": "optimal""#, r#""rests_on_prover": true"#]);
    folder.write("plan", &plan);
    assert_has(&folder.text("check shop.json plan", 0), &["rests on the prover: no certificate"]);
    let findings = folder.json("check shop.json plan", 0);
    assert_eq!([&findings["bound_proved"], &findings["rests_on_prover"]], [false, true]);
}
