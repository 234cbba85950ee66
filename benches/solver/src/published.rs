//! Makespans and bounds against published ones.

use std::fs::File;
use std::path::Path;

use allotment::io::{Batch, ReadOptions};
use allotment::{Budget, ListHeuristic, Scheduler, Solver, Ticks};
use anyhow::{Context, Result};
use serde::Deserialize;

use crate::{mean, most, solve_for, verified};

#[derive(Debug, Deserialize)]
struct Reference {
    instance: String,
    lp_bound: f64,
    best_published: f64,
    min_min: f64,
}

/// In percent, but for the overrun.
struct Measured {
    above_published: f64,
    bound_below_lp: f64,
    overrun_milliseconds: f64,
}

pub(crate) fn report(folder: &Path, table: &Path, limits: &[f64]) -> Result<()> {
    let rows = csv::Reader::from_path(table).and_then(|mut reader| reader.deserialize().collect());
    let references: Vec<Reference> = rows.with_context(|| table.display().to_string())?;
    let set_of =
        |reference: &Reference| Path::new(&reference.instance).parent().map(Path::to_owned);
    println!(
        "set          seconds  % above published: mean    worst  below it  bound % below LP  overrun ms"
    );
    for set in references.chunk_by(|a, b| set_of(a) == set_of(b)) {
        let name = set_of(&set[0]).unwrap_or_default().display().to_string();
        let batches = set.iter().map(|reference| read(&folder.join(&reference.instance)));
        let batches: Vec<Batch> = batches.collect::<Result<_>>()?;
        for &seconds in limits {
            let runs = set
                .iter()
                .zip(&batches)
                .map(|(reference, batch)| measure(reference, batch, seconds));
            let runs: Vec<Measured> = runs.collect::<Result<_>>()?;
            let above = || runs.iter().map(|run| run.above_published);
            println!(
                "{name:12} {seconds:7} {:24.3} {:8.3} {:6}/{:<2} {:17.4} {:11.2}",
                mean(above()),
                most(above()),
                above().filter(|&above| above < 0.0).count(),
                runs.len(),
                most(runs.iter().map(|run| run.bound_below_lp)),
                most(runs.iter().map(|run| run.overrun_milliseconds)),
            );
        }
        let mut equal = 0;
        for (reference, batch) in set.iter().zip(&batches) {
            let outcome = ListHeuristic::MinMin.schedule(batch.problem(), &Budget::default())?;
            let makespan = in_file_units(batch, verified(batch.problem(), outcome)?.makespan())?;
            equal += usize::from((makespan / reference.min_min - 1.0).abs() < 1e-9);
        }
        println!("{name:12} min-min equals the table on {equal} of {}", set.len());
    }
    Ok(())
}

fn read(path: &Path) -> Result<Batch> {
    let place = || path.display().to_string();
    Batch::read(File::open(path).with_context(place)?, &ReadOptions::new()).with_context(place)
}

fn in_file_units(batch: &Batch, ticks: Ticks) -> Result<f64> {
    Ok(batch.time_scale().show(ticks).to_string().parse()?)
}

fn measure(reference: &Reference, batch: &Batch, seconds: f64) -> Result<Measured> {
    let outcome = solve_for(&Solver::new(), batch.problem(), seconds)?;
    let bound = in_file_units(batch, outcome.lower_bound().unwrap_or(0))?;
    Ok(Measured {
        above_published: 100.0
            * (in_file_units(batch, outcome.makespan())? / reference.best_published - 1.0),
        bound_below_lp: 100.0 * (1.0 - bound / reference.lp_bound),
        overrun_milliseconds: 1e3 * (outcome.elapsed().as_secs_f64() - seconds),
    })
}
