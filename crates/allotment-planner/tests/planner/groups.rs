//! Groups, what predecessors inherit, and jobs of unknown length.

use allotment_planner::{JobSpec, MachineSpec, Planner, WaitReason};

use crate::{as_estimated, job, planner, secs, serve, started};

#[test]
fn the_group_with_the_least_work_goes_first_and_in_it_the_critical_path() {
    let mut planner = planner(&["m"], &[]);
    for (id, time, group) in [
        ("a", 1, "large"),
        ("b", 50, "large"),
        ("c", 2, "small"),
        ("d", 3, "small"),
        ("e", 9, "small"),
    ] {
        planner.add_job(id, job(time).with_group(group)).unwrap();
    }
    planner.add_dependency("e", "d").unwrap();
    let starts = serve(&mut planner, 0, as_estimated);
    assert_eq!(["d", "e", "c", "b"].map(|job| starts[job].start.as_secs()), [0, 3, 12, 14]);
}

#[test]
fn a_deadline_reaches_predecessors() {
    let mut planner = Planner::new();
    planner.add_machine(0, MachineSpec::new()).unwrap();
    (0..20).for_each(|id| planner.add_job(id, job(20)).unwrap());
    planner.add_job(20, job(100)).unwrap();
    planner.add_job(21, job(10).with_deadline(secs(300))).unwrap();
    planner.add_dependency(&21, &20).unwrap();
    assert!(serve(&mut planner, 0, as_estimated)[&21].end <= secs(300));
}

#[test]
fn a_weight_or_a_priority_reaches_predecessors_for_as_long_as_its_job_is_there() {
    for last in [job(1).with_weight(100), job(1).with_priority(1)] {
        let mut planner =
            planner(&["m"], &[("busy", 1), ("first", 9), ("second", 1), ("short", 2)]);
        planner.add_job("last", last).unwrap();
        planner.add_dependency("last", "second").unwrap();
        planner.add_dependency("second", "first").unwrap();
        planner.start("busy", "m", secs(0)).unwrap();
        planner.finish("busy").unwrap();
        assert_eq!(started(&mut planner.clone(), 1), ["first"]);
        planner.cancel("last").unwrap();
        assert_eq!(started(&mut planner, 1), ["short"]);
    }
}

#[test]
fn a_lag_holds_on_the_same_machine_too() {
    let mut planner = planner(&["m"], &[("a", 1), ("b", 1)]);
    planner.add_lag("b", "a", secs(5)).unwrap();
    assert_eq!(crate::plan_at(&mut planner.clone(), 0).makespan(), secs(7));
    assert_eq!(planner.explain("b", secs(0)).unwrap().expected_start, Some(secs(6)));
    assert_eq!(serve(&mut planner, 0, as_estimated)["b"].start, secs(6));
}

#[test]
fn unknown_run_times_are_learned_by_kind_or_else_by_tenant_and_size() {
    let specs: [fn(u64) -> JobSpec<u8>; 2] = [
        |odd| JobSpec::unknown().with_need("cores", 4).with_kind(["slow", "fast"][odd as usize]),
        |odd| JobSpec::unknown().with_need("cores", 4 - odd),
    ];
    for spec in specs {
        let mut planner = Planner::new();
        planner.add_machine(0, MachineSpec::new().with_resource("cores", 4)).unwrap();
        let mut run = |ids: std::ops::Range<u64>, from| {
            ids.for_each(|id| planner.add_job(id, spec(id % 2)).unwrap());
            serve(&mut planner, from, |it| secs([100, 3][it.job as usize % 2]))
        };
        run(0..2, 0);
        let starts = run(2..6, 1000);
        assert_eq!([3, 5, 2].map(|job| starts[&job].end.as_secs()), [1003, 1006, 1106]);
    }
}

#[test]
fn no_job_is_dropped_on_a_guess() {
    let mut planner = planner(&["m"], &[]);
    planner.add_job("x", JobSpec::unknown().with_deadline(secs(5))).unwrap();
    assert_eq!(started(&mut planner, 0), ["x"]);
}

#[test]
fn a_job_deep_in_the_queue_is_told_about_when_it_starts() {
    let mut planner = Planner::new();
    (0..4).for_each(|id| planner.add_machine(id, MachineSpec::new()).unwrap());
    (0..1000).for_each(|id| planner.add_job(id, job(10 + id % 7)).unwrap());
    assert_eq!(planner.dispatch(secs(0)).started.len(), 4);
    let explanation = planner.explain(&500, secs(0)).unwrap();
    assert_eq!(explanation.reason, WaitReason::Slot);
    let (stats, starts) = (planner.stats(), serve(&mut planner, 0, as_estimated));
    assert!(
        explanation.expected_start.unwrap().abs_diff(starts[&500].start) < secs(60),
        "{explanation}"
    );
    assert!(stats.backlog.abs_diff(starts.values().map(|it| it.end).max().unwrap()) < secs(30));
}
