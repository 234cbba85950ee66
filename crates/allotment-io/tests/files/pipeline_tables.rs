//! Spreadsheets that describe a pipeline, and its cluster.

use allotment_core::Labels;
use allotment_io::{Batch, Cluster, Error, ReadOptions};

use crate::{as_saved, assert_refused, rows, rules};

fn on(options: &ReadOptions, file: impl AsRef<[u8]>) -> Result<Batch, Error> {
    Batch::read(file.as_ref(), options)
}

fn two_machines() -> ReadOptions {
    ReadOptions::new().with_machines(2).with_cores(16).with_memory(65536)
}

fn cluster(file: &str) -> ReadOptions {
    ReadOptions::new().with_cluster(Cluster::read(file.as_bytes()).unwrap())
}

#[test]
fn a_pipeline_is_the_same_however_it_is_saved() {
    let table =
        "job,minutes,depends_on,cores,mem,not before\ncafé,70,etl,16,1.5GB,\netl,30,,,16,5\n";
    for file in as_saved(table).into_iter().chain([table.into()]) {
        let batch = on(&two_machines(), &file).unwrap();
        assert_eq!(
            (rows(&batch), batch.seconds_per_unit()),
            (vec!["café: 70 70".into(), "etl: 30 30".into()], Some(60.0))
        );
        assert_eq!(
            rules(&batch),
            ["café: after etl, 16 cores, 1536 memory", "etl: from 5, 1 cores, 16 memory"]
        );
    }
}

#[test]
fn columns_go_by_many_names() {
    for (names, cell, rule) in [
        ("after|Depends On|dependencies|Predecessors|blocked_by|needs", "a", "after a, 1 cores"),
        ("release|not_before|Arrival Time|earliest start", "1min", "from 60, 1 cores"),
        ("cores|CPU|NCPUS|# of cores|threads|cpus (max)", "4", "4 cores"),
        ("memory|RAM|mem (MiB)|max memory", "2048", "1 cores, 2048 memory"),
        ("mem_gb|Memory (GB)|memGiB|RAM GB", "2", "1 cores, 2048 memory"),
        ("requires|tags", "gpu; ssd", "1 cores, on gpu, on ssd"),
    ] {
        for name in names.split('|') {
            let batch =
                on(&two_machines(), format!("job,duration,{name}\na,1,\nb,1,{cell}\n")).unwrap();
            assert_eq!(
                (&*rules(&batch)[1], batch.warnings()),
                (&*format!("b: {rule}"), &[][..]),
                "{name}"
            );
        }
    }
}

#[test]
fn a_list_of_dependencies_may_be_written_in_many_ways() {
    for cell in
        ["a;b;c;d;test", "\"a, b,c, d; test\"", "\"['a', 'b', 'c', 'd', 'test']\"", "1;2;3;4;5"]
    {
        let table = format!(
            "ID,Task Name,duration,after\n1,a,1,-\n2,b,1,none\n3,c,1,\n4,d,1,\n5,test,1,\n6,z,1,{cell}\n"
        );
        let batch = on(&ReadOptions::new().with_machines(1), table).unwrap();
        assert_eq!(rules(&batch)[5], "z: after a, after b, after c, after d, after test", "{cell}");
    }
    let table = "job,duration,after\n\"x, y\",1,\nz,1,\"x, y\"\n";
    assert_eq!(rules(&on(&two_machines(), table).unwrap())[1], "z: after x, y, 1 cores");
}

#[test]
fn what_sacct_prints_is_a_batch() {
    let raw = on(&two_machines(), "JobID|ElapsedRaw|NCPUS\n101|600|4\n102|7200|16\n").unwrap();
    assert_eq!(rows(&raw), ["101: 600 600", "102: 7200 7200"]);
    assert_eq!(rules(&raw), ["101: 4 cores", "102: 16 cores"]);
    let full = "JobID|JobName|Elapsed|Timelimit|AllocCPUS|NNodes|ReqMem|CPUTime|State\n\
                7|sim|1-02:00:00|2-00:00:00|8|1|4Gn|8-16:00:00|COMPLETED\n\
                7.batch|batch|1-02:00:00||8|1||8-16:00:00|COMPLETED\n\
                8|sim|00:10:00|UNLIMITED|1|1|500M|00:10:00|FAILED\n";
    let batch = on(&two_machines(), full).unwrap();
    assert_eq!(rows(&batch), ["7: 93600 93600", "8: 600 600"]);
    assert_eq!(rules(&batch), ["7: 8 cores, 4096 memory", "8: 1 cores, 500 memory"]);
}

#[test]
fn a_constraint_is_never_passed_over() {
    for (columns, cells, expected) in [
        (
            "cores",
            "4",
            "line 3: job \"b\" needs the resource \"cores\", which no machine has; say how many",
        ),
        ("mem", "4GB", "`memory`"),
        ("gpus", "1", "needs the resource \"gpus\""),
        ("GPU", "yes", "needs the resource \"GPU\""),
        (
            "after",
            "aa",
            "line 3: job \"b\" comes after the unknown job \"aa\"; the nearest name is \"a\"",
        ),
        ("dependancies", "a", "did you mean `dependencies`"),
        ("must run after", "a", "did you mean `after`"),
        ("memory per core", "2", "did you mean `memory`"),
        ("release (ticks)", "2", "did you mean `release`"),
        ("requires", "a", "call it `after`"),
        ("before", "a", "list each job's predecessors"),
        ("machine", "m0", "cannot be honoured"),
        ("nodes", "2", "a job runs on one machine"),
        ("deadline", "06:00", "`start`"),
    ] {
        let table = format!("job,duration,{columns}\na,1,\nb,1,{cells}\n");
        assert_refused(on(&ReadOptions::new().with_machines(2), table), expected);
    }
    let measured =
        on(&two_machines(), "job,duration,cpu time,memory used,size\na,1,3,4,large\n").unwrap();
    assert_eq!(rules(&measured), ["a: 1 cores"]);
    let matrix = on(&ReadOptions::new(), "job,gpu-a100,Machine B,node-1\na,1,2,3\n").unwrap();
    assert_eq!((rows(&matrix), matrix.has_machine_columns()), (vec!["a: 2 1 3".to_owned()], true));
}

#[test]
fn machines_come_from_a_cluster() {
    let table =
        "machine,count,cpus,memory,speed,tags,GPUs\nbig,1,32,1.5GB,2,gpu,4\nsmall,2,4,512,,,\n";
    for file in as_saved(table) {
        let options = ReadOptions::new().with_cluster(Cluster::read(&file[..]).unwrap());
        let batch = on(&options, "job,duration,gpu,requires\na,10,1,gpu\nb,6,0,\n").unwrap();
        assert_eq!(rows(&batch), ["a: 5 - -", "b: 3 6 6"]);
        assert_eq!(rules(&batch), ["a: 1 GPUs, 1 cores, on gpu", "b: 1 cores"]);
        let (big, memory) =
            (batch.machine_id("big").unwrap(), batch.resource_id("memory").unwrap());
        assert_eq!(batch.problem().capacity(big, memory), 1536);
        assert!(batch.machine_id("small-2").is_some());
    }
    let json = cluster(
        r#"{"resources": {"licence": 1}, "machines": [{"name": "y", "slots": 2}, {"name": "x"}]}"#,
    );
    let batch = on(&json, "job,x,y,licenses\na,1,2,1\n").unwrap();
    assert_eq!((rows(&batch), rules(&batch)), (vec!["a: 1 2".into()], vec!["a: 1 licence".into()]));
    assert_eq!(batch.problem().machines()[1].slot_limit(), Some(2));
    assert_refused(on(&json, "job,x\na,1\n"), "make them agree");
    assert_refused(on(&json, r#"{"machines": [], "jobs": []}"#), "has its own machines");
    assert_refused(Cluster::read(&b"machine,cores\na,1\na,2\n"[..]), "duplicate name");
}

#[test]
fn machines_never_run_any_number_of_jobs_by_accident() {
    let only_memory =
        on(&ReadOptions::new().with_machines(1).with_memory(64), "job,duration\na,1\n").unwrap();
    assert_eq!(only_memory.problem().machines()[0].slot_limit(), Some(1));
    let mixed = on(
        &cluster("machine,cores,tags\na,4,GPU\nb,,\n"),
        "job,duration,requires\nx,1,\ny,1,gpu\n",
    )
    .unwrap();
    assert_eq!(
        (&*rules(&mixed)[0], mixed.problem().machines()[1].resources()[0].1),
        ("x: 1 cores", 1)
    );
    assert_eq!(mixed.warnings(), [r#"no machine has the tag "gpu"; the nearest name is "GPU""#]);
    let json =
        on(&ReadOptions::new().with_cores(2), r#"{"jobs": [{"name": "a", "work": 1}]}"#).unwrap();
    assert_eq!(rules(&json), ["a: 1 cores"]);
}

#[test]
fn clock_times_count_from_the_start() {
    let times = |start: &str, release: &str, deadline: &str| {
        let options = ReadOptions::new().with_machines(1).with_start(start.parse().ok());
        let batch =
            on(&options, format!("job,duration (min),release,due\na,5,{release},{deadline}\n"))?;
        let (problem, job) = (batch.problem(), batch.job_id("a").unwrap());
        let deadline = problem.deadline(job).unwrap();
        Ok([
            batch.time(problem.release(job)),
            batch.time(deadline),
            batch.clock_time(deadline).unwrap(),
        ])
    };
    assert_eq!(times("22:00", "23:30", "06:00").unwrap(), ["90", "480", "06:00:00 +1d"]);
    assert_eq!(times("22:00", "22:00", "10:00 PM").unwrap(), ["0", "1440", "22:00:00 +1d"]);
    assert_eq!(times("1:00", "30min", "2h").unwrap(), ["30", "120", "03:00:00"]);
    let dated = times("2028-02-28T23:00", "2028-02-01 08:00", "2028-03-01 00:00:30");
    assert_eq!(dated.unwrap(), ["0", "1500.5", "2028-03-01 00:00:30"]);
    for day in ["2028/03/02", "2.3.2028", "2 Mar 2028", "March 2, 2028"] {
        assert_eq!(times("2028-03-01 22:00", "", &format!("\"{day} 6:00\"")).unwrap()[1], "480");
    }
    assert_refused(times("2028-03-01 22:00", "", "03/02/2028 06:00"), "expected a time such as");
    assert_refused(times("22:00", "", "2028-03-01 06:00"), "the start needs one");
    assert_refused(times("2028-03-01 22:00", "", "2028-03-01 06:00"), "is before the start");
    assert_refused(times("2028-03-01 22:00", "", "2028-03-02T06:00:00+02:00"), "without a zone");
    assert_refused(times("22:00", "5", "06:00"), "column \"release\" names no unit");
}
