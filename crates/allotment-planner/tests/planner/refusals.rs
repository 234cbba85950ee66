//! Bad calls get an error that names the id, and change nothing.

use allotment_core::Problem;
use allotment_planner::{JobSpec, MachineSpec, Node, PlannerError};

use crate::{Named, job, planner, secs};

#[track_caller]
fn refused<T>(call: impl FnOnce(&mut Named) -> Result<T, PlannerError>, message: &str) {
    let mut planner = planner(&["a", "b"], &[("pinned", 1), ("runs", 1), ("waits", 1)]);
    planner.pin("pinned", "a").unwrap();
    planner.start("runs", "a", secs(0)).unwrap();
    let before = format!("{planner:?}");
    let error = call(&mut planner).err().expect("the call should fail").to_string();
    assert!(error.starts_with(message), "{error}");
    assert_eq!(format!("{planner:?}"), before);
}

#[test]
fn unknown_ids() {
    let message = "there is no job \"?\"";
    refused(|planner| planner.update_job("?", job(1)), message);
    refused(|planner| planner.remove_job("?"), message);
    refused(|planner| planner.pin("?", "a"), message);
    refused(|planner| planner.unpin("?"), message);
    refused(|planner| planner.start("?", "b", secs(0)), message);
    refused(|planner| planner.finish("?"), message);
    refused(|planner| planner.requeue("?"), message);
    let message = "there is no machine \"?\"";
    refused(|planner| planner.update_machine("?", MachineSpec::new()), message);
    refused(|planner| planner.remove_machine("?"), message);
    refused(|planner| planner.pin("waits", "?"), message);
    refused(|planner| planner.start("waits", "?", secs(0)), message);
    refused(|planner| planner.start_next("?", secs(0)), message);
}

#[test]
fn repeated_ids() {
    refused(|planner| planner.add_job("runs", job(2)), "there is a job \"runs\" already");
    refused(|planner| planner.add_machine("b", MachineSpec::new()), "there is a machine \"b\"");
}

#[test]
fn calls_out_of_turn() {
    let running = "job \"runs\" is running on machine \"a\"";
    refused(|planner| planner.start("runs", "b", secs(0)), running);
    refused(|planner| planner.pin("runs", "b"), running);
    refused(|planner| planner.finish("waits"), "job \"waits\" is not running");
    refused(|planner| planner.start("waits", "a", secs(0)), "machine \"a\" has no free slot");
    refused(|planner| planner.start("pinned", "b", secs(0)), "job \"pinned\" may not run on");
}

#[test]
fn machines_that_make_no_sense() {
    let spec = MachineSpec::new;
    for (spec, message) in [
        (spec().with_slots(0), "machine \"c\" has 0 slots"),
        (spec().with_slots(usize::MAX), "with machine \"c\" the slots"),
        (spec().with_slots(Problem::MAX_LANES - 1), "with machine \"c\" the slots"),
        (spec().with_devices("gpu", 1 << 20), "machine \"c\" has over 65536 devices"),
        (
            spec().with_resource("cores", 2).with_setup(secs(1)),
            "machine \"c\" has set-up times but",
        ),
        (spec().with_speed(0.0), "machine \"c\" has speed 0;"),
        (spec().with_speed(f64::NAN), "machine \"c\" has speed NaN"),
        (spec().with_speed(f64::INFINITY), "machine \"c\" has speed inf"),
        (spec().with_window(secs(2)..secs(1)), "machine \"c\" has a window from 2s"),
    ] {
        refused(|planner| planner.add_machine("c", spec), message);
    }
    refused(|planner| planner.update_machine("a", spec().with_slots(0)), "machine \"a\" has 0");
}

#[test]
fn jobs_that_make_no_sense() {
    refused(|planner| planner.add_job("x", job(1).with_nodes(0)), "job \"x\" has 0 nodes");
    refused(
        |planner| planner.update_job("waits", JobSpec::from_modes([])),
        "job \"waits\" has 0 modes",
    );
    for share in [0.0, -1.0, 1.5, f64::NAN] {
        refused(
            |planner| planner.add_job("x", job(1).with_fraction("gpu", share)),
            "the fraction of \"gpu\"",
        );
    }
    let start = |mode, nodes: Vec<Node<_>>| {
        move |planner: &mut Named| planner.start_with("waits", mode, &nodes, secs(0))
    };
    refused(start(1, vec![Node::new("b")]), "job \"waits\" has no mode 1");
    refused(start(0, Vec::new()), "job \"waits\" starts on 1 different machines");
    refused(
        start(0, vec![Node::new("b").with_devices("gpu", [0])]),
        "job \"waits\" cannot have those",
    );
}

#[test]
fn a_slot_goes_only_once_it_is_free() {
    let mut planner = planner(&["a"], &[("x", 1), ("y", 1)]);
    planner.update_machine("a", MachineSpec::new().with_slots(2)).unwrap();
    planner.start("x", "a", secs(0)).unwrap();
    planner.start("y", "a", secs(0)).unwrap();
    let refusal = planner.update_machine("a", MachineSpec::new());
    assert!(matches!(refusal, Err(PlannerError::SlotInUse { slot: 1, .. })));
    planner.requeue("y").unwrap();
    planner.update_machine("a", MachineSpec::new()).unwrap();
    assert!(matches!(planner.start("y", "a", secs(0)), Err(PlannerError::MachineFull { .. })));
}
