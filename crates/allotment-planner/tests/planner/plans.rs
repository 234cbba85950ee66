//! What a plan makes of each setting.

use allotment_core::{CancelFlag, StopReason};
use allotment_planner::{
    Budget, JobSpec, MachineSpec, Obstacle, Plan, Planner, PlannerError, Status,
};

use crate::{job, place, plan_at, planner, secs};

#[test]
fn no_jobs_is_optimal_and_no_machines_is_no_error() {
    let plan = plan_at(&mut planner(&["a"], &[]), 5);
    assert_eq!((plan.status(), plan.makespan()), (Status::Optimal, secs(0)));
    let plan = plan_at(&mut planner(&[], &[("x", 1)]), 5);
    assert_eq!(plan.left_out()[0].reason, Obstacle::NoEligibleMachine);
}

#[test]
fn slots_and_speed_shorten_the_plan() {
    let mut planner = planner(&[], &[("x", 9), ("y", 9), ("z", 9)]);
    planner.add_machine("a", MachineSpec::new().with_slots(3).with_speed(1.5)).unwrap();
    let plan = plan_at(&mut planner, 100);
    assert_eq!((plan.makespan(), plan.lower_bound()), (secs(6), Some(secs(6))));
    assert_eq!(place(&plan, "y"), ("a", 100, 106));
    assert_eq!((plan.on_machine("a").len(), plan.on_machine("b").len()), (3, 0));
}

#[test]
fn windows_that_overlap_merge_and_their_past_is_gone() {
    let mut planner = planner(&[], &[("x", 8), ("y", 11)]);
    let spec = MachineSpec::new().with_window(secs(25)..secs(30)).with_window(..secs(12));
    planner.add_machine("a", spec.with_window(secs(20)..secs(26))).unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!((place(&plan, "y"), place(&plan, "x")), (("a", 0, 11), ("a", 20, 28)));
    assert_eq!(
        plan_at(&mut planner, 2).left_out()[0].to_string(),
        "job \"y\" is left out: too long for any window: it needs at least 11s; split it or widen \
         a window"
    );
}

#[test]
fn a_closure_covers_machines_that_join_later_and_ignores_their_speed() {
    let mut planner = planner(&["cpu"], &[]);
    planner.add_job("x", JobSpec::from_fn(|id| (*id == "gpu").then_some(secs(4)))).unwrap();
    assert_eq!(plan_at(&mut planner, 0).left_out().len(), 1);
    planner.add_machine("gpu", MachineSpec::new().with_speed(4.0)).unwrap();
    assert_eq!(place(&plan_at(&mut planner, 1), "x"), ("gpu", 1, 5));
}

#[test]
fn an_urgent_job_that_fits_nowhere_is_left_out_and_the_rest_are_placed() {
    let mut planner = planner(&["a", "b"], &[("x", 3), ("y", 4)]);
    planner.add_job("urgent", JobSpec::from_fn(|_| None).with_weight(100)).unwrap();
    let plan = plan_at(&mut planner, 0);
    let [out] = plan.left_out() else { panic!("{plan}") };
    assert_eq!((out.job, out.reason), ("urgent", Obstacle::NoEligibleMachine));
    assert_eq!((plan.status(), plan.makespan()), (Status::Infeasible, secs(4)));
    assert_eq!(plan.assignments().len(), 2);
}

#[test]
fn overload_keeps_the_weight_and_names_the_conflict() {
    let mut planner = planner(&["a"], &[("idle", 1)]);
    planner.add_job("light", job(6).with_deadline(secs(110))).unwrap();
    planner.add_job("weighty", job(7).with_deadline(secs(110)).with_weight(5)).unwrap();
    let plan = plan_at(&mut planner, 100);
    assert_eq!(plan.conflict().unwrap().jobs, ["light", "weighty"]);
    assert_eq!(
        plan.to_string(),
        r#"infeasible plan, makespan 8s
job "weighty" on machine "a" from 100s to 107s
job "idle" on machine "a" from 107s to 108s
job "light" is left out: crowded out by other jobs; raise its weight, allow more time or add a machine
job "light", job "weighty" do not all fit between 100s and 110s"#
    );
}

#[test]
fn a_soft_deadline_runs_late_and_a_hard_one_stays_out() {
    let mut planner = planner(&["a"], &[]);
    planner.add_job("hard", job(9).with_deadline(secs(8))).unwrap();
    planner.add_job("soft", job(5).with_soft_deadline(secs(8))).unwrap();
    planner.add_job("top", job(5).with_deadline(secs(8)).with_weight(2)).unwrap();
    let plan = plan_at(&mut planner, 1);
    assert_eq!((place(&plan, "top"), place(&plan, "soft")), (("a", 1, 6), ("a", 6, 11)));
    assert!(plan.assignment("soft").unwrap().late && !plan.assignment("top").unwrap().late);
    let reason = plan.left_out()[0].reason;
    let is_right = |end| end == secs(10);
    assert!(
        matches!(reason, Obstacle::TooLongForDeadline { earliest_end, .. } if is_right(earliest_end))
    );
}

#[test]
fn a_job_of_no_length_misses_a_deadline_in_the_past() {
    let mut planner = planner(&["a"], &[]);
    planner.add_job("x", job(0).with_deadline(secs(5))).unwrap();
    assert_eq!(plan_at(&mut planner, 5).status(), Status::Optimal);
    assert_eq!(plan_at(&mut planner, 6).status(), Status::Infeasible);
}

#[test]
fn a_pin_holds_even_while_its_machine_is_away() {
    let mut planner = planner(&["a", "b"], &[("x", 5), ("y", 5)]);
    planner.pin("x", "b").unwrap();
    planner.pin("y", "b").unwrap();
    assert_eq!(plan_at(&mut planner, 0).on_machine("b").len(), 2);
    planner.remove_machine("b").unwrap();
    planner.unpin("y").unwrap();
    let plan = plan_at(&mut planner, 0);
    assert_eq!(plan.left_out()[0].reason, Obstacle::PinnedToAbsentMachine);
    assert_eq!(place(&plan, "y"), ("a", 0, 5));
    planner.add_machine("b", MachineSpec::new()).unwrap();
    assert_eq!(place(&plan_at(&mut planner, 0), "x"), ("b", 0, 5));
}

#[test]
fn a_job_moves_only_for_more_than_the_move_cost() {
    for (cost, makespan) in [(9, 10), (11, 20)] {
        let mut planner = planner(&["a"], &[("x", 10), ("y", 10)]).with_move_cost(secs(cost));
        plan_at(&mut planner, 0);
        planner.add_machine("b", MachineSpec::new()).unwrap();
        assert_eq!(plan_at(&mut planner, 0).makespan(), secs(makespan));
    }
}

#[test]
fn a_cancelled_replan_keeps_the_last_plan() {
    let mut planner = planner(&["a", "b"], &[("v", 3), ("w", 3), ("x", 2), ("y", 2), ("z", 2)]);
    let cancel = CancelFlag::new();
    cancel.cancel();
    let cancelled = Budget::default().with_cancel(cancel);
    let greedy = planner.replan(secs(0), &cancelled);
    assert_eq!((greedy.makespan(), greedy.stop_reason()), (secs(7), StopReason::Cancelled));
    let best = plan_at(&mut planner, 0);
    assert_eq!(best.makespan(), secs(6));
    assert_eq!(planner.replan(secs(0), &cancelled).assignments(), best.assignments());
}

#[test]
fn ids_may_be_owned_or_borrowed_and_everything_crosses_threads() {
    fn crosses<T: Send + Sync + 'static>() {}
    crosses::<(Planner<String, String>, Plan<String, String>, PlannerError)>();

    let machine = String::from("a");
    let mut planner = Planner::new();
    planner.add_machine(machine.as_str(), MachineSpec::new()).unwrap();
    planner.add_job(String::from("x"), job(1)).unwrap();
    assert_eq!(planner.start("x", "a", secs(0)).unwrap().job, "x");
}

#[cfg(feature = "serde")]
#[test]
fn a_plan_keeps_its_serialized_form() {
    use serde_json::json;
    let time = |seconds: u64| json!({"secs": seconds, "nanos": 0});
    let plan = plan_at(&mut planner(&["a"], &[("x", 2)]), 1);
    let expected = json!({
        "now": time(1), "status": "Optimal", "makespan": time(2), "lower_bound": time(2),
        "stop_reason": "Finished", "left_out": [], "conflict": null,
        "assignments": [{"job": "x", "machine": "a", "slot": 0, "start": time(1), "end": time(3),
                         "running": false, "late": false}],
    });
    assert_eq!(serde_json::to_value(plan).unwrap(), expected);
}

#[test]
fn machines_that_join_share_the_queue_although_one_job_sets_the_makespan() {
    let mut planner = Planner::new();
    planner.add_job(0, job(3600)).unwrap();
    (1..=280).for_each(|id| planner.add_job(id, job(10)).unwrap());
    (0..2).for_each(|id| planner.add_machine(id, MachineSpec::new()).unwrap());
    planner.replan(secs(0), &Budget::default());
    (2..8).for_each(|id| planner.add_machine(id, MachineSpec::new()).unwrap());
    let plan = planner.replan(secs(0), &Budget::default());
    assert_eq!((0..8).map(|id| plan.on_machine(&id).len()).max(), Some(40));
}

#[test]
fn an_overdue_job_waits_its_turn_and_keeps_its_machine() {
    let mut planner = planner(&["m", "n"], &[("x", 10), ("y", 10)]).with_move_cost(secs(1000));
    for id in ["a", "b", "c", "d"] {
        planner.add_job(id, job(10).with_soft_deadline(secs(5))).unwrap();
    }
    let before = plan_at(&mut planner, 6);
    assert_eq!((before.status(), before.lower_bound()), (Status::Infeasible, None));
    assert_eq!((place(&before, "a").1, before.assignment("a").unwrap().late), (6, true));
    planner.remove_job("a").unwrap();
    let after = plan_at(&mut planner, 6);
    assert!(["b", "c", "d"].iter().all(|id| place(&after, id).0 == place(&before, id).0));
}

#[test]
fn a_drained_machine_is_named_as_the_obstacle() {
    let mut planner = planner(&["m"], &[("a", 10)]);
    planner.update_machine("m", MachineSpec::new().with_windows([])).unwrap();
    assert_eq!(plan_at(&mut planner, 0).left_out()[0].reason, Obstacle::NoAvailableMachine);
}
