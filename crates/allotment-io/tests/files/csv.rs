use allotment_core::{JobId, Labels};

use crate::{as_saved, assert_refused, read, rows, try_read, written};

const MATRIX: &str = "job,deadline,weight,gpu,cpu\nlint,90,2,7.5,\ncafé,,1,1200.25,2.125\n";

/// The durations of a table's jobs, which are named in the order of its rows.
fn durations(
    header: &str,
    separator: char,
    cells: &[&str],
) -> Result<Vec<String>, allotment_io::Error> {
    let lines = cells.iter().enumerate().map(|(at, cell)| format!("\n{at}{separator}{cell}"));
    let batch = try_read(format!("job{separator}{header}{}", lines.collect::<String>()), Some(1))?;
    Ok(rows(&batch).iter().map(|row| row.split_once(' ').unwrap().1.to_owned()).collect())
}

#[test]
fn a_matrix_is_the_same_however_it_is_saved() {
    let batch = read(MATRIX);
    assert_eq!(rows(&batch), ["café: 2.125 1200.25", "lint: - 7.5"]);
    let (problem, lint) = (batch.problem(), JobId::new(1));
    assert_eq!((problem.deadline(lint), problem.weight(lint)), (Some(90_000), 2));
    let reordered = "cpu, WEIGHT ,gpu,Job Name,Dead_line\n2.125,1,1200.25,café,\n,2,7.5,lint,90";
    let rewritten = written(|output| batch.write_csv(output));
    for file in as_saved(MATRIX).into_iter().chain([reordered.into(), rewritten.into()]) {
        let other = read(&file);
        assert_eq!(
            (other.problem(), rows(&other)),
            (problem, rows(&batch)),
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn durations_may_have_units() {
    let cells =
        ["90", "1.5s", "250ms", "0:01:30", "1h 30m", "2 Minutes", "1:30.5", "1e3us", "26:00:00"];
    let seconds = ["90", "1.5", "0.25", "90", "5400", "120", "90.5", "0.001", "93600"];
    assert_eq!(durations("duration", ',', &cells).unwrap(), seconds);
    assert_eq!(durations("Run time (min)", ',', &["2", "90s"]).unwrap(), ["2", "1.5"]);
    let mixed = try_read("job,duration_ms,deadline [h]\na,250,1\n", Some(1)).unwrap();
    assert_eq!(rows(&mixed), ["a: 0.25"]);
    assert_eq!(mixed.time(mixed.problem().deadline(JobId::new(0)).unwrap()), "3600");
}

#[test]
fn a_mark_is_read_only_as_the_whole_file_allows() {
    let read = |separator, cells| durations("duration", separator, cells);
    assert_eq!(read(';', &["1,250", "1.234,5", "1\u{a0}000"]).unwrap(), ["1.25", "1234.5", "1000"]);
    assert_eq!(read(',', &["1.250", "\"1,234.5\""]).unwrap(), ["1.25", "1234.5"]);
    assert_eq!(read(';', &["1.250", "0.5"]).unwrap(), ["1.25", "0.5"]);
    assert_eq!(read('\t', &["1,250", "2,5"]).unwrap(), ["1.25", "2.5"]);
    assert_refused(read(',', &["7", "\"1,250\""]), "line 3: \"1,250\" is ambiguous");
    assert_eq!(read(',', &["\"1,250\"", "2.5"]).unwrap(), ["1250", "2.5"]);
    assert_eq!(read(';', &["1.250", "2,5", "1,250"]).unwrap(), ["1250", "2.5", "1.25"]);
    let late_point = [&["1.250"][..], &["2,5"; 300], &["2.5"]].concat();
    assert_refused(read(';', &late_point), "line 2: \"1.250\" is ambiguous");
    assert_refused(read(';', &["1.250", "7"]), "write 1250 or 1.2500");
    assert_refused(read('\t', &["1.250", "2,5"]), "line 2: \"1.250\" is ambiguous");
    assert_refused(read(';', &["1,250", "2.5"]), "line 2: \"1,250\" is ambiguous");
}

#[test]
fn columns_that_are_no_machines_are_named_in_a_warning() {
    let batch = read(",job,owner,priority,gpu\n0,a,ann,1,5\n1,b,bob,2,6\n");
    assert_eq!(rows(&batch), ["a: 5", "b: 6"]);
    let warnings = batch.warnings().join("\n");
    assert!(
        ["column 1", "owner", "priority"].iter().all(|name| warnings.contains(name)),
        "{warnings}"
    );
}

#[test]
fn row_numbers_and_summaries_are_no_machines() {
    for name in ["#", "No.", "Unnamed: 0", "Row", "Priority (1-5)", "Average", "total_ms"] {
        let batch = read(format!("{name},job,node-1\n1,a,5\n2,b,6\n"));
        assert_eq!(rows(&batch), ["a: 5", "b: 6"], "{name}");
        assert!(batch.warnings()[0].contains(name), "{name}");
    }
}

#[test]
fn a_column_may_have_a_remark_or_a_namesake() {
    let batch = read("job,Weight (1-5),deadline,deadline slack,gpu\na,3,9,4,5\n");
    let (problem, job) = (batch.problem(), JobId::new(0));
    assert_eq!((problem.weight(job), problem.deadline(job)), (3, Some(9)));
    assert_eq!(rows(&batch), ["a: 5"]);
    assert_eq!(durations("durationMillis", ',', &["2", "1s"]).unwrap(), ["2", "1000"]);
}

#[test]
fn a_job_named_like_a_column_is_no_header() {
    assert_eq!(rows(&read(",job,gpu\n0,build,1\n1,test,2\n")), ["build: 1", "test: 2"]);
}

#[test]
fn faults_and_doubts_are_named() {
    for (file, expected) in [
        ("job,duration\na,1:30\n", "line 2: column \"duration\": \"1:30\" is ambiguous"),
        ("job,duration\r\n\r\na,1,5\r\n", "line 3: expected 2 cells in a row, found 3"),
        ("job,duration\n\"a\nb\",1\nc,x\n", "line 4: column \"duration\": expected a number"),
        ("job,duration\na,\n", "line 2: column \"duration\": the cell is empty"),
        ("job,duration\n,1\n", "line 2: column \"job\": the cell is empty"),
        ("job,duration\na,-5s\n", "expected a number of at least 0"),
        ("job,duration\na,1\nb,1\na,2\n", "line 4: duplicate name \"a\""),
        ("job,duration\na,1\n\"b,2\nc,3\n", "line 3: a quote opens here and never closes"),
        ("job,duration\n,ms\na,1\n", "remove a row of units"),
        ("job,duration\na,1\nb,2\nTotal,3\n", "line 4: this looks like a row of totals"),
        ("job,duration,due\na,1,2024-01-02 17:00\n", "from the start instead of a date"),
        ("job,duration,time\na,1,2\n", "two columns mean the same"),
        ("job,duration (ms),deadline\na,1,2\n", "column \"deadline\" names no unit"),
        ("job,dealine,gpu\na,1,2\n", "did you mean `deadline`?"),
        ("job,gpu,cpu\na,1\n", "line 2: expected 3 cells in a row, found 2"),
        ("job,gpu,cpu\na,1,oops\n", "column \"cpu\": expected a number"),
        ("job,gpu,gpu\na,1,2\n", "duplicate name \"gpu\""),
        ("job,gpu\na,1\n", "`machines` is 2, but the table has a column for each machine: \"gpu\""),
        ("job,gpu,cpu,deadline (ticks)\na,1,2,3\n", "did you mean `deadline`?"),
        ("job,duration,dueAt\na,1,2\n", "did you mean `deadline`?"),
        ("job,gpu,cpu,job_weight\na,1,2,3\n", "did you mean `weight`?"),
        ("a,1\nb,2\n", "header has a column `job`"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ] {
        assert_refused(try_read(file, Some(2)), expected);
    }
    assert_refused(try_read("job,duration\na,1\n", None), "the option `machines`");
}

#[test]
fn quotes_change_no_cell() {
    let cells = [" 7 ", "\x0b0.50\0", "1.5 MS", "25e-1", "1.250s", "2."];
    let expected = ["7", "0.5", "0.0015", "2.5", "1.25", "2"];
    let quoted = cells.map(|cell| format!("\"{cell}\""));
    for cells in [cells, quoted.each_ref().map(String::as_str)] {
        assert_eq!(durations("duration", ',', &cells).unwrap(), expected);
    }
}

#[test]
fn stray_quotes_that_join_rows_give_a_warning() {
    let batch = read("job,gpu\n\"a,1\nb,2\n\"c,3\nd,4\n");
    assert!(batch.warnings()[0].starts_with("quotes join lines 2 to 4"), "{:?}", batch.warnings());
    assert!(read("job,gpu\n\"a\nb\",1\n").warnings().is_empty());
}
