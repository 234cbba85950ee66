//! Files of version 1 must always mean the same. Never edit them; add others for a new version.

use allotment_core::{JobId, Labels, Window};
use allotment_io::{WarmStart, check_schedule};

use crate::{read, rows};

pub(crate) const PROBLEM: &str = include_str!("../version1/problem.json");
pub(crate) const SCHEDULE: &str = include_str!("../version1/schedule.json");

#[test]
fn a_problem_of_version_1_is_read() {
    let batch = read(PROBLEM);
    assert_eq!(rows(&batch), ["x: 7 -", "y: 8 12", "z: 9 0.25"]);
    let (problem, x) = (batch.problem(), JobId::new(0));
    assert_eq!((problem.deadline(x), batch.weight(problem.weight(x))), (Some(1600), "2.5".into()));
    let [a, b] = problem.machines() else { panic!("expected two machines") };
    assert_eq!((a.slots(), a.busy_until(0)), (2, 400));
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
