use allotment_core::{JobId, Labels, Window};

use crate::{assert_refused, read, rows, try_read, written};

pub(crate) const EXAMPLE: &str = r#"{"version": 1,
 "machines": [{"name": "a", "slots": 2, "speed": 1.5, "busy_until": [4, 0], "windows": [{"from": 0, "until": 90}]},
              {"name": "b"}],
 "jobs": [{"name": "x", "durations": [7, null], "deadline": 16, "weight": 2}, {"name": "y", "work": 12}]}"#;

fn on_one_machine(jobs: &str) -> String {
    format!(r#"{{"machines": [{{"name": "a"}}], "jobs": [{jobs}]}}"#)
}

#[test]
fn every_feature_is_read_and_written() {
    let batch = read(EXAMPLE);
    let (problem, x) = (batch.problem(), JobId::new(0));
    assert_eq!(rows(&batch), ["x: 7 -", "y: 8 12"]);
    assert_eq!((problem.deadline(x), problem.weight(x)), (Some(16), 2));
    let a = &problem.machines()[0];
    assert_eq!(
        (a.slot_limit(), a.busy_until(0), a.windows()),
        (Some(2), 4, &[Window::new(0, 90)][..])
    );
    assert_eq!(read(written(|output| batch.write_json(output))), batch);
}

#[test]
fn the_scale_is_the_coarsest_that_is_exact() {
    for (work, decimals) in [("3.000", 0), ("0.25", 2), ("1e-9", 9), ("0.30000000000000004", 17)] {
        let batch = read(on_one_machine(&format!(r#"{{"name": "x", "work": {work}}}"#)));
        assert_eq!((batch.time_scale().decimals(), batch.warnings()), (decimals, &[][..]));
    }
}

#[test]
fn work_over_speed_is_rounded_up_to_a_millionth() {
    let file = r#"{"machines": [{"name": "a", "speed": 3}], "jobs": [{"name": "x", "work": 1}]}"#;
    assert_eq!(rows(&read(file)), ["x: 0.333334"]);
}

#[test]
fn too_many_digits_are_rounded_safely_with_a_warning() {
    let batch = read(on_one_machine(
        r#"{"name": "x", "durations": [0.30000000000000004], "deadline": 0.30000000000000004},
           {"name": "y", "durations": [1000]}"#,
    ));
    assert_eq!(rows(&batch), ["x: 0.300000000000001", "y: 1000"]);
    assert_eq!(batch.time(batch.problem().deadline(JobId::new(0)).unwrap()), "0.3");
    assert!(batch.warnings()[0].contains("15 decimals are kept"));
}

#[test]
fn the_order_of_the_file_does_not_matter() {
    let batch = read(
        r#"{"jobs": [{"name": "j10", "durations": [1, 2]}, {"name": "j9", "work": 5},
                     {"name": "j2", "durations": [3, null]}],
            "machines": [{"name": "m10"}, {"name": "m2"}]}"#,
    );
    assert_eq!(rows(&batch), ["j2: - 3", "j9: 5 5", "j10: 2 1"]);
    assert_eq!(batch.job_id("j10"), Some(JobId::new(2)));
    assert_eq!(batch.job_id("j010"), None);
}

#[test]
fn faults_are_named() {
    for (jobs, expected) in [
        (r#"{"name": "x", "work": 1, "dealine": 2}"#, "jobs[0].dealine: unknown field"),
        (r#"{"name": "x", "work": 1, "work": 2}"#, "jobs[0]: duplicate field `work`"),
        (r#"{"name": "x", "work": 1}, {"name": "x", "work": 2}"#, "jobs[1]: duplicate name \"x\""),
        (r#"{"work": 1}"#, "jobs[0]: missing field `name`"),
        (r#"{"name": "", "work": 1}"#, "the name is empty"),
        (r#"{"name": "x"}"#, "job \"x\" has neither"),
        (r#"{"name": "x", "work": "1"}"#, "work: expected a number without quotes"),
        (r#"{"name": "x", "durations": [-1]}"#, "durations[0]: expected a number of at least 0"),
        (r#"{"name": "x", "durations": [[1]]}"#, "durations[0]: expected a number"),
        (r#"{"name": "x", "durations": [1, 2]}"#, "has 2; expected 1, one for each machine"),
        (r#"{"name": "x", "work": 1e400}"#, "past the limit"),
        (r#"{"name": "x", "work": 1e19}"#, "with job \"x\" the durations add up"),
        (r#"["x", [1]]"#, "expected an object"),
    ] {
        assert_refused(try_read(on_one_machine(jobs), None), expected);
    }
    for (file, expected) in [
        (r#"{"version": 2, "tasks": []}"#, "version: 2 is later than 1"),
        (r#"{"jobs": [], "jobs": []}"#, "duplicate key \"jobs\""),
        ("{\n\"job\": []}", "line 2: unknown field `job`"),
        (r#"{"jobs": []}"#, "names no machines"),
        (r#"{"jobs": ["#, "ends before its JSON does"),
        (r#"{"jobs": [], "machines": []} {}"#, "trailing characters"),
        (r#"{"jobs": [], "machines": [{"name": "a", "speed": 0}]}"#, "machines[0]: speed"),
        (r#"{"jobs": [], "machines": [{"name": "a", "slots": 0}]}"#, "machine \"a\" has 0 slots"),
    ] {
        assert_refused(try_read(file, None), expected);
    }
}
