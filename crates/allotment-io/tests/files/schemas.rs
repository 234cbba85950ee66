//! The published JSON Schemas agree with the readers and the writers.

use allotment_core::{
    Certificate, Claim, Conflict, Evidence, JobId, MachineId, Placement, Price, Schedule, Ticks,
};
use allotment_io::check_schedule;
use serde_json::{Value, json};

use crate::modes_and_setups::FARM;
use crate::pipelines::PIPELINE;
use crate::released::{PROBLEM, SCHEDULE};
use crate::{dealt, read, schedule_json, try_read, written};

fn schema(name: &str) -> impl Fn(&Value) -> bool {
    let path = format!("{}/../../schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    let mut schemas = boon::Schemas::new();
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    move |file| schemas.validate(file, index).is_ok()
}

pub(crate) fn allows(name: &str, file: &str) -> bool {
    schema(name)(&parsed(file))
}

fn parsed(file: &str) -> Value {
    serde_json::from_str(file).unwrap()
}

/// The value with one thing changed, in every way: a part replaced, a key removed or a key added.
fn mutations(value: &Value) -> Vec<Value> {
    let others = json!([null, true, -1, 0, 2, 0.5, 1e30, 1e-20, "", "7", [], [1], {}]);
    let mut all = others.as_array().unwrap().clone();
    let mut change = |edit: &dyn Fn(&mut Value)| {
        all.push(value.clone());
        edit(all.last_mut().unwrap());
    };
    for (key, part) in value.as_object().into_iter().flatten() {
        change(&|copy| drop(copy.as_object_mut().unwrap().remove(key)));
        change(&|copy| copy[format!("{key}2")] = part.clone());
        mutations(part).iter().for_each(|new| change(&|copy| copy[key] = new.clone()));
    }
    for (at, part) in value.as_array().into_iter().flatten().enumerate() {
        mutations(part).iter().for_each(|new| change(&|copy| copy[at] = new.clone()));
    }
    all
}

#[test]
fn the_problem_schema_allows_what_the_reader_does() {
    const BEYOND_A_SCHEMA: [&str; 12] = [
        "one for each",
        "overlaps the one before",
        "ends earlier",
        "names no machines",
        "unknown job",
        "no machine has",
        "a history",
        "add up",
        "fixed start with more digits",
        "unknown family",
        "unknown budget",
        "no limit on its slots",
    ];
    let allows = schema("problem");
    let files = [PROBLEM, PIPELINE, FARM].map(|file| mutations(&parsed(file))).concat();
    for file in files.iter().filter(|file| file.is_object()) {
        match try_read(file.to_string(), None).map_err(|error| error.to_string()) {
            Ok(batch) => {
                assert!(allows(file), "{file}");
                assert!(allows(&parsed(&written(|output| batch.write_json(output)))), "{file}");
            }
            Err(message) => {
                let is_excused = BEYOND_A_SCHEMA.iter().any(|rule| message.contains(rule));
                assert!(!allows(file) || is_excused, "{file}: {message}");
            }
        }
    }
}

#[test]
fn the_schedule_schema_allows_what_the_check_does() {
    let (allows, batch) = (schema("schedule"), read(PROBLEM));
    assert!(allows(&parsed(SCHEDULE)));
    for file in mutations(&parsed(SCHEDULE)) {
        match check_schedule(&batch, file.to_string().as_bytes()) {
            Ok(verdict) => assert!(allows(&file) || !verdict.is_valid(), "{file}"),
            // A schema cannot count decimals.
            Err(error) if error.to_string().contains("18 decimals") => {}
            Err(error) => assert!(!allows(&file), "{file}: {error}"),
        }
    }
}

#[test]
fn every_key_that_is_written_is_in_the_schedule_schema() {
    let (batch, x, a) = (read(PROBLEM), JobId::new(0), MachineId::new(0));
    let prices = vec![Price::new(a, 5, u64::MAX), Price::new(a, Ticks::MAX, 0)];
    let late = Schedule::new(vec![Placement::new(x, a, 0, 1000, 1700).marked_late(true)], vec![]);
    let outcome = dealt(&batch)
        .with_conflict(Conflict::new(vec![x], 0, None))
        .with_certificate(Certificate::new(Claim::Infeasible, Evidence::Job(x)))
        .with_certificate(Certificate::new(Claim::Infeasible, Evidence::TotalWork))
        .with_certificate(Certificate::new(Claim::MakespanAtLeast(1), Evidence::Prices(vec![])))
        .with_certificate(Certificate::new(
            Claim::WeightAtMost(1),
            Evidence::PricesAndWeightRate(prices, u128::MAX),
        ));
    let allows = schema("schedule");
    for outcome in [outcome.clone().with_schedule(late), outcome] {
        let file = schedule_json(&batch, &outcome);
        assert!(allows(&parsed(&file)), "{file}");
    }
}
