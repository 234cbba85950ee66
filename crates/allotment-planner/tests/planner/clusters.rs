//! Jobs of several nodes, devices, modes and set-ups.

use allotment_planner::{JobSpec, MachineSpec, ModeSpec, Node, Obstacle, Status, WaitReason};

use crate::{Named, as_estimated, job, plan_at, planner, secs, serve, started};

fn gpus(machines: &[&'static str], count: u64) -> Named {
    let mut planner = planner(&[], &[]);
    for id in machines {
        planner.add_machine(*id, MachineSpec::new().with_devices("gpu", count)).unwrap();
    }
    planner
}

fn devices(planner: &Named, job: &str) -> Vec<usize> {
    planner.attempt(job).unwrap().nodes[0].indices("gpu").collect()
}

#[test]
fn a_job_of_several_nodes_has_a_reservation_and_starts_whole() {
    let mut planner = gpus(&["m", "n"], 2);
    planner.add_job("first", job(10).with_need("gpu", 1)).unwrap();
    assert_eq!(started(&mut planner, 0), ["first"]);
    planner.add_job("pair", job(5).with_need("gpu", 2).with_nodes(2)).unwrap();
    planner.add_job("in time", job(10).with_need("gpu", 1)).unwrap();
    planner.add_job("in the way", job(11).with_need("gpu", 1)).unwrap();
    assert_eq!(started(&mut planner, 0), ["in time"]);
    let explanation = planner.explain("pair", secs(0)).unwrap();
    assert!(matches!(explanation.reason, WaitReason::Nodes { needed: 2, free: 1, .. }));
    assert_eq!(explanation.expected_start, Some(secs(10)));

    ["first", "in time"].iter().for_each(|job| planner.finish(job).unwrap());
    assert_eq!(started(&mut planner, 10), ["pair"]);
    assert_eq!(planner.remove_machine("n").unwrap(), ["pair"]);
    let dispatch = planner.dispatch(secs(11));
    assert!(matches!(dispatch.left_out[0].reason, Obstacle::TooFewMachines { nodes: 2, .. }));
    assert_eq!(dispatch.started[0].job, "in the way");
}

#[test]
fn a_fraction_lies_on_one_device() {
    let mut planner = gpus(&["m"], 2);
    for id in ["a", "b", "c"] {
        planner.add_job(id, job(10).with_fraction("gpu", 0.6)).unwrap();
    }
    planner.add_job("small", job(10).with_fraction("gpu", 0.4)).unwrap();
    assert_eq!(started(&mut planner, 0), ["a", "b", "small"]);
    assert_eq!(["a", "b", "small"].map(|job| devices(&planner, job)), [[0], [1], [0]]);
    planner.finish("a").unwrap();
    assert_eq!((started(&mut planner, 5), devices(&planner, "c")), (vec!["c"], vec![0]));
}

#[test]
fn a_job_that_already_runs_keeps_its_devices() {
    let mut planner = gpus(&["m"], 3);
    ["old", "new"].iter().for_each(|id| planner.add_job(id, job(9).with_need("gpu", 1)).unwrap());
    let on_first = [Node::new("m").with_devices("gpu", [0])];
    planner.start_with("old", 0, &on_first, secs(0)).unwrap();
    assert!(planner.start_with("new", 0, &on_first, secs(0)).is_err());
    planner.update_job("old", job(9).with_weight(5)).unwrap();
    planner.update_job("new", job(9).with_need("gpu", 2)).unwrap();
    assert_eq!((started(&mut planner, 1), devices(&planner, "new")), (vec!["new"], vec![1, 2]));
}

#[test]
fn a_drained_machine_takes_jobs_again_once_it_is_resumed() {
    let mut planner = planner(&["m"], &[("x", 1)]);
    planner.drain("m").unwrap();
    assert_eq!(planner.dispatch(secs(0)).left_out[0].reason, Obstacle::NoAvailableMachine);
    planner.resume("m").unwrap();
    assert_eq!(started(&mut planner, 1), ["x"]);
}

#[test]
fn a_queued_job_is_reported_when_its_only_machine_leaves() {
    let mut planner = gpus(&["small"], 1);
    planner.add_machine("large", MachineSpec::new().with_devices("gpu", 4)).unwrap();
    for (id, count) in [("a", 4), ("b", 4), ("c", 1), ("d", 1)] {
        planner.add_job(id, job(9).with_need("gpu", count)).unwrap();
    }
    assert_eq!(started(&mut planner, 0), ["a", "c"]);
    planner.remove_machine("large").unwrap();
    assert!(planner.dispatch(secs(1)).left_out.iter().map(|it| it.job).eq(["a", "b"]));
}

#[test]
fn a_job_is_wide_when_alone_and_thrifty_in_a_crowd() {
    let modes = [(400, 2), (150, 8)]
        .map(|(time, cores)| ModeSpec::new(secs(time)).with_need("cores", cores));
    for (count, mode, makespan) in [(1, 1, 150), (8, 0, 800)] {
        let mut planner = planner(&[], &[]);
        planner.add_machine("m", MachineSpec::new().with_resource("cores", 8)).unwrap();
        for id in &["a", "b", "c", "d", "e", "f", "g", "h"][..count] {
            planner.add_job(id, JobSpec::from_modes(modes.clone())).unwrap();
        }
        assert_eq!(planner.clone().dispatch(secs(0)).started[0].mode, mode);
        let plan = plan_at(&mut planner, 0);
        assert_eq!((plan.makespan(), plan.assignments()[0].mode), (secs(makespan), mode));
        assert_eq!(
            serve(&mut planner, 0, as_estimated).values().map(|it| it.end).max(),
            Some(secs(makespan))
        );
    }
}

#[test]
fn a_slot_keeps_its_family_where_that_pays() {
    let mut planner = planner(&[], &[]);
    planner.add_machine("m", MachineSpec::new().with_setup(secs(60)).with_family("rust")).unwrap();
    for (id, time, family) in [("a", 1, "go"), ("b", 2, "rust"), ("c", 3, "go"), ("d", 4, "rust")] {
        planner.add_job(id, job(time).with_family(family)).unwrap();
    }
    let starts = serve(&mut planner.clone(), 0, as_estimated);
    assert_eq!(["b", "d", "a", "c"].map(|job| starts[job].end.as_secs()), [2, 6, 67, 70]);
    assert_eq!((starts["a"].setup, starts["c"].setup), (secs(60), secs(0)));

    let plan = plan_at(&mut planner, 0);
    assert_eq!(plan.makespan(), secs(70));
    assert_eq!(plan.assignments()[2].setup, secs(60));
    assert_eq!(
        serve(&mut planner, 0, as_estimated).values().map(|it| it.end).max(),
        Some(secs(70))
    );
}

#[test]
fn a_plan_allows_for_slots_of_unlike_families() {
    let mut planner = planner(&[], &[]);
    planner.add_machine("m", MachineSpec::new().with_slots(2).with_setup(secs(60))).unwrap();
    for (id, family) in [("a", "go"), ("b", "rust")] {
        planner.add_job(id, job(1).with_family(family)).unwrap();
    }
    serve(&mut planner, 0, as_estimated);
    for id in ["c", "d"] {
        planner.add_job(id, job(100).with_family("go")).unwrap();
    }
    let plan = plan_at(&mut planner, 1);
    assert_eq!((plan.makespan(), plan.status()), (secs(160), Status::Feasible));
}
