//! Every rule of a pipeline is checked exactly, and so is what its certificates prove.

use allotment_core::{Certificate, Claim, Evidence, ResourcePrice, Ticks};
use allotment_io::{Verdict, check_schedule, read_schedule};

use crate::{assert_refused, dealt, read, schedule_json};

const BATCH: &str = r#"{"objective": "tardiness", "resources": {"licence": 1},
 "machines": [{"name": "a", "resources": {"cores": 4}, "tags": ["gpu"]}, {"name": "b", "resources": {"cores": 2}}],
 "jobs": [{"name": "x", "work": 2, "release": 1, "needs": {"cores": 3, "licence": 1}, "requires": ["gpu"]},
          {"name": "y", "work": 1, "after": [{"job": "x", "transfer": 2}], "deadline": 4, "weight": 1.5},
          {"name": "z", "work": 1, "needs": {"cores": 2, "licence": 1}}]}"#;

const PLAN: &str = r#"{"status": "feasible", "objective_value": 3, "objective_bound": 0, "placed": [
 {"job": "x", "machine": "a", "slot": 0, "start": 1, "end": 3},
 {"job": "y", "machine": "b", "slot": 0, "start": 5, "end": 6, "late": true},
 {"job": "z", "machine": "a", "slot": 7, "start": 0, "end": 1}]}"#;

fn check(batch: &str, plan: &str) -> Verdict {
    check_schedule(&read(batch), plan.as_bytes()).unwrap()
}

#[test]
fn each_rule_is_kept_to_the_last_decimal() {
    assert!(check(BATCH, PLAN).is_bound_proved());
    let z = r#""a", "slot": 7, "start": 0, "end": 1"#;
    for (old, new, expected) in [
        ("1, \"end\": 3", "0.999999999999, \"end\": 2.999999999999", "release"),
        (
            "5, \"end\": 6",
            "4.999999999999, \"end\": 5.999999999999",
            "must wait for job \"x\" until 5",
        ),
        (z, r#""a", "slot": 7, "start": 1e-12, "end": 1.000000000001"#, "cores"),
        (z, r#""b", "slot": 7, "start": 1e-12, "end": 1.000000000001"#, "licence"),
        (r#""x", "machine": "a""#, r#""x", "machine": "b""#, "may not run"),
        (
            r#""placed": [
 {"job": "x", "machine": "a", "slot": 0, "start": 1, "end": 3},"#,
            r#""unplaced": [{"job": "x"}], "placed": ["#,
            "left out",
        ),
        (
            "\"objective_value\": 3",
            "\"objective_value\": 3.0000000000000000000001",
            "but the tardiness is 3",
        ),
        ("\"objective_bound\": 0", "\"objective_bound\": 4", "bound 4 is above"),
        ("feasible", "optimal", "the objective's bound is not its value"),
        ("\"status\"", "\"objective\": \"response\", \"status\"", "read with tardiness"),
    ] {
        let verdict = check(BATCH, &PLAN.replace(old, new));
        let found = verdict.violations();
        assert!(found.iter().any(|it| it.contains(expected)), "{expected}: {found:?}");
    }
    let beside = PLAN.replace(
        r#""b", "slot": 0, "start": 5, "end": 6"#,
        r#""a", "slot": 0, "start": 3.25, "end": 4.25"#,
    );
    let beside = beside.replace("\"objective_value\": 3", "\"objective_value\": 0.375");
    assert_eq!(check(BATCH, &beside).violations(), [""; 0]);
}

#[test]
fn a_valid_schedule_is_read_back() {
    let batch = read(BATCH);
    let later = PLAN
        .replace("5, \"end\": 6", "5.5, \"end\": 6.5")
        .replace("\": 3, \"obj", "\": 3.75, \"obj");
    let schedule = read_schedule(&batch, later.as_bytes()).unwrap();
    let places = schedule.placed().iter().map(|entry| (entry.slot, entry.start, entry.late));
    assert_eq!(Vec::from_iter(places), [(0, 1, false), (0, 5, true), (7, 0, false)]);
    assert_refused(read_schedule(&batch, &br#"{"placed": []}"#[..]), "neither placed nor left out");
}

#[test]
fn certificates_of_chains_and_resources_are_written_and_rechecked() {
    let batch = read(BATCH.replace("tardiness", "response").replace(r#""deadline": 4, "#, ""));
    let licence = vec![ResourcePrice::new(None, batch.resource_id("licence"), 1)];
    let outcome = dealt(&batch)
        .with_certificate(Certificate::new(Claim::ObjectiveAtLeast(90), Evidence::CriticalPath))
        .with_certificate(Certificate::new(
            Claim::MakespanAtLeast(3),
            Evidence::Energy(0, Ticks::MAX, licence),
        ));
    let json = schedule_json(&batch, &outcome);
    assert!(crate::schemas::allows("schedule", &json), "{json}");
    let verdict = check_schedule(&batch, json.as_bytes()).unwrap();
    assert_eq!((verdict.violations(), verdict.certificates_checked()), (&[][..], 2));
    for (old, new) in [("\"bound\": 9,", "\"bound\": 9.1,"), ("\"bound\": 3,", "\"bound\": 5,")] {
        let verdict = check_schedule(&batch, json.replace(old, new).as_bytes()).unwrap();
        assert!(verdict.violations().iter().any(|it| it.contains("does not prove")), "{new}");
    }
}

#[test]
fn a_claim_beyond_the_certificates_is_not_proved() {
    let batch = r#"{"machines": [{"name": "a"}], "jobs": [{"name": "x", "work": 2}]}"#;
    let plan = |start: u32| {
        let end = start + 2;
        format!(
            r#"{{"status": "optimal", "lower_bound": {end}, "placed": [{{"job": "x", "machine": "a", "start": {start}, "end": {end}}}],
            "certificates": [{{"claim": "makespan_at_least", "bound": 2, "grain": 1, "evidence": "total_work"}}]}}"#
        )
    };
    assert!(check(batch, &plan(0)).is_bound_proved());
    let shifted = check(batch, &plan(500));
    assert_eq!((shifted.is_valid(), shifted.is_bound_proved()), (true, false));
    assert_eq!(shifted.unproved(), ["the lower bound 502"]);
    let given_up =
        r#"{"status": "infeasible", "weight_bound": 0, "placed": [], "unplaced": [{"job": "x"}]}"#;
    assert_eq!(check(batch, given_up).unproved(), ["the status infeasible", "the weight bound 0"]);
}

#[test]
fn a_proof_that_needs_the_rounding_proves_nothing() {
    let plan = r#"{"status": "infeasible", "placed": [], "unplaced": [{"job": "x"}, {"job": "y"}],
        "certificates": [{"claim": "infeasible", "grain": 0.000001, "evidence": "prices",
                          "prices": [{"machine": "a", "price": "1"}]}]}"#;
    for (until, is_proved) in [(60, false), (59, true)] {
        let batch = format!(
            r#"{{"machines": [{{"name": "a", "speed": 1.5, "windows": [{{"until": {until}}}]}}],
                "jobs": [{{"name": "x", "work": 50}}, {{"name": "y", "work": 40}}]}}"#
        );
        let verdict = check(&batch, plan);
        assert_eq!((verdict.certificates_checked(), verdict.is_bound_proved()), (1, is_proved));
    }
}
