//! The estimator and its promises on recorded histories: tables with the columns `kind`, `machine`,
//! `duration` and perhaps `size`.
//!
//! With sizes, it prints the error on held-out runs. Without, a kind is `WORKFLOW/TASK` and its rows
//! are the workflow's repeats, in order. Each repeat is then promised from the others, for random
//! batches of 24 tasks on 4 machines.

mod shared;

use std::collections::BTreeMap;

use allotment_risk::{Estimator, JobProfile};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use shared::{Promised, Result, median};

const BATCHES: usize = 20;

#[derive(serde::Deserialize)]
struct Row {
    kind: String,
    machine: String,
    size: Option<f64>,
    duration: f64,
}

fn main() -> Result {
    for path in std::env::args().skip(1) {
        let rows: Vec<Row> =
            csv::Reader::from_path(&path)?.deserialize().collect::<csv::Result<_>>()?;
        print!("{path}: ");
        if rows.iter().any(|row| row.size.is_some()) { held_out(&rows)? } else { repeats(&rows)? }
    }
    Ok(())
}

fn held_out(rows: &[Row]) -> Result {
    let mut estimator = Estimator::new();
    for Row { kind, machine, size, duration } in rows {
        estimator
            .learn(JobProfile::new(kind).with_machine(&**machine).with_size(*size), *duration)?;
    }
    let found = estimator.held_out().ok_or("too few runs")?;
    let [error, within] = [found.median_error, found.within_p90].map(|share| 100.0 * share);
    println!("median error {error:.2}%, within p90 {within:.1}%");
    Ok(())
}

fn repeats(rows: &[Row]) -> Result {
    let mut workflows = BTreeMap::<&str, BTreeMap<&str, Vec<f64>>>::new();
    for Row { kind, duration, .. } in rows {
        let tasks = workflows.entry(kind.split('/').next().unwrap_or(kind)).or_default();
        tasks.entry(kind).or_default().push(*duration);
    }
    let (mut rng, mut ratios) = (Rng::seed_from_u64(1), Vec::new());
    for tasks in workflows.into_values().map(Vec::from_iter) {
        let runs = tasks.iter().map(|task| task.1.len()).min().unwrap_or(0);
        for hidden in (0..runs).cycle().take(runs * BATCHES) {
            let (batch, mut estimator) =
                (Vec::from_iter(tasks.sample(&mut rng, 24)), Estimator::new());
            for run in (0..runs).filter(|&run| run != hidden) {
                for (kind, times) in &batch {
                    estimator.learn(JobProfile::new(kind).with_run(run as u64), times[run])?;
                }
            }
            let kinds = Vec::from_iter(batch.iter().map(|task| task.0));
            let plan = Promised::new(&estimator, &kinds, &[""; 4], 2000)?;
            ratios.push(
                plan.promise / plan.end(&Vec::from_iter(batch.iter().map(|task| task.1[hidden]))),
            );
        }
    }
    let (held, all) = (ratios.iter().filter(|&&ratio| ratio >= 1.0).count(), ratios.len());
    println!("{held} of {all} promises held, at {:.2} times the end in the median", median(ratios));
    Ok(())
}
