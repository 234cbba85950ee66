//! Tables as planning tools and job runners save them.

use allotment_core::{JobId, Labels};
use allotment_io::{Batch, ReadOptions};

use crate::{assert_refused, rows, rules, try_read};

#[track_caller]
fn table(file: &str) -> Batch {
    try_read(file, Some(1)).unwrap()
}

#[test]
fn a_phase_stands_for_its_subtasks() {
    for (name, levels) in [
        ("Outline Level", ["1", "2", "2", "1", "2", "3"]),
        ("WBS", ["1", "1.1", "1.2", "2", "2.1", "2.1.1"]),
    ] {
        let lines = [
            "1,Ground,8,,,",
            "2,dig,5,,,",
            "3,pour,3,2,,",
            "4,Walls,4,1,30,",
            "5,North,4,,,",
            "6,bricks,4,,40,",
        ];
        let lines = lines.iter().zip(levels).map(|(line, level)| format!("{line}{level}\n"));
        let batch = table(&format!(
            "ID,Name,Duration,Predecessors,Deadline,{name}\n{}",
            String::from_iter(lines)
        ));
        assert_eq!(rules(&batch), ["bricks: after dig, after pour", "dig: ", "pour: after dig"]);
        assert_eq!(batch.problem().deadline(JobId::new(0)), Some(30));
    }
    assert_refused(
        try_read("Name,Duration,Cores,Outline Level\nA,1,4,1\nb,1,,2\n", Some(1)),
        "summary row",
    );
    for file in [
        "Name,Duration,Predecessors\nGround,8,\n   dig,5,\n",
        "Name,Duration,Predecessors\nGround,8,\n\"   dig\",5,\n",
    ] {
        assert_refused(try_read(file, Some(1)), "line 2: this looks like a summary row");
    }
}

#[test]
fn links_have_types_and_lags() {
    let with = |link: &str| {
        try_read(
            format!("ID,Name,Duration (days),Predecessors\n1,pour,2,\n2,frame,3,{link}\n"),
            Some(1),
        )
    };
    for (link, lag) in
        [("1FS", "0"), ("1FS+2d", "2"), ("1FS + 2 days", "2"), ("pour+12h", "0.5"), ("1+1 wk", "7")]
    {
        let batch = with(link).unwrap();
        assert_eq!(batch.time(batch.problem().predecessors(JobId::new(0))[0].lag), lag, "{link}");
    }
    for (link, expected) in [
        ("1SS", "type SS"),
        ("1FF+1d", "type FF"),
        ("1FS-1d", "a lead"),
        ("1FS+50%", "as its lag"),
        ("7FS", "unknown job"),
    ] {
        assert_refused(with(link), expected);
    }
    assert_eq!(rules(&table("job,duration,successors\na,1,b\nb,1,\n")), ["a: ", "b: after a"]);
}

#[test]
fn durations_are_read_as_each_tool_means_them() {
    let times = |cells: [&str; 2]| {
        let batch = table(&format!("job,duration\na,\"{}\"\nb,\"{}\"\n", cells[0], cells[1]));
        format!("{} {}", rows(&batch).join(" "), batch.unit_symbol().unwrap())
    };
    assert_eq!(times(["2 wks", "1 day?"]), "a: 10 b: 1 d");
    assert_eq!(times(["4 hrs", "2 days?"]), "a: 0.5 b: 2 d");
    assert_eq!(times(["1 week", "1d"]), "a: 604800 b: 86400 s");
    assert_eq!(times(["PT1H30M", "P1DT0.5S"]), "a: 5400 b: 86400.5 s");
    assert_eq!(times(["0 days 01:30:00", "1 day, 0:00:01"]), "a: 5400 b: 86401 s");
    assert_refused(try_read("job,duration\na,P1M\n", Some(1)), "expected a number");
}

#[test]
fn a_date_alone_is_a_whole_day() {
    let options = ReadOptions::new().with_machines(1).with_start("2026-03-02 09:00".parse().ok());
    let batch =
        Batch::read(&b"task,hours,release,due date\na,4,2026-03-03,3 Mar 2026\n"[..], &options)
            .unwrap();
    let (problem, job) = (batch.problem(), JobId::new(0));
    assert_eq!((problem.release(job), problem.deadline(job)), (15, Some(39)));
}

#[test]
fn ids_tell_apart_rows_of_one_name() {
    let file = "ID,Name,Hours,Predecessors\n1,design,4,\n2,review,1,1\n3,build,6,2\n4,review,1,3\n";
    assert_eq!(
        rules(&table(file)),
        [
            "build: after review (2)",
            "design: ",
            "review (2): after design",
            "review (4): after build"
        ]
    );
    assert_refused(try_read(file.replace("6,2", "6,review"), Some(1)), "several rows have");
    assert_refused(try_read("job,step,duration\na,1,5\na,2,5\n", Some(1)), "duplicate name");
}

#[test]
fn sacct_gives_the_jobs_that_ended() {
    let file = "JobID|Elapsed|NCPUS|ReqMem|State|MaxVMSize\n1|01:00:00|4|4Gc|COMPLETED|5K\n2|00:01:00|4|0?|FAILED|\n\
                3|00:00:00|1|1Gn|PENDING|\n4|00:20:00|1|1Gn|RUNNING|\n";
    let options = ReadOptions::new().with_cores(8).with_memory(65536);
    let batch = Batch::read(file.as_bytes(), &options).unwrap();
    assert_eq!(rules(&batch), ["1: 4 cores, 16384 memory", "2: 4 cores"]);
    assert!(batch.warnings()[0].ends_with("left out: 2"), "{:?}", batch.warnings());
}

#[test]
fn the_logs_of_other_runners_give_their_run_times() {
    for (file, expected) in [
        (
            "task_id\tname\tstatus\tduration\trealtime\t%cpu\n1\ta\tFAILED\t9m\t1s\t9%\n2\ta\tCOMPLETED\t40m\t21500\t98%\n",
            "a: 21.5",
        ),
        (
            "name\ts\th:m:s\tmax_rss\tio_in\tcpu_time\na\t140.7\t0:02:20\t487.06\t0.5\t290.58\n",
            "a: 140.7",
        ),
        (
            "Seq\tHost\tStarttime\tJobRuntime\tSend\tExitval\tCommand\n1\t:\t1770000000.217\t  60.500\t0\t0\tls\n",
            "1: 60.5",
        ),
        ("Summary,Issue key,Issue id,Original Estimate\nFix it,WEB-1,10001,7200\n", "WEB-1: 7200"),
    ] {
        assert_eq!(rows(&table(file)), [expected]);
    }
    let links = "Task,Duration,Inward issue link (Blocks),Inward issue link (Blocks)\na,1,,\nb,1,,\nc,1,a,b\n";
    assert_eq!(rules(&table(links))[2], "c: after a, after b");
}

#[test]
fn a_line_of_dashes_shows_fixed_widths() {
    let file = "  job duration after\n----- -------- -----\n  a b       90\n    é        5   a b\n";
    assert_eq!(rules(&table(file)), ["a b: ", "é: after a b"]);
    assert_refused(
        try_read(file.replace("  a b  ", "a longer"), Some(1)),
        "line 3: a cell is wider",
    );
}
