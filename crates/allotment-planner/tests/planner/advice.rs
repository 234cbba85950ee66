//! A plan is advice to `dispatch`.

use allotment_planner::{Budget, MachineSpec, Objective, Obstacle, Planner, Status};

use crate::{Named, as_estimated, job, place, plan_at, planner, secs, serve, started};

const IDS: [&str; 20] = [
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s",
    "t",
];

/// Twenty jobs of 100 s under a plan, of which each machine runs one.
fn under_way(machines: &[&'static str]) -> Named {
    let mut planner = planner(machines, &IDS.map(|id| (id, 100)));
    assert!(plan_at(&mut planner, 0).is_followed());
    assert_eq!(started(&mut planner, 0).len(), machines.len());
    planner
}

#[test]
fn a_batch_ends_when_its_plan_says() {
    let mut planner = planner(&["m", "n"], &[("v", 3), ("w", 3), ("x", 2), ("y", 2), ("z", 2)]);
    let end = |planner: &mut Named| serve(planner, 0, as_estimated).values().map(|it| it.end).max();
    assert_eq!(end(&mut planner.clone()), Some(secs(7)));
    plan_at(&mut planner, 0);
    assert_eq!(end(&mut planner), Some(secs(6)));
}

#[test]
fn a_new_job_goes_ahead_of_the_plan_only_if_it_counts_for_more() {
    let mut planner = under_way(&["m"]).with_patience(secs(10_000));
    planner.add_job("heavy", job(500).with_weight(100)).unwrap();
    planner.add_job("light", job(500)).unwrap();
    let starts = serve(&mut planner, 1, as_estimated);
    assert_eq!((starts["heavy"].start, starts["light"].start), (secs(100), secs(2500)));
}

#[test]
fn a_new_machine_takes_planned_jobs_even_if_it_is_slow() {
    let mut planner = under_way(&["m"]);
    planner.add_machine("new", MachineSpec::new().with_speed(0.25)).unwrap();
    let starts = serve(&mut planner, 1, as_estimated);
    assert!(starts.values().all(|it| it.end <= secs(1700)), "{starts:?}");
}

#[test]
fn the_jobs_behind_one_that_hangs_run_elsewhere() {
    let mut planner = under_way(&["hung", "well"]);
    let hung = *planner.running().next().unwrap().0;
    let starts = serve(&mut planner, 1, |it| secs(if it.job == hung { 1_000_000 } else { 100 }));
    assert_eq!(starts.values().map(|it| it.end).max(), Some(secs(1900)));
}

#[test]
fn a_missed_soft_deadline_does_not_keep_out_the_job_after_it() {
    let mut planner = planner(&["m"], &[]);
    planner.add_job("a", job(40).with_soft_deadline(secs(10))).unwrap();
    planner.add_job("b", job(20).with_deadline(secs(70))).unwrap();
    planner.add_dependency("b", "a").unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!((place(&plan, "b"), plan.status()), (("m", 40, 60), Status::Infeasible));
    assert_eq!(serve(&mut planner, 0, as_estimated)["b"].end, secs(60));
}

#[test]
fn planning_at_every_event_does_a_stream_no_harm() {
    let total_wait = |objective, replans: bool| {
        let mut planner = Planner::new().with_objective(objective);
        (0..2).for_each(|id| planner.add_machine(id, MachineSpec::new()).unwrap());
        let (mut running, mut total) = (Vec::new(), 0);
        for now in 0..600 {
            running.retain(|&(job, end)| end > secs(now) || planner.finish(&job).is_err());
            if now % 5 == 0 {
                planner.add_job(now, job([2, 30, 3, 25, 1, 2, 4][now as usize % 7])).unwrap();
            }
            if replans && now % 5 == 0 {
                planner.replan(secs(now), &Budget::work(2000));
            }
            for it in planner.dispatch(secs(now)).started {
                running.push((it.job, it.end));
                total += now - it.job;
            }
        }
        total
    };
    for objective in [Objective::Makespan, Objective::Response] {
        let [without, with] = [false, true].map(|replans| total_wait(objective, replans));
        assert!(without > 0 && with * 100 <= without * 105, "{with} against {without}");
    }
}

#[test]
fn a_plan_does_not_override_priorities() {
    let mut planner = planner(&["m"], &[("short", 1)]);
    planner.add_job("urgent", job(9).with_priority(1)).unwrap();
    assert!(!plan_at(&mut planner, 0).is_followed());
    assert_eq!(started(&mut planner, 0), ["urgent"]);
}

#[test]
fn a_plan_leaves_a_job_of_several_nodes_to_the_queue_and_proves_nothing_of_it() {
    let mut planner = planner(&["m", "n"], &[("x", 5)]);
    planner.add_job("pair", job(5).with_nodes(2)).unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!(
        (plan.left_out()[0].reason, plan.status()),
        (Obstacle::SeveralNodes, Status::Unknown)
    );
    assert_eq!(serve(&mut planner, 0, as_estimated)["pair"].start, secs(5));
}

#[test]
fn rounded_run_times_prove_no_conflict() {
    let mut planner = planner(&[], &[("x", 50), ("y", 40)]);
    planner.add_machine("m", MachineSpec::new().with_speed(1.5).with_window(..secs(60))).unwrap();
    assert_eq!(plan_at(&mut planner, 0).status(), Status::Unknown);
}

#[test]
fn a_plan_for_a_sum_has_its_value_and_its_bound() {
    let mut planner = planner(&["m"], &[("x", 1), ("y", 2)]).with_objective(Objective::Response);
    let plan = plan_at(&mut planner, 50);
    assert_eq!((plan.sum(), plan.sum_bound()), (Some(secs(4)), Some(secs(4))));
}
