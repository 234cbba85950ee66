//! A column that could change the plan is honoured or refused.

use allotment_core::{JobId, Labels, MachineId};
use allotment_io::{Batch, Cluster, Error, ReadOptions};

use crate::{assert_refused, read, rows, rules, try_read, written};

fn on(options: ReadOptions, file: &str) -> Result<Batch, Error> {
    Batch::read(file.as_bytes(), &options)
}

fn cluster(file: &str) -> ReadOptions {
    ReadOptions::new().with_cluster(Cluster::read(file.as_bytes()).unwrap())
}

#[test]
fn a_column_is_a_machine_only_if_its_name_shows_it() {
    for names in [
        "gpu,cpu",
        "a,b",
        "m0,m1",
        "euler-1,euler-2",
        "fast (s),slow (s)",
        "machine: ann,machine: bob",
    ] {
        assert_eq!(rows(&read(format!("job,{names}\nx,1,1\n"))), ["x: 1 1"], "{names}");
    }
    for other in
        ["quantity", "pieces", "sample", "cost", "n", "cooling (s)", "machine cost", "step1", "gpu"]
    {
        let file = format!("job,saw,mill,{other}\nx,10,20,3\ny,5,5,2\n");
        assert_refused(try_read(&file, None), &format!("column \"{other}\""));
        let named = ReadOptions::new().with_machine_columns(["saw", "mill"]);
        assert!(on(named.clone(), &file).is_err(), "{other}");
        assert_eq!(
            rows(&on(named.with_ignore_columns([other]), &file).unwrap()),
            ["x: 20 10", "y: 5 5"]
        );
    }
    let people = "job,ann,bob\nx,1,2\n";
    assert_refused(try_read(people, None), "name all the machines in the option `machine_columns`");
    for options in [ReadOptions::new().with_machines(2), cluster("machine\nbob\nann\n")] {
        assert_eq!(rows(&on(options, people).unwrap()), ["x: 1 2"]);
    }
}

#[test]
fn any_machine_survives_a_table() {
    let batch = read(
        r#"{"machines": [{"name": "ann"}, {"name": "weight"}], "jobs": [{"name": "x", "durations": [1, 2]}]}"#,
    );
    let again = read(written(|output| batch.write_csv(output)));
    assert_eq!(
        (again.problem(), again.machine_name(MachineId::new(1))),
        (batch.problem(), "weight")
    );
}

#[test]
fn only_plain_text_is_passed_over() {
    let with = |name: &str, cell: &str, rows: usize| {
        let filler: String = (0..rows).map(|at| format!("j{at},1,\n")).collect();
        try_read(format!("job,duration,{name}\na,1,\n{filler}b,1,{cell}\n"), Some(2))
    };
    for (name, cell) in [
        ("max wait", "0"),
        ("latest start", "5"),
        ("cooldown", "10min"),
        ("lot", "3 pcs"),
        ("fee", "$5"),
        ("cutoff", "2026-03-01"),
        ("cutoff", "17:00"),
        ("urgent", "yes"),
        ("type", "Summary"),
        ("relation", "SS"),
        ("not with", "a"),
        ("prefers", "m1"),
        ("operator", "ann"),
        ("% complete", "50%"),
    ] {
        // Also far below the rows that show what a column holds.
        for rows in [0, 300] {
            assert_refused(with(name, cell, rows), &format!("column \"{name}\""));
            assert_refused(with(name, cell, rows), "name it in the option `ignore_columns`");
        }
    }
    for (name, cell) in [
        ("team", "data"),
        ("notes", "2"),
        ("urgent", "no"),
        ("% complete", "0%"),
        ("quantity", "1"),
    ] {
        assert_eq!(rules(&with(name, cell, 0).unwrap()), ["a: ", "b: "], "{name}");
    }
    let several = try_read("job,duration,lot,team,fee,grade\na,1,2,x,3,4\n", Some(1));
    assert_refused(several, "Also refused: \"fee\", \"grade\"");
    assert_refused(try_read("job,hours,minutes\na,1,30\n", Some(1)), "mean the same");
    assert_refused(try_read("job,duration,release,ready\na,1,2,3\n", Some(1)), "mean the same");
}

#[test]
fn a_table_takes_families_lags_and_fixed_starts() {
    let file = "job,minutes,after,lag,family,changeover,fixed start\na,5,,,go,20,\nb,5,a,90s,rust,1h,\nc,5,,,go,,7\n";
    let batch = try_read(file, Some(1)).unwrap();
    let (problem, [a, b, c]) = (batch.problem(), [0, 1, 2].map(JobId::new));
    let setup = |before, job| problem.setup(MachineId::new(0), Some(before), job);
    let times = [
        setup(a, b),
        setup(b, c),
        setup(a, c),
        problem.predecessors(b)[0].lag,
        problem.fixed_start(c).unwrap(),
    ];
    assert_eq!(times.map(|time| batch.time(time)), ["60", "20", "0", "1.5", "7"]);
    for (old, new, expected) in [
        ("go,,7", "go,30,7", "line 4: column \"changeover\": an earlier row of the family \"go\""),
        ("rust", "", "but it has none"),
        ("a,90s", ",90s", "line 3: job \"b\" has a lag"),
    ] {
        assert_refused(try_read(file.replace(old, new), Some(1)), expected);
    }
}

#[test]
fn a_cluster_has_prices_families_and_budgets() {
    let batch =
        on(cluster("machine,price (USD/h),family\na,$0.17,go\nb,,\n"), "job,duration\nx,1\n")
            .unwrap();
    assert_eq!([0, 1].map(|at| batch.price(MachineId::new(at))), [Some(0.17), None]);
    assert_eq!(batch.problem().machines()[0].family(), batch.family_id("go"));
    for name in ["setup", "max jobs", "available", "cost", "price per month"] {
        assert_refused(
            Cluster::read(format!("machine,{name}\na,2\n").as_bytes()),
            "cannot be honoured",
        );
    }
    let budget = cluster(r#"{"budgets": {"usd": 9}, "machines": [{"name": "a"}]}"#);
    assert_eq!(
        on(budget, "job,duration,USD\nx,1,$4\n").unwrap().problem().spends(JobId::new(0))[0].1,
        4
    );
    assert_refused(
        on(cluster(r#"{"unit": "h", "machines": [{"name": "a"}]}"#), "job,minutes\nx,1\n"),
        "counts time in h",
    );
}

#[test]
fn a_cell_may_list_any_number_of_jobs() {
    let names = Vec::from_iter((0..2000).map(|at| format!("sample-{at}")));
    let file =
        format!("job,duration,after\n{},1,\nreport,1,{}\n", names.join(",1,\n"), names.join(";"));
    assert_eq!(try_read(file, Some(1)).unwrap().problem().predecessors(JobId::new(0)).len(), 2000);
}

#[test]
fn rows_of_one_job_are_its_modes() {
    let file =
        "job,mode,minutes,cores,after\nindex,,15,,\nalign,narrow,200,,index\nalign,wide,65.5,8,\n";
    let batch = on(ReadOptions::new().with_cores(8), file).unwrap();
    let modes = batch
        .problem()
        .modes(JobId::new(0))
        .map(|mode| (batch.time(mode.duration(MachineId::new(0)).unwrap()), mode.needs()[0].1));
    assert_eq!(Vec::from_iter(modes), [("200".to_owned(), 1), ("65.5".to_owned(), 8)]);
    assert_eq!(rules(&batch), ["align: after index, 1 cores", "index: 1 cores"]);
    let other = on(ReadOptions::new().with_cores(8), &file.replace("8,\n", "8,other\n"));
    assert_refused(other, "line 4: column \"after\": this holds for all modes");
    let matrix = read("job,mode,m0,m1\na,x,1,\na,y,,2\n");
    assert_eq!(
        (rows(&matrix), matrix.problem().modes(JobId::new(0)).len()),
        (vec!["a: 1 2".to_owned()], 2)
    );
}
