//! Dependencies, resources, tags and releases.

use allotment_planner::{
    JobSpec, JobState, MachineSpec, Objective, Obstacle, PlannerError, Status,
};

use crate::{Named, job, place, plan_at, planner, secs, started};

fn cores(seconds: u64, count: u64) -> JobSpec<&'static str> {
    job(seconds).with_need("cores", count)
}

fn node(count: u64) -> Named {
    let mut planner = planner(&[], &[]);
    planner.add_machine("node", MachineSpec::new().with_resource("cores", count)).unwrap();
    planner
}

/// `b` and `c` wait for `a`, and `d` for both.
fn diamond() -> Named {
    let mut planner = planner(&["m", "n"], &[("a", 1), ("b", 2), ("c", 3), ("d", 1)]);
    for (job, predecessor) in [("b", "a"), ("c", "a"), ("d", "b"), ("d", "c")] {
        planner.add_dependency(job, predecessor).unwrap();
    }
    planner
}

#[test]
fn jobs_become_ready_as_their_predecessors_finish() {
    let mut planner = diamond();
    assert_eq!(started(&mut planner, 0), ["a"]);
    assert!(matches!(planner.start("b", "n", secs(0)), Err(PlannerError::Blocked { .. })));
    planner.finish("a").unwrap();
    assert_eq!(started(&mut planner, 1), ["b", "c"]);
    planner.finish("b").unwrap();
    assert_eq!((started(&mut planner, 3).len(), planner.state("d")), (0, Some(JobState::Blocked)));
    planner.finish("c").unwrap();
    assert_eq!(started(&mut planner, 4), ["d"]);
}

#[test]
fn a_plan_waits_for_a_predecessor_that_runs() {
    let mut planner = diamond();
    planner.start("a", "m", secs(10)).unwrap();
    let plan = plan_at(&mut planner, 10);
    assert_eq!((place(&plan, "c").1, place(&plan, "d").1), (11, 14));
    assert_eq!((plan.status(), plan.makespan()), (Status::Optimal, secs(5)));
}

#[test]
fn failed_cancelled_and_finished_predecessors_are_told_apart() {
    let mut planner = diamond();
    planner.start("a", "m", secs(0)).unwrap();
    planner.finish("a").unwrap();
    let attempt = planner.start("b", "m", secs(1)).unwrap().attempt;
    assert!(matches!(planner.remove_job("b"), Err(PlannerError::HasDependents { .. })));
    assert_eq!(planner.fail("b", attempt).unwrap(), ["d"]);
    assert!(planner.cancel("c").unwrap().is_empty() && planner.is_idle());
    let states = ["a", "b", "c", "d"].map(|job| planner.state(job).unwrap().to_string());
    assert_eq!(states, ["finished", "failed", "cancelled", "skipped"]);

    planner.add_job("e", job(1)).unwrap();
    planner.add_dependency("e", "a").unwrap();
    for unfinished in ["b", "c", "d"] {
        let refusal = planner.add_dependency("e", unfinished);
        assert!(matches!(refusal, Err(PlannerError::PredecessorUnfinished { .. })));
    }
    assert!(matches!(planner.add_dependency("e", "?"), Err(PlannerError::UnknownJob { .. })));
    assert_eq!(started(&mut planner, 2), ["e"]);
}

#[test]
fn a_dependency_that_comes_after_the_plan_holds_until_it_is_removed() {
    let mut planner = planner(&["m"], &[("a", 1), ("b", 2), ("c", 3)]);
    plan_at(&mut planner, 0);
    planner.add_dependency("a", "c").unwrap();
    assert_eq!(started(&mut planner, 0), ["b"]);
    planner.finish("b").unwrap();
    planner.remove_dependency("a", "c").unwrap();
    planner.remove_job("c").unwrap();
    assert_eq!(started(&mut planner, 2), ["a"]);
}

#[test]
fn a_cycle_is_refused_with_the_jobs_on_it() {
    let mut planner = planner(&[], &[("a", 1), ("b", 1), ("c", 1), ("d", 1)]);
    for (job, predecessor) in [("b", "a"), ("c", "b"), ("d", "c")] {
        planner.add_dependency(job, predecessor).unwrap();
    }
    let mut cycle = |job, predecessor| match planner.add_dependency(job, predecessor) {
        Err(PlannerError::Cycle { jobs, .. }) => jobs.concat().replace('"', ""),
        other => panic!("{other:?}"),
    };
    assert_eq!([cycle("a", "d"), cycle("b", "c"), cycle("a", "a")], ["adcb", "bc", "a"]);
}

#[test]
fn a_long_chain_is_linked_in_any_order_and_cancelled() {
    let length = 10_000;
    let mut planner = allotment_planner::Planner::<u32, u8>::new();
    (0..length).for_each(|id| planner.add_job(id, job(1)).unwrap());
    let (low, high) = (1..length / 2, (length / 2..length).rev());
    low.chain(high).for_each(|id| planner.add_dependency(&id, &(id - 1)).unwrap());
    let message = planner.add_dependency(&0, &(length - 1)).unwrap_err().to_string();
    assert!(message.ends_with("a chain of 9980 more waits for job 0"), "{message}");
    assert_eq!(planner.cancel(&0).unwrap().len(), 9_999);
}

#[test]
fn a_transfer_is_paid_only_on_another_machine() {
    let mut planner = planner(&["m", "n"], &[("a", 1), ("here", 9), ("there", 9)]);
    for (job, machine) in [("here", "m"), ("there", "n")] {
        planner.add_transfer(job, "a", secs(5)).unwrap();
        planner.pin(job, machine).unwrap();
    }
    planner.start("a", "m", secs(0)).unwrap();
    planner.finish("a").unwrap();
    assert_eq!(started(&mut planner, 2), ["here"]);
    assert_eq!(planner.next_call(secs(2)), Some(secs(7)));
    assert_eq!([started(&mut planner, 6).len(), started(&mut planner, 7).len()], [0, 1]);
}

#[test]
fn start_next_respects_releases_and_resources() {
    let mut planner = node(4);
    planner.add_job("wide", cores(10, 3)).unwrap();
    planner.add_job("later", cores(10, 2).with_release(secs(5))).unwrap();
    assert_eq!(place(&plan_at(&mut planner, 0), "later"), ("node", 10, 20));
    let mut next = |now| planner.start_next("node", secs(now)).unwrap().map(|it| it.job);
    assert_eq!([next(0), next(0), next(12)], [Some("wide"), None, None]);
    let refusal = planner.start("later", "node", secs(12));
    assert!(matches!(refusal, Err(PlannerError::ResourceInUse { .. })));
    planner.finish("wide").unwrap();
    assert!(planner.start_next("node", secs(4)).unwrap().is_none());
    assert!(planner.start_next("node", secs(5)).unwrap().is_some());
}

#[test]
fn a_planned_job_passes_a_blocked_one_only_if_it_leaves_room() {
    let mut planner = node(1).with_objective(Objective::Response);
    planner.add_job("heavy", cores(10, 1).with_release(secs(1)).with_weight(100)).unwrap();
    planner.add_job("light", cores(10, 1)).unwrap();
    assert_eq!(place(&plan_at(&mut planner, 0), "light").1, 11);
    assert_eq!((started(&mut planner, 0).len(), planner.next_call(secs(0))), (0, Some(secs(1))));
    planner.update_job("light", cores(1, 1)).unwrap();
    assert_eq!(started(&mut planner, 0), ["light"]);
}

#[test]
fn a_shared_resource_limits_all_machines_together() {
    let mut planner = planner(&["m", "n"], &[]);
    planner.set_shared("licence", 1).unwrap();
    ["a", "b"].iter().for_each(|id| planner.add_job(id, job(5).with_need("licence", 1)).unwrap());
    assert_eq!(started(&mut planner, 0), ["a"]);
    assert_eq!(place(&plan_at(&mut planner, 0), "b").1, 5);
    let refusal = planner.add_machine("o", MachineSpec::new().with_resource("licence", 1));
    assert!(matches!(refusal, Err(PlannerError::SharedAndOwned { .. })));
    planner.set_shared("licence", 2).unwrap();
    plan_at(&mut planner, 1);
    assert_eq!(started(&mut planner, 1), ["b"]);
}

#[test]
fn a_machine_may_shrink_below_what_its_jobs_hold() {
    let mut planner = node(4);
    for (id, seconds) in [("a", 5), ("b", 9)] {
        planner.add_job(id, cores(seconds, 2)).unwrap();
    }
    assert_eq!(started(&mut planner, 0).len(), 2);
    planner.update_machine("node", MachineSpec::new().with_resource("cores", 2)).unwrap();
    planner.add_job("c", cores(1, 1)).unwrap();
    assert_eq!(place(&plan_at(&mut planner, 0), "c").1, 9);
}

#[test]
fn jobs_that_no_machine_can_run_are_named_with_the_cause() {
    let mut planner = node(4);
    planner.add_job("gpu", job(1).requiring("gpu")).unwrap();
    planner.add_job("huge", cores(1, 5)).unwrap();
    planner.add_job("report", job(1)).unwrap();
    planner.add_job("typo", job(1).with_need("coers", 1)).unwrap();
    planner.add_dependency("report", "huge").unwrap();
    let unplanned = planner.clone().dispatch(secs(0)).left_out;
    let plan = plan_at(&mut planner, 0);
    let [gpu, huge, report, typo] = plan.left_out() else { panic!("{plan}") };
    assert!(unplanned.iter().eq([gpu, huge, typo]));
    assert_eq!((gpu.reason, gpu.lacking.as_deref()), (Obstacle::MissingTag, Some("gpu")));
    assert_eq!((report.reason, report.predecessor), (Obstacle::PredecessorLeftOut, Some("huge")));
    assert!(huge.to_string().contains("lack of \"cores\": it needs 5 and can have at most 4"));

    let large = MachineSpec::new().with_resource("cores", 8).with_tag("gpu");
    planner.add_machine("large", large).unwrap();
    assert_eq!(started(&mut planner, 1), ["huge", "gpu"]);
}

#[test]
fn under_tardiness_every_job_runs() {
    let mut planner = planner(&["m"], &[]).with_objective(Objective::Tardiness);
    planner.add_job("a", job(5).with_deadline(secs(1))).unwrap();
    planner.add_job("b", job(5).with_deadline(secs(2)).with_weight(9)).unwrap();
    let plan = plan_at(&mut planner, 3);
    assert_eq!((place(&plan, "b").1, plan.status()), (3, Status::Optimal));
    assert_eq!(started(&mut planner, 3), ["b"]);
}
