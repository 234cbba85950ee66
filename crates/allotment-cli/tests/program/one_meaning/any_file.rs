//! Random files that are small enough for every command to find the best schedule.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option, sample};
use serde_json::{Value, json};

use super::folder;

/// Without the keys that are `null`, so that the reader's defaults are tried too.
fn stated(mut entry: Value) -> Value {
    entry.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    entry
}

fn machine() -> impl Strategy<Value = Value> {
    let windows = sample::select(vec![
        json!([{"from": 0, "until": 8}, {"from": 8}]),
        json!([{"from": 0, "until": 6}, {"from": 6, "until": 14}]),
        json!([{"from": 3}]),
    ]);
    let (slots, cores) = (option::of(1..=3), option::of(0..=3));
    let (speed, busy) = (option::weighted(0.3, Just(2)), option::weighted(0.3, 1..20));
    (slots, cores, speed, busy, option::weighted(0.4, windows)).prop_map(
        |(slots, cores, speed, busy, windows)| {
            let (resources, busy) = (cores.map(|it| json!({"cores": it})), busy.map(|it| [it]));
            stated(json!({"slots": slots, "resources": resources, "speed": speed,
                          "busy_until": busy, "windows": windows}))
        },
    )
}

/// Its `after` is a number, from which `problem` picks an earlier job.
fn job() -> impl Strategy<Value = Value> {
    let rarely = |range| option::weighted(0.3, range);
    (1..6, rarely(0..3), rarely(0..2), rarely(0..8), rarely(0..4), 1..4).prop_map(
        |(half, cores, licence, release, after, weight)| {
            let needs = stated(json!({"cores": cores, "licence": licence}));
            stated(json!({"work": 2 * half, "needs": needs, "release": release,
                          "after": after, "weight": weight}))
        },
    )
}

/// Its machines are alike, so that `capacity` can count them.
fn problem() -> impl Strategy<Value = Value> {
    (machine(), 1..=2_usize, collection::vec(job(), 1..=5)).prop_map(
        |(machine, count, mut jobs)| {
            for (at, job) in jobs.iter_mut().enumerate() {
                job["name"] = json!(format!("j{at}"));
                let before = job["after"].as_u64().and_then(|pick| pick.checked_rem(at as u64));
                job["after"] = Value::from_iter(before.map(|before| format!("j{before}")));
                if machine.get("resources").is_none() {
                    job["needs"].as_object_mut().unwrap().remove("cores");
                }
            }
            let mut machines = vec![machine; count];
            for (at, machine) in machines.iter_mut().enumerate() {
                machine["name"] = json!(format!("m{at}"));
            }
            json!({"resources": {"licence": 1}, "machines": machines, "jobs": jobs})
        },
    )
}

/// The command's JSON, whether or not every job fits.
fn answer(problem: &Value, line: &str) -> Value {
    let output = folder(problem).command(&format!("{line} --format json")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {message}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn with_each(problem: &Value, list: &str, change: impl Fn(&mut Value)) -> Value {
    let mut changed = problem.clone();
    changed[list].as_array_mut().unwrap().iter_mut().for_each(change);
    changed
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    })]

    #[test]
    fn solve_run_and_capacity_agree(problem in problem()) {
        let (solved, planned) = (answer(&problem, "solve p.json"), answer(&problem, "run p.json --dry-run"));
        let fits = solved["unplaced"] == json!([]);
        let runs_all = planned["jobs"].as_array().unwrap().iter().all(|job| job["state"] == "planned");
        prop_assert_eq!(runs_all, fits);

        let count = problem["machines"].as_array().unwrap().len() as u64;
        let is_enough = |end: f64| {
            let found = answer(&problem, &format!("capacity p.json --finish-by {end}"));
            found["machines"].as_u64().is_some_and(|machines| machines <= count)
        };
        if fits {
            let end = solved["makespan"].as_f64().unwrap();
            prop_assert_eq!(planned["makespan"].as_f64(), Some(end));
            prop_assert!(is_enough(end) && !is_enough(end - 0.5));
        } else {
            prop_assert!(!is_enough(1000.0));
        }
    }

    #[test]
    fn a_tag_on_every_machine_and_weights_times_ten_change_nothing(
        problem in problem(),
        objective in sample::select(&["makespan", "response"]),
    ) {
        let line = format!("solve p.json --objective {objective}");
        let figures = |problem: &Value, unit: f64| {
            let solved = answer(problem, &line);
            let value = match objective {
                "makespan" => solved["makespan"].as_f64(),
                _ => solved["objective_value"].as_f64().map(|value| value / unit),
            };
            (solved["status"].clone(), value, solved["on_time_weight"].as_f64().unwrap() / unit)
        };
        let tagged = with_each(&problem, "machines", |machine| machine["tags"] = json!(["all"]));
        let tagged = with_each(&tagged, "jobs", |job| job["requires"] = json!(["all"]));
        let heavy = with_each(&problem, "jobs", |job| job["weight"] = json!(10 * job["weight"].as_u64().unwrap()));
        let plain = figures(&problem, 1.0);
        prop_assert_eq!(&figures(&tagged, 1.0), &plain);
        prop_assert_eq!(&figures(&heavy, 10.0), &plain);
    }
}
