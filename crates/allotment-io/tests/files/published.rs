//! Job shops, PSPLIB projects and WfFormat workflows.

use allotment_io::{Batch, Error, InputFormat, ReadOptions};

use crate::{assert_refused, read, rows, rules, try_read};

const PROJECT: &str = "\
************************************************************************
projects                      :  1
jobs (incl. supersource/sink ):  3
RESOURCES
  - renewable                 :  2   R
  - nonrenewable              :  0   N
  - doubly constrained        :  0   D
************************************************************************
PROJECT INFORMATION:
pronr.  #jobs rel.date duedate tardcost  MPM-Time
    1      1      0        5        1        5
************************************************************************
PRECEDENCE RELATIONS:
jobnr.    #modes  #successors   successors
   1        1          2           2   3
   2        1          1           3
   3        1          0
************************************************************************
REQUESTS/DURATIONS:
jobnr. mode duration  R 1  R 2
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     5       3    0
  3      1     2       1    4
************************************************************************
RESOURCEAVAILABILITIES:
  R 1  R 2
    6    7
************************************************************************
";

const WORKFLOW: &str = r#"{"name": "demo", "schemaVersion": "1.5", "workflow": {
  "specification": {
    "tasks": [{"id": "split", "name": "split", "parents": [], "children": ["sum"], "outputFiles": ["part", "log"]},
              {"id": "sum", "name": "add", "parents": [], "children": [], "inputFiles": ["part", "table"]}],
    "files": [{"id": "part", "sizeInBytes": 3000}, {"id": "log", "sizeInBytes": 50}, {"id": "table", "sizeInBytes": 9}]},
  "execution": {
    "tasks": [{"id": "sum", "runtimeInSeconds": 0, "coreCount": 2, "memoryInBytes": 1048577}, {"id": "split", "runtimeInSeconds": 16.712}],
    "machines": [{"nodeName": "n1", "cpu": {"coreCount": 4}, "memoryInBytes": 4194304}]}}}"#;

fn read_as(name: &str, file: &str) -> Result<Batch, Error> {
    Batch::read(file.as_bytes(), &ReadOptions::new().with_format(InputFormat::of_path(name)))
}

#[test]
fn an_operation_comes_after_the_one_before_it() {
    let flexible = read_as("a.FJS.gz", "2 2 1.5\n2  2 1 5 2 7  1 2 3\n1  1 1 4\n").unwrap();
    assert_eq!(rows(&flexible), ["j0.0: 5 7", "j0.1: - 3", "j1.0: 4 -"]);
    assert_eq!(rules(&flexible), ["j0.0: ", "j0.1: after j0.0", "j1.0: "]);
    let plain = read_as("a.jsp", "# two machines\r\n1 2\r\n1 5 0 7\r\n").unwrap();
    assert_eq!(rows(&plain), ["j0.0: - 5", "j0.1: 7 -"]);
    for (name, file, expected) in [
        ("a.fjs", "1 2\n1 1 0 5\n", "line 2: expected a machine from 1 to 2, found 0"),
        ("a.fjs", "1 2\n1 2 1 5 1 6\n", "lists machine 1 twice"),
        ("a.jsp", "2 1\n0 5\n", "the file ends where a machine was expected"),
        ("a.jsp", "1 1\n0 5\n0 6\n", "line 3: the header says 1 jobs"),
        ("a.jsp", "1 1\n0 x\n", "expected a duration, found \"x\""),
        ("a.jsp", "99999999999 0\n", "at least one machine"),
    ] {
        assert_refused(read_as(name, file), expected);
    }
}

#[test]
fn a_project_runs_on_one_machine_with_its_resources() {
    let batch = read(PROJECT);
    assert_eq!(rows(&batch), ["j1: 0", "j2: 5", "j3: 2"]);
    assert_eq!(rules(&batch), ["j1: ", "j2: after j1, 3 R1", "j3: after j1, after j2, 1 R1, 4 R2"]);
    let machine = &batch.problem().machines()[0];
    assert_eq!((machine.slot_limit(), machine.resources()[1].1), (None, 7));
    for (old, new, expected) in [
        ("0   N", "1   N", "only renewable"),
        ("2        1          1", "2        3          1", "line 16: only projects with one mode"),
        ("1           3\n", "1           4\n", "expected a job from 1 to 3"),
        ("3    0\n", "3    0   9\n", "more numbers than expected"),
        ("RESOURCEAVAIL", "", "ends before the line `RESOURCEAVAILABILITIES`"),
    ] {
        assert_refused(read_as("a.sm", &PROJECT.replace(old, new)), expected);
    }
}

#[test]
fn a_workflow_has_transfers_only_with_a_bandwidth() {
    let recorded = read(WORKFLOW);
    assert_eq!(rows(&recorded), ["split: 16.712", "sum: 0"]);
    assert_eq!(rules(&recorded), ["split: 1 cores", "sum: after split, 2 cores, 2 memory"]);
    let options = ReadOptions::new().with_machines(2).with_bandwidth(2000);
    let batch = Batch::read(WORKFLOW.as_bytes(), &options).unwrap();
    assert_eq!(rules(&batch), ["split: ", "sum: after split+1.5"]);
    assert!(batch.warnings()[0].contains("`cores`"), "{:?}", batch.warnings());
    assert_refused(Batch::read(&b"job,duration\na,1"[..], &options), "`bandwidth` is for WfFormat");
    assert_refused(
        try_read(WORKFLOW.replace("[\"sum\"]", "[\"sun\"]"), None),
        "unknown child \"sun\"",
    );
    assert_refused(try_read(r#"{"workflow": {"tasks": []}}"#, None), "WfFormat 1.5");
}

#[test]
fn a_shop_is_told_in_each_published_layout() {
    let expected = rows(&read_as("a.jsp", "2 2\n0 3 1 4\n1 2 0 5\n").unwrap());
    for file in [
        "# two jobs\n2 2\n0 3 1 4\n1 2 0 5\n",
        " instance tiny\n +++++++\n A 2x2 instance\n 2 2\n 0 3 1 4\n 1 2 0 5\n +++++++\n",
        "Nb of jobs, Nb of Machines, Time seed\n 2 2 11\nTimes\n3 4\n2 5\nMachines\n1 2\n2 1\n",
    ] {
        assert_eq!(rows(&read(file)), expected, "{file}");
    }
    let flow = read(
        "number of jobs, number of machines, initial seed :\n2 2 7\nprocessing times :\n3 2\n4 5\n",
    );
    assert_eq!(rows(&flow), ["j0.0: 3 -", "j0.1: - 4", "j1.0: 2 -", "j1.1: - 5"]);
}

#[test]
fn a_recorded_machine_without_cores_gets_no_limit() {
    let batch = read(WORKFLOW.replace("\"cpu\"", "\"unknown\""));
    assert_eq!(batch.problem().machines()[0].resources()[0].1, 3);
    assert!(batch.warnings()[0].contains("no `coreCount`"));
}
