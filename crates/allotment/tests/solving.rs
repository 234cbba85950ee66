//! A batch from its file to its schedule.
#![cfg(feature = "io")]

use allotment::io::{Batch, ReadOptions};
use allotment::{Schedule, SolveOptions, Status, solve_batch};

/// Two jobs at speed 1.5, whose times are no finite decimals.
fn in_a_window(until: u32) -> Batch {
    let file = format!(
        r#"{{"machines": [{{"name": "a", "speed": 1.5, "windows": [{{"from": 0, "until": {until}}}]}}],
            "jobs": [{{"name": "x", "work": 50}}, {{"name": "y", "work": 40}}]}}"#
    );
    Batch::read(file.as_bytes(), &ReadOptions::new()).unwrap()
}

#[test]
fn only_what_does_not_fit_in_exact_times_is_infeasible() {
    let status =
        |until| solve_batch(in_a_window(until), &SolveOptions::new()).unwrap().outcome().status();
    assert_eq!([59, 60].map(status), [Status::Infeasible, Status::Unknown]);
}

#[test]
fn options_that_cannot_be_honoured_are_refused() {
    let warm = || SolveOptions::new().with_warm_start(Schedule::default());
    for (options, cause) in [
        (SolveOptions::new().with_scheduler("best"), "the solvers are auto, "),
        (SolveOptions::new().with_move_cost(1.0), "needs a warm start"),
        (warm().with_scheduler("heft"), "needs the default solver"),
        (warm().with_move_cost(f64::NAN), "0 or more"),
    ] {
        let message = solve_batch(in_a_window(99), &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
