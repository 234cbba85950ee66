//! Jobs that keep arriving.

use std::collections::BTreeSet;
use std::time::Duration;

use allotment_planner::{Budget, JobSpec, MachineSpec, Objective, Obstacle, Planner, PlannerError};

use crate::{Named, job, place, plan_at, planner, secs, started};

fn service(machines: &[&'static str], jobs: &[(&'static str, u64)]) -> Named {
    planner(machines, jobs).with_objective(Objective::Response)
}

/// The order in which one machine runs the jobs, each for its estimate.
fn order(planner: &mut Named, mut now: Duration) -> Vec<&'static str> {
    let mut order = Vec::new();
    while let [next] = &planner.dispatch(now).started[..] {
        planner.finish(next.job).unwrap();
        order.push(next.job);
        now = next.end;
    }
    order
}

#[test]
fn the_shortest_job_for_its_weight_goes_first() {
    let mut planner = service(&["m"], &[("long", 9), ("short", 2)]);
    planner.add_job("heavy", job(10).with_weight(6)).unwrap();
    planner.add_job("idle", job(1).with_weight(0)).unwrap();
    assert_eq!(order(&mut planner, secs(0)), ["heavy", "short", "long", "idle"]);
}

#[test]
fn jobs_go_ahead_only_when_their_deadlines_together_demand_it() {
    for (deadline, expected) in [(1000, ["short", "a", "b", "c"]), (30, ["a", "b", "c", "short"])] {
        let mut planner = service(&["m"], &[("short", 1)]);
        for id in ["a", "b", "c"] {
            planner.add_job(id, job(10).with_deadline(secs(deadline))).unwrap();
        }
        assert_eq!(order(&mut planner, secs(0)), expected);
    }
}

#[test]
fn in_overload_the_heavy_job_is_on_time_and_the_other_is_reported() {
    let mut planner = service(&["m"], &[]);
    planner.add_job("heavy", job(10).with_deadline(secs(12)).with_weight(5)).unwrap();
    planner.add_job("light", job(6).with_deadline(secs(11))).unwrap();
    assert_eq!(started(&mut planner, 0), ["heavy"]);
    let left_out = planner.dispatch(planner.next_call(secs(0)).unwrap()).left_out;
    assert!(matches!(left_out[0].reason, Obstacle::TooLongForDeadline { .. }));
    assert!(planner.dispatch(secs(7)).left_out.is_empty());
}

/// When job 0 starts, while a job like `rival` arrives every second and one is always waiting.
fn start_among(
    mut planner: Planner<u64, u8>,
    length: u64,
    rival: &JobSpec<u8>,
    replans: bool,
) -> Option<u64> {
    planner.add_machine(0, MachineSpec::new()).unwrap();
    planner.add_job(0, job(length)).unwrap();
    (0..60).find(|&now| {
        planner.add_job(now + 1, rival.clone()).unwrap();
        if replans {
            planner.replan(secs(now), &Budget::work(100_000));
        }
        let next = planner.start_next(&0, secs(now)).unwrap().unwrap().job;
        planner.finish(&next).unwrap();
        next == 0
    })
}

#[test]
fn no_job_starves() {
    let ways =
        [(Objective::Response, false), (Objective::Response, true), (Objective::Makespan, true)];
    for (objective, replans) in ways {
        let new = || Planner::new().with_objective(objective);
        let wait = |planner| start_among(planner, 10, &job(1), replans);
        assert_eq!(wait(new().with_patience(secs(30))), Some(30), "{objective} {replans}");
        assert_eq!(wait(new().with_patience(Duration::MAX)), None);
        assert!(wait(new()).is_some());
        let due_in_a_day = job(1).with_deadline(secs(86_400));
        assert!(start_among(new(), 1, &due_in_a_day, replans).is_some_and(|start| start <= 1));
    }
}

#[test]
fn a_heavy_job_that_missed_its_soft_deadline_keeps_its_priority() {
    for objective in [Objective::Makespan, Objective::Response] {
        let mut planner = planner(&["m"], &[("a", 5), ("b", 5)]).with_objective(objective);
        planner.add_job("heavy", job(9).with_soft_deadline(secs(10)).with_weight(1000)).unwrap();
        assert_eq!(started(&mut planner.clone(), 11), ["heavy"]);
        let plan = plan_at(&mut planner, 11);
        assert_eq!(place(&plan, "heavy").1, 11);
        assert_eq!(
            plan.conflict().unwrap().to_string(),
            "job \"heavy\" can no longer meet its deadline"
        );
    }
}

#[test]
fn a_wide_job_gets_a_reservation_and_others_backfill() {
    let mut planner = service(&[], &[]);
    planner.add_machine("node", MachineSpec::new().with_resource("cores", 8)).unwrap();
    let cores = |seconds, count| job(seconds).with_need("cores", count);
    planner.add_job("running", cores(10, 4)).unwrap();
    assert_eq!(started(&mut planner, 0), ["running"]);
    planner.add_job("wide", cores(5, 7)).unwrap();
    planner.add_job("in the way", cores(11, 2)).unwrap();
    planner.add_job("in time", cores(10, 2)).unwrap();
    planner.add_job("beside", cores(99, 1)).unwrap();
    assert_eq!(started(&mut planner, 0), ["in time", "beside"]);
    ["running", "in time"].iter().for_each(|job| planner.finish(job).unwrap());
    assert_eq!(started(&mut planner, 10), ["wide"]);
}

#[test]
fn a_job_waits_for_a_fast_machine_unless_that_overruns() {
    let mut planner = service(&["slow"], &[("first", 10), ("next", 100)]);
    planner.add_machine("fast", MachineSpec::new().with_speed(10.0)).unwrap();
    assert_eq!(started(&mut planner, 0), ["first"]);
    let mut now = secs(0);
    while planner.dispatch(now).started.is_empty() {
        now = planner.next_call(now).unwrap();
    }
    assert_eq!(planner.attempt("next").unwrap().machine, "slow");
    assert!((secs(90)..secs(500)).contains(&now), "{now:?}");
}

#[test]
fn a_job_behind_a_long_backlog_finds_the_only_machine_that_it_can_use() {
    let mut planner = Planner::new();
    for machine in ["cpu", "gpu"] {
        planner.add_machine(machine, MachineSpec::new().with_tag(machine)).unwrap();
    }
    (0..1000).for_each(|id| planner.add_job(id, job(1).requiring("cpu")).unwrap());
    planner.add_job(1000, job(99).requiring("gpu")).unwrap();
    assert!(planner.dispatch(secs(0)).started.iter().map(|it| it.job).eq([0, 1000]));
}

#[test]
fn a_late_report_cannot_end_the_retry() {
    let mut planner = service(&["dead", "live"], &[("x", 5)]);
    let lost = planner.start("x", "dead", secs(0)).unwrap().attempt;
    planner.remove_machine("dead").unwrap();
    let retry = planner.dispatch(secs(9)).started[0].attempt;
    let is_stale = |result| matches!(result, Err(PlannerError::StaleAttempt { .. }));
    assert!(is_stale(planner.finish_attempt("x", lost)));
    assert!(
        is_stale(planner.retry("x", lost, secs(0))) && is_stale(planner.fail("x", lost).map(drop))
    );
    planner.finish_attempt("x", retry).unwrap();
    assert!(is_stale(planner.finish_attempt("x", retry)));
}

#[test]
fn retries_go_round_the_machines_and_wait_out_their_delay() {
    for replans in [false, true] {
        let (mut planner, mut machines) = (planner(&["a", "b", "c"], &[("x", 5)]), Vec::new());
        for now in 0..5 {
            if replans {
                plan_at(&mut planner, now);
            }
            let started = planner.dispatch(secs(now)).started.remove(0);
            machines.push(started.machine);
            planner.retry("x", started.attempt, secs(0)).unwrap();
        }
        assert_eq!(
            (BTreeSet::from_iter(&machines[..3]).len(), &machines[..2]),
            (3, &machines[3..])
        );
    }
    let mut planner = service(&["only"], &[("x", 5)]);
    let attempt = planner.dispatch(secs(0)).started[0].attempt;
    planner.retry("x", attempt, secs(30)).unwrap();
    assert_eq!(planner.dispatch(secs(1)).next_call, Some(secs(30)));
    assert_eq!([started(&mut planner, 29).len(), started(&mut planner, 30).len()], [0, 1]);
}

#[test]
fn a_requeued_job_may_go_back_to_its_machine() {
    let mut planner = planner(&["a", "b"], &[("day", 86_400), ("x", 5)]);
    planner.start("day", "b", secs(0)).unwrap();
    assert_eq!(started(&mut planner, 0), ["x"]);
    planner.requeue("x").unwrap();
    assert_eq!(started(&mut planner, 1), ["x"]);
}

#[test]
fn no_variety_of_jobs_ahead_keeps_a_machine_idle() {
    let mut planner = Planner::new();
    for machine in ["linux", "mac"] {
        let spec = MachineSpec::new().with_tag(machine).with_resource("memory", 1000);
        planner.add_machine(machine, spec).unwrap();
    }
    for id in 0..600 {
        let spec = job(1).with_weight(id + 1).with_need("memory", 1000 - u64::from(id) / 2);
        planner.add_job(id, if id % 2 == 0 { spec.requiring("mac") } else { spec }).unwrap();
    }
    planner.add_job(600, job(999).with_need("memory", 200).requiring("linux")).unwrap();
    planner.add_job(601, job(1).with_need("memory", 200).requiring("linux")).unwrap();
    let started = planner.dispatch(secs(0)).started;
    assert!(started.iter().map(|it| it.job).eq([599, 598, 601]), "{started:?}");
}

#[test]
fn a_burst_that_has_drained_leaves_no_patience_behind() {
    let wait_of_wide_job = |burst: u64| {
        let mut planner = Planner::new();
        planner.add_machine(0, MachineSpec::new().with_resource("cores", 2)).unwrap();
        (0..burst).for_each(|id| planner.add_job(id, job(2).with_need("cores", 1)).unwrap());
        crate::serve(&mut planner, 0, crate::as_estimated);
        // A job of two seconds comes every second, so one core is always in use.
        (burst..burst + 300).position(|now| {
            planner.add_job(now, job(2).with_need("cores", 1)).unwrap();
            planner.finish(&now.saturating_sub(2)).ok();
            if now == burst + 1 {
                planner.add_job(u64::MAX, job(5).with_need("cores", 2)).unwrap();
            }
            planner.dispatch(secs(now)).started.iter().any(|it| it.job == u64::MAX)
        })
    };
    let [fresh, after_burst] = [2, 1000].map(|burst| wait_of_wide_job(burst).unwrap());
    assert!(after_burst <= fresh + 2, "{after_burst} against {fresh}");
}
