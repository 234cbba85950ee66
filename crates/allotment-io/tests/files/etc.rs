use crate::{assert_refused, read, rows, try_read, written};

#[test]
fn every_layout_gives_the_same_batch() {
    let batch = read("3 2\n1.5\n2\n0\n4\n5\n6.25\n");
    assert_eq!(rows(&batch), ["j0: 1.5 2", "j1: 0 4", "j2: 5 6.25"]);
    for file in [
        "3 2 0\r\n1.50\r\n2\r\n0\r\n4\r\n5\r\n625e-2",
        "3 2 2\n1.5\n2\n0\n4\n5\n6.25\n",
        "# remark\n3\t2\n1.5 2\n\n0 4\n5 6.25 # last\n",
        "1.5 2\n0 4\n5 6.25\n",
    ] {
        assert_eq!(read(file), batch, "{file}");
    }
    assert_eq!(read(written(|output| batch.write_etc(output))), batch);
}

#[test]
fn a_bare_column_may_be_a_list_of_jobs_and_gets_a_warning() {
    let batch = try_read("1.5\n2\n0\n4\n5\n6.25\n", Some(2)).unwrap();
    assert_eq!(rows(&batch), ["j0: 1.5 2", "j1: 0 4", "j2: 5 6.25"]);
    assert!(batch.warnings()[0].contains("a matrix of 3 by 2"));
}

#[test]
fn a_published_shape_needs_no_header() {
    let batch = read("7\n".repeat(512 * 16));
    assert_eq!((batch.problem().job_count(), batch.problem().machine_count()), (512, 16));
    assert!(batch.warnings()[0].contains("512 jobs on 16 machines"));
}

#[test]
fn faults_are_named() {
    for (file, expected) in [
        ("", "the file is empty"),
        ("2 2\n1\n2\nx\n4\n", "line 4: expected a number, found \"x\""),
        ("2 2\r\n1\r\n-2\r\n3\r\n4", "line 3: expected a number of at least 0"),
        ("2 2\n1\n2\n3\n", "4 durations were expected, but 3 follow"),
        ("2 2\n1\n2\n3\n4\n5\n", "4 durations were expected, but 5 follow"),
        ("2 3\n1 2 3\n4 5\n6\n", "line 3: expected 3 durations on each line, found 2"),
        ("99999999999 99999\n1\n", "line 1: the header asks for more than the limit"),
        ("1\n2\n3\n", "no header; add a first line `JOBS MACHINES`"),
    ] {
        assert_refused(try_read(file, None), expected);
    }
    assert_refused(try_read("1 2\n3\n4\n", Some(3)), "says 2 machines, but 3 were asked for");
}
