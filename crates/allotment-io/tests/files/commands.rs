//! What a batch says about running its jobs: files, time limits and the clock.

use std::time::Duration;

use allotment_core::{JobId, Labels};
use allotment_io::{Batch, Error, ReadOptions};

use crate::{assert_refused, read, rules, try_read, written};

fn table(file: &str) -> Result<Batch, Error> {
    try_read(file, Some(1))
}

#[test]
fn a_job_waits_for_those_that_make_its_inputs() {
    let batch = table(
        "job,duration,after,inputs,outputs\n\
         a,1,,raw.txt,\"./out/a,1.txt\"\n\
         b,1,,,out/b; index/\n\
         c,1,a,\"out//a,1.txt;index/part;log\",log\n\
         d,1,,out,outer\n",
    )
    .unwrap();
    assert_eq!(rules(&batch), ["a: ", "b: ", "c: after a, after b", "d: after a, after b"]);
    assert_eq!(batch.outputs(JobId::new(1)), ["out/b", "index/"]);
    let again = read(written(|output| batch.write_json(output)));
    assert_eq!(
        (rules(&again), again.inputs(JobId::new(2))),
        (rules(&batch), batch.inputs(JobId::new(2)))
    );
}

#[test]
fn an_output_belongs_to_one_job() {
    for second in ["./out", "out/part"] {
        let file = format!("job,duration,outputs\na,1,out/\nb,1,{second}\n");
        assert_refused(table(&file), "but job \"a\" makes \"out\"");
    }
    assert_refused(table("job,duration,inputs,outputs\na,1,x,y\nb,1,y,x\n"), "cycle");
}

#[test]
fn a_time_limit_is_in_real_time_and_leaves_the_scale_alone() {
    let limit = |batch: Batch| (batch.time_limit(JobId::new(0)), batch.time_scale().decimals());
    for (column, cell, seconds) in
        [("timeout", "1s", 1), ("time limit", "2", 120), ("time_limit (h)", "1", 3600)]
    {
        let batch = table(&format!("job,minutes,{column}\na,5,{cell}\n")).unwrap();
        assert_eq!(limit(batch), (Some(Duration::from_secs(seconds)), 0), "{column}");
    }
    let json = r#"{"jobs": [{"name": "a", "work": 1, "time_limit": 1.5}], "unit": "min"}"#;
    assert_eq!(limit(table(json).unwrap()), (Some(Duration::from_secs(90)), 0));
    assert_eq!(limit(table("job,minutes,timeout\na,5,UNLIMITED\n").unwrap()).0, None);
    assert_refused(table("job,minutes,timeout\na,5,0\n"), "above 0");
}

#[test]
fn the_default_start_counts_only_for_clock_times() {
    let options =
        ReadOptions::new().with_machines(1).with_default_start("2026-03-01 22:00:20".parse().ok());
    let deadline = |cell: &str| {
        let file = format!("job,minutes,deadline\na,5,{cell}\n");
        let batch = Batch::read(file.as_bytes(), &options).unwrap();
        assert_eq!(batch.warnings(), [""; 0]);
        let deadline = batch.problem().deadline(JobId::new(0)).unwrap();
        (batch.time(deadline), batch.clock_time(deadline))
    };
    assert_eq!(deadline("06:00"), ("479.6666".into(), Some("2026-03-02 06:00:00".into())));
    assert_eq!(deadline("0:06:00"), ("6".into(), None));
}

#[test]
fn a_job_takes_a_core_wherever_there_are_cores() {
    let file = r#"{"machines": [{"name": "m", "resources": {"cores": 2}}, {"name": "plain"}],
        "jobs": [{"name": "a", "work": 1}, {"name": "b", "work": 1, "needs": {"cores": 0}},
                 {"name": "c", "work": 1, "needs": {"cores": 1}}]}"#;
    let batch = read(file);
    assert_eq!(rules(&batch)[..2], ["a: 1 cores", "b: "]);
    assert_eq!(crate::rows(&batch), ["a: 1 1", "b: 1 1", "c: 1 -"]);
    assert_eq!(read(written(|output| batch.write_json(output))), batch);
    let with_memory = Batch::read(file.as_bytes(), &ReadOptions::new().with_memory(64)).unwrap();
    assert_eq!(rules(&with_memory), rules(&batch));
    assert_eq!(with_memory.problem().machines()[1].slot_limit(), Some(1));
}
