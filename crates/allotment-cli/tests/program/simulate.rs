use crate::{Folder, LOG, assert_has, assert_near};

const SCENARIO: &str = r#"version = 1
jobs = 200
policies = ["fcfs", "ljf"]
site = [{ name = "lab", machines = [{ count = 1 }] }]
[[tenant]]
name = "ci"
arrivals = { kind = "poisson", rate = 0.8 }
service = { kind = "exponential", mean = 1 }
"#;

#[test]
fn a_log_replays_with_exact_waits_and_counts_what_it_skips() {
    let folder = Folder::with(&[("log.swf", LOG)]);
    let replay = "simulate --trace log.swf --machines 1";
    let found = folder.json(replay, 0);
    assert_eq!([0, 1, 2].map(|at| &found["runs"][at]["policy"]), ["fcfs", "sjf", "auto"]);
    assert_eq!(found["skipped"], 1);
    let keys = "submitted completed dropped mean_wait max_wait makespan utilization".split(' ');
    for (key, expected) in keys.zip([3.0, 3.0, 0.0, 23.0 / 3.0, 14.0, 17.0, 1.0]) {
        assert_near(&found["runs"][0][key], expected);
    }
    assert_near(&found["runs"][1]["mean_wait"], 6.0);
    let misled = folder.json(&format!("{replay} --policy sjf --predictor requested"), 0);
    assert_near(&misled["runs"][0]["mean_wait"], 23.0 / 3.0);

    let (text, warnings) = folder.run(&format!("{replay} --tenants --events events.csv"), "", 0);
    assert_has(&text, &["fcfs sjf auto", "mean wait 7.667 6 ", "tenant 8"]);
    assert_has(&warnings, &["log.swf: skipped 1 job"]);
    assert_has(&folder.read("events.csv"), &["fcfs,0,17,finish,3,7,"]);
}

#[test]
fn flags_override_a_scenario() {
    let folder = Folder::with(&[("lab.toml", SCENARIO), ("log.swf", LOG)]);
    let run = |flags| folder.json(&format!("simulate lab.toml {flags}"), 0)["runs"][1].clone();
    assert_eq!(run("")["policy"], "ljf");
    assert_eq!(run("--seed 1")["mean_wait"], run("--seed 1")["mean_wait"]);
    assert_ne!(run("--seed 1")["mean_wait"], run("--seed 2")["mean_wait"]);
    assert_eq!(run("--replications 3")["submitted"], 600);
    assert_eq!(run("--trace log.swf")["submitted"], 3);
    assert_near(&run("--threshold 2")["delay"]["threshold"], 2.0);
    let no_quantum_ends = run("--policy sjf,round-robin --quantum 1000");
    assert_eq!(no_quantum_ends["mean_wait"], run("--policy sjf,fcfs")["mean_wait"]);

    let text = folder.text("simulate lab.toml --replications 3 --plot waits.svg", 0);
    assert_has(&text, &["± is a 95% interval", "wait against the first - +"]);
    assert_has(&folder.words_of("waits.svg"), &["Mean wait", "Utilisation", "ljf", "200 jobs"]);
}

#[test]
fn a_printed_scenario_runs_like_the_bundled_one() {
    let folder = Folder::with(&[]);
    folder.text("simulate --print-scenario -o mine.toml", 0);
    let [bundled, mine] = ["", "mine.toml"].map(|scenario| {
        let found = folder.json(&format!("simulate {scenario} --policy fcfs --replications 1"), 0);
        found["runs"][0]["mean_wait"].as_f64().unwrap()
    });
    assert_eq!(bundled, mine);
}

#[test]
fn bad_input_is_named_by_file_and_line() {
    let (scenario, log) = (SCENARIO.replace("0.8", "-1"), LOG.replace("2 1 -1 6", "2 1 -1 six"));
    let folder = Folder::with(&[("bad.toml", &scenario), ("bad.swf", &log)]);
    folder.refuses("simulate bad.toml", "bad.toml:7: ");
    folder.refuses("simulate --trace bad.swf --machines 1", "bad.swf: line 2: ");
    folder.refuses("simulate --trace bad.swf", "--trace needs --machines");
    folder.refuses("simulate gird", "choose from grid, contested");
    folder.refuses("simulate --policy fcfs,fcfs", "named twice");
}
