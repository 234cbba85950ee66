//! Files that the first release read and wrote must always mean the same. Never edit them.

use allotment_core::{JobId, Labels, Objective, Window};
use allotment_io::{Batch, Cluster, ReadOptions, WarmStart, check_schedule, read_schedule};

use crate::{read, rows, rules};

pub(crate) const PROBLEM: &str = include_str!("../version1/problem.json");
pub(crate) const SCHEDULE: &str = include_str!("../version1/schedule.json");

#[test]
fn a_problem_of_version_1_is_read() {
    let batch = read(PROBLEM);
    assert_eq!(rows(&batch), ["x: 7 -", "y: 8 12", "z: 9 0.25"]);
    let (problem, x) = (batch.problem(), JobId::new(0));
    assert_eq!((problem.deadline(x), batch.weight(problem.weight(x))), (Some(1600), "2.5".into()));
    let [a, b] = problem.machines() else { panic!("expected two machines") };
    assert_eq!((a.slot_limit(), a.busy_until(0)), (Some(2), 400));
    assert_eq!(b.windows(), [Window::new(0, 250), Window::new(300, None)]);
}

#[test]
fn a_schedule_of_version_1_is_checked_and_started_from() {
    let batch = read(PROBLEM);
    let verdict = check_schedule(&batch, SCHEDULE.as_bytes()).unwrap();
    assert_eq!((verdict.violations(), verdict.certificates_checked()), (&[][..], 3));
    let start = WarmStart::read(&batch, SCHEDULE.as_bytes()).unwrap();
    let places: Vec<_> = start.schedule().placed().iter().map(|p| (p.slot, p.start)).collect();
    assert_eq!(places, [(0, 400), (1, 0)]);
}

/// The schedule is valid, its certificates hold, and it can be read back and started from.
#[track_caller]
fn assert_opens(batch: &Batch, schedule: &str, certificates: usize, makespan: &str) {
    let verdict = check_schedule(batch, schedule.as_bytes()).unwrap();
    assert_eq!((verdict.violations(), verdict.certificates_checked()), (&[][..], certificates));
    let whole = read_schedule(batch, schedule.as_bytes()).unwrap();
    assert_eq!(batch.time(whole.makespan()), makespan);
    let start = WarmStart::read(batch, schedule.as_bytes()).unwrap();
    assert_eq!(start.schedule().placed(), whole.placed());
}

#[test]
fn a_pipeline_in_json_opens_with_its_schedule() {
    let batch = read(include_str!("../version1/pipeline.json"));
    assert_eq!(rows(&batch), ["index: 12 8.5", "load: 3.333334 10", "report: 2 6", "train: 30 -"]);
    assert_eq!(
        rules(&batch),
        [
            "index: after load, 1 cores, 1 licence",
            "load: from 2, 2 cores, 1 licence",
            "report: after index, after train+5, 1 cores",
            "train: after load, 4 cores, 4096 memory, on gpu"
        ]
    );
    assert_opens(&batch, include_str!("../version1/pipeline.schedule.json"), 2, "37.333334");
}

#[test]
fn a_table_on_a_cluster_opens_with_its_promised_schedule() {
    let cluster = Cluster::read(&include_bytes!("../version1/cluster.csv")[..]).unwrap();
    let options = ReadOptions::new().with_cluster(cluster).with_start("22:00".parse().ok());
    let batch = Batch::read(&include_bytes!("../version1/nightly.csv")[..], &options).unwrap();
    assert_eq!(rules(&batch)[2], "prices: from 60, 1 cores, 1024 memory");
    assert_opens(&batch, include_str!("../version1/nightly.schedule.json"), 1, "95");
}

#[test]
fn schedules_with_jobs_left_out_or_late_open() {
    let problem = include_str!("../version1/overload.json");
    assert_opens(&read(problem), include_str!("../version1/overload.schedule.json"), 1, "10");
    let options = ReadOptions::new().with_objective(Objective::Tardiness);
    let batch = Batch::read(problem.as_bytes(), &options).unwrap();
    assert_opens(&batch, include_str!("../version1/tardy.schedule.json"), 2, "21");
}
