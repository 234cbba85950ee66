//! Releases, dependencies, resources, tags and objectives in JSON.

use allotment_core::{Feature, Labels, Objective};
use allotment_io::{Batch, Cluster, Command, ReadOptions};

use crate::{assert_refused, read, rows, rules, try_read, written};

pub(crate) const PIPELINE: &str = r#"{"version": 1, "objective": "response", "resources": {"licence": 2},
 "machines": [{"name": "b", "resources": {"cores": 2.5}, "slots": 1},
              {"name": "a", "resources": {"cores": 16, "memory": 65536}, "tags": ["gpu"], "speed": 2}],
 "jobs": [{"name": "report", "work": 30, "after": [{"job": "train", "transfer": 5.5}], "deadline": 1200, "weight": 1.5},
          {"name": "train", "work": 900, "cv": 0.4, "requires": ["gpu"], "after": ["load"], "command": ["python", "train.py"]},
          {"name": "load", "work": 60, "release": 10, "needs": {"cores": 2, "licence": 1}, "kind": "io", "size": 7, "command": "./load.sh"}]}"#;

fn with_jobs(jobs: &str) -> String {
    format!(r#"{{"machines": [{{"name": "a", "resources": {{"cores": 4}}}}], "jobs": [{jobs}]}}"#)
}

#[test]
fn every_key_is_read_and_written() {
    let batch = read(PIPELINE);
    assert_eq!(rows(&batch), ["load: 30 60", "report: 15 30", "train: 450 -"]);
    assert_eq!(
        rules(&batch),
        [
            "load: from 10, 2 cores, 1 licence",
            "report: after train+5.5, 1 cores",
            "train: after load, 1 cores, on gpu"
        ]
    );
    let (problem, job) = (batch.problem(), |name| batch.job_id(name).unwrap());
    assert_eq!(problem.objective(), Objective::Response);
    assert_eq!(problem.shared_capacity(batch.resource_id("licence").unwrap()), Some(2));
    let [a, b] = problem.machines() else { panic!("expected two machines") };
    assert_eq!((a.slot_limit(), b.slot_limit()), (None, Some(1)));
    assert_eq!(batch.amount(b.resources()[0].0, b.resources()[0].1), "2.5");
    assert_eq!((batch.cv(job("train")), batch.cv(job("load"))), (0.4, 0.0));
    assert_eq!((batch.kind(job("load")), batch.size(job("load"))), (Some("io"), Some(7.0)));
    assert_eq!(batch.command(job("load")), Some(&Command::Shell("./load.sh".into())));
    assert_eq!(
        batch.command(job("train")),
        Some(&Command::List(vec!["python".into(), "train.py".into()]))
    );
    assert_eq!(read(written(|output| batch.write_json(output))), batch);
    assert_refused(batch.write_csv(Vec::new()), "write JSON");
    assert_refused(batch.write_etc(Vec::new()), "write JSON");
}

#[test]
fn empty_resources_lift_the_slot_limit() {
    let batch =
        read(r#"{"machines": [{"name": "a", "resources": {}, "busy_until": [1, 2]}], "jobs": []}"#);
    assert!(batch.problem().has(Feature::Resources));
    assert_eq!(read(written(|output| batch.write_json(output))), batch);
}

#[test]
fn faults_are_named() {
    for (keys, expected) in [
        (
            r#""after": ["laod"]"#,
            r#"job "x" comes after the unknown job "laod"; the nearest name is "load""#,
        ),
        (r#""after": ["x"]"#, r#"cycle: job "x" waits for job "x""#),
        (r#""after": "load""#, "jobs[1].after: invalid type"),
        (r#""after": [{"job": "load", "wait": 1}]"#, "jobs[1].after[0].wait: unknown field"),
        (
            r#""after": [{"job": "load", "transfer": -1}]"#,
            "transfer: expected a number of at least 0",
        ),
        (
            r#""needs": {"core": 1}"#,
            r#"resource "core", which no machine has; the nearest name is "cores""#,
        ),
        (r#""needs": {"cores": 1, "cores": 2}"#, r#"duplicate key "cores""#),
        (r#""needs": {"cores": "1"}"#, "needs: cores: expected a number without quotes"),
        (r#""command": []"#, "the list is empty"),
        (r#""command": 5"#, "jobs[1].command: expected a text, or a list of texts"),
        (r#""release": 1e19"#, "add up"),
    ] {
        let jobs = format!(r#"{{"name": "load", "work": 1}}, {{"name": "x", "work": 1, {keys}}}"#);
        assert_refused(try_read(with_jobs(&jobs), None), expected);
    }
    assert_refused(
        try_read(r#"{"objective": "speed", "jobs": []}"#, Some(1)),
        "expected `makespan`",
    );
}

#[test]
fn a_long_chain_overflows_no_stack() {
    const JOBS: usize = 20_000;
    let chain = |first: &str| {
        let links = (1..JOBS).map(|at| format!("j{at},1,j{}\n", at - 1));
        format!("job,duration,after\nj0,1,{first}\n{}", links.collect::<String>())
    };
    let (open, closed) = (chain(""), chain(&format!("j{}", JOBS - 1)));
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let reading = small_stack.spawn(|| {
        let batch = try_read(open, Some(1)).unwrap();
        assert_eq!(rules(&batch)[JOBS - 1], format!("j{}: after j{}", JOBS - 1, JOBS - 2));
        assert_refused(try_read(closed, Some(1)), "form a cycle");
    });
    reading.unwrap().join().unwrap();
}

#[test]
fn jobs_without_a_duration_are_estimated_on_each_machine() {
    let file = r#"{"machines": [{"name": "b", "speed": 4}, {"name": "a"}], "jobs": [
        {"name": "z", "kind": "sort", "size": 3}, {"name": "y", "durations": [1, 2]}, {"name": "x", "cv": 0.1}]}"#;
    let estimate = |kind: &str, size: Option<f64>, _: &str, speed: f64| {
        Some((kind.len() as f64 * size.unwrap_or(1.0) / speed, 0.5))
    };
    let batch = Batch::read(file.as_bytes(), &ReadOptions::new().with_estimate(estimate)).unwrap();
    assert_eq!(rows(&batch), ["x: 1 0.25", "y: 2 1", "z: 12 3"]);
    let known = batch.problem().job_ids().map(|job| (batch.is_estimated(job), batch.cv(job)));
    assert_eq!(Vec::from_iter(known), [(true, 0.1), (false, 0.0), (true, 0.5)]);
    let unknown =
        Batch::read(file.as_bytes(), &ReadOptions::new().with_estimate(|_, _, _, _| None));
    assert_refused(unknown, r#"job "z" has no duration"#);

    let table = "job,minutes\na,\nb,3\n".as_bytes();
    let options = ReadOptions::new().with_machines(1);
    let batch =
        Batch::read(table, &options.clone().with_estimate(|_, _, _, _| Some((90.0, 0.0)))).unwrap();
    assert_eq!(rows(&batch), ["a: 1.5", "b: 3"]);
}

#[test]
fn a_default_cluster_yields_to_every_other_source() {
    let here = Cluster::new().with_machine("here", [("cores", 8)], ["ssd"]).unwrap();
    let options = ReadOptions::new().with_default_cluster(here);
    let read = |file: &str, options: &ReadOptions| {
        Batch::read(file.as_bytes(), &options.clone().with_estimate(|_, _, _, _| Some((1.0, 0.0))))
            .unwrap()
    };
    let batch = read("job,command\na,echo 1\n", &options);
    assert_eq!((batch.has_default_cluster(), rules(&batch)), (true, vec!["a: 1 cores".to_owned()]));
    assert!(!read(PIPELINE, &options).has_default_cluster());
    let (fewer, several) = (options.clone().with_cores(2), options.clone().with_machines(3));
    assert_eq!(read("job,command\na,true\n", &fewer).problem().machines()[0].resources()[0].1, 2);
    assert_eq!(read("job,command\na,true\n", &several).problem().machine_count(), 3);
}
