//! The solver on pipelines: against simple rules, against other wordings, and against its budget.

use std::time::Duration;

use allotment_core::{Budget, StopReason};
use allotment_solver::Solver;
use anyhow::Result;

use crate::cases::pipelines::Quality;
use crate::cases::pipelines::rules::best_rule;
use crate::cases::pipelines::shapes::{SHAPES, Shape, Stages};
use crate::cases::pipelines::wordings::wordings;
use crate::cases::shapes::Draw;
use crate::verified;

/// The worst of each figure over the wordings of one pipeline, or over all pipelines.
#[derive(Clone, Copy, Debug)]
struct Worst {
    to_rule: f64,
    between_wordings: f64,
    /// Seconds past the time limit.
    overrun: f64,
    /// The least and the most nanoseconds for a unit of work.
    pace: (f64, f64),
}

impl Worst {
    const NONE: Self =
        Self { to_rule: 0.0, between_wordings: 0.0, overrun: 0.0, pace: (f64::NAN, f64::NAN) };

    fn with(self, other: Self) -> Self {
        Self {
            to_rule: self.to_rule.max(other.to_rule),
            between_wordings: self.between_wordings.max(other.between_wordings),
            overrun: self.overrun.max(other.overrun),
            pace: (self.pace.0.min(other.pace.0), self.pace.1.max(other.pace.1)),
        }
    }

    fn cells(self) -> String {
        let Self { to_rule, between_wordings, overrun, pace: (least, most) } = self;
        format!(
            "{to_rule:8.4} {between_wordings:9.4} {:11.1} {least:5.1} to {most:3.1}",
            1e3 * overrun
        )
    }
}

pub(crate) fn report(seed: u64, sizes: &[u64], seconds: f64, only: &str) -> Result<()> {
    let limit = Duration::try_from_secs_f64(seconds)?;
    println!(
        "The worst of the wordings: over the best rule, and over the best wording. Above 1 it is behind."
    );
    println!("shape                           jobs     rule  wordings  overrun ms  ns per unit");
    let mut worst = Worst::NONE;
    for shape in SHAPES.iter().filter(|shape| shape.0.contains(only)) {
        for &jobs in sizes {
            let (row, [rule, wording]) = measure(shape, jobs, seed, limit)?;
            println!("{:29} {jobs:6} {}  {rule}; {wording}", shape.0, row.cells());
            worst = worst.with(row);
        }
    }
    println!("{:36} {}", "worst", worst.cells());
    Ok(())
}

/// Also names the best rule and the worst wording.
fn measure(
    shape: &Shape,
    jobs: u64,
    seed: u64,
    limit: Duration,
) -> Result<(Worst, [&'static str; 2])> {
    let pipeline = shape.1(jobs, Stages::Machines, &mut Draw::new(seed));
    let (rule, schedule) = best_rule(&pipeline);
    let ruled = Quality::of(&pipeline.problem, &schedule, 1);
    let (mut worst, mut found) = (Worst::NONE, Vec::new());
    for wording in wordings(shape, jobs, seed, 2 * schedule.makespan()) {
        let outcome = verified(
            &wording.problem,
            Solver::new().solve(&wording.problem, &Budget::time(limit)),
        )?;
        let quality = Quality::of(&wording.problem, outcome.schedule(), wording.scale);
        // A run that ends early is mostly the setting up, which is not metered.
        let pace = match outcome.stop_reason() {
            StopReason::TimeLimit => 1e9 * outcome.elapsed().as_secs_f64() / outcome.work() as f64,
            _ => f64::NAN,
        };
        let overrun = outcome.elapsed().saturating_sub(limit).as_secs_f64();
        worst = worst.with(Worst {
            to_rule: quality.over(ruled),
            overrun,
            pace: (pace, pace),
            ..Worst::NONE
        });
        found.push((wording.name, quality));
    }
    let losses =
        found.iter().flat_map(|(name, own)| found.iter().map(|other| (own.over(other.1), *name)));
    let (between_wordings, wording) =
        losses.fold((0.0, ""), |most, loss| if loss.0 > most.0 { loss } else { most });
    Ok((Worst { between_wordings, ..worst }, [rule, wording]))
}
